// SPDX-License-Identifier: GPL-2.0-or-later
/* Adding, copying and deleting stored profiles. Nothing is remembered between calls. */
#include <math.h>

#include "base/units.h"
#include "store/profile_tree.h"

enum {
	LAST_FRAME_ID = 0x10FFFF
};

struct writer {
	struct store *store;
	int64_t run_id;
	int64_t chunk;
	GHashTable *word_ids; /* by text */
	GHashTable *words;    /* by id */
};

static void remember_word(struct writer *writer, const char *text, int64_t id)
{
	char *copy = g_strdup(text);

	g_hash_table_insert(writer->words, GINT_TO_POINTER(id), copy);
	g_hash_table_insert(writer->word_ids, copy, GINT_TO_POINTER(id));
}

static int read_words(struct writer *writer)
{
	scoped(query_end) struct query q =
		store_query(writer->store, "SELECT text, id FROM profile_word WHERE run_id = ?",
			    "l", writer->run_id);

	while (query_next(&q))
		remember_word(writer, query_text(&q, 0) ?: "", query_int(&q, 1));
	return q.error;
}

/* Returns the id, which counts from 1. */
static int intern_word(struct writer *writer, const char *text)
{
	int id = GPOINTER_TO_INT(g_hash_table_lookup(writer->word_ids, text));

	if (id)
		return id;
	id = (int)g_hash_table_size(writer->words) + 1;
	TRY(store_exec(writer->store, "INSERT INTO profile_word VALUES (?, ?, ?)", "lis",
		       writer->run_id, id, text));
	remember_word(writer, text, id);
	return id;
}

/* A scan costs less time than an index by name would cost space. Returns the highest id. */
static int find_known_frames(const struct writer *writer, const struct profile *profile,
			     uint32_t *ids)
{
	scoped(query_end) struct query q = store_query(
		writer->store,
		"SELECT id, object, function, kernel FROM profile_frame WHERE run_id = ? ORDER BY id",
		"l", writer->run_id);
	int id = 0;

	while (query_next(&q)) {
		const char *object =
			g_hash_table_lookup(writer->words, GINT_TO_POINTER(query_int(&q, 1)));
		const struct frame *frame =
			profile_find_frame(profile, object, query_text(&q, 2), query_int(&q, 3));

		id = (int)query_int(&q, 0);
		if (frame)
			ids[frame->index] = (uint32_t)id;
	}
	return q.error ?: id;
}

static int intern_frames(struct writer *writer, const struct profile *profile, uint32_t *ids)
{
	int id = find_known_frames(writer, profile, ids);

	TRY(id);
	for_each(const struct frame *, frame, profile->frames) {
		if (ids[frame->index])
			continue;

		const int object = intern_word(writer, frame->object);

		TRY(object);
		/* SQLite's unicode() turns surrogates, U+FFFE and U+FFFF into U+FFFD. */
		do
			id++;
		while ((id & ~0x7FF) == 0xD800 || (id & ~1) == 0xFFFE);
		if (id > LAST_FRAME_ID)
			return fail(-E2BIG, "a run's profile has room for 1.1 million functions");
		ids[frame->index] = (uint32_t)id;
		TRY(store_exec(writer->store, "INSERT INTO profile_frame VALUES (?, ?, ?, ?, ?)",
			       "liiis", writer->run_id, id, object, frame->kernel,
			       frame->function));
	}
	return 0;
}

static int insert_tree(const struct tree_row *row, const struct stack *first, void *context)
{
	struct writer *writer = context;
	const int scope = intern_word(writer, first->scope);

	TRY(scope);
	return store_exec(
		writer->store,
		"INSERT INTO profile_tree VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, x''))",
		"llisdsssb", writer->run_id, writer->chunk, scope, first->comm,
		stack_ns_per_weight(first), row->frames, row->links, row->weights, row->times,
		row->time_bytes);
}

static int add_executables(struct store *store, int64_t run_id, const struct profile *profile)
{
	for_each(const struct executable *, executable, profile->executables)
		TRY(store_exec(store,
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
	g_autoptr(GHashTable) words = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) word_ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree uint32_t *frame_ids = NEW(uint32_t, profile->frames->len + 1);
	struct writer writer = { store, run_id, 1, word_ids, words };

	TRY(store_get_int(store, &writer.chunk,
			  "SELECT max(seq) + 1 FROM profile_chunk WHERE run_id = ?", "l", run_id));
	TRY(store_exec(store, "INSERT INTO profile_chunk VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		       "llildiii", run_id, writer.chunk,
		       profile->kind == PROFILE_CHILDREN ? -phase_seq : phase_seq,
		       (int64_t)start_ns, round(profile->seconds * 1e9),
		       profile->unit == WEIGHT_SAMPLES, profile->flat, profile->user_only));
	TRY(read_words(&writer));
	TRY(intern_frames(&writer, profile, frame_ids));
	TRY(tree_encode(profile, frame_ids, insert_tree, &writer));
	return add_executables(store, run_id, profile);
}

/* Each has run_id as its first column. */
static const char *const tables[] = { "profile_chunk", "profile_word", "profile_frame",
				      "profile_tree", "profile_executable" };

static int copy_table(const char *table, struct store *to, int64_t to_run, struct store *from,
		      int64_t from_run)
{
	g_autofree char *select = g_strdup_printf("SELECT * FROM %s WHERE run_id = ?", table);
	scoped(query_end) struct query rows = store_query(from, select, "l", from_run);
	g_autoptr(GString) sql = g_string_new(NULL);

	TRY(rows.error);

	const int columns = sqlite3_column_count(rows.statement);

	g_string_printf(sql, "INSERT INTO %s VALUES (?", table);
	for (int i = 1; i < columns; i++)
		g_string_append(sql, ", ?");
	g_string_append_c(sql, ')');
	while (query_next(&rows)) {
		scoped(query_end) struct query insert = store_query(to, sql->str, "l", to_run);

		TRY(insert.error);
		for (int i = 1; i < columns; i++)
			sqlite3_bind_value(insert.statement, i + 1,
					   sqlite3_column_value(rows.statement, i));
		query_next(&insert);
		TRY(insert.error);
	}
	return rows.error;
}

int store_profile_copy(struct store *to, int64_t to_run, struct store *from, int64_t from_run)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		TRY(copy_table(tables[i], to, to_run, from, from_run));
	return 0;
}

int store_profile_delete(struct store *store, int64_t run_id)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		g_autofree char *sql =
			g_strdup_printf("DELETE FROM %s WHERE run_id = ?", tables[i]);

		TRY(store_exec(store, sql, "l", run_id));
	}
	return 0;
}
