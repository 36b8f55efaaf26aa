/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where `-o FILE` goes. A regular file is replaced only once the new one is complete. */
#pragma once

#include "base/base.h"

struct output {
	FILE *file; /* write here */
	char *path;
	char *temporary;
};

/*
 * The format that a file's name stands for, also before .gz: a value of some command's --format, or
 * a word such as "PDF" for one that we don't write. NULL if the name says nothing, or is NULL.
 */
const char *output_format_of(const char *path);
/* Fails with -EUSAGE and `remedy` if the name stands for another format than `written`. */
int output_check_name(const char *path, const char *written, const char *remedy);

/* NULL or "-" is stdout. A name that ends in .gz is compressed. It won't replace a database. */
int output_open(const char *path, struct output *output);
/* Reports any write error, and puts the file in place. */
int output_finish(struct output *output);
/* Discards an unfinished output: `scoped(output_abandon) struct output output = {};` */
void output_abandon(struct output *output);
#define output_abandon_cleanup output_abandon
