/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Foreign files become runs in two steps. All are read into drafts first, and then saved in one
 * transaction, so a bad file stores nothing and a slow pipe doesn't hold the database.
 */
#pragma once

#include "import/input.h"
#include "store/profile.h"

enum {
	IMPORT_MAX_RUNS = 100000,
	IMPORT_MAX_BYTES = 256 << 20, /* of drafts in memory */
};

/* All zero, but for `decimal`, is the default. Lists may be NULL. */
struct import_options {
	const char *format; /* NULL to detect it */
	const char *name;
	GPtrArray *tags;
	GPtrArray *results; /* columns of a table; those of the next two lists count as well */
	GPtrArray *lower_is_better;
	GPtrArray *higher_is_better;
	enum decimal_mark decimal;
	GPtrArray *result_patterns; /* for logs; see scraper_add_result_pattern() */
	GPtrArray *result_units;    /* see scraper_add_result_unit() */
	uint64_t interval_ns;	    /* between samples; it overrides their own times. 0 for none */
	const char *time_zone;
	bool keep_first_row; /* of vmstat: it covers an interval, as with -y */
	bool again;	     /* store also what is there already */
	bool joins;	     /* the drafts are for import_save_into() */
};

struct draft_phase {
	const char *name;
	uint64_t start_ns;
};

struct draft_result {
	struct result result;
	int phase_seq;
};

struct draft_point {
	const struct series *series;
	uint64_t at_ns;
	uint64_t length_ns;
	double value;
};

/* What will be saved as one run. The import owns its strings. */
struct draft {
	const char *file; /* the drafts of one file have the same pointer, and are neighbours */
	unsigned int more_files; /* that continue `file` */
	const char *format;
	const char *name;
	const char *side;     /* "before" or "after" in a file of two profiles, or NULL */
	struct digest digest; /* of the file up to the last line that went into this draft */
	uint64_t last_line;   /* of a log's execution */
	/* Of a log's last draft: each `struct file_position` where an earlier import may end. */
	GArray *endings;
	const char *host;
	const char *kernel;
	double started; /* Unix seconds, or NAN */
	uint64_t length_ns;
	bool untimed; /* see struct run */
	GPtrArray *tags;
	GPtrArray *environment;
	GArray *phases; /* struct draft_phase; empty for just "main" */
	GArray *results;
	GArray *points;
	struct dumps *dumps;
	struct transactions *transactions;
	struct profile *profile;
	struct profile *totals; /* its PROFILE_CHILDREN, or NULL */

	int64_t run_id; /* once saved */
	bool known;	/* it was there already */
};

struct import {
	const struct import_options *options;
	GPtrArray *drafts;
	struct input *input; /* the file that is being read, and its name and format */
	const char *file;
	const char *format;
	GStringChunk *strings;
	GHashTable *series;
	size_t held_bytes;
};

/* The options must outlive it. */
struct import *import_new(const struct import_options *options);
void import_free(struct import *import);
DEFINE_CLEANUP(struct import *, import_free);

/* The values of options->format, up to NULL. */
const char *const *import_format_names(void);
/* Once: makes the drafts of files, up to NULL; "-" is standard input. If it fails, only free. */
int import_read(struct import *import, const char *const *paths);

/*
 * Reads one file that must be a profile, into a new one. A folded file with two counts a line gives
 * its second in *after, and is refused if `after` is NULL. *totals gets the Children of perf
 * report, unless `totals` is NULL. Either is set to NULL for a file that lacks it.
 */
int import_read_profile(const char *path, struct profile **profile, struct profile **after,
			struct profile **totals);

/* How many drafts from `first` on are of one file; 0 past the last. */
unsigned int import_file_drafts(const struct import *import, unsigned int first);

/* Saves each draft as a run, within the caller's transaction. */
int import_save(struct import *import, struct store *store);
/*
 * Adds each draft to a run, or to the one phase of it that was picked. The run keeps its own tags,
 * unless options->tags replace them. Points that fall outside it are left out, with a warning.
 */
int import_save_into(struct import *import, struct store *store, const struct pick *pick);
