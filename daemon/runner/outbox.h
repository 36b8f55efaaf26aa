/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The requests that `run` has for the recorder, and their answers. It keeps their order, never
 * blocks, and holds a bounded amount. What it has to drop it counts, and tells the recorder.
 */
#pragma once

#include "control/client.h"
#include "control/protocol.h"
#include "control/server.h"
#include "runner/readings/readers.h"

struct outbox;

/*
 * The recorder must outlive it. One of an older protocol level is sent only what it knows. With
 * NULL, all is answered with ok and dropped. `readers`, which may be NULL, answer its samples.
 */
struct outbox *outbox_new(struct client *recorder, int protocol_level, struct readers *readers);
/* Fails the replies that are still awaited. Accepts NULL. */
void outbox_free(struct outbox *outbox);

/* Sends the first request, which may be added to, and waits for its answer. */
int outbox_hold(struct outbox *outbox, GString *hold);
/* While many answers are awaited, results are batched briefly, to make fewer requests. */
void outbox_result(struct outbox *outbox, const struct result *result);
/* A request, which counts as one of `kind` if it is lost. Its answer goes to `reply`, if any. */
void outbox_send(struct outbox *outbox, const char *line, enum loss_kind kind, struct reply *reply);
/* A client's marker, begin or end, for whose answer the benchmark stands still. */
void outbox_boundary(struct outbox *outbox, const char *line, struct reply *reply);
/* Counts one thing that never became a request. */
void outbox_note_loss(struct outbox *outbox, enum loss_kind kind);
/* Says once that something is not recorded. */
void outbox_warn(struct outbox *outbox, const char *cause);

enum {
	OUTBOX_POLLFDS = 2
};
void outbox_pollfds(const struct outbox *outbox, struct pollfd watched[OUTBOX_POLLFDS]);
/* Sends and receives what it can. */
void outbox_advance(struct outbox *outbox, const struct pollfd watched[OUTBOX_POLLFDS]);
/* Sends what is left and then `request`, and waits for all answers. Gives that request's. */
int outbox_finish(struct outbox *outbox, const char *request, GPtrArray **answer);
