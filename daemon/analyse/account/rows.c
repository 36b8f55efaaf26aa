// SPDX-License-Identifier: GPL-2.0-or-later
/* From each run's time to a tested row. */
#include "analyse/account/steps.h"

#define RESOLUTION 0.005
/* Ratios are of times to which this share of the larger side's is added, as one may be zero. */
#define RATIO_OFFSET 0.1

/* Kernel threads take so little that their own sum would make much of nothing. */
double account_resolution(const struct explanation *explanation, enum account_block block)
{
	const double *sum = explanation->blocks[block == BLOCK_KERNEL ? BLOCK_WORKLOAD : block].sum;

	return RESOLUTION * fmax(sum[SIDE_A], sum[SIDE_B]);
}

/*
 * A run's noise grows with its time, so a cause that rose from nothing to between 3 and 9 ms has
 * surely risen, although Welch's interval of the difference reaches below zero. This is his test on
 * the logarithm of the means' ratio, which for a small change comes to the same. It is for sides
 * of which the larger has the larger spread.
 */
static struct difference test_ratio(struct spread a, struct spread b, double confidence)
{
	const double offset = RATIO_OFFSET * fmax(a.mean, b.mean);
	const double from = a.mean + offset, to = b.mean + offset;
	const struct difference ratio =
		stats_welch(&(struct spread){ a.n, log(from), a.sd / from },
			    &(struct spread){ b.n, log(to), b.sd / to }, confidence);

	if (to > from)
		return (struct difference){ to - from, from * expm1(ratio.low),
					    from * expm1(ratio.high), ratio.p };
	return (struct difference){ to - from, -to * expm1(-ratio.low), -to * expm1(-ratio.high),
				    ratio.p };
}

struct difference explain_test(const struct explainer *explainer, const double *values,
			       bool by_ratio, double means[SIDES])
{
	const unsigned int *runs = explainer->explanation->runs;
	const double *b_values = values + runs[SIDE_A];
	const struct spread a = stats_spread(values, runs[SIDE_A]),
			    b = stats_spread(b_values, runs[SIDE_B]);

	means[SIDE_A] = a.mean;
	means[SIDE_B] = b.mean;
	if (isnan(a.mean + b.mean))
		return (struct difference){ NAN, NAN, NAN, NAN };
	if (stats_test_is_paired(explainer->options.test))
		return paired_test((struct paired_values){ values, b_values, a.n }, TEST_PAIRED,
				   false, explainer->options.confidence)
			.change;

	struct difference change = stats_welch(&a, &b, explainer->options.confidence);

	if (by_ratio && !isnan(change.low) && (b.mean - a.mean) * (b.sd - a.sd) >= 0)
		change = test_ratio(a, b, explainer->options.confidence);
	if (explainer->options.test == TEST_MANN_WHITNEY && !isnan(change.p))
		change.p = stats_mann_whitney(values, a.n, b_values, b.n).p;
	return change;
}

struct account_row *account_row_new(const struct explainer *explainer, enum cause cause,
				    const char *detail, const double *ns, double margin)
{
	struct owner *owner = explainer->explanation->owner;
	struct account_row *row = OWNED(owner, struct account_row, 1);
	g_autofree double *values = NEW(double, explainer->runs->len);

	for (unsigned int i = 0; i < explainer->runs->len; i++)
		values[i] = ns[i] * g_array_index(explainer->runs, struct explained_run, i).factor;
	*row = (struct account_row){ cause, text_intern(detail), .share = NAN, .q = NAN,
				     .details = owned_list(owner) };
	row->change = explain_test(explainer, values, true, row->mean);
	row->spread = stats_spread(values, explainer->runs->len).sd;
	row->verdict = isnan(row->change.p) ? DIFF_UNKNOWN : DIFF_UNCLEAR;
	account_row_allow_for(explainer, row, margin);
	return row;
}

void account_row_allow_for(const struct explainer *explainer, struct account_row *row,
			   double margin)
{
	row->margin = fmax(row->margin, margin);
	stats_allow_for_margin(&row->change, row->margin, explainer->options.confidence);
}

/*
 * Three runs a side can't afford to share the error rate evenly with a dozen small causes. So each
 * test gets a part of it by how widely its runs are spread, whatever their side. Without a true
 * change, and with normal runs, that spread is independent of p.
 */
void account_rows_judge(const GPtrArray *rows, double rate_part)
{
	g_autofree double *q = NEW(double, rows->len + 1);
	double all_spread = 0;

	for_each(const struct account_row *, row, rows)
		all_spread += row->spread;
	for (size_t i = 0; i < rows->len; i++) {
		const struct account_row *row = rows->pdata[i];
		const double weight = rate_part * rows->len * row->spread / all_spread;

		q[i] = isnan(row->change.p) ? NAN : fmin(1, row->change.p / weight);
	}
	stats_false_discovery(q, q, rows->len);
	for (size_t i = 0; i < rows->len; i++) {
		struct account_row *row = rows->pdata[i];

		row->q = isnan(q[i]) ? NAN : fmax(q[i], row->change.p);
		if (row->q < STATS_FALSE_DISCOVERY_RATE)
			row->verdict = row->change.diff > 0 ? DIFF_MORE : DIFF_LESS;
	}
}

double account_row_size(const struct account_row *row)
{
	return isnan(row->mean[SIDE_B]) ? row->mean[SIDE_A] : row->change.diff;
}

static int largest_first(const void *left, const void *right)
{
	const struct account_row *a = *(struct account_row *const *)left;
	const struct account_row *b = *(struct account_row *const *)right;

	return (a->cause == CAUSE_IDLE) - (b->cause == CAUSE_IDLE)
		       ?: order_of(fmax(fabs(account_row_size(b)), -1),
				   fmax(fabs(account_row_size(a)), -1));
}

void account_rows_sort(GPtrArray *rows)
{
	g_ptr_array_sort(rows, largest_first);
}
