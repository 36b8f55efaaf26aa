// SPDX-License-Identifier: GPL-2.0-or-later
/* The loop over rounds and cells, and what it says on the way. */
#include <unistd.h>

#include "base/lists.h"
#include "record/protect.h"
#include "runner/experiment/experiment.h"
#include "runner/machine/changes.h"
#include "runner/stream.h"

/* Storing a run's end waits for its profile's symbols, and perhaps for a disk that is swapping. */
#define ANSWER_TIMEOUT_NS (60 * NS_PER_S)

struct loop {
	struct experiment *experiment;
	const struct supervisor *supervisor;
	unsigned int round;
	const struct cell *cell;
	int exit_status;
};

struct progress_so_far {
	uint64_t closed, left; /* steps */
	double seconds_left;
};

/* A cell that has not run yet is taken to be as long as the others. */
static struct progress_so_far measure_progress(const struct experiment *experiment)
{
	struct progress_so_far progress = {};
	double seconds = 0, timed = 0;

	for_each(const struct cell *, cell, experiment->design.cells) {
		seconds += experiment->cells[cell->index].seconds;
		timed += experiment->cells[cell->index].timed;
	}
	for_each(const struct cell *, cell, experiment->design.cells) {
		const struct cell_state *state = &experiment->cells[cell->index];
		const unsigned int left = experiment->has_stopped[cell->group]
						  ? 0
						  : experiment->rounds - state->closed;

		progress.closed += state->closed;
		progress.left += left;
		progress.seconds_left +=
			left * (state->timed ? state->seconds / state->timed : seconds / timed);
	}
	return progress;
}

/* "[3/12] ", or nothing for a single run. */
static struct formatted format_place(const struct experiment *experiment)
{
	const struct progress_so_far progress = measure_progress(experiment);
	const uint64_t all = progress.closed + progress.left;

	return all > 1 ? format_text("[%" PRIu64 "/%" PRIu64 "] ", progress.closed + 1, all)
		       : (struct formatted){};
}

static void announce(const struct loop *loop, const char *what)
{
	const struct experiment *experiment = loop->experiment;

	if (stream_await_writable(STDERR_FILENO, false))
		log_info("%s%s", format_place(experiment).text,
			 text_both(what, ": ",
				   design_label(&experiment->design, loop->cell, false)));
}

static void report(const struct loop *loop, const char *place, const struct outcome *outcome)
{
	const struct progress_so_far progress = measure_progress(loop->experiment);
	g_autoptr(GString) line = g_string_new(place);

	if (outcome->run_id)
		g_string_append_printf(line, "run %" PRId64 " ", outcome->run_id);
	g_string_append_printf(line, "%s after %s", run_status_names[outcome->status],
			       format_ns(outcome->seconds * NS_PER_S).text);
	if (*outcome->reason)
		g_string_append_printf(line, " (%s)", outcome->reason);
	for_each(const struct pair *, result, outcome->results)
		g_string_append_printf(line, ", %s %s", result->key, result->value);
	if (progress.left && outcome->status != RUN_INTERRUPTED)
		g_string_append_printf(line, "; %s %s to go",
				       loop->experiment->options->until_pct ? "at most" : "about",
				       format_ns(progress.seconds_left * NS_PER_S).text);
	if (!stream_await_writable(STDERR_FILENO, outcome->exits_now))
		return;
	log_info("%s", line->str);
	if (outcome->late)
		log_warn(
			"%" PRId64
			" of the run's boundaries fell late, so its phases are not cut where they should be; see `reclaimscope show %" PRId64
			"`",
			outcome->late, outcome->run_id);
}

static void clear_outcome(struct outcome *outcome)
{
	g_clear_pointer(&outcome->results, g_ptr_array_unref);
}
#define clear_outcome_cleanup clear_outcome

static void keep_status(struct loop *loop, int exit_status)
{
	loop->exit_status = loop->exit_status ?: exit_status;
}

/* Between executions. */
static bool is_interrupted(struct loop *loop)
{
	const int stop =
		loop->experiment->is_interrupted ? 0 : supervisor_pending_stop(loop->supervisor);

	if (stop) {
		loop->experiment->is_interrupted = true;
		loop->exit_status = EXIT_SIGNAL_BASE + stop;
	}
	return loop->experiment->is_interrupted;
}

static int execute(struct loop *loop, bool is_warmup, struct outcome *outcome)
{
	struct experiment *experiment = loop->experiment;
	struct execution_plan plan = experiment->options->benchmark;

	plan.repetition = loop->round;
	plan.is_unrecorded = is_warmup;
	plan.is_last = !experiment->is_planned && !is_warmup && loop->round == experiment->rounds;

	const int result =
		experiment_execute(experiment, loop->supervisor, loop->cell, plan, outcome);

	experiment->is_interrupted = outcome->status == RUN_INTERRUPTED;
	if (result < 0 || experiment->is_interrupted)
		keep_status(loop, outcome->exit_status);
	return result;
}

static int warm_up(struct loop *loop)
{
	struct cell_state *state = &loop->experiment->cells[loop->cell->index];
	const unsigned int count = state->is_warm ? 0 : loop->experiment->options->warmups;

	for (unsigned int i = 1; i <= count && !is_interrupted(loop); i++) {
		scoped(clear_outcome) struct outcome outcome = {};

		announce(loop, format_text("warm-up %u of %u", i, count).text);
		TRY(execute(loop, true, &outcome));
		if (outcome.status == RUN_FAILED)
			log_warn("the warm-up failed (%s)", outcome.reason);
	}
	state->is_warm = true;
	return 0;
}

/* A failed run is data too, so the rest follow. */
static int attempt(struct loop *loop, struct step *step)
{
	struct experiment *experiment = loop->experiment;
	struct cell_state *state = &experiment->cells[loop->cell->index];
	const struct formatted place = format_place(experiment);
	const uint64_t began_ns = clock_ns();
	scoped(clear_outcome) struct outcome outcome = {};

	if (experiment->is_planned)
		announce(loop,
			 format_text("round %u%s", loop->round, step->failures ? ", once more" : "")
				 .text);
	TRY(execute(loop, false, &outcome));
	experiment->runs_this_boot++;
	step->is_done = outcome.status == RUN_OK || !experiment->is_planned;
	step->failures += outcome.status == RUN_FAILED;
	state->closed += step_is_closed(step);
	state->timed++;
	state->seconds += (double)(clock_ns() - began_ns) / NS_PER_S;
	if (step_is_closed(step))
		keep_status(loop, outcome.exit_status);
	report(loop, place.text, &outcome);
	return 0;
}

static int run_round(struct loop *loop)
{
	struct experiment *experiment = loop->experiment;
	g_autoptr(GPtrArray) order =
		design_order(&experiment->design, experiment->placement.seed, loop->round);

	for_each(const struct cell *, cell, order) {
		struct step *step = experiment_step(experiment, loop->round, cell);

		loop->cell = cell;
		if (step_is_closed(step) || experiment->has_stopped[cell->group])
			continue;
		TRY(warm_up(loop));
		while (!step_is_closed(step) && !is_interrupted(loop))
			TRY(attempt(loop, step));
	}
	return 0;
}

static bool has_open_step(struct experiment *experiment, unsigned int round)
{
	for_each(const struct cell *, cell, experiment->design.cells)
		if (!experiment->has_stopped[cell->group] &&
		    !step_is_closed(experiment_step(experiment, round, cell)))
			return true;
	return false;
}

static int run_rounds(struct loop *loop)
{
	struct experiment *experiment = loop->experiment;

	if (experiment_changes_machine(experiment))
		TRY(changes_begin(&experiment->changes));
	for (loop->round = 1; loop->round <= experiment->rounds && !experiment->is_interrupted;
	     loop->round++) {
		if (!has_open_step(experiment, loop->round))
			continue;
		if (experiment->options->until_pct && loop->round > 2) {
			TRY(experiment_stop_groups(experiment, loop->round));
			/* It gives back what the analysis took. */
			protect_memory();
		}
		TRY(run_round(loop));
	}
	if (!experiment->options->until_pct || experiment->is_interrupted)
		return 0;
	return experiment_stop_groups(experiment, experiment->rounds + 1);
}

/* With those of earlier starts. */
static unsigned int count_given_up(const struct experiment *experiment)
{
	g_autoptr(GList) steps = g_hash_table_get_values(experiment->steps);
	unsigned int count = 0;

	for (const GList *item = steps; item; item = item->next)
		count += step_is_closed(item->data) && !((const struct step *)item->data)->is_done;
	return count;
}

static void sum_up(struct loop *loop, int result)
{
	const struct experiment *experiment = loop->experiment;
	const struct progress_so_far progress = measure_progress(experiment);
	const unsigned int given_up = count_given_up(experiment);

	if (!experiment->is_planned ||
	    !stream_await_writable(STDERR_FILENO, experiment->is_interrupted))
		return;
	if (given_up) {
		log_warn("%u of %" PRIu64 " runs failed again and were given up", given_up,
			 progress.closed);
		keep_status(loop, EXIT_FAILURE);
	}
	if (progress.left && (result < 0 || experiment->is_interrupted))
		log_info("%" PRIu64 " of %" PRIu64
			 " runs are left; the same command line with --resume goes on",
			 progress.left, progress.closed + progress.left);
}

int experiment_run(struct experiment *experiment, struct supervisor *supervisor, const char *db)
{
	struct loop loop = { experiment, supervisor };

	experiment->db = db;
	if (experiment->options->resumes)
		TRY(experiment_resume(experiment, db));
	client_set_timeout(supervisor->recorder, ANSWER_TIMEOUT_NS);
	TRY(supervisor_start(supervisor));

	const int result = run_rounds(&loop);

	if (result < 0) {
		log_info("%s", error_text());
		keep_status(&loop, EXIT_FAILURE);
	}
	if (changes_undo(g_steal_pointer(&experiment->changes)) < 0)
		keep_status(&loop, log_failure(-EIO));
	experiment->is_finished = result == 0 && !experiment->is_interrupted;
	sum_up(&loop, result);
	return loop.exit_status;
}
