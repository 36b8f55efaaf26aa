/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The main function of a tool that makes a database of a few invented runs. */
#pragma once

#include "store/runs.h"
#include "store/sampler.h"

typedef int run_inventor(struct store *store, unsigned int number);

static inline int invent_database(const char *path, unsigned int runs, run_inventor *add_run)
{
	scoped(store_free) struct store *store = NULL;

	TRY(store_open(path, STORE_RECORD, &store));
	TRY(store_begin(store, false));
	for (unsigned int i = 0; i < runs; i++)
		TRY(add_run(store, i));
	TRY(store_seal_all(store));
	return store_commit(store);
}

static inline int invent_main(int argc, char **argv, unsigned int runs, run_inventor *add_run)
{
	if (argc != 2)
		log_info("usage: %s DB", argv[0]);
	else if (invent_database(argv[1], runs, add_run) < 0)
		log_info("%s", error_text());
	else
		return 0;
	return 1;
}
