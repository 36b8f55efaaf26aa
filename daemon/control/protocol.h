/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control protocol's lines, to and from text. docs/protocol.md describes them. */
#pragma once

#include "store/model.h"

enum {
	PROTOCOL_LINE_MAX_BYTES = 256 * 1024, /* with its newline */
	PROTOCOL_WORDS_MAX = 128,
	PROTOCOL_KEY_MAX_BYTES = 8192, /* an environment key, which may hold a path */
	PROTOCOL_LEVEL_TIMED = 2,    /* `more=`, `lost`, `aborted`, and `clock_ns=` on boundaries */
	PROTOCOL_LEVEL_READINGS = 3, /* `readings` */
	PROTOCOL_LEVEL = 3,	     /* in `status` */
	READINGS_MAX = 1000,	     /* series in one hold */
};

#define ANSWER_OK "ok"
#define ANSWER_ERROR "error"
#define ANSWER_WAITING "waiting"
#define ANSWER_PROBE "probe"
#define NOTICE_SAMPLED "sampled"
#define READING_KEY_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-"

enum verb {
	VERB_STATUS,
	VERB_PROBES,
	VERB_ENV,
	VERB_BEGIN,
	VERB_HOLD,
	VERB_MARK,
	VERB_RESULT,
	VERB_PROGRESS,
	VERB_END,
	VERB_RELEASE,
	VERB_ABORTED,
	VERB_LOST,
	VERB_READINGS,
	VERBS
};

/* What did not reach the file: the `what` of a `lost` event. */
enum loss_kind {
	LOSS_REQUESTS,
	LOSS_RESULTS,
	LOSS_MARKERS,
	LOSS_PROGRESS,
	LOSS_KINDS
};

extern const char *const loss_names[LOSS_KINDS];

struct user_reading {
	const char *key; /* the metric's name, without USER_PREFIX */
	enum metric_kind kind;
	long double value; /* exact for any 64-bit number */
};

/* A valid request. A field is zero unless its verb has it; strings point into `words`. */
struct request {
	enum verb verb;
	char *words;
	const char *name;	/* of the run, phase, result, metric or environment key */
	const char *text;	/* env: the value */
	const char *phase;	/* begin, hold: the first phase, or NULL */
	GPtrArray *tags;	/* begin, hold: pairs, or NULL */
	GPtrArray *workload;	/* begin, hold: globs, or NULL */
	bool first;		/* mark: nothing has happened in the run yet */
	struct result result;	/* result; progress has its value here too */
	GArray *values;		/* result: the doubles, from result.value on */
	uint64_t clock_ns;	/* progress, and when a boundary was due; 0 if not given */
	uint64_t length_ns;	/* progress */
	enum run_status status; /* end, release */
	const char *reason;	/* end, release: why the status is not ok, or NULL */
	double elapsed;		/* release: seconds, or 0 */
	enum loss_kind loss;	/* lost */
	uint64_t count;		/* lost; readings: the sample */
	bool sends_readings;	/* hold */
	GArray *readings;	/* readings: struct user_reading */
};

/* Parses a line without its newline. Clear the request either way. */
int request_parse(const char *line, size_t bytes, struct request *request);
void request_clear(struct request *request);
#define request_clear_cleanup request_clear

/* Each appends to a line, after a space unless the line is empty. An empty word adds nothing. */
void line_add(GString *line, const char *word);
/* KEY=VALUE, or nothing if the value is NULL. */
void line_add_option(GString *line, const char *key, const char *value);
void line_add_number(GString *line, const char *key, uint64_t value);
/* A message that runs to the end of the line, with its spaces left as they are. */
void line_add_message(GString *line, const char *message);

/* New lines for the requests that several commands send. `phase` and the lists may be NULL. */
GString *line_for_start(enum verb verb, const char *name, const char *phase, const GPtrArray *tags,
			const GPtrArray *workload);
GString *line_for_mark(const char *phase);
GString *line_for_result(const struct result *result);
/* Without the options that hold the readings. */
GString *line_for_readings(uint64_t sample);
/* One line of the answer to `probes`. */
GString *line_for_probe(const struct probe_status *probe);
/* Adds a further value to the line of a result. `is_second` starts their list. */
void line_add_value(GString *line, double value, bool is_second);

/* What follows the word if an answer's line starts with it, else NULL. */
const char *line_after(const char *line, const char *word);
/* The KEY=VALUE words of an answer, as new pairs. Other words are passed over. */
GPtrArray *line_options(const char *line);
