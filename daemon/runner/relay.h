/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Passes the requests to the command's socket, and what is read from its output, to the recorder
 * over the one connection that holds the run. So they keep their order, and none can reach a later
 * run.
 */
#pragma once

#include "base/process_tree.h"
#include "control/client.h"
#include "control/server.h"
#include "runner/outbox.h"
#include "scores/scraper.h"

struct relay_options {
	const GPtrArray *result_patterns; /* any of these lists may be NULL */
	const GPtrArray *result_units;
	const GPtrArray *mark_patterns;
	/* Called before a client's request is passed on, to have the output so far fed in. */
	void (*catch_up)(void *context);
	void *context;
	int protocol_level;	 /* the recorder's */
	unsigned int copies;	 /* of the command; those of several are pooled. 0 is 1 */
	struct readers *readers; /* or NULL */
};

struct relay;

/*
 * Takes over `listener`, or -1, on which it serves root, this user and the command's descendants.
 * Fails with -EUSAGE if a pattern is wrong. The recorder must outlive the relay. With none,
 * requests are answered and dropped.
 */
int relay_new(struct client *recorder, int listener, const struct relay_options *options,
	      struct relay **relay);
/* Accepts NULL. */
void relay_free(struct relay *relay);
DEFINE_CLEANUP(struct relay *, relay_free);

/* See outbox_hold(). */
int relay_hold(struct relay *relay, GString *hold);
void relay_set_command(struct relay *relay, unsigned int copy, const struct process *command);
/* `since_ns`, by clock_ns(), is the earliest time at which the bytes may have been written. */
void relay_feed(struct relay *relay, unsigned int copy, enum scrape_stream stream,
		const char *bytes, size_t size, uint64_t since_ns);

/* The command is about to be ended, so a benchmark that then gives up has not failed. */
void relay_expect_end(struct relay *relay);

enum {
	RELAY_POLLFDS = 1 + OUTBOX_POLLFDS
};
void relay_pollfds(const struct relay *relay, struct pollfd watched[RELAY_POLLFDS]);
/* Does what is ready, without blocking. */
void relay_advance(struct relay *relay, const struct pollfd watched[RELAY_POLLFDS]);

/* Sends what is left, then the `release` that was due at `due_ns`, and gives its answer. */
int relay_finish(struct relay *relay, GString *release, uint64_t due_ns, GPtrArray **answer);
/* New pairs, for people: the first few results, each with its mean in its latest phase. */
GPtrArray *relay_results(const struct relay *relay);
