// SPDX-License-Identifier: GPL-2.0-or-later
/* A benchmark's log: each execution in it is a run. */
#include "base/text.h"
#include "base/units.h"
#include "import/format.h"
#include "import/tool_runs.h"
#include "scores/scraper.h"

enum {
	/* Any text may be a log, so this is how long it takes to give up on one that isn't. */
	MAX_LINES_WITHOUT_RESULT = 1000000
};

struct log_reader {
	struct import *import;
	struct scraper *scraper;
	GArray *endings; /* see struct draft */
	GArray *tool_figures;
	struct draft *draft; /* NULL between executions */
	uint64_t phase_start_ns;
	uint64_t phase_end_ns;
	const char *closing_phase; /* marked after the results; added once progress falls in it */
	bool only_counter; /* all progress is of HammerDB's counter, which has a log of its own */
	bool suspended;	   /* the draft stays until settle() */
	unsigned int idle_lines; /* since the latest figure */
};

static int need_draft(struct log_reader *log)
{
	return log->draft ? 0 : draft_add(log->import, &log->draft);
}

static int need_draft_for_figure(struct log_reader *log)
{
	const struct file_position position = scraper_figure_position(log->scraper);

	log->idle_lines = 0;
	TRY(need_draft(log));
	log->draft->digest = position.digest;
	log->draft->last_line = position.line;
	return 0;
}

static int add_ending(struct log_reader *log, struct file_position position)
{
	const GArray *all = log->endings;

	if (all->len &&
	    g_array_index(all, struct file_position, all->len - 1).line == position.line)
		return 0;
	g_array_append_val(log->endings, position);
	return import_hold(log->import, sizeof(position));
}

static int note_ending(void *context)
{
	struct log_reader *log = context;

	return add_ending(log, scraper_figure_position(log->scraper));
}

static int take_result(const struct result *result, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft_for_figure(log));
	TRY(note_ending(log));
	return draft_add_result(log->import, log->draft, result);
}

static int take_tool_result(const struct result *result, const GPtrArray *tags, void *context)
{
	struct log_reader *log = context;

	log->idle_lines = 0;
	return tool_runs_hold(log->import, log->tool_figures, result, tags,
			      scraper_figure_position(log->scraper));
}

static int add_phase(struct log_reader *log, const char *name)
{
	const struct draft_phase next = { name, log->phase_end_ns };

	log->phase_start_ns = next.start_ns;
	g_array_append_val(log->draft->phases, next);
	return import_hold(log->import, sizeof(next));
}

/*
 * Progress counts from the start of the run, so HammerDB's counter is taken to have started with
 * the ramp-up. What it shows after the timed phase goes to the phase that was marked last.
 */
static int take_progress(const struct progress *progress, void *context)
{
	struct log_reader *log = context;
	const struct draft_point point = {
		import_series(log->import, progress->metric, SCOPE_SYSTEM, ""),
		progress->at_ns,
		progress->length_ns,
		progress->value,
	};

	TRY(need_draft_for_figure(log));
	log->only_counter = streq(progress->metric->name, "progress.tpm");
	if (log->closing_phase && point.at_ns > log->phase_end_ns + point.length_ns / 2)
		TRY(add_phase(log, g_steal_pointer(&log->closing_phase)));
	return draft_add_point(log->import, log->draft, &point);
}

static int take_mark(const char *phase, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	if (!log->draft->results->len)
		return add_phase(log, import_string(log->import, phase));
	/* Only progress lines can say how long anything took after the results. */
	if (log->phase_end_ns > log->phase_start_ns)
		log->closing_phase = import_string(log->import, phase);
	return 0;
}

static int take_start(double unix_seconds, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	log->draft->started = unix_seconds;
	return 0;
}

static int take_length(uint64_t length_ns, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	log->phase_end_ns = log->phase_start_ns + length_ns;
	log->draft->length_ns = MAX(log->draft->length_ns, log->phase_end_ns);
	return 0;
}

static int take_tag(const char *key, const char *value, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	return draft_add_tag(log->import, log->draft, key, value);
}

static int take_setting(const char *key, const char *value, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	pairs_set(log->draft->environment, key, value);
	return import_hold(log->import, strlen(value));
}

/*
 * A later import of the grown file recognises this one by the digest of its last draft. A draft
 * without figures may be just unfinished, so it takes the digest of the draft before it.
 */
static void keep_without_figures(struct log_reader *log)
{
	const GPtrArray *drafts = log->import->drafts;
	const struct draft *previous = drafts->len > 1 ? drafts->pdata[drafts->len - 2] : NULL;

	log->draft->last_line = log->draft->last_line ?: input_line_number(log->import->input);
	log->draft->digest = previous && previous->file == log->draft->file
				     ? previous->digest
				     : input_digest(log->import->input);
}

/* An execution without figures, such as `sysbench prepare`, is no run unless it failed. */
static void end_without_results(struct log_reader *log)
{
	const struct draft *draft = log->draft;
	const bool kept = log->suspended || pairs_get(draft->tags, TAG_ABORTED);

	if (!kept && (draft->phases->len || (draft->points->len && !log->only_counter)))
		import_warn(log->import, "the benchmark's output ends here without its results");
	if (draft->points->len)
		return;
	if (kept)
		keep_without_figures(log);
	else
		g_ptr_array_remove_index(log->import->drafts, log->import->drafts->len - 1);
}

static int end_execution(void *context)
{
	struct log_reader *log = context;

	if (log->draft && !log->draft->results->len)
		end_without_results(log);
	*log = (struct log_reader){ log->import, log->scraper, log->endings, log->tool_figures,
				    .idle_lines = log->idle_lines };
	return 0;
}

static int suspend(void **token, void *context)
{
	struct log_reader *log = context;

	TRY(need_draft(log));
	log->suspended = true;
	log->draft->last_line = log->draft->last_line ?: input_line_number(log->import->input) - 1;
	*token = log->draft;
	return 0;
}

static int settle(void *token, bool died, void *context)
{
	const struct log_reader *log = context;
	struct draft *draft = token;

	if (!died && !draft->points->len) {
		g_ptr_array_remove(log->import->drafts, draft);
		return 0;
	}
	import_warn_at(log->import, draft->last_line, "%s",
		       died ? SCRAPE_NO_RESULTS ", so the run is tagged aborted=yes"
			    : "another execution begins before the results of this one");
	return died ? draft_add_tag(log->import, draft, TAG_ABORTED, "yes") : 0;
}

static struct file_position get_position(void *context)
{
	const struct input *input = ((const struct log_reader *)context)->import->input;

	return (struct file_position){ input_line_number(input), input_digest(input) };
}

static void warn(const char *text, void *context)
{
	import_warn(((const struct log_reader *)context)->import, "%s", text);
}

static int take_line(char *line, void *context)
{
	struct log_reader *log = context;

	if (++log->idle_lines > MAX_LINES_WITHOUT_RESULT)
		return fail(-EFBIG, "%d lines in a row hold no result; is this a benchmark's log?",
			    MAX_LINES_WITHOUT_RESULT);
	return scraper_line(log->scraper, line);
}

static int by_line(const void *a, const void *b)
{
	const struct file_position *x = a, *y = b;

	return order_of((double)x->line, (double)y->line);
}

/* Gives the last draft the positions at which an earlier import of this log may have ended. */
static int keep_endings(struct log_reader *log)
{
	const GPtrArray *drafts = log->import->drafts;
	struct draft *last = drafts->pdata[drafts->len - 1];

	if (last->points->len)
		TRY(add_ending(log, (struct file_position){ last->last_line, last->digest }));
	TRY(note_ending(log));
	g_array_sort(log->endings, by_line);
	last->endings = g_array_ref(log->endings);
	return 0;
}

static int read_log(struct import *import)
{
	const struct import_options *options = import->options;
	const unsigned int drafts_before = import->drafts->len;
	g_autoptr(GArray) endings = g_array_new(false, false, sizeof(struct file_position));
	g_autoptr(GArray) tool_figures = g_array_new(false, false, sizeof(struct tool_figure));
	struct log_reader log = { import, .endings = endings, .tool_figures = tool_figures };
	scoped(scraper_free) struct scraper *scraper = scraper_new(&(struct scrape_handlers){
		.result = take_result,
		.tool_result = take_tool_result,
		.progress = take_progress,
		.mark = take_mark,
		.restart = end_execution,
		.tag = take_tag,
		.setting = take_setting,
		.length = take_length,
		.started = take_start,
		.suspend = suspend,
		.settle = settle,
		.known_line = note_ending,
		.position = get_position,
		.warn = warn,
		.context = &log,
	});

	log.scraper = scraper;
	scraper_read_afterwards(scraper, options->interval_ns, options->time_zone);
	if (!options->joins)
		scraper_part_cases(scraper);
	for_each(const char *, pattern, options->result_patterns)
		TRY(scraper_add_result_pattern(scraper, pattern));
	for_each(const char *, unit, options->result_units)
		if (scraper_add_result_unit(scraper, unit) < 0)
			return fail_within(-EUSAGE, "--result-unit");
	TRY(input_each(import->input, take_line, &log));
	TRY(scraper_finish(scraper));
	end_execution(&log);
	if (import->drafts->len > drafts_before)
		return keep_endings(&log);
	if (options->result_patterns)
		return fail(-ENODATA, "%s has no line that gives a number by --result-regex",
			    import->file);
	if (tool_figures->len)
		return tool_runs_add(import, tool_figures);
	return fail(
		-ENODATA,
		"%s is in no known format, and holds no result of pgbench, sysbench, HammerDB, "
		"fio or another known benchmark; give --result COLUMN for a table, or --result-regex NAME=RE for a log",
		import->file);
}

const struct format log_format = { "log", NULL, read_log };
