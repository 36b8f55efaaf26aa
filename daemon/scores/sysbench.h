/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The summary of sysbench, which --report-checkpoints cuts into several that each start from zero.
 */
#pragma once

#include "scores/scraper.h"

enum {
	SYSBENCH_MAX_FIGURES = 16
};

/* Of one execution. */
struct sysbench {
	bool running;	    /* it has started, and has not given its final summary */
	bool fatal;	    /* a FATAL message came while it ran */
	bool splits_time;   /* "total time" starts from zero too, as before version 1 */
	struct place place; /* of the latest figure; see scraper_place() */
	/* Of the latest summary. */
	bool open; /* its latency is yet to be taken */
	double events;
	double mean_ms; /* as printed; NAN if not yet */
	double sum_ms;
	/* Of all summaries, if there are checkpoints. */
	unsigned int checkpoints;
	unsigned int summaries;
	double checkpoint_seconds; /* of the latest */
	bool mixed;		   /* those of several processes */
	double seconds;
	double all_events;
	double all_ms;
	struct sysbench_figure {
		struct result result; /* as in the latest summary, until that says its time */
		double total;	      /* of counts, or of rates times their seconds */
	} figures[SYSBENCH_MAX_FIGURES];
};

/* For its rules. */
int sysbench_take_checkpoint(struct scraper *scraper, const struct match *match);
int sysbench_take_time(struct scraper *scraper, const struct match *match);
int sysbench_take_events(struct scraper *scraper, const struct match *match);
int sysbench_take_mean(struct scraper *scraper, const struct match *match);
int sysbench_take_percentile(struct scraper *scraper, const struct match *match);
int sysbench_take_sum(struct scraper *scraper, const struct match *match);
int sysbench_take_old_sum(struct scraper *scraper, const struct match *match);

/* Takes the latest summary to be whole. */
int sysbench_end_summary(struct scraper *scraper);
/* Tags the execution if no summary has followed a FATAL message. */
int sysbench_tell_fatal(struct scraper *scraper);
int sysbench_end_phase(struct scraper *scraper);
int sysbench_end_execution(struct scraper *scraper);
