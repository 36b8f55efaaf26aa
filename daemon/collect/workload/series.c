// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/series.h"

#include <unistd.h>

#include "base/lists.h"

/* A process outside the workload gets a label once it has taken so much in one sample. */
#define LABEL_CPU_NS NS_PER_MS

enum {
	LABELS_MAX = 64, /* of each metric, in a run */
	/* The rest are kept for those that take a tenth of a sample's CPU time. */
	LABELS_FOR_ANY = 48,
};

/* The first are in the order of enum thread_counter. */
enum field {
	FIELD_RSS = COUNTER_INVOLUNTARY_SWITCHES + 1,
	FIELD_SWAP,
	USAGE_FIELDS,
	FIELD_NEIGHBOURS = USAGE_FIELDS,
	FIELD_KERNEL_THREADS,
	FIELD_TIME = FIELD_KERNEL_THREADS, /* plus a cause */
};

#define BY_NAME "process name"
#define TIME(cause, name, description)                                                             \
	[FIELD_TIME + (cause)] = { "time." name ".ns", METRIC_COUNTER, "ns",                       \
				   "Time of the workload's threads " description }

const struct metric workload_metrics[FIELD_TIME + CAUSES + 1] = {
	[COUNTER_CPU_NS] = { METRIC_WORKLOAD_CPU, METRIC_COUNTER, "ns", "CPU time of the workload.",
			     BY_NAME },
	[COUNTER_MINOR_FAULTS] = { "workload.minor_faults", METRIC_COUNTER, "events",
				   "Its page faults that needed no I/O.", BY_NAME },
	[COUNTER_MAJOR_FAULTS] = { "workload.major_faults", METRIC_COUNTER, "events",
				   "Its page faults that waited for a file or for swap.", BY_NAME },
	[COUNTER_READ_BYTES] = { "workload.read_bytes", METRIC_COUNTER, "bytes",
				 "What it had read from disks.", BY_NAME },
	[COUNTER_WRITTEN_BYTES] = { "workload.written_bytes", METRIC_COUNTER, "bytes",
				    "What it wrote to disks, or dirtied for writing.", BY_NAME },
	[COUNTER_VOLUNTARY_SWITCHES] = { "workload.voluntary_switches", METRIC_COUNTER, "events",
					 "Times that its threads went to sleep.", BY_NAME },
	[COUNTER_INVOLUNTARY_SWITCHES] = { "workload.involuntary_switches", METRIC_COUNTER,
					   "events", "Times that its threads were preempted.",
					   BY_NAME },
	[FIELD_RSS] = { "workload.rss_bytes", METRIC_GAUGE, "bytes",
			"Its resident memory; a shared page counts in each process.", BY_NAME },
	[FIELD_SWAP] = { "workload.swap_bytes", METRIC_GAUGE, "bytes",
			 "Its private memory that is in swap.", BY_NAME },
	[FIELD_NEIGHBOURS] = { METRIC_NEIGHBOURS_CPU, METRIC_COUNTER, "ns",
			       "CPU time of the processes beside a workload, but for the recorder.",
			       BY_NAME },
	[FIELD_KERNEL_THREADS] = { METRIC_KERNEL_THREADS_CPU, METRIC_COUNTER, "ns",
				   "CPU time of kernel threads, while there is a workload.",
				   "thread name without its numbers" },
	TIME(CAUSE_USER, "user", "in their own code."),
	TIME(CAUSE_FAULT, "fault", "handling page faults."),
	TIME(CAUSE_RECLAIM, "reclaim", "in reclaim, running or asleep."),
	TIME(CAUSE_COMPACTION, "compaction", "in compaction, running or asleep."),
	TIME(CAUSE_LRU_LOCK, "lru_lock", "spinning on lru_lock."),
	TIME(CAUSE_KERNEL_LOCK, "kernel_lock", "spinning on or asleep for other kernel locks."),
	TIME(CAUSE_KERNEL, "kernel", "in the rest of the kernel, with interrupts."),
	TIME(CAUSE_RUNQUEUE, "runqueue", "waiting for a CPU, or held by a CPU limit."),
	TIME(CAUSE_SWAP_IN, "swap_in", "waiting for pages from swap."),
	TIME(CAUSE_READ, "read", "waiting for file data."),
	TIME(CAUSE_SYNC, "sync", "waiting for fsync, writeback and direct writes."),
	TIME(CAUSE_DIRTY_THROTTLE, "dirty_throttle", "paused for dirtying pages too fast."),
	TIME(CAUSE_MEMORY_HIGH, "memory_high", "paused for exceeding memory.high."),
	TIME(CAUSE_USER_LOCK, "user_lock", "waiting for futexes, semaphores and file locks."),
	TIME(CAUSE_SLEEP, "sleep", "waiting for timers, poll, pipes and sockets."),
	TIME(CAUSE_UNKNOWN, "unknown", "that no other cause accounts for."),
	TIME(CAUSE_STOLEN, "stolen", "on a CPU that a hypervisor was not running."),
	TIME(CAUSE_IDLE, "idle", "that only stand by, while off a CPU."),
};

/* The series of one scope and label. */
struct usage {
	uint64_t values[USAGE_FIELDS];
	struct track *tracks[USAGE_FIELDS];
	bool is_shown;
};

/* The same metrics, whole and by name. */
struct breakdown {
	const char *scope;
	const struct metric *metrics;
	size_t fields;
	uint64_t least_cpu_ns; /* for a label */
	struct usage whole;
	struct usage others;
	GHashTable *by_name; /* also those of this sample that are not shown */
	unsigned int labels;
	struct track *time[CAUSES];
};

enum part {
	PART_WORKLOAD,
	PART_SERVER,
	PART_NEIGHBOURS,
	PART_KERNEL,
	PARTS
};

struct workload_series {
	struct sampler *sampler;
	struct breakdown parts[PARTS];

	/* Of the sample at hand. */
	const struct thread_coverage *coverage;
	bool is_complete;
};

const struct metric *cause_metric(enum cause cause)
{
	return &workload_metrics[FIELD_TIME + cause];
}

enum cause cause_of_metric(const struct metric *metric)
{
	for_each_cause(cause)
		if (streq(metric->name, cause_metric(cause)->name))
			return cause;
	return CAUSE_NONE;
}

static void usage_clear(struct usage *usage)
{
	for (size_t field = 0; field < USAGE_FIELDS; field++)
		sampler_drop(usage->tracks[field]);
}

static void usage_free(void *usage)
{
	usage_clear(usage);
	g_free(usage);
}

struct workload_series *workload_series_new(struct sampler *sampler)
{
	struct workload_series *series = NEW(struct workload_series, 1);

	*series = (struct workload_series){
		sampler,
		{ { SCOPE_WORKLOAD, workload_metrics, USAGE_FIELDS },
		  { SCOPE_SERVER, workload_metrics, USAGE_FIELDS },
		  { SCOPE_SYSTEM, &workload_metrics[FIELD_NEIGHBOURS], 1, LABEL_CPU_NS },
		  { SCOPE_SYSTEM, &workload_metrics[FIELD_KERNEL_THREADS], 1, LABEL_CPU_NS } }
	};
	for (enum part part = 0; part < PARTS; part++)
		series->parts[part].by_name =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, usage_free);
	return series;
}

void workload_series_free(struct workload_series *series)
{
	if (!series)
		return;
	for (struct breakdown *part = series->parts; part < series->parts + PARTS; part++) {
		usage_clear(&part->whole);
		usage_clear(&part->others);
		g_hash_table_unref(part->by_name);
		for_each_cause(cause)
			sampler_drop(part->time[cause]);
	}
	g_free(series);
}

static void add_values(struct usage *to, const uint64_t values[USAGE_FIELDS])
{
	for (size_t field = 0; field < USAGE_FIELDS; field++)
		to->values[field] += values[field];
}

static void add_thread(struct breakdown *part, const struct thread *thread, const char *name)
{
	uint64_t values[USAGE_FIELDS] = {
		[FIELD_RSS] = thread->last.resident_pages * getpagesize(),
		[FIELD_SWAP] = thread->last.swapped_pages * getpagesize(),
	};
	struct usage *named = g_hash_table_lookup(part->by_name, name);

	if (!named)
		g_hash_table_insert(part->by_name, g_strdup(name), named = NEW(struct usage, 1));
	memcpy(values, thread->gained, FIELD_RSS * sizeof(*values));
	add_values(named, values);
	add_values(&part->whole, values);
	part->whole.is_shown = true;
}

/* "kswapd" for kswapd0, and "kworker" for kworker/u8:2. */
static struct formatted kernel_thread_kind(const char *name)
{
	size_t length = strcspn(name, "/");

	while (length > 1 && g_ascii_isdigit(name[length - 1]))
		length--;
	return format_text("%.*s", (int)length, name);
}

static void add_to_parts(struct breakdown parts[PARTS], const struct thread *thread)
{
	const enum role role = thread_role(thread);
	/* An empty label would be the whole's. */
	const char *name = *thread->last.report.process ? thread->last.report.process : "?";

	if (role >= FIRST_WORKLOAD_ROLE)
		add_thread(&parts[PART_WORKLOAD], thread, name);
	if (role == ROLE_SERVER)
		add_thread(&parts[PART_SERVER], thread, name);
	if (role == ROLE_NEIGHBOUR && thread->gained[COUNTER_CPU_NS])
		add_thread(&parts[PART_NEIGHBOURS], thread, name);
	if (role == ROLE_KERNEL && thread->gained[COUNTER_CPU_NS])
		add_thread(&parts[PART_KERNEL], thread, kernel_thread_kind(name).text);
}

static void put_value(const struct workload_series *series, struct track **track,
		      const struct series *which, uint64_t value)
{
	if (!*track)
		*track = sampler_track(series->sampler, which);
	if (series->is_complete)
		track_put(*track, value);
	else
		track_put_unknown(*track);
}

static void put_usage(const struct workload_series *series, const struct breakdown *part,
		      struct usage *usage, const char *label)
{
	for (size_t field = 0; usage->is_shown && field < part->fields; field++)
		if (series->coverage->io ||
		    (field != COUNTER_READ_BYTES && field != COUNTER_WRITTEN_BYTES))
			put_value(series, &usage->tracks[field],
				  &(struct series){ &part->metrics[field], part->scope, NO_NODE,
						    label },
				  usage->values[field]);
	memset(usage->values, 0, sizeof(usage->values));
}

static void put_breakdown(const struct workload_series *series, struct breakdown *part)
{
	GHashTableIter names;
	void *name, *value;

	g_hash_table_iter_init(&names, part->by_name);
	while (g_hash_table_iter_next(&names, &name, &value)) {
		struct usage *usage = value;

		const bool is_heavy =
			usage->values[COUNTER_CPU_NS] > part->whole.values[COUNTER_CPU_NS] / 10;

		if (!usage->is_shown && part->labels < (is_heavy ? LABELS_MAX : LABELS_FOR_ANY) &&
		    usage->values[COUNTER_CPU_NS] >= part->least_cpu_ns) {
			usage->is_shown = true;
			part->labels++;
		}
		if (usage->is_shown) {
			g_autofree char *label = g_utf8_make_valid(name, -1);

			put_usage(series, part, usage, label);
			continue;
		}
		add_values(&part->others, usage->values);
		part->others.is_shown = true;
		g_hash_table_iter_remove(&names);
	}
	put_usage(series, part, &part->others, OTHER_LABEL);
	put_usage(series, part, &part->whole, "");
}

static void put_time(const struct workload_series *series, struct breakdown *part,
		     const struct account_sample *sample, enum role first, enum role last)
{
	const bool *is_told = series->coverage->causes;
	double ns[CAUSES] = {};

	for (enum role role = first; role <= last; role++)
		for_each_cause(cause)
			ns[is_told[cause] ? cause : cause_catch_all(cause)] +=
				sample->ns[role][cause];
	for_each_cause(cause)
		if (part->whole.is_shown && is_told[cause])
			put_value(series, &part->time[cause],
				  &(struct series){ cause_metric(cause), part->scope, NO_NODE },
				  (uint64_t)llround(ns[cause]));
}

void workload_series_put(struct workload_series *series, const struct thread_table *table,
			 const struct account_sample *sample,
			 const struct thread_coverage *coverage, bool is_complete)
{
	struct breakdown *parts = series->parts;
	bool has_workload = parts[PART_WORKLOAD].whole.is_shown;

	for_each(const struct thread *, thread, table->threads)
		has_workload |= thread_is_counted(thread);
	if (!has_workload)
		return;
	series->coverage = coverage;
	series->is_complete = is_complete;
	parts[PART_NEIGHBOURS].whole.is_shown = parts[PART_KERNEL].whole.is_shown =
		coverage->others;
	for_each(const struct thread *, thread, table->threads)
		if (thread->is_read)
			add_to_parts(parts, thread);
	for (enum part part = 0; part < PARTS; part++)
		put_breakdown(series, &parts[part]);
	put_time(series, &parts[PART_WORKLOAD], sample, FIRST_WORKLOAD_ROLE, ROLES - 1);
	put_time(series, &parts[PART_SERVER], sample, ROLE_SERVER, ROLE_SERVER);
}
