/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One write to the store, made on any thread and carried out by the writer. */
#pragma once

#include "record/addendum.h"
#include "record/setting_watch.h"
#include "store/profile.h"
#include "store/runs.h"
#include "store/sampler.h"

/* Names a run to jobs, also before the writer has given it an id. A GLib atomic rc box. */
struct run_handle {
	_Atomic int64_t id; /* 0 until then */
	uint64_t started_clock_ns;
	_Atomic unsigned int late; /* how many `late` events it has */
};

enum job_kind {
	JOB_TICK,    /* tick, at_ns, length_ns */
	JOB_BEGIN,   /* name, text (the first phase, or NULL), tick, probes, and its own group */
	JOB_PHASE,   /* name */
	JOB_RENAME,  /* name */
	JOB_END,     /* status */
	JOB_PROBES,  /* probes */
	JOB_RESULT,  /* name, text (the unit), values, higher_is_better */
	JOB_TAG,     /* name, text */
	JOB_POINT,   /* metric, value, at_ns, length_ns */
	JOB_EVENT,   /* name (the kind), text (the detail), at_ns, phase_seq if not the latest */
	JOB_PROFILE, /* profile, phase_seq, at_ns */
	JOB_COMMIT,  /* no fields; makes the writer commit all before it now */
	JOB_KINDS
};

/*
 * It owns what it points to, but for `metric`, `waiter`, `settings` and `root`. `at_ns` is time in
 * the run.
 */
struct job {
	enum job_kind kind;
	struct run_handle *run;
	struct tick *tick;
	GPtrArray *probes;
	struct profile *profile;
	const struct metric *metric;
	const char *name;
	const char *text;
	double value;
	GArray *values; /* of double */
	uint64_t at_ns;
	uint64_t length_ns;
	int phase_seq;
	enum run_status status;
	bool higher_is_better;
	bool durable; /* its commit waits for the disk; set for each kind that is acknowledged */
	void *waiter; /* who is told how the commit went, or NULL */

	/* For JOB_TICK, which stores the look's events, and JOB_BEGIN, which they come before. */
	struct setting_watch *settings;
	uint64_t look;		/* 0 for none, and once it is taken */
	GPtrArray *look_events; /* or NULL */

	struct addendum *addendum; /* to the tick of either, or NULL */
	bool has_addendum_in_tick;

	/* For JOB_BEGIN. */
	GPtrArray *tags;
	GPtrArray *environment;
	const char *root; /* of /proc and /sys; NULL once the host's environment is added */
	double started;
	uint64_t interval_ns;
	bool resumable;

	/* The writer's own. */
	GList link;
	size_t queued_bytes;
	bool told_delay; /* the waiter knows that the store is locked */
};

/* Copies the name and the text, takes a reference to the run, if any, and takes over the rest. */
struct job *job_new(struct job fields);
void job_free(struct job *job);
/* Lets go of what a JOB_TICK has of one sample, so that it can serve for another. */
void job_reset_tick(struct job *job);
/* Roughly the memory that it holds. */
size_t job_bytes(const struct job *job);

/* Does what needs no transaction and may be slow. It is done once, however often it is called. */
void job_prepare(struct job *job);
/* Inside a transaction. It may be repeated after a rollback. */
int job_apply(const struct job *job, struct store *store);
/* Whether later jobs still make sense without it. */
bool job_is_dispensable(const struct job *job);
/* Turns a dispensable job into the event that says that it was lost. False if it is an event. */
bool job_become_loss(struct job *job);
