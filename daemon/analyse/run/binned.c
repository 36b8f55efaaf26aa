// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/binned.h"

#include <math.h>

#include "analyse/run/measure.h"

enum {
	MOST_PHASES_KEPT_APART = 300
};

#define SLIVER_S 0.05

/* One series during the batch that is being read. */
struct input {
	GArray *values; /* double, by moment */
	GArray *exists; /* bool, by moment */
	uint64_t batch; /* the number of the batch that the two arrays belong to */
};

struct reader {
	const GPtrArray *traces;
	const double *shift_s;
	bool phases_apart;
	GHashTable *inputs; /* by series */
	uint64_t batch;
};

struct trace *trace_new(void)
{
	struct trace *trace = NEW(struct trace, 1);

	trace->coverage = 1;
	trace->terms = g_array_new(false, true, sizeof(struct term));
	trace->bins = g_array_new(false, true, sizeof(struct bin));
	trace->latencies = g_array_new(false, true, sizeof(struct latencies));
	return trace;
}

void trace_free(struct trace *trace)
{
	g_array_unref(trace->terms);
	g_array_unref(trace->bins);
	g_array_unref(trace->latencies);
	g_free(trace);
}

GPtrArray *traces_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)trace_free);
}

void trace_add_term(struct trace *trace, const struct total *total, double factor)
{
	const struct metric *metric = total->series->metric;

	factor *= summary_scale(metric);
	if (metric->coverage)
		trace->coverage = MIN(trace->coverage, total->coverage);
	g_array_append_vals(trace->terms, &(struct term){ total->series, factor }, 1);
}

static bool add_terms(struct trace *trace, const GArray *totals, const char *sum, double factor)
{
	g_auto(GStrv) words = g_strsplit(sum, " ", -1);

	for (char **word = words; *word; word++) {
		const bool optional = **word == '?';
		const bool subtracted = (*word)[optional] == '-';
		const struct total *total =
			totals_find(totals, *word + optional + subtracted, SCOPE_SYSTEM);

		if (total && !isnan(total->value))
			trace_add_term(trace, total, subtracted ? -factor : factor);
		else if (!optional)
			return false;
	}
	return true;
}

struct trace *trace_of_sum(const GArray *totals, const char *sum, double factor)
{
	struct trace *trace = trace_new();

	if (add_terms(trace, totals, sum, factor))
		return trace;
	trace_free(trace);
	return NULL;
}

int trace_totals(struct store *store, const struct pick *pick, GArray **totals)
{
	return store_totals(store, pick, &(struct series_filter){ .scope = SCOPE_SYSTEM }, totals);
}

static void bin_absorb(struct bin *bin, const struct bin *next)
{
	bin->end_s = next->end_s;
	if (isnan(next->mean))
		return;
	bin->known_s += next->known_s;
	if (isnan(bin->mean))
		bin->mean = next->mean;
	else
		bin->mean += (next->mean - bin->mean) * next->known_s / bin->known_s;
	bin->min = fmin(bin->min, next->min);
	bin->max = fmax(bin->max, next->max);
}

struct bin trace_overall(const struct trace *trace)
{
	struct bin all = { .mean = NAN, .min = NAN, .max = NAN };

	for_each_value(const struct bin, bin, trace->bins)
		bin_absorb(&all, bin);
	return all;
}

static int locate(const void *seconds, const void *bin)
{
	return (*(const double *)seconds > ((const struct bin *)bin)->end_s) -
	       (*(const double *)seconds < ((const struct bin *)bin)->start_s);
}

double trace_mean_at(const struct trace *trace, double seconds)
{
	const GArray *bins = trace->bins;
	const struct bin *bin =
		bins->len ? bsearch(&seconds, bins->data, bins->len, sizeof(*bin), locate) : NULL;

	return bin ? bin->mean : NAN;
}

const struct trace *traces_longest(const GPtrArray *traces)
{
	const struct trace *longest = traces->pdata[0];

	for_each(const struct trace *, trace, traces)
		if (trace->bins->len > longest->bins->len)
			longest = trace;
	return longest;
}

/* A sample that is as long as a bin, such as a gap, keeps one to itself. */
static bool has_room(const struct trace *trace, const struct bin *bin, const struct bin *sample)
{
	const double length_s = sample->end_s - sample->start_s;

	return length_s < trace->bin_s &&
	       sample->end_s - length_s / 2 < bin->start_s + trace->bin_s;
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

static void add_sample(struct trace *trace, const struct bin *sample, const struct phase *phase)
{
	GArray *bins = trace->bins;
	struct bin *last = bins->len ? &g_array_index(bins, struct bin, bins->len - 1) : NULL;
	const bool may_join = last && phase == trace->last_phase && trace->bin_s > 0;

	if (may_join && absorb_sliver(last, sample))
		return;
	if (may_join && has_room(trace, last, sample)) {
		bin_absorb(last, sample);
		trace->reduced = true;
		return;
	}
	g_array_append_val(bins, *sample);
	if (trace->histogram)
		g_array_set_size(trace->latencies, bins->len);
	trace->last_phase = phase;
}

static void input_free(void *data)
{
	struct input *input = data;

	g_array_unref(input->values);
	g_array_unref(input->exists);
	g_free(input);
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
		g_array_set_size(g_array_set_size(input->exists, 0), batch->moment_count);
	}
	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const double seconds = (double)batch->moments[i].length_ns / NS_PER_S;

		g_array_index(input->exists, bool, i) = seconds > 0;
		g_array_index(input->values, double, i) =
			column_value(column, i) / (is_counter ? seconds : 1);
	}
}

/* False if none of the terms exists at that moment. */
static bool sum_terms(const struct trace *trace, const struct input *const *inputs,
		      unsigned int moment, double *sum)
{
	bool any = false;

	*sum = 0;
	for (unsigned int t = 0; t < trace->terms->len; t++) {
		const bool exists = inputs[t] && g_array_index(inputs[t]->exists, bool, moment);

		if (exists)
			*sum += g_array_index(inputs[t]->values, double, moment) *
				g_array_index(trace->terms, struct term, t).factor;
		else if (!trace->sparse)
			*sum = NAN;
		any |= exists;
	}
	/* Terms that the kernel read a moment apart can leave a difference just under zero. */
	if (*sum < 0 && trace->terms->len > 1)
		*sum = 0;
	return any;
}

static bool is_bucket_of(const struct trace *trace, const struct series *series)
{
	return trace->histogram && series->metric->kind == METRIC_HISTOGRAM &&
	       series_is_whole(series) && streq(series->metric->name, trace->histogram);
}

static void add_bucket(struct trace *trace, const struct column *column, const int *bin_of)
{
	/* The first bucket starts at 0, and is drawn as its upper half. */
	const unsigned int row =
		g_bit_storage(column->series->low_ns ?: column->series->high_ns / 2) - 1;

	for (unsigned int i = column->first; i < column->first + column->count; i++) {
		const double count = column_value(column, i);

		if (count > 0 && bin_of[i] >= 0)
			g_array_index(trace->latencies, struct latencies, bin_of[i]).counts[row] +=
				count;
	}
}

static void extend_trace(const struct reader *reader, const struct batch *batch,
			 struct trace *trace)
{
	const double shift_s = reader->shift_s ? reader->shift_s[batch->phase->seq - 1] : 0;
	g_autofree const struct input **inputs = NEW(const struct input *, trace->terms->len);
	g_autofree int *bin_of = NEW(int, batch->moment_count);

	for (unsigned int t = 0; t < trace->terms->len; t++) {
		const struct input *input = g_hash_table_lookup(
			reader->inputs, g_array_index(trace->terms, struct term, t).series);

		inputs[t] = input->batch == reader->batch ? input : NULL;
	}
	for (unsigned int i = 0; i < batch->moment_count; i++) {
		const double length_s = (double)batch->moments[i].length_ns / NS_PER_S;
		const double end_s = (double)batch->moments[i].at_ns / NS_PER_S + shift_s;
		double value;

		bin_of[i] = -1;
		if (!sum_terms(trace, inputs, i, &value))
			continue;
		add_sample(trace,
			   &(struct bin){ end_s - length_s, end_s, value, value, value,
					  isnan(value) ? 0 : length_s },
			   reader->phases_apart ? batch->phase : NULL);
		bin_of[i] = (int)trace->bins->len - 1;
	}
	for (unsigned int c = 0; trace->histogram && c < batch->column_count; c++)
		if (is_bucket_of(trace, batch->columns[c].series))
			add_bucket(trace, &batch->columns[c], bin_of);
}

static int visit_batch(const struct batch *batch, void *context)
{
	struct reader *reader = context;

	reader->batch++;
	for (unsigned int c = 0; c < batch->column_count; c++)
		take_column(reader, batch, &batch->columns[c]);
	for_each(struct trace *, trace, reader->traces)
		if (trace->terms->len)
			extend_trace(reader, batch, trace);
	return 0;
}

static bool is_wanted(const struct series *series, void *context)
{
	const struct reader *reader = context;

	if (series->metric->kind != METRIC_HISTOGRAM)
		return g_hash_table_contains(reader->inputs, series);
	for_each(const struct trace *, trace, reader->traces)
		if (is_bucket_of(trace, series))
			return streq(series->scope, SCOPE_SYSTEM);
	return false;
}

int traces_read(struct store *store, const struct pick *pick, const double *shift_s,
		const GPtrArray *traces)
{
	g_autoptr(GHashTable) inputs = g_hash_table_new_full(NULL, NULL, NULL, input_free);
	struct reader reader = { traces, shift_s, pick->slices->len <= MOST_PHASES_KEPT_APART,
				 inputs };
	struct series_filter filter = { .accept = is_wanted, .context = &reader };

	/* Without times there is no axis to draw on, and no rate. */
	if (pick->run->untimed)
		return 0;
	for_each(const struct trace *, trace, traces) {
		for_each_value(const struct term, term, trace->terms) {
			struct input *input = NEW(struct input, 1);

			input->values = g_array_new(false, true, sizeof(double));
			input->exists = g_array_new(false, true, sizeof(bool));
			g_hash_table_insert(inputs, (void *)term->series, input);
			filter.histograms |= trace->histogram != NULL;
		}
	}
	return store_scan(store, pick, &filter, visit_batch, &reader);
}
