/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the header of a table of results, and what each of its columns is for. */
#pragma once

#include "import/format.h"

enum column_role {
	COLUMN_UNNAMED,
	COLUMN_TAG,
	COLUMN_RESULT
};

struct csv_column {
	enum column_role role;
	const char *name; /* in lower case */
	bool higher_is_better;
};

struct csv_header {
	char separator;
	GPtrArray *cells; /* as the file has them */
	GArray *columns;  /* struct csv_column, one for each cell */
};

/* Whether the file has one, and so is a table. */
bool csv_header_detect(const struct import *import);
/* Reads the input up to and with the header. Clear it either way. */
int csv_header_read(struct import *import, struct csv_header *header);
void csv_header_clear(struct csv_header *header);
#define csv_header_clear_cleanup csv_header_clear
