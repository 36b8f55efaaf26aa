// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "control/socket.h"
#include "record/notify.h"
#include "record/protect.h"
#include "record/requests.h"

#define NEVER UINT64_MAX

enum watched {
	WATCH_TIMER,
	WATCH_SIGNALS,
	WATCH_NOTICES,
	WATCH_CONTROL,
	WATCHED
};

struct recorder {
	const struct record_options *options;
	struct recording *recording;
	struct requests *requests;
	struct server *server;
	const struct connection *served_client; /* the client that it works for, or NULL */
	bool has_socket;
	int timer;
	int signals;
	uint64_t timer_ns;
	uint64_t end_ns;
	uint64_t watchdog_every_ns;
	uint64_t watchdog_due_ns;
	bool done;
};

sigset_t recorder_stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

static void on_request(struct connection *connection, const GString *line, struct reply *reply,
		       void *context)
{
	const struct recorder *recorder = context;

	requests_handle(recorder->requests, connection, line, reply);
}

static void on_hangup(struct connection *connection, void *context)
{
	struct recorder *recorder = context;

	requests_hang_up(recorder->requests, connection);
	recorder->done |= connection == recorder->served_client;
}

/* Sets *listener to a descriptor, unless there is to be no socket. */
static int open_socket(const struct record_options *options, int *listener)
{
	if (!options->socket)
		return 0;

	g_autofree char *folder = g_path_get_dirname(options->socket);

	if (options->socket_optional && mkdir(folder, 0755) == 0)
		chmod(folder, 0755);
	if (options->socket_optional && access(folder, W_OK) < 0) {
		log_warn(
			"markers cannot reach this recorder, since %s cannot be made; name another socket with --socket",
			options->socket);
		return 0;
	}
	*listener = socket_listen_for_group(options->socket);
	return MIN(*listener, 0);
}

static int open_control(struct recorder *recorder, int client_fd)
{
	const struct server_handlers handlers = { on_request, on_hangup, recorder };
	int listener = -1;

	TRY(open_socket(recorder->options, &listener));
	recorder->has_socket = listener >= 0;
	TRY(server_open(listener, &handlers, &recorder->server));
	if (client_fd < 0)
		return 0;

	struct connection *served_client = server_adopt(recorder->server, client_fd);

	if (!served_client)
		return fail(-EIO, "cannot serve the connection to `run`");
	connection_keep(served_client);
	recorder->served_client = served_client;
	return 0;
}

static int open_events(struct recorder *recorder)
{
	sigset_t signals = recorder_stop_signals();

	/* A file size limit or a closed log then fails a write, and does not end the process. */
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	if (recorder->options->serves)
		sigemptyset(&signals);
	recorder->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	recorder->timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
	if (recorder->signals < 0 || recorder->timer < 0)
		return fail_errno("cannot make a timer");
	return 0;
}

static void warn_of_missing_probes(const struct recording *recording)
{
	g_autoptr(GPtrArray) missing = g_ptr_array_new();

	for_each(const struct probe_status *, probe, recording->collector->probes)
		if (probe->state == PROBE_UNAVAILABLE)
			g_ptr_array_add(missing, (void *)probe->name);

	g_autofree char *list = text_list(missing, missing->len);

	if (missing->len && geteuid() != 0)
		log_warn(
			"not measured: %s\nroot adds the eBPF probes and the kernel's CPU profile; see `reclaimscope probes`",
			list);
}

static void warn_of_shared_swap(const struct record_options *options)
{
	g_autofree char *swap = protect_find_shared_swap(options->collect.root, options->db);

	if (swap)
		log_warn(
			"%s is on the same disk as the swap area %s, so markers will wait behind swapping and add to it; name a file on another disk with --db",
			options->db, swap);
}

static void announce(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;
	const struct open_run *run = &recorder->recording->run;

	warn_of_missing_probes(recorder->recording);
	warn_of_shared_swap(options);
	if (options->serves)
		return;
	if (run->origin == ORIGIN_BEGIN)
		log_info("going on with run %" PRId64 " (%s) in phase %s", (int64_t)run->handle->id,
			 run->name, run->phase);
	log_info("recording into %s%s%s", options->db,
		 recorder->has_socket ? ", listening on " : "",
		 recorder->has_socket ? options->socket : "");
	if (notify_send("READY=1") < 0)
		log_warn("%s", error_text());
	recorder->watchdog_every_ns = notify_watchdog_ns() / 3;
	if (recorder->watchdog_every_ns)
		recorder->watchdog_due_ns = 0;
	if (options->duration_ns)
		recorder->end_ns = run->phase_started_ns + options->duration_ns;
}

static int recorder_open(struct recorder *recorder, int client_fd)
{
	protect_raise_limits();
	protect_from_oom_killer();
	TRY(open_events(recorder));
	TRY(open_control(recorder, client_fd));
	TRY(recording_open(recorder->options, &recorder->recording));
	recorder->requests = requests_new(recorder->recording);
	protect_memory();
	protect_priority();
	announce(recorder);
	return 0;
}

static void recorder_close(struct recorder *recorder)
{
	/* The socket is removed last, so whoever sees it gone finds the database closed. */
	requests_free(recorder->requests);
	recording_free(recorder->recording);
	if (recorder->has_socket)
		unlink(recorder->options->socket);
	server_free(recorder->server);
	close_cleanup(&recorder->timer);
	close_cleanup(&recorder->signals);
}
#define recorder_close_cleanup recorder_close

static void do_what_is_due(struct recorder *recorder)
{
	const uint64_t now_ns = clock_ns();

	if (now_ns >= recorder->end_ns) {
		recorder->done = true;
		return;
	}
	recording_advance(recorder->recording);
	if (now_ns >= recorder->watchdog_due_ns) {
		notify_send("WATCHDOG=1");
		recorder->watchdog_due_ns = now_ns + recorder->watchdog_every_ns;
	}
}

/* Setting the timer also clears an expiry, so it is never read. */
static void set_timer(struct recorder *recorder, bool expired)
{
	const uint64_t own_ns = MIN(recorder->end_ns, recorder->watchdog_due_ns);
	const uint64_t due_ns = MAX(MIN(recording_due_ns(recorder->recording), own_ns), 1);
	const struct itimerspec time = { .it_value = { (time_t)(due_ns / NS_PER_S),
						       (long)(due_ns % NS_PER_S) } };

	if (expired || due_ns != recorder->timer_ns)
		timerfd_settime(recorder->timer, TFD_TIMER_ABSTIME, &time, NULL);
	recorder->timer_ns = due_ns;
}

/* Once its database is moved, deleted or replaced, a recorder stops when no benchmark needs it. */
static bool must_stop_early(const struct recorder *recorder)
{
	return db_writer_is_moved(recorder->recording->writer) && !recorder->served_client &&
	       !recording_has_benchmark(recorder->recording) &&
	       !requests_are_held(recorder->requests);
}

/* Each turn does little, and a sample that is due comes first. */
static int loop(struct recorder *recorder)
{
	struct pollfd watched[WATCHED] = {
		[WATCH_TIMER] = { recorder->timer, POLLIN },
		[WATCH_SIGNALS] = { recorder->signals, POLLIN },
		[WATCH_NOTICES] = { db_writer_notice_fd(recorder->recording->writer), POLLIN },
		[WATCH_CONTROL] = { server_fd(recorder->server), POLLIN },
	};

	while (!recorder->done) {
		set_timer(recorder, watched[WATCH_TIMER].revents);
		if (poll(watched, WATCHED, -1) < 0 && errno != EINTR)
			return fail_errno("cannot wait for the next sample");
		do_what_is_due(recorder);
		if (watched[WATCH_NOTICES].revents)
			requests_acknowledge(recorder->requests);
		if (watched[WATCH_CONTROL].revents)
			server_serve(recorder->server);
		recorder->done |= watched[WATCH_SIGNALS].revents != 0 || must_stop_early(recorder);
	}
	return 0;
}

int recorder_run(const struct record_options *options, int client_fd)
{
	scoped(recorder_close) struct recorder recorder = {
		.options = options,
		.timer = -1,
		.signals = -1,
		.end_ns = NEVER,
		.watchdog_due_ns = NEVER,
	};

	TRY(recorder_open(&recorder, client_fd));

	const int looped = loop(&recorder);

	if (!options->serves)
		notify_send("STOPPING=1");

	const int stopped = recording_stop(recorder.recording);

	requests_acknowledge(recorder.requests);
	return MIN(looped, stopped);
}
