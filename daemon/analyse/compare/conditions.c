// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/conditions.h"

#include "analyse/selector.h"
#include "collect/environment/environment.h"
#include "store/profile.h"
#include "store/runs.h"

/* A program is busy if it has this share of a run's samples in programs, and this many. */
#define BUSY_SHARE 0.05
#define BUSY_SAMPLES 10

enum {
	BUILD_ID_DIGITS = 12
};

static void conditions_free(void *data)
{
	struct conditions *conditions = data;

	g_hash_table_unref(conditions->values);
	g_free(conditions);
}

static void put(struct conditions *conditions, const char *prefix, const char *key,
		const char *value)
{
	if (value)
		g_hash_table_insert(conditions->values, g_strconcat(prefix, key, NULL),
				    g_strdup(value));
}

/* Whether the user has parted the runs by this tag, and so knows that it differs. */
static bool parts_runs(const struct comparison *comparison, const char *key)
{
	const char *by = comparison->options.by;

	if (by)
		return !g_ascii_strcasecmp(by, key);
	for_each(const struct compare_side *, side, comparison->sides)
		if (!selector_has_tag(side->name, key))
			return false;
	return true;
}

/* Tags that tell one repeat from the next are meant to differ, and an abort has its own flag. */
static bool may_differ(const char *key)
{
	return streq(key, TAG_ABORTED) ||
	       g_regex_match_simple(
		       "^(run|rep|repeat|repetition|iter|iteration|trial|round|attempt)"
		       "(_?(id|no|nr|number))?$|^(id|i|seed|date|time|timestamp)$",
		       key, G_REGEX_RAW, 0);
}

static int load_run(struct store *store, const struct comparison *comparison,
		    struct conditions *conditions)
{
	const struct run *run = conditions->trial->pick->run;
	g_autoptr(GPtrArray) environment = NULL;

	TRY(store_environment(store, run->id, &environment));
	conditions->has_environment = environment->len;
	put(conditions, "", "kernel.release", run->kernel);
	if (!parts_runs(comparison, CONDITION_HOST))
		put(conditions, "", CONDITION_HOST, run_property(run, CONDITION_HOST));
	for_each(struct pair *, pair, environment)
		g_hash_table_insert(conditions->values, g_steal_pointer(&pair->key),
				    g_steal_pointer(&pair->value));
	for_each(const struct pair *, tag, run->tags)
		if (!streq(tag->key, CONDITION_HOST) && !may_differ(tag->key) &&
		    !parts_runs(comparison, tag->key))
			put(conditions, CONDITION_TAG, tag->key, tag->value);
	return 0;
}

/* By name, as two builds are often installed side by side. */
static char *executable_key(const struct executable *executable)
{
	g_autofree char *name = g_path_get_basename(executable->path);

	return g_strconcat(CONDITION_EXECUTABLE, name, NULL);
}

static void note_busy(const GPtrArray *executables, GHashTable *busy)
{
	double weight = 0;

	for_each(const struct executable *, executable, executables)
		weight += executable->weight;
	for_each(const struct executable *, executable, executables)
		if (*executable->build_id && executable->weight >= BUSY_SAMPLES &&
		    executable->weight >= BUSY_SHARE * weight)
			g_hash_table_add(busy, executable_key(executable));
}

/*
 * A name that is busy in any run counts in all that show it, so that a share near the threshold
 * is no difference. Of several files of one name, such as a container's libc and the host's, the
 * busiest stands for it.
 */
static void put_executables(struct conditions *conditions, const GPtrArray *executables,
			    GHashTable *busy)
{
	for_each(const struct executable *, executable, executables) {
		g_autofree char *key = executable_key(executable);
		g_autofree char *id = g_strndup(executable->build_id, BUILD_ID_DIGITS);

		if (*id && g_hash_table_contains(busy, key) &&
		    !g_hash_table_contains(conditions->values, key))
			put(conditions, "", key, id);
	}
}

static int load_executables(struct store *store, const GPtrArray *all)
{
	g_autoptr(GPtrArray) lists =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) busy = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for_each(const struct conditions *, conditions, all) {
		GPtrArray *executables = NULL;

		TRY(store_profile_executables(store, conditions->trial->pick->run->id,
					      &executables));
		g_ptr_array_add(lists, executables);
		note_busy(executables, busy);
	}
	for (unsigned int i = 0; i < all->len; i++)
		put_executables(all->pdata[i], lists->pdata[i], busy);
	return 0;
}

int conditions_load(struct store *store, const struct comparison *comparison,
		    const struct compare_group *group, GPtrArray **all)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);
	g_autoptr(GPtrArray) loaded = g_ptr_array_new_with_free_func(conditions_free);

	for_each(struct trial *, trial, trials) {
		struct conditions *conditions = NEW(struct conditions, 1);

		conditions->trial = trial;
		conditions->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		g_ptr_array_add(loaded, conditions);
		TRY(load_run(store, comparison, conditions));
	}
	TRY(load_executables(store, loaded));
	*all = g_steal_pointer(&loaded);
	return 0;
}

static bool watches(const struct conditions *conditions, const char *file)
{
	g_autofree char *path = g_strdup(file);

	for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
		*end = '\0';

		g_autofree char *key = g_strconcat(ENVIRONMENT_WATCH, path, NULL);

		if (g_hash_table_contains(conditions->values, key))
			return true;
	}
	return *file != '/' && g_hash_table_contains(conditions->values, ENVIRONMENT_WATCH ".");
}

bool conditions_cover(const struct conditions *conditions, const char *key)
{
	if (g_hash_table_contains(conditions->values, key) || g_str_has_prefix(key, CONDITION_TAG))
		return true;
	if (g_str_has_prefix(key, ENVIRONMENT_WATCH_HASH))
		return watches(conditions, key + strlen(ENVIRONMENT_WATCH_HASH));
	return conditions->has_environment && !streq(key, CONDITION_HOST) &&
	       !g_str_has_prefix(key, CONDITION_EXECUTABLE);
}
