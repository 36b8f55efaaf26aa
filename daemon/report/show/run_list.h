/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "report/document/table.h"
#include "store/store.h"

/* One row for the run of each `struct pick`. Programs get every column of the view `runs`. */
int run_list_print(FILE *out, enum table_format format, struct store *store,
		   const GPtrArray *picks);
