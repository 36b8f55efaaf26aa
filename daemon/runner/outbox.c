// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/outbox.h"

#include "base/text.h"
#include "base/units.h"

/* How long results are batched. Short, since a marker on another connection can overtake them. */
#define GATHER_NS (50 * NS_PER_MS)

enum {
	GATHER_FROM_AWAITED = 64,
	UNSENT_MAX_BYTES = 16 << 20,
	MARKER_RESERVE_BYTES = 1 << 20, /* beyond that, for markers and clients' requests */
	BATCH_MAX_BYTES = 64 << 10,
	BATCHES_MAX = 64,
};

/* The values of one result that have not been sent, as the line of their request. */
struct result_batch {
	char *name;
	char *unit;
	bool higher_is_better;
	GString *line;
	uint64_t count;
};

struct outbox {
	struct client *recorder;
	struct readers *readers;
	bool has_full_protocol; /* the recorder has at least PROTOCOL_LEVEL_TIMED */
	GQueue awaited;		/* for each request sent, its reply, or NULL if it is our own */
	const struct reply *boundary; /* of those, the latest to a marker, begin or end; or NULL */
	GPtrArray *batches;
	uint64_t gathering_since_ns;
	uint64_t lost[LOSS_KINDS]; /* counts of what was dropped, not yet reported */
	int ahead; /* of the request that call() waits for, the answers before its own; else -1 */
	bool has_warned;
	bool recorder_gone;
};

static void batch_free(void *data)
{
	struct result_batch *batch = data;

	g_free(batch->name);
	g_free(batch->unit);
	g_string_free(batch->line, true);
	g_free(batch);
}

void outbox_warn(struct outbox *outbox, const char *cause)
{
	if (!outbox->has_warned)
		log_warn("not all that the command printed is recorded: %s", cause);
	outbox->has_warned = true;
}

void outbox_note_loss(struct outbox *outbox, enum loss_kind kind)
{
	outbox->lost[kind]++;
}

static void enqueue(struct outbox *outbox, const char *line, struct reply *reply)
{
	client_queue(outbox->recorder, line);
	g_queue_push_tail(&outbox->awaited, reply);
}

static void tell_losses(struct outbox *outbox)
{
	for (enum loss_kind kind = 0; kind < LOSS_KINDS && outbox->has_full_protocol; kind++) {
		if (!outbox->lost[kind])
			continue;

		const struct formatted line = format_text("lost %s %" PRIu64, loss_names[kind],
							  MIN(outbox->lost[kind], UINT32_MAX));

		enqueue(outbox, line.text, NULL);
		outbox->lost[kind] = 0;
	}
}

/* The line stands for `count` things of a kind. */
static void send_request(struct outbox *outbox, const char *line, enum loss_kind kind,
			 uint64_t count, struct reply *reply)
{
	const bool has_reserve = kind == LOSS_MARKERS || kind == LOSS_REQUESTS;
	const char *refusal = outbox->recorder_gone ? "the recorder has stopped" : NULL;

	if (!outbox->recorder) {
		if (reply)
			reply_finish(reply, ANSWER_OK);
		return;
	}
	if (client_unsent_bytes(outbox->recorder) >
	    (size_t)UNSENT_MAX_BYTES + (has_reserve ? MARKER_RESERVE_BYTES : 0))
		refusal = "the recorder does not keep up";
	if (!refusal) {
		tell_losses(outbox);
		enqueue(outbox, line, reply);
		return;
	}
	outbox->lost[kind] += count;
	if (reply)
		reply_fail(reply, refusal);
	else
		outbox_warn(outbox, refusal);
}

static void send_batches(struct outbox *outbox)
{
	for_each(const struct result_batch *, batch, outbox->batches)
		send_request(outbox, batch->line->str, LOSS_RESULTS, batch->count, NULL);
	g_ptr_array_set_size(outbox->batches, 0);
}

static struct result_batch *find_batch(const struct outbox *outbox, const char *name)
{
	for_each(struct result_batch *, batch, outbox->batches)
		if (streq(batch->name, name))
			return batch;
	return NULL;
}

static bool batch_takes(const struct result_batch *batch, const struct result *result)
{
	return batch->line->len < BATCH_MAX_BYTES && !g_strcmp0(batch->unit, result->unit) &&
	       batch->higher_is_better == result->higher_is_better;
}

void outbox_result(struct outbox *outbox, const struct result *result)
{
	struct result_batch *batch = find_batch(outbox, result->name);

	if (batch && outbox->has_full_protocol && batch_takes(batch, result)) {
		line_add_value(batch->line, result->value, ++batch->count == 2);
		return;
	}
	if (batch || outbox->batches->len == BATCHES_MAX)
		send_batches(outbox);
	if (!outbox->batches->len)
		outbox->gathering_since_ns = clock_ns();
	batch = NEW(struct result_batch, 1);
	*batch = (struct result_batch){ g_strdup(result->name), g_strdup(result->unit),
					result->higher_is_better, line_for_result(result), 1 };
	g_ptr_array_add(outbox->batches, batch);
}

void outbox_send(struct outbox *outbox, const char *line, enum loss_kind kind, struct reply *reply)
{
	/* Results go first, to stay in their phase. Progress has its own time, so it may pass. */
	if (kind != LOSS_PROGRESS)
		send_batches(outbox);
	send_request(outbox, line, kind, 1, reply);
}

void outbox_boundary(struct outbox *outbox, const char *line, struct reply *reply)
{
	outbox_send(outbox, line, LOSS_REQUESTS, reply);
	if (g_queue_peek_tail(&outbox->awaited) == reply)
		outbox->boundary = reply;
}

/* False for any other line. */
static bool take_notice(struct outbox *outbox, const char *line)
{
	const char *number = outbox->readers ? line_after(line, NOTICE_SAMPLED) : NULL;

	if (!number)
		return false;

	g_autoptr(GPtrArray) options = line_options(line);
	/* A client waits for its boundary, or the command has ended. */
	const bool is_awaited = outbox->boundary || outbox->ahead >= 0;

	readers_ask(outbox->readers,
		    (struct announced_sample){
			    g_ascii_strtoull(number, NULL, 10),
			    g_ascii_strtoull(pairs_get(options, "clock_ns") ?: "0", NULL, 10),
			    pairs_get(options, "boundary"), is_awaited });
	return true;
}

static void pass_back(struct outbox *outbox, const char *line)
{
	if (take_notice(outbox, line))
		return;

	const int outcome = client_answer_outcome(line);
	struct reply *reply =
		outcome ? g_queue_pop_head(&outbox->awaited) : g_queue_peek_head(&outbox->awaited);

	if (outcome && reply == outbox->boundary)
		outbox->boundary = NULL;
	if (reply && outcome)
		reply_finish(reply, line);
	else if (reply)
		reply_line(reply, line);
	else if (outcome < 0)
		outbox_warn(outbox, error_text());
}

static void fail_awaited(struct outbox *outbox)
{
	outbox->boundary = NULL;
	while (outbox->awaited.length) {
		struct reply *reply = g_queue_pop_head(&outbox->awaited);

		if (reply)
			reply_fail(reply, "the recorder has stopped, or does not answer");
	}
}

void outbox_pollfds(const struct outbox *outbox, struct pollfd watched[OUTBOX_POLLFDS])
{
	watched[0] =
		outbox->recorder_gone ? (struct pollfd){ -1 } : client_pollfd(outbox->recorder);
	watched[1] = (struct pollfd){ outbox->readers ? readers_fd(outbox->readers) : -1, POLLIN };
}

static void exchange(struct outbox *outbox)
{
	if (client_exchange(outbox->recorder) < 0) {
		log_warn("the recorder has stopped; the command goes on, and is not recorded");
		outbox->recorder_gone = outbox->has_warned = true;
		fail_awaited(outbox);
		return;
	}
	for (char *line; (line = client_next_line(outbox->recorder)); g_free(line))
		pass_back(outbox, line);
}

static void send_readings(struct outbox *outbox)
{
	for (char *request; (request = readers_advance(outbox->readers)); g_free(request))
		send_request(outbox, request, LOSS_REQUESTS, 1, NULL);
}

void outbox_advance(struct outbox *outbox, const struct pollfd watched[OUTBOX_POLLFDS])
{
	if (!outbox->recorder_gone && (watched[0].revents || client_unsent_bytes(outbox->recorder)))
		exchange(outbox);
	if (outbox->readers && (watched[1].revents || readers_are_busy(outbox->readers)))
		send_readings(outbox);
	if (outbox->awaited.length < GATHER_FROM_AWAITED ||
	    clock_ns() - outbox->gathering_since_ns >= GATHER_NS)
		send_batches(outbox);
}

/* Waits for the next line, and meanwhile gives the samples their readings. */
static int await_line(struct outbox *outbox, char **line)
{
	while (outbox->readers && readers_are_busy(outbox->readers)) {
		struct pollfd watched[OUTBOX_POLLFDS];

		if ((*line = client_next_line(outbox->recorder)))
			return 0;
		send_readings(outbox);
		outbox_pollfds(outbox, watched);
		if (readers_are_busy(outbox->readers) && poll(watched, OUTBOX_POLLFDS, -1) > 0 &&
		    watched[0].revents)
			TRY(client_exchange(outbox->recorder));
	}
	return client_await_line(outbox->recorder, clock_ns(), line);
}

/* Its answer comes once its sample is stored, and so may need readings. `next` may be NULL. */
static int call(struct outbox *outbox, const char *request, const char *next, GPtrArray **answer)
{
	outbox->ahead = (int)outbox->awaited.length;
	enqueue(outbox, request, NULL);
	if (next)
		enqueue(outbox, next, NULL);
	while (outbox->ahead >= 0) {
		g_autofree char *line = NULL;

		TRY(await_line(outbox, &line));
		if (client_answer_outcome(line) && outbox->ahead-- == 0) {
			TRY(client_answer_outcome(line));
			*answer = line_options(line);
		}
		pass_back(outbox, line);
	}
	return 0;
}

int outbox_hold(struct outbox *outbox, GString *hold)
{
	g_autofree char *readings = outbox->readers ? readers_open_hold(outbox->readers) : NULL;
	g_autoptr(GPtrArray) answer = NULL;

	line_add_option(hold, "readings", readings ? "yes" : NULL);
	TRY(call(outbox, hold->str, readings, &answer));
	/* What has been received already will not make the socket poll readable. */
	for (char *line; (line = client_next_line(outbox->recorder)); g_free(line))
		pass_back(outbox, line);
	return 0;
}

int outbox_finish(struct outbox *outbox, const char *request, GPtrArray **answer)
{
	if (!outbox->recorder) {
		*answer = pairs_new();
		return 0;
	}
	if (outbox->recorder_gone)
		return fail(-EPIPE, "the recorder stopped before the command did");
	send_batches(outbox);
	tell_losses(outbox);
	TRY(call(outbox, request, NULL, answer));
	while (outbox->awaited.length) {
		g_autofree char *line = NULL;

		TRY(await_line(outbox, &line));
		pass_back(outbox, line);
	}
	return 0;
}

struct outbox *outbox_new(struct client *recorder, int protocol_level, struct readers *readers)
{
	struct outbox *outbox = NEW(struct outbox, 1);

	outbox->recorder = recorder;
	outbox->ahead = -1;
	outbox->recorder_gone = !recorder;
	outbox->has_full_protocol = protocol_level >= PROTOCOL_LEVEL_TIMED;
	outbox->readers = recorder ? readers : NULL;
	outbox->batches = g_ptr_array_new_with_free_func(batch_free);
	return outbox;
}

void outbox_free(struct outbox *outbox)
{
	if (!outbox)
		return;
	fail_awaited(outbox);
	g_ptr_array_unref(outbox->batches);
	g_free(outbox);
}
