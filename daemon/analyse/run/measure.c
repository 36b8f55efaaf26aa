// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/measure.h"

#include "analyse/counter_meaning.h"
#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "analyse/run/histogram.h"
#include "analyse/run/interval.h"
#include "base/lists.h"

/* Less than this share of the time, unseen or unknown, doesn't show in three digits. */
#define NEGLIGIBLE 0.001

/* An estimate is of use only if the truth is within this factor of it. */
#define USEFUL_FACTOR 2

enum {
	LEVEL_WITH_UNIT_BYTES = 12,
	LEAST_LABEL_MAX = 12, /* reclaim starts at this priority */
};

const struct measure measure_missing = { .value = NAN, .low = NAN, .high = NAN };

int totals_read(struct store *store, const struct pick *pick, const struct series_filter *filter,
		struct totals **totals)
{
	g_autoptr(GArray) all = NULL;
	bool limits_in_direct = false;

	TRY(counter_meaning_has_limits(store, pick->run, &limits_in_direct));
	TRY(store_totals(store, pick, filter, &all));
	*totals = totals_new(g_steal_pointer(&all));
	((struct scope_totals *)(*totals)->scopes->pdata[0])->limits_in_direct = limits_in_direct;
	interval_read_coverage(store, pick, *totals);
	return 0;
}

static struct measure measure_total(const struct total *total)
{
	if (!total || isnan(total->value))
		return measure_missing;

	const double all_seconds = total->seconds + total->unknown_seconds;

	return (struct measure){
		.value = total->value * base_unit_of(total->series->metric->unit).factor,
		.measured = true,
		.seconds = total->seconds,
		.unknown_seconds = total->unknown_seconds,
		.coverage = total->seconds > 0
				    ? MIN(total->coverage * all_seconds / total->seconds, 1)
				    : total->coverage,
		.rate_seconds = total->series->scope_type == SCOPE_TYPE_SYSTEM
					? total->seconds
					: total->pick_seconds / total_scale(total),
	};
}

/* An interval that is too wide, or that lies beside the value, takes the value away. */
static void set_interval(struct measure *measure, struct interval interval)
{
	measure->low = interval.low;
	measure->high = interval.high;
	measure->of_all_time = interval.of_all_time;
	if (interval.low == measure->value && interval.high == measure->value)
		return;
	if (measure->value < interval.low || measure->value > interval.high) {
		measure->high = fmax(interval.high, interval.low + 1);
		measure->value = NAN;
	} else if (interval.low < measure->value / USEFUL_FACTOR ||
		   interval.high > measure->value * USEFUL_FACTOR) {
		measure->value = NAN;
	}
}

static struct measure measure_metric(const struct scope_totals *scope, const char *name)
{
	const struct total *own = g_hash_table_lookup(scope->by_metric, name);
	const struct total *system = g_hash_table_lookup(scope->system->by_metric, name);
	struct measure measure = measure_total(own);

	if (!own && !system)
		return measure;

	const struct metric *metric = (own ?: system)->series->metric;

	if (totals_witness(scope, name) && (!own || measure.measured)) {
		const struct measure counted = measure;

		measure = measure_total(system);
		if (measure.measured)
			measure.value = own ? counted.value : 0;
		/* A sum takes the least time of its terms, which an absent one must not lower. */
		measure.rate_seconds = own ? counted.rate_seconds : INFINITY;
	}
	/* A sampled probe that saw too little in every sample did measure, but can't tell. */
	if (!measure.measured && interval_applies(name) && (own ?: system)->unknown_seconds > 0)
		measure = (struct measure){ 0, true,
					    .unknown_seconds = (own ?: system)->unknown_seconds };
	if (measure.measured)
		set_interval(&measure, interval_of_metric(scope, name, measure.value));
	/*
	 * The kernel counted the faults of the unknown samples, so nothing is scaled up for those.
	 */
	if (measure.of_all_time) {
		measure.rate_seconds = own && own == system ? own->seconds + own->unknown_seconds
							    : (own ?: system)->pick_seconds;
		measure.unknown_seconds = own ? own->unknown_seconds : 0;
	}
	if (measure.measured && !(measure.seconds > 0) && measure.unknown_seconds > 0) {
		measure.value = NAN;
		measure.high = measure.high > 0 ? measure.high : INFINITY;
	}
	measure.kind = metric->kind == METRIC_GAUGE ? FIGURE_LEVEL : FIGURE_AMOUNT;
	measure.unit = base_unit_of(metric->unit).name;
	return measure;
}

/* A value made of two is known no better than the worse of them. */
static struct measure combine(struct measure a, struct measure b, double value)
{
	if (!a.measured || !b.measured)
		return measure_missing;
	return (struct measure){ value,
				 true,
				 .seconds = MIN(a.seconds, b.seconds),
				 .unknown_seconds = MAX(a.unknown_seconds, b.unknown_seconds),
				 .coverage = MIN(a.coverage, b.coverage),
				 .rate_seconds = MIN(a.rate_seconds, b.rate_seconds),
				 .low = value,
				 .high = value };
}

static struct measure add_term(struct measure sum, struct measure part, double sign)
{
	struct measure both = combine(sum, part, sum.value + sign * part.value);

	both.low = sum.low + (sign > 0 ? part.low : -part.high);
	both.high = sum.high + (sign > 0 ? part.high : -part.low);
	return both;
}

static struct measure add_up(const struct scope_totals *scope, const GArray *terms, bool is_signed)
{
	struct measure sum = {
		.measured = true, .seconds = INFINITY, .coverage = 1, .rate_seconds = INFINITY
	};

	for_each_value(const struct recipe_term, term, terms) {
		const struct measure part = measure_named(scope, term->name);

		if (term->only_zero && part.high > 0)
			return measure_missing;
		if (part.measured)
			sum = add_term(sum, part, term->sign);
		else if (!term->optional)
			return measure_missing;
	}
	if (is_signed)
		return sum;
	/* The kernel doesn't read its counters at one instant, so a difference may dip below 0. */
	if (sum.value < 0)
		sum.value = 0;
	set_interval(&sum,
		     (struct interval){ sum.low < 0 ? 0 : sum.low, sum.high < 0 ? 0 : sum.high });
	return sum;
}

static struct measure ratio_of(struct measure part, struct measure whole, double scale)
{
	struct measure ratio =
		combine(part, whole, whole.value > 0 ? scale * part.value / whole.value : NAN);

	if (ratio.measured && (part.low < part.high || whole.low < whole.high))
		set_interval(&ratio, (struct interval){ scale * part.low / whole.high,
							scale * part.high / whole.low });
	return ratio;
}

static struct measure least_label(const struct scope_totals *scope, const char *metric,
				  struct measure whole)
{
	if (scope != scope->system)
		return measure_missing;
	for (unsigned int label = 0; whole.value > 0 && label <= LEAST_LABEL_MAX; label++)
		if (measure_metric(scope, text_phrase("%s%c%u", metric, ITEM_MARK, label)).value >
		    0)
			return combine(whole, whole, label);
	return combine(whole, whole, NAN);
}

/* A file of stall times and the clock are read a moment apart, which a short sample shows. */
static struct measure share_of_time(struct measure time)
{
	const double all_ns = time.seconds * NS_PER_S;
	const double ns = time.value > all_ns ? all_ns : time.value;

	return ratio_of(combine(time, time, ns), combine(time, time, all_ns), 100);
}

/* `time` is that of the histogram's events together, which no percentile can pass. */
static struct measure percentile_of(const struct scope_totals *scope, const struct recipe *recipe,
				    struct measure time)
{
	const GArray *buckets = g_hash_table_lookup(scope->histograms, recipe->histogram);
	const double most_ns = time.measured && time.value > 0 ? time.value : INFINITY;
	struct measure latency = time;

	/* Empty buckets aren't stored, so only the events' time tells none from unknown. */
	if (!buckets || !buckets->len) {
		latency.value = NAN;
		latency.low = measure_is_vague(&time) ? 0 : NAN;
		latency.high = measure_is_vague(&time) ? INFINITY : NAN;
		return latency;
	}
	if (!time.measured)
		latency = (struct measure){ .measured = true, .coverage = 1 };

	const struct interval ranks =
		interval_of_rank(scope, recipe->histogram, recipe->percentile);

	if (isinf(time.high)) {
		set_interval(&latency, (struct interval){ 0, INFINITY });
		return latency;
	}
	latency.value = fmin(histogram_percentile_ns(buckets, recipe->percentile), most_ns);
	set_interval(&latency,
		     (struct interval){ fmin(histogram_percentile_ns(buckets, ranks.low), most_ns),
					ranks.high > 1
						? INFINITY
						: fmin(histogram_percentile_ns(buckets, ranks.high),
						       most_ns) });
	return latency;
}

static struct measure follow_recipe(const struct scope_totals *scope, const struct figure *figure)
{
	const struct recipe *recipe = figure->parsed;
	struct measure sum = measure_missing;

	for_each_value(const struct recipe_sum, way, recipe->sums)
		if (!sum.measured &&
		    recipe_sum_holds(way, scope != scope->system, scope->limits_in_direct))
			sum = add_up(scope, way->terms, figure->is_signed);

	if (recipe->is_least)
		return least_label(scope, strchr(figure->recipe, ' ') + 1, sum);
	if (recipe->over)
		return streq(recipe->over, RECIPE_OVER_TIME)
			       ? share_of_time(sum)
			       : ratio_of(sum, measure_named(scope, recipe->over), recipe->scale);
	return recipe->percentile ? percentile_of(scope, recipe, sum) : sum;
}

struct measure measure_figure(const struct scope_totals *scope, const struct figure *figure)
{
	if (!figure->recipe)
		return measure_metric(scope, figure->name);

	struct measure measure = follow_recipe(scope, figure);

	measure.kind = figure->kind;
	measure.unit = figure->unit;
	return measure;
}

struct measure measure_named(const struct scope_totals *scope, const char *name)
{
	const struct figure *figure = figure_find(name);

	return figure ? measure_figure(scope, figure) : measure_metric(scope, name);
}

struct figure_chart figure_chart_in(const struct scope_totals *scope, const struct figure *figure)
{
	struct figure here = *figure;

	if (figure->topic == TOPIC_USER)
		here.kind = measure_figure(scope, figure).kind;
	return figure_chart(&here);
}

double measure_per_second(const struct measure *measure)
{
	return measure->rate_seconds > 0 ? measure->value / measure->rate_seconds : NAN;
}

struct measure measure_as_rate(struct measure measure)
{
	const double rate = measure_per_second(&measure);
	const double seconds =
		measure.rate_seconds > 0 ? measure.rate_seconds : measure.unknown_seconds;

	if (measure.low < measure.high) {
		measure.low = fmin(measure.low / seconds, rate);
		measure.high = fmax(measure.high / seconds, rate);
	} else {
		measure.low = measure.high = rate;
	}
	measure.value = rate;
	return measure;
}

bool measure_is_vague(const struct measure *measure)
{
	return measure->measured && isnan(measure->value) && measure->low < measure->high;
}

bool measure_has_any(const struct measure *measure, const char *name)
{
	const struct figure *figure = figure_find(name);

	return fabs(measure->value) > (figure ? figure->least : 0) || measure_is_vague(measure);
}

bool measure_is_sampled(const struct measure *measure)
{
	return !isnan(measure->value) &&
	       (measure->coverage < COVERAGE_EXACT ||
		measure->high - measure->low > 2 * NEGLIGIBLE * fabs(measure->value));
}

bool measure_is_partial(const struct measure *measure)
{
	return !isnan(measure->value) && measure->kind == FIGURE_AMOUNT &&
	       measure->unknown_seconds > NEGLIGIBLE * measure->seconds;
}

static struct formatted format_value(const struct measure *measure)
{
	const char *unit = measure->unit ?: "";

	if (measure->kind == FIGURE_SHARE)
		return format_share(measure->value);
	if (streq(unit, "ns") || streq(unit, "bytes"))
		return format_in_unit(measure->value, unit);
	if (measure->kind == FIGURE_AMOUNT)
		return format_count(measure->value);

	const struct formatted number = format_number(measure->value);
	const struct formatted with_unit = format_text("%s %s", number.text, unit);

	return *unit && !isnan(measure->value) && strlen(with_unit.text) <= LEVEL_WITH_UNIT_BYTES
		       ? with_unit
		       : number;
}

struct formatted format_measure(const struct measure *measure)
{
	if (measure_is_vague(measure))
		return format_text("unknown");
	return format_text("%s%s%s", measure_is_partial(measure) ? ">=" : "",
			   measure_is_sampled(measure) ? "~" : "", format_value(measure).text);
}
