/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A series of dumps of /proc/vmstat, meminfo, memory.stat or a pressure file, as read. */
#pragma once

#include "import/sample_clock.h"

enum {
	DUMP_MAX_KEYS = 4096
};

struct dump_key {
	const char *name; /* a letter for the kind of file, and then the key as the file has it */
	unsigned int index;
	const struct series *series;  /* NULL if it isn't stored */
	const struct series *initial; /* for the first reading; NULL where `vmstat` shows that */
};

/* A file of one dump. */
struct dump_file {
	const char *name;
	double time; /* Unix seconds, or NAN */
	struct digest digest;
	unsigned int index; /* of its dump in `values` */
};

struct dumps {
	GPtrArray *keys; /* struct dump_key; every dump has the same */
	GHashTable *by_name;
	GArray *values; /* uint64_t: for each dump, one for each key */
	GArray *times;	/* uint64_t: for each dump, ns since the first */
	struct sample_clock clock;
	GArray *files; /* struct dump_file, if each file has one dump; else empty */
};

struct dumps *dumps_new(struct sample_clock clock);
/* Accepts NULL. */
void dumps_free(struct dumps *dumps);
DEFINE_CLEANUP(struct dumps *, dumps_free);

static inline const uint64_t *dumps_values(const struct dumps *dumps, unsigned int index)
{
	return &g_array_index(dumps->values, uint64_t, (size_t)index * dumps->keys->len);
}

/* Fails if the dumps of one file cannot be of one source. `timed`: each had a time of its own. */
int dumps_check_unmixed(const struct dumps *dumps, bool timed);
/* Makes a draft of the current file's dumps, or adds a single one to those of earlier files. */
int dumps_add_file(struct import *import, struct dumps **dumps);
/* After the last file: puts the files of a draft in order, and gives their dumps times. */
int dumps_order_files(struct draft *draft);

/* Stores them as the ticks of a run that has just been added. */
int dumps_save(const struct dumps *dumps, struct store *store, int64_t run_id);
