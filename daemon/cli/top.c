// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/top/top.h"

#include <unistd.h>

#include "analyse/redaction.h"
#include "cli/cli.h"
#include "report/top/terminal.h"

#define LEAST_REFRESH_NS (100 * NS_PER_MS)

static struct {
	uint64_t refresh_ns;
	unsigned int count;
} options = { .refresh_ns = NS_PER_S };

/* The file is open only while it is read: a reader that stayed would make the WAL grow. */
static int open_store(const char *path, struct store **store)
{
	static bool log_given_up;

	TRY(store_open_again(path, STORE_READ, &log_given_up, store));
	return common.redact ? redaction_apply(*store) : 0;
}

static int draw_once(const char *path)
{
	const struct top_screen screen = terminal_screen();
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) lines = NULL;

	TRY(open_store(path, &store));
	TRY(top_draw(store, &screen, &lines));
	terminal_show(lines);
	return 0;
}

static int watch(const char *path)
{
	struct terminal terminal;
	int result;

	TRY(terminal_open(&terminal));
	do
		result = draw_once(path);
	while (result == 0 && terminal_wait(&terminal, options.refresh_ns));
	terminal_close(&terminal);
	return result;
}

static int print_once(const char *path, struct top_cursor *cursor, unsigned int most)
{
	scoped(store_free) struct store *store = NULL;

	TRY(open_store(path, &store));
	TRY(top_print_lines(stdout, store, cursor, most));
	return fflush(stdout) ? fail_errno("can't write the output") : 0;
}

static int follow(const char *path)
{
	const unsigned int most = options.count ?: UINT_MAX;
	struct top_cursor cursor = {};

	for (;;) {
		TRY(print_once(path, &cursor, most));
		if (cursor.printed >= most)
			return 0;
		if (!cursor.recording) {
			log_info("nothing is being recorded into %s now", path);
			return 0;
		}
		g_usleep(options.refresh_ns / NS_PER_US);
	}
}

static int top(char **arguments G_GNUC_UNUSED)
{
	if (options.refresh_ns < LEAST_REFRESH_NS)
		return fail(-EUSAGE, "--refresh must be at least 100ms");

	const char *path = cli_db_path();
	const bool has_screen = isatty(STDOUT_FILENO) && g_strcmp0(getenv("TERM"), "dumb");

	return has_screen && !options.count ? watch(path) : follow(path);
}

static const struct flag flags[] = {
	FLAG("refresh", "DURATION", flag_duration, &options.refresh_ns,
	     "how often to read the database (default: 1s)"),
	FLAG("count", "N", flag_uint, &options.count, "print N samples as plain lines, and stop"),
	{ .include = redact_flag },
	{ .include = db_flag },
	{ .include = socket_flag },
	{},
};

const struct command top_command = {
	.name = "top",
	.summary = "watch reclaim, stalls and faults as they are recorded",
	.description =
		"Shows the current run and phase, sparklines of the latest samples, and the cgroups "
		"that suffer most. It only reads the database, so it adds no probes and lags by a "
		"few seconds. q quits.\n\n"
		"Into a pipe it prints a line for each sample, until the recording ends.",
	.examples = "reclaimscope top\nreclaimscope top --db bench.db | tee top.log",
	.flags = flags,
	.run = top,
};
