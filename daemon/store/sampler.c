// SPDX-License-Identifier: GPL-2.0-or-later
/* Making ticks of a sampler's tracks and shelves. */
#include "store/sampler.h"

#include "store/internal.h"
#include "store/runs.h"
#include "store/track.h"

enum {
	FIRST_SLOT_BESIDE = 1 << 30
};

struct sampler *sampler_new(void)
{
	struct sampler *sampler = NEW(struct sampler, 1);

	sampler->tracks = g_ptr_array_new();
	sampler->by_series = track_table_new();
	sampler->shelves_by_scope = g_hash_table_new(g_str_hash, g_str_equal);
	sampler->first_slot = sampler->next_slot = 1;
	sampler->groups = g_array_new(false, false, sizeof(struct coverage_group));
	sampler->next = tick_new();
	return sampler;
}

struct sampler *sampler_new_beside(void)
{
	struct sampler *sampler = sampler_new();

	sampler->first_slot = sampler->next_slot = FIRST_SLOT_BESIDE;
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	g_ptr_array_unref(sampler->tracks);
	g_hash_table_unref(sampler->by_series);
	g_hash_table_unref(sampler->shelves_by_scope);
	g_array_unref(sampler->groups);
	tick_free(sampler->next);
	g_free(sampler);
}

bool sampler_peek(const struct sampler *sampler, const struct metric *metric, const char *scope,
		  uint64_t *value)
{
	const struct series key = { metric_intern(metric), scope, NO_NODE, "" };
	const struct track *track = g_hash_table_lookup(sampler->by_series, &key);

	return track ? track_peek(track, value) : shelves_peek(sampler, key.metric, scope, value);
}

static void start_tick(struct sampler *sampler, uint64_t at_ns, struct tick *tick)
{
	const struct tick started = *sampler->next;

	*sampler->next = *tick;
	tick_clear(sampler->next);
	*tick = started;
	tick->n = sampler->next_tick++;
	tick->run_clock_ns = sampler->run_clock_ns;
	tick->moment.at_ns = at_ns;
	tick->moment.length_ns = at_ns - sampler->latest_ns;
	sampler->latest_ns = at_ns;
	for_each_value(struct coverage_group, group, sampler->groups) {
		g_array_append_val(tick->coverage, group->coverage);
		group->coverage = 1;
	}
}

void sampler_finish(struct sampler *sampler, uint64_t now_clock_ns, struct tick *tick)
{
	unsigned int kept = 0;

	if (sampler->next_tick == 0)
		sampler->run_clock_ns = now_clock_ns;
	else
		now_clock_ns = MAX(now_clock_ns, sampler->run_clock_ns + sampler->latest_ns + 1);
	start_tick(sampler, now_clock_ns - sampler->run_clock_ns, tick);
	for_each(struct track *, track, sampler->tracks) {
		if (!track)
			continue;
		track_finish(track, tick);
		if (track->users || track->slot)
			sampler->tracks->pdata[track->index = kept++] = track;
		else
			g_hash_table_remove(sampler->by_series, &track->series);
	}
	g_ptr_array_set_size(sampler->tracks, (gint)kept);
	shelves_finish(sampler, tick);
	sampler->resets = 0;
	sampler->resuming = false;
}

void sampler_new_run(struct sampler *sampler, struct tick *opening)
{
	sampler->run_clock_ns += sampler->latest_ns;
	sampler->latest_ns = 0;
	sampler->next_tick = 0;
	sampler->next_slot = sampler->first_slot;
	start_tick(sampler, 0, opening);
	for_each(struct track *, track, sampler->tracks)
		track_open_run(track, opening);
	shelves_open_run(sampler, opening);
}

void sampler_resume(struct sampler *sampler, const struct resumed_run *run)
{
	sampler->run_clock_ns = run->started_clock_ns;
	sampler->latest_ns = run->last_tick_ns;
	sampler->next_tick = run->next_tick;
	sampler->next_slot = run->next_slot;
	sampler->resuming = true;
}

void sampler_visit(const struct sampler *sampler, sampler_visitor *visit, void *context)
{
	for_each(const struct track *, track, sampler->tracks)
		if (track && track->latest.presence == KNOWN && track->kind != METRIC_READING &&
		    (track->kind != METRIC_HISTOGRAM || track->latest.value))
			visit(&track->series, track->latest.value, context);
	shelves_visit(sampler, visit, context);
}
