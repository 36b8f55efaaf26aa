// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes a small database of awkward runs whose figures are known by construction: names full of
 * markup, samples without a value, a gap, nested cgroups and profiles. usage: odd_runs DB
 *
 * Runs 1 to 3 have the tag side=old and runs 4 to 6 the other side. Each has 20 samples of 1 s; an
 * old run's second phase starts after 4 of them, and a new run's after 8.
 */
#include <math.h>

#include "base/text.h"
#include "invented.h"
#include "store/profile.h"

#define ODD "<script>alert(1)</script>a\"b'&amp;]]>\033[31m"
#define ODD_NAME "<script>alert(1)</script>a\"b'"

enum {
	RUNS = 6,
	NODES = 2,
	SAMPLES = 20,
	UNKNOWN_SAMPLE = 12, /* of the pages scanned */
};

struct made_run {
	struct store *store;
	struct sampler *sampler;
	int64_t id;
	bool is_new;
};

static struct track *track_of(const struct made_run *run, const char *scope, const char *name,
			      const char *unit)
{
	return sampler_track_whole(run->sampler, &(struct metric){ name, METRIC_COUNTER, unit },
				   scope);
}

/* /outer waits 1 ms itself, and holds a cgroup that waits 3 ms. */
static void put_waits(const struct made_run *run)
{
	static const struct {
		const char *scope;
		uint64_t ms;
	} waits[] = { { SCOPE_SYSTEM, 4 }, { "cgroup:/outer", 4 }, { "cgroup:/outer/" ODD, 3 } };
	static const struct metric histogram = { "lru_lock", METRIC_HISTOGRAM, "events" };

	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		const struct series bucket = { &histogram, waits[i].scope, NO_NODE,
					       "",	   1 << 17,	   1 << 18 };

		track_put(track_of(run, waits[i].scope, "lru_lock.wait_ns", "ns"),
			  waits[i].ms * NS_PER_MS);
		track_put(track_of(run, waits[i].scope, "lru_lock.contended", "events"),
			  waits[i].ms * 5);
		track_put(sampler_track(run->sampler, &bucket), waits[i].ms * 5);
	}
}

static void put_sample(const struct made_run *run, unsigned int n)
{
	static const struct metric generations = { "mglru.gen.anon", METRIC_GAUGE, "pages",
						   .label = "generation" };
	static const char *const labels[] = { "0", "1", "2" };
	struct track *scanned = track_of(run, SCOPE_SYSTEM, "vmstat.pgscan_anon", "pages");

	if (n == UNKNOWN_SAMPLE)
		track_put_unknown(scanned);
	else
		track_put(scanned, 100 * n);
	track_put(track_of(run, SCOPE_SYSTEM, "vmstat.pgscan_file", "pages"), 0);
	track_put(track_of(run, SCOPE_SYSTEM, "vmstat.pgfault", "events"), 0);
	track_put(track_of(run, SCOPE_SYSTEM, "vmstat.pswpout", "pages"), n > 8 ? 5000 : 0);
	track_put(track_of(run, SCOPE_SYSTEM, "vmstat.pswpin", "pages"), n > 17 ? 2000 : 0);
	for (int node = 0; node < NODES; node++)
		for (unsigned int i = 0; i < G_N_ELEMENTS(labels); i++)
			track_put(sampler_track(run->sampler,
						&(struct series){ &generations, SCOPE_SYSTEM, node,
								  labels[i] }),
				  1000 * (i + 1));
	put_waits(run);
}

static void add_stack(struct profile *profile, const char *function, double samples)
{
	const struct frame *frames[] = { profile_frame(profile, "bench", "main", false),
					 profile_frame(profile, "bench", function, false) };

	profile_add(profile,
		    &(struct stack){ SCOPE_SYSTEM, "bench", samples, samples * 10 * NS_PER_MS,
				     frames, G_N_ELEMENTS(frames) });
}

/*
 * Each second, `steady` takes 200 ms and the odd name 100 ms. The third function differs by side.
 */
static int add_profile(const struct made_run *run, unsigned int from_s)
{
	scoped(profile_free) struct profile *profile = profile_new();

	profile->seconds = SAMPLES - from_s;
	add_stack(profile, "steady", 20 * profile->seconds);
	add_stack(profile, ODD, 10 * profile->seconds);
	add_stack(profile, run->is_new ? "arrived" : "departed",
		  10 * profile->seconds + run->id % 3 - 1);
	return store_profile_add(run->store, run->id, 2, from_s * NS_PER_S, profile);
}

static int add_samples(const struct made_run *run)
{
	const unsigned int boundary = run->is_new ? 8 : 4;
	scoped(tick_free) struct tick *tick = tick_new();

	for (unsigned int n = 0; n <= SAMPLES; n++) {
		put_sample(run, n);
		sampler_finish(run->sampler, (n + 1) * NS_PER_S, tick);
		TRY(store_tick_add(run->store, run->id, tick, NULL));
		if (n == boundary)
			TRY(store_phase_next(run->store, run->id, ODD_NAME, 0));
	}
	return add_profile(run, boundary);
}

static int add_details(const struct made_run *run)
{
	static const char *const environment[][2] = {
		{ "cpu.model", ODD },
		{ "command", "./bench --password=secret-argument" },
		{ "kernel.cmdline", "root=secret-disk" },
	};
	static const struct probe_status absent = { "reclaim", PROBE_UNAVAILABLE, NULL,
						    "needs root" };
	const struct result score = { ODD_NAME, (run->is_new ? 110 : 100) + run->id % 3, "<b>",
				      true };
	g_autoptr(GString) kill = g_string_new("{\"pid\":7,\"rss_bytes\":1048576,\"victim\":");

	for (size_t i = 0; i < G_N_ELEMENTS(environment); i++)
		TRY(store_environment_set(run->store, run->id, environment[i][0],
					  environment[i][1]));
	TRY(store_environment_set(run->store, run->id, "watch.text:/etc/bench.conf",
				  run->is_new ? "secret-new\n" ODD "\n" : "secret-old\n"));
	TRY(store_environment_set(run->store, run->id, "watch.sha256:/etc/bench.conf",
				  run->is_new ? "1111" : "0000"));
	TRY(store_probe_set(run->store, run->id, &absent));
	TRY(store_result_add(run->store, run->id, LATEST_PHASE, &score));
	if (run->id != 1)
		return 0;
	text_append_json(kill, ODD);
	TRY(store_event_add(run->store, run->id, 2, 15 * NS_PER_S, "oom",
			    g_string_append_c(kill, '}')->str));
	for (int second = 9; second <= 10; second++)
		TRY(store_event_add(run->store, run->id, 2, second * NS_PER_S, "lost",
				    "{\"what\":\"cgroups\",\"count\":4}"));
	return store_event_add(run->store, run->id, 2, 7 * NS_PER_S, "gap",
			       "{\"reason\":\"stopped\",\"seconds\":1}");
}

static int add_run(struct store *store, unsigned int number)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	struct made_run run = { store, sampler, .is_new = number >= RUNS / 2 };
	const struct new_run opening = {
		.name = ODD_NAME,
		.host = "secret-host",
		.started = 1767225600.0 + 60 * number,
		.interval_ns = NS_PER_S,
		.status = RUN_RECORDING,
	};

	TRY(store_run_add(store, &opening, &run.id));
	TRY(store_tag_set(store, run.id, "side", run.is_new ? ODD_NAME : "old"));
	TRY(add_samples(&run));
	TRY(add_details(&run));
	return store_run_end(store, run.id, RUN_OK, 0);
}

int main(int argc, char **argv)
{
	return invent_main(argc, argv, RUNS, add_run);
}
