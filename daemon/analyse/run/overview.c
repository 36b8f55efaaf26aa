// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/overview.h"

#include "analyse/metrics.h"
#include "analyse/run/lock_estimate.h"
#include "analyse/run/ranking.h"
#include "base/lists.h"
#include "store/scope.h"

enum {
	MOST_UNPOOLED_PHASES = 12
};

const struct summary *span_summary(const struct span *span, const char *scope)
{
	return g_hash_table_lookup(span->by_scope, scope);
}

const struct measure *summary_figure(const struct summary *summary, const struct figure *figure)
{
	if (figure->index >= summary->figures)
		return &measure_missing;
	return &g_array_index(summary->distinct, struct measure, summary->places[figure->index]);
}

static bool is_same(double a, double b)
{
	return a == b || (isnan(a) && isnan(b));
}

static bool are_alike(const struct measure *a, const struct measure *b)
{
	return is_same(a->value, b->value) && a->measured == b->measured && a->kind == b->kind &&
	       !g_strcmp0(a->unit, b->unit) && is_same(a->seconds, b->seconds) &&
	       is_same(a->unknown_seconds, b->unknown_seconds) &&
	       is_same(a->coverage, b->coverage) && is_same(a->rate_seconds, b->rate_seconds) &&
	       is_same(a->low, b->low) && is_same(a->high, b->high) &&
	       a->of_all_time == b->of_all_time;
}

static void summary_set(struct summary *summary, const struct figure *figure,
			struct measure measure)
{
	unsigned int place = 0;

	while (place < summary->distinct->len &&
	       !are_alike(&g_array_index(summary->distinct, struct measure, place), &measure))
		place++;
	if (place == summary->distinct->len)
		g_array_append_val(summary->distinct, measure);
	summary->places[figure->index] = (uint16_t)place;
}

struct measure summary_measure(const struct summary *summary, const char *name)
{
	const struct figure *figure = figure_find(name);

	if (!summary)
		return measure_missing;
	if (figure)
		return *summary_figure(summary, figure);
	for_each_value(const struct other_measure, other, summary->others)
		if (streq(other->name, name))
			return other->measure;
	return measure_missing;
}

bool summary_has_any(const struct summary *summary, const char *name)
{
	const struct measure measure = summary_measure(summary, name);

	return measure_has_any(&measure, name);
}

bool summary_shows(const struct summary *summary, const struct figure *figure)
{
	if (figure->only_if && !summary_has_any(summary, figure->only_if))
		return false;
	return summary_measure(summary, figure->name).measured &&
	       (figure->always || summary_has_any(summary, figure->name) ||
		(figure->beside && summary_has_any(summary, figure->beside)));
}

/* A run may have thousands of phases, each with thousands of totals, so only summaries are kept. */
static struct summary *add_summary(struct owner *owner, struct span *span,
				   const struct scope_totals *scope)
{
	const GPtrArray *figures = figures_all();
	struct summary *summary =
		own(owner, zalloc(1, sizeof(*summary) + figures->len * sizeof(*summary->places)),
		    g_free);

	summary->scope = scope->scope;
	summary->figures = figures->len;
	summary->distinct = owned_array(owner, struct measure);
	summary->others = owned_array(owner, struct other_measure);
	for_each(const struct figure *, figure, figures)
		summary_set(summary, figure, measure_figure(scope, figure));
	g_ptr_array_add(span->summaries, summary);
	g_hash_table_insert(span->by_scope, (void *)scope->scope, summary);
	return summary;
}

static void add_others(const struct totals *totals, GHashTable *summaries)
{
	for_each_value(const struct total, total, totals->all) {
		const struct series *series = total->series;
		const char *name = series->metric->name;
		const struct summary *summary = g_hash_table_lookup(summaries, series->scope);

		if (!summary || series->metric->kind == METRIC_HISTOGRAM ||
		    !series_is_whole(series) || !metric_is_foreign(name) || metric_is_initial(name))
			continue;

		const struct other_measure other = {
			name,
			measure_named(g_hash_table_lookup(totals->by_scope, series->scope), name)
		};

		g_array_append_val(summary->others, other);
	}
}

static void add_summaries(struct owner *owner, struct span *span, const struct totals *totals,
			  const char *glob, unsigned int most_cgroups, bool only_suffering)
{
	g_autoptr(GPtrArray) ranking = ranking_of_cgroups(totals, &span->suffering);

	for_each(const struct scope_totals *, scope, totals->scopes)
		if (scope == totals->system || streq(scope->scope, SCOPE_WORKLOAD) ||
		    scope_matches(glob ?: SCOPE_SYSTEM, scope->scope))
			add_summary(owner, span, scope);
	add_others(totals, span->by_scope);

	span->all_cgroups = ranking->len;
	span->suffering = MIN(span->suffering, most_cgroups);
	g_ptr_array_set_size(
		ranking, (int)(only_suffering ? span->suffering : MIN(ranking->len, most_cgroups)));
	for_each(const struct scope_totals *, scope, ranking)
		g_ptr_array_add(span->cgroups, g_hash_table_lookup(span->by_scope, scope->scope)
						       ?: add_summary(owner, span, scope));
}

static int largest_first(const void *a, const void *b)
{
	return order_of(((const struct total *)b)->value, ((const struct total *)a)->value);
}

static void add_labels(struct span *span, const struct totals *totals, const struct figure *figure)
{
	g_autoptr(GArray) labels = ARRAY_OF(struct total);

	for_each_value(const struct total, total, totals->all)
		if (*total->series->label && total->value > 0 &&
		    streq(total->series->metric->name, figure->name))
			g_array_append_vals(labels, total, 1);
	g_array_sort(labels, largest_first);
	g_array_append_vals(span->labels, labels->data, MIN(labels->len, OVERVIEW_MOST_LISTED));
}

/* The 95% interval of a count of samples, on whose square root the error is nearly constant. */
static void add_counting_error(struct measure *time, double sample_ns)
{
	const double samples = time->value / sample_ns;

	time->low = sample_ns * pow(fmax(0, sqrt(samples) - 0.98), 2);
	time->high = sample_ns * pow(sqrt(samples + 1) + 0.98, 2);
}

/* Only where the probe saw no contention, which it can't on every kernel. */
static int read_lock_estimate(struct store *store, struct span *span, struct measure *estimate)
{
	const struct summary *system = span->summaries->pdata[0];
	const bool is_cut = g_array_index(span->pick->slices, struct slice, 0).cut;
	scoped(profile_free) struct profile *profile = NULL;

	*estimate = (struct measure){ NAN, .unit = "ns", .coverage = 1, .low = NAN, .high = NAN };
	if (summary_measure(system, "lru_lock.contended").value > 0)
		return 0;

	const int found = store_profile_load_some(store, span->pick, may_take_lru_lock, &profile);

	if (found > 0) {
		estimate->value = lru_lock_estimate_ns(profile);
		estimate->rate_seconds = is_cut ? profile->seconds : span->seconds;
	}
	estimate->low = estimate->high = estimate->value;
	if (found > 0 && estimate->value >= 0 && profile->weight > 0)
		add_counting_error(estimate, profile->cpu_ns / profile->weight);
	estimate->measured = !isnan(estimate->value);
	span->has_telemetry |= estimate->measured;
	/* An imported profile may have no times to cut by, which shouldn't cost all the rest. */
	return is_cut ? 0 : found;
}

static int estimate_lock(struct store *store, struct span *span)
{
	struct measure estimate;

	TRY(read_lock_estimate(store, span, &estimate));
	summary_set(span->summaries->pdata[0], figure_find(FIGURE_LOCK_ESTIMATE), estimate);
	return 0;
}

/* `glob` is of the scopes whose percentiles are wanted, beside the system's. */
static bool is_needed(const struct series *series, void *glob)
{
	if (series->node != NO_NODE)
		return series_is_item(series);
	if (series->metric->kind == METRIC_HISTOGRAM)
		return !*series->label && (series->scope_type == SCOPE_TYPE_SYSTEM ||
					   scope_matches(glob, series->scope));
	return !*series->label || streq(series->scope, SCOPE_SYSTEM);
}

static int load_span(struct store *store, const struct overview_options *options,
		     struct overview *overview, struct span *span)
{
	const bool is_whole = span == overview->whole;
	const char *glob = is_whole && options->most_cgroups ? NULL : options->scope ?: SCOPE_SYSTEM;
	const struct series_filter filter = { .histograms = true,
					      .accept = is_needed,
					      .context = (void *)glob };
	scoped(totals_free) struct totals *totals = NULL;

	span->seconds = pick_seconds(span->pick);
	if (!(span->seconds > 0) && span->pick->run->status == RUN_IMPORTED)
		span->seconds = NAN;
	TRY(totals_read(store, span->pick, &filter, &totals));
	span->has_telemetry = totals->all->len;
	add_summaries(overview->owner, span, totals, options->scope,
		      is_whole ? options->most_cgroups : OVERVIEW_MOST_LISTED, !is_whole);
	for_each(const struct figure *, figure, figures_in(LIST_BY_LABEL))
		add_labels(span, totals, figure);
	if (is_whole)
		overview->totals = own(overview->owner, g_steal_pointer(&totals), totals_free);
	return options->estimate_lock && !is_whole ? estimate_lock(store, span) : 0;
}

static struct span *span_new(struct owner *owner, const struct run *run)
{
	struct span *span = OWNED(owner, struct span, 1);

	span->pick = own(owner, pick_new(run), pick_free);
	span->by_scope = own(owner, by_text_new(NULL), g_hash_table_unref);
	span->summaries = owned_list(owner);
	span->cgroups = owned_list(owner);
	span->labels = owned_array(owner, struct total);
	return span;
}

static void divide_into_phases(struct overview *overview, enum overview_phases how)
{
	const GArray *slices = overview->pick->slices;
	const bool pool = how == PHASES_POOLED ||
			  (how == PHASES_POOLED_IF_MANY && slices->len > MOST_UNPOOLED_PHASES);
	g_autoptr(GHashTable) by_name = by_text_new(NULL);

	for_each_value(const struct slice, slice, slices) {
		struct span *span = pool ? g_hash_table_lookup(by_name, slice->phase->name) : NULL;

		overview->pooled |= span != NULL;
		if (!span) {
			span = span_new(overview->owner, overview->pick->run);
			span->phase = slice->phase;
			g_ptr_array_add(overview->phases, span);
			g_hash_table_insert(by_name, slice->phase->name, span);
		}
		g_array_append_vals(span->pick->slices, slice, 1);
	}
}

static int choose_scopes(struct overview *overview, const char *glob)
{
	g_autoptr(GPtrArray) all = strings_new();

	for_each(const struct scope_totals *, scope, overview->totals->scopes)
		strings_add_sorted(
			scope_matches(glob ?: SCOPE_SYSTEM, scope->scope) ? overview->scopes : all,
			scope->scope);
	if (overview->scopes->len)
		return 0;
	return fail(-ENOENT, "no scope of run %" PRId64 " matches '%s'. It has: %s",
		    overview->pick->run->id, glob, listed(all, 20));
}

int overview_new(struct store *store, const struct pick *pick,
		 const struct overview_options *options, struct overview **result)
{
	struct owner *owner = owner_new();
	scoped(overview_free) struct overview *overview = OWNED(owner, struct overview, 1);

	*overview =
		(struct overview){ pick, span_new(owner, pick->run), .phases = owned_list(owner),
				   .scopes = own(owner, strings_new(), g_ptr_array_unref),
				   .owner = owner };
	g_array_append_vals(overview->whole->pick->slices, pick->slices->data, pick->slices->len);
	TRY(load_span(store, options, overview, overview->whole));
	TRY(choose_scopes(overview, options->scope));
	if (options->phases != PHASES_NONE)
		divide_into_phases(overview, options->phases);
	for_each(struct span *, phase, overview->phases)
		TRY(load_span(store, options, overview, phase));
	*result = g_steal_pointer(&overview);
	return 0;
}

void overview_free(struct overview *overview)
{
	if (overview)
		owner_free(overview->owner);
}

static double per_second(const struct overview *overview, const char *metric)
{
	const struct measure measure = measure_named(overview->totals->system, metric);

	return measure_per_second(&measure);
}

struct own_cost overview_own_cost(const struct overview *overview)
{
	return (struct own_cost){
		per_second(overview, "self.cpu_ns") * 100 / NS_PER_S,
		per_second(overview, "self.probe_ns") * 100 / NS_PER_S,
		measure_named(overview->totals->system, "self.rss_bytes").value,
		per_second(overview, "self.written_bytes"),
	};
}
