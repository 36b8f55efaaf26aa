// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/scores.h"

static void group_free(void *pointer)
{
	struct result_group *group = pointer;

	g_free(group->name);
	g_free(group->unit);
	g_free(group);
}

/* The pick's phases as a JSON array. */
static char *list_phases(const struct pick *pick)
{
	GString *list = g_string_new("[0");

	for_each_value(const struct slice, slice, pick->slices)
		g_string_append_printf(list, ",%d", slice->phase->seq);
	return g_string_free(g_string_append_c(list, ']'), false);
}

/* The query asks for the pick's phases only, so it is there. */
static const struct phase *find_phase(const struct pick *pick, int64_t seq)
{
	const struct slice *slice = (const void *)pick->slices->data;

	while (slice->phase->seq != seq)
		slice++;
	return slice->phase;
}

int pick_results(struct store *store, const struct pick *pick, bool pool, GPtrArray **results)
{
	g_autofree char *phases = list_phases(pick);
	g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
	scoped(query_end) struct query q = store_query(
		store,
		"SELECT name, unit, min(phase_seq), count(DISTINCT phase_seq), count(*), avg(value), "
		"min(value), max(value) FROM results "
		"WHERE run_id = ? AND phase_seq IN (SELECT value FROM json_each(?)) "
		"GROUP BY CASE WHEN ? THEN phase ELSE phase_seq END, name, unit ORDER BY 3, 1",
		"lsi", pick->run->id, phases, pool);

	while (query_next(&q)) {
		struct result_group *group = NEW(struct result_group, 1);

		*group = (struct result_group){
			.name = g_strdup(query_text(&q, 0)),
			.unit = g_strdup(query_text(&q, 1)),
			.phase = find_phase(pick, query_int(&q, 2)),
			.phases = (unsigned int)query_int(&q, 3),
			.count = (unsigned int)query_int(&q, 4),
			.mean = query_double(&q, 5),
			.least = query_double(&q, 6),
			.most = query_double(&q, 7),
		};
		g_ptr_array_add(groups, group);
	}
	TRY(q.error);
	*results = g_steal_pointer(&groups);
	return 0;
}
