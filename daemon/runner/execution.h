/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One execution of a benchmark's command, recorded as one run. */
#pragma once

#include "control/client.h"
#include "runner/child.h"
#include "runner/readings/readers.h"
#include "store/model.h"

#define EXIT_TIMED_OUT 124
#define REASON_STOPPED "stopped by signal %d"

struct copy_plan {
	char *const *command;
	const char *cgroup_procs; /* see struct child_setup */
};

/* A list may be NULL. */
struct execution_plan {
	char *const *command;
	const char *name;
	const char *first_phase; /* or NULL */
	GPtrArray *tags;
	GPtrArray *workload;
	GPtrArray *watched_paths;
	GPtrArray *result_patterns;
	GPtrArray *result_units;
	GPtrArray *mark_patterns;
	bool no_scrape;
	uint64_t timeout_ns;  /* the command is ended, and has failed; 0 for never */
	uint64_t duration_ns; /* the command is ended, and that is fine; 0 for never */

	/* The rest is of one execution among several. */
	unsigned int repetition;
	char *const *described; /* the command, as the run's environment is to have it */
	GPtrArray *environment; /* pairs to add to that */
	GPtrArray *variables;	/* pairs to add to the command's own */
	GArray *copies;		/* struct copy_plan, to run in the place of `command` */
	bool is_unrecorded;
	bool is_last;
	bool ends_with_us; /* see struct child_setup */
};

/* Fails if a pattern is wrong or a watched path can't be read, before anything is recorded. */
int execution_plan_check(const struct execution_plan *benchmark);
/* Sends the environment of this process, and of watched paths. */
int execution_send_environment(struct client *recorder, GPtrArray *watched_paths);

/* This process, set up to look after commands. */
struct supervisor {
	struct client *recorder;
	pid_t recorder_pid;	 /* if that is our child, else 0 */
	int protocol_level;	 /* the recorder's */
	struct readers *readers; /* of the user's own measurements, or NULL */
	struct inherited_state inherited;
	int signals; /* a signalfd */
};

/* Fills in `inherited` and `signals`. From now on signals are held, and passed to a command. */
int supervisor_start(struct supervisor *supervisor);
/* The number of a signal that asks to stop and has come between executions, or 0. */
int supervisor_pending_stop(const struct supervisor *supervisor);

struct outcome {
	int exit_status; /* the command's, as a shell gives it */
	enum run_status status;
	char reason[64]; /* why that is not ok */
	double seconds;
	bool exits_now;	    /* nothing more is to run, and no output is to be waited for */
	int64_t run_id;	    /* of the run that was open at the end, or 0 */
	int64_t late;	    /* how many of that run's boundaries were late */
	GPtrArray *results; /* pairs of name and value for people, or NULL; the caller's to free */
};

/* If this fails after the command has run, outcome->exit_status still says how that went. */
int execution_run(const struct supervisor *supervisor, const struct execution_plan *benchmark,
		  struct outcome *outcome);
