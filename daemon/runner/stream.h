/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Passes one output of the command on to ours, unchanged, and feeds it to the relay on the way. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "runner/relay.h"

struct stream {
	int from;	 /* -1 once it has ended */
	int command_end; /* for the command's side; close it once the command has it */
	int to;
	dev_t terminal; /* the command's side, if that is a pseudo-terminal; else 0 */
	GString *unwritten;
	size_t written;	    /* how much of `unwritten` has gone out since it was last cut */
	uint64_t paused_ns; /* when reading stopped because too much is unwritten, or 0 */
	bool to_file;
	bool failed;
	bool reader_gone;  /* nobody reads our output any more */
	bool owes_sigpipe; /* the command has written to its terminal since; the caller sends it */
	struct relay *relay;
	unsigned int copy;
};

/*
 * Through a pipe, or a pseudo-terminal: programs that see one write each line at once, rather than
 * when a buffer is full.
 */
int stream_open(struct stream *stream, int to, bool terminal, struct relay *relay,
		unsigned int copy);

enum {
	STREAM_POLLFDS = 2
};
/* What to wait for. While our output stays blocked, so does the command's. */
void stream_pollfds(const struct stream *stream, struct pollfd watched[STREAM_POLLFDS]);
/* Reads and writes what is ready, and may have been so from `since_ns` on. */
void stream_advance(struct stream *stream, const struct pollfd watched[STREAM_POLLFDS],
		    uint64_t since_ns);
/* Reads what the command has written so far, without waiting for anything. */
void stream_catch_up(struct stream *stream, uint64_t since_ns);
/* Ends the input, so that the command's further writes fail. */
void stream_hang_up(struct stream *stream);
/*
 * Writes the rest. A copier process takes over what stream_await_writable() gives up on, and stays
 * with any process that the command left behind, so that it isn't killed by SIGPIPE. Accepts a
 * zeroed stream.
 */
void stream_close(struct stream *stream, bool exits_now);

/*
 * Waits until a descriptor takes a short write. Once it has been blocked for a moment, this gives
 * up if `exits_now`, or if a signal to stop is pending.
 */
bool stream_await_writable(int fd, bool exits_now);
