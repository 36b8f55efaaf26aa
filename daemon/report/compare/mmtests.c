// SPDX-License-Identifier: GPL-2.0-or-later
/* The scores as the table that readers of linux-mm know from mmtests. */
#include "report/compare/layout.h"

enum statistic {
	STAT_MIN,
	STAT_MEAN,
	STAT_STDDEV,
	STAT_COEFF_VAR,
	STAT_MAX,
	STAT_BEST_50,
	STAT_BEST_95,
	STAT_BEST_99,
	STATISTICS
};

static const struct {
	const char *names[2]; /* with arithmetic and with harmonic means */
	bool is_noise;	      /* less is a gain, whatever the score */
	unsigned int best_pct;
} statistics[STATISTICS] = {
	[STAT_MIN] = { { "Min", "Min" } },
	[STAT_MEAN] = { { "Amean", "Hmean" }, .best_pct = 100 },
	[STAT_STDDEV] = { { "Stddev", "Stddev" }, .is_noise = true },
	[STAT_COEFF_VAR] = { { "CoeffVar", "CoeffVar" }, .is_noise = true },
	[STAT_MAX] = { { "Max", "Max" } },
	[STAT_BEST_50] = { { "BAmean-50", "BHmean-50" }, .best_pct = 50 },
	[STAT_BEST_95] = { { "BAmean-95", "BHmean-95" }, .best_pct = 95 },
	[STAT_BEST_99] = { { "BAmean-99", "BHmean-99" }, .best_pct = 99 },
};

/* The table of one score. */
struct score_table {
	const struct comparison *comparison;
	const struct quantity *quantity;
	GPtrArray *groups;   /* that have the score */
	GHashTable *changed; /* the cells whose change is significant */
	bool harmonic;	     /* higher is better, and every value is above zero */
	int decimals;
};

static double mean_of_best(const struct score_table *score, const GArray *values, unsigned int pct)
{
	g_autofree double *sorted = stats_sorted((void *)values->data, values->len);
	const size_t count = MAX(1, (size_t)values->len * pct / 100);
	const double *best = sorted + (score->quantity->higher_is_better ? values->len - count : 0);
	double reciprocals = 0;

	if (!score->harmonic)
		return stats_spread(best, count).mean;
	for (size_t i = 0; i < count; i++)
		reciprocals += 1 / best[i];
	return count / reciprocals;
}

static double compute(const struct score_table *score, enum statistic statistic,
		      const struct compare_group *group, unsigned int side)
{
	g_autoptr(GArray) values = compare_values(group, side, score->quantity);
	const struct spread spread = stats_spread((void *)values->data, values->len);
	const double simple[STATISTICS] = {
		[STAT_MIN] = spread.min,
		[STAT_STDDEV] = spread.sd,
		[STAT_COEFF_VAR] = 100 * spread.sd / fabs(spread.mean),
		[STAT_MAX] = spread.max,
	};

	if (!values->len)
		return NAN;
	return statistics[statistic].best_pct
		       ? mean_of_best(score, values, statistics[statistic].best_pct)
		       : simple[statistic];
}

static void put_cell(struct table *table, const struct score_table *score, enum statistic statistic,
		     const struct compare_group *group, unsigned int side)
{
	const double base = compute(score, statistic, group, 0);
	const double value = compute(score, statistic, group, side);
	const bool more_is_gain =
		score->quantity->higher_is_better && !statistics[statistic].is_noise;
	const double gain =
		value == base ? 0 : 100 * (more_is_gain ? value - base : base - value) / fabs(base);
	const bool starred = statistic == STAT_MEAN &&
			     g_hash_table_contains(score->changed, group->cells->pdata[side]);
	const struct formatted pct = format_known("%.2f%%", score->quantity->mixed ? NAN : gain);

	if (isfinite(value))
		table_figure(table, "%.*f %c%8s%c",
			     statistic == STAT_COEFF_VAR ? 2 : score->decimals, value,
			     starred ? '*' : '(', pct.text, starred ? '*' : ')');
	else
		table_figure(table, "-%11s", "");
}

/* "on-400" */
static const char *short_label(const struct score_table *score, const struct compare_group *group)
{
	GString *label = g_string_new(group->values->len ? NULL : score->quantity->name);

	for_each(const char *, value, group->values)
		g_string_append_printf(label, "%s%s", label->len ? "-" : "", value ?: "none");
	return text_keep(g_string_free(label, false));
}

/* The baseline, and the variants from `first` to before `end`. */
static void print_columns(const struct compare_page *page, const struct score_table *score,
			  unsigned int first, unsigned int end)
{
	if (first > 1)
		document_gap(page->document);

	struct table *table = document_table(page->document, ",");

	table_indent(table, 0);
	for (unsigned int side = 0; side < end; side = MAX(side + 1, first))
		table_column(table, comparison_side_name(score->comparison, side));
	for (enum statistic statistic = 0; statistic < STATISTICS; statistic++)
		for_each(const struct compare_group *, group, score->groups) {
			table_text(table, statistics[statistic].names[score->harmonic]);
			table_text(table, short_label(score, group));
			for (unsigned int side = 0; side < end; side = MAX(side + 1, first))
				put_cell(table, score, statistic, group, side);
		}

	table_close(table);
}

/* How many variants fit beside the baseline: at least one. */
static unsigned int variants_that_fit(const struct compare_page *page,
				      const struct score_table *score, double largest)
{
	size_t column = snprintf(NULL, 0, "%.*f (   0.00%%)", score->decimals, largest);
	size_t left = 0;

	for_each(const struct compare_side *, side, score->comparison->sides)
		column = MAX(column, text_width(side->name));
	for_each(const struct compare_group *, group, score->groups)
		left = MAX(left, strlen("BHmean-50  ") + text_width(short_label(score, group)));
	return MAX(2, (page->document->width - MIN(left, page->document->width)) / (column + 2)) -
	       1;
}

static void print_score(const struct compare_page *page, unsigned int first_row,
			unsigned int end_row)
{
	const struct comparison *comparison = page->comparison;
	const struct compare_row *const *rows = (void *)comparison->scores->pdata;
	g_autoptr(GPtrArray) groups = g_ptr_array_new();
	g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
	struct score_table score = { comparison, rows[first_row]->quantity, groups, changed };
	struct spread all = stats_spread(NULL, 0);

	for (const struct compare_row *const *row = rows + first_row; row < rows + end_row; row++) {
		all.min = fmin(all.min, fmin((*row)->baseline.min, (*row)->variant.min));
		all.max = fmax(all.max, fmax((*row)->baseline.max, (*row)->variant.max));
		g_hash_table_add(present, (void *)(*row)->group);
		if (compare_row_changed(*row))
			g_hash_table_add(changed, (*row)->group->cells->pdata[(*row)->side]);
	}
	for_each(struct compare_group *, group, comparison->groups)
		if (g_hash_table_contains(present, group))
			g_ptr_array_add(groups, group);
	score.harmonic = score.quantity->higher_is_better && all.min > 0;
	/* Two decimals are the custom, but they would leave nothing of a small score. */
	score.decimals = all.min > 0 && all.min < 1 ? (int)fmin(3 - floor(log10(all.min)), 9) : 2;

	const unsigned int step = variants_that_fit(page, &score, all.max);
	g_autofree char *keys = text_join(comparison->group_keys, ", ");

	document_add(page->document, BLOCK_TITLE, "%s",
		     text_both(score_title(score.quantity), " by ", keys));
	for (unsigned int side = 1; side < comparison->sides->len; side += step)
		print_columns(page, &score, side, MIN(side + step, comparison->sides->len));
}

static bool same_score(const struct compare_row *a, const struct compare_row *b)
{
	return a->quantity == b->quantity;
}

/* "10", or "8 to 10" */
static struct formatted describe_run_counts(const struct comparison *comparison)
{
	size_t least = SIZE_MAX;
	size_t most = 0;

	for_each(const struct compare_row *, row, comparison->scores) {
		least = MIN(least, MIN(row->baseline.n, row->variant.n));
		most = MAX(most, MAX(row->baseline.n, row->variant.n));
	}
	return least == most ? format_text("%zu", most) : format_text("%zu to %zu", least, most);
}

void compare_print_mmtests(const struct compare_page *page)
{
	const struct comparison *comparison = page->comparison;

	for (unsigned int first = 0, end; first < comparison->scores->len; first = end) {
		end = rows_end(comparison->scores, first, same_score);
		print_score(page, first, end);
	}
	document_add(page->document, BLOCK_PARAGRAPH,
		     "A positive percentage is a gain. Stars mark p < %g by %s, two-sided, where "
		     "mmtests starred p < 0.1. Runs a side: %s.",
		     1 - comparison->options.confidence, stats_test_name(comparison->options.test),
		     describe_run_counts(comparison).text);
}
