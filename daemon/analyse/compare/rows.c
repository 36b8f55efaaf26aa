// SPDX-License-Identifier: GPL-2.0-or-later
/* From each run's values to tested rows. */

#include "analyse/compare/steps.h"
#include "analyse/figures.h"

static double finite_or_unknown(double value)
{
	return isfinite(value) ? value : NAN;
}

static double percent_of_baseline(const struct compare_row *row, double amount)
{
	return finite_or_unknown(100 * amount / fabs(row->baseline.mean));
}

/* The root mean square of the margins of a side's estimates. */
static double side_margin(const struct compare_row *row, unsigned int side, size_t runs)
{
	const GPtrArray *cell = row->group->cells->pdata[side];
	double squares = 0;

	for_each(const struct trial *, trial, cell)
		if (!isnan(trial_value(trial, row->quantity)))
			squares += pow(trial_basis(trial, row->quantity).margin, 2);
	return sqrt(squares / (double)runs);
}

/* A mean of only the runs whose estimates came out well would lean their way. */
static void blank_if_vague(const struct compare_row *row, unsigned int side, struct spread *spread)
{
	const GPtrArray *cell = row->group->cells->pdata[side];

	for_each(const struct trial *, trial, cell)
		if (trial_basis(trial, row->quantity).vague)
			*spread = (struct spread){ spread->n + 1, NAN, NAN, NAN, NAN };
}

/* The values of the pairs in which both runs have one. */
static void gather_pairs(const struct compare_row *row, GArray *a, GArray *b)
{
	const GPtrArray *cell = row->group->cells->pdata[row->side];

	for_each(const struct trial *, trial, cell) {
		const double of_a = trial_value(trial->partner, row->quantity);
		const double of_b = trial_value(trial, row->quantity);

		if (isnan(of_a) || isnan(of_b))
			continue;
		g_array_append_val(a, of_a);
		g_array_append_val(b, of_b);
	}
}

/* Returns whether it rose. Without a whole pair, the sides keep their means. */
static bool test_pairs(const struct compare_options *options, struct compare_row *row)
{
	const bool is_score = row->quantity->is_score;
	g_autoptr(GArray) a = ARRAY_OF(double), b = ARRAY_OF(double);

	gather_pairs(row, a, b);

	const struct paired_values values = { (void *)a->data, (void *)b->data, a->len };

	row->pairs =
		paired_test(values, is_score ? options->test : stats_test_of_details(options->test),
			    is_score, options->confidence);
	row->change = row->pairs.change;
	if (!values.n)
		return false;
	row->baseline = stats_spread(values.a, values.n);
	row->variant = stats_spread(values.b, values.n);
	if (row->pairs.of_ratios)
		row->change = (struct difference){ row->baseline.mean * row->pairs.share.diff,
						   row->baseline.mean * row->pairs.share.low,
						   row->baseline.mean * row->pairs.share.high,
						   row->change.p };
	return row->pairs.change.diff > 0;
}

/* A figure that is never below zero can't lose more than all of it. */
static void cap_loss(struct compare_row *row)
{
	if (row->baseline.min >= 0 && row->variant.min >= 0 &&
	    row->change.low < -row->baseline.mean)
		row->change.low = -row->baseline.mean;
}

/* Tests a row. Its verdict says which way it leans, until p or q has been looked at. */
static void test_row(const struct compare_options *options, struct compare_row *row)
{
	const struct quantity *quantity = row->quantity;
	g_autoptr(GArray) a = compare_values(row->group, 0, quantity);
	g_autoptr(GArray) b = compare_values(row->group, row->side, quantity);
	const double *a_values = (void *)a->data;
	const double *b_values = (void *)b->data;

	row->baseline = stats_spread(a_values, a->len);
	row->variant = stats_spread(b_values, b->len);
	blank_if_vague(row, 0, &row->baseline);
	blank_if_vague(row, row->side, &row->variant);
	row->change = stats_welch(&row->baseline, &row->variant, options->confidence);

	bool rose = row->change.diff > 0;

	if (quantity->mixed || doubt_withholds(row->doubt) || !isfinite(row->change.diff)) {
		row->change = (struct difference){ NAN, NAN, NAN, NAN };
	} else if (stats_test_is_paired(options->test)) {
		rose = test_pairs(options, row);
	} else if (options->test == TEST_MANN_WHITNEY && !isnan(row->change.p)) {
		const struct rank_test ranks =
			stats_mann_whitney(a_values, a->len, b_values, b->len);

		row->change.p = ranks.p;
		rose = ranks.b_above > 0.5;
	}
	/* Runs may share the error of their estimates, so their number doesn't shrink it. */
	stats_allow_for_margin(
		&row->change,
		hypot(side_margin(row, 0, a->len), side_margin(row, row->side, b->len)),
		options->confidence);
	if (quantity->is_score)
		row->verdict = rose == quantity->higher_is_better ? VERDICT_BETTER : VERDICT_WORSE;
	else
		row->verdict = rose ? VERDICT_HIGHER : VERDICT_LOWER;
	if (options->is_for_people)
		cap_loss(row);
	row->pct = percent_of_baseline(row, row->change.diff);
	row->pct_low = percent_of_baseline(row, row->change.low);
	row->pct_high = percent_of_baseline(row, row->change.high);
}

/* Failures, and what few runs have any of, unless that was asked for by name. */
static bool needs_any(const struct compare_options *options, const struct quantity *quantity)
{
	const struct figure *figure = quantity->is_score ? NULL : figure_find(quantity->name);

	return counts_failures(quantity) ||
	       (figure && figure->if_any && !options->metrics && !options->split);
}

static struct compare_row *make_row(struct comparison *comparison,
				    const struct compare_group *group,
				    const struct quantity *quantity, unsigned int side)
{
	struct compare_row *row = OWNED(comparison->owner, struct compare_row, 1);

	*row = (struct compare_row){ .group = group,
				     .quantity = quantity,
				     .side = side,
				     .detectable_pct = NAN,
				     .runs_for_one_pct = NAN };
	if (!quantity->is_score)
		compare_doubt_row(comparison, row);
	test_row(&comparison->options, row);
	return row;
}

/* Whether a run of the row has any of the figure that this one goes beside. */
static bool has_company(const struct comparison *comparison, const struct compare_row *row)
{
	const struct figure *figure =
		row->quantity->is_score ? NULL : figure_find(row->quantity->name);
	const struct quantity *other =
		figure && figure->beside ? g_hash_table_lookup(comparison->figures, figure->beside)
					 : NULL;

	for (unsigned int side = 0; other && side <= row->side; side += row->side) {
		const GPtrArray *cell = row->group->cells->pdata[side];

		for_each(const struct trial *, trial, cell)
			if (trial_value(trial, other) > 0)
				return true;
	}
	return false;
}

/* A row with no value on either side would say nothing, nor would one of none of those. */
static bool says_anything(const struct comparison *comparison, const struct compare_row *row)
{
	if (!row->quantity->is_score && needs_any(&comparison->options, row->quantity) &&
	    !row->quantity->has_any)
		return has_company(comparison, row);
	if (needs_any(&comparison->options, row->quantity) && !(row->baseline.mean > 0) &&
	    !(row->variant.mean > 0) && !has_company(comparison, row))
		return doubt_withholds(row->doubt);
	return row->baseline.n || row->variant.n;
}

static void add_row(struct comparison *comparison, const struct compare_group *group,
		    const struct quantity *quantity, unsigned int side)
{
	struct compare_row *row = make_row(comparison, group, quantity, side);

	if (says_anything(comparison, row))
		g_ptr_array_add(quantity->is_score ? comparison->scores : comparison->telemetry,
				row);
}

/* The rows of the figures that are wanted, and then of those that stand in for any of them. */
static void add_telemetry(struct comparison *comparison, const struct compare_group *group,
			  unsigned int side)
{
	g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
	GPtrArray *rows = comparison->telemetry;
	const unsigned int first = rows->len;

	for_each(const struct quantity *, quantity, comparison->quantities)
		if (!quantity->is_score && !quantity->in_reserve)
			add_row(comparison, group, quantity, side);

	const unsigned int end = rows->len;

	for (unsigned int i = first; i < end; i++)
		g_hash_table_add(present, (void *)((struct compare_row *)rows->pdata[i])->quantity);
	for (unsigned int i = first; i < end; i++) {
		const GPtrArray *instead = ((struct compare_row *)rows->pdata[i])->instead;

		for_each(struct quantity *, quantity, instead)
			if (g_hash_table_add(present, quantity))
				g_ptr_array_add(rows, make_row(comparison, group, quantity, side));
	}
}

static void correct_for_many_tests(const GPtrArray *rows)
{
	g_autofree double *q = NEW(double, rows->len + 1);
	size_t i = 0;

	for_each(const struct compare_row *, row, rows)
		q[i++] = row->change.p;
	stats_false_discovery(q, q, rows->len);
	i = 0;
	for_each(struct compare_row *, row, rows)
		row->q = q[i++];
}

static void settle_verdict(struct compare_row *row, double p, double alpha)
{
	if (isnan(p))
		row->verdict = VERDICT_UNKNOWN;
	else if (p >= alpha)
		row->verdict = VERDICT_UNCLEAR;
}

static void plan_more_runs(struct compare_row *row, const struct compare_options *options)
{
	const double confidence = options->confidence, mean = row->baseline.mean;

	if (options->test == TEST_PAIRED) {
		row->detectable_pct = 100 * paired_detectable_share(&row->pairs, mean, confidence);
		row->runs_for_one_pct = paired_runs_needed(&row->pairs, mean, 0.01, confidence);
	} else if (options->test != TEST_SEQUENTIAL) {
		row->detectable_pct = percent_of_baseline(
			row, stats_detectable(&row->baseline, &row->variant, confidence));
		row->runs_for_one_pct =
			stats_runs_needed(&row->baseline, &row->variant, mean / 100, confidence);
	}
}

/* The change as a share of the larger side, so that a halving counts as much as a doubling. */
static double effect(const struct compare_row *row)
{
	const double larger = fmax(fabs(row->baseline.mean), fabs(row->variant.mean));

	return fmax(0, fabs(row->change.diff) / larger);
}

static int by_effect(const void *left, const void *right)
{
	const struct compare_row *a = *(struct compare_row *const *)left;
	const struct compare_row *b = *(struct compare_row *const *)right;

	if (!compare_rows_are_alongside(a, b))
		return order_of(a->group->index, b->group->index) ?: order_of(a->side, b->side);
	if (a->quantity->place)
		return order_of(a->quantity->place, b->quantity->place);
	if (compare_topic_order(a, b))
		return compare_topic_order(a, b);
	if (compare_row_changed(a) != compare_row_changed(b))
		return compare_row_changed(a) ? -1 : 1;
	if (!streq(a->quantity->scope, b->quantity->scope))
		return streq(a->quantity->scope, SCOPE_WORKLOAD) ? -1 : 1;
	return order_of(effect(b), effect(a)); /* the sort is stable */
}

/* A round with far larger scores than the others weighs more in the means than in the ratios. */
static void doubt_ratio(struct comparison *comparison, const struct compare_row *row)
{
	const double diff = row->variant.mean - row->baseline.mean;

	if (row->pairs.of_ratios && (diff < row->change.low || diff > row->change.high))
		comparison_add_caveat(comparison, CAVEAT_DOUBT, row->group, NULL,
				      "the means of %s differ by %+.2f%%, which lies outside the "
				      "interval of its pairs; some round is unlike the others",
				      score_label(row->quantity), percent_of_baseline(row, diff));
}

static void test_scores(struct comparison *comparison)
{
	const double alpha = 1 - comparison->options.confidence;
	g_autoptr(GPtrArray) results = g_ptr_array_new(), lengths = g_ptr_array_new();

	for_each(const struct quantity *, quantity, comparison->quantities) {
		if (!quantity->is_score || !comparison_wants(comparison, quantity->name))
			continue;
		for (unsigned int side = 1; side < comparison->sides->len; side++)
			for_each(const struct compare_group *, group, comparison->groups)
				add_row(comparison, group, quantity, side);
	}
	for_each(struct compare_row *, row, comparison->scores)
		g_ptr_array_add(row->quantity->is_phase_length ? lengths : results, row);
	correct_for_many_tests(results);
	for_each(struct compare_row *, row, results) {
		settle_verdict(row, row->change.p, alpha);
		doubt_ratio(comparison, row);
		if (row->verdict == VERDICT_UNCLEAR)
			plan_more_runs(row, &comparison->options);
	}
	/* Nobody chose these, and there may be many. */
	correct_for_many_tests(lengths);
	for_each(struct compare_row *, row, lengths)
		settle_verdict(row, row->q, alpha);
}

static void test_telemetry(struct comparison *comparison)
{
	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 1; side < comparison->sides->len; side++)
			add_telemetry(comparison, group, side);

	g_autoptr(GPtrArray) ours = g_ptr_array_new(), users = g_ptr_array_new();

	/*
	 * A glob may bring hundreds of keys, which must not cost the kernel's figures their power.
	 */
	for_each(struct compare_row *, row, comparison->telemetry) {
		row->q = row->change.p;
		if (!compare_row_is_users(row))
			g_ptr_array_add(ours, row);
		else if (!compare_row_is_still(row))
			g_ptr_array_add(users, row);
	}
	correct_for_many_tests(ours);
	correct_for_many_tests(users);
	for_each(struct compare_row *, row, comparison->telemetry)
		settle_verdict(row, row->q, STATS_FALSE_DISCOVERY_RATE);
	if (!comparison->options.split)
		compare_raise_topics(comparison);
	g_ptr_array_sort(comparison->telemetry, by_effect);
}

void compare_test_all(struct comparison *comparison)
{
	test_scores(comparison);
	test_telemetry(comparison);
}
