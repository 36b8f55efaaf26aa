// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recording.h"

#include <unistd.h>

#include "base/json.h"
#include "base/lists.h"
#include "base/thread.h"
#include "collect/environment/environment.h"
#include "report/prometheus/prometheus.h"
#include "store/rescue.h"
#include "symbols/kallsyms.h"

#define CUT_EVERY_NS (PROFILE_CUT_SECONDS * NS_PER_S)

static const struct run_plan idle_run_plan = { ORIGIN_IDLE, RUN_NAME_IDLE };

/* Gives the writer a job for the open run. */
static void push(const struct recording *recording, struct job fields)
{
	fields.run = recording->run.handle;
	db_writer_push(recording->writer, job_new(fields));
}

/* The profiler's sink. The cookie is a JOB_PROFILE, or NULL for time between runs. */
static void take_profile(struct profile *profile, struct profile *waits, uint64_t start_clock_ns,
			 void *cookie, void *context)
{
	const struct recording *recording = context;
	struct job *job = cookie;

	if (!job) {
		profile_free(profile);
		profile_free(waits);
		return;
	}

	void *waiter = g_steal_pointer(&job->waiter);
	struct job *commit =
		waiter ? job_new((struct job){ JOB_COMMIT, job->run, .waiter = waiter }) : NULL;

	job->profile = profile;
	job->durable = waiter;
	job->at_ns = start_clock_ns - MIN(start_clock_ns, job->run->started_clock_ns);
	if (waits)
		db_writer_push(
			recording->writer,
			job_new((struct job){ JOB_PROFILE, job->run, .profile = waits,
					      .at_ns = job->at_ns, .phase_seq = job->phase_seq }));
	db_writer_push(recording->writer, job);
	if (commit)
		db_writer_push(recording->writer, commit);
}

/* Ends the current profile. A waiter is told once it, and all pushed so far, is committed. */
static void cut_profile(struct recording *recording, void *waiter)
{
	const struct job fields = { JOB_PROFILE, recording->run.handle,
				    .phase_seq = recording->run.phase_seq, .waiter = waiter };
	struct job *job = fields.run ? job_new(fields) : NULL;

	recording->cut_due_ns = clock_ns() + CUT_EVERY_NS;
	if (profiler_cut(recording->profiler, job))
		return;
	recording->cut_due_ns = UINT64_MAX;
	g_clear_pointer(&job, job_free);
	if (waiter)
		push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
}

static void add_seconds(GString *detail, double seconds)
{
	json_raw(detail, "seconds", format_text("%.3f", seconds).text);
}

/* An event of the sample at hand. `reason` may be NULL. */
static void add_timed_event(struct collector *collector, const char *kind, const char *reason,
			    double seconds)
{
	GString *detail = collector_event_begin(collector);

	if (reason)
		json_text(detail, "reason", reason);
	add_seconds(detail, seconds);
	collector_event_end(collector, (struct event){ kind });
}

static void report_disturbances(struct recording *recording, const struct clocks *now)
{
	const struct schedule_anomalies anomalies =
		schedule_sampled(&recording->schedule, now, clock_ns());

	if (anomalies.gap_reason)
		add_timed_event(recording->collector, "gap", anomalies.gap_reason,
				anomalies.gap_seconds);
	if (anomalies.step_seconds != 0)
		add_timed_event(recording->collector, "clock_step", NULL, anomalies.step_seconds);
	for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++) {
		collector_event_lost(recording->collector, loss_names[kind], recording->lost[kind]);
		recording->lost[kind] = 0;
	}
}

/* Returns the clocks for what was read. */
static struct clocks collect(struct recording *recording)
{
	struct clocks now = clocks_read();

	collector_sample(recording->collector);
	recording->look = setting_watch_ask(recording->settings, now.boot_ns,
					    recording->collector->ends_phase);

	/*
	 * If this thread is held up while it collects, some counters are read before the pause and
	 * some after. Dating the sample midway keeps a long increase from falling into a short
	 * sample.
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
	struct collector *collector = recording->collector;
	struct job *job = db_writer_tick_job(recording->writer, recording->run.handle);

	sampler_finish(recording->sampler, now->boot_ns, job->tick);
	if (!recording->run.handle) {
		job_free(job);
		return;
	}
	job->at_ns = now->boot_ns - job->run->started_clock_ns;
	job->length_ns = job->at_ns - MIN(job->at_ns, recording->run.sampled_ns);
	recording->run.sampled_ns = job->at_ns;
	if (recording->run.origin == ORIGIN_HOLD)
		job->addendum = user_series_expect(recording->user, false);
	job->settings = recording->settings;
	job->look = recording->look;
	db_writer_push(recording->writer, job);
	if (collector->probes_changed)
		push(recording,
		     (struct job){ JOB_PROBES, .probes = probe_list_copy(collector->probes) });
	collector->probes_changed = false;
}

static struct clocks take_sample(struct recording *recording, bool ends_phase)
{
	recording->collector->ends_phase = ends_phase;
	user_series_begin_sample(recording->user, ends_phase);

	const struct clocks now = collect(recording);

	if (recording->run.handle)
		report_disturbances(recording, &now);
	finish_sample(recording, &now);
	return now;
}

/* For the Prometheus file: once after each sample, when the next run and phase are known. */
static void publish(struct recording *recording)
{
	prometheus_sample(recording->prometheus, recording->sampler, recording->run.name,
			  recording->run.phase);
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
	run->is_untouched = false;
}

/* Returns the globs that it follows, or NULL. */
static const GPtrArray *follow_workload(const struct recording *recording,
					struct workload_plan plan)
{
	plan.globs = plan.globs ?: recording->options->workload;
	workload_follow(recording->collector->workload, &plan);
	return plan.globs;
}

/* The sample that was taken `now` becomes the run's opening snapshot. */
static void open_run(struct recording *recording, const struct run_plan *plan,
		     const struct clocks *now)
{
	const struct record_options *options = recording->options;
	const GPtrArray *globs = follow_workload(recording, plan->workload);

	enter_run(recording, plan->origin, plan->name, now->boot_ns);
	enter_phase(&recording->run, plan->first_phase ?: FIRST_PHASE_NAME, 1, now->boot_ns);
	recording->run.is_untouched = !plan->first_phase;
	schedule_start(&recording->schedule, options->collect.interval_ns, now);
	recording->collector->probes_changed = false;

	const struct job begin = {
		JOB_BEGIN,
		.name = plan->name,
		.text = plan->first_phase,
		.probes = probe_list_copy(recording->collector->probes),
		.tick = tick_new(),
		.settings = recording->settings,
		.look = recording->look,
		.addendum = plan->origin == ORIGIN_HOLD ? user_series_expect(recording->user, true)
							: NULL,
		.tags = pairs_new(),
		.environment = pairs_new(),
		.root = options->collect.root,
		.started = now->wall,
		.interval_ns = options->collect.interval_ns,
		.resumable = plan->origin == ORIGIN_RECORDER || plan->origin == ORIGIN_BEGIN,
	};

	pairs_add_all(begin.tags, plan->tags ?: options->tags);
	pairs_add_all(begin.environment, plan->environment);
	record_environment(options, begin.environment);
	if (globs)
		pairs_add(begin.environment, "recorder.workload", joined(globs, ", "));
	publish(recording);
	sampler_new_run(recording->sampler, begin.tick);
	push(recording, begin);
}

static void push_result(struct recording *recording, const struct result *result, GArray *values)
{
	push(recording, (struct job){ JOB_RESULT, .name = result->name, .text = result->unit,
				      .values = g_array_ref(values),
				      .higher_is_better = result->higher_is_better });
}

static void push_elapsed(struct recording *recording, double seconds)
{
	g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));

	g_array_append_val(values, seconds);
	push_result(recording, &(struct result){ RESULT_ELAPSED, seconds, "s", false }, values);
}

/* An event at a boundary, with the detail that collector_event_begin() has started. */
static void push_event(struct recording *recording, const char *kind, const struct clocks *now)
{
	GString *detail = recording->collector->detail;

	json_close(detail, '}');
	push(recording,
	     (struct job){ JOB_EVENT, .name = kind, .text = detail->str,
			   .at_ns = now->boot_ns - recording->run.handle->started_clock_ns });
}

/* `phase` is the one that starts `now`, or NULL at the end of the run. */
static void note_lateness(struct recording *recording, const char *phase, uint64_t due_ns,
			  const struct clocks *now)
{
	if (!due_ns || now->boot_ns - MIN(due_ns, now->boot_ns) < LATE_NS ||
	    !recording_has_benchmark(recording))
		return;

	GString *detail = collector_event_begin(recording->collector);

	json_text(detail, "what", phase ? "marker" : "end");
	add_seconds(detail, (double)(now->boot_ns - due_ns) / NS_PER_S);
	json_text(detail, "name", phase);
	recording->run.handle->late++;
	push_event(recording, "late", now);
}

static void close_run(struct recording *recording, const struct run_ending *ending,
		      const struct clocks *now, void *waiter)
{
	struct open_run *run = &recording->run;
	const uint64_t length_ns = now->boot_ns - run->handle->started_clock_ns;
	const double elapsed = ending->elapsed > 0 ? ending->elapsed : (double)length_ns / NS_PER_S;

	if (run->origin == ORIGIN_HOLD && ending->status != RUN_INTERRUPTED && !run->has_elapsed)
		push_elapsed(recording, elapsed);
	if (ending->reason && ending->status != RUN_OK) {
		json_text(collector_event_begin(recording->collector), "reason", ending->reason);
		push_event(recording, run_status_names[ending->status], now);
	}
	note_lateness(recording, NULL, ending->due_ns, now);
	push(recording, (struct job){ JOB_END, .status = ending->status });
	cut_profile(recording, waiter);
	g_atomic_rc_box_release(run->handle);
	*run = (struct open_run){};
}

void recording_expect_readings(struct recording *recording, sample_announcer *announce,
			       void *context)
{
	user_series_free(recording->user);
	recording->user =
		announce ? user_series_new(announce, context, recording->prometheus) : NULL;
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
	push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
}

void recording_end(struct recording *recording, const struct run_ending *ending, void *waiter)
{
	const struct clocks now = take_sample(recording, true);

	close_run(recording, ending, &now, waiter);
	if (recording->options->serves || recording->stopped) {
		workload_follow(recording->collector->workload, &(struct workload_plan){});
		publish(recording);
	} else {
		open_run(recording, &idle_run_plan, &now);
	}
	push(recording, (struct job){ JOB_COMMIT });
}

void recording_mark(struct recording *recording, const char *phase, uint64_t due_ns, void *waiter)
{
	const struct clocks now = take_sample(recording, true);

	cut_profile(recording, NULL);
	enter_phase(&recording->run, phase, recording->run.phase_seq + 1, now.boot_ns);
	push(recording, (struct job){ JOB_PHASE, .name = recording->run.phase });
	note_lateness(recording, phase, due_ns, &now);
	push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
	publish(recording);
}

void recording_rename_phase(struct recording *recording, const char *phase, void *waiter)
{
	struct open_run *run = &recording->run;

	enter_phase(run, phase, run->phase_seq, run->phase_started_ns);
	push(recording, (struct job){ JOB_RENAME, .name = recording->run.phase });
	push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
}

void recording_result(struct recording *recording, const struct result *result, GArray *values,
		      void *waiter)
{
	recording->run.is_untouched = false;
	recording->run.has_elapsed |= streq(result->name, RESULT_ELAPSED);
	push_result(recording, result, values);
	push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
}

void recording_abort(struct recording *recording, void *waiter)
{
	push(recording, (struct job){ JOB_TAG, .name = TAG_ABORTED, .text = "yes" });
	push(recording, (struct job){ JOB_COMMIT, .waiter = waiter });
}

void recording_point(struct recording *recording, const struct metric *metric, double value,
		     uint64_t end_clock_ns, uint64_t length_ns)
{
	const uint64_t started_ns = recording->run.handle->started_clock_ns;

	if (end_clock_ns > started_ns)
		push(recording,
		     (struct job){ JOB_POINT, .metric = metric, .value = value,
				   .at_ns = end_clock_ns - started_ns,
				   .length_ns = MIN(length_ns, end_clock_ns - started_ns) });
}

void recording_note_loss(struct recording *recording, enum loss_kind kind, uint64_t count)
{
	recording->lost[kind] += count;
}

int recording_admit(struct recording *recording, enum loss_kind kind, uint64_t count)
{
	if (db_writer_has_room(recording->writer,
			       kind == LOSS_REQUESTS ? LIMIT_REQUESTS : LIMIT_BULK))
		return 0;

	g_autofree char *trouble = db_writer_trouble(recording->writer);

	recording_note_loss(recording, kind, count);
	return fail(-ENOBUFS, "the recorder's buffer is full, so this is not recorded: %s",
		    trouble ?: "the disk does not keep up");
}

static uint64_t own_due_ns(const struct recording *recording)
{
	if (!recording->run.handle)
		return UINT64_MAX;
	return MIN(recording->schedule.due_ns, recording->cut_due_ns);
}

uint64_t recording_due_ns(const struct recording *recording)
{
	return MIN(own_due_ns(recording), user_series_due_ns(recording->user));
}

/* Only a run that has ended can be deleted, so an idle one ends after a day, or --keep-idle. */
static bool idle_run_is_old(const struct recording *recording, uint64_t now_ns)
{
	const uint64_t longest_ns = MIN(DAY_NS, recording->options->keep_idle_ns ?: DAY_NS);

	return recording->run.origin == ORIGIN_IDLE &&
	       now_ns - recording->run.handle->started_clock_ns >= longest_ns;
}

void recording_advance(struct recording *recording)
{
	const uint64_t now_ns = clock_ns();

	user_series_expire(recording->user);
	if (now_ns < own_due_ns(recording))
		return;

	const bool has_room = db_writer_has_room(recording->writer, LIMIT_SAMPLES);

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

/* Makes a stored run the open one, with a sample that spans the gap since its last. */
static void resume_run(struct recording *recording, const struct run *run,
		       const struct resumed_run *resumed)
{
	const struct phase *phase = run_last_phase(run);

	enter_run(recording, ORIGIN_BEGIN, run->name, resumed->started_clock_ns);
	enter_phase(&recording->run, phase->name, phase->seq,
		    resumed->started_clock_ns + phase->start_ns);
	recording->run.handle->id = run->id;
	sampler_resume(recording->sampler, resumed);

	const struct clocks now = collect(recording);

	add_timed_event(recording->collector, "gap", "restart",
			(double)(now.boot_ns - resumed->started_clock_ns - resumed->last_tick_ns) /
				NS_PER_S);
	recording->collector->probes_changed = true;
	finish_sample(recording, &now);
	follow_workload(recording, (struct workload_plan){});
	schedule_start(&recording->schedule, recording->options->collect.interval_ns, &now);
	publish(recording);
	push(recording, (struct job){ JOB_COMMIT });
}

static void *read_symbols(void *unused)
{
	kallsyms_read_ahead();
	return unused;
}

static void open_probes(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct profiler_options profile = record_profiler_options(options);
	pthread_t reader = 0;

	/* The profiler needs them, and they take as long to read as several probes to load. */
	if (profile.hz && geteuid() == 0)
		thread_start(&reader, NULL, 0, read_symbols, NULL);
	profile.sink = take_profile;
	profile.context = recording;
	recording->sampler = sampler_new();
	recording->collector = collector_open(sources, &options->collect, recording->sampler);
	if (reader)
		pthread_join(reader, NULL);
	profile.clock_program = workload_clock_program(recording->collector->workload);
	recording->profiler = profiler_open(&profile);
	if (!collector_switched_off(recording->collector, PROFILE_PROBE_NAME))
		collector_report(recording->collector, profiler_status(recording->profiler));
	workload_set_sink(recording->collector->workload, profiler_wait_sink(recording->profiler));
}

/* Sets *run if an interrupted run is resumed. The next write to the store frees it. */
static int reopen_run(struct store *store, struct resumed_run *resumed, const struct run **run)
{
	g_autofree char *boot = environment_boot_id();
	const GPtrArray *runs;

	TRY(store_begin(store, true));

	const int found = boot ? store_run_resume(store, boot, resumed) : 0;

	TRY(found);
	TRY(store_commit(store));
	if (!found)
		return 0;
	TRY(store_runs(store, &runs));
	for_each(const struct run *, stored, runs)
		if (stored->id == resumed->run_id)
			*run = stored;
	return 0;
}

static int start_writing(struct recording *recording)
{
	const struct record_options *options = recording->options;
	const bool may_resume = !options->serves && (!options->name || options->supervised);
	struct resumed_run resumed;
	const struct run *run = NULL;

	if (may_resume)
		TRY(reopen_run(recording->store, &resumed, &run));
	TRY(db_writer_start(recording->store, (size_t)options->buffer_mib << 20,
			    options->serves ? 0 : options->keep_idle_ns, &recording->writer));
	if (run)
		resume_run(recording, run, &resumed);
	else if (options->name)
		recording_begin(recording, &(struct run_plan){ ORIGIN_RECORDER, options->name },
				NULL);
	else if (!options->serves)
		recording_begin(recording, &idle_run_plan, NULL);
	db_writer_await_attempt(recording->writer);
	return 0;
}

int recording_open(const struct record_options *options, struct recording **opened)
{
	scoped(recording_free) struct recording *recording = NEW(struct recording, 1);

	recording->options = options;
	TRY(store_open(options->db, options->store_mode, &recording->store));
	TRY(setting_watch_open(options->collect.root, &recording->settings));
	open_probes(recording);

	const GPtrArray *probes = recording->collector->probes;

	if (recording->collector->refusal)
		return fail(-EUSAGE, "%s", recording->collector->refusal);
	TRY(probe_list_check_names(probes, options->collect.probes_off));
	TRY(probe_list_require(probes, options->required_probes));
	if (options->prometheus_file)
		TRY(prometheus_open(options->prometheus_file, &recording->prometheus));
	TRY(start_writing(recording));
	*opened = g_steal_pointer(&recording);
	return 0;
}

/* Fails if the database was deleted or replaced, and says where its runs are now. */
static int rescue_if_unreachable(struct store *store)
{
	g_autofree char *rescued = NULL;

	if (store_check_in_place(store) == 0)
		return 0;

	g_autofree char *cause = g_strdup(error_text());

	if (store_rescue(store, &rescued) < 0)
		return fail(-ESTALE, "%s, and its runs could not be saved: %s", cause,
			    error_text());
	return fail(-ESTALE, "%s; its runs are saved in %s", cause, rescued);
}

int recording_stop(struct recording *recording)
{
	const enum run_origin origin = recording->run.origin;
	const bool complete = origin == ORIGIN_IDLE ||
			      (origin == ORIGIN_RECORDER && !recording->options->supervised);

	recording->stopped = true;
	if (recording->run.handle)
		recording_end(recording,
			      &(struct run_ending){ complete ? RUN_OK : RUN_INTERRUPTED }, NULL);
	recording_expect_readings(recording, NULL, NULL);
	workload_set_sink(recording->collector->workload, (struct wait_sink){});
	g_clear_pointer(&recording->profiler, profiler_free);

	const int stopped = db_writer_stop(recording->writer);

	return rescue_if_unreachable(recording->store) ?: stopped;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	if (recording->writer && !recording->stopped)
		recording_stop(recording);
	g_clear_pointer(&recording->run.handle, g_atomic_rc_box_release);
	profiler_free(recording->profiler);
	prometheus_free(recording->prometheus);
	db_writer_free(recording->writer);
	setting_watch_free(recording->settings);
	store_free(recording->store);
	collector_free(recording->collector);
	sampler_free(recording->sampler);
	g_free(recording);
}
