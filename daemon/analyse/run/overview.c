// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/overview.h"

#include <math.h>

#include "analyse/run/lock_estimate.h"
#include "base/text.h"

enum {
	MOST_UNPOOLED_PHASES = 12,
	/* Any cgroup on a calm machine may have this much. */
	LEAST_WAIT_NS = 1000 * 1000,
	LEAST_REFAULTS = 1000,
};

/* A parent that owes this much of its suffering to one child tells nothing more than the child. */
#define CHILD_SHARE 0.9

static double or_zero(double value)
{
	return isnan(value) ? 0 : value;
}

static double waited_ns(const struct summary *summary)
{
	return MAX(or_zero(summary->figures[FIGURE_STALL_NS].value),
		   or_zero(summary_metric(summary, "psi.memory.some_us").value));
}

static double refaults(const struct summary *summary)
{
	return or_zero(summary->figures[FIGURE_REFAULTS].value);
}

static int worst_first(const void *a, const void *b)
{
	const struct summary *one = *(const struct summary *const *)a;
	const struct summary *other = *(const struct summary *const *)b;

	if (waited_ns(one) != waited_ns(other))
		return waited_ns(one) > waited_ns(other) ? -1 : 1;
	if (refaults(one) != refaults(other))
		return refaults(one) > refaults(other) ? -1 : 1;
	return text_compare_natural(one->scope, other->scope);
}

static bool explains(const struct summary *child, const struct summary *parent)
{
	if (waited_ns(parent) > 0)
		return waited_ns(child) >= CHILD_SHARE * waited_ns(parent);
	return refaults(child) >= CHILD_SHARE * refaults(parent);
}

static GPtrArray *rank_cgroups(const GPtrArray *summaries)
{
	g_autoptr(GHashTable) ranked = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *suffering = g_ptr_array_new();

	for_each(struct summary *, summary, summaries)
		if (!streq(summary->scope, SCOPE_SYSTEM) &&
		    (waited_ns(summary) >= LEAST_WAIT_NS || refaults(summary) >= LEAST_REFAULTS))
			g_hash_table_insert(ranked, (void *)summary->scope, summary);
	for_each(const struct summary *, summary, summaries) {
		g_autofree char *parent_scope = g_path_get_dirname(summary->scope);
		const struct summary *parent = g_hash_table_lookup(ranked, parent_scope);

		if (parent && explains(summary, parent))
			g_hash_table_remove(ranked, parent_scope);
	}
	for_each(struct summary *, summary, summaries)
		if (g_hash_table_contains(ranked, summary->scope))
			g_ptr_array_add(suffering, summary);
	g_ptr_array_sort(suffering, worst_first);
	g_ptr_array_set_size(suffering, (int)MIN(suffering->len, OVERVIEW_MOST_SUFFERING));
	return suffering;
}

static bool is_described(const char *glob, const char *scope)
{
	const char *path = g_str_has_prefix(scope, SCOPE_CGROUP_PREFIX)
				   ? scope + strlen(SCOPE_CGROUP_PREFIX)
				   : scope;

	return text_matches(glob ?: SCOPE_SYSTEM, scope) || (glob && text_matches(glob, path));
}

static bool is_needed(const struct series *series, void *context)
{
	const struct overview_options *options = context;

	if (series->node != NO_NODE)
		return false;
	if (series->metric->kind == METRIC_HISTOGRAM)
		return !*series->label && is_described(options->scope, series->scope);
	return !*series->label || streq(series->scope, SCOPE_SYSTEM);
}

static int estimate_lock(struct store *store, struct overview_phase *phase)
{
	scoped(profile_free) struct profile *profile = NULL;

	phase->lock_estimate_ns = NAN;
	if (summary_metric(phase->summaries->pdata[0], "lru_lock.contended").value > 0)
		return 0;

	const int found = store_profile_load(store, phase->pick, &profile);
	const bool is_cut = g_array_index(phase->pick->slices, struct slice, 0).cut;

	if (found > 0)
		phase->lock_estimate_ns = lru_lock_estimate_ns(profile);
	/* An imported profile may have no times to cut by, which shouldn't cost all the rest. */
	return is_cut ? 0 : found;
}

static bool is_spent(const struct total *total)
{
	static const char *const only_in_figures[] = { "vmstat.", "meminfo.", "psi.",  "cpu.",
						       "disk.",	  "memcg.",   "self.", "initial." };

	for (size_t i = 0; i < G_N_ELEMENTS(only_in_figures); i++)
		if (g_str_has_prefix(total->series->metric->name, only_in_figures[i]))
			return true;
	return *total->series->label && !(total->value > 0);
}

/* A run may have thousands of phases, each with thousands of totals. */
static void drop_what_is_spent(struct overview_phase *phase, const char *glob)
{
	g_autoptr(GHashTable) scopes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) all = phase->totals;

	for (unsigned int i = phase->summaries->len; i-- > 0;) {
		const struct summary *summary = phase->summaries->pdata[i];

		if (i == 0 || is_described(glob, summary->scope) ||
		    g_ptr_array_find(phase->suffering, summary, NULL))
			g_hash_table_add(scopes, (void *)summary->scope);
		else
			g_ptr_array_remove_index(phase->summaries, i);
	}
	phase->has_totals = all->len;
	phase->totals = g_array_new(false, false, sizeof(struct total));
	for_each_value(const struct total, total, all)
		if (g_hash_table_contains(scopes, total->series->scope) && !is_spent(total))
			g_array_append_vals(phase->totals, total, 1);
	summaries_rebind(phase->summaries, phase->totals);
}

/* Adds the names of the phase's scopes to a set. */
static int load_phase(struct store *store, const struct overview_options *options,
		      struct overview_phase *phase, GHashTable *scopes)
{
	const struct series_filter filter = { .histograms = true,
					      .accept = is_needed,
					      .context = (void *)options };

	phase->seconds = pick_seconds(phase->pick);
	if (!(phase->seconds > 0) && phase->pick->run->status == RUN_IMPORTED)
		phase->seconds = NAN;
	TRY(store_totals(store, phase->pick, &filter, &phase->totals));
	phase->summaries = summary_of_each_scope(phase->totals);
	phase->suffering = rank_cgroups(phase->summaries);
	for_each(const struct summary *, summary, phase->summaries)
		g_hash_table_add(scopes, (void *)summary->scope);
	drop_what_is_spent(phase, options->scope);
	return estimate_lock(store, phase);
}

static void phase_free(void *pointer)
{
	struct overview_phase *phase = pointer;

	g_clear_pointer(&phase->suffering, g_ptr_array_unref);
	g_clear_pointer(&phase->summaries, g_ptr_array_unref);
	g_clear_pointer(&phase->totals, g_array_unref);
	pick_free(phase->pick);
	g_free(phase);
}

static void divide_into_phases(struct overview *overview, bool pool)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_value(const struct slice, slice, overview->pick->slices) {
		struct overview_phase *phase =
			pool ? g_hash_table_lookup(by_name, slice->phase->name) : NULL;

		overview->pooled |= phase != NULL;
		if (!phase) {
			phase = NEW(struct overview_phase, 1);
			*phase = (struct overview_phase){ pick_new(overview->pick->run),
							  slice->phase };
			g_ptr_array_add(overview->phases, phase);
			g_hash_table_insert(by_name, slice->phase->name, phase);
		}
		g_array_append_vals(phase->pick->slices, slice, 1);
	}
}

static int by_name(const void *a, const void *b)
{
	return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

static int choose_scopes(struct overview *overview, GHashTable *scopes, const char *glob)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	GHashTableIter place;

	g_hash_table_iter_init(&place, scopes);
	for (void *scope; g_hash_table_iter_next(&place, &scope, NULL);)
		g_ptr_array_add(all, scope);
	g_ptr_array_sort(all, by_name);
	for_each(char *, scope, all)
		if (is_described(glob, scope))
			g_ptr_array_add(overview->scopes, scope);
	if (overview->scopes->len || !glob)
		return 0;

	g_autofree char *list = text_list(all, 20);

	return fail(-ENOENT, "no scope of run %" PRId64 " matches '%s'. It has: %s",
		    overview->pick->run->id, glob, list);
}

int overview_new(struct store *store, const struct pick *pick,
		 const struct overview_options *options, struct overview **result)
{
	const struct series_filter own = { .metric = "self.*", .scope = SCOPE_SYSTEM };
	scoped(overview_free) struct overview *overview = NEW(struct overview, 1);
	g_autoptr(GHashTable) scopes = g_hash_table_new(g_str_hash, g_str_equal);

	overview->pick = pick;
	overview->phases = g_ptr_array_new_with_free_func(phase_free);
	overview->scopes = g_ptr_array_new();
	divide_into_phases(overview,
			   options->pool_repeats && pick->slices->len > MOST_UNPOOLED_PHASES);
	for_each(struct overview_phase *, phase, overview->phases)
		TRY(load_phase(store, options, phase, scopes));
	TRY(choose_scopes(overview, scopes, options->scope));
	TRY(store_totals(store, pick, &own, &overview->own_totals));
	overview->own_cost = summary_new(overview->own_totals, SCOPE_SYSTEM);
	*result = g_steal_pointer(&overview);
	return 0;
}

void overview_free(struct overview *overview)
{
	if (!overview)
		return;
	summary_free(overview->own_cost);
	g_clear_pointer(&overview->own_totals, g_array_unref);
	g_ptr_array_unref(overview->scopes);
	g_ptr_array_unref(overview->phases);
	g_free(overview);
}

const struct summary *overview_summary(const struct overview_phase *phase, const char *scope)
{
	for_each(const struct summary *, summary, phase->summaries)
		if (streq(summary->scope, scope))
			return summary;
	return NULL;
}

static int largest_first(const void *a, const void *b)
{
	const double one = (*(const struct total *const *)a)->value;
	const double other = (*(const struct total *const *)b)->value;

	return (one < other) - (one > other);
}

GPtrArray *overview_top_labels(const struct overview_phase *phase, const char *metric,
			       unsigned int most)
{
	GPtrArray *top = g_ptr_array_new();

	for_each_value(struct total, total, phase->totals)
		if (*total->series->label && total->value > 0 &&
		    streq(total->series->metric->name, metric))
			g_ptr_array_add(top, total);
	g_ptr_array_sort(top, largest_first);
	g_ptr_array_set_size(top, (int)MIN(top->len, most));
	return top;
}
