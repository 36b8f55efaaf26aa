// SPDX-License-Identifier: GPL-2.0-or-later
/* What a reader must know to judge a profile diff: what the test covers, and what is missing. */

#include "analyse/profile/names.h"
#include "analyse/profile/probe_frames.h"
#include "analyse/profile/steps.h"
#include "analyse/profile/switching.h"

/* Smaller shares, in percent, print as 0.0. */
#define VISIBLE_PCT 0.05
/* Some stacks are always cut short, such as those taken as a process starts. */
#define CUT_SHORT_PCT 10

/* Percent of each side's weight. */
struct gaps {
	double unknown_kernel[SIDES];
	double unknown_user[SIDES];
	double cut_short[SIDES];
	double without_callers[SIDES]; /* where frame pointers alone were followed */
	double lost[SIDES];
	double switching[SIDES];
	double probes[SIDES];
};

static void note_test(struct profile_diff *diff)
{
	static const char *const notes[] = {
		[DIFF_TEST_NONE] =
			"Nothing is tested: the weights are not sample counts, and a side "
			"has only one run.",
		[DIFF_TEST_COUNTS] = "With one run on a side, the test covers sampling noise only, "
				     "not how runs differ from each other. Repeat both sides to "
				     "test that too. The false discovery rate is held at 5%.",
	};

	if (diff->test == DIFF_TEST_RUNS)
		diff_note(
			diff,
			"Tested by %s on the costs of the runs. The false discovery rate is held at 5%%.",
			diff->options.test == TEST_WELCH ? "Welch's test"
							 : stats_test_name(diff->options.test));
	else
		diff_note(diff, "%s", notes[diff->test]);
}

static void note_unit(struct profile_diff *diff)
{
	const struct profile *a = diff->sides[SIDE_A].profile, *b = diff->sides[SIDE_B].profile;

	if (diff->state->shares)
		diff_note(diff, "%sA function's share also moves when others change.",
			  diff->options.shares ? ""
					       : "The profiles' weights or lengths are not of one "
						 "kind, so only shares are compared. ");
	else if (diff->options.op.result)
		diff_note(diff, "%s", op_describe(diff->options.op, &diff->state->op));
	else if (isnan(a->seconds))
		diff_note(diff,
			  "The profiles don't say how long they ran, so each is taken to cover "
			  "the same time or work, at the same rate. If not, use --shares.");
	if (a->user_only || b->user_only)
		diff_note(diff,
			  "Recorded without privileges: the kernel and other processes are not "
			  "measured.");
}

static void note_totals(struct profile_diff *diff)
{
	if (profile_diff_has_totals(diff) && profile_diff_is_flat(diff))
		diff_note(
			diff,
			"Totals are from the Children column of perf report. One is unknown if "
			"a table was cut short above it, or if its function has no name or "
			"several rows, as f and f.part.0 are. In a table that was cut short, one may lack the rows of some commands, which the test allows for.");
	for (enum diff_side side = 0; side < SIDES; side++)
		if (skips_callers(diff, side))
			diff_note(
				diff,
				"%c was recorded by frame pointers alone, which skip callers, and %c was unwound: totals in user space may be too low in %c. Record it again.",
				side_letter(side), side_letter(!side), side_letter(side));
	if (diff->state->lacks_interrupts)
		diff_note(diff,
			  "The idle task is left out with its interrupt work, as a flat table "
			  "cannot tell that from idle time. --idle counts both.");
}

static bool has_one_user_frame(const struct stack *stack)
{
	return !stack->frames[0]->kernel && (stack->depth == 1 || stack->frames[1]->kernel) &&
	       *stack->frames[0]->object;
}

static void measure_gaps(const struct profile_diff *diff, enum diff_side side, struct gaps *gaps)
{
	const struct side_state *state = &diff->state->sides[side];
	const struct profile *pool = diff->sides[side].profile;

	for_each(const struct stack *, stack, pool->stacks) {
		const struct frame *leaf = stack_leaf(stack);
		const double pct = 100 * stack->weight / pool->weight;

		if (frame_is_unnamed(leaf))
			(leaf->kernel ? gaps->unknown_kernel : gaps->unknown_user)[side] += pct;
		if (streq(leaf->function, FUNCTION_SWITCHING))
			gaps->switching[side] += pct;
		if (streq(leaf->function, FUNCTION_PROBES))
			gaps->probes[side] += pct;
		if (stack_lacks_own_callers(stack))
			gaps->cut_short[side] += pct;
		if (!pool->flat && has_one_user_frame(stack))
			gaps->without_callers[side] += pct;
	}
	gaps->lost[side] = state->lost > 0 ? 100 * state->lost / state->unfiltered : 0;
}

static void note_gap(struct profile_diff *diff, const double pct[SIDES], double least_pct,
		     const char *what, const char *mend)
{
	if (fmax(pct[SIDE_A], pct[SIDE_B]) >= least_pct)
		diff_note(diff, "%.1f%% of A and %.1f%% of B %s%s.", pct[SIDE_A], pct[SIDE_B], what,
			  mend);
}

/* The unnamed code of one object. */
struct unnamed_code {
	const char *object;
	double pct[SIDES];
	bool has_addresses;
};

static double larger_pct(const struct unnamed_code *code)
{
	return fmax(code->pct[SIDE_A], code->pct[SIDE_B]);
}

static const char *how_to_name_user_code(const struct profile_diff *diff)
{
	g_autoptr(GHashTable) by_object = by_text_new(g_free);
	const struct unnamed_code *most = NULL;

	for_each_value(const struct diff_row, row, diff->rows[MEASURE_SELF]) {
		if (row->frame->kernel || !frame_is_unnamed(row->frame))
			continue;

		struct unnamed_code *code =
			VALUE_OF(struct unnamed_code, by_object, row->frame->object);

		code->object = row->frame->object;
		code->has_addresses |= unnamed_build_length(row->frame->function) > 0;
		for (int side = 0; side < SIDES; side++)
			code->pct[side] += row->pct[side];
		most = !most || larger_pct(code) > larger_pct(most) ? code : most;
	}
	if (!most || !*most->object)
		return ": record again with debug packages installed";
	if (streq(most->object, "[jit]"))
		return ", most in generated code: have its runtime write /tmp/perf-PID.map";
	return text_phrase(
		most->has_addresses
			? ", most in %s: install its debug package, and run `reclaimscope symbolize`"
			: ", most in %s: install its debug package or don't strip it, and record again",
		most->object);
}

void diff_write_notes(struct profile_diff *diff)
{
	struct gaps gaps = {};

	note_test(diff);
	note_unit(diff);
	note_totals(diff);
	diff_note_renames(diff);
	measure_gaps(diff, SIDE_A, &gaps);
	measure_gaps(diff, SIDE_B, &gaps);
	note_gap(diff, gaps.lost, VISIBLE_PCT, "lost their stack",
		 ", so other costs are too low: record with a lower --profile-hz");
	note_gap(diff, gaps.switching, VISIBLE_PCT,
		 "are the recorder's own, in the row " FUNCTION_SWITCHING,
		 ", which gets no verdict");
	note_gap(diff, gaps.probes, VISIBLE_PCT,
		 "are the recorder's own, in the row " FUNCTION_PROBES,
		 ", which gets no verdict but counts in its callers' totals");
	note_gap(diff, gaps.unknown_kernel, VISIBLE_PCT, "are in unknown kernel functions",
		 ": record as root, with the sysctl kernel.kptr_restrict at 0 or 1");
	note_gap(diff, gaps.unknown_user, VISIBLE_PCT, "are in unknown functions",
		 how_to_name_user_code(diff));
	note_gap(diff, gaps.cut_short, CUT_SHORT_PCT, "are " FUNCTION_CUT_SHORT,
		 ", so totals there are too low: record with a larger --profile-stack, or build "
		 "with unwind tables or frame pointers");
	note_gap(diff, gaps.without_callers, CUT_SHORT_PCT, "have no callers in user space",
		 ", so totals there are too low: build with -fno-omit-frame-pointer");
}
