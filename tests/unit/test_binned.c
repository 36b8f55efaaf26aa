// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "analyse/recipe.h"
#include "analyse/run/binned.h"
#include "store/runs.h"
#include "store/sampler.h"

#define UNKNOWN (-1)

struct step {
	unsigned int ms; /* 0 ends the list */
	int increase;
	bool ends_phase;
};

static void record(struct store *store, const struct step *steps)
{
	static const struct metric metric = { "test.count", METRIC_COUNTER, "events" };
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(tick_free) struct tick *tick = tick_new();
	struct track *track = sampler_track_whole(sampler, &metric, SCOPE_SYSTEM);
	uint64_t now_ns = NS_PER_S;
	int64_t id = 0;

	assert_ok(store_begin(store, false));
	assert_ok(store_run_add(store, &(struct new_run){ .name = "test", .interval_ns = NS_PER_S },
				&id));
	sampler_finish(sampler, now_ns, tick);
	assert_ok(store_tick_add(store, id, tick, NULL));
	for (const struct step *step = steps; step->ms; step++) {
		if (step->increase == UNKNOWN)
			track_put_unknown(track);
		else
			track_put(track, step->increase);
		now_ns += step->ms * NS_PER_MS;
		sampler_finish(sampler, now_ns, tick);
		assert_ok(store_tick_add(store, id, tick, NULL));
		if (step->ends_phase)
			assert_ok(store_phase_next(store, id, "next", 0));
	}
	assert_ok(store_run_end(store, id, RUN_OK, 0));
	assert_ok(store_commit(store));
}

/* Recipes are never freed, so the leak checker must be able to reach them. */
static const struct recipe *recipe_of(const char *text)
{
	static GPtrArray *kept;

	kept = kept ?: g_ptr_array_new();
	g_ptr_array_add(kept, (void *)recipe_parse(text));
	return kept->pdata[kept->len - 1];
}

/* Each bin as "END:MIN/MEAN/MAX ". */
static void assert_bins(const struct step *steps, double bin_s, const char *expected)
{
	scoped(store_free) struct store *store = scratch_store();
	g_autoptr(GPtrArray) all_binned = binned_array_new();
	g_autoptr(GString) text = g_string_new(NULL);
	scoped(totals_free) struct totals *totals = NULL;
	const GPtrArray *runs;

	record(store, steps);
	assert_ok(store_runs(store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);

	assert_ok(binned_totals(store, pick, &totals));
	assert_null(binned_of_figure(
		&(struct figure){ .parsed = recipe_of("test.count test.absent") }, totals->system));

	struct binned *binned = binned_of_figure(
		&(struct figure){ "test.count", .parsed = recipe_of("test.count ?test.absent") },
		totals->system);

	g_ptr_array_add(all_binned, binned);
	binned->bin_s = bin_s;
	assert_ok(binned_read(store, pick, NULL, all_binned));
	for_each_value(const struct bin, bin, binned->bins)
		g_string_append_printf(text, isnan(bin->mean) ? "%g:none " : "%g:%g/%g/%g ",
				       bin->end_s, bin->min, bin->mean, bin->max);
	assert_string_equal(g_strchomp(text->str), expected);
}

static void a_late_sample_is_a_rate_and_weighs_by_its_length(void **state G_GNUC_UNUSED)
{
	assert_bins((struct step[]){ { 1000, 10 }, { 3000, 90 }, {} }, 10, "4:10/25/30");
}

static void an_unknown_sample_is_not_a_zero_in_the_mean(void **state G_GNUC_UNUSED)
{
	assert_bins((struct step[]){ { 1000, UNKNOWN }, { 1000, 8 }, { 1000, UNKNOWN }, {} }, 2,
		    "2:8/8/8 3:none");
}

static void no_bin_spans_two_phases(void **state G_GNUC_UNUSED)
{
	assert_bins((struct step[]){ { 1000, 1, true }, { 1000, 7 }, { 1000, 9 }, {} }, 10,
		    "1:1/1/1 3:7/8/9");
}

static void a_gap_keeps_a_bin_to_itself(void **state G_GNUC_UNUSED)
{
	assert_bins((struct step[]){ { 1000, 5 }, { 6000, UNKNOWN }, { 1000, 5 }, {} }, 5,
		    "1:5/5/5 7:none 8:5/5/5");
}

static void slivers_beside_a_marker_make_no_spike(void **state G_GNUC_UNUSED)
{
	assert_bins((struct step[]){ { 998, 0 }, { 2, 1, true }, { 4, 2 }, { 996, 0 }, {} }, 0.1,
		    "1:0/1/1 2:0/2/2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_late_sample_is_a_rate_and_weighs_by_its_length),
		cmocka_unit_test(an_unknown_sample_is_not_a_zero_in_the_mean),
		cmocka_unit_test(no_bin_spans_two_phases),
		cmocka_unit_test(a_gap_keeps_a_bin_to_itself),
		cmocka_unit_test(slivers_beside_a_marker_make_no_spike),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
