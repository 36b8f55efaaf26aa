/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that one `run` executes: each cell in each round. A plain run has one cell. */
#pragma once

#include "analyse/compare/compare.h"
#include "runner/execution.h"
#include "runner/experiment/design.h"

enum {
	ROUNDS_DEFAULT = 6, /* the fewest in which one side can win by signs alone */
	ROUNDS_UNTIL_DEFAULT = 50,
	ROUNDS_MAX = 10000,
	COPIES_MAX = 1024,
};

/* As the flags gave them; zero for one that was not given. */
struct experiment_options {
	struct execution_plan
		benchmark; /* with {KEY} in its command, as in the three texts below */
	GPtrArray *factors;
	unsigned int repeat;
	unsigned int rounds;
	unsigned int warmups;
	const char *setup;
	const char *copies;
	const char *cgroups;
	bool drops_caches;
	bool resumes;
	double until_pct;
	const char *until_metric;
};

/* What is known of one cell in one round. */
struct step {
	bool is_done;
	unsigned int failures;
	struct crashes crashes; /* before this boot */
};

struct cell_state {
	unsigned int closed; /* rounds in which it is done, or given up */
	unsigned int timed;  /* steps since this process began, */
	double seconds;	     /* and what they took */
	bool is_warm;
};

struct experiment {
	const struct experiment_options *options;
	struct design design;
	/* False for a plain run and for --repeat, which store no plan and try nothing again. */
	bool is_planned;
	unsigned int rounds;
	struct placement placement; /* but for what is of one run */
	GHashTable *steps;
	struct cell_state *cells;
	bool *has_stopped; /* for each group, by --until */
	unsigned int runs_this_boot;
	const char *db;		 /* once it runs */
	struct changes *changes; /* NULL unless it changes the machine */
	bool is_interrupted;
	bool is_finished; /* no step is left */
};

/* Fails with -EUSAGE if the options are wrong. Clear it either way. */
int experiment_init(struct experiment *experiment, const struct experiment_options *options);
void experiment_clear(struct experiment *experiment);
#define experiment_clear_cleanup experiment_clear

struct step *experiment_step(struct experiment *experiment, unsigned int round,
			     const struct cell *cell);
bool step_is_closed(const struct step *step);
/* Whether it needs root. */
bool experiment_changes_machine(const struct experiment *experiment);

struct copying {
	unsigned int copies;
	unsigned int cgroups; /* 0 if the command stays in ours */
};

/* Fails with -EUSAGE, but not after experiment_init(). */
int experiment_copying(const struct experiment *experiment, const struct cell *cell,
		       struct copying *copying);

/* The flags of `compare` for its runs, and their selector. It must have sides. */
struct compare_options experiment_compare_options(const struct experiment *experiment);
const char *experiment_selector(const struct experiment *experiment);
/* Whether the command has begun runs of other names, which are other benchmarks. */
int experiment_begins_runs(const struct experiment *experiment, struct store *store, bool *begins);

/* In resume.c. Takes up the latest experiment of the same plan in a file, which may be missing. */
int experiment_resume(struct experiment *experiment, const char *db);
/* In until.c. Stops the groups whose answers are known, of those that have no round under way. */
int experiment_stop_groups(struct experiment *experiment, unsigned int next_round);
/* In execute.c. One execution of a cell, with its settings and its --setup. */
int experiment_execute(struct experiment *experiment, const struct supervisor *supervisor,
		       const struct cell *cell, struct execution_plan plan,
		       struct outcome *outcome);
/*
 * In rounds.c. Runs what is left, and puts the machine back. Returns the first exit status that is
 * not 0, of the cells that it gave up.
 */
int experiment_run(struct experiment *experiment, struct supervisor *supervisor, const char *db);
