/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Folders of sysfs or debugfs that come and go, and whose small files each hold a row of numbers.
 */
#pragma once

#include "base/units.h"
#include "collect/source.h"

#define STAT_REST_NS (10 * NS_PER_S)

enum {
	STAT_COLUMNS_MAX = 9
};

struct stat_file {
	const char *glob; /* of names in the folder; NULL ends a list */
	/* The key of each column, or NULL to pass it over. With none, the name is the only key. */
	const char *keys[STAT_COLUMNS_MAX];
	bool may_block; /* its reader can be kept waiting for long */
};

struct stat_folders {
	const char *parent; /* it gains and loses subfolders as they come and go */
	const char *glob;   /* below that */
	/* What comes before the label in a subfolder's name; NULL if there are no labels. */
	const char *before_label;
	const struct stat_file *files;
	const char *prefix;	      /* before a key, in its metric's name */
	const struct metric *metrics; /* see key_metric_find() */
	bool keep_open;
	/*
	 * NULL, or the names of the files that move first when a subfolder comes into use, up to
	 * NULL. The others rest until any file of the subfolder has been above 0, and a file of one
	 * counter while that is 0. They are read when a file beside them has moved, at the end of a
	 * phase, and every STAT_REST_NS. Those that may block are read all together, or not at all.
	 */
	const char *const *signs;
};

/* Adds a step that puts each key by label, and their sum as the whole. */
void stat_files_follow(struct collector *collector, const struct stat_folders *folders);
