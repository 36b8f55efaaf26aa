// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/import.h"

#include "analyse/selector.h"
#include "base/text.h"
#include "cli/cli.h"

static struct import_options options = { .decimal = DECIMAL_UNKNOWN };
static const char *into;

static int flag_format_name(const struct flag *flag, const char *text)
{
	unsigned int index;

	TRY(flag_choice(&(struct flag){ .target = &index, .choices = import_format_names() },
			text));
	return flag_text(flag, text);
}

static const char *const decimal_marks[] = { "point", "comma", NULL };

static const struct flag flags[] = {
	FLAG("name", "NAME", flag_text, &options.name,
	     "the name of the new runs (default: the file's)"),
	FLAG("tag", "KEY=VALUE", flag_tag, &options.tags, "a tag for each run; may be repeated"),
	FLAG("result", "COLUMN", flag_list, &options.results,
	     "a column of scores in a table; the other columns become tags; may be repeated"),
	FLAG("lower-is-better", "COLUMN", flag_list, &options.lower_is_better,
	     "like --result, for a cost that its name doesn't show as one"),
	FLAG("higher-is-better", "COLUMN", flag_list, &options.higher_is_better,
	     "like --result, for a score whose name sounds like a cost"),
	FLAG("decimal", "MARK", flag_choice, &options.decimal,
	     "the decimal mark of a table, where 1,234 could mean two things",
	     .choices = decimal_marks),
	FLAG("result-regex", "NAME=RE", flag_list, &options.result_patterns,
	     "a result in any other log: the first group of RE; may be repeated"),
	FLAG("result-unit", "NAME=UNIT", flag_list, &options.result_units,
	     "the unit of such a result, as in ops=1/s, rows=count or build=s; may be repeated"),
	FLAG("into", "SEL", flag_text, &into, "add to this run or phase, and make no new run"),
	FLAG("interval", "DURATION", flag_duration, &options.interval_ns,
	     "the time between dumps, rows or progress lines that have no times"),
	FLAG("timezone", "ZONE", flag_text, &options.time_zone,
	     "the zone of the file's times, such as Asia/Shanghai or +08:00"),
	FLAG("keep-first-row", NULL, flag_switch, &options.keep_first_row,
	     "vmstat's first row is an interval like the others, as with 'vmstat -y'"),
	FLAG("as", "FORMAT", flag_format_name, &options.format,
	     "don't detect the format: csv, log, pgbench-log, procps, dumps, folded, folded-diff, perf-script, "
	     "perf-report or readprofile"),
	FLAG("again", NULL, flag_switch, &options.again, "store also what was imported before"),
	{ .include = db_flag },
	{},
};

static int save_into(struct import *import, struct store *store)
{
	g_autoptr(GPtrArray) picks = NULL;

	TRY(selector_resolve(store, into, &picks));
	if (picks->len != 1)
		return fail(-EUSAGE, "'%s' selects %u runs; give --into the id of one", into,
			    picks->len);
	return import_save_into(import, store, picks->pdata[0]);
}

/* A direction that was guessed from a name must be seen. */
static void list_results(GPtrArray *names, const struct draft *draft)
{
	for_each_value(const struct draft_result, entry, draft->results) {
		char *name = g_strconcat(entry->result.name,
					 entry->result.higher_is_better ? " (higher is better)"
									: " (lower is better)",
					 NULL);

		if (strings_contain(names, name))
			g_free(name);
		else
			g_ptr_array_add(names, name);
	}
}

static void print_summary(struct draft *const *drafts, unsigned int count)
{
	g_autoptr(GPtrArray) results = strings_new();
	g_autoptr(GString) line = g_string_new(NULL);
	int64_t first = 0, last = 0;
	unsigned int known = 0;

	for (unsigned int i = 0; i < count; i++) {
		known += drafts[i]->known;
		if (drafts[i]->known)
			continue;
		last = drafts[i]->run_id;
		first = first ?: last;
		list_results(results, drafts[i]);
	}
	g_string_assign(line, drafts[0]->file);
	if (drafts[0]->more_files)
		g_string_append_printf(line, " and %u more", drafts[0]->more_files);
	g_string_append_printf(line, " (%s): ", drafts[0]->format);
	if (known == count)
		g_string_append(line, "imported before; nothing added");
	else if (first == last)
		g_string_append_printf(line, "%srun %" PRId64, into ? "added to " : "", first);
	else
		g_string_append_printf(line, "%u runs, %" PRId64 " to %" PRId64, count - known,
				       first, last);
	if (results->len) {
		g_autofree char *list = text_list(results, results->len);

		g_string_append_printf(line, ", with %s", list);
	}
	if (known && known < count)
		g_string_append_printf(line, "; %u imported before", known);
	log_info("%s", line->str);
}

static int run_import(char **paths)
{
	scoped(import_free) struct import *import = import_new(&options);
	scoped(store_free) struct store *store = NULL;

	if (into && options.name)
		return fail(-EUSAGE, "--into keeps the name of the run; leave out --name");
	if (options.result_units && !options.result_patterns)
		return fail(-EUSAGE, "--result-unit is for a result of --result-regex; add that");
	if (options.name)
		TRY(check_run_name(options.name));
	options.joins = into;
	TRY(import_read(import, (const char *const *)paths));
	TRY(cli_open_store(into ? STORE_EDIT : STORE_CREATE, &store));
	TRY(store_begin(store, true));
	TRY(into ? save_into(import, store) : import_save(import, store));
	TRY(store_commit(store));
	for (unsigned int first = 0, count; (count = import_file_drafts(import, first));
	     first += count)
		print_summary((struct draft **)import->drafts->pdata + first, count);
	return 0;
}

const struct command import_command = {
	.name = "import",
	.arguments = "FILE...",
	.summary = "make runs of tables, benchmark logs, vmstat output and profiles",
	.description =
		"Reads CSV or TSV with a run in each row; logs of pgbench, sysbench, HammerDB, "
		"fio and other benchmarks; the files of pgbench --log; the output of vmstat; dumps of /proc/vmstat and its kin; folded stacks; and "
		"the output of perf script, perf report --stdio and readprofile. The format is "
		"detected. Files may be gzipped, and - is standard input.\n\n"
		"If one file fails, nothing is stored. A file that was imported before adds only "
		"the rows or benchmark runs that have been appended to it.",
	.examples = "reclaimscope import --result tpm results.csv\n"
		    "reclaimscope import --tag kernel=patched pgbench-*.log\n"
		    "reclaimscope import --into last client.log\n"
		    "reclaimscope import --interval 10m vmstat.before vmstat.after",
	.flags = flags,
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.run = run_import,
};
