// SPDX-License-Identifier: GPL-2.0-or-later
/* Which runs are compared, on which side and in which group. */

#include "analyse/compare/steps.h"
#include "analyse/selector.h"
#include "store/runs.h"

enum {
	NAMES_LISTED = 12,
	SIDES_MAX = 64,
};

struct choice {
	struct store *store;
	struct comparison *comparison;
	GPtrArray *trials;
};

static bool any_has_tag(const struct choice *choice, const char *key)
{
	for_each(const struct trial *, trial, choice->trials)
		if (pairs_get(trial->pick->run->tags, key))
			return true;
	return false;
}

/*
 * A run's value of a key. `tags_only` is for a key that some run has as a tag: then a run without
 * the tag has no value, also if it has a property of that name, such as `kernel`.
 */
static const char *trial_property(const struct trial *trial, const char *key, bool tags_only)
{
	const struct run *run = trial->pick->run;

	return tags_only ? pairs_get(run->tags, key) : run_property(run, key);
}

static int check_key(const struct choice *choice, const char *flag, const char *key)
{
	g_autoptr(GPtrArray) known = strings_new();

	for_each(const struct trial *, trial, choice->trials) {
		if (run_property(trial->pick->run, key))
			return 0;
		for_each(const struct pair *, tag, trial->pick->run->tags)
			strings_add_sorted(known, tag->key);
	}
	return fail(-ENOENT, "%s: no run has the tag '%s'. Their tags are: %s", flag, key,
		    listed(known, NAMES_LISTED));
}

/* Drops the given trials, and says why. */
static void leave_out(struct choice *choice, const GPtrArray *trials, const char *reason)
{
	if (trials->len)
		comparison_add_caveat(choice->comparison, CAVEAT_LEFT_OUT, NULL, NULL, "%s: %s",
				      trials_describe(trials), reason);
	for_each(struct trial *, trial, trials)
		g_ptr_array_remove(choice->trials, trial);
}

/* Adds an empty trial for each run in `chosen`, or if that is NULL for each that isn't idle. */
static int add_trials(struct choice *choice, GHashTable *chosen, unsigned int side)
{
	const GPtrArray *runs;

	TRY(store_runs(choice->store, &runs));
	for_each(const struct run *, run, runs) {
		if (chosen ? !g_hash_table_contains(chosen, run) : streq(run->name, RUN_NAME_IDLE))
			continue;

		struct trial *trial = trial_new(choice->comparison, run, side);

		g_ptr_array_add(choice->trials, trial);
		TRY(placement_read(choice->store, run, &trial->placement));
	}
	return 0;
}

static void add_side(struct comparison *comparison, const char *name, const char *phase)
{
	struct compare_side *side = OWNED(comparison->owner, struct compare_side, 1);

	*side = (struct compare_side){ text_intern(name), text_intern(phase) };
	g_ptr_array_add(comparison->sides, side);
}

/* Adds a selector's runs to a set. Its part, if it names one, must agree with *part. */
static int take_selector(struct store *store, const char *text, GHashTable *chosen,
			 const char **part)
{
	struct selector selector;
	g_autoptr(GPtrArray) runs = NULL;

	TRY(selector_parse(text, &selector));
	if (selector.part && *part && !streq(selector.part, *part))
		return fail(-EUSAGE, "'%s' names a phase, but '%s' is chosen already", text, *part);
	if (selector.part)
		*part = selector.part;
	TRY(selector_runs(store, &selector, &runs));
	for_each(struct run *, run, runs)
		g_hash_table_add(chosen, run);
	return 0;
}

static int take_selectors_as_sides(struct choice *choice, char *const *selectors)
{
	const struct compare_options *options = &choice->comparison->options;

	if (!selectors[0] || !selectors[1])
		return fail(-EUSAGE, "say what to compare: --by TAG, or two selectors A B");
	if (options->baseline)
		return fail(-EUSAGE, "--baseline goes with --by; of selectors, the first is it");
	for (unsigned int side = 0; selectors[side]; side++) {
		g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
		const char *phase = options->phase;

		TRY(take_selector(choice->store, selectors[side], runs, &phase));
		TRY(add_trials(choice, runs, side));
		add_side(choice->comparison, selectors[side], phase);
	}
	return 0;
}

static int take_selectors_as_filter(struct choice *choice, char *const *selectors)
{
	g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);

	for (char *const *text = selectors; *text; text++)
		TRY(take_selector(choice->store, *text, runs, &choice->comparison->options.phase));
	TRY(add_trials(choice, *selectors ? runs : NULL, 0));
	if (!choice->trials->len)
		return fail(-ENOENT, "%s holds no runs to compare", store_path(choice->store));
	return 0;
}

static int apply_exclude(struct choice *choice, const char *text)
{
	g_autoptr(GHashTable) runs = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) excluded = g_ptr_array_new();
	const char *part = NULL;

	TRY(take_selector(choice->store, text, runs, &part));
	if (part)
		return fail(-EUSAGE, "it takes whole runs, but '%s' names a part", text);
	for_each(struct trial *, trial, choice->trials)
		if (g_hash_table_contains(runs, trial->pick->run))
			g_ptr_array_add(excluded, trial);
	leave_out(choice, excluded, text_phrase("--exclude %s", text));
	return 0;
}

static int choose_baseline(const struct choice *choice, const GPtrArray *values, const char *first,
			   unsigned int *baseline)
{
	const struct compare_options *options = &choice->comparison->options;
	const char *list = listed(values, NAMES_LISTED);

	if (values->len < 2 || values->len > SIDES_MAX)
		return fail(-EINVAL, "--by %s needs from 2 to %d values, and these runs have: %s",
			    options->by, SIDES_MAX, list);
	if (g_ptr_array_find_with_equal_func((GPtrArray *)values, options->baseline ?: "baseline",
					     g_str_equal, baseline))
		return 0;
	if (options->baseline)
		return fail(-ENOENT, "--baseline: no run has %s=%s. The values are: %s",
			    options->by, options->baseline, list);
	g_ptr_array_find_with_equal_func((GPtrArray *)values, first, g_str_equal, baseline);
	return 0;
}

/* An experiment shuffles its runs, so there it is the value that its command line gave first. */
static const char *first_value(const struct trial *first, const GPtrArray *values, const char *key,
			       bool tags_only)
{
	const char *planned = pairs_get(first->placement.baselines, key);

	return planned && strings_contain(values, planned) ? planned
							   : trial_property(first, key, tags_only);
}

static int make_sides_by_tag(struct choice *choice)
{
	struct comparison *comparison = choice->comparison;
	const char *key = tag_key(comparison->options.by);
	g_autoptr(GPtrArray) untagged = g_ptr_array_new();
	g_autoptr(GPtrArray) values = strings_new();
	const bool tags_only = any_has_tag(choice, key);
	unsigned int baseline = 0;

	TRY(check_key(choice, "--by", key));
	for_each(struct trial *, trial, choice->trials)
		if (trial_property(trial, key, tags_only))
			strings_add_sorted(values, trial_property(trial, key, tags_only));
		else
			g_ptr_array_add(untagged, trial);
	leave_out(choice, untagged, text_phrase("no tag '%s'", key));
	TRY(choose_baseline(choice, values,
			    first_value(choice->trials->pdata[0], values, key, tags_only),
			    &baseline));
	g_ptr_array_insert(values, 0, g_ptr_array_steal_index(values, baseline));
	for_each(const char *, value, values)
		add_side(comparison, value, comparison->options.phase);
	for_each(struct trial *, trial, choice->trials)
		g_ptr_array_find_with_equal_func(values, trial_property(trial, key, tags_only),
						 g_str_equal, &trial->side);
	return 0;
}

static int fail_without_phase(const GPtrArray *trials, const struct compare_side *side)
{
	g_autoptr(GPtrArray) names = strings_new();

	for_each(const struct trial *, trial, trials)
		for_each(const struct phase *, phase, trial->pick->run->phases)
			strings_add_sorted(names, phase->name);
	return fail(-ENOENT, "no run of '%s' has the phase '%s'. Their phases are: %s", side->name,
		    side->phase, listed(names, NAMES_LISTED));
}

static int slice_side(struct choice *choice, unsigned int index)
{
	const struct compare_side *side = choice->comparison->sides->pdata[index];
	struct selector selector;
	g_autoptr(GPtrArray) lacking = g_ptr_array_new();
	bool any = false;

	if (selector_parse_part(side->phase, &selector) < 0)
		return fail_within(-EUSAGE, "the phase '%s'", side->phase);
	for_each(struct trial *, trial, choice->trials) {
		if (trial->side != index)
			continue;
		selector_slice(&selector, trial->pick);
		if (trial->pick->slices->len)
			any = true;
		else
			g_ptr_array_add(lacking, trial);
	}
	if (!any && lacking->len)
		return fail_without_phase(lacking, side);
	leave_out(choice, lacking, text_phrase("no phase '%s'", side->phase ?: ""));
	return 0;
}

static int parse_group_keys(struct choice *choice)
{
	const struct compare_options *options = &choice->comparison->options;
	g_auto(GStrv) words = g_strsplit(options->group ?: "", ",", -1);
	GPtrArray *keys = choice->comparison->group_keys;

	for (char **word = words; *word; word++) {
		const char *key = tag_key(g_strstrip(*word));

		if (options->by && !g_ascii_strcasecmp(key, options->by))
			return fail(-EUSAGE, "'%s' can't be both --by and --group", key);
		TRY(check_key(choice, "--group", key));
		if (!strings_contain(keys, key))
			g_ptr_array_add(keys, (void *)key);
	}
	return 0;
}

static int by_values(const void *left, const void *right)
{
	const GPtrArray *a = (*(struct compare_group *const *)left)->values;
	const GPtrArray *b = (*(struct compare_group *const *)right)->values;
	int order = 0;

	for (unsigned int i = 0; i < a->len && !order; i++)
		order = a->pdata[i] && b->pdata[i] ? text_compare_natural(a->pdata[i], b->pdata[i])
						   : !a->pdata[i] - !b->pdata[i];
	return order;
}

const char *compare_group_label(const struct comparison *comparison, const GPtrArray *values,
				unsigned int but)
{
	g_autoptr(GPtrArray) parts = strings_new();

	for (unsigned int i = 0; i < values->len; i++)
		if (i != but)
			strings_add(parts, "%s=%s", (char *)comparison->group_keys->pdata[i],
				    (char *)values->pdata[i] ?: "-");
	return joined(parts, " ");
}

static void start_group(struct comparison *comparison, struct compare_group *group,
			GPtrArray *values)
{
	*group = (struct compare_group){ values, compare_group_label(comparison, values, UINT_MAX),
					 owned_list(comparison->owner) };
	while (group->cells->len < comparison->sides->len)
		g_ptr_array_add(group->cells, owned_list(comparison->owner));
	g_ptr_array_add(comparison->groups, group);
}

/* Merged databases are not in the order of time. */
static int by_run_order(const void *left, const void *right)
{
	const struct run *a = (*(struct trial *const *)left)->pick->run;
	const struct run *b = (*(struct trial *const *)right)->pick->run;

	return order_of(run_time_origin(a), run_time_origin(b))
		       ?: order_of((double)a->id, (double)b->id);
}

static void fill_groups(struct choice *choice)
{
	struct comparison *comparison = choice->comparison;
	const GPtrArray *keys = comparison->group_keys;
	g_autofree bool *tags_only = NEW(bool, keys->len + 1);
	GHashTable *groups = own(comparison->owner, by_text_new(g_free), g_hash_table_unref);

	for (unsigned int i = 0; i < keys->len; i++)
		tags_only[i] = any_has_tag(choice, keys->pdata[i]);
	g_ptr_array_sort(choice->trials, by_run_order);
	for_each(struct trial *, trial, choice->trials) {
		GPtrArray *values = owned_list(comparison->owner);
		const char *id = ""; /* interned strings are equal if their addresses are */

		for (unsigned int i = 0; i < keys->len; i++) {
			g_ptr_array_add(values, (void *)text_intern(trial_property(
							trial, keys->pdata[i], tags_only[i])));
			id = text_phrase("%s %p", id, values->pdata[i]);
		}

		struct compare_group *group = VALUE_OF(struct compare_group, groups, id);

		if (!group->values)
			start_group(comparison, group, values);
		g_ptr_array_add(group->cells->pdata[trial->side], trial);
	}
	g_ptr_array_sort(comparison->groups, by_values);
	for (unsigned int i = 0; i < comparison->groups->len; i++)
		((struct compare_group *)comparison->groups->pdata[i])->index = i;
}

static int apply_excludes(struct choice *choice)
{
	const GPtrArray *excludes = choice->comparison->options.excludes;

	if (!excludes)
		return 0;
	for_each(const char *, text, excludes) {
		const int result = apply_exclude(choice, text);

		if (result < 0)
			return fail_within(result, "--exclude");
	}
	return choice->trials->len ? 0 : fail(-ENOENT, "--exclude leaves no run to compare");
}

int compare_choose_runs(struct store *store, char *const *selectors, struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = g_ptr_array_new();
	struct choice choice = { .store = store, .comparison = comparison, .trials = trials };
	const bool by_tag = comparison->options.by;

	TRY((by_tag ? take_selectors_as_filter : take_selectors_as_sides)(&choice, selectors));
	TRY(apply_excludes(&choice));
	if (by_tag)
		TRY(make_sides_by_tag(&choice));
	for (unsigned int side = 0; side < comparison->sides->len; side++)
		TRY(slice_side(&choice, side));
	TRY(parse_group_keys(&choice));
	fill_groups(&choice);
	return 0;
}
