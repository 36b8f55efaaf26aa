// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "record/protect.h"
#include "runner/readings/source.h"

#define GONE "the process that reads it has gone"

enum {
	TROUBLE_MAX_BYTES = 1024,
	END_WAIT_MS = 100,
};

static void end(int signal G_GNUC_UNUSED)
{
	reading_source_kill(); /* NOLINT(bugprone-signal-handler): it calls only kill() */
	wait(NULL);
	_exit(EXIT_SUCCESS);
}

static bool answer(const struct reading_spec *spec, int socket)
{
	scoped(numbers_clear) struct numbers numbers = numbers_new();
	g_autoptr(GString) text = g_string_new(NULL);

	reading_source_read(spec, &numbers);
	text_append_printable(text, numbers.first_trouble ?: "");
	g_string_truncate(text, TROUBLE_MAX_BYTES);
	for_each(const struct pair *, pair, numbers.pairs)
		g_string_append_printf(text, "\n%s:%s", pair->key, pair->value);
	return send(socket, text->str, text->len + 1, MSG_NOSIGNAL) > 0;
}

static _Noreturn void work(const struct reading_spec *spec, int socket, pid_t parent)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	sigset_t none;
	char request;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGTERM, end);
	signal(SIGCHLD, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
		_exit(EXIT_FAILURE);
	/* A command must not take the benchmark's input, or ask the terminal for a password. */
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	protect_from_oom_killer();
	protect_memory();
	while (recv(socket, &request, 1, 0) > 0 && answer(spec, socket))
		continue;
	_exit(EXIT_SUCCESS);
}

int reading_worker_start(const struct reading_spec *spec, struct reading_worker *worker)
{
	const pid_t parent = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	*worker = (struct reading_worker){ fork(), ends[0] };
	if (!worker->pid) {
		close(ends[0]);
		work(spec, ends[1], parent);
	}
	close_cleanup(&ends[1]);
	return worker->pid < 0 ? fail_errno("cannot start a process") : 0;
}

void reading_worker_stop(struct reading_worker *worker)
{
	struct pollfd end = { worker->socket };

	/* One that has gone may have been reaped, and its id given to another process. */
	if (worker->pid > 0 && poll(&end, 1, 0) == 0 && kill(worker->pid, SIGTERM) == 0 &&
	    poll(&end, 1, END_WAIT_MS) > 0)
		waitpid(worker->pid, NULL, 0);
	if (worker->pid)
		close(worker->socket);
	*worker = (struct reading_worker){};
}

int reading_worker_ask(const struct reading_worker *worker)
{
	return !worker->pid || send(worker->socket, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) < 0
		       ? fail(-EPIPE, GONE)
		       : 0;
}

int reading_worker_take(const struct reading_worker *worker, char ***answer)
{
	const ssize_t bytes = recv(worker->socket, NULL, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
	g_autofree char *text = NEW(char, MAX(bytes, 0) + 1);

	if (bytes <= 0 || recv(worker->socket, text, bytes, MSG_DONTWAIT) != bytes)
		return fail(-EPIPE, GONE);
	*answer = *text ? g_strsplit(text, "\n", -1) : g_strdupv((char *[]){ "", NULL });
	return 0;
}
