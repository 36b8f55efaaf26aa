// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/options.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

static void add_number(GPtrArray *pairs, const char *key, double value, const char *unit)
{
	pairs_add(pairs, key, format_text("%s%s", format_exact(value).text, unit).text);
}

static void add_list(GPtrArray *pairs, const char *key, const GPtrArray *items)
{
	g_autofree char *text = items ? text_list(items, items->len) : g_strdup("none");

	pairs_add(pairs, key, text);
}

static GPtrArray *data_settings(const struct record_options *options)
{
	const struct collect_options *collect = &options->collect;
	GPtrArray *pairs = pairs_new();

	add_number(pairs, "interval", (double)collect->interval_ns / NS_PER_S, "s");
	add_number(pairs, "profile-hz", options->profile_hz, "");
	if (options->profile_stack_kib)
		add_number(pairs, "profile-stack", options->profile_stack_kib, "");
	if (collect->budget > 0)
		add_number(pairs, "budget", round(collect->budget * 1e8) / 1e6, "%");
	else
		pairs_add(pairs, "budget", "off");
	add_list(pairs, "cgroup", collect->cgroup_globs);
	add_number(pairs, "cgroup-depth", collect->cgroup_depth, "");
	add_list(pairs, "disable-probe", collect->probes_off);
	pairs_add(pairs, "no-function-probes", collect->no_function_probes ? "yes" : "no");
	if (collect->functions)
		add_list(pairs, "time-function", collect->functions);
	add_number(pairs, "stall-threshold", (double)collect->stall_threshold_ns / NS_PER_MS, "ms");
	return pairs;
}

GPtrArray *record_settings(const struct record_options *options)
{
	GPtrArray *pairs = data_settings(options);

	if (!options->collect.functions)
		add_list(pairs, "time-function", NULL);
	add_number(pairs, "buffer-mib", options->buffer_mib, "");
	add_number(pairs, "keep-idle", (double)options->keep_idle_ns / NS_PER_S, "s");
	pairs_add(pairs, "prometheus-file", options->prometheus_file ?: "none");
	pairs_add(pairs, "root", *options->collect.root ? options->collect.root : "/");
	return pairs;
}

struct profiler_options record_profiler_options(const struct record_options *options)
{
	struct profiler_options profile = {
		.hz = options->profile_hz,
		.stack_kib = options->profile_stack_kib,
		.cgroup_depth = options->collect.cgroup_depth,
		.children_of = options->serves,
	};

	if (text_matches_any(options->collect.probes_off, PROFILE_PROBE_NAME))
		profile.hz = 0;
	return profile;
}

void record_environment(const struct record_options *options, GPtrArray *pairs)
{
	g_autoptr(GPtrArray) settings = data_settings(options);

	pairs_add(pairs, "recorder.version", VERSION);
	for_each(const struct pair *, setting, settings) {
		g_autofree char *key = g_strconcat("recorder.", setting->key, NULL);

		pairs_add(pairs, g_strdelimit(key, "-", '_'), setting->value);
	}
}
