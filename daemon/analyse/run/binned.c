// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/binned.h"

#include "analyse/recipe.h"
#include "analyse/run/interval.h"
#include "analyse/run/measure.h"
#include "base/lists.h"

enum {
	MOST_PHASES_KEPT_APART = 300
};

#define SLIVER_S 0.05
#define COVERAGE_EXACT 0.999

/* One series during the batch that is being read. */
struct input {
	GArray *values;	   /* double, by moment */
	GArray *exists;	   /* bool, by moment */
	GArray *estimated; /* likewise */
	uint64_t batch;	   /* the number of the batch that the two arrays belong to */
};

struct reader {
	const GPtrArray *all;
	const double *shift_s;
	bool phases_apart;
	GHashTable *inputs; /* by series */
	uint64_t batch;
};

struct binned *binned_new(void)
{
	struct binned *binned = NEW(struct binned, 1);

	binned->coverage = 1;
	binned->terms = ARRAY_OF(struct binned_term);
	binned->bins = ARRAY_OF(struct bin);
	binned->latencies = ARRAY_OF(struct latencies);
	return binned;
}

void binned_free(struct binned *binned)
{
	g_array_unref(binned->terms);
	g_array_unref(binned->bins);
	g_array_unref(binned->latencies);
	g_free(binned);
}

GPtrArray *binned_array_new(void)
{
	return list_owning(binned_free);
}

void binned_add_term(struct binned *binned, const struct total *total, double factor)
{
	const struct metric *metric = total->series->metric;

	factor *= base_unit_of(metric->unit).factor;
	if (interval_applies(metric->name))
		binned->coverage = MIN(binned->coverage, total->coverage);
	g_array_append_vals(binned->terms, &(struct binned_term){ total->series, factor }, 1);
}

static bool add_terms(struct binned *binned, const struct scope_totals *scope,
		      const struct recipe_sum *sum, double factor)
{
	for_each_value(const struct recipe_term, term, sum->terms) {
		const struct total *total = g_hash_table_lookup(scope->by_metric, term->name);

		if (total && !isnan(total->value))
			binned_add_term(binned, total, term->sign * factor);
		else if (!term->optional)
			return false;
	}
	return recipe_sum_holds(sum, scope != scope->system, scope->limits_in_direct);
}

struct binned *binned_of_figure(const struct figure *figure, const struct scope_totals *scope)
{
	for_each_value(const struct recipe_sum, sum, figure->parsed->sums) {
		struct binned *binned = binned_new();

		if (add_terms(binned, scope, sum, figure_chart(figure).factor)) {
			const struct measure measure = measure_figure(scope, figure);

			binned->is_signed = figure->is_signed;
			binned->vague = measure_is_vague(&measure);
			/* A file of stall times and the clock are read a moment apart. */
			if (!g_strcmp0(figure->parsed->over, RECIPE_OVER_TIME))
				binned->ceiling = NS_PER_S * figure_chart(figure).factor;
			return binned;
		}
		binned_free(binned);
	}
	return NULL;
}

int binned_totals(struct store *store, const struct pick *pick, struct totals **totals)
{
	return totals_read(store, pick, &(struct series_filter){ .scope = SCOPE_SYSTEM }, totals);
}

static void bin_absorb(struct bin *bin, const struct bin *next)
{
	bin->end_s = next->end_s;
	if (isnan(next->mean))
		return;
	bin->known_s += next->known_s;
	bin->estimated |= next->estimated;
	if (isnan(bin->mean))
		bin->mean = next->mean;
	else
		bin->mean += (next->mean - bin->mean) * next->known_s / bin->known_s;
	bin->min = fmin(bin->min, next->min);
	bin->max = fmax(bin->max, next->max);
}

struct bin binned_overall(const struct binned *binned)
{
	struct bin all = { .mean = NAN, .min = NAN, .max = NAN };

	for_each_value(const struct bin, bin, binned->bins)
		bin_absorb(&all, bin);
	return all;
}

static int locate(const void *seconds, const void *bin)
{
	return (*(const double *)seconds > ((const struct bin *)bin)->end_s) -
	       (*(const double *)seconds < ((const struct bin *)bin)->start_s);
}

double binned_mean_at(const struct binned *binned, double seconds)
{
	const GArray *bins = binned->bins;
	const struct bin *bin =
		bins->len ? bsearch(&seconds, bins->data, bins->len, sizeof(*bin), locate) : NULL;

	return bin ? bin->mean : NAN;
}

const struct binned *binned_longest(const GPtrArray *all)
{
	const struct binned *longest = all->pdata[0];

	for_each(const struct binned *, binned, all)
		if (binned->bins->len > longest->bins->len)
			longest = binned;
	return longest;
}

/* A sample that is as long as a bin, such as a gap, keeps one to itself. */
static bool has_room(const struct binned *binned, const struct bin *bin, const struct bin *sample)
{
	const double length_s = sample->end_s - sample->start_s;

	return length_s < binned->bin_s &&
	       sample->end_s - length_s / 2 < bin->start_s + binned->bin_s;
}

/*
 * A marker can cut a sample of a few milliseconds, in which one tick of CPU time would be a spike.
 * Such a sliver counts in the mean of its neighbour, and not in the extremes.
 */
static bool is_sliver(const struct bin *bin, const struct bin *neighbour)
{
	const double length_s = bin->end_s - bin->start_s;

	return length_s < SLIVER_S && 4 * length_s < neighbour->known_s;
}

static bool absorb_sliver(struct bin *last, const struct bin *sample)
{
	if (!is_sliver(sample, last) && !is_sliver(last, sample))
		return false;

	const struct bin longer = is_sliver(sample, last) ? *last : *sample;

	bin_absorb(last, sample);
	last->min = fmin(longer.min, last->mean);
	last->max = fmax(longer.max, last->mean);
	return true;
}

static void add_sample(struct binned *binned, const struct bin *sample, const struct phase *phase)
{
	GArray *bins = binned->bins;
	struct bin *last = bins->len ? &g_array_index(bins, struct bin, bins->len - 1) : NULL;
	const bool may_join = last && phase == binned->last_phase && binned->bin_s > 0;

	if (may_join && absorb_sliver(last, sample))
		return;
	if (may_join && has_room(binned, last, sample)) {
		bin_absorb(last, sample);
		binned->reduced = true;
		return;
	}
	g_array_append_val(bins, *sample);
	if (binned->histogram)
		g_array_set_size(binned->latencies, bins->len);
	binned->last_phase = phase;
}

static void take_column(struct reader *reader, const struct batch *batch,
			const struct column *column)
{
	struct input *input = g_hash_table_lookup(reader->inputs, column->series);
	const bool is_counter = column->series->metric->kind == METRIC_COUNTER;

	if (!input)
		return;
	if (input->batch != reader->batch) {
		input->batch = reader->batch;
		g_array_set_size(input->values, batch->moment_count);
		g_array_set_size(input->estimated, batch->moment_count);
		g_array_set_size(g_array_set_size(input->exists, 0), batch->moment_count);
	}
	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const double seconds = (double)batch->moments[i].length_ns / NS_PER_S;

		g_array_index(input->exists, bool, i) = seconds > 0;
		g_array_index(input->estimated, bool, i) =
			column_coverage(column, i) < COVERAGE_EXACT;
		g_array_index(input->values, double, i) =
			column_value(column, i) / (is_counter ? seconds : 1);
	}
}

/* False if none of the terms exists at that moment. */
static bool sum_terms(const struct binned *binned, const struct input *const *inputs,
		      unsigned int moment, double *sum, bool *estimated)
{
	bool any = false;

	*sum = 0;
	*estimated = false;
	for (unsigned int t = 0; t < binned->terms->len; t++) {
		const bool exists = inputs[t] && g_array_index(inputs[t]->exists, bool, moment);

		if (exists)
			*sum += g_array_index(inputs[t]->values, double, moment) *
				g_array_index(binned->terms, struct binned_term, t).factor;
		else if (!binned->sparse)
			*sum = NAN;
		any |= exists;
		*estimated |= exists && g_array_index(inputs[t]->estimated, bool, moment);
	}
	/* Terms that the kernel read a moment apart can leave a difference just under zero. */
	if (*sum < 0 && binned->terms->len > 1 && !binned->is_signed)
		*sum = 0;
	if (binned->ceiling > 0 && *sum > binned->ceiling)
		*sum = binned->ceiling;
	if (binned->vague && *estimated)
		*sum = NAN;
	return any;
}

static bool is_bucket_of(const struct binned *binned, const struct series *series)
{
	return binned->histogram && series->metric->kind == METRIC_HISTOGRAM &&
	       series_is_whole(series) && streq(series->metric->name, binned->histogram);
}

static void add_bucket(struct binned *binned, const struct column *column, const int *bin_of)
{
	/* The first bucket starts at 0, and is drawn as its upper half. */
	const unsigned int row =
		g_bit_storage(column->series->low_ns ?: column->series->high_ns / 2) - 1;

	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const double count = column_value(column, i);

		if (count > 0 && bin_of[i] >= 0)
			g_array_index(binned->latencies, struct latencies, bin_of[i]).counts[row] +=
				count;
	}
}

static void extend_series(const struct reader *reader, const struct batch *batch,
			  struct binned *binned)
{
	const double shift_s = reader->shift_s ? reader->shift_s[batch->phase->seq - 1] : 0;
	g_autofree const struct input **inputs = NEW(const struct input *, binned->terms->len);
	g_autofree int *bin_of = NEW(int, batch->moment_count);

	for (unsigned int t = 0; t < binned->terms->len; t++) {
		const struct input *input = g_hash_table_lookup(
			reader->inputs, g_array_index(binned->terms, struct binned_term, t).series);

		inputs[t] = input->batch == reader->batch ? input : NULL;
	}
	for (unsigned int i = 0; i < batch->moment_count; i++) {
		const double length_s = (double)batch->moments[i].length_ns / NS_PER_S;
		const double end_s = (double)batch->moments[i].at_ns / NS_PER_S + shift_s;
		double value;
		bool estimated;

		bin_of[i] = -1;
		if (!sum_terms(binned, inputs, i, &value, &estimated))
			continue;
		add_sample(binned,
			   &(struct bin){ end_s - length_s, end_s, value, value, value,
					  isnan(value) ? 0 : length_s, estimated && !isnan(value) },
			   reader->phases_apart ? batch->phase : NULL);
		if (!binned->vague || !estimated)
			bin_of[i] = (int)binned->bins->len - 1;
	}
	for (unsigned int c = 0; binned->histogram && c < batch->column_count; c++)
		if (is_bucket_of(binned, batch->columns[c].series))
			add_bucket(binned, &batch->columns[c], bin_of);
}

static int visit_batch(const struct batch *batch, void *context)
{
	struct reader *reader = context;

	reader->batch++;
	for (unsigned int c = 0; c < batch->column_count; c++)
		take_column(reader, batch, &batch->columns[c]);
	for_each(struct binned *, binned, reader->all)
		if (binned->terms->len)
			extend_series(reader, batch, binned);
	return 0;
}

static bool is_wanted(const struct series *series, void *context)
{
	const struct reader *reader = context;

	if (series->metric->kind != METRIC_HISTOGRAM)
		return g_hash_table_contains(reader->inputs, series);
	for_each(const struct binned *, binned, reader->all)
		if (is_bucket_of(binned, series))
			return streq(series->scope, SCOPE_SYSTEM);
	return false;
}

int binned_read(struct store *store, const struct pick *pick, const double *shift_s,
		const GPtrArray *all)
{
	scoped(owner_free) struct owner *owner = owner_new();
	g_autoptr(GHashTable) inputs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct reader reader = { all, shift_s, pick->slices->len <= MOST_PHASES_KEPT_APART,
				 inputs };
	struct series_filter filter = { .accept = is_wanted, .context = &reader };

	/* Without times there is no axis to draw on, and no rate. */
	if (pick->run->untimed)
		return 0;
	for_each(const struct binned *, binned, all) {
		for_each_value(const struct binned_term, term, binned->terms) {
			*VALUE_OF(struct input, inputs, term->series) =
				(struct input){ owned_array(owner, double),
						owned_array(owner, bool),
						owned_array(owner, bool) };
			filter.histograms |= binned->histogram != NULL;
		}
	}
	return store_scan(store, pick, &filter, visit_batch, &reader);
}

int binned_read_figures(struct store *store, const struct pick *pick, const GPtrArray *figures,
			double bin_s, GPtrArray **all)
{
	scoped(totals_free) struct totals *totals = NULL;

	*all = binned_array_new();
	TRY(binned_totals(store, pick, &totals));
	for_each(const struct figure *, figure, figures) {
		struct binned *binned = binned_of_figure(figure, totals->system) ?: binned_new();

		binned->bin_s = bin_s;
		g_ptr_array_add(*all, binned);
	}
	return binned_read(store, pick, NULL, *all);
}
