// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/conditions.h"

#include "analyse/selector.h"
#include "collect/environment/counters.h"
#include "collect/environment/environment.h"
#include "store/facts.h"
#include "store/runs.h"

void conditions_put(struct conditions *conditions, const char *prefix, const char *key,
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
	conditions_put(conditions, "", "kernel.release", run->kernel);
	if (!parts_runs(comparison, CONDITION_HOST))
		conditions_put(conditions, "", CONDITION_HOST, run_property(run, CONDITION_HOST));
	for_each(struct pair *, pair, environment) {
		if (!g_str_has_prefix(pair->key, EXPERIMENT_PREFIX))
			conditions_put(conditions, "", pair->key, pair->value);
		/* An import tells these from its data. */
		conditions->has_environment |= !g_str_has_prefix(pair->key, ENVIRONMENT_COUNTER);
	}
	for_each(const struct pair *, tag, run->tags)
		if (!streq(tag->key, CONDITION_HOST) && !may_differ(tag->key) &&
		    !parts_runs(comparison, tag->key) &&
		    !streq(tag->key, tag_key(comparison->options.paired ?: "")))
			conditions_put(conditions, CONDITION_TAG, tag->key, tag->value);
	return 0;
}

/* For each setting that changed before the pick ended: its values from the pick's start on. */
static int load_changes(struct store *store, struct conditions *conditions)
{
	const struct pick *pick = conditions->trial->pick;
	const struct slice *first = (void *)pick->slices->data;
	scoped(pick_free) struct pick *whole = pick_whole_run(pick->run);
	g_autoptr(GPtrArray) events = NULL;

	if (!pick->slices->len)
		return 0;
	TRY(store_events(store, whole, (struct event_filter){ "setting" }, &events));

	const struct slice *last = first + pick->slices->len - 1;

	for_each(const struct run_event *, event, events) {
		const double at_ns = event->at_seconds * NS_PER_S;
		const char *key = event_text(event, "key"), *to = event_text(event, "to") ?: "none";

		if (!key || event->phase->seq > last->phase->seq ||
		    (last->cut && at_ns > (double)last->to_ns))
			continue;

		const char *earlier = g_hash_table_lookup(conditions->values,
							  text_phrase(CONDITION_CHANGE "%s", key));
		const bool before = event->phase->seq < first->phase->seq ||
				    (first->cut && at_ns < (double)first->from_ns);

		conditions_put(conditions, CONDITION_CHANGE, key,
			       text_both(before ? NULL : earlier, ", then ", to));
	}
	return 0;
}

int conditions_load(struct store *store, const struct comparison *comparison,
		    const struct compare_group *group, struct owner *owner, GPtrArray *all)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, group);

	for_each(struct trial *, trial, trials) {
		struct conditions *conditions = OWNED(owner, struct conditions, 1);

		conditions->trial = trial;
		conditions->values = own(owner, by_text_new(NULL), g_hash_table_unref);
		g_ptr_array_add(all, conditions);
		TRY(load_run(store, comparison, conditions));
		TRY(load_changes(store, conditions));
	}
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
	/* A recorder that is too old to note the page size didn't watch for changes either. */
	if (g_str_has_prefix(key, CONDITION_CHANGE))
		return g_hash_table_contains(conditions->values, ENVIRONMENT_PAGE_SIZE);
	/* Every kernel has these, so a run that lacks one could not tell. */
	if (streq(key, ENVIRONMENT_PAGE_SIZE) || g_str_has_prefix(key, ENVIRONMENT_COUNTER))
		return false;
	return conditions->has_environment && !streq(key, CONDITION_HOST) &&
	       !g_str_has_prefix(key, CONDITION_EXECUTABLE) &&
	       !g_str_has_prefix(key, CONDITION_PATH);
}
