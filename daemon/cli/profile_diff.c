// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/probe_frames.h"
#include "report/profile/diff.h"

#include <sys/stat.h>

#include "analyse/selector.h"
#include "cli/compare_flags.h"
#include "import/import.h"
#include "report/compare/compare.h"
#include "report/document/output.h"
#include "report/profile/flamegraph.h"

static const char *const measure_names[] = { "self", "total", NULL };

static struct diff_options options;
static enum diff_measure measure = MEASURES;
static unsigned int limit = 20;
static bool all_rows;
static const char *svg_path;

static bool is_file(const char *argument)
{
	struct stat status;

	return streq(argument, "-") || (stat(argument, &status) == 0 && !S_ISDIR(status.st_mode));
}

/* A run's name wins over a file, which is often the benchmark's program; ./NAME is the file. */
static bool is_surely_file(const char *argument)
{
	return is_file(argument) && strpbrk(argument, "./");
}

static int check_not_redacted(const char *path)
{
	return common.redact
		       ? fail(-EUSAGE,
			      "--redact works on a database, and %s is a file; import it first",
			      path)
		       : 0;
}

/* The database is opened at the first selector, so files need none. */
static int resolve(struct store **store, const char *selector, GPtrArray **picks)
{
	int result = *store ? 0 : cli_open_store(STORE_READ, store);

	if (result >= 0)
		result = selector_resolve(*store, selector, picks);
	if (result < 0 && (!*store || strpbrk(selector, "./")))
		return fail_within(result, "'%s' is not a file, so it is taken as a selector",
				   selector);
	return result;
}

static int add_side(struct profile_diff *diff, enum diff_side side, const char *argument,
		    struct store **store)
{
	scoped(profile_free) struct profile *profile = NULL, *totals = NULL;
	g_autoptr(GPtrArray) picks = NULL;
	const int result = is_surely_file(argument) ? -ENOENT : resolve(store, argument, &picks);

	if (result >= 0)
		return profile_diff_add_picks(diff, side, *store, picks);
	if (!is_file(argument))
		return result;
	TRY(check_not_redacted(argument));
	TRY(import_read_profile(argument, &profile, NULL, &totals));
	profile_fold_probes(profile);
	return profile_diff_add_with_totals(diff, side, profile, totals);
}

static int add_both_from_file(struct profile_diff *diff, const char *path)
{
	scoped(profile_free) struct profile *before = NULL, *after = NULL;

	if (is_file(path))
		TRY(check_not_redacted(path) ?: import_read_profile(path, &before, &after, NULL));
	if (!after)
		return fail(-EUSAGE,
			    "B is missing; only a folded file with two counts a line stands alone");
	profile_fold_probes(before);
	profile_fold_probes(after);
	TRY(profile_diff_add(diff, SIDE_A, before));
	return profile_diff_add(diff, SIDE_B, after);
}

static int write_svg(const struct profile_diff *diff, const struct diff_layout *layout)
{
	scoped(output_abandon) struct output output = {};
	g_autofree char *title =
		g_strdup_printf("From %s to %s", layout->names[SIDE_A], layout->names[SIDE_B]);

	TRY(output_open(svg_path, &output));
	flamegraph_write(output.file, (struct flame_subject){ .diff = diff }, title);
	return output_finish(&output);
}

static int check_flags(void)
{
	TRY(output_check_name(svg_path, "svg", "end it in .svg"));
	TRY(compare_flags_check());
	if (options.kernel_only && options.user_only)
		return fail(-EUSAGE,
			    "--kernel and --user exclude each other; leave out both for all code");
	if (options.shares && compare_per_given)
		return fail(-EUSAGE, "--shares and --per exclude each other");
	if (options.waits && options.user_only)
		return fail(-EUSAGE,
			    "--waits and --user exclude each other: every wait is in the kernel");
	if (options.depth && !options.callers)
		return fail(-EUSAGE, "--depth needs --callers FUNCTION");
	compare_flag_is_idle(compare_choice.confidence, "confidence",
			     "functions are judged at a false discovery rate of 5%");
	compare_flag_is_idle(compare_choice.metrics && !compare_choice.exclude_flagged, "metric",
			     "it only chooses the scores that --exclude-flagged goes by");
	compare_flag_is_idle(compare_choice.op.reduce && !compare_choice.op.result &&
				     !compare_choice.exclude_flagged,
			     "reduce", "profiles use a result only with --per RESULT");
	return 0;
}

/* Where the rows for programs go. With a comparison, they start with their group and sides. */
struct destination {
	struct document document;
	struct table *table;
	const struct comparison *comparison;
	const struct compare_group *group;
};

static int print_diff(struct destination *to, const struct profile_diff *diff, const char *a,
		      const char *b)
{
	const struct diff_layout layout = {
		.measure = measure != MEASURES		      ? measure
			   : options.callers || options.waits ? MEASURE_TOTAL
							      : MEASURE_SELF,
		.limit = all_rows ? 0 : limit,
		.names = { a, b },
	};

	if (layout.measure == MEASURE_TOTAL && !profile_diff_has_totals(diff))
		return fail(
			-EINVAL,
			"a flat table has no callers, and so no totals, but for perf report's "
			"Children, uncut or sorted by comm,dso,sym, and without --user; use --sort self");
	if (svg_path)
		TRY(write_svg(diff, &layout));
	if (svg_path && streq(svg_path, "-"))
		return 0;
	if (format_is_for_people(common.format)) {
		profile_diff_print(&to->document, diff, &layout);
		return 0;
	}
	if (!to->table) {
		to->table = table_open(stdout, common.format, "");
		if (to->comparison) {
			compare_group_columns(to->table, to->comparison);
			table_columns(to->table, "baseline,variant");
		}
		profile_diff_columns(to->table);
	}
	for_each_value(const struct diff_row, row, diff->rows[layout.measure]) {
		if (to->comparison) {
			compare_group_cells(to->table, to->group);
			table_text(to->table, a);
			table_text(to->table, b);
		}
		profile_diff_cells(to->table, diff, row);
	}
	for_each(const char *, note, diff->notes)
		log_info("%s", note);
	return 0;
}

/*
 * Whether both arguments select runs for which `holds` is above 0. If one can't, adding it says so.
 */
static bool holds_for_both(struct store **store, char **arguments,
			   int (*holds)(struct store *, const GPtrArray *))
{
	for (int side = 0; side < SIDES; side++) {
		g_autoptr(GPtrArray) picks = NULL;

		if (!arguments[side] || is_surely_file(arguments[side]) ||
		    resolve(store, arguments[side], &picks) < 0 || holds(*store, picks) <= 0)
			return false;
	}
	return true;
}

static int are_repeated_by_experiment(struct store *store, const GPtrArray *picks)
{
	scoped(placement_clear) struct placement placement = {};

	TRY(placement_read(store, ((const struct pick *)picks->pdata[0])->run, &placement));
	return placement.experiment && picks->len > 1;
}

/* Two selectors whose runs `compare` may pair. */
static int diff_rounds(struct destination *to, struct store *store, char **selectors)
{
	scoped(comparison_free) struct comparison *comparison = NULL;
	scoped(profile_diff_free) struct profile_diff *diff = NULL;

	compare_choice.without_telemetry = true;
	TRY(compare_runs(store, &compare_choice, selectors, &comparison));
	options = compare_diff_options(&comparison->options, options);
	compare_log_caveats(comparison);
	TRY(compare_profiles(store, comparison->groups->pdata[0], 1, &options, &diff));
	return print_diff(to, diff, selectors[0], selectors[1]);
}

/* Two selectors or files. */
static int diff_pair(struct destination *to, char **arguments)
{
	scoped(store_free) struct store *store = NULL;

	if (common.redact)
		TRY(cli_read_store(arguments, &store));
	options = compare_diff_options(&compare_choice, options);
	options.leads_with_workload = format_is_for_people(common.format) &&
				      holds_for_both(&store, arguments, workload_is_in_all);
	if (!compare_choice.test_is_given &&
	    holds_for_both(&store, arguments, are_repeated_by_experiment))
		return diff_rounds(to, store, arguments);

	scoped(profile_diff_free) struct profile_diff *diff = profile_diff_new(&options);
	g_autoptr(GPtrArray) of_b = NULL;

	/* If B is no selector, adding it says so. */
	if ((options.op.result || options.waits) && arguments[1] &&
	    resolve(&store, arguments[1], &of_b) >= 0)
		TRY(profile_diff_survey(diff, SIDE_B, store, of_b));
	for (int side = 0; arguments[1] && side < SIDES; side++)
		TRY(add_side(diff, side, arguments[side], &store));
	if (!arguments[1])
		TRY(add_both_from_file(diff, arguments[0]));
	TRY(profile_diff_finish(diff));
	return print_diff(to, diff, arguments[0], arguments[1] ?: arguments[0]);
}

/* Returns 1 if it printed the diff. Among several, one that can't be made is only warned of. */
static int diff_variant(struct destination *to, struct store *store, unsigned int side, bool alone)
{
	const char *a = comparison_side_name(to->comparison, 0);
	const char *b = comparison_side_name(to->comparison, side);
	const char *label = to->group->label;
	scoped(profile_diff_free) struct profile_diff *diff = NULL;
	const int result = compare_profiles(store, to->group, side, &options, &diff);

	if (result == -ENODATA && !alone) {
		log_warn("%s against %s is left out: %s", b, text_both(a, ", ", label),
			 error_text());
		return 0;
	}
	TRY(result);
	if (to->document.needs_gap)
		document_gap(&to->document);
	if (*label && format_is_for_people(common.format) && g_strcmp0(svg_path, "-") != 0)
		document_add(&to->document, BLOCK_TITLE, "%s", label);
	TRY(print_diff(to, diff, a, b));
	return 1;
}

/* Each variant against the baseline, group by group, as `compare` chooses them. */
static int diff_comparison(struct destination *to, char **selectors)
{
	scoped(store_free) struct store *store = NULL;
	scoped(comparison_free) struct comparison *comparison = NULL;
	int printed = 0;

	TRY(cli_read_store(selectors, &store));
	compare_choice.without_telemetry = true;
	compare_choice.is_for_people = format_is_for_people(common.format);
	TRY(compare_runs(store, &compare_choice, selectors, &comparison));
	options = compare_diff_options(&comparison->options, options);
	options.leads_with_workload = comparison->leads_with_workload;

	const bool alone = comparison->groups->len == 1 && comparison->sides->len == 2;

	if (svg_path && !alone)
		return fail(
			-EUSAGE,
			"--svg draws one pair of sides; narrow the runs, or use `report`, which draws each");
	compare_log_caveats(comparison);
	to->comparison = comparison;
	for_each(const struct compare_group *, group, comparison->groups) {
		to->group = group;
		for (unsigned int side = 1; side < comparison->sides->len; side++) {
			const int result = diff_variant(to, store, side, alone);

			TRY(result);
			printed += result;
		}
	}
	return printed ? 0 : fail(-ENODATA, "no two sides have profiles to compare");
}

static int run_diff(char **arguments)
{
	struct destination to = { { stdout, common.format, PROFILE_DIFF_WIDTH, HEADINGS_NONE } };
	const unsigned int count = g_strv_length(arguments);

	if (!count && !compare_choice.by)
		return fail(-EUSAGE,
			    "say what to compare: --by TAG, or two selectors or files A B");
	TRY(check_flags());

	const int result = (count > 2 || compare_flags_choose_runs() ? diff_comparison
								     : diff_pair)(&to, arguments);

	if (to.table)
		table_close(to.table);
	return result;
}

static const struct flag flags[] = {
	{ .include = compare_flags },
	FLAG("cgroup", "PATH", flag_text, &compare_choice.scope, "the same as --scope"),
	FLAG("shares", NULL, flag_switch, &options.shares,
	     "compare shares of each profile: for files of unequal, unknown length"),
	FLAG("sort", "self|total", flag_choice, &measure,
	     "count a function's own time (the default), or its callees' too",
	     .choices = measure_names),
	FLAG("waits", NULL, flag_switch, &options.waits,
	     "compare the workload's time off a CPU, by total unless --sort says otherwise"),
	FLAG("kernel", NULL, flag_switch, &options.kernel_only, "only time in the kernel"),
	FLAG("user", NULL, flag_switch, &options.user_only, "only time in user space"),
	FLAG("idle", NULL, flag_switch, &options.idle, "count idle time too"),
	FLAG("callers", "FUNCTION", flag_text, &options.callers,
	     "compare the paths that lead to this function, by total unless --sort says otherwise",
	     .quotes_data = true),
	FLAG("depth", "N", flag_uint, &options.depth,
	     "tell those paths apart by the nearest N callers only"),
	FLAG("limit", "N", flag_uint, &limit, "list the N largest changes (default: 20)"),
	FLAG("all", NULL, flag_switch, &all_rows, "list every function, as CSV and JSON always do"),
	FLAG("svg", "FILE", flag_text, &svg_path, "also write a differential flame graph"),
	{ .include = format_flag },
	{},
};

const struct command profile_diff_command = {
	.name = "profile-diff",
	.arguments = "[A B...]",
	.summary = "show which functions cost more or less in B than in A",
	.description =
		"Compares the CPU time of each function, and lists the changes that exceed noise. With "
		"several runs on each side, that is the noise between runs; with one, only sampling "
		"noise.\n\n"
		"A and B are selectors or profile files: folded stacks, perf script text, or the flat "
		"table of perf report --stdio or readprofile, plain or gzipped. A folded file with two "
		"counts a line stands for both. With --by, --group or more selectors, it compares each "
		"variant with the baseline, and takes the same runs as `compare`.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope profile-diff last@warmup last@measure\n"
		    "reclaimscope profile-diff kernel=old@measure kernel=new@measure --per tps\n"
		    "reclaimscope profile-diff --by kernel --group clients --comm postgres\n"
		    "reclaimscope profile-diff before after --waits --svg waits.svg\n"
		    "reclaimscope profile-diff 3 4 --callers handle_mm_fault\n"
		    "reclaimscope profile-diff before.folded after.folded --svg diff.svg",
	.flags = flags,
	.max_arguments = ANY_NUMBER,
	.run = run_diff,
};
