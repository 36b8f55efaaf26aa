/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is kept of pgbench's logs, for the files of its other threads to add to. */
#pragma once

#include "base/base.h"

/* Of one execution. */
struct transactions {
	GHashTable *counts; /* by microseconds */
	GHashTable *clients;
	GPtrArray *digests; /* of its files, sorted */
	const char *stem;   /* PREFIX.PID, by its first file's name; of the import's strings */
	uint64_t count;
	double sum_us;
	double start; /* Unix seconds */
	double end;
};

struct latency {
	uint64_t us;
	uint64_t count;
};

struct transactions *transactions_new(const char *stem);
/* Accepts NULL. */
void transactions_free(struct transactions *transactions);
DEFINE_CLEANUP(struct transactions *, transactions_free);

void transactions_add(struct transactions *transactions, uint64_t client, uint64_t us, double end);
bool transactions_are_of_one_execution(const struct transactions *a, const struct transactions *b);
/* All but the digests. */
void transactions_merge(struct transactions *into, const struct transactions *from);
/* A new array of struct latency, the shortest first. */
GArray *transactions_latencies(const struct transactions *transactions);
