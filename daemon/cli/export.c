// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/export/export.h"

#include <unistd.h>

#include "analyse/profile/excerpt.h"
#include "analyse/profile/waits.h"
#include "analyse/selector.h"
#include "base/scratch.h"
#include "cli/cli.h"
#include "collect/environment/environment.h"
#include "report/document/output.h"
#include "report/profile/flamegraph.h"
#include "store/copy.h"

/* It starts with the values of enum table_format. */
enum export_format {
	AS_FOLDED = FORMAT_MARKDOWN + 1,
	AS_PPROF,
	AS_SVG,
	AS_OPENMETRICS,
	AS_DB,
	BY_FILE_NAME,
};

static const char *const format_names[] = {
	"table", "csv", "json", "markdown", "folded", "pprof", "svg", "openmetrics", "db", NULL,
};

static struct export_job job;
static struct {
	const char *view;
	const char *output;
	const char *selector;
	bool waits;
	unsigned int format;
} options = { .format = BY_FILE_NAME };

static int take_format_from_name(void)
{
	const char *named = output_format_of(options.output) ?: "csv";

	for (options.format = 0; format_names[options.format]; options.format++)
		if (streq(format_names[options.format], named))
			return 0;
	options.format = FORMAT_CSV;
	return output_check_name(options.output, "csv",
				 "end it in .csv, .json, .md, .svg or .db, or give --format");
}

static void note_private_content(void)
{
	if (!common.redact)
		log_info("this export includes host names, command lines and watched files' "
			 "contents where it has them; --redact leaves them out");
}

static int write_view(FILE *out)
{
	const struct view *view = NULL;

	TRY(view_find(options.view ?: "samples", &view));
	TRY(view_check(view, &job));

	struct table *table = table_open(out, (enum table_format)options.format, "");
	const int result = view_write(table, view, &job);

	table_close(table);
	if (view->traits & VIEW_IS_PRIVATE)
		note_private_content();
	return result;
}

static int write_profile(FILE *out)
{
	scoped(profile_free) struct profile *all = profile_new();

	for_each(const struct pick *, pick, job.picks) {
		scoped(profile_free) struct profile *one = NULL;
		const int found = options.waits
					  ? profile_load_waits(job.store, pick, false, NULL, &one)
					  : store_profile_load(job.store, pick, &one);

		TRY(found);
		if (found)
			profile_add_matching(all, one, job.scope, job.comm);
	}
	if (!all->stacks->len && options.waits)
		return fail(
			-ENOENT,
			"the selected runs have no such waits; `export --view waits` lists them, with those of bystanders");
	if (!all->stacks->len && (job.scope || job.comm))
		return fail(
			-ENOENT,
			"no CPU sample of these runs is of --scope '%s' and --comm '%s'; `export --view stacks` lists them",
			job.scope ?: "*", job.comm ?: "*");
	if (!all->stacks->len)
		return fail(
			-ENOENT,
			"the selected runs have no CPU profile; `export --view probes` says why");
	if (options.format == AS_SVG) {
		flamegraph_write(out, (struct flame_subject){ all },
				 options.selector ?: "all runs");
		return 0;
	}
	return options.format == AS_PPROF ? pprof_write(out, all) : folded_write(out, all);
}

static int write_openmetrics(FILE *out)
{
	return openmetrics_write(out, &job);
}

static int copy_runs(const char *path)
{
	scoped(store_free) struct store *copy = NULL;

	TRY(store_open(path, STORE_CREATE, &copy));
	for_each(const struct pick *, pick, job.picks)
		TRY(store_copy_run(copy, job.store, pick->run,
				   common.redact ? environment_is_private : NULL));
	return store_tidy(copy);
}

/* SQLite needs a file of its own to write, so the database is made aside and then streamed. */
static int write_database(FILE *out)
{
	g_autofree char *path = scratch_template();
	scoped(close) const int fd = g_mkstemp(path);
	g_autofree char *journal = g_strconcat(path, "-journal", NULL);
	char buffer[BUFSIZ];
	ssize_t bytes;

	if (fd < 0)
		return fail_errno("cannot make %s; set TMPDIR to a folder that has room", path);
	scratch_guard(path);
	scratch_guard(journal);

	const int result = copy_runs(path);

	unlink(path);
	scratch_let_go(path);
	scratch_let_go(journal);
	TRY(result);
	while ((bytes = read(fd, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, (size_t)bytes, out);
	note_private_content();
	return bytes < 0 ? fail_errno("cannot read %s", path) : 0;
}

static const struct {
	int (*write)(FILE *out);
	bool takes_metric;
	bool is_binary;
} writers[] = {
	[FORMAT_TABLE] = { write_view, true },
	[FORMAT_CSV] = { write_view, true },
	[FORMAT_JSON] = { write_view, true },
	[FORMAT_MARKDOWN] = { write_view, true },
	[AS_FOLDED] = { write_profile },
	[AS_PPROF] = { write_profile, .is_binary = true },
	[AS_SVG] = { write_profile },
	[AS_OPENMETRICS] = { write_openmetrics, true },
	[AS_DB] = { write_database, .is_binary = true },
};

static int check_flags(void)
{
	const char *name = format_names[options.format];
	const bool is_table = options.format <= FORMAT_MARKDOWN;
	const bool is_stacks = writers[options.format].write == write_profile &&
			       (!g_strcmp0(options.view, "stacks") || options.waits);

	if (!is_table && (job.wide || (options.view && !is_stacks)))
		return fail(-EUSAGE, "--view and --wide are for csv, json and tables, not %s",
			    name);
	if (job.comm && options.format >= AS_OPENMETRICS)
		return fail(-EUSAGE, "--comm does not apply to the format %s", name);
	if (job.metric && !writers[options.format].takes_metric)
		return fail(-EUSAGE, "--metric does not apply to the format %s", name);
	if (job.scope && options.format == AS_DB)
		return fail(-EUSAGE, "--scope does not apply to the format %s", name);
	if (writers[options.format].is_binary && !options.output && isatty(STDOUT_FILENO))
		return fail(-EUSAGE, "the format %s is binary; name a file with -o", name);
	return 0;
}

static int export_runs(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	scoped(output_abandon) struct output output = {};
	g_autoptr(GPtrArray) picks = NULL;

	if (options.format == BY_FILE_NAME)
		TRY(take_format_from_name());
	if (options.waits && g_strcmp0(options.view ?: "waits", "waits"))
		return fail(-EUSAGE, "--waits is short for --view waits; give only one view");
	options.view = options.waits ? "waits" : options.view;
	options.waits = !g_strcmp0(options.view, "waits");
	TRY(check_flags());
	TRY(cli_read_store(arguments, &store));
	options.selector = arguments[0];
	if (options.format == AS_DB)
		TRY(selector_resolve_whole(store, options.selector, &picks));
	else
		TRY(selector_resolve(store, options.selector, &picks));
	job.store = store;
	job.picks = picks;
	TRY(output_open(options.output, &output));
	TRY(writers[options.format].write(output.file));
	return output_finish(&output);
}

static const struct flag flags[] = {
	FLAG("view", "VIEW", flag_text, &options.view,
	     "samples (the default), totals, vmstat, histograms, events, stacks, waits, functions, results, "
	     "phases, runs, tags, environment, probes or metrics"),
	FLAG("waits", NULL, flag_switch, &options.waits,
	     "the workload's time off a CPU, in ns: that view, or in place of the CPU profile"),
	FLAG("metric", "GLOB", flag_text, &job.metric, "only these metrics, such as 'reclaim.*'",
	     .quotes_data = true),
	FLAG("scope", "GLOB", flag_text, &job.scope,
	     "only these scopes, such as system or '/bench*'", .quotes_data = true),
	FLAG("comm", "NAME", flag_text, &job.comm,
	     "of a profile, only processes of this name; may be a glob", .quotes_data = true),
	FLAG("wide", NULL, flag_switch, &job.wide,
	     "a row for each sample, and a column for each series"),
	FLAG("format", "FORMAT", flag_choice, &options.format,
	     "by default the one that FILE's name suggests, else csv", .choices = format_names),
	FLAG("output", "FILE", flag_text, &options.output,
	     "write here, compressed if the name ends in .gz", .letter = 'o'),
	{ .include = redact_flag },
	{ .include = db_flag },
	{},
};

const struct command export_command = {
	.name = "export",
	.arguments = "[SEL]",
	.summary = "write a view as CSV or JSON, a profile, or a database of some runs",
	.description = "Streams a view of the selected runs, or of all runs. The formats folded, "
		       "pprof and svg give their CPU profile, openmetrics gives their samples for "
		       "promtool, and db gives a database that holds them alone.\n\n" SELECTOR_HELP,
	.examples = "reclaimscope export last -o samples.csv.gz\n"
		    "reclaimscope export last@measure --wide --metric 'vmstat.pg*' --scope system\n"
		    "reclaimscope export last@measure -o flame.svg\n"
		    "reclaimscope export kernel=6.12 --redact -o for-the-list.db",
	.flags = flags,
	.max_arguments = 1,
	.run = export_runs,
};
