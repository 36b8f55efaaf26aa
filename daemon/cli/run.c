// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>
#include <unistd.h>

#include "cli/control.h"
#include "collect/probe_list.h"
#include "control/protocol.h"
#include "control/socket.h"
#include "runner/execution.h"
#include "runner/standalone.h"
#include "runner/stream.h"

#define FALLBACK_NAME "run"
/* Storing a run's end waits for its profile's symbols, and perhaps for a disk that is swapping. */
#define ANSWER_TIMEOUT_NS (60 * NS_PER_S)

static struct execution_plan benchmark = { .repeat = 1 };
static bool interrupted;

static char *default_name(const char *program)
{
	char *name = g_path_get_basename(program);

	if (check_run_name(name) == 0)
		return name;
	g_free(name);
	return g_strdup(FALLBACK_NAME);
}

/* A command that can't start would only leave a run that means nothing. */
static int check_program(const char *program)
{
	g_autofree char *found = g_find_program_in_path(program);

	if (found || streq(program, "reclaimscope"))
		return 0;

	const bool exists = strchr(program, '/') && access(program, F_OK) == 0;

	log_info("cannot run %s: %s", program, exists ? "it is not executable" : "no such command");
	return exists ? EXIT_NOT_EXECUTABLE : EXIT_NOT_FOUND;
}

static void report(const struct outcome *outcome, unsigned int repetition, double all_seconds)
{
	g_autoptr(GString) line = g_string_new(NULL);

	if (benchmark.repeat > 1)
		g_string_append_printf(line, "[%u/%u] ", repetition, benchmark.repeat);
	if (outcome->run_id)
		g_string_append_printf(line, "run %" PRId64 " ", outcome->run_id);
	g_string_append_printf(line, "%s after %s", run_status_names[outcome->status],
			       format_ns(outcome->seconds * NS_PER_S).text);
	if (*outcome->reason)
		g_string_append_printf(line, " (%s)", outcome->reason);
	for_each(const struct pair *, result, outcome->results)
		g_string_append_printf(line, ", %s %s", result->key, result->value);
	if (repetition < benchmark.repeat && outcome->status != RUN_INTERRUPTED)
		g_string_append_printf(line, "; about %s to go",
				       format_ns(all_seconds / repetition *
						 (benchmark.repeat - repetition) * NS_PER_S)
					       .text);
	if (!stream_await_writable(STDERR_FILENO, outcome->exits_now))
		return;
	log_info("%s", line->str);
	if (outcome->late)
		log_warn(
			"%" PRId64
			" of the run's boundaries fell late, so its phases are not cut where they should be; see `reclaimscope show %" PRId64
			"`",
			outcome->late, outcome->run_id);
}

/* Returns the first exit status that is not 0. A failed run is data too, so the rest follow. */
static int repeat_benchmark(struct supervisor *supervisor)
{
	const uint64_t started_ns = clock_ns();
	int exit_status = 0;

	client_set_timeout(supervisor->recorder, ANSWER_TIMEOUT_NS);
	TRY(supervisor_start(supervisor));
	for (unsigned int repetition = 1; repetition <= benchmark.repeat; repetition++) {
		const int stop = supervisor_pending_stop(supervisor);
		struct outcome outcome;

		interrupted = stop;
		if (interrupted)
			return EXIT_SIGNAL_BASE + stop;
		if (execution_run(supervisor, &benchmark, repetition, &outcome) < 0) {
			log_info("%s", error_text());
			return exit_status ?: outcome.exit_status ?: EXIT_FAILURE;
		}
		report(&outcome, repetition, (double)(clock_ns() - started_ns) / NS_PER_S);
		g_ptr_array_unref(outcome.results);
		exit_status = exit_status ?: outcome.exit_status;
		interrupted = outcome.status == RUN_INTERRUPTED;
		if (interrupted)
			break;
	}
	return exit_status;
}

static int run_alone(bool socket_is_free)
{
	struct record_options options = cli_recording;
	struct supervisor supervisor = { .protocol_level = PROTOCOL_LEVEL };

	options.db = cli_own_db_path();
	options.socket = socket_is_free ? common.socket : NULL;
	if (streq(options.db, SYSTEM_DB))
		options.store_mode = STORE_SERVE;

	const int refusal =
		standalone_start(&options, &supervisor.recorder, &supervisor.recorder_pid);

	if (refusal)
		return refusal;
	log_info("recording into %s", options.db);

	const int exit_status = repeat_benchmark(&supervisor);
	const int recorder_status = standalone_stop(supervisor.recorder, supervisor.recorder_pid);

	return exit_status ?: recorder_status != 0;
}

static int run_through_service(struct client *service, const GPtrArray *status)
{
	g_autoptr(GPtrArray) probes = NULL;

	TRY(client_probes(service, &probes));
	TRY(probe_list_require(probes, cli_recording.required_probes));
	cli_warn_of_ignored_flags(status);
	cli_note_open_run(status);
	if (!pairs_get(status, "holder_pid"))
		log_info("recording through the service into %s", pairs_get(status, "db"));
	return repeat_benchmark(&(struct supervisor){
		service,
		.protocol_level = (int)strtol(pairs_get(status, "protocol") ?: "1", NULL, 10) });
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat x;
	struct stat y;

	return b && stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

static int choose_recorder(void)
{
	scoped(client_free) struct client *service = NULL;
	g_autoptr(GPtrArray) status = NULL;
	int error = client_open(cli_socket_path(), &service);

	if (!error)
		error = client_call(service, "status", &status);
	if (!error && (!cli_named_db() || is_same_file(cli_named_db(), pairs_get(status, "db"))))
		return run_through_service(service, status);
	if (!cli_named_db() && !socket_is_absent(error))
		return fail(error, "%s\nor name a file with --db to record without the service",
			    error_text());
	g_clear_pointer(&service, client_free);
	return run_alone(socket_is_absent(error));
}

/* A shell leaves its loop at Ctrl-C only if its child dies of the signal, rather than exits. */
static void die_of_interrupt(void)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	raise(SIGINT);
	sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

static int run_run(char **arguments)
{
	g_autofree char *name = default_name(arguments[0]);

	benchmark.command = arguments;
	benchmark.name = benchmark.name ?: name;
	TRY(check_run_name(benchmark.name));
	if (benchmark.first_phase)
		TRY(check_phase_name(benchmark.first_phase));
	if (!benchmark.repeat)
		return fail(-EUSAGE, "--repeat: the least is 1");
	TRY(execution_plan_check(&benchmark));

	const int exit_status = check_program(arguments[0]) ?: choose_recorder();

	if (exit_status == EXIT_SIGNAL_BASE + SIGINT && interrupted)
		die_of_interrupt();
	return exit_status;
}

const struct command run_command = {
	.name = "run",
	.arguments = "-- COMMAND...",
	.summary = "record one run around a command",
	.description =
		"Runs the command, passes its output through, and exits with its status. It records "
		"through the service if that is up and no other --db is named, else by itself. Inside "
		"the command, `reclaimscope mark` starts a phase and `reclaimscope result` stores a "
		"score.\n\n"
		"Scores and progress lines of pgbench, sysbench, HammerDB and fio are read from the "
		"output. The elapsed time is always a result. A command that exits with another "
		"status than 0 leaves its run failed.",
	.examples =
		"sudo reclaimscope run --tag kernel=patched --repeat 5 -- pgbench -T 60 -P 1\n"
		"sudo reclaimscope run -- sh -c './load; reclaimscope mark measure; ./measure'\n"
		"reclaimscope run --result-regex 'ops=([0-9.]+) ops/s' --watch bench.conf -- ./bench",
	.flags =
		(const struct flag[]){
			FLAG("name", "NAME", flag_text, &benchmark.name,
			     "the run's name (default: the command's)"),
			FLAG("tag", "KEY=VALUE", flag_tag, &benchmark.tags,
			     "tag the run; may be repeated"),
			FLAG("phase", "PHASE", flag_text, &benchmark.first_phase,
			     "the name of the first phase (default: " FIRST_PHASE_NAME ")"),
			FLAG("repeat", "N", flag_uint, &benchmark.repeat,
			     "run the command N times, as N runs"),
			WORKLOAD_FLAG(
				&benchmark.workload,
				"(default: the command, and the local servers that it connects to)"),
			FLAG("watch", "PATH", flag_list, &benchmark.watched_paths,
			     "note this file or folder, so that `compare` names what changed in it; may be repeated"),
			FLAG("result-regex", "NAME=RE", flag_list, &benchmark.result_patterns,
			     "read a result from the output: the first group of RE; NAME:lower if lower is better; may be repeated"),
			FLAG("result-unit", "NAME=UNIT", flag_list, &benchmark.result_units,
			     "the unit of such a result, as in ops=1/s, rows=count or build=s; may be repeated"),
			FLAG("mark-on", "PHASE=RE", flag_list, &benchmark.mark_patterns,
			     "start a phase at each line of output that matches; may be repeated"),
			FLAG("no-scrape", NULL, flag_switch, &benchmark.no_scrape,
			     "let the command write straight to our output, and read nothing from it"),
			FLAG("timeout", "D", flag_duration, &benchmark.timeout_ns,
			     "end the command after this long; the run has failed, and the exit status is 124"),
			FLAG("duration", "D", flag_duration, &benchmark.duration_ns,
			     "end the command after this long, and count that as success"),
			{ .include = recording_flags },
			{ .include = db_flag },
			{ .include = socket_flag },
			{},
		},
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.takes_command = true,
	.run = run_run,
};
