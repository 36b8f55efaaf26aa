// SPDX-License-Identifier: GPL-2.0-or-later
/* The flags that `record`, `run` and `probes` share. */
#include "cli/control.h"
#include "collect/probes/function_names.h"
#include "collect/workload/plan.h"

enum {
	BUFFER_MAX_MIB = 4096
};

struct record_options cli_recording = RECORD_DEFAULTS;

static GPtrArray *given; /* the flags' names and values, as pairs */

/* Notes that the flag was given, and leaves the rest to the flag that is its target. */
static int flag_setting(const struct flag *flag, const char *text)
{
	const struct flag *inner = flag->target;

	if (!given)
		given = pairs_new();
	pairs_set(given, flag->name, text ?: "");
	return inner->parse(inner, text);
}

#define SETTING(name, value, parser, field, help)                                                  \
	FLAG(name, value, flag_setting,                                                            \
	     (&(struct flag){ .parse = (parser), .target = &cli_recording.field }), help)

static int flag_interval(const struct flag *flag, const char *text)
{
	const uint64_t *ns = flag->target;

	TRY(flag_duration(flag, text));
	if (*ns < INTERVAL_LEAST_NS || *ns > INTERVAL_MOST_NS)
		return fail(-EUSAGE, "%s is not between 10ms and 1h", text);
	return 0;
}

static int parse_within(const struct flag *flag, const char *text, unsigned int least,
			unsigned int most)
{
	const unsigned int *value = flag->target;

	TRY(flag_uint(flag, text));
	if (*value < least || *value > most)
		return fail(-EUSAGE, "%s is not between %u and %u", text, least, most);
	return 0;
}

static int flag_hz(const struct flag *flag, const char *text)
{
	return parse_within(flag, text, 0, PROFILE_MAX_HZ);
}

static int flag_stack(const struct flag *flag, const char *text)
{
	return parse_within(flag, text, 1, PROFILE_MAX_STACK_KIB);
}

static int flag_buffer(const struct flag *flag, const char *text)
{
	return parse_within(flag, text, 1, BUFFER_MAX_MIB);
}

static int flag_budget(const struct flag *flag, const char *text)
{
	double percent = 0;

	if (!streq(text, "off") &&
	    (parse_percent(text, &percent) < 0 || percent <= 0 || percent > 100))
		return fail(
			-EUSAGE,
			"'%s' is neither `off` nor a percentage above 0 and up to 100, such as 0.5%%",
			text);
	*(double *)flag->target = percent / 100;
	return 0;
}

static int flag_keep(const struct flag *flag, const char *text)
{
	uint64_t *ns = flag->target;

	*ns = 0;
	if (!streq(text, "forever") && (parse_duration(text, ns) < 0 || *ns < NS_PER_S))
		return fail(-EUSAGE,
			    "'%s' is neither `forever` nor a duration of 1s or more, such as 7d",
			    text);
	return 0;
}

static int flag_folder(const struct flag *flag, const char *text)
{
	if (!g_file_test(text, G_FILE_TEST_IS_DIR))
		return fail(-EUSAGE, "%s is not a folder", text);
	return flag_text(flag, text);
}

static int flag_function(const struct flag *flag, const char *text)
{
	return function_names_add(flag->target, text);
}

int flag_workload(const struct flag *flag, const char *text)
{
	return workload_globs_add(flag->target, text);
}

const struct flag probe_flags[] = {
	SETTING("profile-hz", "N", flag_hz, profile_hz,
		"CPU profile samples a second on each CPU; 0 for no profile (default: 49)"),
	SETTING("profile-stack", "KIB", flag_stack, profile_stack_kib,
		"how much of a thread's stack each sample unwinds, from 1 to 60 (default: 32, or less with many CPUs or samples)"),
	SETTING("budget", "PCT", flag_budget, collect.budget,
		"the share of the busiest CPU that the fault, lock and function probes may take; off ends sampling (default: 1%)"),
	SETTING("time-function", "NAME", flag_function, collect.functions,
		"count and time the calls of this kernel function; may be given 8 times"),
	SETTING("disable-probe", "GLOB", flag_list, collect.probes_off,
		"leave these probes off; may be repeated"),
	SETTING("no-function-probes", NULL, flag_switch, collect.no_function_probes,
		"use tracepoints alone, never fentry or kprobes"),
	SETTING("require-probe", "GLOB", flag_list, required_probes,
		"fail unless these probes work; may be repeated"),
	SETTING("root", "DIR", flag_folder, collect.root,
		"read the counters from DIR/proc and DIR/sys"),
	{},
};

const struct flag recording_flags[] = {
	SETTING("interval", "D", flag_interval, collect.interval_ns,
		"time between samples, from 10ms to 1h (default: 1s)"),
	SETTING("cgroup", "GLOB", flag_list, collect.cgroup_globs,
		"keep series only for these cgroups; may be repeated (default: all)"),
	SETTING("cgroup-depth", "N", flag_uint, collect.cgroup_depth,
		"deeper cgroups count in their ancestors (default: 4)"),
	SETTING("stall-threshold", "D", flag_duration, collect.stall_threshold_ns,
		"record each longer reclaim stall as an event (default: 10ms)"),
	{ .include = probe_flags },
	SETTING("prometheus-file", "FILE", flag_text, prometheus_file,
		"keep running totals in FILE, for node_exporter's textfile collector"),
	SETTING("buffer-mib", "N", flag_buffer, buffer_mib,
		"memory for samples while the database cannot be written (default: 16)"),
	SETTING("keep-idle", "D", flag_keep, keep_idle_ns,
		"how long `record` keeps its idle runs, or forever (default: 7d)"),
	{},
};

bool cli_recording_flags_given(void)
{
	return given;
}

void cli_warn_of_ignored_flags(const GPtrArray *status)
{
	g_autoptr(GPtrArray) wanted = record_settings(&cli_recording);

	for_each(const struct pair *, flag, given) {
		const char *ours = pairs_get(wanted, flag->key);
		const char *theirs = pairs_get(status, flag->key);

		if (ours && g_strcmp0(ours, theirs) != 0)
			log_warn(
				"--%s has no effect: this run goes through the service, whose setting is %s; name another file with --db to record alone",
				flag->key, theirs ?: "unknown");
	}
}
