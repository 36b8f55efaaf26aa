// SPDX-License-Identifier: GPL-2.0-or-later
/* `runs --wide`: a row for each run, with a column for each tag and each score. */
#include "analyse/run/scores.h"
#include "base/lists.h"
#include "report/show/show.h"

enum {
	COLUMNS_MAX = 4096
};

#define FIXED_COLUMNS "run_id,name,status"

struct wide_table {
	struct owner *owner;
	GPtrArray *keys;    /* of tags */
	GPtrArray *labels;  /* of scores, in the order in which they came */
	GHashTable *known;  /* the same, as a set */
	GHashTable *phased; /* the names of those that some run gave in several phases */
	GPtrArray *scores;  /* for each run, an array of `struct score` */
};

static int read_scores(struct wide_table *wide, struct store *store, const struct pick *pick)
{
	g_autoptr(GHashTable) phases = by_text_new(NULL);
	GPtrArray *scores = NULL;
	const int result = scores_read(store, pick, SCORES_BY_PHASE_NAME, &scores);

	g_ptr_array_add(wide->scores, own(wide->owner, scores, g_ptr_array_unref));
	TRY(result);
	for_each(const struct score *, score, scores) {
		const char *earlier = g_hash_table_lookup(phases, score->result.name);

		if (earlier && !streq(earlier, score->phase->name))
			g_hash_table_add(wide->phased, (void *)score->result.name);
		g_hash_table_insert(phases, (void *)score->result.name, score->phase->name);
	}
	return 0;
}

/* Interned. A score can't take the name of another column. */
static const char *label_of(const struct wide_table *wide, const struct score *score)
{
	static const char *const fixed[] = { "run_id", "name", "status", NULL };
	const char *name = score->result.name;
	const bool clashes = g_strv_contains(fixed, name) || g_str_has_prefix(name, "tag.");

	return text_both(text_both(clashes ? "score" : NULL, ".", name), "@",
			 g_hash_table_contains(wide->phased, name) ? score->phase->name : NULL);
}

static void put_run(struct table *table, const struct wide_table *wide, const struct run *run,
		    const GPtrArray *scores)
{
	g_autoptr(GHashTable) values = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	/* Values in different units have no mean. */
	for_each(const struct score *, score, scores) {
		const char *label = label_of(wide, score);
		const bool is_mixed = g_hash_table_contains(values, label);

		*VALUE_OF(double, values, label) = is_mixed ? NAN : score->result.value;
	}
	table_int(table, run->id);
	table_text(table, run->name);
	table_text(table, run_status_names[run->status]);
	for_each(const char *, key, wide->keys)
		table_text(table, pairs_get(run->tags, key));
	for_each(const char *, label, wide->labels) {
		const double *value = g_hash_table_lookup(values, label);

		table_real(table, value ? *value : NAN);
	}
}

static int find_columns(struct wide_table *wide, const GPtrArray *picks)
{
	for (unsigned int i = 0; i < picks->len; i++) {
		const GPtrArray *tags = ((const struct pick *)picks->pdata[i])->run->tags;
		const GPtrArray *scores = wide->scores->pdata[i];

		for_each(const struct pair *, tag, tags)
			strings_add_sorted(wide->keys, tag->key);
		for_each(const struct score *, score, scores)
			if (g_hash_table_add(wide->known, (void *)label_of(wide, score)))
				g_ptr_array_add(wide->labels, (void *)label_of(wide, score));
		if (wide->keys->len + wide->labels->len > COLUMNS_MAX)
			return fail(-E2BIG,
				    "these runs have over %d tags and scores; select fewer, or use "
				    "`export --view results`",
				    COLUMNS_MAX);
	}
	return 0;
}

int run_table_print(FILE *out, enum table_format format, struct store *store,
		    const GPtrArray *picks)
{
	scoped(owner_free) struct owner *owner = owner_new();
	struct wide_table wide = { owner,
				   own(owner, strings_new(), g_ptr_array_unref),
				   owned_list(owner),
				   own(owner, by_text_new(NULL), g_hash_table_unref),
				   own(owner, by_text_new(NULL), g_hash_table_unref),
				   owned_list(owner) };

	for_each(const struct pick *, pick, picks)
		TRY(read_scores(&wide, store, pick));
	TRY(find_columns(&wide, picks));

	scoped(table_close) struct table *table = table_open(out, format, FIXED_COLUMNS);

	for_each(const char *, key, wide.keys)
		table_column(table, text_phrase("tag.%s", key));
	for_each(const char *, label, wide.labels)
		table_column(table, label);
	for (unsigned int i = 0; i < picks->len; i++)
		put_run(table, &wide, ((const struct pick *)picks->pdata[i])->run,
			wide.scores->pdata[i]);
	return 0;
}
