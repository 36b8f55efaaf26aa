// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/requests.h"

#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "control/protocol.h"
#include "scores/scraper.h"

#define MARKED_RUN_NAME "unnamed"

enum {
	STAGED_MAX_BYTES = 16 << 20, /* of all connections together */
	PAIR_OVERHEAD_BYTES = 96,
};

/* While a connection holds the recorder, every run is its run. */
struct hold {
	const struct connection *connection; /* NULL if none does */
	char *name;
	GPtrArray *tags;
	GPtrArray *environment;
	GPtrArray *workload; /* globs, or NULL */
	uint64_t since_ns;
	bool divided; /* a run ended before the command did, so none gets the command's time */
};

struct requests {
	struct recording *recording;
	char *db;
	uint64_t started_ns;
	GHashTable *staged; /* by connection, the environment that it has sent for its next run */
	size_t staged_bytes;
	struct hold hold;
	struct connection *reader; /* of the latest hold, if it sends readings and is still there */
};

/* One request. A handler that succeeds has finished the reply, or passed it on as a waiter. */
struct call {
	struct requests *requests;
	struct recording *recording;
	struct connection *connection;
	const struct request *request;
	struct reply *reply;
};

static void add_seconds_since(GString *line, const char *key, uint64_t since_ns)
{
	const uint64_t ms = (clock_ns() - since_ns) / NS_PER_MS;

	line_add_option(line, key, format_exact((double)ms / 1000).text);
}

static void add_open_run(GString *line, const struct open_run *run)
{
	if (run->handle->id)
		line_add_number(line, "run_id", (uint64_t)run->handle->id);
	line_add_option(line, "name", run->name);
	add_seconds_since(line, "run_seconds", run->handle->started_clock_ns);
	line_add_option(line, "phase", run->phase);
	line_add_number(line, "phase_seq", (uint64_t)run->phase_seq);
	add_seconds_since(line, "phase_seconds", run->phase_started_ns);
}

static int handle_status(const struct call *call)
{
	const struct recording *recording = call->recording;
	const struct connection *holder = call->requests->hold.connection;
	g_autoptr(GPtrArray) settings = record_settings(recording->options);
	g_autofree char *trouble = db_writer_trouble(recording->writer);
	g_autoptr(GString) line = g_string_new(ANSWER_OK);

	line_add_option(line, "version", VERSION);
	line_add_number(line, "protocol", PROTOCOL_LEVEL);
	line_add_number(line, "pid", (uint64_t)getpid());
	line_add_option(line, "db", call->requests->db);
	add_seconds_since(line, "uptime_seconds", call->requests->started_ns);
	if (recording->run.handle)
		add_open_run(line, &recording->run);
	if (holder)
		line_add_number(line, "holder_pid", (uint64_t)connection_peer(holder)->pid);
	if (recording->options->serves)
		line_add_number(line, "serves_pid", (uint64_t)recording->options->serves);
	line_add_number(line, "queued_bytes", db_writer_queued_bytes(recording->writer));
	line_add_option(line, "trouble", trouble);
	for_each(const struct pair *, setting, settings)
		line_add_option(line, setting->key, setting->value);
	reply_finish(call->reply, line->str);
	return 0;
}

static int handle_probes(const struct call *call)
{
	for_each(const struct probe_status *, probe, call->recording->collector->probes) {
		g_autoptr(GString) line = line_for_probe(probe);

		reply_line(call->reply, line->str);
	}
	reply_finish(call->reply, ANSWER_OK);
	return 0;
}

static size_t staged_bytes_of(const char *key, const char *value)
{
	return strlen(key) + strlen(value) + PAIR_OVERHEAD_BYTES;
}

static int handle_env(const struct call *call)
{
	struct requests *requests = call->requests;
	const struct request *request = call->request;
	const size_t bytes = staged_bytes_of(request->name, request->text);
	GPtrArray *staged = g_hash_table_lookup(requests->staged, call->connection);

	if (requests->staged_bytes + bytes > STAGED_MAX_BYTES)
		return fail(-E2BIG, "a run's environment is at most %d MiB; watch fewer files",
			    STAGED_MAX_BYTES >> 20);
	if (!staged)
		g_hash_table_insert(requests->staged, call->connection, staged = pairs_new());
	pairs_add(staged, request->name, request->text);
	requests->staged_bytes += bytes;
	reply_finish(call->reply, ANSWER_OK);
	return 0;
}

/* New pairs, perhaps none. */
static GPtrArray *take_staged(struct requests *requests, const struct connection *connection)
{
	GPtrArray *staged = g_hash_table_lookup(requests->staged, connection);

	g_hash_table_steal(requests->staged, connection);
	for_each(const struct pair *, pair, staged)
		requests->staged_bytes -= staged_bytes_of(pair->key, pair->value);
	return staged ?: pairs_new();
}

/* The run gets the recorder's tags, the holder's tags and environment, and then the plan's. */
static int begin_run(const struct call *call, struct run_plan plan)
{
	struct hold *hold = &call->requests->hold;
	g_autoptr(GPtrArray) tags = pairs_new();
	g_autoptr(GPtrArray) environment = pairs_new();

	TRY(tags_set_all(tags, call->recording->options->tags));
	TRY(tags_set_all(tags, hold->tags));
	TRY(tags_set_all(tags, plan.tags));
	TRY(recording_admit(call->recording, LOSS_REQUESTS, 1));
	pairs_add_all(environment, hold->environment);
	pairs_add_all(environment, plan.environment);
	plan.tags = tags;
	plan.environment = environment;
	plan.due_ns = call->request->clock_ns;
	if (hold->connection) {
		plan.origin = ORIGIN_HOLD;
		plan.workload = (struct workload_plan){ connection_peer(hold->connection)->pid,
							hold->since_ns,
							plan.workload.globs ?: hold->workload };
		hold->divided = true;
	}
	recording_begin(call->recording, &plan, call->reply);
	return 0;
}

static int begin_as_requested(const struct call *call, enum run_origin origin,
			      const GPtrArray *environment, struct workload_plan workload)
{
	const struct request *request = call->request;

	return begin_run(call,
			 (struct run_plan){ origin, request->name, request->phase, request->tags,
					    environment, .workload = workload });
}

static int handle_begin(const struct call *call)
{
	g_autoptr(GPtrArray) environment = take_staged(call->requests, call->connection);

	return begin_as_requested(call, ORIGIN_BEGIN, environment,
				  (struct workload_plan){ .globs = call->request->workload });
}

static void announce_sample(uint64_t sample, bool ends_phase, void *context)
{
	const struct requests *requests = context;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, NOTICE_SAMPLED " %" PRIu64, sample);
	line_add_number(line, "clock_ns", clock_ns());
	line_add_option(line, "boundary", ends_phase ? "yes" : NULL);
	connection_tell(requests->reader, line->str);
}

static void expect_readings(struct requests *requests, struct connection *reader)
{
	requests->reader = reader;
	recording_expect_readings(requests->recording, reader ? announce_sample : NULL, requests);
}

static int handle_hold(const struct call *call)
{
	struct hold *hold = &call->requests->hold;
	g_autoptr(GPtrArray) environment = take_staged(call->requests, call->connection);
	GPtrArray *tags = call->request->tags, *globs = call->request->workload;
	const struct workload_plan workload = { connection_peer(call->connection)->pid, clock_ns(),
						globs };

	if (hold->connection)
		return fail(
			-EBUSY,
			"process %d is recording '%s' through this recorder; wait for it, or record into another file with --db",
			connection_peer(hold->connection)->pid, hold->name);
	expect_readings(call->requests, call->request->sends_readings ? call->connection : NULL);

	const int begun = begin_as_requested(call, ORIGIN_HOLD, environment, workload);

	if (begun < 0) {
		expect_readings(call->requests, NULL);
		return begun;
	}
	*hold = (struct hold){ call->connection,
			       g_strdup(call->request->name),
			       tags ? g_ptr_array_ref(tags) : NULL,
			       g_steal_pointer(&environment),
			       globs ? g_ptr_array_ref(globs) : NULL,
			       workload.since_ns };
	connection_keep(call->connection);
	return 0;
}

static int handle_mark(const struct call *call)
{
	const struct request *request = call->request;
	const char *name = call->requests->hold.name ?: MARKED_RUN_NAME;

	if (!recording_has_benchmark(call->recording))
		return begin_run(call, (struct run_plan){ ORIGIN_RECORDER, name, request->name });
	TRY(recording_admit(call->recording, LOSS_REQUESTS, 1));
	if (request->first && call->recording->run.is_untouched)
		recording_rename_phase(call->recording, request->name, call->reply);
	else
		recording_mark(call->recording, request->name, request->clock_ns, call->reply);
	return 0;
}

static int handle_result(const struct call *call)
{
	GArray *values = call->request->values;

	if (!recording_has_benchmark(call->recording))
		return fail(
			-ENOENT,
			"no run is open; start one with `reclaimscope begin`, or add the result to an earlier run with --run");
	TRY(recording_admit(call->recording, values->len == 1 ? LOSS_REQUESTS : LOSS_RESULTS,
			    values->len));
	recording_result(call->recording, &call->request->result, values, call->reply);
	return 0;
}

static int need_benchmark(const struct call *call)
{
	return recording_has_benchmark(call->recording) ? 0 : fail(-ENOENT, "no run is open");
}

static int handle_aborted(const struct call *call)
{
	TRY(need_benchmark(call));
	TRY(recording_admit(call->recording, LOSS_REQUESTS, 1));
	recording_abort(call->recording, call->reply);
	return 0;
}

static int handle_lost(const struct call *call)
{
	TRY(need_benchmark(call));
	recording_note_loss(call->recording, call->request->loss, call->request->count);
	reply_finish(call->reply, ANSWER_OK);
	return 0;
}

static int handle_progress(const struct call *call)
{
	const struct request *request = call->request;
	const struct metric *metric = benchmark_progress_metric(request->name);
	const uint64_t now_ns = clock_ns();

	if (!metric)
		return fail(-ENOENT, "'%s' is not a progress metric, such as progress.tps",
			    request->name);
	TRY(need_benchmark(call));
	TRY(recording_admit(call->recording, LOSS_PROGRESS, 1));
	recording_point(call->recording, metric, request->result.value,
			MIN(request->clock_ns ?: now_ns, now_ns), request->length_ns);
	reply_finish(call->reply, ANSWER_OK);
	return 0;
}

static int handle_readings(const struct call *call)
{
	TRY(user_series_take(call->requests->reader == call->connection ? call->recording->user
									: NULL,
			     call->request));
	reply_finish(call->reply, ANSWER_OK);
	return 0;
}

/* An end is never refused for lack of room: there is at most one for each start. */
static int handle_end(const struct call *call)
{
	const struct run_ending ending = { call->request->status, call->request->reason,
					   .due_ns = call->request->clock_ns };

	if (!recording_has_benchmark(call->recording))
		return fail(-ENOENT, "no run is open, so there is nothing to end");
	if (ending.status == RUN_INTERRUPTED)
		return fail(-EUSAGE, "a run ends as ok or failed");
	call->requests->hold.divided = true;
	recording_end(call->recording, &ending, call->reply);
	return 0;
}

static void hold_clear(struct hold *hold)
{
	g_clear_pointer(&hold->name, g_free);
	g_clear_pointer(&hold->tags, g_ptr_array_unref);
	g_clear_pointer(&hold->environment, g_ptr_array_unref);
	g_clear_pointer(&hold->workload, g_ptr_array_unref);
	*hold = (struct hold){};
}

static int handle_release(const struct call *call)
{
	struct hold *hold = &call->requests->hold;
	const struct run_ending ending = { call->request->status, call->request->reason,
					   hold->divided ? 0 : call->request->elapsed,
					   call->request->clock_ns };

	if (hold->connection != call->connection)
		return fail(-EPERM, "this connection does not hold the recorder");
	hold_clear(hold);
	if (recording_has_benchmark(call->recording))
		recording_end(call->recording, &ending, call->reply);
	else
		reply_finish(call->reply, ANSWER_OK);
	user_series_stop(call->recording->user);
	return 0;
}

static int (*const handlers[VERBS])(const struct call *call) = {
	[VERB_STATUS] = handle_status,	   [VERB_PROBES] = handle_probes,
	[VERB_ENV] = handle_env,	   [VERB_BEGIN] = handle_begin,
	[VERB_HOLD] = handle_hold,	   [VERB_MARK] = handle_mark,
	[VERB_RESULT] = handle_result,	   [VERB_PROGRESS] = handle_progress,
	[VERB_END] = handle_end,	   [VERB_RELEASE] = handle_release,
	[VERB_ABORTED] = handle_aborted,   [VERB_LOST] = handle_lost,
	[VERB_READINGS] = handle_readings,
};

void requests_handle(struct requests *requests, struct connection *connection, const GString *line,
		     struct reply *reply)
{
	scoped(request_clear) struct request request = {};
	const struct call call = { requests, requests->recording, connection, &request, reply };

	if (request_parse(line->str, line->len, &request) < 0 || handlers[request.verb](&call) < 0)
		reply_fail(reply, error_text());
}

void requests_hang_up(struct requests *requests, const struct connection *connection)
{
	const struct run_ending ending = { RUN_INTERRUPTED,
					   "the process that held the run is gone" };

	g_ptr_array_unref(take_staged(requests, connection));
	if (requests->hold.connection == connection) {
		hold_clear(&requests->hold);
		if (recording_has_benchmark(requests->recording))
			recording_end(requests->recording, &ending, NULL);
	}
	if (requests->reader == connection)
		expect_readings(requests, NULL);
}

static void acknowledge(const struct commit_notice *notice, bool will_retry)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (notice->outcome == COMMIT_DONE) {
		line_add(line, ANSWER_OK);
		line_add_number(line, "run_id", (uint64_t)notice->run_id);
		if (notice->late)
			line_add_number(line, "late", notice->late);
		reply_finish(notice->waiter, line->str);
	} else if (notice->outcome == COMMIT_DELAYED) {
		line_add(line, ANSWER_WAITING);
		line_add_message(line, notice->trouble);
		reply_line(notice->waiter, line->str);
	} else if (notice->outcome == COMMIT_UNREACHABLE) {
		g_string_printf(line,
				"%s; the recorder saves what it can in a new file when it stops",
				notice->trouble);
		reply_fail(notice->waiter, line->str);
	} else {
		g_string_printf(
			line, "%s%s", notice->trouble,
			will_retry
				? "\nthe request stays queued, and is stored once writing works again"
				: "");
		reply_fail(notice->waiter, line->str);
	}
}

void requests_acknowledge(struct requests *requests)
{
	const struct recording *recording = requests->recording;

	for (struct commit_notice *notice; (notice = db_writer_next_notice(recording->writer));) {
		acknowledge(notice, !recording->stopped);
		g_free(notice);
	}
}

bool requests_are_held(const struct requests *requests)
{
	return requests->hold.connection;
}

struct requests *requests_new(struct recording *recording)
{
	struct requests *requests = NEW(struct requests, 1);

	requests->recording = recording;
	requests->db = g_canonicalize_filename(recording->options->db, NULL);
	requests->started_ns = clock_ns();
	requests->staged =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	return requests;
}

void requests_free(struct requests *requests)
{
	if (!requests)
		return;
	hold_clear(&requests->hold);
	g_hash_table_unref(requests->staged);
	g_free(requests->db);
	g_free(requests);
}
