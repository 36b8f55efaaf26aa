/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads results, progress and phase marks from the output of pgbench, sysbench, HammerDB and fio,
 * results from that of the tools in tools.h, and both by the user's patterns. Memory is bounded
 * whatever it is fed. One thread uses a scraper.
 */
#pragma once

#include "scores/lex.h"
#include "scores/scrape_counts.h"
#include "store/model.h"

enum {
	SCRAPE_LINE_MAX_BYTES = 4096,	  /* a longer line is passed over */
	SCRAPE_JSON_MAX_BYTES = 16 << 20, /* likewise a report in JSON */
};

#define SCRAPE_NO_RESULTS "an execution of the benchmark ended without its results"

enum scrape_stream {
	SCRAPE_STDOUT,
	SCRAPE_STDERR,
	SCRAPE_STREAMS
};

enum scrape_find {
	SCRAPE_FIND_RESULT = 1,
	SCRAPE_FIND_MARK = 2,
};

/* One figure of a progress line, for store_point_add(). */
struct progress {
	const struct metric *metric; /* a static gauge, such as progress.tps; its scope is system */
	double value;
	uint64_t at_ns;	    /* by the benchmark's own clock, which starts when it does */
	uint64_t length_ns; /* since its previous line */
};

/* Any may be NULL. Arguments are valid during the call. A failure is passed on by the feeder. */
struct scrape_handlers {
	int (*result)(const struct result *result, void *context); /* passes check_result() */
	/*
	 * If set, it gets the results of tools, which belong to no execution. `tags` are the pairs
	 * that say which command or row of a report it is of, or NULL.
	 */
	int (*tool_result)(const struct result *result, const GPtrArray *tags, void *context);
	int (*progress)(const struct progress *progress, void *context);
	int (*mark)(const char *phase, void *context); /* passes check_phase_name() */
	/* What follows is from another execution of a benchmark than what came before. */
	int (*restart)(void *context);
	/*
	 * A parameter that people vary, such as "clients", and one they don't: "pgbench.mode". An
	 * execution that failed in part gets the tag aborted=yes.
	 */
	int (*tag)(const char *key, const char *value, void *context);
	int (*setting)(const char *key, const char *value, void *context);
	/* The benchmark says how long it lasts, counted from its latest mark. */
	int (*length)(uint64_t length_ns, void *context);
	/* The date at which the clock of its progress lines read 0, where they have dates. */
	int (*started)(double unix_seconds, void *context);
	/*
	 * Comes before restart() if the execution has begun its work and has given no results:
	 * either it died, or it runs beside the next. settle() later says which, with the token
	 * that suspend() gave. Without these two, a death is told by tag() at the end of the
	 * output.
	 */
	int (*suspend)(void **token, void *context);
	int (*settle)(void *token, bool died, void *context);
	/* A rule of a benchmark has matched the line, which is not a progress line with a time. */
	int (*known_line)(void *context);
	/* The user's patterns matched, and nothing could be taken: a set of enum scrape_find. */
	void (*dropped)(unsigned int finds, void *context);
	/* For a log: the current line, and a warning about it, in place of log_warn(). */
	struct file_position (*position)(void *context);
	void (*warn)(const char *text, void *context);
	void *context;
};

struct scraper;

/* Copies the handlers. */
struct scraper *scraper_new(const struct scrape_handlers *handlers);
void scraper_free(struct scraper *scraper);
DEFINE_CLEANUP(struct scraper *, scraper_free);

/*
 * --result-regex NAME=RE: at each match, the first group of RE, or else all of it, is a number. A
 * name that speaks of a cost is lower-is-better; NAME:lower and NAME:higher decide it. It replaces
 * the built-in result of that name. Fails with -EUSAGE.
 */
int scraper_add_result_pattern(struct scraper *scraper, const char *text);
/*
 * --result-unit NAME=UNIT, for the patterns of that name that were added, over any in their text. A
 * time is lower-is-better unless the pattern said otherwise. Fails with -EUSAGE.
 */
int scraper_add_result_unit(struct scraper *scraper, const char *text);
/* --mark-on PHASE=RE. The first of these switches HammerDB's marks off. Fails with -EUSAGE. */
int scraper_add_mark_pattern(struct scraper *scraper, const char *text);

/*
 * For a log that is read afterwards. Progress lines without a time, which are otherwise timed as
 * they come, are then `interval_ns` apart, or are passed over if that is 0. `time_zone` is that of
 * its dates, or NULL to go by what they say.
 */
void scraper_read_afterwards(struct scraper *scraper, uint64_t interval_ns, const char *time_zone);
/* The commands or rows of one report are to be told apart by their tags, and not by their names. */
void scraper_part_cases(struct scraper *scraper);
/* In a handler: the line that its figure came from; an earlier one if that was held back. */
struct file_position scraper_figure_position(const struct scraper *scraper);
/* One line that lex_clean_line() has seen. */
int scraper_line(struct scraper *scraper, const char *line);
/* Any bytes, cut anywhere, as read() gives them. A line ends with LF or CR. */
int scraper_feed(struct scraper *scraper, enum scrape_stream stream, const char *bytes,
		 size_t size);
/*
 * Call it before a phase or run ends for a reason other than the output. It gives the results that
 * were held back in case more would follow, as fio's are, so that they stay in their phase.
 */
int scraper_end_phase(struct scraper *scraper);
/* Whether the stream's line would give a mark if it ended here. */
bool scraper_has_unfinished_mark(const struct scraper *scraper, enum scrape_stream stream);
/* The user's script has sent a result, so a benchmark that still runs may be just its load. */
void scraper_note_script_result(struct scraper *scraper);
/* The benchmark is being ended on purpose, so nothing from here on counts as its failure. */
void scraper_expect_end(struct scraper *scraper);
/* After the last byte: takes unfinished lines, and gives the results that were held back. */
int scraper_finish(struct scraper *scraper);

/* Whether it is a line of one of the tools, whatever stands before it. */
bool tools_know_line(const char *line);
/* The metric of this name that progress lines can make, or NULL. */
const struct metric *benchmark_progress_metric(const char *name);
