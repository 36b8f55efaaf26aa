// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/runs.h"

#include "base/text.h"
#include "store/facts.h"
#include "store/tables.h"

static void phase_free(void *data)
{
	struct phase *phase = data;

	g_free(phase->name);
	g_free(phase);
}

static void run_free(void *data)
{
	struct run *run = data;

	g_free(run->uuid);
	g_free(run->name);
	g_free(run->host);
	g_free(run->kernel);
	g_free(run->boot_id);
	g_ptr_array_unref(run->tags);
	g_ptr_array_unref(run->phases);
	g_free(run);
}

static int read_pairs(struct store *store, const char *sql, int64_t run_id, GPtrArray *pairs)
{
	scoped(query_end) struct query q = store_query(store, sql, "l", run_id);

	while (query_next(&q))
		pairs_add(pairs, query_text(&q, 0) ?: "", query_text(&q, 1) ?: "");
	return q.error;
}

static int read_phases(struct store *store, struct run *run)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT seq, name, start_ns, end_ns FROM private_phase WHERE run_id = ? ORDER BY seq",
		"l", run->id);

	while (query_next(&q)) {
		struct phase *phase = NEW(struct phase, 1);

		phase->seq = (int)query_int(&q, 0);
		phase->name = g_strdup(query_text(&q, 1) ?: "");
		phase->start_ns = (uint64_t)query_int(&q, 2);
		phase->end_ns = MAX((uint64_t)query_int(&q, 3), phase->start_ns);
		g_ptr_array_add(run->phases, phase);
	}
	TRY(q.error);
	return run->phases->len ? 0 : store_damaged(store, "a run has no phase");
}

static struct run *run_from_row(const struct query *q)
{
	struct run *run = NEW(struct run, 1);

	*run = (struct run){
		.id = query_int(q, 0),
		.uuid = g_strdup(query_text(q, 1) ?: ""),
		.name = g_strdup(query_text(q, 2) ?: ""),
		.host = g_strdup(query_text(q, 3)),
		.kernel = g_strdup(query_text(q, 4)),
		.boot_id = g_strdup(query_text(q, 5)),
		.started = query_double(q, 6),
		.ended = query_double(q, 7),
		.status = query_choice(q, 8, run_status_names, RUN_IMPORTED),
		.untimed = query_int(q, 9),
		.tags = pairs_new(),
		.phases = g_ptr_array_new_with_free_func(phase_free),
	};
	return run;
}

static int read_runs(struct store *store)
{
	g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(run_free);
	scoped(query_end) struct query q =
		store_query(store,
			    "SELECT run_id, uuid, name, host, kernel, boot_id, started, ended, "
			    "status, (SELECT untimed FROM run WHERE id = run_id) "
			    "FROM runs ORDER BY run_id",
			    "");

	while (query_next(&q)) {
		struct run *run = run_from_row(&q);

		g_ptr_array_add(runs, run);
		TRY(read_pairs(store, "SELECT key, value FROM tag WHERE run_id = ? ORDER BY key",
			       run->id, run->tags));
		TRY(read_phases(store, run));
	}
	TRY(q.error);
	if (store->runs)
		g_ptr_array_unref(store->runs);
	store->runs = g_steal_pointer(&runs);
	store->runs_read_at = sqlite3_total_changes(store->db);
	return 0;
}

int store_runs(struct store *store, const GPtrArray **runs)
{
	if (!store->runs || store->runs_read_at != sqlite3_total_changes(store->db))
		TRY(read_runs(store));
	*runs = store->runs;
	return 0;
}

int store_environment(struct store *store, int64_t run_id, GPtrArray **pairs)
{
	g_autoptr(GPtrArray) list = pairs_new();

	TRY(read_pairs(store, "SELECT key, value FROM setting WHERE run_id = ? ORDER BY key",
		       run_id, list));
	*pairs = g_steal_pointer(&list);
	return 0;
}

int store_environment_under(struct store *store, int64_t run_id, const char *prefix,
			    GPtrArray **pairs)
{
	scoped(query_end) struct query query = store_query(
		store,
		"SELECT key, value FROM setting WHERE run_id = ?1 AND key > ?2 AND key < ?2 || char(0x10ffff) ORDER BY key",
		"ls", run_id, prefix);

	*pairs = pairs_new();
	while (query_next(&query))
		pairs_add(*pairs, query_text(&query, 0) ?: "", query_text(&query, 1) ?: "");
	return query.error;
}

int store_run_add(struct store *store, const struct new_run *run, int64_t *run_id)
{
	g_autofree char *uuid = run->uuid ? g_strdup(run->uuid) : g_uuid_string_random();
	const int found = store_find_uuid(store, uuid, run_id);

	TRY(found);
	if (found)
		return fail(-EEXIST, "%s has that run already, as run %" PRId64, store->path,
			    *run_id);
	TRY(store_exec(store, "INSERT INTO run VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		       "sssssdsllii", uuid, run->name, run->host, run->kernel, run->boot_id,
		       run->started, run_status_names[run->status], (int64_t)run->started_clock_ns,
		       (int64_t)run->interval_ns, run->resumable, run->untimed));
	*run_id = store_last_id(store);
	TRY(checksum_start(store, *run_id, 0));
	if (run->tags)
		for_each(const struct pair *, tag, run->tags)
			TRY(store_tag_set(store, *run_id, tag->key, tag->value));
	return store_insert(store, "phase", "seq = 1", "?, 1, ?, 0, NULL, 0, NULL", "ls", *run_id,
			    run->first_phase ?: FIRST_PHASE_NAME);
}

#define LAST_TICK "ifnull((SELECT max(n) FROM tick WHERE run_id = ?1), -1)"
#define LAST_PHASE "run_id = ?1 AND seq = " LAST_SEQ
/* The parameter ?2, which may be LATEST_PHASE. */
#define GIVEN_SEQ "ifnull(nullif(?2, 0), " LAST_SEQ ")"

static int end_phase(struct store *store, int64_t run_id, uint64_t at_ns)
{
	TRY(store_update(store, "block", "last_tick = ifnull(last_tick, " LAST_TICK ")", LAST_BLOCK,
			 "l", run_id));
	return store_update(
		store, "phase",
		"last_tick = " LAST_TICK ", end_ns = max(?2, "
		"(SELECT end_ns FROM private_phase WHERE run_id = ?1 AND seq = phase.seq))",
		LAST_PHASE, "ll", run_id, (int64_t)at_ns);
}

int store_phase_next(struct store *store, int64_t run_id, const char *name, uint64_t at_ns)
{
	TRY(end_phase(store, run_id, at_ns));
	return store_write(
		store, "phase", NULL, LAST_PHASE,
		"INSERT INTO phase SELECT run_id, seq + 1, ?2, end_ns, NULL, last_tick + 1, "
		"NULL FROM phase WHERE " LAST_PHASE,
		"ls", run_id, name);
}

int store_phase_rename(struct store *store, int64_t run_id, const char *name)
{
	return store_update(store, "phase", "name = ?2", LAST_PHASE, "ls", run_id, name);
}

int store_run_end(struct store *store, int64_t run_id, enum run_status status, uint64_t at_ns)
{
	TRY(end_phase(store, run_id, at_ns));
	return store_update(store, "run", "status = ?2, resumable = resumable AND ?3", "id = ?1",
			    "lsi", run_id, run_status_names[status], status == RUN_INTERRUPTED);
}

static int find_resumable(struct store *store, const char *boot_id, struct resumed_run *resumed)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT r.id, r.started_clock_ns, t.at_ns, t.n + 1, "
		"ifnull((SELECT max(slot) FROM span WHERE run_id = r.id), 0) + 1 "
		"FROM run r JOIN tick t ON t.run_id = r.id "
		"WHERE r.id = (SELECT max(id) FROM run WHERE boot_id = ? AND started_clock_ns) "
		"AND r.status = 'interrupted' AND r.resumable ORDER BY t.n DESC LIMIT 1",
		"s", boot_id);

	if (!query_next(&q))
		return q.error;
	*resumed = (struct resumed_run){
		.run_id = query_int(&q, 0),
		.started_clock_ns = (uint64_t)query_int(&q, 1),
		.last_tick_ns = (uint64_t)query_int(&q, 2),
		.next_tick = (uint32_t)query_int(&q, 3),
		.next_slot = (uint32_t)query_int(&q, 4),
	};
	return 1;
}

int store_run_resume(struct store *store, const char *boot_id, struct resumed_run *resumed)
{
	const int found = find_resumable(store, boot_id, resumed);

	if (found <= 0)
		return found;
	TRY(store_update(store, "span", "last_tick = " LAST_TICK,
			 "run_id = ?1 AND ifnull(last_tick, " LAST_TICK ") = " LAST_TICK, "l",
			 resumed->run_id));
	TRY(store_update(store, "phase", "end_ns = NULL, last_tick = NULL", LAST_PHASE, "l",
			 resumed->run_id));
	TRY(store_update(store, "run", "status = 'recording'", "id = ?1", "l", resumed->run_id));
	return 1;
}

int store_tag_set(struct store *store, int64_t run_id, const char *key, const char *value)
{
	if (!value)
		return store_delete(store, "tag", OF_RUN " AND key = ?2", "ls", run_id, key);
	return store_replace(store, "tag", "key = ?2", "?, ?, ?", "lss", run_id, key, value);
}

int store_environment_set(struct store *store, int64_t run_id, const char *key, const char *value)
{
	return store_replace(store, "setting", "key = ?2", "?, ?, ?", "lss", run_id, key, value);
}

int store_probe_set(struct store *store, int64_t run_id, const struct probe_status *probe)
{
	return store_replace(store, "probe", "name = ?2", "?, ?, ?, ?, ?", "lssss", run_id,
			     probe->name, probe_state_names[probe->state], probe->method,
			     probe->reason);
}

int store_result_add(struct store *store, int64_t run_id, int phase_seq,
		     const struct result *result)
{
	return store_append(store, "result", "?1, " GIVEN_SEQ ", ?3, ?4, nullif(?5, ''), ?6, 0",
			    "lisdsi", run_id, phase_seq, result->name, result->value, result->unit,
			    result->higher_is_better);
}

int store_event_add(struct store *store, int64_t run_id, int phase_seq, uint64_t at_ns,
		    const char *kind, const char *detail)
{
	return store_append(store, "event", "?1, " GIVEN_SEQ ", ?3, ?4, ?5", "lilss", run_id,
			    phase_seq, (int64_t)at_ns, kind, detail ?: "{}");
}

int store_point_add(struct store *store, int64_t run_id, const struct series *series,
		    uint64_t at_ns, uint64_t length_ns, double value)
{
	int64_t series_id = 0;

	TRY(store_intern_series(store, series, &series_id));
	return store_append(store, "point",
			    "?1, ifnull((SELECT max(seq) FROM phase "
			    "WHERE run_id = ?1 AND start_ns <= ?3 - ?4 / 2), 1), ?2, ?3, ?4, ?5",
			    "lllld", run_id, series_id, (int64_t)at_ns, (int64_t)length_ns, value);
}

int store_import_note(struct store *store, int64_t run_id, const char *digest)
{
	int64_t known = 0;

	TRY(store_get_int(store, &known,
			  "SELECT 1 FROM imported_file WHERE run_id = ? AND digest = ?", "ls",
			  run_id, digest));
	if (!known)
		TRY(store_insert(store, "imported_file", "digest = ?2", "?, ?", "ls", run_id,
				 digest));
	return !known;
}
