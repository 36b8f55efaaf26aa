// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/symbolize.h"
#include "analyse/selector.h"
#include "cli/cli.h"

static GPtrArray *symbol_paths;

static int choose_runs(struct store *store, const char *text, GArray *run_ids)
{
	g_autoptr(GPtrArray) picks = NULL;

	TRY(selector_resolve_whole(store, text, &picks));
	for_each(const struct pick *, pick, picks) {
		/* The recorder would go on adding the same functions without their names. */
		if (pick->run->status == RUN_RECORDING)
			log_warn("run %" PRId64 " is still being recorded, and is left as it is",
				 pick->run->id);
		else
			g_array_append_val(run_ids, pick->run->id);
	}
	return 0;
}

static int add_symbol_paths(struct debug_search *search)
{
	for_each(const char *, path, symbol_paths) {
		const int has_any = debug_search_add(search, path);

		TRY(has_any);
		if (!has_any)
			log_warn("--symbols: %s has no ELF file with a build id; a package must be "
				 "unpacked first, as by `dpkg -x`",
				 path);
	}
	return 0;
}

static void print_builds(const GArray *builds)
{
	scoped(table_close) struct table *table =
		table_open(stdout, common.format, "object,build_id,named,unnamed,source");

	for_each_value(const struct symbolized_build, build, builds) {
		table_text(table, build->object);
		table_text(table, build->build_id);
		table_uint(table, build->named);
		table_uint(table, build->unnamed);
		table_text(table, build->source);
	}
}

static int symbolize(char **arguments)
{
	scoped(debug_search_free) struct debug_search *search = debug_search_new();
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GArray) run_ids = g_array_new(false, false, sizeof(int64_t));
	g_autoptr(GArray) builds = NULL;
	unsigned int named = 0, lacking = 0;

	TRY(add_symbol_paths(search));
	TRY(cli_open_store(STORE_EDIT, &store));
	TRY(choose_runs(store, arguments[0], run_ids));
	TRY(symbolize_runs(store, run_ids, search, &builds));
	if (builds->len || !format_is_for_people(common.format))
		print_builds(builds);
	for_each_value(const struct symbolized_build, build, builds) {
		named += build->named;
		lacking += !build->source;
	}
	fflush(stdout);
	if (!builds->len)
		log_info("no function in these runs has a build id and lacks a name");
	else
		log_info("named %u functions", named);
	if (lacking)
		log_info(
			"no symbols were found for %u of %u builds; install their debug packages, or give --symbols or DEBUGINFOD_URLS",
			lacking, builds->len);
	return 0;
}

static const struct flag flags[] = {
	FLAG("symbols", "PATH", flag_list, &symbol_paths,
	     "a debug file or unstripped program, or a folder of them; may be repeated"),
	{ .include = format_flag },
	{ .include = db_flag },
	{},
};

const struct command symbolize_command = {
	.name = "symbolize",
	.arguments = "[SEL]",
	.summary = "name the functions of stripped programs in recorded runs",
	.description =
		"Gives names to profile rows such as [unknown 3f9c2e1d+0x1a2b0], in the runs that SEL "
		"chooses or in all. It needs write access to the database, and may run on another "
		"machine than the recorder did.\n\n"
		"Only a file with the very same build id is used. It looks in --symbols, where the "
		"programs were, and in /usr/lib/debug. If DEBUGINFOD_URLS is set, it then asks "
		"those servers through debuginfod-find, which tells them the build ids.",
	.examples = "sudo apt-get install postgresql-15-dbgsym && reclaimscope symbolize\n"
		    "reclaimscope symbolize kernel=patched --symbols ~/postgres/build\n"
		    "DEBUGINFOD_URLS=https://debuginfod.debian.net reclaimscope symbolize",
	.flags = flags,
	.max_arguments = 1,
	.run = symbolize,
};
