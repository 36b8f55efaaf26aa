// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/diff.h"

#include <sys/stat.h>

#include "analyse/selector.h"
#include "cli/cli.h"
#include "import/import.h"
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

/* A run's name wins over a file, which is often the benchmark's program; ./NAME is the file. */
static int add_side(struct profile_diff *diff, enum diff_side side, const char *argument,
		    struct store **store)
{
	scoped(profile_free) struct profile *profile = NULL, *totals = NULL;
	g_autoptr(GPtrArray) picks = NULL;
	const bool file = is_file(argument);
	const int result =
		file && strpbrk(argument, "./") ? -ENOENT : resolve(store, argument, &picks);

	if (result >= 0)
		return profile_diff_add_picks(diff, side, *store, picks);
	if (!file)
		return result;
	TRY(import_read_profile(argument, &profile, NULL, &totals));
	return profile_diff_add_with_totals(diff, side, profile, totals);
}

static int add_both_from_file(struct profile_diff *diff, const char *path)
{
	scoped(profile_free) struct profile *before = NULL, *after = NULL;

	if (is_file(path))
		TRY(import_read_profile(path, &before, &after, NULL));
	if (!after)
		return fail(-EUSAGE,
			    "B is missing; only a folded file with two counts a line stands alone");
	TRY(profile_diff_add(diff, SIDE_A, before));
	return profile_diff_add(diff, SIDE_B, after);
}

static int write_svg(const struct profile_diff *diff, const struct diff_layout *layout)
{
	scoped(output_abandon) struct output output = {};
	g_autofree char *title =
		g_strdup_printf("From %s to %s", layout->names[SIDE_A], layout->names[SIDE_B]);

	TRY(output_open(svg_path, &output));
	flamegraph_write_diff(output.file, diff, title);
	return output_finish(&output);
}

static int check_flags(void)
{
	TRY(output_check_name(svg_path, "svg", "end it in .svg"));
	if (options.kernel_only && options.user_only)
		return fail(-EUSAGE,
			    "--kernel and --user exclude each other; leave out both for all code");
	if (options.shares && options.per)
		return fail(-EUSAGE, "--shares and --per exclude each other");
	if (options.depth && !options.callers)
		return fail(-EUSAGE, "--depth needs --callers FUNCTION");
	return 0;
}

static int run_diff(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	scoped(profile_diff_free) struct profile_diff *diff = profile_diff_new(&options);
	const struct diff_layout layout = {
		.format = common.format,
		.measure = measure != MEASURES ? measure
			   : options.callers   ? MEASURE_TOTAL
					       : MEASURE_SELF,
		.limit = all_rows ? 0 : limit,
		.names = { arguments[0], arguments[1] ?: arguments[0] },
	};

	TRY(check_flags());
	for (int side = 0; arguments[1] && side < SIDES; side++)
		TRY(add_side(diff, side, arguments[side], &store));
	if (!arguments[1])
		TRY(add_both_from_file(diff, arguments[0]));
	TRY(profile_diff_finish(diff));
	if (layout.measure == MEASURE_TOTAL && !profile_diff_has_totals(diff))
		return fail(
			-EINVAL,
			"a flat table has no callers, and so no totals, but for perf report's "
			"Children, uncut or sorted by comm,dso,sym, and without --user; use --sort self");
	if (svg_path)
		TRY(write_svg(diff, &layout));
	if (svg_path && streq(svg_path, "-"))
		return 0;
	profile_diff_print(stdout, diff, &layout);
	if (!format_is_for_people(layout.format))
		for_each(const char *, note, diff->notes)
			log_info("%s", note);
	return 0;
}

static const struct flag flags[] = {
	FLAG("per", "second|RESULT", flag_text, &options.per,
	     "divide CPU time by time (the default), or by the work that a result stands for"),
	FLAG("shares", NULL, flag_switch, &options.shares,
	     "compare shares of each profile: for files of unequal, unknown length"),
	FLAG("sort", "self|total", flag_choice, &measure,
	     "count a function's own time (the default), or its callees' too",
	     .choices = measure_names),
	FLAG("comm", "NAME", flag_text, &options.comm,
	     "only processes of this name; may be a glob"),
	FLAG("cgroup", "PATH", flag_text, &options.cgroup,
	     "only this memory cgroup and those below it; may be a glob"),
	FLAG("kernel", NULL, flag_switch, &options.kernel_only, "only time in the kernel"),
	FLAG("user", NULL, flag_switch, &options.user_only, "only time in user space"),
	FLAG("idle", NULL, flag_switch, &options.idle, "count idle time too"),
	FLAG("callers", "FUNCTION", flag_text, &options.callers,
	     "compare the paths that lead to this function, by total unless --sort says otherwise"),
	FLAG("depth", "N", flag_uint, &options.depth,
	     "tell those paths apart by the nearest N callers only"),
	FLAG("limit", "N", flag_uint, &limit, "list the N largest changes (default: 20)"),
	FLAG("all", NULL, flag_switch, &all_rows, "list every function, as CSV and JSON always do"),
	FLAG("svg", "FILE", flag_text, &svg_path, "also write a differential flame graph"),
	{ .include = db_flag },
	{ .include = format_flag },
	{},
};

const struct command profile_diff_command = {
	.name = "profile-diff",
	.arguments = "A B",
	.summary = "show which functions cost more or less in B than in A",
	.description =
		"Compares the CPU time of each function, and lists the changes that exceed noise. With "
		"several runs on each side, that is the noise between runs; with one, only sampling "
		"noise.\n\n"
		"A and B are selectors or profile files: folded stacks, perf script text, or the flat "
		"table of perf report --stdio or readprofile, plain or gzipped. A folded file with two "
		"counts a line stands for both.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope profile-diff last@warmup last@measure\n"
		    "reclaimscope profile-diff kernel=old@measure kernel=new@measure --per tps\n"
		    "reclaimscope profile-diff 3 4 --callers handle_mm_fault\n"
		    "reclaimscope profile-diff before.folded after.folded --svg diff.svg",
	.flags = flags,
	.min_arguments = 1,
	.max_arguments = 2,
	.run = run_diff,
};
