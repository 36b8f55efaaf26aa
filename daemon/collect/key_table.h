/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The series of one "key value" file. Keys may come, go, move and repeat between samples. */
#pragma once

#include "collect/keys.h"
#include "collect/text_file.h"
#include "store/shelf.h"

enum {
	KEY_TABLE_MAX_KEYS = 2048 /* later keys are passed over */
};

/* Says what a key is recorded as. Leaving out->metric.name NULL passes the key over. */
typedef void key_classifier(const struct key_line *line, struct key_metric *out);

struct key_table_options {
	key_classifier *classify;
	const char *scope; /* must outlive the table */
	int node;
	bool readings; /* put each counter as a METRIC_READING too */
};

struct key_table *key_table_new(struct sampler *sampler, const struct key_table_options *options);
/* Takes a table, or NULL. */
void key_table_free(void *data);
/* The same, but its series go on, as shelf_add() says. */
void key_table_shelve(struct key_table *table, struct shelf *shelf);

/*
 * Puts a file's values; of two lines with one key, the first counts. A NULL text is a failed read,
 * and makes the values unknown. `from_zero` says that the counters started within this sample.
 */
void key_table_put(struct key_table *table, const char *text, bool from_zero);

/* Makes a table, and adds a step that puts the file at `path` below the collector's root. */
void key_table_follow(struct collector *collector, const char *path,
		      const struct key_table_options *options);
