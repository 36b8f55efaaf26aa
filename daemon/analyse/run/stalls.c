// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/stalls.h"

#include "analyse/profile/probe_frames.h"
#include "analyse/recipe.h"
#include "base/lists.h"
#include "store/scope.h"

enum {
	/* Enough that the recorder's own don't crowd out the others. */
	EVENTS_READ = 256,
	EVENTS_READ_FOR_A_SCOPE = 20000,
};

/* The histograms of all that may be a `stall` event. */
static const char *const families[] = { "reclaim.direct", "reclaim.memcg", "reclaim.node",
					"reclaim.wait",	  "memory_high",   "compact.direct" };

/* Recordings from before that label have the program's name, and in events that of the thread. */
static bool labels_the_recorder(const struct totals *totals)
{
	return totals_tell_proactive(totals->system);
}

static double labelled_ns(const struct totals *totals, const char *metric, const char *label)
{
	for_each_value(const struct total, total, totals->all)
		if (streq(total->series->label, label) &&
		    streq(total->series->metric->name, metric))
			return fmax(0, total->value);
	return 0;
}

double stalls_of_recorder_ns(const struct totals *totals)
{
	const struct recipe_sum *sum = (const void *)figure_find("stall.ns")->parsed->sums->data;
	double ns = 0;

	for_each_value(const struct recipe_term, term, sum->terms)
		ns += labelled_ns(totals, term->name,
				  labels_the_recorder(totals) ? RECORDER_NAME : RECORDER_COMM);
	return ns;
}

/* `program_ns` is the program's stall time in a recording that doesn't label it, or else 0. */
static bool is_recorders(const struct run_event *stall, double program_ns)
{
	static const char *const threads[] = { RECORDER_COMM, "writer", "rs-profiler", "textfile",
					       NULL };
	const char *task = event_text(stall, "task") ?: "";

	return streq(task, RECORDER_NAME) ||
	       (g_strv_contains(threads, task) && event_number(stall, "ns") <= program_ns);
}

/* Of the stalls of at least `low_ns`, how many more the histograms have than the events. */
static double without_events(const struct totals *totals, const GPtrArray *events, uint64_t low_ns)
{
	double count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		const GArray *buckets =
			g_hash_table_lookup(totals->system->histograms, families[i]);

		if (buckets)
			for_each_value(const struct bucket, bucket, buckets)
				count += bucket->low_ns >= low_ns ? bucket->count : 0;
	}
	for_each(const struct run_event *, event, events)
		count -= event_number(event, "ns") >= (double)low_ns;
	return count;
}

/* `events` must have all those of over `above_ns`. */
static struct bucket highest_missing(const struct totals *totals, const GPtrArray *events,
				     double above_ns)
{
	struct bucket missing = {};

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		const GArray *buckets =
			g_hash_table_lookup(totals->system->histograms, families[i]);

		if (!buckets)
			continue;
		for_each_value(const struct bucket, bucket, buckets) {
			const double count = without_events(totals, events, bucket->low_ns);

			if ((double)bucket->low_ns > fmax(above_ns, (double)missing.low_ns) &&
			    count > 0)
				missing = (struct bucket){ bucket->low_ns, bucket->high_ns, count };
		}
	}
	return missing;
}

static bool lies_in(const char *glob, const struct run_event *stall)
{
	const char *cgroup = event_text(stall, "cgroup");
	g_autofree char *scope = g_strconcat(SCOPE_CGROUP_PREFIX, cgroup, NULL);

	/* An event doesn't say whether its task is of the workload. */
	return !scope_narrows_cgroups(glob) || (cgroup && scope_contains(glob, scope));
}

/* A trampoline stands between two frames of the function that it is attached to. */
static int add_path(struct store *store, struct run_event *stall)
{
	g_autoptr(GPtrArray) frames = NULL, path = g_ptr_array_new();
	bool after_probe = false;

	TRY(event_list(store, stall, "stack", &frames));
	for_each(const struct pair *, frame, frames) {
		const bool is_repeat =
			after_probe && path->len && streq(path->pdata[path->len - 1], frame->value);

		after_probe = function_runs_probes(frame->value);
		if (!after_probe && !is_repeat)
			g_ptr_array_add(path, frame->value);
	}
	if (path->len)
		pairs_set(stall->detail, STALL_PATH, joined(path, " < "));
	return 0;
}

int stalls_read_longest(struct store *store, const struct stalls_query *query,
			struct longest_stalls *longest)
{
	const struct totals *totals = query->totals;
	const struct event_filter filter = { "stall", "ns",
					     query->scope ? EVENTS_READ_FOR_A_SCOPE : EVENTS_READ };
	double own_ns = stalls_of_recorder_ns(totals);
	const double program_ns = labels_the_recorder(totals) ? 0 : own_ns;
	double shortest_ns = INFINITY;
	unsigned int kept = 0;

	TRY(store_events(store, query->pick, filter, &longest->events));
	for_each(const struct run_event *, event, longest->events)
		if (!is_recorders(event, program_ns) && lies_in(query->scope, event) &&
		    kept++ < query->most)
			shortest_ns = event_number(event, "ns");
	longest->missing = highest_missing(totals, longest->events, shortest_ns);
	for (unsigned int i = longest->events->len; i-- > 0;) {
		const struct run_event *event = longest->events->pdata[i];

		if (is_recorders(event, program_ns))
			own_ns -= event_number(event, "ns");
		else if (lies_in(query->scope, event))
			continue;
		g_ptr_array_remove_index(longest->events, i);
	}
	longest->may_be_recorders = own_ns >= (double)longest->missing.low_ns;
	g_ptr_array_set_size(longest->events, (int)MIN(kept, query->most));
	for_each(struct run_event *, event, longest->events)
		TRY(add_path(store, event));
	return 0;
}

const char *stalls_describe_missing(const struct longest_stalls *longest)
{
	return text_phrase(
		"Not all stalls have an event: the histograms have %s more of at least %s%s.",
		format_count(longest->missing.count).text,
		format_ns((double)longest->missing.low_ns).text,
		longest->may_be_recorders ? ", perhaps the recorder's own" : "");
}
