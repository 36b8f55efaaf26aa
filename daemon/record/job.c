// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/job.h"

#include <sys/utsname.h>

#include "base/json.h"
#include "base/text.h"
#include "collect/environment/environment.h"
#include "symbols/kallsyms.h"

enum {
	JOB_OVERHEAD_BYTES = 512,
	ADDENDUM_BYTES = 8192,	   /* a guess, as it is still empty */
	PROFILE_ENTRY_BYTES = 256, /* a frame with its names, or a stack of the usual depth */
};

void job_reset_tick(struct job *job)
{
	g_clear_pointer(&job->run, g_atomic_rc_box_release);
	g_clear_pointer(&job->look_events, g_ptr_array_unref);
	g_clear_pointer(&job->addendum, addendum_release);
	job->has_addendum_in_tick = false;
}

void job_free(struct job *job)
{
	job_reset_tick(job);
	g_clear_pointer(&job->tick, tick_free);
	g_clear_pointer(&job->tags, g_ptr_array_unref);
	g_clear_pointer(&job->environment, g_ptr_array_unref);
	g_clear_pointer(&job->probes, g_ptr_array_unref);
	g_clear_pointer(&job->profile, profile_free);
	g_clear_pointer(&job->values, g_array_unref);
	g_free((char *)job->name);
	g_free((char *)job->text);
	g_free(job);
}

size_t job_bytes(const struct job *job)
{
	size_t bytes = JOB_OVERHEAD_BYTES + (job->tick ? tick_bytes(job->tick) : 0);

	if (job->addendum)
		bytes += ADDENDUM_BYTES;
	if (job->profile)
		bytes += (size_t)(job->profile->frames->len + job->profile->stacks->len) *
				 PROFILE_ENTRY_BYTES +
			 job->profile->timeline->len * sizeof(struct sample_time);
	if (job->values)
		bytes += job->values->len * sizeof(double);
	for_each(const struct pair *, pair, job->environment)
		bytes += strlen(pair->key) + strlen(pair->value);
	return bytes;
}

void job_prepare(struct job *job)
{
	if (job->look)
		job->look_events = setting_watch_take(job->settings, job->look);
	job->look = 0;
	if (job->root)
		environment_of_host(g_steal_pointer(&job->root), job->environment);
	if (!job->addendum || job->has_addendum_in_tick)
		return;
	addendum_await(job->addendum);
	tick_add(job->tick, job->addendum->tick);
	job->has_addendum_in_tick = true;
}

static int apply_late_points(const struct job *job, struct store *store)
{
	for_each_value(const struct late_point, point, job->addendum->points)
		TRY(store_point_add(store, job->run->id,
				    &(struct series){ &point->metric, SCOPE_SYSTEM, NO_NODE, "" },
				    job->at_ns, job->length_ns, point->value));
	return 0;
}

static int apply_tick(const struct job *job, struct store *store)
{
	TRY(store_tick_add(store, job->run->id, job->tick, kallsyms_name));
	for_each(const struct pair *, event, job->look_events)
		TRY(store_event_add(store, job->run->id, LATEST_PHASE, job->at_ns, event->key,
				    event->value));
	return job->addendum ? apply_late_points(job, store) : 0;
}

static int apply_probes(const struct job *job, struct store *store)
{
	for_each(const struct probe_status *, probe, job->probes)
		TRY(store_probe_set(store, job->run->id, probe));
	return 0;
}

static int apply_begin(const struct job *job, struct store *store)
{
	g_autofree char *boot = environment_boot_id();
	struct utsname host;
	int64_t id;

	uname(&host);

	const struct new_run run = {
		.name = job->name,
		.host = host.nodename,
		.kernel = host.release,
		.boot_id = boot,
		.started = job->started,
		.started_clock_ns = job->run->started_clock_ns,
		.interval_ns = job->interval_ns,
		.resumable = job->resumable,
		.status = RUN_RECORDING,
		.first_phase = job->text,
		.tags = job->tags,
	};

	TRY(store_run_add(store, &run, &id));
	job->run->id = id;
	for_each(const struct pair *, pair, job->environment)
		TRY(store_environment_set(store, id, pair->key, pair->value));
	TRY(apply_probes(job, store));
	return store_tick_add(store, id, job->tick, kallsyms_name);
}

static int apply_phase(const struct job *job, struct store *store)
{
	return store_phase_next(store, job->run->id, job->name, 0);
}

static int apply_rename(const struct job *job, struct store *store)
{
	return store_phase_rename(store, job->run->id, job->name);
}

static int apply_end(const struct job *job, struct store *store)
{
	return store_run_end(store, job->run->id, job->status, 0);
}

static int apply_result(const struct job *job, struct store *store)
{
	for_each_value(const double, value, job->values) {
		const struct result result = { job->name, *value, job->text,
					       job->higher_is_better };

		TRY(store_result_add(store, job->run->id, LATEST_PHASE, &result));
	}
	return 0;
}

static int apply_tag(const struct job *job, struct store *store)
{
	return store_tag_set(store, job->run->id, job->name, job->text);
}

static int apply_point(const struct job *job, struct store *store)
{
	const struct series series = { job->metric, SCOPE_SYSTEM, NO_NODE, "" };

	return store_point_add(store, job->run->id, &series, job->at_ns, job->length_ns,
			       job->value);
}

static int apply_event(const struct job *job, struct store *store)
{
	return store_event_add(store, job->run->id, job->phase_seq, job->at_ns, job->name,
			       job->text);
}

static int apply_profile(const struct job *job, struct store *store)
{
	return store_profile_add(store, job->run->id, job->phase_seq, job->at_ns, job->profile);
}

static const struct {
	int (*apply)(const struct job *job, struct store *store);
	bool durable;
	const char *lost_as; /* what it is called when it is left out; NULL if it never is */
} kinds[JOB_KINDS] = {
	[JOB_TICK] = { apply_tick },
	[JOB_BEGIN] = { apply_begin, .durable = true },
	[JOB_PHASE] = { apply_phase, .durable = true },
	[JOB_RENAME] = { apply_rename, .durable = true },
	[JOB_END] = { apply_end, .durable = true },
	[JOB_PROBES] = { apply_probes },
	[JOB_RESULT] = { apply_result, .durable = true },
	[JOB_TAG] = { apply_tag, .durable = true },
	[JOB_POINT] = { apply_point, .lost_as = "progress" },
	[JOB_EVENT] = { apply_event, .lost_as = "events" },
	[JOB_PROFILE] = { apply_profile, .lost_as = "profiles" },
};

struct job *job_new(struct job fields)
{
	struct job *job = g_memdup2(&fields, sizeof(fields));

	job->run = fields.run ? g_atomic_rc_box_acquire(fields.run) : NULL;
	job->name = g_strdup(fields.name);
	job->text = g_strdup(fields.text);
	job->durable = kinds[fields.kind].durable;
	job->link.data = job;
	return job;
}

int job_apply(const struct job *job, struct store *store)
{
	return kinds[job->kind].apply ? kinds[job->kind].apply(job, store) : 0;
}

bool job_is_dispensable(const struct job *job)
{
	return kinds[job->kind].lost_as;
}

bool job_become_loss(struct job *job)
{
	if (job->kind == JOB_EVENT)
		return false;

	GString *detail = g_string_new("{");

	json_text(detail, "what", kinds[job->kind].lost_as);
	json_uint(detail, "count", 1);
	json_close(detail, '}');
	job->name = g_strdup("lost");
	job->text = g_string_free(detail, false);
	job->kind = JOB_EVENT;
	return true;
}
