// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/execution.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lists.h"
#include "collect/environment/environment.h"
#include "control/protocol.h"
#include "record/protect.h"
#include "record/recorder.h"
#include "runner/relay.h"
#include "runner/socket_folder.h"
#include "runner/stream.h"

#define NEVER UINT64_MAX
#define GRACE_NS (5 * NS_PER_S) /* from SIGTERM to SIGKILL */
#define GRACE_POLL_US 20000
/* The longest wait. If poll() returns later than that, this process was kept from running. */
#define WAKE_MS 200
/* If poll() returns this soon it didn't block, so the output may date from before the call. */
#define AT_ONCE_NS (10 * NS_PER_MS)

enum watched {
	WATCH_SIGNALS,
	WATCH_RELAY,
	WATCH_STREAMS = WATCH_RELAY + RELAY_POLLFDS
};

struct execution {
	const struct supervisor *supervisor;
	const struct execution_plan *benchmark;
	struct outcome *outcome;
	struct socket_folder folder;
	struct relay *relay;
	GArray *streams;  /* SCRAPE_STREAMS for each copy */
	GArray *children; /* struct process, for each copy that has started */
	unsigned int reaped;
	uint64_t started_ns;
	uint64_t deadline_ns; /* for the next signal that we send */
	uint64_t ended_ns;    /* 0 while the command runs */
	uint64_t polled_ns;   /* when poll() last returned */
	uint64_t since_ns;    /* the earliest time at which what it reported may have happened */
	int wait_status;      /* the first that is not 0 */
	int stop_signal;      /* that we were sent, or 0 */
	bool overran;
	bool has_failed; /* some copy, before it was told to end */
};

/* Copies run in cgroups of their own, whose limits the plan tells. */
static int send_environment(struct client *recorder, const struct execution_plan *benchmark)
{
	g_autoptr(GPtrArray) pairs = pairs_new();

	environment_of_process("", benchmark->described, pairs);
	for (unsigned int i = pairs->len; benchmark->copies && i-- > 0;)
		if (g_str_has_prefix(((struct pair *)pairs->pdata[i])->key,
				     ENVIRONMENT_PROCESS_LIMIT))
			g_ptr_array_remove_index(pairs, i);
	pairs_add_all(pairs, benchmark->environment);
	for_each(const char *, path, benchmark->watched_paths)
		TRY(environment_watch(path, pairs));
	return client_send_environment(recorder, pairs);
}

int execution_send_environment(struct client *recorder, GPtrArray *watched_paths)
{
	return send_environment(recorder,
				&(struct execution_plan){ .watched_paths = watched_paths });
}

int execution_plan_check(const struct execution_plan *benchmark)
{
	const struct relay_options patterns = { benchmark->result_patterns, benchmark->result_units,
						benchmark->mark_patterns };
	scoped(relay_free) struct relay *relay = NULL;

	if (benchmark->no_scrape && (patterns.result_patterns || patterns.mark_patterns))
		return fail(
			-EUSAGE,
			"--result-regex and --mark-on read the output, which --no-scrape forbids");
	TRY(relay_new(NULL, -1, &patterns, &relay));
	for_each(const char *, path, benchmark->watched_paths)
		if (access(path, R_OK) < 0)
			return fail_errno("cannot watch %s", path);
	return 0;
}

int supervisor_start(struct supervisor *supervisor)
{
	sigset_t signals = recorder_stop_signals();

	supervisor->inherited = inherited_state_save();
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&signals, SIGCHLD);
	supervisor->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (supervisor->signals < 0)
		return fail_errno("cannot watch for signals");
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* So that a timeout finds the command's orphans, and they may still send markers. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* Each copy has its pipes. */
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ supervisor->inherited.files.rlim_max,
						   supervisor->inherited.files.rlim_max });
	protect_from_oom_killer();
	protect_memory();
	return 0;
}

int supervisor_pending_stop(const struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	while (read(supervisor->signals, &info, sizeof(info)) > 0)
		if (info.ssi_signo != SIGCHLD)
			return (int)info.ssi_signo;
	return 0;
}

static void catch_up(void *context)
{
	const struct execution *execution = context;

	for_each_value(struct stream, stream, execution->streams)
		stream_catch_up(stream, execution->since_ns);
}

static unsigned int count_copies(const struct execution_plan *benchmark)
{
	return benchmark->copies ? benchmark->copies->len : 1;
}

static struct stream *streams_of(const struct execution *execution, unsigned int copy)
{
	return &g_array_index(execution->streams, struct stream, (size_t)copy * SCRAPE_STREAMS);
}

static int prepare(struct execution *execution)
{
	const struct execution_plan *benchmark = execution->benchmark;
	const struct relay_options options = { benchmark->result_patterns,
					       benchmark->result_units,
					       benchmark->mark_patterns,
					       catch_up,
					       execution,
					       execution->supervisor->protocol_level,
					       count_copies(benchmark),
					       execution->supervisor->readers };
	const int listener = socket_folder_open(&execution->folder);

	TRY(listener);
	TRY(relay_new(benchmark->is_unrecorded ? NULL : execution->supervisor->recorder, listener,
		      &options, &execution->relay));
	g_array_set_size(execution->streams, options.copies * SCRAPE_STREAMS);
	for (unsigned int copy = 0; !benchmark->no_scrape && copy < options.copies; copy++) {
		struct stream *streams = streams_of(execution, copy);

		TRY(stream_open(&streams[SCRAPE_STDOUT], STDOUT_FILENO,
				benchmark->mark_patterns || isatty(STDOUT_FILENO), execution->relay,
				copy));
		TRY(stream_open(&streams[SCRAPE_STDERR], STDERR_FILENO, false, execution->relay,
				copy));
	}
	return 0;
}

static int hold_recorder(const struct execution *execution)
{
	const struct execution_plan *benchmark = execution->benchmark;
	g_autoptr(GString) line = line_for_start(VERB_HOLD, benchmark->name, benchmark->first_phase,
						 benchmark->tags, benchmark->workload);

	TRY(send_environment(execution->supervisor->recorder, benchmark));
	return relay_hold(execution->relay, line);
}

/* 0 for none. */
static uint64_t time_limit_ns(const struct execution_plan *benchmark)
{
	return benchmark->timeout_ns && benchmark->duration_ns
		       ? MIN(benchmark->timeout_ns, benchmark->duration_ns)
		       : benchmark->timeout_ns + benchmark->duration_ns;
}

static int take_command_end(struct stream *stream)
{
	return stream->unwritten ? g_steal_fd(&stream->command_end) : -1;
}

static char **variables_of(const struct execution *execution, unsigned int copy)
{
	const struct execution_plan *benchmark = execution->benchmark;
	char **all = g_environ_setenv(socket_folder_environment(&execution->folder),
				      "RECLAIMSCOPE_REPETITION",
				      format_exact(benchmark->repetition).text, true);

	if (benchmark->copies)
		all = g_environ_setenv(all, "RECLAIMSCOPE_COPY", format_exact(copy + 1).text, true);
	for_each(const struct pair *, variable, benchmark->variables)
		all = g_environ_setenv(all, variable->key, variable->value, true);
	return all;
}

static int start_copy(struct execution *execution, unsigned int copy)
{
	const struct execution_plan *benchmark = execution->benchmark;
	const struct copy_plan plan =
		benchmark->copies ? g_array_index(benchmark->copies, struct copy_plan, copy)
				  : (struct copy_plan){ benchmark->command };
	g_auto(GStrv) variables = variables_of(execution, copy);
	scoped(close) int stdout_fd = take_command_end(streams_of(execution, copy) + SCRAPE_STDOUT);
	scoped(close) int stderr_fd = take_command_end(streams_of(execution, copy) + SCRAPE_STDERR);
	const struct child_setup setup = { plan.command,
					   variables,
					   stdout_fd,
					   stderr_fd,
					   &execution->supervisor->inherited,
					   plan.cgroup_procs,
					   benchmark->ends_with_us };
	struct process child;

	if (!copy)
		execution->started_ns = execution->polled_ns = clock_ns();
	TRY(child_start(&setup, &child));
	g_array_append_val(execution->children, child);
	relay_set_command(execution->relay, copy, &child);
	return 0;
}

static int start_command(struct execution *execution)
{
	const struct execution_plan *benchmark = execution->benchmark;

	for (unsigned int copy = 0; copy < count_copies(benchmark); copy++)
		TRY(start_copy(execution, copy));
	if (time_limit_ns(benchmark))
		execution->deadline_ns = execution->started_ns + time_limit_ns(benchmark);
	return 0;
}

/* The other copies began later, so this stands for all. */
static const struct process *first_child(const struct execution *execution)
{
	return &g_array_index(execution->children, struct process, 0);
}

static unsigned int signal_command(const struct execution *execution, int signal)
{
	return child_signal(first_child(execution), execution->supervisor->recorder_pid, 0, signal);
}

static void reap(struct execution *execution)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
		for_each_value(struct process, child, execution->children) {
			if (child->pid != pid)
				continue;
			child->pid = 0;
			execution->wait_status = execution->wait_status ?: status;
			execution->has_failed |= status && !execution->overran;
			if (++execution->reaped == execution->children->len)
				execution->ended_ns = clock_ns();
		}
}

static void take_signals(struct execution *execution)
{
	struct signalfd_siginfo info;

	while (read(execution->supervisor->signals, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		execution->stop_signal = (int)info.ssi_signo;
		relay_expect_end(execution->relay);
		/* The terminal sends its Ctrl-C to the command too. */
		if (info.ssi_code != SI_KERNEL || info.ssi_signo != SIGINT)
			signal_command(execution, execution->stop_signal);
	}
	reap(execution);
}

static void enforce_deadline(struct execution *execution)
{
	if (execution->ended_ns || clock_ns() < execution->deadline_ns)
		return;
	catch_up(execution);
	relay_expect_end(execution->relay);
	signal_command(execution, execution->overran ? SIGKILL : SIGTERM);
	signal_command(execution, SIGCONT);
	execution->overran = true;
	execution->deadline_ns = clock_ns() + GRACE_NS;
}

static int wait_ms(const struct execution *execution)
{
	const uint64_t now_ns = clock_ns();

	if (execution->deadline_ns <= now_ns)
		return 0;
	return (int)MIN((execution->deadline_ns - now_ns) / NS_PER_MS + 1, WAKE_MS);
}

static void await_events(struct execution *execution, struct pollfd *watched, size_t count)
{
	const uint64_t entered_ns = clock_ns();

	poll(watched, count, wait_ms(execution));

	const uint64_t now_ns = clock_ns();

	if (now_ns - entered_ns < AT_ONCE_NS)
		execution->since_ns = execution->polled_ns;
	else
		execution->since_ns = MIN(now_ns, entered_ns + WAKE_MS * NS_PER_MS);
	execution->polled_ns = now_ns;
}

/*
 * Our own output was closed. The command writes to a pseudo-terminal, which raises no SIGPIPE and
 * doesn't tell who wrote, so the signal is sent to each of its processes that has that terminal.
 */
static void break_pipe(const struct execution *execution, struct stream *stream)
{
	child_signal(first_child(execution), 0, stream->terminal, SIGPIPE);
	stream_hang_up(stream);
	stream->owes_sigpipe = false;
}

static void watch_command(struct execution *execution)
{
	const size_t streams = execution->streams->len,
		     count = WATCH_STREAMS + streams * STREAM_POLLFDS;
	g_autofree struct pollfd *watched = NEW(struct pollfd, count);
	struct pollfd *of_streams = watched + WATCH_STREAMS;

	watched[WATCH_SIGNALS] = (struct pollfd){ execution->supervisor->signals, POLLIN };
	while (!execution->ended_ns) {
		for (size_t i = 0; i < streams; i++)
			stream_pollfds(streams_of(execution, 0) + i,
				       of_streams + i * STREAM_POLLFDS);
		relay_pollfds(execution->relay, watched + WATCH_RELAY);
		await_events(execution, watched, count);
		if (watched[WATCH_SIGNALS].revents)
			take_signals(execution);
		for (size_t i = 0; i < streams; i++) {
			struct stream *stream = streams_of(execution, 0) + i;

			stream_advance(stream, of_streams + i * STREAM_POLLFDS,
				       execution->since_ns);
			if (stream->owes_sigpipe)
				break_pipe(execution, stream);
		}
		relay_advance(execution->relay, watched + WATCH_RELAY);
		enforce_deadline(execution);
	}
	catch_up(execution);
}

/* What a command that overran has started must not live on into the next run. */
static void end_stragglers(struct execution *execution)
{
	while (signal_command(execution, 0) && clock_ns() < execution->deadline_ns) {
		g_usleep(GRACE_POLL_US);
		reap(execution);
	}
	signal_command(execution, SIGKILL);
}

static void fill_outcome(const struct execution *execution, struct outcome *outcome)
{
	const uint64_t limit_ns = time_limit_ns(execution->benchmark);
	const bool overran = execution->overran && !execution->has_failed;
	struct formatted reason = {};

	outcome->seconds = (double)(execution->ended_ns - execution->started_ns) / NS_PER_S;
	outcome->exit_status = child_exit_status(execution->wait_status);
	if (execution->stop_signal) {
		reason = format_text(REASON_STOPPED, execution->stop_signal);
	} else if (overran && limit_ns == execution->benchmark->duration_ns) {
		outcome->exit_status = 0;
	} else if (overran) {
		outcome->exit_status = EXIT_TIMED_OUT;
		reason = format_text("timed out after %s", format_ns((double)limit_ns).text);
	} else if (WIFSIGNALED(execution->wait_status)) {
		reason = format_text("killed by signal %d", WTERMSIG(execution->wait_status));
	} else if (outcome->exit_status) {
		reason = format_text("exit status %d", outcome->exit_status);
	}
	g_strlcpy(outcome->reason, reason.text, sizeof(outcome->reason));
	outcome->status = execution->stop_signal ? RUN_INTERRUPTED
			  : *reason.text	 ? RUN_FAILED
						 : RUN_OK;
}

static int release_recorder(const struct execution *execution, struct outcome *outcome)
{
	g_autoptr(GString) line = g_string_new("release");
	g_autoptr(GPtrArray) answer = NULL;

	line_add_option(line, "status", run_status_names[outcome->status]);
	line_add_option(line, "reason", *outcome->reason ? outcome->reason : NULL);
	line_add_option(line, "elapsed", format_exact(outcome->seconds).text);
	TRY(relay_finish(execution->relay, line, execution->since_ns, &answer));
	outcome->run_id = g_ascii_strtoll(pairs_get(answer, "run_id") ?: "0", NULL, 10);
	outcome->late = g_ascii_strtoll(pairs_get(answer, "late") ?: "0", NULL, 10);
	outcome->results = relay_results(execution->relay);
	return 0;
}

static void execution_clear(struct execution *execution)
{
	socket_folder_close(&execution->folder);
	for_each_value(struct stream, stream, execution->streams)
		stream_close(stream, execution->outcome->exits_now);
	g_array_unref(execution->streams);
	g_array_unref(execution->children);
	relay_free(execution->relay);
}
#define execution_clear_cleanup execution_clear

int execution_run(const struct supervisor *supervisor, const struct execution_plan *benchmark,
		  struct outcome *outcome)
{
	scoped(execution_clear) struct execution execution = { supervisor,
							       benchmark,
							       outcome,
							       .streams = ARRAY_OF(struct stream),
							       .children = ARRAY_OF(struct process),
							       .deadline_ns = NEVER };

	*outcome = (struct outcome){};
	TRY(prepare(&execution));
	if (!benchmark->is_unrecorded)
		TRY(hold_recorder(&execution));
	TRY(start_command(&execution));
	watch_command(&execution);
	if (execution.overran) {
		end_stragglers(&execution);
		catch_up(&execution);
	}
	fill_outcome(&execution, outcome);
	outcome->exits_now = execution.stop_signal || (execution.overran && benchmark->is_last);
	return release_recorder(&execution, outcome);
}
