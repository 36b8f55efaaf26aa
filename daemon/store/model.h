/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a database holds, and the rules for the names in it. */
#pragma once

#include "base/base.h"

enum metric_kind {
	METRIC_COUNTER,	  /* the increase over a sample */
	METRIC_GAUGE,	  /* the level at the end of a sample */
	METRIC_HISTOGRAM, /* one series for each bucket, holding the increase of its count */
	METRIC_READING, /* a vmstat counter as the kernel printed it; only the vmstat view has it */
};

/* What it means if a cgroup has no series of a metric while the system has one. */
enum missing_series {
	MISSING_NOT_MEASURED,
	MISSING_IS_ZERO, /* a probe starts a cgroup's series at the first event there */
};

/* A metric's identity is its name and kind. */
struct metric {
	const char *name;
	enum metric_kind kind;
	const char *unit; /* "ns", "us", "pages", "KiB", "bytes", "events" ...; NULL if unknown */
	const char *description; /* one sentence */
	const char *label;	 /* what its labels name, such as "shrinker"; NULL if it has none */
	/* The name of its coverage group, if its probe may see only part of a sample; else NULL. */
	const char *coverage;
	enum missing_series missing; /* in declarations only; the file doesn't hold it */
};

/* What a series or a stack is about. A scope's name tells its type. */
enum scope_type {
	SCOPE_TYPE_SYSTEM,  /* SCOPE_SYSTEM */
	SCOPE_TYPE_CGROUP,  /* SCOPE_CGROUP_PREFIX and a path */
	SCOPE_TYPE_WORKLOAD /* SCOPE_WORKLOAD: the benchmark's processes, in whatever cgroup */
};

#define SCOPE_SYSTEM "system"
#define SCOPE_CGROUP_PREFIX "cgroup:"
#define SCOPE_WORKLOAD ":workload"
#define SCOPE_SERVER SCOPE_WORKLOAD "/server" /* the part of it that the rest connects to */
/* Stands for all that a metric has no label of its own for. */
#define OTHER_LABEL "(other)"

enum scope_type scope_type_of(const char *scope);
/* The end of the name, such as "/bench". NULL unless it is a cgroup's. */
const char *scope_cgroup_path(const char *scope);
/* The cgroup "/a/b" also goes by "a/b" and "cgroup:/a/b", with or without a last slash. */
bool cgroup_path_matches(const char *glob, const char *path);

#define VMSTAT_PREFIX "vmstat."
#define USER_PREFIX "user." /* of what `run` reads for --counter, --gauge and --sample */
#define NO_NODE (-1)

struct series {
	const struct metric *metric;
	const char *scope; /* its name */
	int node;	   /* NO_NODE in the series that holds the whole */
	const char *label; /* "" in the series that holds the whole */
	uint64_t low_ns;   /* a histogram bucket holds low_ns <= latency < high_ns; else both 0 */
	uint64_t high_ns;
	enum scope_type scope_type; /* the store and the sampler fill it in their own copies */
};

/* Whether they differ in their metrics at most. */
static inline bool series_are_of_one_thing(const struct series *a, const struct series *b)
{
	return a->node == b->node && a->low_ns == b->low_ns && a->high_ns == b->high_ns &&
	       streq(a->scope, b->scope) && streq(a->label, b->label);
}

static inline bool series_is_whole(const struct series *series)
{
	return series->node == NO_NODE && !*series->label;
}

enum run_status {
	RUN_RECORDING,
	RUN_OK,
	RUN_FAILED,
	RUN_INTERRUPTED,
	RUN_IMPORTED
};
extern const char *const run_status_names[RUN_IMPORTED + 1];

#define RUN_NAME_IDLE "idle"
#define FIRST_PHASE_NAME "main"
/* The tag, with the value "yes", of a run whose benchmark says that it gave up. */
#define TAG_ABORTED "aborted"
/* The result that `run` gives every run: its length. */
#define RESULT_ELAPSED "elapsed"
/* What the recorder's own threads are called in labels and events, and by the kernel. */
#define RECORDER_NAME "(recorder)"
#define RECORDER_COMM "reclaimscope"

struct phase {
	int seq; /* from 1 */
	char *name;
	uint64_t start_ns; /* since the run started */
	uint64_t end_ns;   /* for an open phase, its latest sample */
};

struct run {
	int64_t id;
	char *uuid;
	char *name;
	char *host; /* NULL if unknown, as are kernel and boot_id */
	char *kernel;
	char *boot_id;
	double started; /* Unix seconds; NAN for an import that has no times */
	double ended;	/* NAN while recording */
	enum run_status status;
	bool untimed; /* an import without times: each "second" is a sample, and lengths are NAN */
	GPtrArray *tags;   /* struct pair, by key */
	GPtrArray *phases; /* struct phase, in order */
};

static inline const struct phase *run_last_phase(const struct run *run)
{
	return run->phases->pdata[run->phases->len - 1];
}

/* What the views' `time` counts from: the run's start, or 0 for an import without a date. */
double run_time_origin(const struct run *run);

/* A phase, or the samples of it that end in from_ns < t <= to_ns, counted from the run's start. */
struct slice {
	const struct phase *phase;
	bool cut; /* false: the whole phase, and the bounds are the phase's own */
	uint64_t from_ns;
	uint64_t to_ns;
};

/* The part of one run that a selector chose. */
struct pick {
	const struct run *run;
	GArray *slices; /* struct slice, in order */
};

struct result {
	const char *name;
	double value;
	const char *unit; /* NULL for none */
	bool higher_is_better;
};

enum probe_state {
	PROBE_ON,
	PROBE_SAMPLED,
	PROBE_OFF,
	PROBE_UNAVAILABLE
};
extern const char *const probe_state_names[PROBE_UNAVAILABLE + 1];

struct probe_status {
	const char *name;
	enum probe_state state;
	const char *method; /* NULL unless it measures */
	const char *reason; /* why not, and how to get it; or what it can't see; or NULL */
};

enum {
	NAME_MAX_BYTES = 128, /* names of runs, phases and results, units and tag keys */
	TAG_VALUE_MAX_BYTES = 1024,
	TAGS_MAX = 64,
};

/* Each fails with -EUSAGE and the rule that the text breaks. */
int check_run_name(const char *name);
int check_phase_name(const char *name);
int check_result(const struct result *result);
/* A new copy in lower case, as a tag has its key. */
char *tag_key_new(const char *text);
/* Adds a tag to a list of pairs, with its key in lower case. */
int tags_set(GPtrArray *tags, const char *key, const char *value);
/* The same for each of a list, which may be NULL. */
int tags_set_all(GPtrArray *tags, const GPtrArray *more);
/* The same from "key=value". */
int tags_parse(GPtrArray *tags, const char *text);

/* A pick with no slices yet, and one of all the phases. The run must outlive it. */
struct pick *pick_new(const struct run *run);
struct pick *pick_whole_run(const struct run *run);
void pick_add_phase(struct pick *pick, const struct phase *phase);
void pick_free(struct pick *pick);
DEFINE_CLEANUP(struct pick *, pick_free);
/* The time that it spans; NAN in an untimed run. */
double pick_seconds(const struct pick *pick);
bool pick_has_phase(const struct pick *pick, int phase_seq);
