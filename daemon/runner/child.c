// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/child.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/protect.h"
#include "runner/machine/setting.h"

struct inherited_state inherited_state_save(void)
{
	struct inherited_state saved = { .nice = getpriority(PRIO_PROCESS, 0) };

	sigprocmask(SIG_BLOCK, NULL, &saved.signal_mask);
	sigaction(SIGCHLD, NULL, &saved.on_child);
	getrlimit(RLIMIT_NOFILE, &saved.files);
	return saved;
}

static _Noreturn void become_command(const struct child_setup *setup, pid_t parent)
{
	const struct inherited_state *inherited = setup->inherited;

	if (setup->ends_with_us && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() != parent)
		_exit(EXIT_FAILURE);
	if (setup->cgroup_procs && setting_file_write(setup->cgroup_procs, "0") < 0) {
		log_info("%s", error_text());
		_exit(EXIT_NOT_EXECUTABLE);
	}
	protect_undo_in_child();
	setpriority(PRIO_PROCESS, 0, inherited->nice);
	sigaction(SIGCHLD, &inherited->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inherited->signal_mask, NULL);
	if (setup->stdout_fd >= 0)
		dup2(setup->stdout_fd, STDOUT_FILENO);
	if (setup->stderr_fd >= 0)
		dup2(setup->stderr_fd, STDERR_FILENO);
	setrlimit(RLIMIT_NOFILE, &inherited->files);
	environ = (char **)setup->environment;
	execvp(setup->command[0], setup->command);

	const int error = errno;

	log_info("cannot run %s: %s", setup->command[0], g_strerror(error));
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

int child_start(const struct child_setup *setup, struct process *child)
{
	const pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		return fail_errno("cannot start %s", setup->command[0]);
	if (pid == 0)
		become_command(setup, parent);
	if (!process_read(pid, child))
		*child = (struct process){ .pid = pid };
	return 0;
}

unsigned int child_signal(const struct process *child, pid_t spared, dev_t device, int signal)
{
	g_autoptr(GArray) pids = process_descendants(getpid(), child->started_ticks);
	unsigned int count = 0;

	/* All are chosen before any is signalled, so that no shell has time to start another. */
	for_each_value(pid_t, pid, pids)
		if (device && !process_uses_device(*pid, device))
			*pid = spared;
	for_each_value(const pid_t, pid, pids)
		count += *pid != spared && kill(*pid, signal) == 0;
	return count;
}

int child_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}
