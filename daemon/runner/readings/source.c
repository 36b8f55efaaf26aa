// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/source.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lists.h"
#include "base/thread.h"
#include "control/protocol.h"
#include "import/input.h"
#include "record/protect.h"
#include "runner/child.h"

#define WILDCARDS "*?["
#define COMMAND_LIMIT_NS (10 * NS_PER_S)

enum {
	LINES_MAX = 10 * READINGS_MAX,
	OUTPUT_MAX_BYTES = 1 << 20,
	/* `echo 5 >file` leaves it empty for a moment. */
	EMPTY_RETRIES = 4,
	EMPTY_RETRY_US = 5000,
	EXIT_POLL_US = 200,
};

static volatile sig_atomic_t command_group;

/* `name` stands for the path in messages. */
static int read_lines(const char *path, const char *name, const char *prefix,
		      struct numbers *numbers)
{
	scoped(input_free) struct input *input = NULL;
	char *line;
	int result;

	TRY(input_open(path, &input));
	while ((result = input_next(input, &line)) > 0) {
		const uint64_t number = input_line_number(input);

		if (number > LINES_MAX)
			return fail(-E2BIG, "%s has more than %d lines", name, LINES_MAX);
		if (numbers_add_line(numbers, prefix, line) == 0)
			continue;
		error_prefix("%s, line %" PRIu64, name, number);
		numbers_note_trouble(numbers);
	}
	return result;
}

/* `retries` are those that the whole reading has left. */
static void read_file(const char *path, const char *prefix, struct numbers *numbers, int *retries)
{
	int result;

	while ((result = read_lines(path, path, prefix, numbers)) == -ENODATA && (*retries)-- > 0)
		g_usleep(EMPTY_RETRY_US);
	if (result < 0)
		numbers_note_trouble(numbers);
}

/* The parts of a path for which the glob has a wildcard, with dots between them. */
static char *matched_parts(const char *glob, const char *path)
{
	g_auto(GStrv) patterns = g_strsplit(glob, "/", -1), parts = g_strsplit(path, "/", -1);
	GString *key = g_string_new(NULL);
	char **part = parts;

	for (char **pattern = patterns; *pattern; pattern++) {
		if (!**pattern)
			continue;
		while (*part && !**part)
			part++;
		if (*part && strpbrk(*pattern, WILDCARDS))
			g_string_append(g_string_append(key, key->len ? "." : ""), *part);
		part += *part != NULL;
	}
	return g_string_free(key, false);
}

/* A folder of sysfs has subfolders, and files that can only be written. */
static bool is_for_reading(const char *path)
{
	struct stat file;

	return stat(path, &file) < 0 || (!S_ISDIR(file.st_mode) && file.st_mode & 0444);
}

static int read_files(const char *glob, struct numbers *numbers)
{
	int retries = EMPTY_RETRIES;

	if (!strpbrk(glob, WILDCARDS) || access(glob, F_OK) == 0) {
		read_file(streq(glob, "-") ? "./-" : glob, "", numbers, &retries);
		return 0;
	}

	g_autoptr(GPtrArray) paths = file_glob("%s", glob);

	if (!paths->len)
		return fail(-ENOENT, "no file matches %s", glob);
	if (paths->len > READINGS_MAX)
		return fail(-E2BIG, "%u files match %s, and at most %d may", paths->len, glob,
			    READINGS_MAX);
	for_each(const char *, path, paths) {
		g_autofree char *prefix = matched_parts(glob, path);

		if (is_for_reading(path))
			read_file(path, prefix, numbers, &retries);
	}
	return 0;
}

static _Noreturn void become_command(const char *command, int output, int errors)
{
	setpgid(0, 0);
	protect_undo_in_child();
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execl("/bin/sh", "sh", "-c", command, NULL);
	_exit(EXIT_NOT_FOUND);
}

static int fail_overdue(void)
{
	return fail(-ETIMEDOUT, "the command was killed after %s",
		    format_ns(COMMAND_LIMIT_NS).text);
}

/* Reads both pipes to their ends. */
static int gather(struct pollfd pipes[2], GString *const texts[2], uint64_t deadline_ns)
{
	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		if (clock_ns() >= deadline_ns)
			return fail_overdue();
		thread_poll_until(pipes, 2, deadline_ns);
		for (size_t i = 0; i < 2; i++) {
			char buffer[BUFSIZ];
			const ssize_t bytes =
				pipes[i].revents ? read(pipes[i].fd, buffer, sizeof(buffer)) : -1;

			if (!bytes)
				pipes[i].fd = -1;
			if (g_string_append_len(texts[i], buffer, MAX(bytes, 0))->len >
			    OUTPUT_MAX_BYTES)
				return fail(-E2BIG, "the command prints more than %d MiB",
					    OUTPUT_MAX_BYTES >> 20);
		}
	}
	return 0;
}

/* Leaves it to be reaped, so that its group's id is not given out again before it is killed. */
static int await_exit(pid_t pid, uint64_t deadline_ns)
{
	for (unsigned long pause_us = EXIT_POLL_US;; pause_us += pause_us / 4) {
		siginfo_t info = {};

		if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid)
			return 0;
		if (clock_ns() >= deadline_ns)
			return fail_overdue();
		g_usleep(pause_us);
	}
}

static int run_command(const char *command, GString *output)
{
	const uint64_t deadline_ns = clock_ns() + COMMAND_LIMIT_NS;
	g_autoptr(GString) errors = g_string_new(NULL);
	int out[2] = { -1, -1 }, err[2] = { -1, -1 }, status = 0;
	const pid_t pid = pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0 ? -1 : fork();
	scoped(close) const int out_fd = out[0], err_fd = err[0];

	if (!pid)
		become_command(command, out[1], err[1]);
	close_cleanup(&out[1]);
	close_cleanup(&err[1]);
	if (pid < 0)
		return fail_errno("cannot start the command");
	setpgid(pid, pid);
	command_group = pid;

	const int result = gather((struct pollfd[]){ { out_fd, POLLIN }, { err_fd, POLLIN } },
				  (GString *[]){ output, errors }, deadline_ns)
				   ?: await_exit(pid, deadline_ns);

	reading_source_kill();
	command_group = 0;
	waitpid(pid, &status, 0);
	TRY(result);
	if (status)
		return fail(-EIO, "the command failed with exit status %d%s%.*s",
			    child_exit_status(status), errors->len ? ": " : "",
			    (int)MIN(strcspn(errors->str, "\n"), 200), errors->str);
	return output->str[strspn(output->str, " \t\r\n")]
		       ? 0
		       : fail(-ENODATA, "the command printed nothing");
}

/* Its output is read as a file is. */
static int read_command(const char *command, struct numbers *numbers)
{
	g_autoptr(GString) output = g_string_new(NULL);

	TRY(run_command(command, output));

	scoped(close) const int file = memfd_create("output", MFD_CLOEXEC);

	if (file < 0 || write(file, output->str, output->len) != (ssize_t)output->len)
		return fail_errno("cannot hold the command's output");
	return read_lines(format_text("/proc/self/fd/%d", file).text, "its output", "", numbers);
}

void reading_source_read(const struct reading_spec *spec, struct numbers *numbers)
{
	if ((spec->is_command ? read_command : read_files)(spec->source, numbers) < 0)
		numbers_note_trouble(numbers);
	if (numbers->pairs->len)
		return;
	error_set("it gives no numbers");
	numbers_note_trouble(numbers);
}

void reading_source_kill(void)
{
	if (command_group > 0)
		kill(-command_group, SIGKILL);
}
