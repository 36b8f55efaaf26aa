// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of the steps, the rows of whole causes, and whether they add up to the score. */
#include "analyse/account/steps.h"

/* Samples may misplace this share of a cause, or of the others that they tell it from. */
#define SPLIT_BIAS 0.1
/* The other blocks get this part of the false discovery rate, */
#define ASIDE_RATE_PART 0.5
/* and the details of unchanged causes this, as they are the few that stood out among many. */
#define SEARCH_RATE_PART 0.1
/* The sides have the same threads at work if their numbers are within this share. */
#define THREADS_APART 0.15
/* The rows add up to a change of which they leave at most this share. */
#define REMAINDER_SHARE 0.25
/* A sleep that makes up for this share of all other changes is taken to be pacing the work. */
#define PACING_SHARE 0.75

enum {
	RANKED_RUNS_MIN = 4
};

static bool is_sampled_with(enum cause a, enum cause b)
{
	return a != b && ((cause_is_in_kernel(a) && cause_is_in_kernel(b)) ||
			  (cause_is_wait(a) && cause_is_wait(b)));
}

/* The runs share the bias of their samples, so their number doesn't shrink it. */
static double margin_of(const struct explainer *explainer, enum account_block block,
			enum cause cause)
{
	const struct explanation *explanation = explainer->explanation;
	double bias[SIDES] = {};

	for_each_value(const struct explained_run, run, explainer->runs) {
		double others_ns = 0;

		for_each_cause(other)
			others_ns +=
				is_sampled_with(cause, other) ? fmax(0, run->ns[block][other]) : 0;
		bias[run->side] += SPLIT_BIAS * fmin(run->ns[block][cause], others_ns) *
				   run->factor / explanation->runs[run->side];
	}
	return fmax(block == BLOCK_KERNEL ? 0 : fmax(bias[SIDE_A], bias[SIDE_B]),
		    account_resolution(explanation, block));
}

static void sum_block(const struct explainer *explainer, enum account_block block)
{
	struct explanation *explanation = explainer->explanation;
	struct account_part *part = &explanation->blocks[block];

	for_each_value(const struct explained_run, run, explainer->runs) {
		const double threads = explained_threads(run, block) / explanation->runs[run->side];

		part->sum[run->side] += threads * run->totals->seconds * NS_PER_S * run->factor;
		part->threads[run->side] += threads;
	}
}

/* A run that measured fewer causes has their time in others, which then don't compare. */
static void keep_common_causes(struct explainer *explainer)
{
	bool differs = false;

	for_each_cause(cause) {
		bool is_lacking = false;

		for_each_value(const struct explained_run, run, explainer->runs)
			is_lacking |= isnan(run->ns[BLOCK_WORKLOAD][cause]);
		for_each_value(struct explained_run, run, explainer->runs) {
			for (enum account_block block = 0; is_lacking && block < BLOCK_KERNEL;
			     block++) {
				double *ns = run->ns[block];

				differs |= !isnan(ns[cause]);
				ns[cause_catch_all(cause)] += fmax(0, ns[cause]);
				ns[cause] = NAN;
			}
		}
	}
	if (differs)
		strings_add(
			explainer->explanation->notes,
			"Causes that only some runs measured count as kernel or unknown in all.");
}

static void add_causes(const struct explainer *explainer, enum account_block block)
{
	struct explanation *explanation = explainer->explanation;
	struct account_part *part = &explanation->blocks[block];
	g_autofree double *ns = NEW(double, explainer->runs->len);
	g_autoptr(GPtrArray) tested = g_ptr_array_new();

	sum_block(explainer, block);
	for_each_cause(cause) {
		double all_ns = 0;

		for (unsigned int i = 0; i < explainer->runs->len; i++)
			all_ns += ns[i] = g_array_index(explainer->runs, struct explained_run, i)
						  .ns[block][cause];
		if (isnan(all_ns) || (block == BLOCK_KERNEL && !(all_ns > 0)))
			continue;

		struct account_row *row = account_row_new(explainer, cause, NULL, ns,
							  margin_of(explainer, block, cause));

		g_ptr_array_add(part->rows, row);
		if (cause != CAUSE_IDLE &&
		    larger_mean(row) > 2 * account_resolution(explanation, block))
			g_ptr_array_add(tested, row);
	}
	account_rows_judge(tested, block == BLOCK_WORKLOAD ? 1 : ASIDE_RATE_PART);
	account_rows_sort(part->rows);
}

static void add_details(struct explainer *explainer, enum account_block block)
{
	g_autoptr(GPtrArray) of_unchanged = g_ptr_array_new();

	explain_find_details(explainer, block);
	for_each(const struct account_row *, cause, explainer->explanation->blocks[block].rows) {
		account_rows_sort(cause->details);
		if (account_row_changed(cause))
			account_rows_judge(cause->details, 1);
		else
			g_ptr_array_extend(of_unchanged, cause->details, NULL, NULL);
	}
	account_rows_judge(of_unchanged, SEARCH_RATE_PART);
}

static void set_shares(const struct explanation *explanation, const struct account_part *part)
{
	const double whole = explanation->has_two_sides ? part->sum[SIDE_B] - part->sum[SIDE_A]
							: part->sum[SIDE_A];

	for_each(struct account_row *, cause, part->rows) {
		if (cause->cause == CAUSE_IDLE || whole == 0)
			continue;
		cause->share = account_row_size(cause) / whole;
		for_each(struct account_row *, detail, cause->details)
			detail->share = account_row_size(detail) / whole;
	}
}

/* In percent. */
static struct difference test_speeds(const struct explainer *explainer, const double *rates)
{
	const struct explain_options *options = &explainer->options;
	const unsigned int runs = explainer->explanation->runs[SIDE_A];
	double means[SIDES];
	const struct difference change = explain_test(explainer, rates, false, means);
	const double percent = 100 / means[SIDE_A];

	if (!stats_test_is_paired(options->test) || isnan(change.diff))
		return (struct difference){ percent * change.diff, fmax(-100, percent * change.low),
					    percent * change.high, change.p };

	const struct paired_test pairs =
		paired_test((struct paired_values){ rates, rates + runs, runs }, options->test,
			    true, options->confidence);

	return (struct difference){ 100 * pairs.share.diff, 100 * pairs.share.low,
				    100 * pairs.share.high, pairs.change.p };
}

static void compare_speeds(const struct explainer *explainer)
{
	struct explanation *explanation = explainer->explanation;
	const struct account_part *part = &explanation->blocks[BLOCK_WORKLOAD];
	g_autofree double *rates = NEW(double, explainer->runs->len);
	double each[SIDES] = {};

	for (unsigned int i = 0; i < explainer->runs->len; i++) {
		const struct explained_run *run =
			&g_array_index(explainer->runs, struct explained_run, i);

		rates[i] = run->rate;
		each[run->side] += NS_PER_S / run->rate / explanation->ns_per_unit /
				   explanation->runs[run->side];
	}
	explanation->speed = test_speeds(explainer, rates);
	explanation->speed_changed = explanation->speed.p < 1 - explainer->options.confidence;

	/* By the baseline's threads, or the rows would add up by definition. */
	const double expected = part->threads[SIDE_A] * (each[SIDE_B] - each[SIDE_A]);

	explanation->remainder = explanation->has_two_sides
					 ? expected - (part->sum[SIDE_B] - part->sum[SIDE_A])
					 : NAN;
	explanation->adds_up = fabs(explanation->remainder) <= REMAINDER_SHARE * fabs(expected);
}

static bool sleep_keeps_pace(const struct explanation *explanation)
{
	double sleep = 0, others = 0;

	for_each(const struct account_row *, row, explanation->blocks[BLOCK_WORKLOAD].rows)
		if (account_row_changed(row))
			*(row->cause == CAUSE_SLEEP ? &sleep : &others) += row->change.diff;
	return others != 0 && fabs(1 + sleep / others) < 1 - PACING_SHARE &&
	       !explanation->speed_changed;
}

static int find_why_costs(const struct explainer *explainer)
{
	struct explanation *explanation = explainer->explanation;
	const double *threads = explanation->blocks[BLOCK_WORKLOAD].threads;
	const char *why = NULL;

	for_each_value(const struct explained_run, run, explainer->runs) {
		const int is_throttled = explain_is_throttled(explainer->store, run->pick->run);

		TRY(is_throttled);
		why = is_throttled ? "The load is not a closed loop: the command sets its rate"
				   : why;
	}
	if (!why && explanation->divisor != PER_SECOND_OF_RUN && sleep_keeps_pace(explanation))
		why = "The load seems to be no closed loop: sleep makes up for the other changes";
	explanation->is_paced = why;
	if (!why && explanation->has_two_sides && explanation->divisor == PER_SECOND_OF_RUN)
		why = "Figures are per second";
	if (!why && explanation->has_two_sides && !explanation->adds_up &&
	    (explanation->speed_changed ||
	     fabs(threads[SIDE_B] / threads[SIDE_A] - 1) > THREADS_APART))
		why = text_phrase("%.2f threads were at work on one side and %.2f on the other",
				  threads[SIDE_A], threads[SIDE_B]);
	if (why)
		explanation->why_costs =
			text_phrase("%s, so the rows are costs, and don't sum to the score.", why);
	return 0;
}

/* A comparison says this under fairness. */
static void note_neighbours(const struct explainer *explainer)
{
	g_autoptr(GPtrArray) totals = g_ptr_array_new();

	for_each_value(const struct explained_run, run, explainer->runs)
		g_ptr_array_add(totals, run->totals);

	const char *taken = neighbours_describe(totals);

	if (taken)
		strings_add(explainer->explanation->notes, "Take care: %s.", taken);
}

static struct explanation *explanation_new(bool has_two_sides)
{
	struct owner *owner = owner_new();
	struct explanation *explanation = OWNED(owner, struct explanation, 1);

	*explanation = (struct explanation){ has_two_sides,
					     .notes = own(owner, strings_new(), g_ptr_array_unref),
					     .owner = owner };
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++)
		explanation->blocks[block] =
			(struct account_part){ .rows = owned_list(owner),
					       .shared.rows = owned_list(owner) };
	return explanation;
}

int explain(struct store *store, const GPtrArray *a, const GPtrArray *b,
	    const struct explain_options *options, struct explanation **made)
{
	scoped(explanation_free) struct explanation *explanation = explanation_new(b);
	g_autoptr(GArray) runs = ARRAY_OF(struct explained_run);
	g_autoptr(GPtrArray) sites = list_owning(g_free);
	struct explainer explainer = { store, *options, explanation, runs, .sites = sites };

	explainer.options.confidence = options->confidence ?: STATS_CONFIDENCE;
	TRY(explain_load_runs(&explainer, (const GPtrArray *[]){ a, b }));
	TRY(explain_load_sites(&explainer));
	explain_settle_idle(&explainer);
	keep_common_causes(&explainer);
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++) {
		add_causes(&explainer, block);
		add_details(&explainer, block);
		set_shares(explanation, &explanation->blocks[block]);
	}
	compare_speeds(&explainer);
	TRY(find_why_costs(&explainer));
	if (!b)
		note_neighbours(&explainer);
	if (stats_test_is_paired(options->test))
		strings_add(explanation->notes, "Causes are tested by %s%s.",
			    stats_test_name(TEST_PAIRED),
			    options->test == TEST_SEQUENTIAL
				    ? ", and the speed by its sequential form"
				    : "");
	if (b && options->test == TEST_MANN_WHITNEY &&
	    MIN(explanation->runs[SIDE_A], explanation->runs[SIDE_B]) < RANKED_RUNS_MIN)
		strings_add(
			explanation->notes,
			"The Mann-Whitney test can show no change with fewer than %d runs a side.",
			RANKED_RUNS_MIN);
	*made = g_steal_pointer(&explanation);
	return 0;
}

void explanation_free(struct explanation *explanation)
{
	if (explanation)
		owner_free(explanation->owner);
}
