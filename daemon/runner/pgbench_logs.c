// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/pgbench_logs.h"

#include <sys/stat.h>

#include "base/lists.h"
#include "import/import.h"
#include "import/transactions.h"
#include "scores/scrape_counts.h"
#include "store/facts.h"
#include "store/runs.h"

/* A log has the wall clock's times, and a run only its start by that. */
#define CLOCKS_APART_NS (5 * NS_PER_MS)

/* Adds each PREFIX.PID and PREFIX.PID.THREAD that was written since. */
static void find_new_logs(const char *prefix, int64_t since_us, GPtrArray *paths)
{
	static struct pattern numbers = { "^\\.\\d+(?:\\.\\d+)?$" };
	const char *slash = strrchr(prefix, '/'), *stem = slash ? slash + 1 : prefix;
	g_autofree char *folder = g_path_get_dirname(prefix);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (!g_str_has_prefix(name, stem) ||
		    !pattern_matches(&numbers, name + strlen(stem)))
			continue;

		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;

		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size &&
		    status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000 >
			    since_us)
			strings_add_sorted(paths, path);
	}
}

/* The command may be a shell's script. */
static GPtrArray *find_logs(const char *command_line, int64_t since_us)
{
	static struct pattern flag = { "--log-prefix[= ]['\"]?([^\\s'\";&|]+)" };
	scoped(match_clear) struct match match = {};
	GPtrArray *paths = strings_new();

	find_new_logs("pgbench_log", since_us, paths);
	for (; pattern_match(&flag, command_line, &match); command_line += match.end)
		find_new_logs(match.group[0], since_us, paths);
	return paths;
}

static double find_sampling_rate(const char *command_line)
{
	static struct pattern flag = { "--sampling-rate[= ]([\\d.]+)" };
	scoped(match_clear) struct match match = {};

	return pattern_match(&flag, command_line, &match) ? g_ascii_strtod(match.group[0], NULL)
							  : 1;
}

/*
 * The first phase that ended after the log did, and in which a pgbench told of as many
 * transactions; or 0. Another's log may lie in the same folder.
 */
static int find_phase(struct store *store, const struct run *run, const struct draft *log,
		      double rate)
{
	const double end_ns = (log->started - run->started) * 1e9 + (double)log->length_ns;
	g_autoptr(GArray) results = NULL;

	TRY(store_results(store, run, &results));
	for_each_value(const struct stored_result, stored, results) {
		const double expected = rate * stored->result.value;

		if (streq(stored->result.name, RESULT_TRANSACTIONS) &&
		    end_ns < (double)(stored->phase->end_ns + CLOCKS_APART_NS) &&
		    fabs((double)log->transactions->count - expected) <=
			    5 * sqrt(expected * (1 - rate)))
			return stored->phase->seq;
	}
	return 0;
}

static int add_log(struct store *store, int64_t run_id, const struct draft *log, double rate)
{
	const GPtrArray *runs = NULL;
	int phase_seq = 0;

	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->id == run_id)
			phase_seq = find_phase(store, run, log, rate);
	if (!phase_seq)
		log_warn("%s is left out, as no pgbench of this run told of its %" PRIu64
			 " transactions; if it is the run's, add it with `import --into`",
			 log->file, log->transactions->count);
	if (phase_seq <= 0)
		return phase_seq;
	/* So `import --into` knows it. */
	TRY(store_import_note(store, run_id, log->digest.hex));
	for_each_value(const struct draft_result, entry, log->results)
		TRY(store_result_add(store, run_id, phase_seq, &entry->result));
	return 0;
}

int pgbench_logs_add(const char *db, int64_t run_id, char *const *command, int64_t since_us)
{
	static const struct import_options options = { "pgbench-log", .decimal = DECIMAL_UNKNOWN };
	g_autofree char *command_line = g_strjoinv(" ", (char **)command);
	g_autoptr(GPtrArray) paths = find_logs(command_line, since_us);

	if (!paths->len)
		return 0;

	scoped(import_free) struct import *import = import_new(&options);
	scoped(store_free) struct store *store = NULL;

	g_ptr_array_add(paths, NULL);
	TRY(import_read(import, (const char *const *)paths->pdata));
	TRY(store_open(db, STORE_EDIT, &store));
	TRY(store_begin(store, true));
	for_each(const struct draft *, log, import->drafts)
		TRY(add_log(store, run_id, log, find_sampling_rate(command_line)));
	return store_commit(store);
}
