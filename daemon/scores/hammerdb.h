/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a scraper remembers of HammerDB's tests and of its transaction counter. */
#pragma once

#include "scores/scraper.h"

enum hammerdb_stage {
	HAMMERDB_OUTSIDE,
	HAMMERDB_RAMPUP,
	HAMMERDB_TIMED
};

/* HammerDB keeps its output in three places, and scripts print one after the other. */
enum hammerdb_source {
	HAMMERDB_CONSOLE,
	HAMMERDB_LOG_FILE,
	HAMMERDB_JOB, /* the strings that its command `job` prints */
};

/* Of one execution. Dates are Unix seconds, or 0. */
struct hammerdb_counter {
	double origin;
	double latest;
	bool has_undated;
	bool muted; /* the dated lines repeat the undated ones */
};

struct hammerdb {
	enum hammerdb_stage stage;
	enum hammerdb_source source;
	unsigned int tested_in;	 /* a bit for each source that has had a test */
	unsigned int open_tests; /* begun and without a result; several if they run side by side */
	bool monitored;		 /* the virtual users are those of a timed test */
	bool in_test;		 /* from the ramp-up until they have all ended */
	bool has_test;		 /* the execution has had one */
	unsigned int users;	 /* for the result to come; 0 if unknown */
	GHashTable *failed;	 /* the numbers of virtual users */
	unsigned int told_failed;
	unsigned int tests;    /* that were seen to begin */
	unsigned int replayed; /* how many of them the latest log file has repeated */
	/* The course of a test that looks like a replay, until its result tells. */
	struct hammerdb_course {
		bool has_rampup;
		bool has_timed;
		double rampup_seconds;
		double timed_seconds;
	} held;
	GHashTable *results; /* "NOPM TPM", to the strongest evidence that it came with */
	struct hammerdb_counter counter;
	double counter_interval; /* the latest, in seconds */
	unsigned int tests_since_counter;
};

struct hammerdb *hammerdb_new(void);
void hammerdb_free(struct hammerdb *hammerdb);
int hammerdb_end_execution(struct scraper *scraper);
int hammerdb_end_output(struct scraper *scraper);

/* For its rules: the heading of the counter's log file, and a line whose first group is tpm. */
int hammerdb_begin_counter(struct scraper *scraper, const struct match *match);
int hammerdb_take_counter(struct scraper *scraper, const struct match *match);
