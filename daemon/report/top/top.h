/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `top` shows: the latest samples of a database, as a screen or as plain lines. */
#pragma once

#include "store/store.h"

struct top_screen {
	unsigned int columns;
	unsigned int rows;
	bool utf8;
};

/* A new array of at most `rows` printable lines, none wider than `columns`. */
int top_draw(struct store *store, const struct top_screen *screen, GPtrArray **lines);

/* How far top_print_lines() has come. All zero at first. */
struct top_cursor {
	int64_t run_id;
	uint64_t at_ns;
	unsigned int printed; /* samples */
	bool recording;	      /* whether more may come */
};

/*
 * Prints a line for each sample past the cursor, until `most` have been printed in all. The first
 * call prints a heading and the latest sample alone.
 */
int top_print_lines(FILE *out, struct store *store, struct top_cursor *cursor, unsigned int most);
