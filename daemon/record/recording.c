// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recording_private.h"

#include "base/text.h"
#include "base/units.h"
#include "collect/probe_list.h"
#include "report/prometheus.h"

#define CUT_EVERY_NS (PROFILE_CUT_SECONDS * NS_PER_S)

const struct run_plan idle_run_plan = { ORIGIN_IDLE, RUN_NAME_IDLE };

static struct job *run_job(const struct recording *recording, enum job_kind kind)
{
	return job_new(kind, recording->run.handle);
}

static void push_commit(struct db_writer *writer, struct run_handle *run, void *waiter)
{
	struct job *job = job_new(JOB_COMMIT, run);

	job->waiter = waiter;
	db_writer_push(writer, job);
}

/* The cookie is a JOB_PROFILE, or NULL for time between runs. */
void recording_take_profile(struct profile *profile, uint64_t start_clock_ns, void *cookie,
			    void *context)
{
	const struct recording *recording = context;
	struct job *job = cookie;

	if (!job) {
		profile_free(profile);
		return;
	}

	struct run_handle *run = g_atomic_rc_box_acquire(job->run);
	void *waiter = g_steal_pointer(&job->waiter);

	job->profile = profile;
	job->durable = waiter;
	job->at_ns = start_clock_ns - MIN(start_clock_ns, run->started_clock_ns);
	db_writer_push(recording->writer, job);
	if (waiter)
		push_commit(recording->writer, run, waiter);
	g_atomic_rc_box_release(run);
}

/* The waiter's commit follows the profile, and all that has been pushed so far. */
static void cut_profile(struct recording *recording, void *waiter)
{
	struct job *job = recording->run.handle ? run_job(recording, JOB_PROFILE) : NULL;

	recording->cut_due_ns = clock_ns() + CUT_EVERY_NS;
	if (job) {
		job->phase_seq = recording->run.phase_seq;
		job->waiter = waiter;
	}
	if (profiler_cut(recording->profiler, job))
		return;
	recording->cut_due_ns = UINT64_MAX;
	g_clear_pointer(&job, job_free);
	if (waiter)
		push_commit(recording->writer, recording->run.handle, waiter);
}

static void G_GNUC_PRINTF(3, 4)
	add_event(struct recording *recording, const char *kind, const char *format, ...)
{
	char detail[128];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	sampler_event(recording->sampler, &(struct event){ .kind = kind, .detail = detail });
}

static void add_gap(struct recording *recording, const char *reason, double seconds)
{
	add_event(recording, "gap", "{\"reason\":\"%s\",\"seconds\":%.3f}", reason, seconds);
}

static void report_disturbances(struct recording *recording, const struct clocks *now)
{
	const struct schedule_anomalies anomalies = schedule_sampled(&recording->schedule, now);

	if (anomalies.gap_reason)
		add_gap(recording, anomalies.gap_reason, anomalies.gap_seconds);
	if (anomalies.step_seconds != 0)
		add_event(recording, "clock_step", "{\"seconds\":%.3f}", anomalies.step_seconds);
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		if (recording->lost[kind])
			add_event(recording, "lost", LOSS_DETAIL, loss_names[kind],
				  recording->lost[kind]);
		recording->lost[kind] = 0;
	}
}

/* Returns the clocks for what was read. */
static struct clocks collect(struct recording *recording)
{
	struct clocks now = clocks_read();

	collector_sample(recording->collector);

	/*
	 * A stop in mid-collection leaves some counters read before it, and some after. With the
	 * middle as their time, neither neighbouring sample gets a long increase in a short span.
	 */
	const uint64_t half_ns = (clock_ns() - now.boot_ns) / 2;

	now.boot_ns += half_ns;
	now.awake_ns += half_ns;
	now.wall += (double)half_ns / NS_PER_S;
	return now;
}

/* Stores the sample in the open run, if there is one. */
static void finish_sample(struct recording *recording, const struct clocks *now)
{
	struct job *job = db_writer_tick_job(recording->writer, recording->run.handle);

	sampler_finish(recording->sampler, now->boot_ns, job->tick);
	if (!recording->run.handle) {
		job_free(job);
		return;
	}
	db_writer_push(recording->writer, job);
	if (recording->collector->probes_changed) {
		recording->collector->probes_changed = false;
		job = run_job(recording, JOB_PROBES);
		job->probes = probe_list_copy(recording->collector->probes);
		db_writer_push(recording->writer, job);
	}
}

static struct clocks take_sample(struct recording *recording, bool ends_phase)
{
	recording->collector->ends_phase = ends_phase;

	const struct clocks now = collect(recording);

	if (recording->run.handle)
		report_disturbances(recording, &now);
	finish_sample(recording, &now);
	return now;
}

/* Once after each sample, when the run and phase that follow it are known. */
static void publish(struct recording *recording)
{
	prometheus_sample(recording->prometheus, recording->sampler, recording->run.name,
			  recording->run.phase);
}

static void set_pairs(GPtrArray *to, const GPtrArray *from)
{
	if (!from)
		return;
	for_each(const struct pair *, pair, from)
		pairs_set(to, pair->key, pair->value);
}

static struct run_start *describe_start(const struct record_options *options,
					const struct run_plan *plan, double started)
{
	struct run_start *start = NEW(struct run_start, 1);

	*start = (struct run_start){
		.first_phase = g_strdup(plan->first_phase),
		.tags = pairs_new(),
		.environment = pairs_new(),
		.root = options->collect.root,
		.started = started,
		.interval_ns = options->collect.interval_ns,
		.resumable = plan->origin == ORIGIN_RECORDER || plan->origin == ORIGIN_BEGIN,
	};
	set_pairs(start->tags, options->tags);
	set_pairs(start->tags, plan->tags);
	pairs_add_all(start->environment, plan->environment);
	record_environment(options, start->environment);
	return start;
}

static void enter_run(struct recording *recording, enum run_origin origin, const char *name,
		      uint64_t started_clock_ns)
{
	recording->run = (struct open_run){ g_atomic_rc_box_new0(struct run_handle), origin };
	recording->run.handle->started_clock_ns = started_clock_ns;
	g_strlcpy(recording->run.name, name, sizeof(recording->run.name));
}

static void enter_phase(struct open_run *run, const char *name, int seq, uint64_t started_ns)
{
	g_strlcpy(run->phase, name, sizeof(run->phase));
	run->phase_seq = seq;
	run->phase_started_ns = started_ns;
	run->blank = false;
}

/* The sample that was taken `now` becomes the run's opening snapshot. */
static void open_run(struct recording *recording, const struct run_plan *plan,
		     const struct clocks *now)
{
	enter_run(recording, plan->origin, plan->name, now->boot_ns);
	enter_phase(&recording->run, plan->first_phase ?: FIRST_PHASE_NAME, 1, now->boot_ns);
	recording->run.blank = !plan->first_phase;
	schedule_start(&recording->schedule, recording->options->collect.interval_ns, now);
	recording->collector->probes_changed = false;

	struct job *job = run_job(recording, JOB_BEGIN);

	job->name = g_strdup(plan->name);
	job->start = describe_start(recording->options, plan, now->wall);
	job->probes = probe_list_copy(recording->collector->probes);
	job->tick = tick_new();
	publish(recording);
	sampler_new_run(recording->sampler, job->tick);
	db_writer_push(recording->writer, job);
}

static void push_result(struct recording *recording, const struct result *result, GArray *values)
{
	struct job *job = run_job(recording, JOB_RESULT);

	job->name = g_strdup(result->name);
	job->text = g_strdup(result->unit);
	job->values = g_array_ref(values);
	job->higher_is_better = result->higher_is_better;
	db_writer_push(recording->writer, job);
}

static void push_elapsed(struct recording *recording, double seconds)
{
	g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));

	g_array_append_val(values, seconds);
	push_result(recording, &(struct result){ RESULT_ELAPSED, seconds, "s", false }, values);
}

/* Takes over `detail`, a JSON object that lacks its closing brace. */
static void push_event(struct recording *recording, const char *kind, GString *detail,
		       const struct clocks *now)
{
	struct job *job = run_job(recording, JOB_EVENT);

	job->name = g_strdup(kind);
	job->text = g_string_free(g_string_append_c(detail, '}'), false);
	job->at_ns = now->boot_ns - recording->run.handle->started_clock_ns;
	db_writer_push(recording->writer, job);
}

static void push_reason(struct recording *recording, const struct run_ending *ending,
			const struct clocks *now)
{
	GString *detail = g_string_new("{\"reason\":");

	text_append_json(detail, ending->reason);
	push_event(recording, run_status_names[ending->status], detail, now);
}

/* `phase` is the one that starts `now`, or NULL at the end of the run. */
static void note_lateness(struct recording *recording, const char *phase, uint64_t due_ns,
			  const struct clocks *now)
{
	if (!due_ns || now->boot_ns - MIN(due_ns, now->boot_ns) < LATE_NS ||
	    !recording_has_benchmark(recording))
		return;

	GString *detail = g_string_new(NULL);

	g_string_printf(detail,
			"{\"what\":\"%s\",\"seconds\":%.3f,\"name\":", phase ? "marker" : "end",
			(double)(now->boot_ns - due_ns) / NS_PER_S);
	text_append_json(detail, phase);
	recording->run.handle->late++;
	push_event(recording, "late", detail, now);
}

static void close_run(struct recording *recording, const struct run_ending *ending,
		      const struct clocks *now, void *waiter)
{
	struct open_run *run = &recording->run;
	const uint64_t length_ns = now->boot_ns - run->handle->started_clock_ns;
	const double elapsed = ending->elapsed > 0 ? ending->elapsed : (double)length_ns / NS_PER_S;
	struct job *job = run_job(recording, JOB_END);

	if (run->origin == ORIGIN_HOLD && ending->status != RUN_INTERRUPTED && !run->has_elapsed)
		push_elapsed(recording, elapsed);
	if (ending->reason && ending->status != RUN_OK)
		push_reason(recording, ending, now);
	note_lateness(recording, NULL, ending->due_ns, now);
	job->status = ending->status;
	db_writer_push(recording->writer, job);
	cut_profile(recording, waiter);
	g_atomic_rc_box_release(run->handle);
	*run = (struct open_run){};
}

void recording_begin(struct recording *recording, const struct run_plan *plan, void *waiter)
{
	const struct clocks now = take_sample(recording, true);

	if (recording->run.handle)
		close_run(recording, &(struct run_ending){ RUN_OK, .due_ns = plan->due_ns }, &now,
			  NULL);
	else
		cut_profile(recording, NULL);
	open_run(recording, plan, &now);
	note_lateness(recording, recording->run.phase, plan->due_ns, &now);
	push_commit(recording->writer, recording->run.handle, waiter);
}

void recording_end(struct recording *recording, const struct run_ending *ending, void *waiter)
{
	const struct clocks now = take_sample(recording, true);

	close_run(recording, ending, &now, waiter);
	if (recording->options->serves || recording->stopped)
		publish(recording);
	else
		open_run(recording, &idle_run_plan, &now);
	push_commit(recording->writer, NULL, NULL);
}

static void push_phase(struct recording *recording, enum job_kind kind)
{
	struct job *job = run_job(recording, kind);

	job->name = g_strdup(recording->run.phase);
	db_writer_push(recording->writer, job);
}

void recording_mark(struct recording *recording, const char *phase, uint64_t due_ns, void *waiter)
{
	const struct clocks now = take_sample(recording, true);

	cut_profile(recording, NULL);
	enter_phase(&recording->run, phase, recording->run.phase_seq + 1, now.boot_ns);
	push_phase(recording, JOB_PHASE);
	note_lateness(recording, phase, due_ns, &now);
	push_commit(recording->writer, recording->run.handle, waiter);
	publish(recording);
}

void recording_rename_phase(struct recording *recording, const char *phase, void *waiter)
{
	struct open_run *run = &recording->run;

	enter_phase(run, phase, run->phase_seq, run->phase_started_ns);
	push_phase(recording, JOB_RENAME);
	push_commit(recording->writer, run->handle, waiter);
}

void recording_result(struct recording *recording, const struct result *result, GArray *values,
		      void *waiter)
{
	recording->run.blank = false;
	recording->run.has_elapsed |= streq(result->name, RESULT_ELAPSED);
	push_result(recording, result, values);
	push_commit(recording->writer, recording->run.handle, waiter);
}

void recording_tag(struct recording *recording, const char *key, const char *value, void *waiter)
{
	struct job *job = run_job(recording, JOB_TAG);

	job->name = g_strdup(key);
	job->text = g_strdup(value);
	db_writer_push(recording->writer, job);
	push_commit(recording->writer, recording->run.handle, waiter);
}

void recording_point(struct recording *recording, const struct metric *metric, double value,
		     uint64_t end_clock_ns, uint64_t length_ns)
{
	const uint64_t started_ns = recording->run.handle->started_clock_ns;

	if (end_clock_ns <= started_ns)
		return;

	struct job *job = run_job(recording, JOB_POINT);

	job->metric = metric;
	job->value = value;
	job->at_ns = end_clock_ns - started_ns;
	job->length_ns = MIN(length_ns, job->at_ns);
	db_writer_push(recording->writer, job);
}

void recording_note_loss(struct recording *recording, enum loss_kind kind, uint64_t count)
{
	recording->lost[kind] += count;
}

static int refuse(struct recording *recording, enum loss_kind kind, uint64_t count)
{
	g_autofree char *trouble = db_writer_trouble(recording->writer);

	recording_note_loss(recording, kind, count);
	return fail(-ENOBUFS, "the recorder's buffer is full, so this is not recorded: %s",
		    trouble ?: "the disk does not keep up");
}

int recording_admit(struct recording *recording)
{
	return db_writer_has_room_for_requests(recording->writer)
		       ? 0
		       : refuse(recording, LOSS_REQUESTS, 1);
}

int recording_admit_bulk(struct recording *recording, enum loss_kind kind, uint64_t count)
{
	return db_writer_has_room_for_bulk(recording->writer) ? 0 : refuse(recording, kind, count);
}

uint64_t recording_due_ns(const struct recording *recording)
{
	if (!recording->run.handle)
		return UINT64_MAX;
	return MIN(recording->schedule.due_ns, recording->cut_due_ns);
}

/* Only a run that has ended can be deleted, so idle runs don't outlast --keep-idle either. */
static bool idle_run_is_old(const struct recording *recording, uint64_t now_ns)
{
	const uint64_t longest_ns = MIN(DAY_NS, recording->options->keep_idle_ns ?: DAY_NS);

	return recording->run.origin == ORIGIN_IDLE &&
	       now_ns - recording->run.handle->started_clock_ns >= longest_ns;
}

void recording_advance(struct recording *recording)
{
	const uint64_t now_ns = clock_ns();

	if (now_ns < recording_due_ns(recording))
		return;

	const bool has_room = db_writer_has_room_for_samples(recording->writer);

	if (now_ns >= recording->cut_due_ns && has_room)
		cut_profile(recording, NULL);
	else if (now_ns >= recording->cut_due_ns)
		recording->cut_due_ns = now_ns + CUT_EVERY_NS;
	if (now_ns < recording->schedule.due_ns)
		return;
	if (!has_room) {
		schedule_skip(&recording->schedule, now_ns);
	} else if (idle_run_is_old(recording, now_ns)) {
		recording_begin(recording, &idle_run_plan, NULL);
	} else {
		take_sample(recording, false);
		publish(recording);
	}
}

void recording_resume(struct recording *recording, const struct run *run,
		      const struct resumed_run *resumed)
{
	const struct phase *phase = run->phases->pdata[run->phases->len - 1];

	enter_run(recording, ORIGIN_BEGIN, run->name, resumed->started_clock_ns);
	enter_phase(&recording->run, phase->name, phase->seq,
		    resumed->started_clock_ns + phase->start_ns);
	recording->run.handle->id = run->id;
	sampler_resume(recording->sampler, resumed);

	const struct clocks now = collect(recording);

	add_gap(recording, "restart",
		(double)(now.boot_ns - resumed->started_clock_ns - resumed->last_tick_ns) /
			NS_PER_S);
	recording->collector->probes_changed = true;
	finish_sample(recording, &now);
	schedule_start(&recording->schedule, recording->options->collect.interval_ns, &now);
	publish(recording);
	push_commit(recording->writer, NULL, NULL);
}
