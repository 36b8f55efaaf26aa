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

struct binned *binned_by_sample(const struct binned *like)
{
	struct binned *binned = g_memdup2(like, sizeof(*like));

	binned->terms = g_array_ref(like->terms);
	binned->bin_s = 0;
	binned->evens_slivers = like->is_rate;
	binned->bins = ARRAY_OF(struct bin);
	binned->latencies = ARRAY_OF(struct latencies);
	binned->samples = 0;
	binned->reduced = false;
	return binned;
}

static void binned_free(struct binned *binned)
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

/* False if it is not measured. A probe starts a cgroup's series at the first event there. */
static bool add_metric(struct binned *binned, const struct scope_totals *scope, const char *name,
		       double factor)
{
	const struct total *own = g_hash_table_lookup(scope->by_metric, name);
	const struct total *witness = totals_witness(scope, name);
	const struct total *total = own ?: witness;

	if (!total || isnan(total->value))
		return false;
	binned_add_term(binned, total, factor);

	struct binned_term *term =
		&g_array_index(binned->terms, struct binned_term, binned->terms->len - 1);

	term->series = own ? own->series : NULL;
	term->witness = witness ? witness->series : NULL;
	return true;
}

static bool add_terms(struct binned *binned, const struct scope_totals *scope,
		      const struct recipe_sum *sum, double factor)
{
	for_each_value(const struct recipe_term, term, sum->terms)
		if (!add_metric(binned, scope, term->name, term->sign * factor) && !term->optional)
			return false;
	return recipe_sum_holds(sum, scope != scope->system, scope->limits_in_direct);
}

struct binned *binned_of_figure(const struct figure *figure, const struct scope_totals *scope)
{
	for_each_value(const struct recipe_sum, sum, figure->parsed->sums) {
		struct binned *binned = binned_new();

		if (add_terms(binned, scope, sum, figure_chart(figure).factor)) {
			const struct measure measure = measure_figure(scope, figure);

			binned->scope = scope->scope;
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

/* Both stay, and the sliver takes the rate of the two together. */
static void even_sliver(struct bin *last, struct bin *sample)
{
	struct bin both = *last;
	struct bin *sliver = is_sliver(sample, last) ? sample : last;

	if (!absorb_sliver(&both, sample) || isnan(sliver->mean))
		return;
	sliver->mean = sliver->min = sliver->max = both.mean;
	sliver->is_evened = true;
}

static void add_sample(struct binned *binned, struct bin *sample, const struct phase *phase)
{
	GArray *bins = binned->bins;
	struct bin *last = bins->len ? &g_array_index(bins, struct bin, bins->len - 1) : NULL;
	const bool follows = last && phase == binned->last_phase;
	const bool may_join = follows && binned->bin_s > 0;

	binned->samples++;
	if (may_join && absorb_sliver(last, sample))
		return;
	if (may_join && has_room(binned, last, sample)) {
		bin_absorb(last, sample);
		binned->reduced = true;
		return;
	}
	if (follows && binned->evens_slivers)
		even_sliver(last, sample);
	g_array_append_val(bins, *sample);
	if (binned->histogram)
		g_array_set_size(binned->latencies, bins->len);
	binned->last_phase = phase;
}

static void take_column(struct reader *reader, const struct batch *batch,
			const struct column *column)
{
	struct input *input = g_hash_table_lookup(reader->inputs, column->series);

	if (!input)
		return;
	if (input->batch != reader->batch) {
		input->batch = reader->batch;
		g_array_set_size(input->values, batch->moment_count);
		g_array_set_size(input->estimated, batch->moment_count);
		g_array_set_size(g_array_set_size(input->exists, 0), batch->moment_count);
	}
	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		g_array_index(input->exists, bool, i) = batch->moments[i].length_ns > 0;
		g_array_index(input->estimated, bool, i) =
			column_coverage(column, i) < COVERAGE_EXACT;
		g_array_index(input->values, double, i) = column_value(column, i);
	}
}

/* The inputs of one term; either may be NULL. */
struct term_inputs {
	const struct input *own;
	const struct input *witness;
};

static bool exists_at(const struct input *input, unsigned int moment)
{
	return input && g_array_index(input->exists, bool, moment);
}

/* Sets the sample's amount, and whether that is estimated. False if none of the terms exists. */
static bool sum_terms(const struct binned *binned, const struct term_inputs *inputs,
		      unsigned int moment, struct bin *sample)
{
	bool any = false;

	for (unsigned int t = 0; t < binned->terms->len; t++) {
		const bool is_own = exists_at(inputs[t].own, moment);
		const struct input *input = is_own ? inputs[t].own : inputs[t].witness;
		const double factor = g_array_index(binned->terms, struct binned_term, t).factor;

		if (!exists_at(input, moment)) {
			sample->amount += binned->sparse ? 0 : NAN;
			continue;
		}
		/* A witness gives zero, unless it is unknown. */
		sample->amount += g_array_index(input->values, double, moment) *
				  (is_own ? factor / binned->unit_factor : 0);
		sample->estimated |= g_array_index(input->estimated, bool, moment);
		any = true;
	}
	return any;
}

static void set_values(const struct binned *binned, struct bin *sample, double length_s)
{
	/* Terms that the kernel read a moment apart can leave a difference just under zero. */
	if (sample->amount < 0 && binned->terms->len > 1 && !binned->is_signed)
		sample->amount = 0;

	double value = sample->amount * binned->unit_factor / (binned->is_rate ? length_s : 1);

	if (binned->ceiling > 0 && value > binned->ceiling)
		value = binned->ceiling;
	if (binned->vague && sample->estimated)
		value = NAN;
	sample->mean = sample->min = sample->max = value;
	sample->known_s = isnan(value) ? 0 : length_s;
	sample->estimated &= !isnan(value);
}

static bool is_bucket_of(const struct binned *binned, const struct series *series)
{
	return binned->histogram && series->metric->kind == METRIC_HISTOGRAM &&
	       series_is_whole(series) && streq(series->metric->name, binned->histogram) &&
	       streq(series->scope, binned->scope);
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

static const struct input *input_of(const struct reader *reader, const struct series *series)
{
	const struct input *input = g_hash_table_lookup(reader->inputs, series);

	return input && input->batch == reader->batch ? input : NULL;
}

static void extend_series(const struct reader *reader, const struct batch *batch,
			  struct binned *binned)
{
	const double shift_s = reader->shift_s ? reader->shift_s[batch->phase->seq - 1] : 0;
	g_autofree struct term_inputs *inputs = NEW(struct term_inputs, binned->terms->len);
	g_autofree int *bin_of = NEW(int, batch->moment_count);

	for (unsigned int t = 0; t < binned->terms->len; t++) {
		const struct binned_term *term =
			&g_array_index(binned->terms, struct binned_term, t);

		inputs[t] = (struct term_inputs){ input_of(reader, term->series),
						  input_of(reader, term->witness) };
	}
	for (unsigned int i = 0; i < batch->moment_count; i++) {
		const double length_s = (double)batch->moments[i].length_ns / NS_PER_S;
		const double end_s = (double)batch->moments[i].at_ns / NS_PER_S + shift_s;
		struct bin sample = { end_s - length_s, end_s };

		bin_of[i] = -1;
		if (!sum_terms(binned, inputs, i, &sample))
			continue;

		const bool is_unusable = binned->vague && sample.estimated;

		set_values(binned, &sample, length_s);
		add_sample(binned, &sample, reader->phases_apart ? batch->phase : NULL);
		if (!is_unusable)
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
			return true;
	return false;
}

static void choose_unit(struct binned *binned)
{
	binned->unit_factor = INFINITY;
	for_each_value(const struct binned_term, term, binned->terms) {
		const struct metric *metric = (term->series ?: term->witness)->metric;

		if (fabs(term->factor) < binned->unit_factor) {
			binned->unit_factor = fabs(term->factor);
			binned->unit = metric->unit;
			binned->is_rate = metric->kind == METRIC_COUNTER;
		}
	}
}

static void need_input(struct owner *owner, GHashTable *inputs, const struct series *series)
{
	if (series && !g_hash_table_contains(inputs, series))
		*VALUE_OF(struct input, inputs, series) =
			(struct input){ owned_array(owner, double), owned_array(owner, bool),
					owned_array(owner, bool) };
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
	for_each(struct binned *, binned, all) {
		binned->pick = pick;
		binned->shift_s = shift_s;
		choose_unit(binned);
		for_each_value(const struct binned_term, term, binned->terms) {
			need_input(owner, inputs, term->series);
			need_input(owner, inputs, term->witness);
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
