// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/conditions.h"

#include "analyse/selector.h"
#include "collect/environment/counters.h"
#include "collect/environment/environment.h"
#include "store/profile.h"
#include "store/runs.h"

/* A program is busy if it has this share of a run's samples in programs, and this many. */
#define BUSY_SHARE 0.05
#define BUSY_SAMPLES 10

enum {
	BUILD_ID_DIGITS = 12
};

static void put(struct conditions *conditions, const char *prefix, const char *key,
		const char *value)
{
	if (value)
		g_hash_table_insert(conditions->values, (void *)text_phrase("%s%s", prefix, key),
				    (void *)text_intern(value));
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
		put(conditions, "", pair->key, pair->value);
	for_each(const struct pair *, tag, run->tags)
		if (!streq(tag->key, CONDITION_HOST) && !may_differ(tag->key) &&
		    !parts_runs(comparison, tag->key))
			put(conditions, CONDITION_TAG, tag->key, tag->value);
	return 0;
}

/* By name, as two builds are often installed side by side. */
static const char *executable_key(const struct executable *executable)
{
	return text_phrase(CONDITION_EXECUTABLE "%s",
			   text_keep(g_path_get_basename(executable->path)));
}

static void note_busy(const GPtrArray *executables, GHashTable *busy)
{
	double weight = 0;

	for_each(const struct executable *, executable, executables)
		weight += executable->weight;
	for_each(const struct executable *, executable, executables)
		if (*executable->build_id && executable->weight >= BUSY_SAMPLES &&
		    executable->weight >= BUSY_SHARE * weight)
			g_hash_table_add(busy, (void *)executable_key(executable));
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
		const char *key = executable_key(executable);
		const char *id = text_phrase("%.*s", BUILD_ID_DIGITS, executable->build_id);

		if (*id && g_hash_table_contains(busy, key) &&
		    !g_hash_table_contains(conditions->values, key))
			put(conditions, "", key, id);
	}
}

int conditions_load(struct store *store, const struct comparison *comparison,
		    const struct compare_group *group, struct owner *owner, GPtrArray *all)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);
	g_autoptr(GPtrArray) lists = list_owning(g_ptr_array_unref);
	g_autoptr(GHashTable) busy = by_text_new(NULL);

	for_each(struct trial *, trial, trials) {
		struct conditions *conditions = OWNED(owner, struct conditions, 1);
		GPtrArray *executables = NULL;

		conditions->trial = trial;
		conditions->values = own(owner, by_text_new(NULL), g_hash_table_unref);
		g_ptr_array_add(all, conditions);
		TRY(load_run(store, comparison, conditions));
		TRY(store_profile_executables(store, trial->pick->run->id, &executables));
		g_ptr_array_add(lists, executables);
		note_busy(executables, busy);
	}
	for (unsigned int i = 0; i < all->len; i++)
		put_executables(all->pdata[i], lists->pdata[i], busy);
	return 0;
}

static bool watches(const struct conditions *conditions, const char *file)
{
	g_autofree char *path = g_strdup(file);

	for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
		*end = '\0';
		if (g_hash_table_contains(conditions->values,
					  text_phrase(ENVIRONMENT_WATCH "%s", path)))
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
	/* Every kernel has these, so a run that lacks one could not tell. */
	if (streq(key, ENVIRONMENT_PAGE_SIZE) || g_str_has_prefix(key, ENVIRONMENT_COUNTER))
		return false;
	return conditions->has_environment && !streq(key, CONDITION_HOST) &&
	       !g_str_has_prefix(key, CONDITION_EXECUTABLE);
}
