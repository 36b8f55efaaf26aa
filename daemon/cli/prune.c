// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/prune.h"

#include "analyse/selector.h"
#include "base/units.h"
#include "cli/cli.h"
#include "report/show/show.h"

#define NO_AGE UINT64_MAX

static struct {
	uint64_t older_than_ns;
	bool dry_run;
} options = { .older_than_ns = NO_AGE };

static bool is_due(const struct run *run, bool has_selector)
{
	const bool has_age = options.older_than_ns != NO_AGE;
	const uint64_t age_ns = has_age ? options.older_than_ns : KEEP_IDLE_DEFAULT_NS;

	if (has_selector && !has_age)
		return true;
	if (!has_age && !streq(run->name, RUN_NAME_IDLE))
		return false;
	return run->ended < wall_time() - (double)age_ns / 1e9;
}

static int delete_runs(struct store *store, const GPtrArray *picks)
{
	/* A transaction for each, so that a recorder never waits long for the file. */
	for_each(const struct pick *, pick, picks) {
		TRY(store_begin(store, true));
		TRY(store_run_delete(store, pick->run->id));
		TRY(store_commit(store));
	}
	TRY(store_begin(store, true));
	TRY(store_drop_unused(store));
	TRY(store_commit(store));
	return store_tidy(store);
}

static int prune(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) picks = NULL;
	g_autoptr(GPtrArray) due = g_ptr_array_new();

	TRY(cli_open_store(options.dry_run ? STORE_READ : STORE_EDIT, &store));
	TRY(selector_resolve_whole(store, arguments[0], &picks));
	for_each(struct pick *, pick, picks) {
		if (!is_due(pick->run, arguments[0]))
			continue;
		if (pick->run->status == RUN_RECORDING)
			log_warn("run %" PRId64 " is being recorded, so it stays", pick->run->id);
		else
			g_ptr_array_add(due, pick);
	}
	if (due->len || !format_is_for_people(common.format))
		TRY(run_list_print(stdout, common.format, store, due));
	if (due->len && !options.dry_run)
		TRY(delete_runs(store, due));
	fflush(stdout);
	log_info("%s %u run%s from %s", options.dry_run ? "would delete" : "deleted", due->len,
		 due->len == 1 ? "" : "s", store_path(store));
	return 0;
}

static const struct flag flags[] = {
	FLAG("older-than", "DURATION", flag_duration, &options.older_than_ns,
	     "only runs that ended longer ago than this, such as 30d"),
	FLAG("dry-run", NULL, flag_switch, &options.dry_run, "list the runs, and delete nothing",
	     .letter = 'n'),
	{ .include = db_flag },
	{ .include = format_flag },
	{},
};

const struct command prune_command = {
	.name = "prune",
	.arguments = "[SEL]",
	.summary = "delete old runs",
	.description = "Deletes the runs that SEL selects, or those older than --older-than, or "
		       "those that are both, and gives their room back. With neither, it deletes "
		       "only idle runs older than 7 days. A run that is being recorded stays.",
	.examples =
		"reclaimscope prune --older-than 90d --dry-run\nreclaimscope prune kernel=broken",
	.flags = flags,
	.max_arguments = 1,
	.run = prune,
};
