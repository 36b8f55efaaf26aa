// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/relay.h"

#include <unistd.h>

#include "base/lists.h"
#include "runner/pooling.h"

#define START_UP_MOST_NS NS_PER_S

enum {
	RESULTS_SHOWN_MAX = 8,
	RESULTS_KEPT_MAX = 32, /* counts of failures are not shown while they are 0 */
	LAST_TURNS_MAX = 256,
	/* More than a shell needs to start, and less than any work worth a phase. */
	START_UP_MOST_FAULTS = 1000,
	START_UP_MOST_CPU_TICKS = 2,
};

/* The values of one result, in the latest phase that has it. */
struct running_mean {
	char *name;
	unsigned int phase;
	unsigned int count;
	double sum;
};

/* One copy of the command. */
struct source {
	struct relay *relay;
	unsigned int copy;
	struct scraper *scraper;
	struct process command;
	uint64_t matched_ns[SCRAPE_STREAMS]; /* since when an unfinished line gives a mark, or 0 */
};

struct relay {
	struct relay_options options;
	struct outbox *outbox;
	struct server *server;
	GArray *sources;
	struct pooling *pooling; /* NULL for one source */
	uint64_t command_started_ns;
	uint64_t written_ns; /* of the bytes that are being fed, at the earliest */
	GArray *progress;    /* struct progress, from the bytes that are being fed */
	uint64_t origin_ns;  /* when the benchmark's own clock read 0; UINT64_MAX until known */
	struct running_mean means[RESULTS_KEPT_MAX + 1]; /* up to one without a name */
	unsigned int phase;				 /* counts the boundaries */
	bool has_marked;
};

static struct source *source_at(const struct relay *relay, unsigned int copy)
{
	return &g_array_index(relay->sources, struct source, copy);
}

static void note_result(struct relay *relay, const char *name, double value)
{
	struct running_mean *mean = relay->means;

	while (mean->name && !streq(mean->name, name))
		mean++;
	if (mean == relay->means + RESULTS_KEPT_MAX)
		return;
	if (!mean->name || mean->phase != relay->phase)
		*mean = (struct running_mean){ mean->name ?: g_strdup(name), relay->phase };
	mean->sum += value;
	mean->count++;
}

/*
 * A benchmark times its progress lines by a clock of its own, and they may be held up in buffers.
 * The line that came soonest after its time tells best when that clock started.
 */
static void send_progress(struct relay *relay)
{
	const uint64_t now_ns = clock_ns();

	for_each_value(const struct progress, point, relay->progress)
		relay->origin_ns = MIN(relay->origin_ns, now_ns - MIN(point->at_ns, now_ns));
	for_each_value(const struct progress, point, relay->progress) {
		g_autoptr(GString) line = g_string_new("progress");

		line_add(line, point->metric->name);
		line_add(line, format_exact(point->value).text);
		line_add_number(line, "length_ns", MAX(point->length_ns, 1));
		line_add_number(line, "clock_ns", relay->origin_ns + point->at_ns);
		outbox_send(relay->outbox, line->str, LOSS_PROGRESS, NULL);
	}
	g_array_set_size(relay->progress, 0);
}

static int on_progress(const struct progress *progress, void *context)
{
	const struct relay *relay = ((const struct source *)context)->relay;

	/* That of one copy would pass for the whole. */
	if (!relay->pooling)
		g_array_append_val(relay->progress, *progress);
	return 0;
}

static int on_restart(void *context)
{
	struct relay *relay = ((const struct source *)context)->relay;

	send_progress(relay);
	relay->origin_ns = UINT64_MAX;
	return 0;
}

static void send_result(const struct result *result, void *context)
{
	struct relay *relay = context;

	note_result(relay, result->name, result->value);
	outbox_result(relay->outbox, result);
}

static int on_result(const struct result *result, void *context)
{
	const struct source *source = context;

	if (source->relay->pooling)
		pooling_result(source->relay->pooling, source->copy, result);
	else
		send_result(result, source->relay);
	return 0;
}

/* Adds the time at which a boundary was due to its request, if the recorder takes that. */
static void add_due(const struct relay *relay, GString *line, uint64_t due_ns)
{
	if (relay->options.protocol_level >= PROTOCOL_LEVEL_TIMED)
		line_add_number(line, "clock_ns", due_ns);
}

static void send_mark(const char *phase, uint64_t due_ns, void *context)
{
	struct relay *relay = context;
	g_autoptr(GString) line = line_for_mark(phase);

	relay->phase++;
	add_due(relay, line, due_ns);
	outbox_send(relay->outbox, line->str, LOSS_MARKERS, NULL);
}

static int on_mark(const char *phase, void *context)
{
	const struct source *source = context;
	struct relay *relay = source->relay;

	if (relay->pooling)
		pooling_mark(relay->pooling, source->copy, phase, relay->written_ns);
	else
		send_mark(phase, relay->written_ns, relay);
	return 0;
}

static void on_unpooled(const char *result, void *context)
{
	const struct relay *relay = context;

	outbox_warn(relay->outbox,
		    result ? text_phrase("the copies don't all give '%s' alike", result)
			   : "the copies don't all mark the same phases");
	outbox_note_loss(relay->outbox, result ? LOSS_RESULTS : LOSS_MARKERS);
}

/* Of the tags that the output yields, only this one is recorded. */
static int on_tag(const char *key, const char *value G_GNUC_UNUSED, void *context)
{
	const struct relay *relay = ((const struct source *)context)->relay;

	if (streq(key, TAG_ABORTED) && relay->options.protocol_level >= PROTOCOL_LEVEL_TIMED)
		outbox_send(relay->outbox, "aborted", LOSS_REQUESTS, NULL);
	return 0;
}

static void on_dropped(unsigned int finds, void *context)
{
	const struct relay *relay = ((const struct source *)context)->relay;

	if (finds & SCRAPE_FIND_RESULT)
		outbox_note_loss(relay->outbox, LOSS_RESULTS);
	if (finds & SCRAPE_FIND_MARK)
		outbox_note_loss(relay->outbox, LOSS_MARKERS);
}

static void scrape(const struct source *source, enum scrape_stream stream, const char *bytes,
		   size_t size, uint64_t written_ns)
{
	source->relay->written_ns = written_ns;
	if (scraper_feed(source->scraper, stream, bytes, size) < 0)
		outbox_warn(source->relay->outbox, error_text());
}

/*
 * A mark is made when its line ends, but was due when the line first matched: a benchmark may
 * print "Measuring... " long before the newline.
 */
void relay_feed(struct relay *relay, unsigned int copy, enum scrape_stream stream,
		const char *bytes, size_t size, uint64_t since_ns)
{
	struct source *source = source_at(relay, copy);
	uint64_t *matched_ns = &source->matched_ns[stream];
	const size_t first_line = lex_line_length(bytes, size) + 1;

	if (first_line <= size) {
		scrape(source, stream, bytes, first_line, *matched_ns ?: since_ns);
		*matched_ns = 0;
		bytes += first_line;
		size -= first_line;
	}
	scrape(source, stream, bytes, size, since_ns);
	*matched_ns =
		scraper_has_unfinished_mark(source->scraper, stream) ? *matched_ns ?: since_ns : 0;
	send_progress(relay);
}

/* Among our descendants, those that an earlier repetition left behind may not. */
static bool may_send_requests(const struct relay *relay, const struct ucred *peer)
{
	struct process branch;

	if (process_descends(peer->pid, getpid(), &branch))
		return branch.started_ticks >= source_at(relay, 0)->command.started_ticks;
	return peer->uid == 0 || peer->uid == geteuid();
}

/* Whether the command is a shell that has done nothing but start the process that asks. */
static bool is_first_action(const struct relay *relay, pid_t asking)
{
	struct process command;
	struct process peer;

	if (relay->has_marked || clock_ns() - relay->command_started_ns > START_UP_MOST_NS ||
	    !process_read(source_at(relay, 0)->command.pid, &command) ||
	    !process_read(asking, &peer) || command.children.minor_faults ||
	    peer.children.minor_faults)
		return false;
	if (peer.parent != command.pid || command.own.minor_faults > START_UP_MOST_FAULTS ||
	    command.own.user_ticks + command.own.system_ticks > START_UP_MOST_CPU_TICKS)
		return false;

	g_autoptr(GArray) started = process_descendants(command.pid, 0);

	return started->len == 1;
}

static bool is_boundary(enum verb verb)
{
	return verb == VERB_MARK || verb == VERB_BEGIN || verb == VERB_END;
}

/* Sets the request's clock_ns to when it was due, or drops it for a recorder that lacks it. */
static void time_boundary(const struct relay *relay, GString *line, uint64_t given_ns)
{
	const char *given = given_ns ? g_strrstr(line->str, " clock_ns=") : NULL;

	if (given)
		g_string_erase(line, given - line->str, (ssize_t)strcspn(given + 1, " \t\r") + 1);
	add_due(relay, line, given_ns ?: clock_ns());
}

/* NULL for a process that no copy has started, or that has lost its parent. */
static struct source *find_source(const struct relay *relay, pid_t pid)
{
	struct process branch;

	if (!relay->pooling)
		return source_at(relay, 0);
	if (process_descends(pid, getpid(), &branch))
		for_each_value(struct source, source, relay->sources)
			if (source->command.pid == branch.pid)
				return source;
	return NULL;
}

static int pool_request(const struct source *source, const struct request *request,
			struct reply *reply)
{
	struct pooling *pooling = source->relay->pooling;
	struct result result = request->result;

	if (request->verb == VERB_MARK) {
		pooling_mark(pooling, source->copy, request->name, request->clock_ns ?: clock_ns());
	} else {
		for_each_value(const double, value, request->values) {
			result.value = *value;
			pooling_result(pooling, source->copy, &result);
		}
	}
	reply_finish(reply, ANSWER_OK);
	return 0;
}

static int pass_on(struct relay *relay, const struct ucred *peer, const GString *text,
		   struct reply *reply)
{
	scoped(request_clear) struct request request = {};
	g_autoptr(GString) line = g_string_new(text->str);

	if (!may_send_requests(relay, peer))
		return fail(
			-EACCES,
			"this socket is for the command that `reclaimscope run` is recording now");
	TRY(request_parse(text->str, text->len, &request));
	if (request.verb == VERB_HOLD || request.verb == VERB_RELEASE)
		return fail(
			-EBUSY,
			"this is inside `reclaimscope run` already; use `begin` to start another run");
	if (relay->pooling && (request.verb == VERB_BEGIN || request.verb == VERB_END))
		return fail(-EINVAL,
			    "the copies of --copies share one run; they can only mark its phases");

	const struct source *source = find_source(relay, peer->pid);

	if (!source && (request.verb == VERB_MARK || request.verb == VERB_RESULT)) {
		outbox_note_loss(relay->outbox,
				 request.verb == VERB_MARK ? LOSS_MARKERS : LOSS_RESULTS);
		return fail(
			-EINVAL,
			"this process is below none of the copies; have its parent wait for it");
	}
	if (is_boundary(request.verb))
		time_boundary(relay, line, request.clock_ns);
	if (request.verb == VERB_MARK && !relay->pooling && is_first_action(relay, peer->pid))
		line_add_option(line, "first", "yes");
	relay->has_marked |= request.verb == VERB_MARK;
	relay->options.catch_up(relay->options.context);
	if (source && is_boundary(request.verb) && scraper_end_phase(source->scraper) < 0)
		outbox_warn(relay->outbox, error_text());
	if (request.verb == VERB_RESULT)
		scraper_note_script_result(source->scraper);
	if (relay->pooling && (request.verb == VERB_MARK || request.verb == VERB_RESULT))
		return pool_request(source, &request, reply);
	/* Only now, since ending a phase may give its last results. */
	relay->phase += is_boundary(request.verb);
	if (request.verb == VERB_RESULT)
		for_each_value(const double, value, request.values)
			note_result(relay, request.name, *value);
	if (is_boundary(request.verb))
		outbox_boundary(relay->outbox, line->str, reply);
	else
		outbox_send(relay->outbox, line->str, LOSS_REQUESTS, reply);
	return 0;
}

static void on_request(struct connection *connection, const GString *line, struct reply *reply,
		       void *context)
{
	if (pass_on(context, connection_peer(connection), line, reply) < 0)
		reply_fail(reply, error_text());
}

void relay_pollfds(const struct relay *relay, struct pollfd watched[RELAY_POLLFDS])
{
	watched[0] = (struct pollfd){ server_fd(relay->server), POLLIN };
	outbox_pollfds(relay->outbox, watched + 1);
}

void relay_advance(struct relay *relay, const struct pollfd watched[RELAY_POLLFDS])
{
	if (watched[0].revents)
		server_serve(relay->server);
	outbox_advance(relay->outbox, watched + 1);
}

int relay_finish(struct relay *relay, GString *release, uint64_t due_ns, GPtrArray **answer)
{
	/* A client need not wait for its answer, so its request may have outlived the command. */
	for (int turn = 0; turn < LAST_TURNS_MAX && server_serve(relay->server); turn++)
		continue;
	for_each_value(const struct source, source, relay->sources) {
		for (enum scrape_stream stream = 0; stream < SCRAPE_STREAMS; stream++)
			relay_feed(relay, source->copy, stream, "\n", 1, due_ns);
		if (scraper_finish(source->scraper) < 0)
			outbox_warn(relay->outbox, error_text());
	}
	if (relay->pooling)
		pooling_finish(relay->pooling);
	send_progress(relay);
	add_due(relay, release, due_ns);
	return outbox_finish(relay->outbox, release->str, answer);
}

static int add_patterns(struct scraper *scraper, const GPtrArray *patterns, const char *flag,
			int (*add)(struct scraper *, const char *))
{
	for_each(const char *, pattern, patterns)
		if (add(scraper, pattern) < 0)
			return fail_within(-EUSAGE, "%s", flag);
	return 0;
}

static int open_source(struct relay *relay, unsigned int copy)
{
	const struct relay_options *options = &relay->options;
	struct source *source = source_at(relay, copy);
	struct scraper *scraper = scraper_new(&(struct scrape_handlers){ .result = on_result,
									 .progress = on_progress,
									 .mark = on_mark,
									 .tag = on_tag,
									 .dropped = on_dropped,
									 .restart = on_restart,
									 .context = source });

	*source = (struct source){ relay, copy, scraper };
	TRY(add_patterns(scraper, options->result_patterns, "--result-regex",
			 scraper_add_result_pattern));
	TRY(add_patterns(scraper, options->result_units, "--result-unit", scraper_add_result_unit));
	return add_patterns(scraper, options->mark_patterns, "--mark-on", scraper_add_mark_pattern);
}

int relay_new(struct client *recorder, int listener, const struct relay_options *options,
	      struct relay **made)
{
	scoped(relay_free) struct relay *relay = NEW(struct relay, 1);
	const unsigned int copies = MAX(options->copies, 1);

	*relay = (struct relay){
		.options = *options,
		.outbox = outbox_new(recorder, options->protocol_level, options->readers),
		.sources = g_array_set_size(ARRAY_OF(struct source), copies),
		.progress = ARRAY_OF(struct progress),
		.origin_ns = UINT64_MAX,
	};
	if (copies > 1)
		relay->pooling =
			pooling_new(copies, &(struct pooling_handlers){ send_result, send_mark,
									on_unpooled, relay });
	TRY(server_open(listener, &(struct server_handlers){ on_request, NULL, relay },
			&relay->server));
	for (unsigned int copy = 0; copy < copies; copy++)
		TRY(open_source(relay, copy));
	*made = g_steal_pointer(&relay);
	return 0;
}

int relay_hold(struct relay *relay, GString *hold)
{
	return outbox_hold(relay->outbox, hold);
}

void relay_expect_end(struct relay *relay)
{
	for_each_value(const struct source, source, relay->sources)
		scraper_expect_end(source->scraper);
}

void relay_set_command(struct relay *relay, unsigned int copy, const struct process *command)
{
	source_at(relay, copy)->command = *command;
	relay->command_started_ns = clock_ns();
}

GPtrArray *relay_results(const struct relay *relay)
{
	GPtrArray *shown = pairs_new();

	for (const struct running_mean *mean = relay->means;
	     mean->name && shown->len < RESULTS_SHOWN_MAX; mean++) {
		struct formatted value = format_number(mean->sum / mean->count);

		if (mean->count > 1)
			value = format_text("%s (mean of %u)", value.text, mean->count);
		if (mean->sum != 0 || !result_counts_failures(mean->name))
			pairs_add(shown, mean->name, value.text);
	}
	return shown;
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	outbox_free(relay->outbox);
	server_free(relay->server);
	for_each_value(const struct source, source, relay->sources)
		scraper_free(source->scraper);
	g_array_unref(relay->sources);
	pooling_free(relay->pooling);
	g_array_unref(relay->progress);
	for (const struct running_mean *mean = relay->means; mean->name; mean++)
		g_free(mean->name);
	g_free(relay);
}
