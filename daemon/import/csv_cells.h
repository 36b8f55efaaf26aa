/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cells of a row of CSV, with any separator. */
#pragma once

#include "import/input.h"

enum {
	CSV_MAX_CELLS = 1024
};

/*
 * Replaces the strings in `cells`, which must free them, with those of a row, unquoted and
 * trimmed. False if the row ends within quotes. It stops at one more than CSV_MAX_CELLS.
 */
bool csv_cells_split(const char *row, char separator, GPtrArray *cells);
/* The same for the next row of a file, which may span lines. Returns 1, or 0 at the end. */
int csv_cells_next(struct input *input, char separator, GPtrArray *cells);
