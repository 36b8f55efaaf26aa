// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts output into lines, and applies the benchmarks' rules and the user's patterns to them. */
#include "scores/scraper.h"

#include "scores/scraper_patterns.h"

/* A progress line's time from here up is Unix time, as with pgbench --progress-timestamp. */
#define UNIX_TIME_FROM 1e9

enum {
	SHORTEST_RULE_BYTES = 7, /* no rule matches a shorter line */
	SETTING_MAX_BYTES = 256,
	OVERLAP_BYTES = 256, /* a long line is searched in parts, which overlap by this */
};

static const struct benchmark *const benchmarks[] = {
	&pgbench_benchmark, &sysbench_benchmark, &hammerdb_benchmark,
	&fio_benchmark,	    &tools_benchmark,	 NULL,
};

struct scraper *scraper_new(const struct scrape_handlers *handlers)
{
	struct scraper *scraper = NEW(struct scraper, 1);

	scraper->handlers = *handlers;
	scraper->benchmarks = benchmarks;
	scraper->patterns = scraper_patterns_new();
	scraper->json.text = g_string_new(NULL);
	scraper->user_results = g_hash_table_new(g_str_hash, g_str_equal);
	scraper->warned = g_hash_table_new(NULL, NULL);
	scraper->suspended = g_array_new(false, false, sizeof(struct suspended_execution));
	for (size_t i = 0; benchmarks[i]; i++)
		if (benchmarks[i]->init)
			benchmarks[i]->init(scraper);
	return scraper;
}

void scraper_free(struct scraper *scraper)
{
	if (!scraper)
		return;
	for (size_t i = 0; benchmarks[i]; i++)
		if (benchmarks[i]->clear)
			benchmarks[i]->clear(scraper);
	g_hash_table_unref(scraper->user_results);
	g_ptr_array_unref(scraper->patterns);
	g_hash_table_unref(scraper->warned);
	g_array_unref(scraper->suspended);
	g_string_free(scraper->json.text, true);
	g_free(scraper);
}

void scraper_read_afterwards(struct scraper *scraper, uint64_t interval_ns, const char *time_zone)
{
	scraper->afterwards = true;
	scraper->interval_ns = interval_ns;
	scraper->zone.given = time_zone;
}

void scraper_part_cases(struct scraper *scraper)
{
	scraper->parts_cases = true;
}

struct file_position scraper_figure_position(const struct scraper *scraper)
{
	return scraper->held_since.line ? scraper->held_since : benchmark_position(scraper);
}

void scraper_note_script_result(struct scraper *scraper)
{
	scraper->execution.excused = true;
}

void scraper_expect_end(struct scraper *scraper)
{
	scraper->expects_end = true;
}

/* Times a progress line. A clock that is back at its first reading begins a new execution. */
static int take_clock(struct scraper *scraper, double clock)
{
	struct benchmark_execution *execution = &scraper->execution;
	struct progress *progress = &execution->progress;

	if (execution->clock && clock <= execution->first_clock)
		TRY(benchmark_restart(scraper, execution->benchmark));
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
	struct benchmark_execution *execution = &scraper->execution;
	const struct result result = { field->name, value, field->unit,
				       field->kind == FIELD_SCORE };

	execution->has_rate |= field->unit && strchr(field->unit, '/');
	return (execution->hold_result ?: benchmark_result)(scraper, &result);
}

static int take_field(struct scraper *scraper, const struct field *field, const char *text,
		      double value)
{
	const bool storable = *text && strlen(text) <= SETTING_MAX_BYTES;

	switch (field->kind) {
	case FIELD_SCORE:
	case FIELD_COST:
		return take_result(scraper, field, value);
	case FIELD_TAG:
		return storable ? CALL_HANDLER(scraper, tag, field->name, text) : 0;
	case FIELD_SETTING:
		return storable ? CALL_HANDLER(scraper, setting, field->name, text) : 0;
	case FIELD_LENGTH:
		return benchmark_length(scraper, value);
	case FIELD_CLOCK:
		return take_clock(scraper, value);
	case FIELD_PROGRESS:
		return benchmark_progress(scraper, field->name, value);
	default:
		return 0;
	}
}

/* Returns 1 if the line is one of this rule. */
static int apply_rule(struct scraper *scraper, const struct benchmark *benchmark, struct rule *rule,
		      const char *line)
{
	struct benchmark_execution *execution = &scraper->execution;
	const uint64_t bit =
		rule->flags & RULE_REPEATS ? 0 : UINT64_C(1) << (rule - benchmark->rules);
	const bool repeated =
		execution->matched & bit && !(rule->flags & RULE_SUMMARY && execution->hold_result);
	scoped(match_clear) struct match match = {};

	if (!pattern_match(&rule->pattern, line, &match))
		return 0;
	if (execution->benchmark != benchmark || repeated || rule->flags & RULE_HEADING)
		TRY(benchmark_restart(scraper, benchmark));
	execution->matched |= bit;
	execution->has_heading |= rule->flags & RULE_HEADING;
	if (rule->flags & RULE_OPENS && execution->state == EXECUTION_UNOPENED)
		execution->state = EXECUTION_OPEN;
	if (rule->flags & RULE_SUMMARY || rule->fields[0].kind == FIELD_SCORE)
		TRY(benchmark_note_report(scraper));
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
	for (size_t i = 0; benchmarks[i]; i++) {
		const bool running = scraper->execution.benchmark == benchmarks[i];

		for (struct rule *rule = benchmarks[i]->rules; rule->key; rule++) {
			if (!(running || rule->flags & RULE_IDENTIFIES) || !strstr(line, rule->key))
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
	const char *json = json_finder_line(&scraper->json, line, length);

	scraper->line = line;
	for (size_t i = 0; benchmarks[i]; i++) {
		if (json && benchmarks[i]->json)
			TRY(benchmarks[i]->json(scraper, json));
		if (benchmarks[i]->line)
			TRY(benchmarks[i]->line(scraper, line, length));
	}
	if (length > SCRAPE_LINE_MAX_BYTES) {
		scraper_patterns_note_unread(scraper,
					     scraper_patterns_find(scraper, line, true, true));
		return 0;
	}
	if (length >= SHORTEST_RULE_BYTES)
		TRY(apply_rules(scraper, line));
	return scraper_patterns_apply(scraper, line);
}

/* What the user's patterns would take from the line so far: a set of enum scrape_find. */
static unsigned int find_in_unfinished(const struct scraper *scraper,
				       const struct unfinished_line *line, bool is_end)
{
	char copy[sizeof(line->bytes)];

	if (!scraper->patterns->len)
		return 0;
	memcpy(copy, line->bytes, line->length);
	return lex_clean_line(copy, line->length)
		       ? scraper_patterns_find(scraper, copy, !line->too_long, is_end)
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
		scraper_patterns_note_unread(scraper,
					     line->finds | find_in_unfinished(scraper, line, true));
	line->length = line->finds = 0;
	line->too_long = false;
	return lex_clean_line(line->bytes, length) ? scraper_line(scraper, line->bytes) : 0;
}

int scraper_feed(struct scraper *scraper, enum scrape_stream stream, const char *bytes, size_t size)
{
	for (const char *end = bytes + size; bytes < end; bytes++) {
		const size_t more = lex_line_length(bytes, end - bytes);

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
	return benchmark_end_output(scraper);
}
