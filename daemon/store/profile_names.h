/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Giving names to the functions of a stored profile that were recorded without. */
#pragma once

#include "store/store.h"

struct unnamed_function {
	const char *object;   /* interned, as is the next */
	const char *build_id; /* as it is in the file, which may be anything */
	uint64_t address;
	uint32_t id;
	const char *name; /* NULL, until the caller has found one */
};

/* A new array of the run's `struct unnamed_function`. */
int store_unnamed_functions(struct store *store, int64_t run_id, GArray **functions);
/* Stores the names that are set. The run then reads as if it had been recorded with them. */
int store_name_functions(struct store *store, int64_t run_id, const GArray *functions);
