// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/transactions.h"

#include <math.h>

#include "base/lists.h"

struct transactions *transactions_new(const char *stem)
{
	struct transactions *made = NEW(struct transactions, 1);

	*made = (struct transactions){ g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
				       strings_new(), stem, .start = INFINITY };
	return made;
}

void transactions_free(struct transactions *transactions)
{
	if (!transactions)
		return;
	g_hash_table_unref(transactions->counts);
	g_hash_table_unref(transactions->clients);
	g_ptr_array_unref(transactions->digests);
	g_free(transactions);
}

static void add_count(GHashTable *counts, void *us, size_t more)
{
	g_hash_table_insert(
		counts, us,
		GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, us)) + more));
}

void transactions_add(struct transactions *transactions, uint64_t client, uint64_t us, double end)
{
	g_hash_table_add(transactions->clients, GSIZE_TO_POINTER(client));
	add_count(transactions->counts, GSIZE_TO_POINTER(us), 1);
	transactions->count++;
	transactions->sum_us += (double)us;
	transactions->start = fmin(transactions->start, end - (double)us / 1e6);
	transactions->end = fmax(transactions->end, end);
}

/* Each thread has clients of its own. With --sampling-rate, their times need not overlap. */
bool transactions_are_of_one_execution(const struct transactions *a, const struct transactions *b)
{
	GHashTableIter iterator;
	void *client;

	g_hash_table_iter_init(&iterator, b->clients);
	while (g_hash_table_iter_next(&iterator, &client, NULL))
		if (g_hash_table_contains(a->clients, client))
			return false;
	return a->stem == b->stem || (a->start < b->end && b->start < a->end);
}

void transactions_merge(struct transactions *into, const struct transactions *from)
{
	GHashTableIter iterator;
	void *key, *count;

	g_hash_table_iter_init(&iterator, from->counts);
	while (g_hash_table_iter_next(&iterator, &key, &count))
		add_count(into->counts, key, GPOINTER_TO_SIZE(count));
	g_hash_table_iter_init(&iterator, from->clients);
	while (g_hash_table_iter_next(&iterator, &key, NULL))
		g_hash_table_add(into->clients, key);
	into->count += from->count;
	into->sum_us += from->sum_us;
	into->start = fmin(into->start, from->start);
	into->end = fmax(into->end, from->end);
}

static int shortest_first(const void *a, const void *b)
{
	return order_of(((const struct latency *)a)->us, ((const struct latency *)b)->us);
}

GArray *transactions_latencies(const struct transactions *transactions)
{
	GArray *latencies = ARRAY_OF(struct latency);
	GHashTableIter iterator;
	void *us, *count;

	g_hash_table_iter_init(&iterator, transactions->counts);
	while (g_hash_table_iter_next(&iterator, &us, &count)) {
		const struct latency latency = { GPOINTER_TO_SIZE(us), GPOINTER_TO_SIZE(count) };

		g_array_append_val(latencies, latency);
	}
	g_array_sort(latencies, shortest_first);
	return latencies;
}
