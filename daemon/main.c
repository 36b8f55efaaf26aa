// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/cli.h"
#include "symbols/reader/server.h"

static void print_overview(FILE *out)
{
	fputs("usage: reclaimscope COMMAND [FLAG]... [ARGUMENT]...\n\n"
	      "Records what memory management does during a benchmark, and compares runs.\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-14s%s\n", (*command)->name, (*command)->summary);
	fputs("\nExamples:\n"
	      "  sudo reclaimscope run --tag kernel=old --repeat 5 -- pgbench -T 60\n"
	      "  reclaimscope show\n"
	      "  reclaimscope compare --by kernel\n\n"
	      "`reclaimscope COMMAND --help` describes a command; --version prints the version.\n",
	      out);
}

static int find_command(const char *name, const struct command **found)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct command *const *command = commands; *command; command++) {
		*found = *command;
		if (streq((*command)->name, name))
			return 0;
		g_ptr_array_add(names, (void *)(*command)->name);
	}

	g_autofree char *list = text_list(names, names->len);

	return fail(-EUSAGE, "'%s' is not a command. The commands are: %s", name, list);
}

static int dispatch(char **words)
{
	const struct command *command = NULL;

	if (!words[0]) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (streq(words[0], "--version") || streq(words[0], "-V")) {
		puts("reclaimscope " VERSION);
		return 0;
	}
	if (!streq(words[0], "help") && !streq(words[0], "--help") && !streq(words[0], "-h")) {
		TRY(find_command(words[0], &command));
		return cli_run(command, words + 1);
	}
	if (!words[1]) {
		print_overview(stdout);
		return 0;
	}
	TRY(find_command(words[1], &command));
	cli_print_help(stdout, command);
	return 0;
}

/*
 * A standard descriptor that is closed would go to the next file that is opened, and messages with
 * it. Its stand-in is open in the other direction, so that using it still fails with EBADF.
 */
static int occupy_closed_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			return fail_errno(
				"descriptor %d is closed, and /dev/null cannot take its place", fd);
	return 0;
}

int main(int argc, char **argv)
{
	reader_serve_if_asked(argc, argv);

	int status = occupy_closed_descriptors() ?: dispatch(argc ? argv + 1 : argv);

	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = fail_errno("cannot write the output");
	return status < 0 ? log_failure(status) : status;
}
