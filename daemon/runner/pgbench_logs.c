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
	g_autofree char *typed = g_path_get_dirname(prefix), *folder = realpath(typed, NULL);
	g_autoptr(GDir) entries = folder ? g_dir_open(folder, 0, NULL) : NULL;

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
	static struct pattern flag = { "--sampling-rate[= ]([\\d.e-]+)" };
	scoped(match_clear) struct match match = {};

	return pattern_match(&flag, command_line, &match) ? g_ascii_strtod(match.group[0], NULL)
							  : 1;
}

/* Whether the log has as many transactions as a result says, and ended in its phase. */
static bool fits(const struct draft *log, const struct run *run, const struct stored_result *score,
		 double rate)
{
	const double expected = rate * score->result.value,
		     count = (double)log->transactions->count;
	const double end_ns = (log->started - run->started) * 1e9 + (double)log->length_ns;

	return streq(score->result.name, RESULT_TRANSACTIONS) &&
	       end_ns > (double)score->phase->start_ns &&
	       end_ns < (double)score->phase->end_ns + CLOCKS_APART_NS &&
	       (count == score->result.value ||
		fabs(count - expected) <= 5 * sqrt(expected * (1 - rate)));
}

/*
 * The first free log that fits, or NULL. Those of a warm-up, and other people's, may lie in the
 * same folder; if more logs than scores are alike, there is no telling which is whose.
 */
static struct draft *find_log(const GPtrArray *logs, const struct run *run, const GArray *results,
			      const struct stored_result *score, double rate)
{
	struct draft *found = NULL;
	int spare = 0;

	for_each(struct draft *, log, logs) {
		if (!fits(log, run, score, rate))
			continue;
		spare++;
		found = found || log->run_id ? found : log;
	}
	for_each_value(const struct stored_result, other, results)
		spare -= found && fits(found, run, other, rate);
	return spare > 0 ? NULL : found;
}

/* Gives the logs that are the run's its id, and their results its phases. */
static int claim_logs(struct store *store, const struct run *run, const GPtrArray *logs,
		      double rate)
{
	g_autoptr(GArray) results = NULL;

	TRY(store_results(store, run, &results));
	for_each_value(const struct stored_result, score, results) {
		struct draft *log = find_log(logs, run, results, score, rate);

		if (!log)
			continue;
		log->run_id = run->id;
		for_each_value(struct draft_result, entry, log->results)
			entry->phase_seq = score->phase->seq;
	}
	return 0;
}

static int save_log(struct store *store, const struct draft *log)
{
	if (!log->run_id) {
		log_warn("%s is left out, as no score of this run goes with its %" PRIu64
			 " transactions alone; if it is the run's, add it with `import --into`",
			 log->file, log->transactions->count);
		return 0;
	}
	/* So `import --into` knows it. */
	TRY(store_import_note(store, log->run_id, log->digest.hex));
	for_each_value(const struct draft_result, entry, log->results)
		TRY(store_result_add(store, log->run_id, entry->phase_seq, &entry->result));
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
	const GPtrArray *runs = NULL;

	g_ptr_array_add(paths, NULL);
	TRY(import_read(import, (const char *const *)paths->pdata));
	TRY(store_open(db, STORE_EDIT, &store));
	TRY(store_begin(store, true));
	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->id == run_id)
			TRY(claim_logs(store, run, import->drafts,
				       find_sampling_rate(command_line)));
	for_each(const struct draft *, log, import->drafts)
		TRY(save_log(store, log));
	return store_commit(store);
}
