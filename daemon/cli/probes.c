// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"
#include "collect/probe_list.h"
#include "record/protect.h"

enum {
	TEXT_WIDTH = 80
};

static bool local;

/* NULL if no recorder answers. */
static GPtrArray *ask_recorder(void)
{
	scoped(client_free) struct client *client = NULL;
	GPtrArray *probes = NULL;

	if (client_open(cli_socket_path(), &client) < 0 || client_probes(client, &probes) < 0)
		return NULL;
	log_info("these are the running recorder's probes; --local tries them anew");
	return probes;
}

/* Some probes learn their state from a sample. */
static GPtrArray *try_probes(void)
{
	protect_raise_limits();

	const struct profiler_options profile = record_profiler_options(&cli_recording);
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(collector_free) struct collector *collector =
		collector_open(sources, &cli_recording.collect, sampler);
	scoped(profiler_free) struct profiler *profiler = profiler_open(&profile);

	collector_sample(collector);
	collector_report(collector, profiler_status(profiler));
	return probe_list_copy(collector->probes);
}

/* Reasons are whole sentences, so on a terminal they follow the table. */
static void print_probes(const GPtrArray *probes)
{
	const bool reasons_follow = common.format == FORMAT_TABLE;
	struct table *table =
		table_open(stdout, common.format,
			   reasons_follow ? "name,status,method" : "name,status,method,reason");

	for_each(const struct probe_status *, probe, probes) {
		table_text(table, probe->name);
		table_text(table, probe_state_names[probe->state]);
		table_text(table, probe->method);
		if (!reasons_follow)
			table_text(table, probe->reason);
	}
	table_close(table);

	bool first = true;

	for_each(const struct probe_status *, probe, probes) {
		if (!reasons_follow || !probe->reason)
			continue;
		if (first)
			putchar('\n');
		first = false;
		print_wrapped(stdout, TEXT_WIDTH, 2, "%s: %s", probe->name, probe->reason);
	}
}

static int run_probes(char **arguments G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) probes = local || cli_recording_flags_given() ? NULL : ask_recorder();

	if (!probes)
		probes = try_probes();
	TRY(probe_list_check_names(probes, cli_recording.collect.probes_off));
	print_probes(probes);
	return probe_list_require(probes, cli_recording.required_probes);
}

const struct command probes_command = {
	.name = "probes",
	.summary = "show what this kernel lets us measure, and how to get the rest",
	.description =
		"Lists each probe with its status (on, sampled, off or unavailable), its method, and "
		"the reason for what it lacks. If a recorder is running, these are its probes. "
		"Otherwise, or with --local or a flag that chooses probes, each one is loaded and "
		"unloaded again.",
	.examples = "sudo reclaimscope probes\n"
		    "sudo reclaimscope probes --require-probe 'reclaim*' --format csv",
	.flags =
		(const struct flag[]){
			FLAG("local", NULL, flag_switch, &local, "do not ask a running recorder"),
			{ .include = probe_flags },
			{ .include = format_flag },
			{ .include = socket_flag },
			{},
		},
	.run = run_probes,
};
