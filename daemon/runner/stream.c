// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/stream.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "base/units.h"
#include "record/protect.h"
#include "record/recorder.h"

#define SLOW_READER_NS NS_PER_S

enum {
	READ_BYTES = 65536,
	TURN_MAX_BYTES = 128 << 10, /* more than a pipe or terminal holds, unless it was enlarged */
	READ_AHEAD_BYTES = 1 << 20,
	BLOCKED_MS = 100,
	CATCH_UP_MAX_BYTES = 1 << 20, /* the most that a pipe can hold */
	UNWRITTEN_MAX_BYTES = 8 << 20,
};

static bool open_terminal(struct stream *stream)
{
	scoped(close) int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	const char *name = master >= 0 && unlockpt(master) == 0 ? ptsname(master) : NULL;
	scoped(close) int slave = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
	struct termios modes;
	struct winsize size;
	struct stat status;

	if (slave < 0 || tcgetattr(slave, &modes) < 0 || fstat(slave, &status) < 0)
		return false;
	modes.c_oflag &= ~OPOST;
	if (tcsetattr(slave, TCSANOW, &modes) < 0)
		return false;
	if (ioctl(stream->to, TIOCGWINSZ, &size) == 0)
		ioctl(slave, TIOCSWINSZ, &size);
	stream->terminal = status.st_rdev;
	stream->from = g_steal_fd(&master);
	stream->command_end = g_steal_fd(&slave);
	return true;
}

int stream_open(struct stream *stream, int to, bool terminal, struct relay *relay,
		unsigned int copy)
{
	struct stat status;
	int ends[2];

	*stream = (struct stream){
		-1, -1, to, .unwritten = g_string_new(NULL), .relay = relay, .copy = copy
	};
	stream->to_file = fstat(to, &status) == 0 && S_ISREG(status.st_mode);
	if (!terminal || !open_terminal(stream)) {
		if (pipe2(ends, O_CLOEXEC) < 0)
			return fail_errno("cannot make a pipe");
		stream->from = ends[0];
		stream->command_end = ends[1];
	}
	fcntl(stream->from, F_SETFL, O_NONBLOCK);
	return 0;
}

static size_t unwritten_bytes(const struct stream *stream)
{
	return stream->unwritten ? stream->unwritten->len - stream->written : 0;
}

void stream_hang_up(struct stream *stream)
{
	close_cleanup(&stream->from);
	stream->from = -1;
}

/* Returns the number of bytes; 0 if there are none for now, or for ever. */
static size_t read_once(struct stream *stream, uint64_t since_ns)
{
	char buffer[READ_BYTES];
	const ssize_t bytes = stream->from < 0 ? 0 : read(stream->from, buffer, sizeof(buffer));

	if (bytes <= 0) {
		/* A pseudo-terminal ends with EIO. */
		if (bytes == 0 || errno != EAGAIN)
			stream_hang_up(stream);
		return 0;
	}
	if (!stream->failed)
		g_string_append_len(stream->unwritten, buffer, bytes);
	stream->owes_sigpipe |= stream->reader_gone;
	relay_feed(stream->relay, stream->copy,
		   stream->to == STDOUT_FILENO ? SCRAPE_STDOUT : SCRAPE_STDERR, buffer,
		   (size_t)bytes, since_ns);
	return (size_t)bytes;
}

static void read_up_to(struct stream *stream, size_t most_bytes, uint64_t since_ns)
{
	size_t bytes = 1;

	if (stream->paused_ns)
		since_ns = MIN(since_ns, stream->paused_ns);
	for (size_t total = 0; bytes && total <= most_bytes; total += bytes) {
		if (unwritten_bytes(stream) >= UNWRITTEN_MAX_BYTES)
			return;
		bytes = read_once(stream, since_ns);
	}
	stream->paused_ns = unwritten_bytes(stream) < READ_AHEAD_BYTES ? 0 : clock_ns();
}

/* With its reader gone the command gets SIGPIPE, as it would without us. A closed pipe sends it. */
static void give_up_writing(struct stream *stream)
{
	stream->failed = true;
	stream->reader_gone = errno == EPIPE;
	if (!stream->reader_gone)
		log_warn("the command's output is lost from here on: %s", g_strerror(errno));
	else if (!stream->terminal)
		stream_hang_up(stream);
}

/* Our output is shared, so it can't be made non-blocking. After POLLOUT, PIPE_BUF bytes fit. */
static void write_once(struct stream *stream)
{
	const size_t left = unwritten_bytes(stream);
	const ssize_t bytes = write(stream->to, stream->unwritten->str + stream->written,
				    stream->to_file ? left : MIN(left, PIPE_BUF));

	if (bytes < 0 && errno != EAGAIN && errno != EINTR)
		give_up_writing(stream);
	stream->written += (size_t)MAX(bytes, 0);
	if (stream->failed)
		stream->written = stream->unwritten->len;
	if (stream->written >= unwritten_bytes(stream)) {
		g_string_erase(stream->unwritten, 0, (ssize_t)stream->written);
		stream->written = 0;
	}
}

static bool is_writable(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ fd, POLLOUT }, 1, wait_ms) > 0;
}

void stream_pollfds(const struct stream *stream, struct pollfd watched[STREAM_POLLFDS])
{
	const bool reads = stream->unwritten && unwritten_bytes(stream) < READ_AHEAD_BYTES;

	watched[0] = (struct pollfd){ reads ? stream->from : -1, POLLIN };
	watched[1] = (struct pollfd){ unwritten_bytes(stream) ? stream->to : -1, POLLOUT };
}

void stream_advance(struct stream *stream, const struct pollfd watched[STREAM_POLLFDS],
		    uint64_t since_ns)
{
	if (watched[0].revents)
		read_up_to(stream, TURN_MAX_BYTES, since_ns);
	else if (watched[0].fd >= 0)
		stream->paused_ns = 0;
	/* The other stream may go to the same pipe, and have taken its last room since the poll. */
	if (watched[1].revents && is_writable(stream->to, 0))
		write_once(stream);
}

void stream_catch_up(struct stream *stream, uint64_t since_ns)
{
	if (stream->unwritten)
		read_up_to(stream, CATCH_UP_MAX_BYTES, since_ns);
}

static bool stop_is_pending(void)
{
	const sigset_t stops = recorder_stop_signals();
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &stops);
	return !sigisemptyset(&pending);
}

bool stream_await_writable(int fd, bool exits_now)
{
	while (!is_writable(fd, BLOCKED_MS))
		if (exits_now || stop_is_pending())
			return false;
	return true;
}

/* In a child: writes what is left, and then copies on until the input ends. */
static _Noreturn void become_copier(struct stream *stream)
{
	sigset_t none;

	protect_undo_in_child();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	dup2(stream->to, STDOUT_FILENO);
	if (stream->from >= 0)
		dup2(stream->from, STDIN_FILENO);
	/* The recorder ends only when every copy of the connection to it is closed. */
	if (syscall(SYS_close_range, STDERR_FILENO, ~0U, 0) < 0)
		for (int fd = STDERR_FILENO; fd < getdtablesize(); fd++)
			close(fd);
	stream->to = STDOUT_FILENO;
	while (stream->unwritten->len && stream_await_writable(stream->to, false))
		write_once(stream);
	if (stream->from >= 0) {
		fcntl(STDIN_FILENO, F_SETFL, 0);
		execlp("cat", "cat", NULL);
	}
	_exit(EXIT_SUCCESS);
}

void stream_close(struct stream *stream, bool exits_now)
{
	const uint64_t began_ns = clock_ns();

	if (!stream->unwritten)
		return;
	while (stream->unwritten->len && stream_await_writable(stream->to, exits_now)) {
		write_once(stream);
		if (clock_ns() - began_ns > SLOW_READER_NS && (exits_now || stop_is_pending()))
			break;
	}
	close_cleanup(&stream->command_end);
	if (stream->reader_gone)
		stream_hang_up(stream);
	if ((stream->from >= 0 || stream->unwritten->len) && fork() == 0)
		become_copier(stream);
	stream_hang_up(stream);
	g_string_free(g_steal_pointer(&stream->unwritten), true);
}
