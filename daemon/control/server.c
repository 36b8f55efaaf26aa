// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/server.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "control/protocol.h"

enum {
	CONNECTIONS_MAX = 128,
	REPLIES_MAX = 64, /* a client that is owed this many is not read from */
	/* The same for a kept client, whose markers must be read while its results wait. */
	KEPT_REPLIES_MAX = 16384,
	EVENTS_PER_TURN = 8,
	READ_BYTES = 16384,
};

struct reply {
	struct connection *connection; /* NULL once nobody can receive it */
	GString *unsent;
	bool finished;
};

struct connection {
	struct server *server;
	int fd;
	struct ucred peer;
	GString *line;
	GQueue replies;
	uint32_t events;     /* what epoll watches */
	bool hung_up;	     /* it sends no more */
	bool cannot_receive; /* it receives no more, but what it has sent still counts */
	bool kept;
};

struct server {
	int epoll;
	int listener;
	struct server_handlers handlers;
	GQueue connections; /* the one that has been silent longest is first */
};

static void reply_free(struct reply *reply)
{
	g_string_free(reply->unsent, true);
	g_free(reply);
}

static void abandon_replies(struct connection *connection)
{
	connection->cannot_receive = true;
	for (struct reply *reply; (reply = g_queue_pop_head(&connection->replies));) {
		reply->connection = NULL;
		if (reply->finished)
			reply_free(reply);
	}
}

/* Returns whether the socket was too full for something. */
static bool send_replies(struct connection *connection)
{
	for (struct reply *reply; (reply = g_queue_peek_head(&connection->replies));) {
		GString *text = reply->unsent;
		const ssize_t sent = text->len ? send(connection->fd, text->str, text->len,
						      MSG_DONTWAIT | MSG_NOSIGNAL)
					       : 0;

		if (sent < 0 && errno != EAGAIN) {
			abandon_replies(connection);
			return false;
		}
		g_string_erase(text, 0, MAX(sent, 0));
		if (text->len || !reply->finished)
			return text->len > 0;
		reply_free(g_queue_pop_head(&connection->replies));
	}
	return false;
}

static bool is_done(const struct connection *connection)
{
	return connection->hung_up && !connection->replies.length;
}

/* Only server_serve() frees a connection, so a finished one wakes it with EPOLLOUT. */
static void flush(struct connection *connection)
{
	const bool full = send_replies(connection);
	const bool reads =
		!connection->hung_up &&
		connection->replies.length < (connection->kept ? KEPT_REPLIES_MAX : REPLIES_MAX);
	struct epoll_event event = {
		.events = (reads ? EPOLLIN : 0) | (full || is_done(connection) ? EPOLLOUT : 0),
		.data.ptr = connection,
	};

	if (event.events != connection->events)
		epoll_ctl(connection->server->epoll, EPOLL_CTL_MOD, connection->fd, &event);
	connection->events = event.events;
}

static struct reply *reply_new(struct connection *connection)
{
	struct reply *reply = NEW(struct reply, 1);

	reply->unsent = g_string_new(NULL);
	if (!connection->cannot_receive) {
		reply->connection = connection;
		g_queue_push_tail(&connection->replies, reply);
	}
	return reply;
}

void reply_line(struct reply *reply, const char *line)
{
	g_string_append(reply->unsent, line);
	g_string_append_c(reply->unsent, '\n');
	if (reply->connection)
		flush(reply->connection);
	else if (reply->finished)
		reply_free(reply);
}

void reply_finish(struct reply *reply, const char *line)
{
	reply->finished = true;
	reply_line(reply, line);
}

void reply_fail(struct reply *reply, const char *message)
{
	g_autoptr(GString) line = g_string_new(ANSWER_ERROR);

	line_add_message(line, message);
	reply_finish(reply, line->str);
}

void connection_tell(struct connection *connection, const char *line)
{
	struct reply *first = g_queue_peek_head(&connection->replies);

	if (first)
		reply_line(first, line);
	else
		reply_finish(reply_new(connection), line);
}

static void hang_up(struct connection *connection)
{
	const struct server_handlers *handlers = &connection->server->handlers;

	if (connection->hung_up)
		return;
	connection->hung_up = true;
	if (handlers->hangup)
		handlers->hangup(connection, handlers->context);
}

static void connection_free(struct connection *connection)
{
	abandon_replies(connection);
	g_queue_remove(&connection->server->connections, connection);
	/* A forked child may still hold the descriptor, and close() would then leave it watched. */
	epoll_ctl(connection->server->epoll, EPOLL_CTL_DEL, connection->fd, NULL);
	close(connection->fd);
	g_string_free(connection->line, true);
	g_free(connection);
}

/* Takes one line at most and leaves the rest in the socket, so that clients take turns. */
static void read_line(struct connection *connection)
{
	struct server *server = connection->server;
	char buffer[READ_BYTES];
	ssize_t bytes = recv(connection->fd, buffer, sizeof(buffer), MSG_DONTWAIT | MSG_PEEK);

	if (bytes < 0 && errno == EAGAIN)
		return;
	if (bytes <= 0) {
		if (connection->line->len)
			reply_fail(reply_new(connection), "the last line has no newline");
		hang_up(connection);
		return;
	}

	const char *newline = memchr(buffer, '\n', (size_t)bytes);

	bytes = recv(connection->fd, buffer, (size_t)(newline ? newline - buffer + 1 : bytes),
		     MSG_DONTWAIT);
	g_string_append_len(connection->line, buffer, MAX(bytes, 0));
	if (connection->line->len + !newline > PROTOCOL_LINE_MAX_BYTES) {
		reply_fail(reply_new(connection), "the line is longer than 256 KiB");
		hang_up(connection);
		return;
	}
	if (!newline)
		return;
	g_queue_remove(&server->connections, connection);
	g_queue_push_tail(&server->connections, connection);
	g_string_truncate(connection->line, connection->line->len - 1);
	server->handlers.request(connection, connection->line, reply_new(connection),
				 server->handlers.context);
	g_string_truncate(connection->line, 0);
}

static void serve_connection(struct connection *connection, uint32_t events)
{
	if (events & (EPOLLHUP | EPOLLERR))
		abandon_replies(connection);
	if (events & EPOLLIN && !connection->hung_up)
		read_line(connection);
	flush(connection);
	if (is_done(connection))
		connection_free(connection);
}

static void make_room(struct server *server)
{
	if (server->connections.length < CONNECTIONS_MAX)
		return;
	for (GList *link = server->connections.head; link; link = link->next) {
		struct connection *connection = link->data;

		if (connection->kept)
			continue;
		hang_up(connection);
		connection_free(connection);
		return;
	}
}

struct connection *server_adopt(struct server *server, int fd)
{
	struct connection *connection = NEW(struct connection, 1);
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = connection };
	socklen_t peer_bytes = sizeof(connection->peer);

	*connection = (struct connection){
		.server = server,
		.fd = fd,
		.line = g_string_new(NULL),
		.events = event.events,
	};
	make_room(server);
	g_queue_push_tail(&server->connections, connection);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &connection->peer, &peer_bytes) < 0 ||
	    epoll_ctl(server->epoll, EPOLL_CTL_ADD, fd, &event) < 0) {
		connection_free(connection);
		return NULL;
	}
	return connection;
}

/* Reading at once keeps the order of requests that waited in the backlog of a stalled recorder. */
static void accept_client(struct server *server)
{
	const int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct connection *connection = fd < 0 ? NULL : server_adopt(server, fd);

	if (connection)
		serve_connection(connection, EPOLLIN);
}

bool server_serve(struct server *server)
{
	struct epoll_event events[EVENTS_PER_TURN];
	const int count = epoll_wait(server->epoll, events, EVENTS_PER_TURN, 0);
	bool has_new_client = false;

	for (int i = 0; i < count; i++)
		if (events[i].data.ptr)
			serve_connection(events[i].data.ptr, events[i].events);
		else
			has_new_client = true;
	/* Last, because making room frees a connection that may be among the events. */
	if (has_new_client)
		accept_client(server);
	return count > 0;
}

int server_open(int listener, const struct server_handlers *handlers, struct server **opened)
{
	struct server *server = NEW(struct server, 1);
	struct epoll_event event = { .events = EPOLLIN };

	*server = (struct server){ epoll_create1(EPOLL_CLOEXEC), listener, *handlers };
	if (server->epoll < 0 ||
	    (listener >= 0 && epoll_ctl(server->epoll, EPOLL_CTL_ADD, listener, &event) < 0)) {
		const int error = fail_errno("cannot watch the control socket");

		server_free(server);
		return error;
	}
	*opened = server;
	return 0;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	while (server->connections.head)
		connection_free(server->connections.head->data);
	close_cleanup(&server->listener);
	close_cleanup(&server->epoll);
	g_free(server);
}

int server_fd(const struct server *server)
{
	return server->epoll;
}

const struct ucred *connection_peer(const struct connection *connection)
{
	return &connection->peer;
}

void connection_keep(struct connection *connection)
{
	connection->kept = true;
}
