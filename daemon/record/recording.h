/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The open run and its phase: takes the samples, cuts the profile, and gives both to the writer.
 * For the sampling thread. A `waiter`, which may be NULL, comes back in a commit_notice once the
 * change is stored.
 */
#pragma once

#include "collect/workload/workload.h"
#include "control/protocol.h"
#include "record/db_writer.h"
#include "record/options.h"
#include "record/schedule.h"
#include "record/user_series.h"

/* A boundary that falls this long after it was due leaves a `late` event. */
#define LATE_NS (250 * NS_PER_MS)

/* Who started a run, which decides how it ends. */
enum run_origin {
	ORIGIN_IDLE,
	ORIGIN_RECORDER, /* `record --name`, or a marker while idle: ends with the recorder */
	ORIGIN_BEGIN,	 /* waits for `end` */
	ORIGIN_HOLD,	 /* belongs to a connection, and can't be resumed */
};

struct run_plan {
	enum run_origin origin;
	const char *name;
	const char *first_phase;       /* may be NULL, as may the lists */
	const GPtrArray *tags;	       /* instead of the recorder's */
	const GPtrArray *environment;  /* beside the recorder's and the host's */
	uint64_t due_ns;	       /* by clock_ns(); 0 for now */
	struct workload_plan workload; /* without globs, it gets the recorder's */
};

struct run_ending {
	enum run_status status;
	const char *reason; /* stored in an event named for the status; may be NULL */
	double elapsed;	    /* seconds, for a held run; 0 for its own length */
	uint64_t due_ns;    /* by clock_ns(); 0 for now */
};

struct open_run {
	struct run_handle *handle; /* NULL when no run is open */
	enum run_origin origin;
	char name[NAME_MAX_BYTES + 1];
	char phase[NAME_MAX_BYTES + 1];
	int phase_seq;
	uint64_t phase_started_ns;
	uint64_t sampled_ns; /* the time in the run of its latest sample */
	bool is_untouched;   /* it has one phase, not yet named, and no result */
	bool has_elapsed;    /* a result of that name */
};

/* Read any field, and change none. */
struct recording {
	const struct record_options *options;
	struct store *store; /* the writer's, once that has started */
	struct db_writer *writer;
	struct sampler *sampler;
	struct collector *collector;
	struct setting_watch *settings;
	uint64_t look; /* at the settings, with the latest sample; 0 for none */
	struct profiler *profiler;
	struct prometheus *prometheus;
	struct user_series *user; /* of the latest hold, if that asked for them; else NULL */
	struct open_run run;
	struct schedule schedule;
	uint64_t cut_due_ns;
	uint64_t lost[LOSS_KINDS]; /* since the last sample */
	bool stopped;
};

/*
 * Opens the store and the probes, and starts the first run or resumes the last. The options must
 * outlive it.
 */
int recording_open(const struct record_options *options, struct recording **recording);
/*
 * Ends the open run with a last sample, and stores everything; in a new file, and with a failure,
 * if the database was deleted or replaced. Notices can still be fetched. A run that `begin` opened,
 * and under a service manager any open run, is left interrupted, for the next start to resume.
 */
int recording_stop(struct recording *recording);
/* Accepts NULL. */
void recording_free(struct recording *recording);
DEFINE_CLEANUP(struct recording *, recording_free);

/* When recording_advance() next has work, by clock_ns(); UINT64_MAX for never. */
uint64_t recording_due_ns(const struct recording *recording);
void recording_advance(struct recording *recording);
/*
 * Ask this before the calls that start or add to a run. It fails, and notes the loss, if the buffer
 * has no room for `count` things of a kind. Other kinds than LOSS_REQUESTS leave room for markers.
 */
int recording_admit(struct recording *recording, enum loss_kind kind, uint64_t count);
/* The next sample gets a `lost` event. */
void recording_note_loss(struct recording *recording, enum loss_kind kind, uint64_t count);

static inline bool recording_has_benchmark(const struct recording *recording)
{
	return recording->run.handle && recording->run.origin != ORIGIN_IDLE;
}

/*
 * For a hold that is about to begin, or whose holder has gone: settles the series of the last one.
 * `announce` is NULL unless the new holder will send readings.
 */
void recording_expect_readings(struct recording *recording, sample_announcer *announce,
			       void *context);

/* Starts a run. One that is open ends with the same sample, as ok. */
void recording_begin(struct recording *recording, const struct run_plan *plan, void *waiter);

/* These need an open run. The waiter for an end is told once the profile is stored too. */
void recording_end(struct recording *recording, const struct run_ending *ending, void *waiter);
void recording_mark(struct recording *recording, const char *phase, uint64_t due_ns, void *waiter);
void recording_rename_phase(struct recording *recording, const char *phase, void *waiter);
/* Stores the result once for each of the doubles in `values`, and keeps a reference to those. */
void recording_result(struct recording *recording, const struct result *result, GArray *values,
		      void *waiter);
void recording_abort(struct recording *recording, void *waiter);
/* A point from before the run's start is left out. */
void recording_point(struct recording *recording, const struct metric *metric, double value,
		     uint64_t end_clock_ns, uint64_t length_ns);
