// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes databases of invented runs, shaped like recordings of a busy machine. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/cli.h"
#include "store/profile.h"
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
	bool leave_open, every_kind;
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

static int add_run(struct store *store, unsigned int number, GRand *random)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	g_autoptr(GArray) streams = g_array_new(false, false, sizeof(struct stream));
	struct machine machine = { sampler, streams, random };
	const double gain = 1 + (options.tags || number % 2 ? options.gain / 100 : 0);
	const double tps = 1000 * gain * g_rand_double_range(random, 0.99, 1.01);
	int64_t run_id = 0;

	add_scope(&machine, SCOPE_SYSTEM, SYSTEM);
	for (unsigned int i = 0; i < options.cgroups; i++) {
		g_autofree char *scope = g_strdup_printf(SCOPE_CGROUP_PREFIX "/bench%u", i);

		add_scope(&machine, scope, CGROUPS);
	}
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
	if (!options.leave_open || number + 1 < options.runs)
		TRY(store_run_end(store, run_id, RUN_OK, 0));
	TRY(store_seal_all(store));
	return store_commit(store);
}

static int generate(char **arguments)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GRand) random = g_rand_new_with_seed(options.seed);

	TRY(store_open(arguments[0], STORE_RECORD, &store));
	for (unsigned int i = 0; i < options.runs; i++)
		TRY(add_run(store, i, random));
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
