// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/client.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "collect/probe_list.h"
#include "control/protocol.h"
#include "control/socket.h"

enum {
	READ_BYTES = 16384
};

struct client {
	int fd;
	uint64_t timeout_ns;
	GString *unsent;
	GString *received;
	char *waiting_for; /* what the recorder says that the current request waits for */
};

struct client *client_adopt(int fd)
{
	struct client *client = NEW(struct client, 1);

	*client = (struct client){ fd, CLIENT_DEFAULT_TIMEOUT_NS, g_string_new(NULL),
				   g_string_new(NULL) };
	return client;
}

int client_open(const char *socket_path, struct client **client)
{
	const int fd = socket_connect(socket_path);

	TRY(fd);
	*client = client_adopt(fd);
	return 0;
}

void client_free(struct client *client)
{
	if (!client)
		return;
	close(client->fd);
	g_string_free(client->unsent, true);
	g_string_free(client->received, true);
	g_free(client->waiting_for);
	g_free(client);
}

void client_set_timeout(struct client *client, uint64_t timeout_ns)
{
	client->timeout_ns = timeout_ns;
}

void client_queue(struct client *client, const char *request)
{
	g_string_append(client->unsent, request);
	g_string_append_c(client->unsent, '\n');
}

size_t client_unsent_bytes(const struct client *client)
{
	return client->unsent->len;
}

struct pollfd client_pollfd(const struct client *client)
{
	return (struct pollfd){ client->fd, POLLIN | (client->unsent->len ? POLLOUT : 0) };
}

int client_exchange(struct client *client)
{
	char buffer[READ_BYTES];
	/* A failure to send shows below as the end of the input, after any last answer. */
	const ssize_t sent = client->unsent->len
				     ? send(client->fd, client->unsent->str, client->unsent->len,
					    MSG_DONTWAIT | MSG_NOSIGNAL)
				     : 0;
	const ssize_t bytes = recv(client->fd, buffer, sizeof(buffer), MSG_DONTWAIT);

	g_string_erase(client->unsent, 0, MAX(sent, 0));
	if (bytes == 0 || (bytes < 0 && errno != EAGAIN))
		return fail(-EPIPE, "the recorder closed the connection");
	g_string_append_len(client->received, buffer, MAX(bytes, 0));
	if (client->received->len > PROTOCOL_LINE_MAX_BYTES + READ_BYTES)
		return fail(-EPROTO, "the answer is too long; is that a reclaimscope socket?");
	return 0;
}

char *client_next_line(struct client *client)
{
	const char *start = client->received->str;
	const char *newline = memchr(start, '\n', client->received->len);

	if (!newline)
		return NULL;

	char *line = g_strndup(start, (size_t)(newline - start));
	const char *waiting_for = line_after(line, ANSWER_WAITING);

	g_string_erase(client->received, 0, newline - start + 1);
	g_free(client->waiting_for);
	client->waiting_for = waiting_for ? g_uri_unescape_string(waiting_for, NULL) : NULL;
	return line;
}

int client_await_line(struct client *client, uint64_t since_ns, char **line)
{
	while (!(*line = client_next_line(client))) {
		const uint64_t waited_ns = clock_ns() - since_ns;
		const uint64_t left_ns = client->timeout_ns - MIN(waited_ns, client->timeout_ns);
		struct pollfd watched = client_pollfd(client);

		/* Past the timeout this still looks once, so a request is always sent. */
		if (poll(&watched, 1, (int)MIN(left_ns / NS_PER_MS, INT32_MAX)) > 0)
			TRY(client_exchange(client));
		else if (left_ns < NS_PER_MS)
			return fail(-ETIMEDOUT, "the recorder did not answer within %s%s%s",
				    format_ns((double)client->timeout_ns).text,
				    client->waiting_for ? ": " : "", client->waiting_for ?: "");
	}
	return 0;
}

int client_answer_outcome(const char *line)
{
	const char *escaped = line_after(line, ANSWER_ERROR);

	if (!escaped)
		return line_after(line, ANSWER_OK) != NULL;

	g_autofree char *message = g_uri_unescape_string(escaped, NULL);

	return fail(-EREMOTEIO, "%s", message ?: escaped);
}

/* Adds every line of the answer to `lines`. */
static int call(struct client *client, const char *request, GPtrArray *lines)
{
	const uint64_t sent_ns = clock_ns();
	int outcome = 0;

	client_queue(client, request);
	while (!outcome) {
		char *line;

		TRY(client_await_line(client, sent_ns, &line));
		g_ptr_array_add(lines, line);
		outcome = client_answer_outcome(line);
	}
	return MIN(outcome, 0);
}

int client_call(struct client *client, const char *request, GPtrArray **answer)
{
	g_autoptr(GPtrArray) lines = strings_new();

	TRY(call(client, request, lines));
	if (answer)
		*answer = line_options(lines->pdata[lines->len - 1]);
	return 0;
}

void client_add_probe_line(GPtrArray *list, const char *line)
{
	g_autoptr(GPtrArray) options = line_options(line);
	struct probe_status probe = { pairs_get(options, "name"), PROBE_ON,
				      pairs_get(options, "method"), pairs_get(options, "reason") };

	while (probe.state < PROBE_UNAVAILABLE &&
	       g_strcmp0(pairs_get(options, "status"), probe_state_names[probe.state]) != 0)
		probe.state++;
	if (line_after(line, ANSWER_PROBE) && probe.name)
		probe_list_set(list, &probe);
}

int client_probes(struct client *client, GPtrArray **probes)
{
	g_autoptr(GPtrArray) lines = strings_new();

	TRY(call(client, "probes", lines));
	*probes = probe_list_new();
	for_each(const char *, line, lines)
		client_add_probe_line(*probes, line);
	return 0;
}

int client_send_environment(struct client *client, const GPtrArray *pairs)
{
	for_each(const struct pair *, pair, pairs) {
		g_autoptr(GString) line = g_string_new("env");

		line_add(line, pair->key);
		line_add_option(line, "value", pair->value);
		TRY(client_call(client, line->str, NULL));
	}
	return 0;
}
