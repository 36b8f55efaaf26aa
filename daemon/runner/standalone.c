// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/standalone.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/recorder.h"
#include "runner/child.h"

static _Noreturn void become_recorder(struct record_options options, int client_fd)
{
	const int null = open("/dev/null", O_RDWR);

	/* Out of reach of the terminal's signals, and no reason for a pipeline to stay open. */
	setsid();
	if (null > STDERR_FILENO) {
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
		close(null);
	}

	const int result = recorder_run(&options, client_fd);

	exit(result < 0 ? log_failure(result) : EXIT_SUCCESS);
}

int standalone_start(const struct record_options *options, struct client **client, pid_t *pid)
{
	struct record_options own = *options;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return fail_errno("cannot make a socket");
	own.serves = getpid();
	fflush(NULL);
	*pid = fork();
	if (*pid == 0) {
		close(ends[0]);
		become_recorder(own, ends[1]);
	}
	close_cleanup(&ends[1]);
	if (*pid < 0) {
		close_cleanup(&ends[0]);
		return fail_errno("cannot start the recorder");
	}
	*client = client_adopt(ends[0]);
	client_set_timeout(*client, CLIENT_NO_TIMEOUT);
	if (client_call(*client, "status", NULL) == 0)
		return 0;
	return standalone_stop(g_steal_pointer(client), *pid) ?: EXIT_FAILURE;
}

int standalone_stop(struct client *client, pid_t pid)
{
	int status = 0;

	client_free(client);
	/* One that died early has been reaped with the command's orphans. */
	if (waitpid(pid, &status, 0) < 0)
		return 0;
	if (WIFSIGNALED(status))
		log_warn("the recorder was killed by signal %d", WTERMSIG(status));
	return child_exit_status(status);
}
