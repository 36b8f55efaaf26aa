// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: walk_trees DATABASE
 *
 * The least that a comparison of CPU profiles must do, as a floor for the HTML `report`. It matches
 * each run's functions by name, adds up their self and total weights for the verdicts, and pools
 * equal stacks for the flame graph. It trusts a stack's hash, keeps none of its frames, and
 * filters, tests and draws nothing. It prints the number of functions, of stacks and of samples.
 */
#include <sqlite3.h>

#include "store/profile_tree.h"
#include "store/stack_table.h"

enum {
	FRAME_IDS = LAST_FRAME_ID + 1,
	STACK_SLOTS = 1 << 19, /* the generated runs have fewer stacks than this at any number */
	ROW_MOST_NODES = 2 * STACK_MAX_DEPTH,
};

static uint32_t function_of[FRAME_IDS];
static struct {
	uint64_t self, total;
} functions[FRAME_IDS];
static struct pooled {
	uint64_t hash, weight;
} stacks[STACK_SLOTS];
static unsigned int stack_count;

static inline uint32_t take_character(const uint8_t **text)
{
	const uint8_t first = *(*text)++;
	int more = first < 0x80 ? 0 : first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
	uint32_t character = more ? first & 0x3fU >> more : first;

	while (more--)
		character = character << 6 | (*(*text)++ & 0x3fU);
	return character;
}

static void pool(struct pooled stack)
{
	uint64_t at = stack.hash;

	while (stacks[at % STACK_SLOTS].hash && stacks[at % STACK_SLOTS].hash != stack.hash)
		at++;
	stack_count += !stacks[at % STACK_SLOTS].hash;
	g_assert(stack_count < STACK_SLOTS);
	stacks[at % STACK_SLOTS].hash = stack.hash;
	stacks[at % STACK_SLOTS].weight += stack.weight;
}

/* A row's stacks are pooled together, so that their slots are fetched together. */
static void walk(const uint8_t *frames, const uint8_t *links, const uint8_t *json)
{
	static uint64_t hashes[ROW_MOST_NODES];
	static struct pooled ends[ROW_MOST_NODES];
	unsigned int count = 0;

	for (unsigned int node = 0; *links && node < ROW_MOST_NODES; node++) {
		const uint32_t link = take_character(&links), back = link / LINK_STEP - 1;
		const uint32_t function = function_of[take_character(&frames) % FRAME_IDS];
		uint64_t weight = 0;

		for (json++; g_ascii_isdigit(*json); json++)
			weight = 10 * weight + (uint64_t)(*json - '0');
		functions[function].total += link & LINK_REPEATS ? 0 : weight;
		hashes[node] =
			hash_mixed((back && back <= node ? hashes[node - back] : 1) + function);
		if (!(link & LINK_ENDS))
			continue;
		functions[function].self += weight;
		ends[count++] = (struct pooled){ hashes[node], weight };
		__builtin_prefetch(&stacks[hashes[node] % STACK_SLOTS]);
	}
	for (unsigned int i = 0; i < count; i++)
		pool(ends[i]);
}

static void match_names(sqlite3_stmt *names, GHashTable *known)
{
	while (sqlite3_step(names) == SQLITE_ROW) {
		const char *name = (const char *)sqlite3_column_text(names, 1);
		unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));

		if (!number) {
			number = g_hash_table_size(known) + 1;
			g_hash_table_insert(known, g_strdup(name), GUINT_TO_POINTER(number));
		}
		function_of[sqlite3_column_int(names, 0) % FRAME_IDS] = number % FRAME_IDS;
	}
	sqlite3_reset(names);
}

int main(int argc, char **argv)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	sqlite3 *db = NULL;
	sqlite3_stmt *runs = NULL, *names = NULL, *trees = NULL;
	uint64_t samples = 0;

	if (argc != 2 ||
	    sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ||
	    sqlite3_prepare_v2(db, "SELECT id FROM run", -1, &runs, NULL) ||
	    sqlite3_prepare_v2(db, "SELECT id, function FROM profile_frame WHERE run_id = ?", -1,
			       &names, NULL) ||
	    sqlite3_prepare_v2(
		    db,
		    "SELECT frames, links, weights FROM profile_chunk c "
		    "CROSS JOIN profile_tree t ON t.run_id = c.run_id AND t.chunk = c.seq "
		    "WHERE c.run_id = ? AND c.kind = 'cpu'",
		    -1, &trees, NULL)) {
		fputs("usage: walk_trees DATABASE\n", stderr);
		return 2;
	}
	while (sqlite3_step(runs) == SQLITE_ROW) {
		sqlite3_bind_int64(names, 1, sqlite3_column_int64(runs, 0));
		sqlite3_bind_int64(trees, 1, sqlite3_column_int64(runs, 0));
		match_names(names, known);
		while (sqlite3_step(trees) == SQLITE_ROW)
			walk(sqlite3_column_text(trees, 0), sqlite3_column_text(trees, 1),
			     sqlite3_column_text(trees, 2));
		sqlite3_reset(trees);
	}
	for (size_t i = 0; i < FRAME_IDS; i++)
		samples += MIN(functions[i].self, functions[i].total);
	printf("%u %u %" G_GUINT64_FORMAT "\n", g_hash_table_size(known), stack_count, samples);
	sqlite3_finalize(runs);
	sqlite3_finalize(names);
	sqlite3_finalize(trees);
	return sqlite3_close(db);
}
