// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/selector.h"
#include "cli/control.h"
#include "control/protocol.h"
#include "scores/result_name.h"
#include "scores/result_unit.h"
#include "store/runs.h"

static const char *unit;
static bool lower_is_better;
static bool higher_is_better;
static const char *selector;

static int add_to_stored_run(const struct result *result)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) picks = NULL;

	TRY(cli_open_store(STORE_EDIT, &store));
	TRY(store_begin(store, true));
	TRY(selector_resolve(store, selector, &picks));
	if (picks->len > 1)
		return fail(
			-EUSAGE,
			"'%s' selects %u runs, and a result belongs to one; give its id, which `reclaimscope runs` lists",
			selector, picks->len);

	const struct pick *pick = picks->pdata[0];
	const struct slice *last =
		&g_array_index(pick->slices, struct slice, pick->slices->len - 1);

	TRY(store_result_add(store, pick->run->id, last->phase->seq, result));
	return store_commit(store);
}

static int run_result(char **arguments)
{
	struct result result = { arguments[0], .unit = unit, .higher_is_better = !lower_is_better };

	if (parse_double(arguments[1], &result.value) < 0)
		return -EUSAGE;
	TRY(check_result(&result));
	if (lower_is_better && higher_is_better)
		return fail(-EUSAGE, "--lower-is-better and --higher-is-better exclude each other");
	if (!lower_is_better && !higher_is_better &&
	    (result_name_is_cost(result.name) || result_unit_is_time(unit)))
		log_warn(
			"'%s' sounds like a cost, but is stored as higher is better; say which with --lower-is-better or --higher-is-better",
			result.name);
	if (selector)
		return add_to_stored_run(&result);
	if (common.db)
		return fail(
			-EUSAGE,
			"--db needs --run, such as --run last; without both, the result goes to the recorder's open run");

	g_autoptr(GString) line = line_for_result(&result);
	scoped(client_free) struct client *client = NULL;

	TRY(cli_connect(&client));
	return cli_submit(client, line->str);
}

const struct command result_command = {
	.name = "result",
	.arguments = "NAME VALUE",
	.summary = "store a benchmark's score",
	.description =
		"Stores a score in the open run and phase, and returns once it is on disk. A name may "
		"be given many times in a run; every value is kept.\n\n"
		"With --run it writes to the database itself, and needs no recorder. The score goes "
		"to the run's last phase, or to the one that the selector names.",
	.examples = "reclaimscope result tps 10452.7\n"
		    "reclaimscope result p99 4.2 --unit ms --lower-is-better\n"
		    "reclaimscope result nopm 88210 --run 12@measure",
	.flags =
		(const struct flag[]){
			FLAG("unit", "UNIT", flag_text, &unit, "the unit of the value"),
			FLAG("lower-is-better", NULL, flag_switch, &lower_is_better,
			     "for latencies and times (default: higher is better)"),
			FLAG("higher-is-better", NULL, flag_switch, &higher_is_better,
			     "the default; give it for a name that sounds like a cost"),
			FLAG("run", "SEL", flag_text, &selector,
			     "add it to this run of the database"),
			{ .include = db_flag },
			{ .include = request_flags },
			{},
		},
	.min_arguments = 2,
	.max_arguments = 2,
	.run = run_result,
};
