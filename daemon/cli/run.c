// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>
#include <unistd.h>

#include "cli/control.h"
#include "cli/experiment.h"
#include "collect/probe_list.h"
#include "control/protocol.h"
#include "control/socket.h"
#include "runner/experiment/placeholders.h"
#include "runner/machine/changes.h"
#include "runner/standalone.h"

#define FALLBACK_NAME "run"
/* The recorder of a killed `run` still names its profile's functions, and stores its run. */
#define OLD_RECORDER_NS (60 * NS_PER_S)

enum {
	OLD_RECORDER_POLL_US = 50000
};

static GArray *reading_specs;	/* or NULL */
static struct readers *readers; /* of those */

static int flag_reading(const struct flag *flag, const char *text)
{
	return reading_specs_add(&reading_specs, text,
				 (struct reading_spec){ .is_command = streq(flag->name, "sample"),
							.is_gauge = streq(flag->name, "gauge") });
}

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

/* Unless --setup may make them. */
static int check_programs(const struct experiment *experiment)
{
	const char *program = cli_experiment.benchmark.command[0];

	if (cli_experiment.setup ||
	    (experiment->is_planned && placeholders_have(program, TAG_ROUND)) ||
	    (cli_experiment.copies && placeholders_have(program, KEY_COPY)))
		return 0;
	for_each(const struct cell *, cell, experiment->design.cells) {
		const int exit_status =
			check_program(text_keep(placeholders_fill(program, cell->values)));

		if (exit_status)
			return exit_status;
	}
	return 0;
}

static int conclude(const struct experiment *experiment, const char *db, int exit_status)
{
	if (!experiment->is_finished || !experiment->design.sides ||
	    cli_print_outcome(experiment, db) == 0)
		return exit_status;
	log_info("%s", error_text());
	return exit_status ?: EXIT_FAILURE;
}

static int run_alone(struct experiment *experiment, bool socket_is_free)
{
	struct record_options options = cli_recording;
	struct supervisor supervisor = { .protocol_level = PROTOCOL_LEVEL, .readers = readers };

	options.db = cli_own_db_path();
	options.socket = socket_is_free ? common.socket : NULL;
	if (streq(options.db, SYSTEM_DB))
		options.store_mode = STORE_SERVE;

	const int refusal =
		standalone_start(&options, &supervisor.recorder, &supervisor.recorder_pid);

	if (refusal)
		return refusal;
	log_info("recording into %s", options.db);

	const int exit_status = experiment_run(experiment, &supervisor, options.db);
	const int recorder_status = standalone_stop(supervisor.recorder, supervisor.recorder_pid);

	return conclude(experiment, options.db, exit_status ?: recorder_status != 0);
}

static int run_through_service(struct experiment *experiment, struct client *service,
			       const GPtrArray *status)
{
	g_autoptr(GPtrArray) probes = NULL;

	TRY(client_probes(service, &probes));
	TRY(probe_list_require(probes, cli_recording.required_probes));
	cli_warn_of_ignored_flags(status);
	cli_note_open_run(status);
	if (!pairs_get(status, "holder_pid"))
		log_info("recording through the service into %s", pairs_get(status, "db"));

	const char *db = pairs_get(status, "db") ?: SYSTEM_DB;
	struct supervisor supervisor = { service,
					 .protocol_level = (int)strtol(
						 pairs_get(status, "protocol") ?: "1", NULL, 10),
					 .readers = readers };

	if (readers && supervisor.protocol_level < PROTOCOL_LEVEL_READINGS)
		return fail(
			-EPROTONOSUPPORT,
			"the running service is too old for --counter, --gauge and --sample; restart it, or name another file with --db");

	return conclude(experiment, db, experiment_run(experiment, &supervisor, db));
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat x;
	struct stat y;

	return b && stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
	       x.st_ino == y.st_ino;
}

static bool records_our_file(const GPtrArray *status)
{
	return !cli_named_db() || is_same_file(cli_named_db(), pairs_get(status, "db"));
}

/* Whether a recorder that is no service has the file, or is just leaving the socket. */
static bool has_old_recorder(void)
{
	scoped(client_free) struct client *client = NULL;
	g_autoptr(GPtrArray) status = NULL;
	const int error =
		client_open(cli_socket_path(), &client) ?: client_call(client, "status", &status);

	if (!error && records_our_file(status))
		return pairs_get(status, "serves_pid");
	return (client && error && error != -ETIMEDOUT) || store_has_recorder(cli_own_db_path());
}

static int await_old_recorder(void)
{
	const uint64_t deadline_ns = clock_ns() + OLD_RECORDER_NS;

	for (bool is_first = true; has_old_recorder(); is_first = false) {
		if (is_first)
			log_info("waiting for another recorder to let go of the database");
		if (clock_ns() > deadline_ns)
			return fail(-EBUSY,
				    "it is still recording; stop it, or its `run`, and try again");
		g_usleep(OLD_RECORDER_POLL_US);
	}
	return 0;
}

static int choose_recorder(struct experiment *experiment)
{
	scoped(client_free) struct client *service = NULL;
	g_autoptr(GPtrArray) status = NULL;
	int error = client_open(cli_socket_path(), &service);

	if (!error)
		error = client_call(service, "status", &status);
	if (!error && records_our_file(status))
		return run_through_service(experiment, service, status);
	if (!cli_named_db() && !socket_is_absent(error))
		return fail(error, "%s\nor name a file with --db to record without the service",
			    error_text());
	g_clear_pointer(&service, client_free);
	return run_alone(experiment, socket_is_absent(error));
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

static int start(struct experiment *experiment)
{
	if (cli_dry_run)
		return cli_print_plan(experiment);
	if (experiment_changes_machine(experiment) && geteuid() != 0)
		return fail(
			-EPERM,
			"--set, --copies and --drop-caches change the machine, which takes root; use sudo");
	if (cli_experiment.resumes)
		TRY(await_old_recorder());
	changes_recover();
	if (reading_specs)
		TRY(readers_start(reading_specs, &readers));

	const int result = choose_recorder(experiment);

	g_clear_pointer(&readers, readers_free);
	return result;
}

static int run_run(char **arguments)
{
	struct execution_plan *benchmark = &cli_experiment.benchmark;
	scoped(experiment_clear) struct experiment experiment = {};

	benchmark->command = arguments;
	benchmark->name = benchmark->name ?: text_keep(default_name(arguments[0]));
	TRY(check_run_name(benchmark->name));
	if (benchmark->first_phase)
		TRY(check_phase_name(benchmark->first_phase));
	TRY(execution_plan_check(benchmark));
	TRY(experiment_init(&experiment, &cli_experiment));

	const int exit_status = check_programs(&experiment) ?: start(&experiment);

	if (exit_status == EXIT_SIGNAL_BASE + SIGINT && experiment.is_interrupted)
		die_of_interrupt();
	return exit_status;
}

const struct command run_command = {
	.name = "run",
	.arguments = "-- COMMAND...",
	.summary = "record a run around a command, or a whole experiment",
	.description =
		"Runs the command, passes its output through, and exits with its status. It records "
		"through the service if that is up and no other --db is named, else by itself. Inside "
		"the command, `reclaimscope mark` starts a phase and `reclaimscope result` stores a "
		"score.\n\n"
		"Scores of pgbench, sysbench, HammerDB, fio and many others are read from the "
		"output. The elapsed time is always a result. A command that exits with another "
		"status than 0 leaves its run failed.\n\n"
		"With --vary or --set it runs every combination of their values in each round, tries "
		"one that fails once more, and ends with the comparison. The first of these flags "
		"that has several values gives the sides, the baseline first.",
	.examples =
		"sudo reclaimscope run --tag kernel=patched --repeat 5 -- pgbench -T 60 -P 1\n"
		"sudo reclaimscope run --set mglru.enabled=off,on --vary n=8,64 -- pgbench -c {n} -T 60\n"
		"sudo reclaimscope run -- sh -c './load; reclaimscope mark measure; ./measure'\n"
		"reclaimscope run --result-regex 'ops=([0-9.]+) ops/s' --watch bench.conf -- ./bench",
	.flags =
		(const struct flag[]){
			FLAG("name", "NAME", flag_text, &cli_experiment.benchmark.name,
			     "the run's name (default: the command's)"),
			FLAG("tag", "KEY=VALUE", flag_tag, &cli_experiment.benchmark.tags,
			     "tag the run; may be repeated"),
			FLAG("phase", "PHASE", flag_text, &cli_experiment.benchmark.first_phase,
			     "the name of the first phase (default: " FIRST_PHASE_NAME ")"),
			{ .include = experiment_flags },
			WORKLOAD_FLAG(
				&cli_experiment.benchmark.workload,
				"(default: the command, and the local servers that it connects to)"),
			WATCH_FLAG(&cli_experiment.benchmark.watched_paths),
			FLAG("counter", "NAME=FILE", flag_reading, NULL,
			     "record the totals in a file or a glob of files, as user.NAME.KEY; may be repeated"),
			FLAG("gauge", "NAME=FILE", flag_reading, NULL,
			     "the same for levels; may be repeated"),
			FLAG("sample", "NAME=COMMAND", flag_reading, NULL,
			     "the same for the totals that a command prints; NAME:gauge for levels; may be repeated"),
			FLAG("result-regex", "NAME=RE", flag_list,
			     &cli_experiment.benchmark.result_patterns,
			     "read a result from the output: the first group of RE; NAME:lower if lower is better; may be repeated"),
			FLAG("result-unit", "NAME=UNIT", flag_list,
			     &cli_experiment.benchmark.result_units,
			     "the unit of such a result, as in ops=1/s, rows=count or build=s; may be repeated"),
			FLAG("mark-on", "PHASE=RE", flag_list,
			     &cli_experiment.benchmark.mark_patterns,
			     "start a phase at each line of output that matches; may be repeated"),
			FLAG("no-scrape", NULL, flag_switch, &cli_experiment.benchmark.no_scrape,
			     "let the command write straight to our output, and read nothing from it"),
			FLAG("timeout", "D", flag_duration, &cli_experiment.benchmark.timeout_ns,
			     "end the command after this long; the run has failed, and the exit status is 124"),
			FLAG("duration", "D", flag_duration, &cli_experiment.benchmark.duration_ns,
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
