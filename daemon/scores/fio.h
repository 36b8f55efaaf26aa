/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The reports of fio. A reader for each of its three forms fills a report, fio_final.c decides
 * which execution that belongs to, and fio_results.c adds up its jobs.
 */
#pragma once

#include "scores/benchmark.h"
#include "scores/standing.h"

enum {
	FIO_MAX_JOBS = 16384,
	FIO_MAX_GROUPS = 256,
};

/* A client of fio servers lists the sum of their jobs under this name. */
#define FIO_SUM_OF_CLIENTS "All clients"

enum fio_direction {
	FIO_READ,
	FIO_WRITE,
	FIO_TRIM,
	FIO_MIXED, /* the sum of the others, by unified_rw_reporting; it may replace them */
	FIO_DIRECTIONS
};
extern const char *const fio_direction_names[FIO_DIRECTIONS];

/* One job in one direction. */
struct fio_flow {
	double iops;
	double mib_per_s;
	double latency_ms; /* NAN if unknown */
	double seconds;
	double percentile_ms[PERCENTILES]; /* of the completion latency; 0 if unknown */
};

/* One entry of a report. With group_reporting it stands for a whole group. */
struct fio_job {
	char name[256];
	double group;
	struct fio_flow flows[FIO_DIRECTIONS];
	/* Whether it can have read its writes back, in a pass of its own. */
	enum {
		FIO_VERIFY_UNKNOWN,
		FIO_VERIFY_NO,
		FIO_VERIFY_POSSIBLE
	} verify;
	/* Only JSON has these. */
	char waits_for[256];  /* the name of other jobs, or "" */
	bool delayed;	      /* by startdelay */
	bool beside_previous; /* it opens a group, and doesn't wait for the one before */
	double started;	      /* Unix seconds, or 0 */
};

enum fio_form {
	FIO_TEXT,
	FIO_JSON,
	FIO_TERSE
};

enum fio_eta {
	FIO_ETA_UNKNOWN, /* also in JSON, for the first three seconds */
	FIO_ETA_ZERO,	 /* under a second is left */
	FIO_ETA_LATER,
};

struct fio_report {
	enum fio_form form;
	GArray *jobs; /* struct fio_job */
	bool failed;
	bool setup_in_doubt; /* there are signs of a failed setup, so no I/O means that it failed */
	bool only_creates;   /* every job has create_only, so a warning doesn't mean failure */
	struct file_position position; /* of its last line; not kept for text */
	double first_pid;	       /* text */
	/* JSON; 0 where it doesn't say. */
	enum fio_eta eta;
	double printed; /* Unix seconds, to a millisecond */
	double elapsed; /* seconds since fio started, rounded up */
	guint options;	/* a hash */
	bool pauses;	/* ramp_time or startdelay keeps runtimes behind the clock */
	/* Kept by fio_final.c. */
	unsigned int repeats; /* how many status reports came before it */
	bool grew;	      /* since the last of them */
	bool given;	      /* its results have gone to the handlers */
};

/* The group of the latest line of terse output. */
struct fio_terse_group {
	guint disks; /* a hash of the disk statistics, which each line of a report repeats; or 0 */
	bool busy_disks; /* they did too much for another execution to match by chance */
	struct fio_terse_share {
		double kib;
		double seconds;
		double group_kib_per_s; /* by a job's share of it; 0 if unknown */
		bool whole;		/* that share is 100% */
	} shares[FIO_DIRECTIONS];
};

struct fio {
	const struct benchmark *benchmark; /* for benchmark_restart() */
	struct fio_report *latest;	   /* of this execution, or NULL */
	const char *failure;		   /* what a message said of the report to come, or NULL */
	bool complained;	   /* any message has come since the latest heading or report */
	struct fio_report *text;   /* that is being read, or NULL */
	struct fio_flow *flow;	   /* of its last job, or NULL */
	double percentiles_per_ms; /* the unit of the list that is being read; 0 for none of ours */
	/* The groups with a job that only reads, by the list of jobs above a heading. */
	bool readers[FIO_MAX_GROUPS];
	bool next_readers[FIO_MAX_GROUPS];
	struct fio_report *terse; /* that is being read, or NULL; nothing marks its end */
	struct fio_terse_group terse_group;
};

struct fio_report *fio_report_new(enum fio_form form);
void fio_report_free(struct fio_report *report);
DEFINE_CLEANUP(struct fio_report *, fio_report_free);
/* Adds an empty job, which is valid until the next. NULL, with a warning, if there are too many. */
struct fio_job *fio_add_job(struct scraper *scraper, struct fio_report *report, const char *name,
			    double group);
/* NULL if there is none. */
struct fio_job *fio_last_job(const struct fio_report *report);
/* `direction` is one of fio_direction_names. */
struct fio_flow *fio_job_flow(struct fio_job *job, const char *direction);
/* The longest of its directions. */
double fio_job_seconds(const struct fio_job *job);

/* Takes over a whole report. */
int fio_take_report(struct scraper *scraper, struct fio_report *report);
/* Takes the terse report that is being read, if any, to be whole. */
int fio_end_terse(struct scraper *scraper);
int fio_give_results(struct scraper *scraper, const struct fio_report *report);

/* Each passes over what is not of its form. */
int fio_json_report(struct scraper *scraper, const char *json);
int fio_terse_line(struct scraper *scraper, const char *line);
/* Gives the results that were held back, unless fio is known to be still running. */
int fio_end_phase(struct scraper *scraper);
int fio_end_execution(struct scraper *scraper);
