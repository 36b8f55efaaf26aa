// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/experiment.h"

#include "base/lists.h"
#include "store/runs.h"

#define KEY_ID EXPERIMENT_PREFIX "id"
#define KEY_PLAN EXPERIMENT_PREFIX "plan"
#define KEY_SEED EXPERIMENT_PREFIX "seed"
#define KEY_ROUND EXPERIMENT_PREFIX "round"
#define KEY_EXECUTION EXPERIMENT_PREFIX "execution"
#define KEY_STOPS EXPERIMENT_PREFIX "stops_early"
/* Each is followed by a factor's key. */
#define KEY_VALUE EXPERIMENT_PREFIX "value."
#define KEY_BASELINE EXPERIMENT_PREFIX "baseline."

enum {
	CRASHES_MAX = 3
};

void crashes_take(struct crashes *crashes, const struct run *run)
{
	const char *boot = text_intern(run->boot_id);

	if (run->status != RUN_INTERRUPTED || boot == crashes->latest)
		return;
	crashes->boots++;
	crashes->latest = boot;
}

bool crashes_are_too_many(const struct crashes *crashes)
{
	return crashes->boots >= CRASHES_MAX;
}

void placement_write(const struct placement *placement, GPtrArray *environment)
{
	pairs_set(environment, KEY_ID, placement->experiment);
	pairs_set(environment, KEY_PLAN, placement->plan);
	pairs_set(environment, KEY_SEED, format_text("%" PRIu32, placement->seed).text);
	pairs_set(environment, KEY_ROUND, format_text("%u", placement->round).text);
	pairs_set(environment, KEY_EXECUTION, format_text("%" PRIu32, placement->execution).text);
	if (placement->stops_early)
		pairs_set(environment, KEY_STOPS, "yes");
	for_each(const struct pair *, pair, placement->values)
		pairs_set(environment, text_phrase(KEY_VALUE "%s", pair->key), pair->value);
	for_each(const struct pair *, pair, placement->baselines)
		pairs_set(environment, text_phrase(KEY_BASELINE "%s", pair->key), pair->value);
}

static uint32_t number_of(const GPtrArray *pairs, const char *key)
{
	return (uint32_t)g_ascii_strtoull(pairs_get(pairs, key) ?: "", NULL, 10);
}

int placement_read(struct store *store, const struct run *run, struct placement *placement)
{
	g_autoptr(GPtrArray) pairs = NULL;

	*placement = (struct placement){};
	TRY(store_environment_under(store, run->id, EXPERIMENT_PREFIX, &pairs));
	*placement = (struct placement){
		text_intern(pairs_get(pairs, KEY_ID)),
		text_intern(pairs_get(pairs, KEY_PLAN)),
		number_of(pairs, KEY_SEED),
		number_of(pairs, KEY_ROUND),
		pairs_get(pairs, KEY_STOPS) != NULL,
		number_of(pairs, KEY_EXECUTION),
		pairs_new(),
		pairs_new(),
	};
	for_each(const struct pair *, pair, pairs)
		if (g_str_has_prefix(pair->key, KEY_VALUE))
			pairs_add(placement->values, pair->key + strlen(KEY_VALUE), pair->value);
		else if (g_str_has_prefix(pair->key, KEY_BASELINE))
			pairs_add(placement->baselines, pair->key + strlen(KEY_BASELINE),
				  pair->value);
	return 0;
}

void placement_clear(struct placement *placement)
{
	g_clear_pointer(&placement->values, g_ptr_array_unref);
	g_clear_pointer(&placement->baselines, g_ptr_array_unref);
}

static void placed_run_free(struct placed_run *placed)
{
	placement_clear(&placed->placement);
	g_free(placed);
}

int placed_runs_read(struct store *store, GPtrArray **placed)
{
	const GPtrArray *runs = NULL;

	*placed = list_owning(placed_run_free);
	TRY(store_runs(store, &runs));
	for_each(const struct run *, run, runs) {
		struct placed_run *next = NEW(struct placed_run, 1);

		g_ptr_array_add(*placed, next);
		next->run = run;
		TRY(placement_read(store, run, &next->placement));
		if (!next->placement.experiment)
			g_ptr_array_remove_index(*placed, (*placed)->len - 1);
	}
	return 0;
}
