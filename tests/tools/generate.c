// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes databases of invented runs, shaped like recordings of a busy machine. */
#include <math.h>

#include "base/lists.h"
#include "cli/cli.h"
#include "collect/workload/series.h"
#include "profiler/profiler.h"
#include "store/runs.h"
#include "store/sampler.h"

#define FIRST_START 1767225600.0 /* 2026-01-01 */

enum {
	SPIKE_FACTOR = 100,
	QUIET_VMSTAT_KEYS = 200,
	QUIET_MEMCG_KEYS = 45,
	FIRST_BUCKET = 10
};

static struct {
	unsigned int runs, samples, cgroups, seed, spike, oom;
	double gain;
	const char *name, *host;
	GPtrArray *tags;
	bool leave_open, every_kind, pgbench;
} options = {
	.runs = 1, .samples = 60, .cgroups = 1, .seed = 1, .name = "generated", .host = "lab"
};

enum place {
	SYSTEM = 1,
	CGROUPS = 2,
	BOTH = SYSTEM | CGROUPS
};

struct shape {
	struct metric metric;
	enum place place;
	unsigned int step;
	double mean; /* a second, in one cgroup */
};

/* clang-format off */
#define COUNTER(name, unit, place, mean) { { name, METRIC_COUNTER, unit }, place, 1, mean }
#define GAUGE(name, unit, place, mean, step) { { name, METRIC_GAUGE, unit }, place, step, mean }
#define HISTOGRAM(name, mean, shift) { { name, METRIC_HISTOGRAM, "events" }, BOTH, shift, mean }
/* clang-format on */

static const struct shape shapes[] = {
	COUNTER("vmstat.pgfault", "events", SYSTEM, 50000),
	COUNTER("vmstat.pgmajfault", "events", SYSTEM, 200),
	COUNTER("vmstat.pgscan_kswapd", "pages", SYSTEM, 15000),
	COUNTER("vmstat.pgscan_direct", "pages", SYSTEM, 5000),
	COUNTER("vmstat.pgscan_anon", "pages", SYSTEM, 6000),
	COUNTER("vmstat.pgscan_file", "pages", SYSTEM, 14000),
	COUNTER("vmstat.pgsteal_kswapd", "pages", SYSTEM, 9000),
	COUNTER("vmstat.pgsteal_direct", "pages", SYSTEM, 1000),
	COUNTER("vmstat.pgsteal_anon", "pages", SYSTEM, 3000),
	COUNTER("vmstat.pgsteal_file", "pages", SYSTEM, 7000),
	COUNTER("vmstat.pswpin", "pages", SYSTEM, 800),
	COUNTER("vmstat.pswpout", "pages", SYSTEM, 3000),
	COUNTER("vmstat.workingset_refault_anon", "pages", SYSTEM, 800),
	COUNTER("vmstat.workingset_refault_file", "pages", SYSTEM, 2000),
	GAUGE("vmstat.nr_free_pages", "pages", SYSTEM, 50000, 1),
	GAUGE("meminfo.MemFree", "KiB", SYSTEM, 200000, 4),
	GAUGE("meminfo.AnonPages", "KiB", SYSTEM, 2000000, 4),
	GAUGE("meminfo.Cached", "KiB", SYSTEM, 1500000, 4),
	GAUGE("meminfo.Shmem", "KiB", SYSTEM, 500000, 4),
	GAUGE("meminfo.Slab", "KiB", SYSTEM, 100000, 4),
	GAUGE("meminfo.PageTables", "KiB", SYSTEM, 40000, 4),
	COUNTER("psi.memory.some_us", "us", SYSTEM, 20000),
	COUNTER("psi.memory.full_us", "us", SYSTEM, 8000),
	COUNTER("cpu.user", "ticks", SYSTEM, 60),
	COUNTER("cpu.system", "ticks", SYSTEM, 30),
	COUNTER("cpu.idle", "ticks", SYSTEM, 10),
	COUNTER("self.cpu_ns", "ns", SYSTEM, 50000),
	GAUGE("memcg.anon", "bytes", CGROUPS, 2e9, 4096),
	GAUGE("memcg.file", "bytes", CGROUPS, 1.5e9, 4096),
	COUNTER("memcg.pgfault", "events", CGROUPS, 50000),
	COUNTER("memcg.pgscan", "pages", CGROUPS, 20000),
	COUNTER("memcg.pgsteal", "pages", CGROUPS, 10000),
	COUNTER("memcg.workingset_refault_file", "pages", CGROUPS, 2000),
	COUNTER("reclaim.direct.count", "events", BOTH, 30),
	COUNTER("reclaim.direct.ns", "ns", BOTH, 9e6),
	COUNTER("reclaim.direct.pages", "pages", BOTH, 1000),
	COUNTER("reclaim.memcg.count", "events", BOTH, 20),
	COUNTER("reclaim.memcg.ns", "ns", BOTH, 6e6),
	COUNTER("reclaim.memcg.pages", "pages", BOTH, 700),
	COUNTER("reclaim.kswapd.ns", "ns", SYSTEM, 4e7),
	COUNTER("lru_lock.contended", "events", BOTH, 400),
	COUNTER("lru_lock.wait_ns", "ns", BOTH, 1.2e6),
	COUNTER("fault.all.count", "events", BOTH, 50000),
	COUNTER("fault.all.ns", "ns", BOTH, 1.5e8),
	COUNTER("fault.anon.count", "events", BOTH, 40000),
	COUNTER("fault.anon.ns", "ns", BOTH, 1e8),
	COUNTER("fault.file.count", "events", BOTH, 10000),
	COUNTER("fault.file.ns", "ns", BOTH, 5e7),
	HISTOGRAM("reclaim.direct", 30, 7),
	HISTOGRAM("reclaim.memcg", 20, 7),
	HISTOGRAM("lru_lock", 400, 0),
	HISTOGRAM("fault.all", 50000, 0),
	HISTOGRAM("fault.anon", 40000, 0),
};

struct stream {
	struct track *track;
	struct track *reading; /* for a vmstat counter */
	uint64_t total;
	double mean;
	double noise;
	unsigned int step;
	bool follows_load;
};

struct machine {
	struct sampler *sampler;
	GArray *streams;
	GRand *random;
	const struct program *programs; /* NULL without --pgbench */
};

static void add_stream(struct machine *machine, const struct series *series, double mean,
		       unsigned int step)
{
	const bool is_gauge = series->metric->kind == METRIC_GAUGE;
	struct stream stream = {
		.track = sampler_track(machine->sampler, series),
		.mean = mean,
		.noise = is_gauge ? 0.01 : 0.3,
		.step = step,
		.follows_load = !is_gauge && !g_str_has_prefix(series->metric->name, "cpu."),
	};

	if (!is_gauge && g_str_has_prefix(series->metric->name, "vmstat."))
		stream.reading = sampler_track_whole(
			machine->sampler, &(struct metric){ series->metric->name, METRIC_READING },
			SCOPE_SYSTEM);
	g_array_append_val(machine->streams, stream);
}

/* A histogram's events halve from one bucket to the next; its step moves all of them up. */
static void add_shape(struct machine *machine, const struct shape *shape, const char *scope,
		      double mean)
{
	struct series series = { &shape->metric, scope, NO_NODE, "" };

	if (shape->metric.kind != METRIC_HISTOGRAM) {
		add_stream(machine, &series, mean, shape->step);
		return;
	}
	for (unsigned int i = 0; i < 6; i++) {
		series.low_ns = UINT64_C(1) << (FIRST_BUCKET + shape->step + i);
		series.high_ns = 2 * series.low_ns;
		add_stream(machine, &series, mean / (2 << i), 1);
	}
}

static void add_scope(struct machine *machine, const char *scope, enum place place)
{
	const bool is_system = place == SYSTEM;

	for (const struct shape *shape = shapes; shape < shapes + G_N_ELEMENTS(shapes); shape++)
		if (shape->place & place)
			add_shape(machine, shape, scope,
				  shape->mean * (is_system ? MAX(options.cgroups, 1) : 1));
	for (int i = 0; i < (is_system ? QUIET_VMSTAT_KEYS : QUIET_MEMCG_KEYS); i++) {
		g_autofree char *name =
			g_strdup_printf("%s.quiet_%d", is_system ? "vmstat" : "memcg", i);

		add_shape(machine, &(struct shape)COUNTER(name, "events", place, 0), scope, 0);
	}
}

static void put_values(struct machine *machine, double load)
{
	for_each_value(struct stream, stream, machine->streams) {
		uint64_t value = 0;

		if (stream->mean > 0) {
			const double wobble = g_rand_double_range(machine->random, -1, 1);
			const double mean = stream->mean * (stream->follows_load ? load : 1);

			value = (uint64_t)llround(mean * (1 + stream->noise * wobble) /
						  stream->step) *
				stream->step;
		}
		track_put(stream->track, value);
		stream->total += value;
		if (stream->reading)
			track_put(stream->reading, stream->total);
	}
}

/* Three probes of the workload that see a part of each sample, each a part of its own. */
static void put_sampled(struct sampler *sampler, unsigned int n)
{
	static const struct metric sampled[] = {
		{ "sampled.a", METRIC_COUNTER, "events", .coverage = "a" },
		{ "sampled.b", METRIC_COUNTER, "events", .coverage = "b" },
		{ "sampled.c", METRIC_COUNTER, "events", .coverage = "c" },
	};

	for (unsigned int i = 0; i < G_N_ELEMENTS(sampled); i++) {
		track_put(sampler_track_whole(sampler, &sampled[i], SCOPE_WORKLOAD), 100 * n + i);
		sampler_set_coverage(sampler, sampled[i].coverage, (n + i) % 5 / 4.0);
	}
}

static int add_profile(struct store *store, int64_t run_id, enum profile_kind kind)
{
	scoped(profile_free) struct profile *profile = profile_new();
	const bool waits = kind == PROFILE_WAITS;
	const uint32_t weight = waits ? 5000000 : 1;
	const struct frame *frames[] = { profile_frame(profile, "bench", "main", false),
					 profile_frame(profile, NULL, waits ? "fsync" : "read",
						       true) };
	const struct stack sample = { SCOPE_CGROUP_PREFIX "/bench0",
				      "bench",
				      weight,
				      waits ? NAN : 1e7,
				      frames,
				      kind == PROFILE_CHILDREN ? 1 : 2,
				      .cause = waits ? "sync" : "" };

	profile->kind = kind;
	profile->unit = waits ? WEIGHT_NS : WEIGHT_SAMPLES;
	profile->seconds = 1;
	for (int i = 0; i < 7; i++)
		profile_add_time(profile, profile_add(profile, &sample), 0, weight);
	profile_add_executable(profile, &(struct executable){ "/bin/bench", "abcd", 7 });
	return store_profile_add(store, run_id, 2, options.samples / 4 * NS_PER_S, profile);
}

/*
 * --pgbench follows a recording of 150 s: PostgreSQL 15, stripped, with four clients on two CPUs.
 *
 *                                    functions  stacks   nodes  depth
 *   CPU samples of the first 20 s        1,550   1,024   4,869     19
 *   distinct ones after 100 s            2,621   3,183   9,713
 *   waits of any 20 s                      100      25     280     18
 *
 * Beyond that, it is assumed that distinct stacks grow with the square root of the time, to 18,000
 * in 40 minutes, and that all runs draw from the same ones. More busy CPUs give more of them.
 */
enum {
	SAMPLES_A_SECOND = 2 * 49,
	SAMPLE_NS = NS_PER_S / 49,
	IDLE_PERCENT = 23,
	MEDIAN_STACK = 600,    /* by rank, of all programs together */
	MEDIAN_FUNCTION = 300, /* likewise */
	KNOWN_STACKS = 400000,
	KNOWN_FUNCTIONS = 1500, /* in user space, and as many in the kernel */
	LEAST_DEPTH = 14,
	MOST_DEPTH = 24,
	KERNEL_DEPTH = 15, /* from which a call may be a system call */
	NEIGHBOURS = 40,
	WAIT_STEP_NS = 10000,
};

static const struct process {
	const char *comm;
	const char *role;
	const char *build_id;
	unsigned int percent; /* of the busy samples */
} processes[] = { { "postgres", "server", "5e77e75e77e7", 68 },
		  { "pgbench", "command", "c11e17c11e17", 21 },
		  { "neighbour0", "", "0e16b00e16b0", 11 } };

static const struct wait_group {
	unsigned int process;
	const char *role;
	enum cause cause;
	unsigned int stacks;
	double threads; /* at all of those together */
} waits[] = { { 0, "server.idle", CAUSE_SLEEP, 7, 6 },	{ 0, "server", CAUSE_RUNQUEUE, 1, 1.3 },
	      { 0, "server", CAUSE_SLEEP, 3, 1.25 },	{ 0, "server", CAUSE_USER_LOCK, 8, 0.27 },
	      { 0, "server", CAUSE_SYNC, 3, 0.17 },	{ 1, "command", CAUSE_SLEEP, 2, 1.2 },
	      { 1, "command", CAUSE_RUNQUEUE, 1, 0.47 } };

/* Functions are numbers, and those from KNOWN_FUNCTIONS on are the kernel's. */
struct call_path {
	unsigned int depth;
	uint16_t functions[MOST_DEPTH];
};

/* The stacks that a process can have, the most frequent first. */
struct program {
	const struct process *process;
	struct call_path *paths;
	unsigned int count;
};

/* A rank whose chance falls with its square. */
static unsigned int draw_rank(GRand *random, double median, unsigned int count)
{
	return (unsigned int)fmod(median * (1 / (1 - g_rand_double(random)) - 1), count);
}

/* Each stack branches off near the end of a more frequent one. */
static struct program program_new(struct owner *owner, const struct process *process, GRand *random)
{
	const unsigned int count = KNOWN_STACKS / 100 * process->percent;
	const struct program program = { process, OWNED(owner, struct call_path, count), count };

	for (unsigned int n = 0; n < count; n++) {
		struct call_path *path = &program.paths[n];
		const unsigned int depth = g_rand_int_range(random, LEAST_DEPTH, MOST_DEPTH + 1);

		if (n) {
			*path = program.paths[draw_rank(random, n / 8.0, n)];
			path->depth = MIN(path->depth, depth) - g_rand_int_range(random, 1, 3);
		}
		for (unsigned int i = path->depth; i < depth; i++) {
			const bool kernel = i >= KERNEL_DEPTH - 1 &&
					    (path->functions[i - 1] >= KNOWN_FUNCTIONS ||
					     g_rand_int_range(random, 0, 6) == 0);

			path->functions[i] =
				draw_rank(random, MEDIAN_FUNCTION / 100.0 * process->percent,
					  KNOWN_FUNCTIONS) +
				(kernel ? KNOWN_FUNCTIONS : 0);
		}
		path->depth = depth;
	}
	return program;
}

static const struct frame *frame_of(struct profile *profile, const struct process *process,
				    unsigned int function)
{
	if (function >= KNOWN_FUNCTIONS)
		return profile_frame(profile, NULL,
				     format_text("kernel_function_%u", function).text, true);
	if (function % 3 == 2)
		return profile_unnamed_frame(profile, process->comm, process->build_id,
					     0x1000 + 64 * function);
	return profile_frame(profile, process->comm,
			     format_text("%s_function_%u", process->comm, function).text, false);
}

/* `known` keeps the profile's frame for each function of the program. */
static const struct stack *add_path(struct profile *profile, const struct program *program,
				    unsigned int rank, const struct frame **known,
				    struct stack sample)
{
	const struct call_path *path = &program->paths[rank];
	const struct frame *frames[MOST_DEPTH];

	for (unsigned int i = 0; i < path->depth; i++) {
		const unsigned int function = path->functions[i];

		known[function] = known[function] ?: frame_of(profile, program->process, function);
		frames[i] = known[function];
	}
	sample.scope = SCOPE_CGROUP_PREFIX "/bench0";
	sample.comm = program->process->comm;
	sample.frames = frames;
	sample.depth = path->depth;
	return profile_add(profile, &sample);
}

static void add_kernel_sample(struct profile *profile, uint32_t second, const char *comm,
			      const char *caller, const char *function)
{
	const struct frame *frames[] = { profile_frame(profile, NULL, caller, true),
					 profile_frame(profile, NULL, function, true) };
	const struct stack sample = { NULL, comm, 1, SAMPLE_NS, frames, G_N_ELEMENTS(frames) };

	profile_add_time(profile, profile_add(profile, &sample), second, 1);
}

static void fill_cpu_profile(struct profile *profile, const struct machine *machine)
{
	const uint32_t seconds = (uint32_t)profile->seconds;
	const uint32_t idle = seconds * SAMPLES_A_SECOND * IDLE_PERCENT / 100;

	for (uint32_t i = 0; i < idle; i++)
		add_kernel_sample(profile, i % seconds, COMM_IDLE, "do_idle", "default_idle");
	/* Readers fold the recorder's own work, which every real profile has. */
	add_kernel_sample(profile, 0, "reclaimscope", "bpf_link_free", "text_poke_bp_batch");
	add_kernel_sample(profile, 0, "kswapd0", "bpf_trace_run2",
			  "bpf_prog_0123456789abcdef_aging_enter");
	for (size_t p = 0; p < G_N_ELEMENTS(processes); p++) {
		const struct program *program = &machine->programs[p];
		const unsigned int percent = program->process->percent;
		const struct frame *known[2 * KNOWN_FUNCTIONS] = {};
		const struct stack sample = { .weight = 1,
					      .cpu_ns = SAMPLE_NS,
					      .role = program->process->role };

		for (uint32_t i = 0; i < (seconds * SAMPLES_A_SECOND - idle) * percent / 100; i++) {
			const unsigned int rank = draw_rank(
				machine->random, MEDIAN_STACK / 100.0 * percent, program->count);

			profile_add_time(profile, add_path(profile, program, rank, known, sample),
					 i % seconds, 1);
		}
	}
}

static void fill_waits(struct profile *profile, const struct machine *machine)
{
	unsigned int rank = 0;

	profile->unit = WEIGHT_NS;
	for (const struct wait_group *wait = waits; wait < waits + G_N_ELEMENTS(waits); wait++) {
		const struct frame *known[2 * KNOWN_FUNCTIONS] = {};
		const double steps = wait->threads / wait->stacks * NS_PER_S / WAIT_STEP_NS;

		for (unsigned int i = 0; i < wait->stacks; i++, rank++)
			for (uint32_t second = 0; second < profile->seconds; second++) {
				const uint32_t ns =
					WAIT_STEP_NS *
					(uint32_t)(steps *
						   g_rand_double_range(machine->random, 0.7, 1.3));
				const struct stack sample = { .weight = ns,
							      .cpu_ns = NAN,
							      .cause = cause_names[wait->cause],
							      .role = wait->role };

				profile_add_time(profile,
						 add_path(profile,
							  &machine->programs[wait->process], rank,
							  known, sample),
						 second, ns);
			}
	}
}

/* For the seconds of one phase, cut as the recorder cuts them. */
static int add_pgbench_profiles(struct store *store, int64_t run_id, const struct machine *machine,
				int phase_seq, unsigned int from_s, unsigned int to_s)
{
	for (unsigned int at_s = from_s; at_s < to_s; at_s += PROFILE_CUT_SECONDS) {
		scoped(profile_free) struct profile *cpu = profile_new(), *off_cpu = profile_new();

		cpu->seconds = off_cpu->seconds = MIN(PROFILE_CUT_SECONDS, to_s - at_s);
		off_cpu->kind = PROFILE_WAITS;
		fill_cpu_profile(cpu, machine);
		fill_waits(off_cpu, machine);
		TRY(store_profile_add(store, run_id, phase_seq, at_s * NS_PER_S, cpu));
		TRY(store_profile_add(store, run_id, phase_seq, at_s * NS_PER_S, off_cpu));
	}
	return 0;
}

static void add_steady(struct machine *machine, const struct metric *metric, const char *scope,
		       const char *label, double mean)
{
	add_stream(machine, &(struct series){ metric, scope, NO_NODE, label }, mean, 1);
	g_array_index(machine->streams, struct stream, machine->streams->len - 1).follows_load =
		false;
}

/* Of the first `count` processes. */
static void add_account(struct machine *machine, const char *scope, unsigned int count)
{
	/* CPU time, faults, bytes read and written, switches, and resident and swapped memory. */
	static const double usage[] = { 7e8, 500, 0, 0, 2e7, 2e4, 5e3, 2e8, 0 };
	double threads[CAUSES] = { [CAUSE_USER] = 0.35 * count,
				   [CAUSE_KERNEL] = 0.34 * count,
				   [CAUSE_FAULT] = 0.01 * count };

	for (size_t i = 0; i < G_N_ELEMENTS(usage); i++) {
		add_steady(machine, &workload_metrics[i], scope, "", usage[i] * count);
		for (unsigned int p = 0; p < count; p++)
			add_steady(machine, &workload_metrics[i], scope, processes[p].comm,
				   usage[i]);
	}
	for (const struct wait_group *wait = waits; wait < waits + G_N_ELEMENTS(waits); wait++)
		if (wait->process < count)
			threads[g_str_has_suffix(wait->role, ".idle") ? CAUSE_IDLE : wait->cause] +=
				wait->threads;
	for_each_cause(cause)
		add_steady(machine, cause_metric(cause), scope, "", threads[cause] * NS_PER_S);
}

static void add_pgbench_series(struct machine *machine)
{
	static const struct metric neighbours = { METRIC_NEIGHBOURS_CPU, METRIC_COUNTER, "ns" },
				   kernel = { METRIC_KERNEL_THREADS_CPU, METRIC_COUNTER, "ns" };

	add_account(machine, SCOPE_SERVER, 1);
	add_account(machine, SCOPE_WORKLOAD, 2);
	add_steady(machine, &kernel, SCOPE_SYSTEM, "", 6e7);
	add_steady(machine, &kernel, SCOPE_SYSTEM, "kworker", 6e7);
	add_steady(machine, &neighbours, SCOPE_SYSTEM, "", 1e8);
	for (unsigned int i = 0; i < NEIGHBOURS; i++)
		add_steady(machine, &neighbours, SCOPE_SYSTEM, text_phrase("neighbour%u", i),
			   i ? 0 : 1e8);
}

static int add_samples(struct store *store, int64_t run_id, struct machine *machine, double load,
		       double tps)
{
	static const struct metric progress = { "progress.tps", METRIC_GAUGE, "tps" };
	static const struct event oom = {
		.kind = "oom",
		.detail =
			"{\"victim\":\"postgres\",\"pid\":4242,\"rss_bytes\":734003200,"
			"\"cgroup\":\"/bench0\",\"constraint\":\"cgroup\",\"limit_cgroup\":\"/bench0\"}",
	};
	const unsigned int warm = options.samples / 4;
	scoped(tick_free) struct tick *tick = tick_new();

	for (unsigned int n = 0; n <= options.samples; n++) {
		put_values(machine, load * (n <= warm ? 0.3 : 1) *
					    (n && n == options.spike ? SPIKE_FACTOR : 1));
		if (options.every_kind)
			put_sampled(machine->sampler, n);
		if (n && n == options.oom)
			sampler_event(machine->sampler, &oom);
		sampler_finish(machine->sampler, (n + 1) * NS_PER_S, tick);
		TRY(store_tick_add(store, run_id, tick, NULL));
		if (n && n % 5 == 0)
			TRY(store_point_add(
				store, run_id,
				&(struct series){ &progress, SCOPE_SYSTEM, NO_NODE, "" },
				n * NS_PER_S, 5 * NS_PER_S,
				tps * g_rand_double_range(machine->random, 0.9, 1.1)));
		if (n == warm)
			TRY(store_phase_next(store, run_id, "measure", 0));
		TRY(store_seal_next(store));
	}
	return 0;
}

static int start_run(struct store *store, unsigned int number, int64_t *run_id)
{
	static const char *const probes[] = { "fault", "reclaim", "lru_lock", "oom" };
	const struct new_run run = {
		.name = options.name,
		.host = options.host,
		.kernel = "6.12.0-generated",
		.started = FIRST_START + number * (options.samples + 60.0),
		.interval_ns = NS_PER_S,
		.status = RUN_RECORDING,
		.first_phase = "warmup",
		.tags = options.tags,
	};

	TRY(store_run_add(store, &run, run_id));
	if (!options.tags)
		TRY(store_tag_set(store, *run_id, "variant", number % 2 ? "b" : "a"));
	TRY(store_environment_set(store, *run_id, "sysctl.vm.swappiness", "60"));
	for (size_t i = 0; i < G_N_ELEMENTS(probes); i++)
		TRY(store_probe_set(store, *run_id,
				    &(struct probe_status){ probes[i], PROBE_ON, "generated" }));
	return 0;
}

static int add_run(struct store *store, unsigned int number, GRand *random,
		   const struct program *programs)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	g_autoptr(GArray) streams = g_array_new(false, false, sizeof(struct stream));
	struct machine machine = { sampler, streams, random, programs };
	const double gain = 1 + (options.tags || number % 2 ? options.gain / 100 : 0);
	const double tps = 1000 * gain * g_rand_double_range(random, 0.99, 1.01);
	int64_t run_id = 0;

	add_scope(&machine, SCOPE_SYSTEM, SYSTEM);
	for (unsigned int i = 0; i < options.cgroups; i++) {
		g_autofree char *scope = g_strdup_printf(SCOPE_CGROUP_PREFIX "/bench%u", i);

		add_scope(&machine, scope, CGROUPS);
	}
	if (programs)
		add_pgbench_series(&machine);
	TRY(store_begin(store, false));
	TRY(start_run(store, number, &run_id));
	TRY(add_samples(store, run_id, &machine, 1 / gain, tps));
	TRY(store_result_add(store, run_id, LATEST_PHASE,
			     &(struct result){ "tps", tps, "tps", true }));
	if (options.every_kind) {
		for (enum profile_kind kind = 0; kind <= PROFILE_WAITS; kind++)
			TRY(add_profile(store, run_id, kind));
		TRY(store_import_note(store, run_id, "0123"));
	}
	if (programs) {
		TRY(add_pgbench_profiles(store, run_id, &machine, 1, 0, options.samples / 4));
		TRY(add_pgbench_profiles(store, run_id, &machine, 2, options.samples / 4,
					 options.samples));
	}
	if (!options.leave_open || number + 1 < options.runs)
		TRY(store_run_end(store, run_id, RUN_OK, 0));
	TRY(store_seal_all(store));
	return store_commit(store);
}

static int generate(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(options.seed);
	scoped(owner_free) struct owner *owner = owner_new();
	struct program programs[G_N_ELEMENTS(processes)];

	for (size_t p = 0; options.pgbench && p < G_N_ELEMENTS(processes); p++)
		programs[p] = program_new(owner, &processes[p], random);
	TRY(store_open(arguments[0], STORE_RECORD, &store));
	for (unsigned int i = 0; i < options.runs; i++)
		TRY(add_run(store, i, random, options.pgbench ? programs : NULL));
	return 0;
}

static int flag_double(const struct flag *flag, const char *text)
{
	return parse_double(text, flag->target);
}

static const struct flag flags[] = {
	FLAG("runs", "N", flag_uint, &options.runs, "runs, tagged variant=a and variant=b in turn"),
	FLAG("samples", "N", flag_uint, &options.samples, "samples of 1 s in each run"),
	FLAG("cgroups", "N", flag_uint, &options.cgroups, "busy cgroups, /bench0 and so on"),
	FLAG("gain", "PCT", flag_double, &options.gain,
	     "variant b, or any run with --tag, has this much more tps and less reclaim"),
	FLAG("spike", "N", flag_uint, &options.spike, "counters are 100 times as high in sample N"),
	FLAG("oom", "N", flag_uint, &options.oom, "an OOM kill in sample N"),
	FLAG("name", "NAME", flag_text, &options.name, "the runs' name"),
	FLAG("host", "NAME", flag_text, &options.host, "the runs' host"),
	FLAG("tag", "KEY=VALUE", flag_tag, &options.tags, "a tag, in place of variant"),
	FLAG("seed", "N", flag_uint, &options.seed, "the seed of the random values"),
	FLAG("every-kind", NULL, flag_switch, &options.every_kind,
	     "also a workload, sampled probes, and a profile of each kind"),
	FLAG("pgbench", NULL, flag_switch, &options.pgbench,
	     "also the account, profile and waits of pgbench and its server"),
	FLAG("leave-open", NULL, flag_switch, &options.leave_open,
	     "as if the recorder had been killed"),
	{},
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
	static const struct command command = {
		.name = "generate",
		.arguments = "DB",
		.description = "Adds invented runs to DB. The first quarter of each is the phase "
			       "warmup and the rest is measure, with the result tps.",
		.examples = "generate big.db --runs 120 --samples 2400 --gain 5",
		.flags = flags,
		.min_arguments = 1,
		.max_arguments = 1,
		.run = generate,
	};

	if (cli_run(&command, argv + 1) == 0)
		return 0;
	log_info("%s", error_text());
	return 1;
}
