/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of explain(), in their order, and what they share. */
#pragma once

#include "analyse/account/explanation.h"
#include "analyse/paired.h"
#include "base/lists.h"
#include "collect/workload/roles.h"

struct explained_run {
	const struct pick *pick;
	enum diff_side side;
	unsigned int place; /* among the picks of its side */
	struct workload_totals *totals;
	double rate;   /* of work; NAN if figures are per second */
	double factor; /* takes its ns to the explanation's unit */
	double ns[ACCOUNT_BLOCKS][CAUSES];
};

/* The time of one run at one site. */
struct site_time {
	unsigned int run;
	enum grade grade;
	double ns;
};

/* Where in a program time is spent for one cause: its own frames, and perhaps one of the kernel. */
struct site {
	const struct stack *stack;
	enum account_block block;
	enum cause cause;
	bool is_on_cpu;
	GArray *times;	    /* struct site_time; a bystander's is idle time */
	double mean[SIDES]; /* of the rest, in the explanation's unit */
	double idle;	    /* the mean of both sides */
};

struct explainer {
	struct store *store;
	struct explain_options options;
	struct explanation *explanation;
	GArray *runs; /* struct explained_run, A's first */
	bool has_server;
	GPtrArray *sites;
};

/* Fills `runs`, with their work and the explanation's unit. */
int explain_load_runs(struct explainer *explainer, const GPtrArray *const picks[SIDES]);
/* How many of a run's threads were at work, on average: all of its time but the idle. */
double explained_threads(const struct explained_run *run, enum account_block block);
/* The cause of a kernel thread's CPU time, by the label of its series. */
enum cause cause_of_kernel_thread(const char *name);
/* Fills `sites`, but for their means. */
int explain_load_sites(struct explainer *explainer);
/* Decides which waits are idle for all runs alike, corrects their times, and sets the means. */
void explain_settle_idle(struct explainer *explainer);
/* Adds the details of each cause, once that has been tested. */
void explain_find_details(struct explainer *explainer, enum account_block block);
/* Whether the command asked for a fixed rate of work. Returns 1 or 0. */
int explain_is_throttled(struct store *store, const struct run *run);

static inline double larger_mean(const struct account_row *row)
{
	return fmax(row->mean[SIDE_A], row->mean[SIDE_B]);
}

/* rows.c has the rest. */

/* A row with a p but no verdict, from a value in ns for each run. `margin` is in the row's unit. */
struct account_row *account_row_new(const struct explainer *explainer, enum cause cause,
				    const char *detail, const double *ns, double margin);
/* Widens its margin. */
void account_row_allow_for(const struct explainer *explainer, struct account_row *row,
			   double margin);
/* For one family of tests, which gets that part of the false discovery rate. */
void account_rows_judge(const GPtrArray *rows, double rate_part);
void account_rows_sort(GPtrArray *rows);
/* No change in a block is surer than this, in the explanation's unit. Its sums must be known. */
double account_resolution(const struct explanation *explanation, enum account_block block);
/* Tests a value for each run, and gives the sides' means. With `by_ratio`, see rows.c. */
struct difference explain_test(const struct explainer *explainer, const double *values,
			       bool by_ratio, double means[SIDES]);
