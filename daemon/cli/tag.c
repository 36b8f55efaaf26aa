// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/selector.h"
#include "base/text.h"
#include "cli/cli.h"
#include "store/runs.h"

static GPtrArray *removals;

/* What is asked for. The runs are noted by id, as a write frees the store's own. */
struct change {
	GPtrArray *set;	    /* pairs */
	GPtrArray *removed; /* pairs, of which the keys count */
	GArray *run_ids;
};

static int parse_change(char **words, struct change *change)
{
	for (char **word = words; *word; word++)
		TRY(tags_parse(change->set, *word));
	for_each(const char *, key, removals)
		TRY(tags_set(change->removed, key, "-"));
	for_each(const struct pair *, tag, change->removed)
		if (pairs_get(change->set, tag->key))
			return fail(-EUSAGE, "the tag '%s' can't be both set and removed",
				    tag->key);
	if (!change->set->len && !change->removed->len)
		return fail(-EUSAGE, "say what to change: KEY=VALUE, or --remove KEY");
	return 0;
}

static int check_room(const struct run *run, const struct change *change)
{
	unsigned int count = run->tags->len;

	for_each(const struct pair *, tag, change->set)
		count += !pairs_get(run->tags, tag->key);
	for_each(const struct pair *, tag, change->removed)
		count -= !!pairs_get(run->tags, tag->key);
	if (count > TAGS_MAX)
		return fail(-E2BIG, "run %" PRId64 " would have more than %d tags", run->id,
			    TAGS_MAX);
	return 0;
}

static int check_present(const GPtrArray *picks, const char *key)
{
	for_each(const struct pick *, pick, picks)
		if (pairs_get(pick->run->tags, key))
			return 0;
	return fail(-ENOENT, "--remove: none of these runs has the tag '%s'", key);
}

static int choose_runs(struct store *store, const char *text, struct change *change)
{
	g_autoptr(GPtrArray) picks = NULL;

	TRY(selector_resolve_whole(store, text, &picks));
	for_each(const struct pair *, tag, change->removed)
		TRY(check_present(picks, tag->key));
	for_each(const struct pick *, pick, picks) {
		TRY(check_room(pick->run, change));
		g_array_append_val(change->run_ids, pick->run->id);
	}
	return 0;
}

static int run_tag(char **arguments)
{
	g_autoptr(GPtrArray) set = pairs_new();
	g_autoptr(GPtrArray) removed = pairs_new();
	g_autoptr(GArray) run_ids = g_array_new(false, false, sizeof(int64_t));
	struct change change = { set, removed, run_ids };
	scoped(store_free) struct store *store = NULL;

	TRY(parse_change(arguments + 1, &change));
	TRY(cli_open_store(STORE_EDIT, &store));
	TRY(store_begin(store, true));
	TRY(choose_runs(store, arguments[0], &change));
	for_each_value(const int64_t, run_id, run_ids) {
		for_each(const struct pair *, tag, removed)
			TRY(store_tag_set(store, *run_id, tag->key, NULL));
		for_each(const struct pair *, tag, set)
			TRY(store_tag_set(store, *run_id, tag->key, tag->value));
	}
	TRY(store_commit(store));
	log_info("changed the tags of %u run%s", run_ids->len, run_ids->len == 1 ? "" : "s");
	return 0;
}

static const struct flag flags[] = {
	FLAG("remove", "KEY", flag_list, &removals, "take this tag away; may be repeated"),
	{ .include = db_flag },
	{},
};

const struct command tag_command = {
	.name = "tag",
	.arguments = "SEL [KEY=VALUE...]",
	.summary = "set or remove tags of recorded runs",
	.description =
		"Changes the tags of every run that SEL chooses, all or none. A key that a run "
		"has already gets the new value. It needs write access to the database.",
	.examples = "reclaimscope tag last swap=on\n"
		    "reclaimscope tag kernel=pached kernel=patched\n"
		    "reclaimscope tag 7 --remove clients",
	.flags = flags,
	.min_arguments = 1,
	.max_arguments = ANY_NUMBER,
	.run = run_tag,
};
