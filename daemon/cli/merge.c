// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"
#include "store/copy.h"
#include "store/runs.h"

static int merge_file(struct store *to, const char *path)
{
	scoped(store_free) struct store *from = NULL;
	unsigned int counts[COPY_EXTENDED + 1] = {};
	const GPtrArray *runs = NULL;

	TRY(store_open(path, STORE_INSPECT, &from));
	TRY(store_runs(from, &runs));
	for_each(const struct run *, run, runs) {
		const int outcome = store_copy_run(to, from, run, NULL);

		if (outcome < 0)
			return fail_within(outcome, "run %" PRId64 " of %s", run->id, path);
		if (run->status == RUN_RECORDING)
			log_warn("run %" PRId64 " of %s is still being recorded; its copy reads "
				 "`interrupted` until you merge again",
				 run->id, path);
		counts[outcome]++;
	}
	print_wrapped(stdout, UINT_MAX, 0, "%s: %u added, %u extended, %u already there", path,
		      counts[COPY_ADDED], counts[COPY_EXTENDED], counts[COPY_KNOWN]);
	return 0;
}

static int check_source(const char *path, const char *target)
{
	scoped(store_free) struct store *store = NULL;
	g_autofree char *real_path = realpath(path, NULL);
	g_autofree char *real_target = realpath(target, NULL);

	if (real_path && !g_strcmp0(real_path, real_target))
		return fail(-EUSAGE, "%s is the database to merge into; leave it out of the list",
			    path);
	/* Waiting for a recorder's log is left to the copying. */
	return store_open_again(path, STORE_INSPECT, &(bool){ true }, &store);
}

static int merge(char **arguments)
{
	const char *target = cli_db_path();
	scoped(store_free) struct store *to = NULL;

	for (char **path = arguments; *path; path++)
		TRY(check_source(*path, target));
	TRY(store_open(target, STORE_CREATE, &to));
	for (char **path = arguments; *path; path++)
		TRY(merge_file(to, *path));
	return store_tidy(to);
}

static const struct flag flags[] = {
	{ .include = db_flag },
	FLAG("output", "FILE", flag_text, &common.db, "the same as --db", .letter = 'o'),
	{},
};

const struct command merge_command = {
	.name = "merge",
	.arguments = "FILE...",
	.summary = "join databases from several hosts",
	.description = "Copies the runs of each FILE into the database, which is made if it is "
		       "missing. A run is known by its uuid, so merging a file again adds only "
		       "what is new. The runs get new ids, and keep their hosts.",
	.examples = "reclaimscope merge --db all.db host1.db host2.db\n"
		    "reclaimscope compare --db all.db --by host",
	.flags = flags,
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.run = merge,
};
