// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/show/show.h"

#include "analyse/run/scores.h"
#include "cli/cli.h"

enum per {
	PER_PHASE,
	PER_SECOND
};

static const char *const per_names[] = { "phase", "second", NULL };

static enum per per;
static const char *scope;
static GPtrArray *metrics;

static const struct flag flags[] = {
	FLAG("scope", "GLOB", flag_text, &scope,
	     "describe the cgroups that match, such as '/bench*', in place of the whole system",
	     .quotes_data = true),
	FLAG("per", "WHAT", flag_choice, &per, "give amounts for each", .choices = per_names),
	{ .include = split_flag },
	FLAG("metric", "GLOB", flag_list, &metrics,
	     "with --split, these figures and metrics; may be repeated", .quotes_data = true),
	{ .include = redact_flag },
	{ .include = db_flag },
	{ .include = format_flag },
	{},
};

/* The rows for programs have no place to say this. */
static int log_extents(struct store *store, const struct pick *pick)
{
	g_autoptr(GPtrArray) scores = NULL;

	TRY(scores_read(store, pick, SCORES_OF_PICK, &scores));
	for_each(const struct score *, score, scores)
		if (score->extent)
			log_info("run %" PRId64
				 ": the result %s is of the %s, not of the chosen part",
				 pick->run->id, score->result.name, score->extent);
	return 0;
}

static int show(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) picks = NULL;

	if (metrics && !common.split)
		return fail(-EUSAGE, "--metric chooses what to break down: add --split BY");
	TRY(cli_check_split(scope));
	TRY(cli_read_store(arguments, &store));
	TRY(cli_pick_or_latest(store, arguments[0], &picks));
	if (!format_is_for_people(common.format))
		for_each(const struct pick *, pick, picks)
			TRY(log_extents(store, pick));

	const struct split_options split = { common.split, cli_scope_unless_system(scope),
					     metrics };

	return show_print(stdout, store, picks,
			  &(struct show_options){ common.format, scope, per == PER_SECOND, split });
}

const struct command show_command = {
	.name = "show",
	.arguments = "[SEL]",
	.summary = "summarise a run, phase by phase",
	.description =
		"Says what memory management did in the latest run, or in each that SEL "
		"selects: OOM kills, results, reclaim, stalls, lru_lock, MGLRU, page faults, "
		"memory and CPU, the cgroups that suffered most, and what recording cost. "
		"Minor rows that are zero throughout are left out; CSV and JSON have them "
		"all.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope show\n"
		    "reclaimscope show 7@measure+30m..40m --per second\n"
		    "reclaimscope show --scope '/system.slice/postgres*'\n"
		    "reclaimscope show --split comm",
	.flags = flags,
	.max_arguments = 1,
	.run = show,
};
