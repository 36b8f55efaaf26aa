// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading stored profiles. */
#include <math.h>

#include "base/lists.h"
#include "store/internal.h"
#include "store/profile_tree.h"

enum {
	/* Ids count up as functions are first seen, so neighbours are mostly needed together. */
	NAMES_READ_AT_ONCE = 64,
	COPY_BLOCK_BYTES = 32 * 1024,
};

/* A row of profile_frame. It joins the profile only once a tree has it. */
struct stored_name {
	const char *object; /* NULL unless it has been read */
	const char *function;
	bool kernel;
};

struct profile_loader {
	struct store *store;
	int64_t run_id;
	struct profile *profile;
	GPtrArray *frames;   /* by stored id, as is the next */
	GArray *names;	     /* struct stored_name */
	GHashTable *objects; /* by their id in profile_word */
	GStringChunk *texts; /* of the last two */
	GArray *wanted;	     /* the ids of which a row must have one; NULL for all rows */
	bool found;
};

/* A row of profile_chunk. */
struct chunk {
	int64_t seq;
	double start_ns;
	double seconds; /* NAN if unknown */
	enum weight_unit unit;
	bool flat;
	bool user_only;
};

/* NULL if the id is unknown. */
static const char *find_object(const struct profile_loader *loader, int64_t id)
{
	char *object = g_hash_table_lookup(loader->objects, GSIZE_TO_POINTER(id));

	if (object)
		return object;

	scoped(query_end) struct query q = store_query(
		loader->store, "SELECT text FROM profile_word WHERE run_id = ? AND id = ?", "ll",
		loader->run_id, id);

	if (query_next(&q))
		object = g_string_chunk_insert(loader->texts, query_text(&q, 0) ?: "");
	g_hash_table_insert(loader->objects, GSIZE_TO_POINTER(id), object);
	return object;
}

static void read_names_around(const struct profile_loader *loader, uint32_t id)
{
	/* Waits have few of a run's functions. */
	const uint32_t count = loader->profile->kind == PROFILE_WAITS ? 1 : NAMES_READ_AT_ONCE;
	const uint32_t first = id - id % count, end = first + count;
	scoped(query_end) struct query q =
		store_query(loader->store,
			    "SELECT id, object, function, kernel FROM profile_frame "
			    "WHERE run_id = ? AND id >= ? AND id < ?",
			    "lii", loader->run_id, (int)first, (int)end);

	g_array_set_size(loader->names, MAX(loader->names->len, end));
	g_ptr_array_set_size(loader->frames, (int)loader->names->len);
	while (query_next(&q)) {
		const int64_t found = query_int(&q, 0);

		if (found >= first && found < end)
			g_array_index(loader->names, struct stored_name,
				      found) = (struct stored_name){
				find_object(loader, query_int(&q, 1)),
				g_string_chunk_insert(loader->texts, query_text(&q, 2) ?: ""),
				query_int(&q, 3)
			};
	}
}

static const struct frame *find_frame(uint32_t id, void *context)
{
	const struct profile_loader *loader = context;

	if (id > LAST_FRAME_ID)
		return NULL;
	if (id >= loader->names->len ||
	    !g_array_index(loader->names, struct stored_name, id).object)
		read_names_around(loader, id);

	const struct stored_name *name = &g_array_index(loader->names, struct stored_name, id);

	if (name->object)
		loader->frames->pdata[id] = (void *)profile_frame(loader->profile, name->object,
								  name->function, name->kernel);
	return loader->frames->pdata[id];
}

/* NULL for NULL. */
static const char *copy_text(const struct query *q, int column, GStringChunk *copies)
{
	const char *text = query_text(q, column);

	return text ? g_string_chunk_insert(copies, text) : NULL;
}

/* Copies them, so that other threads have the connection while these are decoded. */
static int read_rows(const struct profile_loader *loader, int64_t chunk, GArray *rows,
		     GStringChunk *copies)
{
	scoped(query_end) struct query q = store_query(
		loader->store,
		"SELECT s.text, comm, cause, ns_per_weight, frames, links, weights, times, role "
		"FROM profile_tree t CROSS JOIN profile_word s ON s.run_id = t.run_id AND s.id = t.scope "
		"WHERE t.run_id = ? AND t.chunk = ?",
		"ll", loader->run_id, chunk);

	while (query_next(&q)) {
		const char *times = sqlite3_column_blob(q.statement, 7);
		const int time_bytes = sqlite3_column_bytes(q.statement, 7);
		const struct tree_row row = {
			copy_text(&q, 0, copies),
			copy_text(&q, 1, copies),
			copy_text(&q, 2, copies),
			query_double(&q, 3),
			copy_text(&q, 4, copies) ?: "",
			copy_text(&q, 5, copies) ?: "",
			copy_text(&q, 6, copies) ?: "",
			times ? (void *)g_string_chunk_insert_len(copies, times, time_bytes) : NULL,
			(size_t)time_bytes,
			copy_text(&q, 8, copies),
		};

		g_array_append_val(rows, row);
	}
	return q.error;
}

static int load_trees(struct profile_loader *loader, int64_t chunk,
		      const struct tree_reader *reader)
{
	g_autoptr(GArray) rows = ARRAY_OF(struct tree_row);
	g_autoptr(GStringChunk) copies = g_string_chunk_new(COPY_BLOCK_BYTES);

	TRY(read_rows(loader, chunk, rows, copies));
	for_each_value(const struct tree_row, row, rows) {
		if (reader->end_second && !row->times)
			return fail(-EINVAL,
				    "the profile of run %" PRId64 " has no times, so it cannot be "
				    "cut; select whole phases",
				    loader->run_id);
		if (loader->wanted && loader->profile->weight > 0 && !isnan(row->ns_per_weight) &&
		    !tree_has_frame(row, loader->wanted))
			continue;
		if (!tree_decode(row, reader, loader->profile))
			return fail(-EBADMSG, "the profile of run %" PRId64 " in %s is damaged",
				    loader->run_id, store_path(loader->store));
	}
	return 0;
}

/*
 * Narrows the reader to the seconds of a chunk whose middle lies in a cut slice, and shortens the
 * chunk to them. False if there are none.
 */
static bool cut_chunk(struct chunk *chunk, const struct slice *slice, struct tree_reader *reader)
{
	const double from = ((double)slice->from_ns - chunk->start_ns) / 1e9;
	const double to = ((double)slice->to_ns - chunk->start_ns) / 1e9;
	const double whole = isnan(chunk->seconds) ? UINT32_MAX : floor(chunk->seconds);
	/* The last second is a short one. */
	const double last_middle = (whole + chunk->seconds) / 2;
	const double first = from > last_middle ? whole + 1 : CLAMP(round(from), 0, whole);
	const double end = to >= last_middle ? whole + 1 : CLAMP(round(to), 0, whole);

	if (first >= end)
		return false;
	if (first > 0 || end <= whole) {
		reader->first_second = (uint32_t)first;
		reader->end_second = (uint32_t)end;
		chunk->seconds = fmin(end, chunk->seconds) - first;
	}
	return true;
}

static int read_chunks(const struct profile_loader *loader, const struct phase *phase,
		       GArray *chunks)
{
	scoped(query_end) struct query q = store_query(
		loader->store,
		"SELECT seq, start_ns, length_ns / 1e9, unit, flat, user_only "
		"FROM profile_chunk WHERE run_id = ? AND phase_seq = ? AND kind = ?",
		"lis", loader->run_id, phase->seq, profile_kind_names[loader->profile->kind]);

	while (query_next(&q)) {
		const struct chunk chunk = {
			query_int(&q, 0),      query_double(&q, 1),
			query_double(&q, 2),   query_choice(&q, 3, weight_unit_names, WEIGHT_OTHER),
			query_int(&q, 4) != 0, query_int(&q, 5) != 0
		};

		g_array_append_val(chunks, chunk);
	}
	return q.error;
}

static int load_slice(struct profile_loader *loader, const struct slice *slice)
{
	struct profile *profile = loader->profile;
	g_autoptr(GArray) chunks = ARRAY_OF(struct chunk);

	TRY(read_chunks(loader, slice->phase, chunks));
	for_each_value(struct chunk, chunk, chunks) {
		struct tree_reader reader = { .frames = loader->frames,
					      .find_frame = find_frame,
					      .context = loader,
					      .unit = chunk->unit };

		/* Children have no times, and stand for their whole phase. */
		if (slice->cut && profile->kind != PROFILE_CHILDREN &&
		    !cut_chunk(chunk, slice, &reader))
			continue;
		profile->seconds = chunk->seconds + (loader->found ? profile->seconds : 0);
		profile->unit =
			!loader->found || profile->unit == chunk->unit ? chunk->unit : WEIGHT_OTHER;
		profile->flat |= chunk->flat;
		profile->user_only |= chunk->user_only;
		loader->found = true;
		TRY(load_trees(loader, chunk->seq, &reader));
	}
	return 0;
}

static int find_wanted(struct profile_loader *loader, bool (*is_wanted)(const struct frame *frame))
{
	scoped(query_end) struct query q = store_query(
		loader->store, "SELECT id FROM profile_frame WHERE run_id = ? AND kernel", "l",
		loader->run_id);

	while (query_next(&q)) {
		const uint32_t id = (uint32_t)query_int(&q, 0);
		const struct frame *frame = find_frame(id, loader);

		if (frame && is_wanted(frame))
			g_array_append_val(loader->wanted, id);
	}
	return q.error;
}

static int load(struct store *store, const struct pick *pick, enum profile_kind kind,
		bool (*is_wanted)(const struct frame *frame), struct profile **profile)
{
	scoped(profile_free) struct profile *loaded = profile_new();
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autoptr(GArray) names = ARRAY_OF(struct stored_name);
	g_autoptr(GHashTable) objects = g_hash_table_new(NULL, NULL);
	g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
	g_autoptr(GArray) wanted = is_wanted ? g_array_new(false, false, sizeof(uint32_t)) : NULL;
	struct profile_loader loader = { store, pick->run->id, loaded, frames,
					 names, objects,       texts,  wanted };

	loaded->kind = kind;
	if (is_wanted)
		TRY(find_wanted(&loader, is_wanted));
	for_each_value(const struct slice, slice, pick->slices)
		TRY(load_slice(&loader, slice));
	*profile = g_steal_pointer(&loaded);
	return loader.found;
}

int store_profile_load_kind(struct store *store, const struct pick *pick, enum profile_kind kind,
			    struct profile **profile)
{
	return load(store, pick, kind, NULL, profile);
}

int store_profile_load_some(struct store *store, const struct pick *pick,
			    bool (*is_wanted)(const struct frame *frame), struct profile **profile)
{
	return load(store, pick, PROFILE_CPU, is_wanted, profile);
}

int store_profile_load(struct store *store, const struct pick *pick, struct profile **profile)
{
	return store_profile_load_kind(store, pick, PROFILE_CPU, profile);
}

int store_profile_load_children(struct store *store, const struct pick *pick,
				struct profile **children)
{
	int64_t lacking = 0;

	*children = NULL;
	for_each_value(const struct slice, slice, pick->slices) {
		TRY(store_get_int(
			store, &lacking,
			"SELECT max(kind = 'cpu') > max(kind = 'children') FROM profile_chunk "
			"WHERE run_id = ? AND phase_seq = ?",
			"li", pick->run->id, slice->phase->seq));
		if (lacking)
			return 0;
	}
	return store_profile_load_kind(store, pick, PROFILE_CHILDREN, children);
}

int store_profile_executables(struct store *store, int64_t run_id, GPtrArray **executables)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT path, build_id, weight FROM profile_executable WHERE run_id = ? "
		"ORDER BY weight DESC, path",
		"l", run_id);

	while (query_next(&q)) {
		struct executable *executable = NEW(struct executable, 1);

		executable->path = text_intern(query_text(&q, 0));
		executable->build_id = text_intern(query_text(&q, 1));
		executable->weight = query_double(&q, 2);
		g_ptr_array_add(found, executable);
	}
	TRY(q.error);
	*executables = g_steal_pointer(&found);
	return 0;
}
