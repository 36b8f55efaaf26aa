/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads the user's sources for the samples that the recorder announces, and makes `readings`
 * requests of that. No source waits for another. One that fails or is late is left out, and gets
 * one warning.
 */
#pragma once

#include "runner/readings/spec.h"

struct readers;

/* Starts a worker for each `struct reading_spec`. For a process with one thread. */
int readers_start(const GArray *specs, struct readers **readers);
/* Accepts NULL. */
void readers_free(struct readers *readers);
DEFINE_CLEANUP(struct readers *, readers_free);

struct announced_sample {
	uint64_t number;
	uint64_t clock_ns;
	bool ends_phase;
	bool is_awaited; /* the benchmark stands still until it is stored, or has ended */
};

/* Reads for the first sample of a hold, which is about to be asked for. A new request. */
char *readers_open_hold(struct readers *readers);
void readers_ask(struct readers *readers, struct announced_sample sample);
/* Whether a sample still lacks its request. */
bool readers_are_busy(const struct readers *readers);

/* A descriptor that polls readable while readers_advance() has work. */
int readers_fd(const struct readers *readers);
/* Never blocks. Returns the next sample's request once that is complete, and else NULL. */
char *readers_advance(struct readers *readers);
