// SPDX-License-Identifier: GPL-2.0-or-later
/* --resume: which steps a database holds. It yields only numbers and an id, and nothing to run. */
#include <unistd.h>

#include "base/lists.h"
#include "collect/environment/environment.h"
#include "runner/experiment/experiment.h"
#include "store/runs.h"

/* A service may still be storing the end of the run that a killed `run` had. */
#define SETTLING_NS (60 * NS_PER_S)

enum {
	SETTLING_POLL_US = 100000
};

/* The latest run of this plan, or NULL. Its experiment and seed are taken over. */
static const struct run *find_latest(struct experiment *experiment, const GPtrArray *runs)
{
	for (unsigned int i = runs->len; i-- > 0;) {
		const struct placed_run *placed = runs->pdata[i];
		const struct placement *placement = &placed->placement;

		if (placement->plan != experiment->placement.plan ||
		    !g_regex_match_simple("^[0-9a-f]{1,32}\\z", placement->experiment, G_REGEX_RAW,
					  0))
			continue;
		experiment->placement.experiment = placement->experiment;
		experiment->placement.seed = placement->seed;
		return placed->run;
	}
	return NULL;
}

/* A command may begin several runs, of which the last tells how it ended. */
static void take_run(struct step *step, const struct run *run, const char *boot)
{
	step->is_done = run->status == RUN_OK;
	step->failures += run->status == RUN_FAILED;
	if (text_intern(run->boot_id) != boot)
		crashes_take(&step->crashes, run);
}

static void take_runs(struct experiment *experiment, const GPtrArray *runs)
{
	const char *boot = text_keep(environment_boot_id());

	for_each(const struct placed_run *, placed, runs) {
		const struct placement *placement = &placed->placement;

		if (placement->experiment != experiment->placement.experiment)
			continue;

		const struct cell *cell = design_find_cell(&experiment->design, placement->values);

		experiment->runs_this_boot += text_intern(placed->run->boot_id) == boot;
		if (cell)
			take_run(experiment_step(experiment, placement->round, cell), placed->run,
				 boot);
	}
	for_each(const struct cell *, cell, experiment->design.cells)
		for (unsigned int round = 1; round <= experiment->rounds; round++)
			experiment->cells[cell->index].closed +=
				step_is_closed(experiment_step(experiment, round, cell));
}

/* Returns 1 if its latest run is still open. */
static int try_resume(struct experiment *experiment, const char *db)
{
	scoped(store_free) struct store *store = NULL;
	g_autoptr(GPtrArray) runs = NULL;
	const struct run *latest = NULL;

	if (access(db, F_OK) == 0 || errno != ENOENT) {
		TRY(store_open(db, STORE_INSPECT, &store));
		TRY(placed_runs_read(store, &runs));
		latest = find_latest(experiment, runs);
	}
	if (!latest) {
		log_info("%s has no run of this command line yet, so it starts from the beginning",
			 db);
		/* A --setup may reboot before there is a run to hold the seed. */
		experiment->placement.seed = g_str_hash(experiment->placement.plan);
		return 0;
	}
	if (latest->status == RUN_RECORDING)
		return 1;
	take_runs(experiment, runs);
	return 0;
}

int experiment_resume(struct experiment *experiment, const char *db)
{
	const uint64_t deadline_ns = clock_ns() + SETTLING_NS;
	int result;

	while ((result = try_resume(experiment, db)) > 0) {
		if (clock_ns() > deadline_ns)
			return fail(
				-EBUSY,
				"this experiment is still being recorded into %s; stop its `run` first",
				db);
		g_usleep(SETTLING_POLL_US);
	}
	return result;
}
