// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/pgbench_logs.h"

#include <sys/stat.h>

#include "base/lists.h"
#include "import/import.h"
#include "store/facts.h"
#include "store/runs.h"

/* The command may be a shell's script. */
static char *find_prefix(char *const *command)
{
	static struct pattern flag = { "--log-prefix[= ]['\"]?([^\\s'\";&|]+)" };
	g_autofree char *line = g_strjoinv(" ", (char **)command);
	scoped(match_clear) struct match match = {};

	return g_strdup(pattern_match(&flag, line, &match) ? match.group[0] : "pgbench_log");
}

/* PREFIX.PID, and PREFIX.PID.THREAD. */
static GPtrArray *find_new_logs(const char *prefix, int64_t since_us)
{
	static struct pattern numbers = { "^\\.\\d+(?:\\.\\d+)?$" };
	g_autofree char *folder = g_path_get_dirname(prefix), *stem = g_path_get_basename(prefix);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	GPtrArray *paths = strings_new();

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
	return paths;
}

/* 0 unless a phase with a score of pgbench holds the middle of the log. */
static int find_phase(struct store *store, const struct run *run, const struct draft *log)
{
	const double middle_ns = (log->started - run->started) * 1e9 + (double)log->length_ns / 2;
	g_autoptr(GArray) results = NULL;

	TRY(store_results(store, run, &results));
	for_each_value(const struct stored_result, stored, results)
		if (streq(stored->result.name, "tps") &&
		    (double)stored->phase->start_ns <= middle_ns &&
		    middle_ns < (double)stored->phase->end_ns)
			return stored->phase->seq;
	return 0;
}

static int add_log(struct store *store, int64_t run_id, const struct draft *log)
{
	const GPtrArray *runs = NULL;
	int phase_seq = 0;

	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs)
		if (run->id == run_id)
			phase_seq = find_phase(store, run, log);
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
	g_autofree char *prefix = find_prefix(command);
	g_autoptr(GPtrArray) paths = find_new_logs(prefix, since_us);

	if (!paths->len)
		return 0;

	scoped(import_free) struct import *import = import_new(&options);
	scoped(store_free) struct store *store = NULL;

	g_ptr_array_add(paths, NULL);
	TRY(import_read(import, (const char *const *)paths->pdata));
	TRY(store_open(db, STORE_EDIT, &store));
	TRY(store_begin(store, true));
	for_each(const struct draft *, log, import->drafts)
		TRY(add_log(store, run_id, log));
	return store_commit(store);
}
