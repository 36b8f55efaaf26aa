// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "store/runs.h"
#include "store/verify.h"

static int check(char **arguments)
{
	const char *path = arguments[0] ?: cli_db_path();
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) problems = strings_new();
	const GPtrArray *runs = NULL;

	TRY(store_open(path, STORE_INSPECT, &store));

	const int unchecked = store_verify(store, problems);

	for_each(const char *, problem, problems)
		print_wrapped(stdout, UINT_MAX, 0, "%s", problem);
	if (problems->len)
		return fail(
			-EBADMSG,
			"%s is damaged; `reclaimscope export SEL -o new.db` saves the runs that "
			"can still be read",
			path);
	TRY(store_runs(store, &runs));
	print_wrapped(stdout, UINT_MAX, 0, "%s: ok, %u run%s", path, runs->len,
		      runs->len == 1 ? "" : "s");
	if (unchecked)
		log_info(
			"%s has format 1, without checksums: a changed result, tag or profile would go unnoticed",
			path);
	return 0;
}

const struct command check_command = {
	.name = "check",
	.arguments = "[FILE]",
	.summary = "verify a database",
	.description =
		"Reads a whole database: SQLite's own structure, each run against its checksum, "
		"every sample and profile, and each stored total against its samples. It lists "
		"what is wrong and exits with 1, or prints ok."
		" It can run while the file is being recorded into.",
	.examples = "reclaimscope check\nreclaimscope check from-the-lab.db",
	.flags = db_flag,
	.max_arguments = 1,
	.run = check,
};
