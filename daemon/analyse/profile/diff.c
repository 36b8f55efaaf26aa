// SPDX-License-Identifier: GPL-2.0-or-later
/* Costs and tests: from the pooled runs of a profile diff to its rows. */

#include "analyse/paired.h"
#include "analyse/profile/names.h"
#include "analyse/profile/probe_frames.h"
#include "analyse/profile/steps.h"
#include "analyse/profile/switching.h"
#include "store/scope.h"

/* So many samples are missed by chance one time in 150. */
#define LEAST_EXPECTED 5

const char *const diff_verdict_names[] = { "unknown", "unclear", "more", "less", "new", "gone" };

/* One row's cost on one side, summed up run by run in Welford's way. */
struct row_cost {
	double weight;
	double rounding; /* how far that may be off */
	double hidden;	 /* how much more it may be, if an imported table left out its small rows */
	double hidden_cost; /* the same for the mean */
	double in_run;
	double mean;
	double squares;
	double *by_run; /* each run's cost, where the test needs them; else NULL */
};

struct side_costs {
	struct row_cost *of[MEASURES]; /* by row, and then one for everything */

	double exposure; /* the weight that a cost of 1 would have given, over all runs */
};

static int fail_without_samples(const struct profile_diff *diff)
{
	const struct diff_state *state = diff->state;
	const bool by_cgroup = g_hash_table_size(state->cgroups) > 0;
	g_autoptr(GList) seen = g_hash_table_get_keys(by_cgroup ? state->cgroups : state->comms);
	g_autoptr(GPtrArray) names = strings_new();

	for (const GList *item = seen; item; item = item->next)
		strings_add_sorted(names, item->data);
	if (names->len)
		return fail(-ENODATA, "no sample is in %s '%s'; there are: %s",
			    by_cgroup ? "the cgroup" : "a process named",
			    by_cgroup ? diff->options.scope : diff->options.comm,
			    listed(names, 20));
	if (diff->options.waits || scope_names_workload(diff->options.scope))
		return fail(
			-ENODATA,
			"neither side has such a sample of a workload; record for longer, or try --scope system");
	if (diff->options.kernel_only || diff->options.user_only)
		return fail(-ENODATA, "neither side has a sample in %s",
			    diff->options.kernel_only ? "the kernel" : "user space");
	return fail(-ENODATA, "neither side has a sample outside idle time; record for longer, or "
			      "with a higher --profile-hz");
}

static int check_sides(const struct profile_diff *diff)
{
	const struct profile *a = diff->sides[SIDE_A].profile, *b = diff->sides[SIDE_B].profile;

	if (!a->stacks->len && !b->stacks->len)
		return fail_without_samples(diff);
	if (a->user_only != b->user_only && !diff->options.user_only)
		return fail(
			-EINVAL,
			"%c was recorded without privileges, so its kernel time is not measured; "
			"compare the rest with --user --comm NAME",
			side_letter(a->user_only ? SIDE_A : SIDE_B));
	if (diff->options.callers && profile_diff_is_flat(diff))
		return fail(-EINVAL, "%c is a flat table, which has no callers",
			    side_letter(a->flat ? SIDE_A : SIDE_B));
	return 0;
}

/* What is known of the runs, which decides the unit. */
struct knowledge {
	bool any_cpu_time;
	bool all_cpu_time;
	bool any_seconds;
	bool all_seconds;
};

static struct knowledge knowledge_of(const struct diff_state *state)
{
	struct knowledge known = { .all_cpu_time = true, .all_seconds = true };

	for (int side = 0; side < SIDES; side++) {
		for_each_value(const struct diff_run, run, state->sides[side].runs) {
			known.any_cpu_time |= !isnan(run->cpu_ns);
			known.all_cpu_time &= !isnan(run->cpu_ns);
			known.any_seconds |= !isnan(run->seconds);
			known.all_seconds &= !isnan(run->seconds);
		}
	}
	return known;
}

static void name_unit(struct profile_diff *diff, bool per_second)
{
	const struct diff_state *state = diff->state;
	const char *per = diff->options.op.result ? op_name(diff->options.op, &state->op)
			  : per_second		  ? "second"
						  : "run";
	const char *amount =
		diff->sides[SIDE_A].profile->unit == WEIGHT_SAMPLES ? "samples" : "weight";
	const char *in_words = amount;

	if (state->timed) {
		amount = diff->options.op.result ? "us" : "ms";
		in_words =
			text_phrase("%sseconds of %s", diff->options.op.result ? "micro" : "milli",
				    diff->options.waits ? "waiting" : "CPU time");
	}
	diff->unit = state->shares ? "%"
				   : text_phrase("%s/%s", amount, streq(per, "second") ? "s" : per);
	diff->unit_text =
		state->shares ? "percent of the profile" : text_phrase("%s per %s", in_words, per);
}

static int choose_unit(struct profile_diff *diff)
{
	struct diff_state *state = diff->state;
	const struct knowledge known = knowledge_of(state);
	const bool unlike = known.any_cpu_time != known.all_cpu_time ||
			    (!diff->options.op.result && known.any_seconds != known.all_seconds) ||
			    (!known.all_cpu_time && diff->sides[SIDE_A].profile->unit !=
							    diff->sides[SIDE_B].profile->unit);

	if (unlike && diff->options.op.result)
		return fail(-EINVAL,
			    "the profiles' weights are not of one kind, so only their shares "
			    "can be compared; leave out --per");
	state->shares = diff->options.shares || unlike;
	state->timed = known.all_cpu_time && !state->shares;
	for (int side = 0; side < SIDES; side++) {
		for_each_value(struct diff_run, run, state->sides[side].runs) {
			if (state->shares && run->weight <= 0)
				return fail(-ENODATA,
					    "a run of %c has no samples, and so no shares",
					    side_letter(side));
			if (state->shares)
				run->scale = 100 / run->weight;
			else if (diff->options.op.result)
				run->scale = (state->timed ? 1e-3 : 1) / run->work;
			else
				run->scale = (state->timed ? 1e-6 : 1) /
					     (known.all_seconds ? run->seconds : 1);
		}
	}
	name_unit(diff, known.all_seconds);
	return 0;
}

static bool is_target(const struct profile_diff *diff, const struct frame *frame)
{
	return streq(frame->function, diff->state->callers);
}

static void add_runtime_starts(GHashTable *functions, const struct stack *stack)
{
	const struct frame_span start_up = stack_start_up(stack);

	for (unsigned int i = 0; i < start_up.end; i++)
		if (is_runtime_start(stack->frames[i]->function))
			g_hash_table_add(functions, (void *)stack->frames[i]->function);
}

static gboolean is_not_in(void *key, void *value G_GNUC_UNUSED, void *table)
{
	return !g_hash_table_contains(table, key);
}

/* Whether the sides' stacks reach equally far into the C library's start. */
static bool have_like_roots(const struct profile_diff *diff)
{
	g_autoptr(GHashTable) a = by_text_new(NULL), b = by_text_new(NULL);
	GHashTable *roots[SIDES] = { a, b };

	for (int side = 0; side < SIDES; side++) {
		for_each(const struct stack *, stack, diff->sides[side].profile->stacks) {
			if (stack_is_cut_short(stack) != stack_lacks_own_callers(stack))
				return false;
			add_runtime_starts(roots[side], stack);
		}
	}
	return g_hash_table_size(a) == g_hash_table_size(b) && !g_hash_table_find(a, is_not_in, b);
}

/* The root of folded text may be start-up code too, and not the name of a process. */
static bool is_start_up(const struct stack *stack, struct frame_span start_up, unsigned int i)
{
	return i < start_up.end &&
	       (i >= start_up.first || is_runtime_start(stack->frames[i]->function));
}

/* The row of the path to the stack's outermost call of the function, or NO_ROW. */
static unsigned int path_row(struct profile_diff *diff, const struct stack *stack, GHashTable *rows,
			     bool with_roots, bool *leaves_kernel)
{
	g_autoptr(GString) path = g_string_new(NULL);
	const struct frame_span start_up = stack_start_up(stack);
	unsigned int end = 0, first;
	const struct frame *frame;

	while (end < stack->depth && !is_target(diff, stack->frames[end]))
		end++;
	if (end == stack->depth)
		return NO_ROW;
	first = diff->options.depth && end > diff->options.depth ? end - diff->options.depth : 0;
	*leaves_kernel = !stack->frames[first]->kernel;
	for (unsigned int i = first; i <= end; i++) {
		if (!with_roots && i < end && is_start_up(stack, start_up, i))
			continue;
		g_string_append(path, path->len ? ";" : "");
		folded_append_name(path, stack->frames[i]->function);
	}
	frame = g_hash_table_lookup(rows, path->str)
			?: profile_frame(diff->state->names, stack->frames[end]->object, path->str,
					 stack->frames[end]->kernel);
	g_hash_table_insert(rows, (void *)frame->function, (void *)frame);
	return frame->index;
}

static int find_paths(struct profile_diff *diff)
{
	g_autoptr(GHashTable) rows = by_text_new(NULL);
	const bool with_roots = have_like_roots(diff);

	for (int side = 0; side < SIDES; side++) {
		const GPtrArray *stacks = diff->sides[side].profile->stacks;
		struct side_state *state = &diff->state->sides[side];

		state->path_of = OWNED(diff->state->owner, unsigned int, stacks->len + 1);
		state->leaves_kernel = OWNED(diff->state->owner, bool, stacks->len + 1);
		for_each(const struct stack *, stack, stacks)
			state->path_of[stack->index] = path_row(
				diff, stack, rows, with_roots, &state->leaves_kernel[stack->index]);
	}
	if (!diff->state->names->frames->len)
		return fail(-ENOENT,
			    "no sample has a function named '%s'; --sort total --all lists them",
			    diff->options.callers);
	return 0;
}

static void count(struct row_cost *sums, double weight, double cost)
{
	sums->weight += weight;
	sums->in_run += cost;
}

/*
 * `counted_in` has, for each row, the last entry that it was counted for: recursion counts once.
 * It is NULL if the run's totals don't come from its stacks.
 */
static void count_stack(const struct profile_diff *diff, enum diff_side side,
			const struct diff_run *run, const struct run_stack *entry,
			struct side_costs *costs, const struct run_stack **counted_in)
{
	const struct side_state *state = &diff->state->sides[side];
	const struct stack *stack = run_stack_in(diff->sides[side].profile, run, entry);
	const double cost = run->scale * (diff->state->timed ? entry->cpu_ns : entry->weight);
	struct row_cost *self = costs->of[MEASURE_SELF], *total = costs->of[MEASURE_TOTAL];

	count(&self[diff->state->names->frames->len], entry->weight, cost);
	if (state->path_of) {
		const unsigned int row = state->path_of[entry->stack];

		if (row != NO_ROW)
			count(&total[row], entry->weight, cost);
		if (is_target(diff, stack_leaf(stack)))
			count(&self[row], entry->weight, cost);
		return;
	}
	count(&self[state->function_of[stack_leaf(stack)->index]], entry->weight, cost);
	for (unsigned int i = 0; counted_in && i < stack->depth; i++) {
		const unsigned int row = state->function_of[stack->frames[i]->index];

		if (counted_in[row] != entry)
			count(&total[row], entry->weight, cost);
		counted_in[row] = entry;
	}
}

/* One sample's CPU time, or 1 if that is unknown. A run without samples takes the pooled runs'. */
static double amount_per_weight(const struct profile_diff *diff, enum diff_side side,
				const struct diff_run *run)
{
	const struct profile *pool =
		diff->sides[diff->sides[side].profile->weight > 0 ? side : !side].profile;

	if (!diff->state->timed)
		return 1;
	return run->weight > 0 ? run->cpu_ns / run->weight : pool->cpu_ns / pool->weight;
}

static void count_totals(const struct profile_diff *diff, enum diff_side side,
			 const struct diff_run *run, struct row_cost *costs)
{
	const GPtrArray *names = diff->state->names->frames;
	const struct table_cut *cut = &run->cut;
	const bool lacks_shares = diff->state->shares && diff->state->sides[side].lacks_whole;
	const double mean_cost_per_weight =
		run->scale * amount_per_weight(diff, side, run) / diff->sides[side].runs;
	g_autofree unsigned int *table_rows = NEW(unsigned int, names->len + 1);

	for_each_value(const struct run_total, total, run->totals) {
		const unsigned int row = diff->state->sides[side].function_of[total->frame];

		count(&costs[row], total->weight,
		      run->scale * (diff->state->timed ? total->cpu_ns : total->weight));
		table_rows[row]++;
	}
	for_each(const struct frame *, name, names) {
		const unsigned int row = name->index;
		const double hidden =
			cut->other_weight +
			cut->row_weight * (cut->commands - MIN(table_rows[row], cut->commands));

		costs[row].rounding += run->rounding * MAX(table_rows[row], 1);
		costs[row].hidden += hidden;
		costs[row].hidden_cost += hidden > 0 ? hidden * mean_cost_per_weight : 0;
		if (lacks_shares ||
		    (!table_rows[row] && (cut->exists || streq(name->function, FUNCTION_UNKNOWN))))
			count(&costs[row], NAN, NAN);
	}
}

static void end_run(struct row_cost *costs, unsigned int count, unsigned int runs)
{
	for (struct row_cost *sums = costs; sums < costs + count; sums++) {
		const double step = sums->in_run - sums->mean;

		sums->mean += step / runs;
		sums->squares += step * (sums->in_run - sums->mean);
		if (sums->by_run)
			sums->by_run[runs - 1] = sums->in_run;
		sums->in_run = 0;
	}
}

static struct side_costs add_up_side(const struct profile_diff *diff, enum diff_side side,
				     struct owner *owner)
{
	const unsigned int rows = diff->state->names->frames->len + 1;
	g_autofree const struct run_stack **counted_in = NEW(const struct run_stack *, rows);
	struct side_costs costs = {};
	unsigned int runs = 0;

	for (int measure = 0; measure < MEASURES; measure++) {
		costs.of[measure] = OWNED(owner, struct row_cost, rows);
		for (size_t i = 0; diff->options.test != TEST_WELCH && i < rows; i++)
			costs.of[measure][i].by_run = OWNED(owner, double, diff->sides[side].runs);
	}

	for_each_value(const struct diff_run, run, diff->state->sides[side].runs) {
		for_each_value(const struct run_stack, entry, run->stacks)
			count_stack(diff, side, run, entry, &costs,
				    run->totals ? NULL : counted_in);
		if (run->totals)
			count_totals(diff, side, run, costs.of[MEASURE_TOTAL]);
		runs++;
		for (int measure = 0; measure < MEASURES; measure++)
			end_run(costs.of[measure], rows, runs);
		costs.exposure += 1 / (run->scale * amount_per_weight(diff, side, run));
	}
	return costs;
}

/*
 * An imported table may have left out a small row. To claim no change that this could explain, the
 * lower mean is raised by as much as may be missing, but not past the other.
 */
static struct spread spread_of(const struct row_cost *sums, const struct row_cost *other,
			       unsigned int runs)
{
	const double raised = fmin(fmax(other->mean - sums->mean, 0), sums->hidden_cost);

	return (struct spread){ runs, sums->mean + raised, sqrt(sums->squares / (runs - 1)) };
}

static bool is_within_cut(const struct row_cost *a, const struct row_cost *b)
{
	const double change = fabs(b->mean - a->mean);

	return change > 0 && change <= (a->mean < b->mean ? a : b)->hidden_cost;
}

/* Counts from rounded percentages or from cut tables are tested at the closest that they may be. */
static double test_counts(const struct side_costs costs[SIDES], const struct row_cost *a,
			  const struct row_cost *b)
{
	const double a_exposure = costs[SIDE_A].exposure, b_exposure = costs[SIDE_B].exposure;
	const double rise = b->weight / b_exposure - a->weight / a_exposure;
	const double toward_b = copysign(1, rise);
	const double a_doubt = a->rounding + (rise > 0 ? a->hidden : 0);
	const double b_doubt = b->rounding + (rise > 0 ? 0 : b->hidden);

	if (fabs(rise) < a_doubt / a_exposure + b_doubt / b_exposure)
		return 1;
	return stats_rate_test(a->weight + toward_b * a_doubt, a_exposure,
			       b->weight - toward_b * b_doubt, b_exposure);
}

/*
 * A few samples in each run often give equal costs by chance, which Welch's test takes for
 * certainty. So a change must pass the test of counts as well.
 */
static double p_value(const struct profile_diff *diff, const struct side_costs costs[SIDES],
		      const struct row_cost *a, const struct row_cost *b)
{
	double p = NAN;

	if (profile_diff_has_counts(diff))
		p = test_counts(costs, a, b);
	if (diff->test == DIFF_TEST_RUNS) {
		const struct spread a_runs = spread_of(a, b, diff->sides[SIDE_A].runs);
		const struct spread b_runs = spread_of(b, a, diff->sides[SIDE_B].runs);

		if (!a->by_run)
			p = fmax(p, stats_welch(&a_runs, &b_runs, STATS_CONFIDENCE).p);
		else if (is_within_cut(a, b))
			p = 1;
		else if (diff->options.test == TEST_PAIRED)
			p = fmax(p, paired_test((struct paired_values){ a->by_run, b->by_run,
									a_runs.n },
						TEST_PAIRED, false, STATS_CONFIDENCE)
					    .change.p);
		else
			p = fmax(p, stats_mann_whitney(a->by_run, a_runs.n, b->by_run, b_runs.n).p);
	}
	return diff->test == DIFF_TEST_NONE ? NAN : p;
}

static struct diff_row row_of(const struct profile_diff *diff, const struct side_costs costs[SIDES],
			      enum diff_measure measure, unsigned int index)
{
	const struct row_cost *both[] = { &costs[SIDE_A].of[measure][index],
					  &costs[SIDE_B].of[measure][index] };
	struct diff_row row = { .p = NAN, .within_cut = is_within_cut(both[SIDE_A], both[SIDE_B]) };

	for (int side = 0; side < SIDES; side++) {
		const struct profile *pool = diff->sides[side].profile;
		const bool known = measure == MEASURE_SELF || !diff->sides[side].lacks_totals;

		row.samples[side] = known ? both[side]->weight : NAN;
		row.pct[side] = measure == MEASURE_TOTAL && diff->state->sides[side].lacks_whole
					? NAN
					: 100 * row.samples[side] / pool->weight;
		row.cost[side] = known ? both[side]->mean : NAN;
	}
	row.ratio = row.cost[SIDE_A] > 0 ? row.cost[SIDE_B] / row.cost[SIDE_A] : NAN;
	if (row.samples[SIDE_A] + row.samples[SIDE_B] > 0)
		row.p = p_value(diff, costs, both[SIDE_A], both[SIDE_B]);
	return row;
}

/* Whether a side lacks a function, unless so few samples were due there that chance explains it. */
static bool is_absent(const struct profile_diff *diff, const struct diff_row *row,
		      const struct diff_row *total, enum diff_side side)
{
	const double weight = diff->sides[side].profile->weight;
	const double expected = weight * fmax(row->pct[!side], total->pct[!side]) / 100;

	if (row->samples[side] > 0 || total->samples[side] > 0)
		return false;
	return expected >= LEAST_EXPECTED || weight == 0 || !profile_diff_has_counts(diff);
}

static enum diff_verdict verdict_of(const struct profile_diff *diff, const struct diff_row *row,
				    const struct diff_row *total)
{
	if (isnan(row->q))
		return DIFF_UNKNOWN;
	if (row->q > STATS_FALSE_DISCOVERY_RATE)
		return DIFF_UNCLEAR;
	if (diff_row_change(row) > 0)
		return is_absent(diff, row, total, SIDE_A) ? DIFF_NEW : DIFF_MORE;
	return is_absent(diff, row, total, SIDE_B) ? DIFF_GONE : DIFF_LESS;
}

/* Such a row stands for no function or whole path of the benchmark, and gets no verdict. */
static bool is_label(const char *function)
{
	return streq(function, FUNCTION_SWITCHING) || streq(function, FUNCTION_PROBES) ||
	       strstr(function, FUNCTION_CUT_SHORT);
}

/* The rows by total must be made first. */
static void make_rows(struct profile_diff *diff, const struct side_costs costs[SIDES],
		      enum diff_measure measure)
{
	const unsigned int count = diff->state->names->frames->len;
	g_autofree double *q = NEW(double, count + 1);
	struct diff_row *rows = (void *)g_array_set_size(diff->rows[measure], count)->data;

	for (unsigned int i = 0; i < count; i++) {
		rows[i] = row_of(diff, costs, measure, i);
		rows[i].frame = diff->state->names->frames->pdata[i];
		if (is_label(rows[i].frame->function))
			rows[i].p = NAN;
		q[i] = rows[i].p;
	}
	stats_false_discovery(q, q, count);
	for (unsigned int i = 0; i < count; i++) {
		rows[i].q = q[i];
		rows[i].verdict = verdict_of(diff, &rows[i], row_at(diff, MEASURE_TOTAL, i));
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;
	const int by_change =
		order_of(fmax(fabs(diff_row_change(b)), 0), fmax(fabs(diff_row_change(a)), 0));

	if (by_change)
		return by_change;
	return strcmp(a->frame->function, b->frame->function)
		       ?: strcmp(a->frame->object, b->frame->object);
}

/* Drops the functions that have no samples by this measure. */
static void sort_rows(GArray *rows)
{
	unsigned int kept = 0;

	for_each_value(const struct diff_row, row, rows)
		if (row->samples[SIDE_A] != 0 || row->samples[SIDE_B] != 0)
			g_array_index(rows, struct diff_row, kept++) = *row;
	g_array_set_size(rows, kept);
	g_array_sort(rows, compare_rows);
}

static void test_rows(struct profile_diff *diff)
{
	scoped(owner_free) struct owner *owner = owner_new();
	const struct side_costs costs[] = { add_up_side(diff, SIDE_A, owner),
					    add_up_side(diff, SIDE_B, owner) };

	if (MIN(diff->sides[SIDE_A].runs, diff->sides[SIDE_B].runs) >= 2)
		diff->test = DIFF_TEST_RUNS;
	else
		diff->test = profile_diff_has_counts(diff) ? DIFF_TEST_COUNTS : DIFF_TEST_NONE;
	make_rows(diff, costs, MEASURE_TOTAL);
	make_rows(diff, costs, MEASURE_SELF);
	diff->all = row_of(diff, costs, MEASURE_SELF, diff->state->names->frames->len);
	diff->all.q = diff->all.p;
	diff->all.verdict = verdict_of(diff, &diff->all, &diff->all);
	for (int side = 0; side < SIDES; side++) {
		const double weight = diff->all.samples[side];

		diff->sides[side].cost_per_weight = weight > 0 ? diff->all.cost[side] / weight : 0;
	}
	diff_withhold_untold(diff);
}

/* Saves each function's verdict for the flame graph, while rows are in the order of frames. */
static void keep_verdicts(struct profile_diff *diff, enum diff_side side)
{
	const unsigned int count = diff->sides[side].profile->frames->len;
	const struct diff_row *rows = (void *)diff->rows[MEASURE_TOTAL]->data;
	/* Without callers, a flame graph's frames are self costs. */
	const struct diff_row *own = (void *)diff->rows[MEASURE_SELF]->data;
	const bool flat = profile_diff_is_flat(diff);

	diff->sides[side].verdicts = OWNED(diff->state->owner, enum diff_verdict, count + 1);
	for (unsigned int i = 0; i < count; i++) {
		const struct diff_row *row =
			&(flat ? own : rows)[diff->state->sides[side].function_of[i]];

		/* The graph would colour an untested function by its numbers. */
		diff->sides[side].verdicts[i] = row->untold ? DIFF_UNCLEAR : row->verdict;
	}
}

int profile_diff_finish(struct profile_diff *diff)
{
	diff_pool_interrupts(diff);
	TRY(check_sides(diff));
	TRY(choose_unit(diff));
	diff_match_functions(diff);
	test_rows(diff);
	keep_verdicts(diff, SIDE_A);
	keep_verdicts(diff, SIDE_B);
	if (diff->options.callers) {
		diff->state->names = own(diff->state->owner, profile_new(), profile_free);
		TRY(find_paths(diff));
		test_rows(diff);
	} else {
		if (!profile_diff_is_flat(diff)) {
			diff_mark_inlined(diff);
			diff_mark_passing_on(diff);
			diff_pair_likely_renames(diff);
		}
		diff_drop_process_names(diff, SIDE_A);
		diff_drop_process_names(diff, SIDE_B);
	}
	for (int measure = 0; measure < MEASURES; measure++)
		sort_rows(diff->rows[measure]);
	diff_write_notes(diff);
	return 0;
}
