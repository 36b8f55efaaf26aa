// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/profile_names.h"

#include "base/lists.h"
#include "store/profile_tree.h"
#include "store/tables.h"

int store_unnamed_functions(struct store *store, int64_t run_id, GArray **functions)
{
	g_autoptr(GArray) found = ARRAY_OF(struct unnamed_function);
	scoped(query_end) struct query q =
		store_query(store,
			    "SELECT o.text, build_id, address, f.id, function FROM profile_frame f "
			    "JOIN profile_word o ON o.run_id = f.run_id AND o.id = f.object "
			    "WHERE f.run_id = ? AND build_id IS NOT NULL",
			    "l", run_id);

	while (query_next(&q)) {
		const struct unnamed_function function = { text_intern(query_text(&q, 0) ?: ""),
							   text_intern(query_text(&q, 1) ?: ""),
							   (uint64_t)query_int(&q, 2),
							   (uint32_t)query_int(&q, 3) };

		if (unnamed_build_length(query_text(&q, 4) ?: ""))
			g_array_append_val(found, function);
	}
	TRY(q.error);
	*functions = g_steal_pointer(&found);
	return 0;
}

/* For each frame that has a namesake with a lower id, the lowest such id. */
static int find_namesakes(struct store *store, int64_t run_id, GHashTable *first_ids)
{
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT id, first FROM (SELECT id, min(id) OVER (PARTITION BY object, kernel, function) "
		"AS first FROM profile_frame WHERE run_id = ?) WHERE first < id",
		"l", run_id);

	while (query_next(&q))
		g_hash_table_insert(first_ids, GUINT_TO_POINTER(query_int(&q, 0)),
				    GUINT_TO_POINTER(query_int(&q, 1)));
	return q.error;
}

struct relinked {
	int64_t row;
	char *links;
};

/* Overloads, say, are now one function, which a total must count once in a stack. */
static int mark_repeats(struct store *store, int64_t run_id, GHashTable *first_ids)
{
	scoped(owner_free) struct owner *owner = owner_new();
	GArray *changes = owned_array(owner, struct relinked);
	scoped(query_end) struct query q =
		store_query(store, "SELECT rowid, frames, links FROM profile_tree WHERE run_id = ?",
			    "l", run_id);

	while (query_next(&q)) {
		const struct tree_row row = { .frames = query_text(&q, 1) ?: "",
					      .links = query_text(&q, 2) ?: "" };
		g_autofree char *links = tree_relink(&row, first_ids);

		if (!links)
			return fail(-EBADMSG, "the profile of run %" PRId64 " in %s is damaged",
				    run_id, store_path(store));
		if (streq(links, row.links))
			continue;

		const struct relinked change = { query_int(&q, 0),
						 own(owner, g_steal_pointer(&links), g_free) };

		g_array_append_val(changes, change);
	}
	TRY(q.error);
	for_each_value(const struct relinked, change, changes)
		TRY(store_write(store, "profile_tree", "t.rowid = ?2", "t.rowid = ?2",
				"UPDATE profile_tree SET links = ?3 WHERE " OF_RUN
				" AND rowid = ?2",
				"lls", run_id, change->row, change->links));
	return 0;
}

int store_name_functions(struct store *store, int64_t run_id, const GArray *functions)
{
	g_autoptr(GHashTable) first_ids = g_hash_table_new(NULL, NULL);
	bool has_changed = false;

	for_each_value(const struct unnamed_function, function, functions) {
		g_autofree char *name = function->name ? text_printable(function->name) : NULL;

		if (!name || !*name)
			continue;
		TRY(store_update(store, "profile_frame", "function = ?3", OF_RUN " AND id = ?2",
				 "lis", run_id, (int)function->id, name));
		has_changed = true;
	}
	if (has_changed)
		TRY(find_namesakes(store, run_id, first_ids));
	return g_hash_table_size(first_ids) ? mark_repeats(store, run_id, first_ids) : 0;
}
