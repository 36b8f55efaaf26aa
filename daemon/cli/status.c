// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/control.h"

static const struct {
	const char *name;
	bool numeric;
} columns[] = {
	{ "pid", true },
	{ "version" },
	{ "db" },
	{ "uptime_seconds", true },
	{ "run_id", true },
	{ "name" },
	{ "run_seconds", true },
	{ "phase" },
	{ "phase_seq", true },
	{ "phase_seconds", true },
	{ "holder_pid", true },
	{ "queued_bytes", true },
	{ "trouble" },
};

static double number_of(const GPtrArray *status, const char *key)
{
	double value;

	return parse_double(pairs_get(status, key) ?: "", &value) < 0 ? NAN : value;
}

static void print_for_programs(const GPtrArray *status)
{
	struct table *table = table_open(stdout, common.format, "");

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		table_column(table, columns[i].name);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		if (columns[i].numeric)
			table_real(table, number_of(status, columns[i].name));
		else
			table_text(table, pairs_get(status, columns[i].name));
	table_close(table);
}

static void G_GNUC_PRINTF(2, 3) print_line(const char *label, const char *format, ...)
{
	g_autofree char *text = FORMAT_ARGUMENTS(format);

	printf("%-9s %s\n", label, text_keep(text_printable(text)));
}

static const char *text_of(const GPtrArray *status, const char *key)
{
	return pairs_get(status, key) ?: "-";
}

static struct formatted time_of(const GPtrArray *status, const char *key)
{
	return format_ns(number_of(status, key) * NS_PER_S);
}

static void print_for_people(const GPtrArray *status)
{
	print_line("recorder", "reclaimscope %s, process %s, up for %s", text_of(status, "version"),
		   text_of(status, "pid"), time_of(status, "uptime_seconds").text);
	print_line("database", "%s", text_of(status, "db"));
	print_line("settings", "interval %s, profile-hz %s, budget %s", text_of(status, "interval"),
		   text_of(status, "profile-hz"), text_of(status, "budget"));
	if (pairs_get(status, "name")) {
		print_line("run", "%s (%s), for %s", text_of(status, "run_id"),
			   text_of(status, "name"), time_of(status, "run_seconds").text);
		print_line("phase", "%s (%s), for %s", text_of(status, "phase_seq"),
			   text_of(status, "phase"), time_of(status, "phase_seconds").text);
	} else {
		print_line("run", "none");
	}
	if (pairs_get(status, "holder_pid"))
		print_line("held by", "`reclaimscope run`, process %s",
			   text_of(status, "holder_pid"));
	if (pairs_get(status, "trouble"))
		print_line("FAILING", "%s of data wait in memory: %s",
			   format_bytes(number_of(status, "queued_bytes")).text,
			   text_of(status, "trouble"));
}

static int run_status(char **arguments G_GNUC_UNUSED)
{
	scoped(client_free) struct client *client = NULL;
	g_autoptr(GPtrArray) status = NULL;

	TRY(cli_connect(&client));
	TRY(client_call(client, "status", &status));
	if (common.format == FORMAT_TABLE)
		print_for_people(status);
	else
		print_for_programs(status);
	return 0;
}

const struct command status_command = {
	.name = "status",
	.summary = "show what the recorder is doing",
	.description = "Shows the recorder's database, its open run and phase, and why it cannot "
		       "write, if it cannot. Exits with 1 if no recorder answers.",
	.examples = "reclaimscope status\n"
		    "reclaimscope status --format json",
	.flags = (const struct flag[]){ { .include = format_flag },
					{ .include = request_flags },
					{} },
	.run = run_status,
};
