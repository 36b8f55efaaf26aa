// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/experiment.h"

#include "base/lists.h"
#include "collect/environment/environment.h"
#include "report/compare/compare.h"
#include "runner/experiment/placeholders.h"

struct experiment_options cli_experiment;
bool cli_dry_run;

static int flag_vary(const struct flag *flag, const char *text)
{
	return factors_add(flag->target, text, false);
}

static int flag_set(const struct flag *flag, const char *text)
{
	return factors_add(flag->target, text, true);
}

static int flag_count(const struct flag *flag, const char *text)
{
	TRY(flag_uint(flag, text));
	return *(unsigned int *)flag->target ? 0 : fail(-EUSAGE, "the least is 1");
}

static int flag_until(const struct flag *flag, const char *text)
{
	TRY(parse_percent(text, flag->target));
	return *(double *)flag->target > 0 ? 0 : fail(-EUSAGE, "%s is not above zero", text);
}

const struct flag experiment_flags[] = {
	FLAG("repeat", "N", flag_count, &cli_experiment.repeat,
	     "run the command N times, as N runs"),
	FLAG("vary", "KEY=A,B", flag_vary, &cli_experiment.factors,
	     "run with each value, as a tag and in the place of {KEY}; may be repeated"),
	FLAG("set", "KEY=A,B", flag_set, &cli_experiment.factors,
	     "the same for a setting, which is applied, checked and put back: mglru.enabled, thp.*, zswap.*, sysctl.vm.*, swap, memory.max and other limits, cgroup:/PATH/LIMIT"),
	FLAG("rounds", "N", flag_count, &cli_experiment.rounds,
	     "run every combination N times, each time in a new order (default: 6, or 50 with --until)"),
	FLAG("until", "PCT", flag_until, &cli_experiment.until_pct,
	     "stop a group once its change is told from noise, or shown to be under PCT percent"),
	FLAG("until-metric", "SCORE", flag_text, &cli_experiment.until_metric,
	     "the score that --until goes by (default: the main one)"),
	FLAG("setup", "CMD", flag_text, &cli_experiment.setup,
	     "run this shell command before each execution, unrecorded; it may reboot"),
	FLAG("warmup", "N", flag_uint, &cli_experiment.warmups,
	     "execute each combination N times, unrecorded, before its first run"),
	FLAG("drop-caches", NULL, flag_switch, &cli_experiment.drops_caches,
	     "drop the kernel's caches before each execution"),
	FLAG("copies", "N", flag_text, &cli_experiment.copies,
	     "run N copies of the command at once, in new cgroups, and sum their rates"),
	FLAG("cgroups", "each|one", flag_text, &cli_experiment.cgroups,
	     "a cgroup for each copy (the default), or one for all"),
	FLAG("resume", NULL, flag_switch, &cli_experiment.resumes,
	     "go on from the runs of this command line that the database holds"),
	FLAG("dry-run", NULL, flag_switch, &cli_dry_run, "list what would run, and change nothing"),
	{},
};

static void put_cell(struct table *table, const struct experiment *experiment,
		     const struct cell *cell)
{
	const struct experiment_options *options = experiment->options;
	g_auto(GStrv) command = placeholders_fill_words(options->benchmark.command, cell->values);

	for_each(const struct pair *, value, cell->values)
		table_text(table, value->value);
	table_uint(table, experiment->rounds - experiment->cells[cell->index].closed);
	if (options->copies)
		table_text(table, text_keep(placeholders_fill(options->copies, cell->values)));
	if (options->setup)
		table_text(table, text_keep(placeholders_fill(options->setup, cell->values)));
	table_text(table, text_keep(environment_command_line(command)));
}

int cli_print_plan(struct experiment *experiment)
{
	const struct experiment_options *options = experiment->options;
	const struct design *design = &experiment->design;
	struct document document = { stdout, FORMAT_TABLE, PAGE_WIDTH };
	uint64_t left = 0;

	if (options->resumes)
		TRY(experiment_resume(experiment, cli_db_path()));

	struct table *table = document_table(&document, "");

	for_each(const struct factor *, factor, design->factors)
		table_column(table, factor->key);
	table_columns(table, text_phrase("runs,%s%scommand", options->copies ? "copies," : "",
					 options->setup ? "setup," : ""));
	for_each(const struct cell *, cell, design->cells) {
		put_cell(table, experiment, cell);
		left += experiment->rounds - experiment->cells[cell->index].closed;
	}
	table_close(table);
	document_add(&document, BLOCK_PARAGRAPH,
		     "%s%" PRIu64 " run%s to go, of %u cell%s in %u round%s.",
		     options->until_pct ? "At most " : "", left, left == 1 ? "" : "s",
		     design->cells->len, design->cells->len == 1 ? "" : "s", experiment->rounds,
		     experiment->rounds == 1 ? "" : "s");
	if (options->warmups)
		document_add(&document, BLOCK_LINE, "Warm-ups before each cell's first run: %u.",
			     options->warmups);
	if (design->sides)
		document_add(&document, BLOCK_LINE,
			     "Each round has an order of its own. The sides are the values of %s.",
			     design->sides->key);
	return 0;
}

static void suggest_command(const struct compare_options *options, const char *selector,
			    const char *db)
{
	const char *const words[] = { "reclaimscope", "compare",
				      "--db",	      db,
				      selector,	      "--by",
				      options->by,    options->group ? "--group" : NULL,
				      options->group, NULL };

	log_info("to see this again, or with explain, profile-diff or report in its place:\n%s",
		 text_keep(environment_command_line((char *const *)words)));
}

/* Opens the store, and compares the runs of each name apart if the command began its own. */
static int compare_outcome(const struct experiment *experiment, const char *db,
			   struct store **store, struct compare_options *options,
			   struct comparison **comparison)
{
	char *const selectors[] = { (char *)experiment_selector(experiment), NULL };
	bool begins_runs = false;

	TRY(store_open(db, STORE_READ, store));
	TRY(experiment_begins_runs(experiment, *store, &begins_runs));
	if (begins_runs)
		options->group = text_both("name", ",", options->group);
	return compare_runs(*store, options, selectors, comparison);
}

int cli_print_outcome(const struct experiment *experiment, const char *db)
{
	struct compare_options options = experiment_compare_options(experiment);
	struct document document = { stdout, FORMAT_TABLE, PAGE_WIDTH };
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;

	options.is_for_people = true;
	options.accounts = ACCOUNTS_IF_ANY;
	if (compare_outcome(experiment, db, &store, &options, &comparison) < 0)
		return fail_within(-EIO, "the runs are stored, but can't be compared");
	document_gap(&document);
	compare_print(&(struct compare_page){ &document, comparison });
	fflush(stdout);
	suggest_command(&options, experiment_selector(experiment), db);
	return 0;
}
