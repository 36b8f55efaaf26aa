// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts output into lines, and applies the benchmarks' rules and the user's patterns to them. */
#include <math.h>

#include "base/units.h"
#include "scores/fio.h"
#include "scores/hammerdb.h"
#include "scores/scrape_patterns.h"
#include "scores/sysbench.h"

/* A progress line's time from here up is Unix time, as with pgbench --progress-timestamp. */
#define UNIX_TIME_FROM 1e9

enum {
	SHORTEST_RULE_BYTES = 7,
	SETTING_MAX_BYTES = 256,
	OVERLAP_BYTES = 256, /* of the parts in which a long line is searched */
};

static struct rule *const benchmarks[] = { pgbench_rules, sysbench_rules, hammerdb_rules,
					   fio_rules };

#define GAUGE(name, unit, description)                                                             \
	&(const struct metric)                                                                     \
	{                                                                                          \
		"progress." name, METRIC_GAUGE, unit, description                                  \
	}

const struct metric *const progress_metrics[] = {
	GAUGE("tps", "1/s", "Transactions a second, by a progress line of pgbench or sysbench."),
	GAUGE("qps", "1/s", "Queries a second, by a progress line of sysbench."),
	GAUGE("eps", "1/s", "Events a second, by a progress line of sysbench."),
	GAUGE("tpm", "1/min", "Transactions a minute, by HammerDB's transaction counter."),
	GAUGE("iops", "1/s", "I/O operations a second, by a status line of fio."),
	GAUGE("mib_per_s", "MiB/s", "Bandwidth, by a progress line of sysbench or fio."),
	GAUGE("latency_ms", "ms", "Mean latency, by a progress line of pgbench."),
	GAUGE("tail_latency_ms", "ms", "Latency at the percentile that sysbench was told to show."),
	NULL,
};

struct scraper *scraper_new(const struct scrape_handlers *handlers)
{
	/* Live, only the time between dates is used, so a doubtful zone needs no warning. */
	static const struct import_options no_options;
	static struct import no_import = { &no_options };
	struct scraper *scraper = NEW(struct scraper, 1);

	scraper->handlers = *handlers;
	scraper->patterns = patterns_new();
	scraper->timeline = (struct timeline){ &no_import, .warned = true };
	scraper->warned = g_hash_table_new(NULL, NULL);
	scraper->suspended = unfinished_new();
	scraper->hammerdb = hammerdb_new();
	scraper->sysbench = NEW(struct sysbench, 1);
	scraper->fio = fio_new();
	return scraper;
}

void scraper_free(struct scraper *scraper)
{
	if (!scraper)
		return;
	g_ptr_array_unref(scraper->patterns);
	g_hash_table_unref(scraper->warned);
	g_array_unref(scraper->suspended);
	hammerdb_free(scraper->hammerdb);
	g_free(scraper->sysbench);
	fio_free(scraper->fio);
	g_free(scraper);
}

void scraper_read_afterwards(struct scraper *scraper, uint64_t interval_ns)
{
	scraper->afterwards = true;
	scraper->interval_ns = interval_ns;
}

void scraper_read_import(struct scraper *scraper, struct import *import)
{
	scraper->timeline = (struct timeline){ import };
}

struct place scraper_place(const struct scraper *scraper)
{
	const struct input *input = scraper->timeline.import->input;

	return input ? (struct place){ input_line_number(input), input_digest(input) }
		     : (struct place){};
}

struct place scraper_figure_place(const struct scraper *scraper)
{
	return scraper->held_since.line ? scraper->held_since : scraper_place(scraper);
}

void scraper_warn(const struct scraper *scraper, const char *text)
{
	if (scraper->timeline.import->input)
		import_warn(scraper->timeline.import, "%s", text);
	else
		log_warn("%s", text);
}

void scraper_warn_once(struct scraper *scraper, const char *text)
{
	if (g_hash_table_add(scraper->warned, (void *)text))
		scraper_warn(scraper, text);
}

int scraper_end_phase(struct scraper *scraper)
{
	unfinished_end_phase(scraper);
	TRY(sysbench_end_phase(scraper));
	return fio_end_phase(scraper);
}

static int end_execution(struct scraper *scraper)
{
	TRY(hammerdb_end_execution(scraper));
	TRY(sysbench_end_execution(scraper));
	return fio_end_execution(scraper);
}

int scraper_restart(struct scraper *scraper, const struct rule *rules)
{
	const bool was_running = scraper->execution.rules;

	TRY(end_execution(scraper));
	TRY(unfinished_suspend(scraper));
	scraper->execution = (struct execution){ .rules = rules };
	if (!was_running || !scraper->handlers.restart)
		return 0;
	return scraper->handlers.restart(scraper->handlers.context);
}

int scraper_result(struct scraper *scraper, const struct result *result)
{
	if (patterns_have_result(scraper, result->name) || !scraper->handlers.result ||
	    !isfinite(result->value))
		return 0;
	return scraper->handlers.result(result, scraper->handlers.context);
}

int scraper_length(struct scraper *scraper, double seconds)
{
	if (!seconds_to_ns(seconds))
		return 0;
	scraper->execution.seconds = seconds;
	if (!scraper->handlers.length)
		return 0;
	return scraper->handlers.length(seconds_to_ns(seconds), scraper->handlers.context);
}

int scraper_progress(struct scraper *scraper, const char *metric, double value)
{
	const struct metric *const *known = progress_metrics;
	struct progress *progress = &scraper->execution.progress;

	if (!scraper->handlers.progress || !isfinite(value))
		return 0;
	while (known[1] && !streq((*known)->name, metric))
		known++;
	progress->metric = *known;
	progress->value = value;
	return scraper->handlers.progress(progress, scraper->handlers.context);
}

static int give_text(const struct scraper *scraper,
		     int (*handler)(const char *key, const char *value, void *context),
		     const char *key, const char *value)
{
	if (!handler || !*value || strlen(value) > SETTING_MAX_BYTES)
		return 0;
	return handler(key, value, scraper->handlers.context);
}

int scraper_tag(struct scraper *scraper, const char *key, const char *value)
{
	return give_text(scraper, scraper->handlers.tag, key, value);
}

int scraper_mark(struct scraper *scraper, const char *phase)
{
	return scraper->handlers.mark ? scraper->handlers.mark(phase, scraper->handlers.context)
				      : 0;
}

int scraper_started(struct scraper *scraper, double unix_seconds)
{
	if (!scraper->handlers.started)
		return 0;
	return scraper->handlers.started(unix_seconds, scraper->handlers.context);
}

void scraper_expect_end(struct scraper *scraper)
{
	scraper->expects_end = true;
}

int scraper_abort(struct scraper *scraper, const char *reason)
{
	g_autofree char *text = g_strconcat(reason, ", so the run is tagged aborted=yes", NULL);
	const bool known = scraper->execution.aborted;

	scraper->execution.aborted = true;
	if (scraper->expects_end)
		return 0;
	scraper_warn(scraper, text);
	return known ? 0 : scraper_tag(scraper, TAG_ABORTED, "yes");
}

bool scraper_time_by_arrival(struct scraper *scraper)
{
	struct execution *execution = &scraper->execution;
	uint64_t length_ns = scraper->interval_ns;

	if (!scraper->afterwards) {
		const uint64_t now_ns = clock_ns();

		length_ns = execution->arrived_ns ? now_ns - execution->arrived_ns : 0;
		execution->arrived_ns = now_ns;
	}
	execution->progress.length_ns = length_ns;
	execution->progress.at_ns += length_ns;
	return length_ns;
}

static int take_clock(struct scraper *scraper, double clock)
{
	struct execution *execution = &scraper->execution;
	struct progress *progress = &execution->progress;

	if (execution->clock && clock <= execution->first_clock)
		TRY(scraper_restart(scraper, execution->rules));
	if (!execution->clock)
		execution->first_clock = clock;

	const double origin = clock >= UNIX_TIME_FROM ? execution->first_clock : 0;
	const uint64_t at_ns = seconds_to_ns(clock - origin);

	/* Clients that print side by side repeat a time; their interval stays what it was. */
	progress->length_ns =
		at_ns > progress->at_ns ? at_ns - progress->at_ns : MIN(progress->length_ns, at_ns);
	progress->at_ns = at_ns;
	execution->clock = clock;
	return 0;
}

static int take_result(struct scraper *scraper, const struct field *field, double value)
{
	struct execution *execution = &scraper->execution;
	const struct result result = { field->name, value, field->unit,
				       field->kind == FIELD_SCORE };

	execution->has_rate |= field->unit && strchr(field->unit, '/');
	return (execution->hold_result ?: scraper_result)(scraper, &result);
}

static int take_field(struct scraper *scraper, const struct field *field, const char *text,
		      double value)
{
	switch (field->kind) {
	case FIELD_SCORE:
	case FIELD_COST:
		return take_result(scraper, field, value);
	case FIELD_TAG:
		return scraper_tag(scraper, field->name, text);
	case FIELD_SETTING:
		return give_text(scraper, scraper->handlers.setting, field->name, text);
	case FIELD_LENGTH:
		return scraper_length(scraper, value);
	case FIELD_CLOCK:
		return take_clock(scraper, value);
	case FIELD_PROGRESS:
		return scraper_progress(scraper, field->name, value);
	default:
		return 0;
	}
}

/* Returns 1 if the line is one of this rule. */
static int apply_rule(struct scraper *scraper, struct rule *rules, struct rule *rule,
		      const char *line)
{
	struct execution *execution = &scraper->execution;
	const uint64_t bit = rule->flags & RULE_REPEATS ? 0 : UINT64_C(1) << (rule - rules);
	const bool repeated =
		execution->matched & bit && !(rule->flags & RULE_SUMMARY && execution->hold_result);
	scoped(match_clear) struct match match = {};

	if (!pattern_match(&rule->pattern, line, &match))
		return 0;
	if (execution->rules != rules || repeated || rule->flags & RULE_FIRST)
		TRY(scraper_restart(scraper, rules));
	execution->matched |= bit;
	execution->has_heading |= rule->flags & RULE_FIRST;
	if (rule->flags & RULE_OPENS && execution->state == EXECUTION_UNOPENED)
		execution->state = EXECUTION_OPEN;
	if (rule->flags & RULE_SUMMARY || rule->fields[0].kind == FIELD_SCORE)
		TRY(unfinished_note_report(scraper));
	for (unsigned int i = 0; i < G_N_ELEMENTS(rule->fields); i++)
		TRY(take_field(scraper, &rule->fields[i], match.group[i], match_number(&match, i)));
	if (rule->then)
		TRY(rule->then(scraper, &match));
	if (scraper->handlers.known_line && rule->fields[0].kind != FIELD_CLOCK)
		TRY(scraper->handlers.known_line(scraper->handlers.context));
	return 1;
}

static int apply_rules(struct scraper *scraper, const char *line)
{
	for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++) {
		const bool running = scraper->execution.rules == benchmarks[i];

		for (struct rule *rule = benchmarks[i]; rule->key; rule++) {
			if (!(running || rule->flags & RULE_TELLING) || !strstr(line, rule->key))
				continue;

			const int result = apply_rule(scraper, benchmarks[i], rule, line);

			if (result)
				return result;
		}
	}
	return 0;
}

int scraper_line(struct scraper *scraper, const char *line)
{
	const size_t length = strlen(line);

	scraper->line = line;
	TRY(fio_line(scraper, line, length));
	if (length > SCRAPE_LINE_MAX_BYTES) {
		patterns_note_unread(scraper, patterns_find(scraper, line, true, true));
		return 0;
	}
	if (length >= SHORTEST_RULE_BYTES)
		TRY(apply_rules(scraper, line));
	return patterns_apply(scraper, line);
}

static unsigned int find_in_unfinished(const struct scraper *scraper,
				       const struct unfinished_line *line, bool is_end)
{
	char copy[sizeof(line->bytes)];

	if (!scraper->patterns->len)
		return 0;
	memcpy(copy, line->bytes, line->length);
	return line_clean(copy, line->length)
		       ? patterns_find(scraper, copy, !line->too_long, is_end)
		       : 0;
}

bool scraper_has_unfinished_mark(const struct scraper *scraper, enum scrape_stream stream)
{
	return find_in_unfinished(scraper, &scraper->lines[stream], true) & SCRAPE_FIND_MARK;
}

static void extend_line(const struct scraper *scraper, struct unfinished_line *line,
			const char *bytes, size_t size)
{
	while (size) {
		if (line->length == SCRAPE_LINE_MAX_BYTES) {
			line->finds |= find_in_unfinished(scraper, line, false);
			line->too_long = true;
			memmove(line->bytes, line->bytes + line->length - OVERLAP_BYTES,
				OVERLAP_BYTES);
			line->length = OVERLAP_BYTES;
		}

		const size_t taken = MIN(size, SCRAPE_LINE_MAX_BYTES - line->length);

		memcpy(line->bytes + line->length, bytes, taken);
		line->length += taken;
		bytes += taken;
		size -= taken;
	}
}

static int end_line(struct scraper *scraper, enum scrape_stream stream)
{
	struct unfinished_line *line = &scraper->lines[stream];
	const size_t length = line->too_long ? 0 : line->length;

	if (line->too_long)
		patterns_note_unread(scraper,
				     line->finds | find_in_unfinished(scraper, line, true));
	line->length = line->finds = 0;
	line->too_long = false;
	return line_clean(line->bytes, length) ? scraper_line(scraper, line->bytes) : 0;
}

int scraper_feed(struct scraper *scraper, enum scrape_stream stream, const char *bytes, size_t size)
{
	for (const char *end = bytes + size; bytes < end; bytes++) {
		const size_t more = line_span(bytes, end - bytes);

		extend_line(scraper, &scraper->lines[stream], bytes, more);
		bytes += more;
		if (bytes == end)
			break;
		TRY(end_line(scraper, stream));
	}
	return 0;
}

int scraper_finish(struct scraper *scraper)
{
	for (enum scrape_stream stream = 0; stream < SCRAPE_STREAMS; stream++)
		TRY(end_line(scraper, stream));
	TRY(hammerdb_end_output(scraper));
	TRY(end_execution(scraper));
	return unfinished_end_output(scraper);
}
