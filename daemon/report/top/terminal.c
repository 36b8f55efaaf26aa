// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/top/terminal.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping of lines; and back. */
#define ENTER_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define LEAVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define CURSOR_HOME "\033[H"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"

static void enter(const struct terminal *terminal)
{
	struct termios modes = terminal->old_modes;

	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	modes.c_cc[VMIN] = 1;
	if (terminal->has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	fputs(ENTER_SCREEN, stdout);
}

static void leave(const struct terminal *terminal)
{
	fputs(LEAVE_SCREEN, stdout);
	fflush(stdout);
	if (terminal->has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal->old_modes);
}

int terminal_open(struct terminal *terminal)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
		sigaddset(&mask, taken[i]);
	terminal->signals = signalfd(-1, &mask, SFD_CLOEXEC);
	if (terminal->signals < 0)
		return fail_errno("can't watch for signals");
	sigprocmask(SIG_BLOCK, &mask, &terminal->old_mask);
	terminal->has_keys = tcgetattr(STDIN_FILENO, &terminal->old_modes) == 0;
	/* A screen that is written at once doesn't flicker. */
	setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
	enter(terminal);
	return 0;
}

void terminal_close(const struct terminal *terminal)
{
	leave(terminal);
	close(terminal->signals);
	sigprocmask(SIG_SETMASK, &terminal->old_mask, NULL);
}

static bool locale_is_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

struct top_screen terminal_screen(void)
{
	struct winsize size = {};

	/* A serial console reports no size. */
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct top_screen){ size.ws_col ?: 80, size.ws_row ?: 24, locale_is_utf8() };
}

void terminal_show(const GPtrArray *lines)
{
	const unsigned int rows = terminal_screen().rows;

	fputs(CURSOR_HOME, stdout);
	for (unsigned int i = 0; i < lines->len; i++)
		printf(ERASE_LINE "%s%s", (const char *)lines->pdata[i], i + 1 < rows ? "\n" : "");
	if (lines->len < rows)
		fputs(ERASE_BELOW, stdout);
	fflush(stdout);
}

static bool take_signal(const struct terminal *terminal)
{
	struct signalfd_siginfo signal;

	if (read(terminal->signals, &signal, sizeof(signal)) != sizeof(signal))
		return false;
	if (signal.ssi_signo != SIGTSTP)
		return signal.ssi_signo == SIGWINCH;
	leave(terminal);
	raise(SIGSTOP);
	enter(terminal);
	return true;
}

bool terminal_wait(const struct terminal *terminal, uint64_t ns)
{
	const struct timespec patience = { (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
	struct pollfd sources[] = { { terminal->signals, POLLIN },
				    { terminal->has_keys ? STDIN_FILENO : -1, POLLIN } };
	char key;

	if (ppoll(sources, G_N_ELEMENTS(sources), &patience, NULL) <= 0)
		return true;
	if (sources[0].revents)
		return take_signal(terminal);
	return read(STDIN_FILENO, &key, 1) == 1 && g_ascii_tolower(key) != 'q';
}
