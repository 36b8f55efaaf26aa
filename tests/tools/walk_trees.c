// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * usage: walk_trees DATABASE
 *
 * The least that a comparison of CPU profiles must do, as a floor for `report`: it reads every
 * function's name, and adds the weight of every stack to its last frame. It builds no stack, joins
 * no runs and tests nothing. It prints the bytes of the names, and the sum of the weights.
 */
#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

#include "store/profile_tree.h"

enum {
	FRAME_IDS = LAST_FRAME_ID + 1
};

static uint64_t weights[FRAME_IDS];

static inline uint32_t take_character(const uint8_t **text)
{
	const uint8_t first = *(*text)++;
	int more = first < 0x80 ? 0 : first < 0xe0 ? 1 : first < 0xf0 ? 2 : 3;
	uint32_t character = more ? first & 0x3fU >> more : first;

	while (more--)
		character = character << 6 | (*(*text)++ & 0x3fU);
	return character;
}

static void walk(const uint8_t *frames, const uint8_t *links, const uint8_t *json)
{
	while (*links) {
		const uint32_t link = take_character(&links), frame = take_character(&frames);
		uint64_t weight = 0;

		for (json++; g_ascii_isdigit(*json); json++)
			weight = 10 * weight + (uint64_t)(*json - '0');
		weights[frame % FRAME_IDS] += link & LINK_ENDS ? weight : 0;
	}
}

int main(int argc, char **argv)
{
	sqlite3 *db = NULL;
	sqlite3_stmt *names = NULL, *trees = NULL;
	uint64_t name_bytes = 0, weight = 0;

	if (argc != 2 || sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY, NULL) ||
	    sqlite3_prepare_v2(db, "SELECT function FROM profile_frame", -1, &names, NULL) ||
	    sqlite3_prepare_v2(
		    db,
		    "SELECT frames, links, weights FROM profile_chunk c "
		    "CROSS JOIN profile_tree t ON t.run_id = c.run_id AND t.chunk = c.seq "
		    "WHERE c.kind = 'cpu'",
		    -1, &trees, NULL)) {
		fputs("usage: walk_trees DATABASE\n", stderr);
		return 2;
	}
	while (sqlite3_step(names) == SQLITE_ROW)
		name_bytes += (uint64_t)sqlite3_column_bytes(names, 0);
	while (sqlite3_step(trees) == SQLITE_ROW)
		walk(sqlite3_column_text(trees, 0), sqlite3_column_text(trees, 1),
		     sqlite3_column_text(trees, 2));
	for (size_t i = 0; i < FRAME_IDS; i++)
		weight += weights[i];
	printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT "\n", name_bytes, weight);
	sqlite3_finalize(names);
	sqlite3_finalize(trees);
	return sqlite3_close(db);
}
