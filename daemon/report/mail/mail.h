/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of a report as a mail share. */
#pragma once

#include "report/report.h"

/*
 * Prints a pick's memory and reclaim rates: a row a minute, or a row for several where that would
 * pass `most_rows`. No row spans two phases. Columns that don't fit go on in another table.
 */
int vmstat_table_print(struct document *document, struct store *store, const struct pick *pick,
		       unsigned int most_rows);
