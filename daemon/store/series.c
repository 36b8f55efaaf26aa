// SPDX-License-Identifier: GPL-2.0-or-later
/* Metrics, scopes and series, each kept once. */
#include "base/text.h"
#include "store/internal.h"

static const char *const kind_names[] = { "counter", "gauge", "histogram", "reading" };
static const char *const scope_type_names[] = { "system", "cgroup", "workload" };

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
	scoped_lock(&mutex);

	if (!metrics)
		metrics = g_hash_table_new(metric_hash, metric_equal);

	struct metric *copy = g_hash_table_lookup(metrics, metric);

	if (copy)
		return copy;
	copy = NEW(struct metric, 1);
	*copy = *metric;
	copy->name = text_intern(metric->name);
	copy->unit = text_intern(metric->unit);
	copy->description = text_intern(metric->description);
	copy->label = text_intern(metric->label);
	copy->coverage = text_intern(metric->coverage);
	g_hash_table_add(metrics, copy);
	return copy;
}

/* Both statements take the same parameters. */
static int find_or_add(struct store *store, int64_t *id, const char *find, const char *add,
		       const char *types, ...)
{
	const int found = WITH_ARGS(types, query_finish(query_start(store, find, types, args), id));

	if (found)
		return found;
	TRY(WITH_ARGS(types, query_finish(query_start(store, add, types, args), NULL)));
	*id = store_last_id(store);
	return 0;
}

static int intern_metric(struct store *store, const struct metric *metric, int64_t *id)
{
	void *key = (void *)metric_intern(metric);

	*id = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(store->metric_ids, key));
	if (*id)
		return 0;
	TRY(find_or_add(store, id, "SELECT id FROM metric WHERE name = ? AND kind = ?",
			"INSERT INTO metric VALUES (NULL, ?, ?, ?, ?, ?)", "sssss", metric->name,
			kind_names[metric->kind], metric->unit, metric->label,
			metric->kind == METRIC_READING ? NULL : metric->description));
	g_hash_table_insert(store->metric_ids, key, GSIZE_TO_POINTER(*id));
	return 0;
}

/* Leaves its id in last_scope_id. */
static int intern_scope(struct store *store, const char *scope)
{
	if (!g_strcmp0(store->last_scope, scope))
		return 0;
	g_clear_pointer(&store->last_scope, g_free);
	TRY(find_or_add(store, &store->last_scope_id, "SELECT id FROM scope WHERE name = ?",
			"INSERT INTO scope VALUES (NULL, ?, ?)", "ss", scope,
			scope_type_names[scope_type_of(scope)]));
	store->last_scope = g_strdup(scope);
	return 0;
}

int store_intern_series(struct store *store, const struct series *series, int64_t *id)
{
	int64_t metric_id = 0;

	TRY(intern_metric(store, series->metric, &metric_id));
	TRY(intern_scope(store, series->scope));
	return find_or_add(store, id,
			   "SELECT id FROM series WHERE metric_id = ? AND scope_id = ? "
			   "AND node = ? AND label = ? AND low_ns = ? AND high_ns = ?",
			   "INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?)", "llisll",
			   metric_id, store->last_scope_id, series->node, series->label ?: "",
			   (int64_t)MIN(series->low_ns, INT64_MAX),
			   (int64_t)MIN(series->high_ns, INT64_MAX));
}

int store_series(struct store *store, int64_t id, const struct series **series)
{
	*series = g_hash_table_lookup(store->series, GSIZE_TO_POINTER(id));
	if (*series)
		return 0;

	scoped(query_end) struct query q = store_query(
		store,
		"SELECT m.name, m.kind, m.unit, m.description, m.label, c.name, e.node, e.label, "
		"e.low_ns, e.high_ns, c.type FROM series e JOIN metric m ON m.id = e.metric_id "
		"JOIN scope c ON c.id = e.scope_id WHERE e.id = ?",
		"l", id);

	if (!query_next(&q))
		return q.error < 0 ? q.error : store_damaged(store, "a series is missing");

	const struct metric metric = { query_text(&q, 0) ?: "",
				       query_choice(&q, 1, kind_names, METRIC_READING),
				       query_text(&q, 2), query_text(&q, 3), query_text(&q, 4) };
	const struct series read = {
		.metric = metric_intern(&metric),
		.scope = text_intern(query_text(&q, 5) ?: ""),
		.node = (int)query_int(&q, 6),
		.label = text_intern(query_text(&q, 7) ?: ""),
		.low_ns = (uint64_t)query_int(&q, 8),
		.high_ns = (uint64_t)query_int(&q, 9),
		.scope_type = query_choice(&q, 10, scope_type_names, SCOPE_TYPE_WORKLOAD),
	};

	*series = g_memdup2(&read, sizeof(read));
	g_hash_table_insert(store->series, GSIZE_TO_POINTER(id), (void *)*series);
	return 0;
}
