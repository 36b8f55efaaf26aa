// SPDX-License-Identifier: GPL-2.0-or-later
/* Metrics, scopes and series, each kept once. */
#include "store/internal.h"

static const char *const kind_names[] = { "counter", "gauge", "histogram", "reading" };

/* Not g_intern_string(), whose table leaks on purpose as it grows, which LeakSanitizer reports. */
static const char *keep(const char *text)
{
	static GMutex mutex;
	static GStringChunk *texts;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mutex);

	if (!texts)
		texts = g_string_chunk_new(4096);
	return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

static guint metric_hash(const void *key)
{
	return g_str_hash(((const struct metric *)key)->name);
}

static gboolean metric_equal(const void *a, const void *b)
{
	const struct metric *x = a;
	const struct metric *y = b;

	return x->kind == y->kind && streq(x->name, y->name) &&
	       !g_strcmp0(x->coverage, y->coverage) && !g_strcmp0(x->unit, y->unit);
}

const struct metric *metric_intern(const struct metric *metric)
{
	static GMutex mutex;
	static GHashTable *metrics;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mutex);

	if (!metrics)
		metrics = g_hash_table_new(metric_hash, metric_equal);

	struct metric *copy = g_hash_table_lookup(metrics, metric);

	if (copy)
		return copy;
	copy = NEW(struct metric, 1);
	*copy = *metric;
	copy->name = keep(metric->name);
	copy->unit = keep(metric->unit);
	copy->description = keep(metric->description);
	copy->label = keep(metric->label);
	copy->coverage = keep(metric->coverage);
	g_hash_table_add(metrics, copy);
	return copy;
}

/* Completes a find-or-add with the result of its INSERT. */
static int take_new_id(struct store *store, int inserted, int64_t *id)
{
	*id = store_last_id(store);
	return inserted;
}

static int intern_metric(struct store *store, const struct metric *metric, int64_t *id)
{
	const char *kind = kind_names[metric->kind];
	const int found =
		store_get_int(store, id, "SELECT id FROM metric WHERE name = ? AND kind = ?", "ss",
			      metric->name, kind);

	if (found)
		return MIN(found, 0);
	return take_new_id(store,
			   store_exec(store, "INSERT INTO metric VALUES (NULL, ?, ?, ?, ?, ?)",
				      "sssss", metric->name, kind, metric->unit, metric->label,
				      metric->kind == METRIC_READING ? NULL : metric->description),
			   id);
}

int store_intern_scope(struct store *store, const char *name, int64_t *id)
{
	const int found =
		store_get_int(store, id, "SELECT id FROM scope WHERE name = ?", "s", name);

	if (found)
		return MIN(found, 0);
	return take_new_id(store,
			   store_exec(store, "INSERT INTO scope VALUES (NULL, ?)", "s", name), id);
}

int store_intern_series(struct store *store, const struct series *series, int64_t *id)
{
	const char *label = series->label ?: "";
	const int64_t low_ns = (int64_t)MIN(series->low_ns, INT64_MAX);
	const int64_t high_ns = (int64_t)MIN(series->high_ns, INT64_MAX);
	int64_t metric_id = 0;
	int64_t scope_id = 0;

	TRY(intern_metric(store, series->metric, &metric_id));
	TRY(store_intern_scope(store, series->scope, &scope_id));

	const int found =
		store_get_int(store, id,
			      "SELECT id FROM series WHERE metric_id = ? AND scope_id = ? "
			      "AND node = ? AND label = ? AND low_ns = ? AND high_ns = ?",
			      "llisll", metric_id, scope_id, series->node, label, low_ns, high_ns);

	if (found)
		return MIN(found, 0);
	return take_new_id(store,
			   store_exec(store, "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?)",
				      "llisll", metric_id, scope_id, series->node, label, low_ns,
				      high_ns),
			   id);
}

struct known_series {
	int64_t id;
	struct series series;
};

static enum metric_kind kind_named(const char *name)
{
	enum metric_kind kind = METRIC_COUNTER;

	while (kind < METRIC_READING && g_strcmp0(kind_names[kind], name) != 0)
		kind++;
	return kind;
}

int store_series(struct store *store, int64_t id, const struct series **series)
{
	struct known_series *known = g_hash_table_lookup(store->series, &id);

	if (known) {
		*series = &known->series;
		return 0;
	}

	scoped(query_end) struct query q = store_query(
		store,
		"SELECT m.name, m.kind, m.unit, m.description, m.label, c.name, e.node, e.label, "
		"e.low_ns, e.high_ns FROM series e JOIN metric m ON m.id = e.metric_id "
		"JOIN scope c ON c.id = e.scope_id WHERE e.id = ?",
		"l", id);

	if (!query_next(&q))
		return q.error < 0 ? q.error : store_damaged(store, "a series is missing");

	const struct metric metric = { query_text(&q, 0) ?: "", kind_named(query_text(&q, 1)),
				       query_text(&q, 2), query_text(&q, 3), query_text(&q, 4) };

	known = NEW(struct known_series, 1);
	known->id = id;
	known->series = (struct series){
		.metric = metric_intern(&metric),
		.scope = keep(query_text(&q, 5) ?: ""),
		.node = (int)query_int(&q, 6),
		.label = keep(query_text(&q, 7) ?: ""),
		.low_ns = (uint64_t)query_int(&q, 8),
		.high_ns = (uint64_t)query_int(&q, 9),
		.scope_type = scope_type_of(query_text(&q, 5) ?: ""),
	};
	g_hash_table_insert(store->series, &known->id, known);
	*series = &known->series;
	return 0;
}
