/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Serves lines on stream sockets without ever blocking, in bounded memory. A client may send many
 * requests ahead; each gets one reply, in order, which may be given later. For one thread.
 */
#pragma once

#include <sys/socket.h>

#include "base/base.h"

struct server;
struct connection;
struct reply;

struct server_handlers {
	/* Gets a line without its newline, and must finish `reply`, now or later. */
	void (*request)(struct connection *connection, const GString *line, struct reply *reply,
			void *context);
	/* The client will send no more. May be NULL. */
	void (*hangup)(struct connection *connection, void *context);
	void *context;
};

/* Takes over `listener`, which may be -1. */
int server_open(int listener, const struct server_handlers *handlers, struct server **server);
/* Calls no handler. Replies that are not finished yet stay valid, and go nowhere. Accepts NULL. */
void server_free(struct server *server);
/* Takes over a connected descriptor. NULL if it can't be served. */
struct connection *server_adopt(struct server *server, int fd);

/* A descriptor that polls readable while server_serve() has work. */
int server_fd(const struct server *server);
/* Does a short, bounded amount of that work. Returns whether there was any. */
bool server_serve(struct server *server);

const struct ucred *connection_peer(const struct connection *connection);
/* When there are too many clients, the one silent longest is dropped. This exempts a client. */
void connection_keep(struct connection *connection);

/* Sends a line that answers nothing, without waiting for the replies that are owed. */
void connection_tell(struct connection *connection, const char *line);

/* Sends a line that is not the reply's last. */
void reply_line(struct reply *reply, const char *line);
/* Each sends the last line, after which the reply is gone. */
void reply_finish(struct reply *reply, const char *line);
void reply_fail(struct reply *reply, const char *message);
