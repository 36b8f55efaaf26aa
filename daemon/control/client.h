/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A connection to a recorder. Requests may be sent ahead; answers come in their order. */
#pragma once

#include <poll.h>

#include "base/base.h"

#define CLIENT_DEFAULT_TIMEOUT_NS (10 * NS_PER_S)
#define CLIENT_NO_TIMEOUT UINT64_MAX

struct client;

/* See socket_is_absent() for the failures that mean that no recorder is there. */
int client_open(const char *socket_path, struct client **client);
/* Takes over a connected descriptor. */
struct client *client_adopt(int fd);
void client_free(struct client *client);
DEFINE_CLEANUP(struct client *, client_free);
/* How long a call waits for its answer. */
void client_set_timeout(struct client *client, uint64_t timeout_ns);

/*
 * Sends a request and waits. `answer`, unless NULL, gets the options of the `ok` line as new pairs.
 * -ETIMEDOUT leaves the request with the recorder; -EPIPE means that the recorder has gone.
 */
int client_call(struct client *client, const char *request, GPtrArray **answer);
/* The recorder's probes, as a new array for probe_list.h. */
int client_probes(struct client *client, GPtrArray **probes);
/* Adds one line of that answer to such an array, unless the line is not a probe's. */
void client_add_probe_line(GPtrArray *list, const char *line);
/* Sends pairs for the environment of the run that this connection starts next. */
int client_send_environment(struct client *client, const GPtrArray *pairs);

/* The rest never block, for callers with a loop of their own. */
void client_queue(struct client *client, const char *request);
size_t client_unsent_bytes(const struct client *client);
struct pollfd client_pollfd(const struct client *client);
/* Sends and receives what it can. */
int client_exchange(struct client *client);
/* The next line received, to be freed, or NULL. */
char *client_next_line(struct client *client);
/* Waits for the next line until the timeout has passed since `since_ns`. */
int client_await_line(struct client *client, uint64_t since_ns, char **line);
/* 1 for the `ok` that ends an answer, a failure for its `error`, and 0 for any other line. */
int client_answer_outcome(const char *line);
