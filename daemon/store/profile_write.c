// SPDX-License-Identifier: GPL-2.0-or-later
/* Storing a profile. Nothing is remembered between calls. */
#include <math.h>

#include "store/profile_tree.h"
#include "store/tables.h"

struct profile_saver {
	struct store *store;
	int64_t run_id;
	int64_t chunk;
	GHashTable *word_ids; /* by text */
};

static int read_words(struct profile_saver *saver)
{
	scoped(query_end) struct query q =
		store_query(saver->store, "SELECT text, id FROM profile_word WHERE run_id = ?", "l",
			    saver->run_id);

	while (query_next(&q))
		g_hash_table_insert(saver->word_ids, g_strdup(query_text(&q, 0) ?: ""),
				    GINT_TO_POINTER(query_int(&q, 1)));
	return q.error;
}

/* Returns the id, which counts from 1. */
static int intern_word(struct profile_saver *saver, const char *text)
{
	int id = GPOINTER_TO_INT(g_hash_table_lookup(saver->word_ids, text));

	if (id)
		return id;
	id = (int)g_hash_table_size(saver->word_ids) + 1;
	TRY(store_insert(saver->store, "profile_word", "id = ?2", "?, ?, ?", "lis", saver->run_id,
			 id, text));
	g_hash_table_insert(saver->word_ids, g_strdup(text), GINT_TO_POINTER(id));
	return id;
}

/* A scan costs less time than an index by name would cost space. Returns the highest id. */
static int find_known_frames(const struct profile_saver *saver, const struct profile *profile,
			     uint32_t *ids)
{
	scoped(query_end) struct query q = store_query(
		saver->store,
		"SELECT f.id, o.text, function, kernel FROM profile_frame f LEFT JOIN profile_word o "
		"ON o.run_id = f.run_id AND o.id = f.object WHERE f.run_id = ? ORDER BY f.id",
		"l", saver->run_id);
	int id = 0;

	while (query_next(&q)) {
		const struct frame *frame = profile_find_frame(profile, query_text(&q, 1),
							       query_text(&q, 2), query_int(&q, 3));

		id = (int)query_int(&q, 0);
		if (frame)
			ids[frame->index] = (uint32_t)id;
	}
	return q.error ?: id;
}

static int intern_frames(struct profile_saver *saver, const struct profile *profile, uint32_t *ids)
{
	int id = find_known_frames(saver, profile, ids);

	TRY(id);
	for_each(const struct frame *, frame, profile->frames) {
		if (ids[frame->index])
			continue;

		const int object = intern_word(saver, frame->object);

		TRY(object);
		/* SQLite's unicode() turns surrogates, U+FFFE and U+FFFF into U+FFFD. */
		do
			id++;
		while ((id & ~0x7FF) == 0xD800 || (id & ~1) == 0xFFFE);
		if (id > LAST_FRAME_ID)
			return fail(-E2BIG, "a run's profile has room for 1.1 million functions");
		ids[frame->index] = (uint32_t)id;
		TRY(store_insert(saver->store, "profile_frame", "id = ?2",
				 "?, ?, ?, ?, ?, ?, nullif(?, 0)", "liiissl", saver->run_id, id,
				 object, frame->kernel, frame->function, frame->build_id,
				 (int64_t)frame->address));
	}
	return 0;
}

static int insert_tree(const struct tree_row *row, void *context)
{
	struct profile_saver *saver = context;
	const int scope = intern_word(saver, row->scope);

	TRY(scope);
	return store_append(saver->store, "profile_tree",
			    "?, ?, ?, ?, ?, ?, ?, ?, nullif(?, x''), ?, ?", "llisdsssbss",
			    saver->run_id, saver->chunk, scope, row->comm, row->ns_per_weight,
			    row->frames, row->links, row->weights, row->times, row->time_bytes,
			    row->cause, row->role);
}

static int add_executables(struct store *store, int64_t run_id, const struct profile *profile)
{
	static const char row[] = OF_RUN " AND path = ?2 AND build_id = ?3";

	for_each(const struct executable *, executable, profile->executables)
		TRY(store_write(store, "profile_executable", row, row,
				"INSERT INTO profile_executable VALUES (?, ?, ?, ?) "
				"ON CONFLICT (run_id, path, build_id) "
				"DO UPDATE SET weight = weight + excluded.weight",
				"lssd", run_id, executable->path, executable->build_id,
				executable->weight));
	return 0;
}

int store_profile_add(struct store *store, int64_t run_id, int phase_seq, uint64_t start_ns,
		      const struct profile *profile)
{
	g_autoptr(GHashTable) word_ids =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree uint32_t *frame_ids = NEW(uint32_t, profile->frames->len + 1);
	struct profile_saver saver = { store, run_id, 1, word_ids };

	TRY(store_get_int(store, &saver.chunk,
			  "SELECT max(seq) + 1 FROM profile_chunk WHERE run_id = ?", "l", run_id));
	TRY(store_insert(store, "profile_chunk", "seq = ?2", "?, ?, ?, ?, ?, ?, ?, ?, ?",
			 "llildssii", run_id, saver.chunk, phase_seq, (int64_t)start_ns,
			 round(profile->seconds * 1e9), profile_kind_names[profile->kind],
			 weight_unit_names[profile->unit], profile->flat, profile->user_only));
	TRY(read_words(&saver));
	TRY(intern_frames(&saver, profile, frame_ids));
	TRY(tree_encode(profile, frame_ids, insert_tree, &saver));
	return add_executables(store, run_id, profile);
}
