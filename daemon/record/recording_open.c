// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting and stopping a recording, with its store, probes and threads. */
#include "collect/environment/environment.h"
#include "collect/probe_list.h"
#include "record/recording_private.h"
#include "report/prometheus.h"
#include "store/rescue.h"

static void open_probes(struct recording *recording)
{
	const struct record_options *options = recording->options;
	struct profiler_options profile = record_profiler_options(options);

	profile.sink = recording_take_profile;
	profile.context = recording;
	recording->sampler = sampler_new();
	recording->collector = collector_open(sources, &options->collect, recording->sampler);
	recording->profiler = profiler_open(&profile);
	collector_report(recording->collector, profiler_status(recording->profiler));
}

/* Sets *run if an interrupted one goes on. It is the store's, so use it before the next write. */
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
	const struct db_writer_options writing = { (size_t)options->buffer_mib << 20,
						   options->serves ? 0 : options->keep_idle_ns };
	const bool may_resume = !options->serves && (!options->name || options->supervised);
	struct resumed_run resumed;
	const struct run *run = NULL;

	if (may_resume)
		TRY(reopen_run(recording->store, &resumed, &run));
	TRY(db_writer_start(recording->store, &writing, &recording->writer));
	if (run)
		recording_resume(recording, run, &resumed);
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
	open_probes(recording);

	const GPtrArray *probes = recording->collector->probes;

	TRY(probe_list_check_names(probes, options->collect.probes_off));
	TRY(probe_list_require(probes, options->required_probes));
	if (options->prometheus_file)
		TRY(prometheus_open(options->prometheus_file, &recording->prometheus));
	TRY(start_writing(recording));
	*opened = g_steal_pointer(&recording);
	return 0;
}

/* Fails if the database has lost its name, and says where its runs are now. */
static int rescue_if_displaced(struct store *store)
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
	g_clear_pointer(&recording->profiler, profiler_free);

	const int stopped = db_writer_stop(recording->writer);

	return rescue_if_displaced(recording->store) ?: stopped;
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
	store_free(recording->store);
	collector_free(recording->collector);
	sampler_free(recording->sampler);
	g_free(recording);
}
