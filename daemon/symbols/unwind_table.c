// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind_table.h"

#include <zlib.h>

enum {
	/* Beyond this, all rows are forgotten and asked for anew. */
	ROWS_MAX_BYTES = 8 << 20,
	ROW_OVERHEAD_BYTES = 64,
};

struct known_row {
	struct range range;
	uint64_t function;
	const struct unwind_rules *rules;
};

struct unwind_table {
	struct elf_reader *reader;
	const char *name;
	uint32_t id;
	unsigned int generation; /* of the reader that has the file; 0 if none is to be asked */
	bool has_failed;	 /* the reader, on this file or just before it was asked */
	size_t reader_bytes;
	GTree *rows;
	GHashTable *rules;	 /* most rows share theirs with many others */
	struct unwind_row added; /* its range is empty if there is none */
};

static guint rules_hash(const void *rules)
{
	return (guint)crc32(0, rules, sizeof(struct unwind_rules));
}

static gboolean rules_equal(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct unwind_rules)) == 0;
}

/* A file on which the reader has failed is not asked about again. */
static bool ask(struct unwind_table *table, enum request_kind kind, uint64_t address,
		const int *files, struct reader_reply *reply)
{
	const struct reader_request request = { kind, table->id, address };

	if (table->generation != elf_reader_generation(table->reader))
		return false;
	if (elf_reader_ask(table->reader, &request, files, table->name, reply))
		return true;
	table->has_failed = reply->result != -ENOENT && elf_reader_generation(table->reader) > 0;
	if (reply->result != -EPIPE)
		table->generation = 0;
	return false;
}

struct unwind_table *unwind_table_open(struct elf_reader *reader, int fd, const char *name)
{
	static uint32_t last_id;
	struct unwind_table *table = NEW(struct unwind_table, 1);
	struct reader_reply reply;

	*table = (struct unwind_table){
		.reader = reader,
		.name = name,
		.id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED),
		.generation = elf_reader_generation(reader),
		.rows = ranges_new(g_free),
		.rules = g_hash_table_new_full(rules_hash, rules_equal, g_free, NULL),
	};
	if (ask(table, REQUEST_OPEN, 0, (int[]){ fd, -1 }, &reply))
		table->reader_bytes = (uint32_t)reply.result;
	return table;
}

void unwind_table_free(struct unwind_table *table)
{
	if (!table)
		return;
	ask(table, REQUEST_CLOSE, 0, NULL, &(struct reader_reply){});
	g_tree_unref(table->rows);
	g_hash_table_unref(table->rules);
	g_free(table);
}

bool unwind_table_is_stale(const struct unwind_table *table)
{
	return table->generation && table->generation != elf_reader_generation(table->reader);
}

static size_t row_bytes(const struct unwind_table *table)
{
	return (size_t)g_tree_nnodes(table->rows) *
		       (sizeof(struct known_row) + ROW_OVERHEAD_BYTES) +
	       g_hash_table_size(table->rules) * sizeof(struct unwind_rules);
}

size_t unwind_table_bytes(const struct unwind_table *table)
{
	return table->reader_bytes + row_bytes(table);
}

void unwind_table_add(struct unwind_table *table, const struct unwind_row *row)
{
	table->added = *row;
}

static const struct known_row *remember(struct unwind_table *table, const struct unwind_row *row)
{
	struct known_row *known = NEW(struct known_row, 1);
	void *rules;

	if (row_bytes(table) > ROWS_MAX_BYTES) {
		g_tree_unref(table->rows);
		table->rows = ranges_new(g_free);
		g_hash_table_remove_all(table->rules);
	}
	rules = g_hash_table_lookup(table->rules, &row->rules);
	if (!rules)
		g_hash_table_add(table->rules, rules = g_memdup2(&row->rules, sizeof(row->rules)));
	*known = (struct known_row){ row->range, row->function, rules };
	ranges_put(table->rows, &known->range);
	return known;
}

static bool holds(const struct unwind_row *row, uint64_t address)
{
	return row->range.start <= address && address < row->range.end;
}

static struct known_row row_at(struct unwind_table *table, uint64_t address)
{
	const struct known_row *known = ranges_find(table->rows, address);
	struct reader_reply reply;

	if (holds(&table->added, address))
		return (struct known_row){ .rules = &table->added.rules };
	if (!known && ask(table, REQUEST_ROW, address, NULL, &reply) && holds(&reply.row, address))
		known = remember(table, &reply.row);
	return known ? *known
		     : (struct known_row){ .rules = table->has_failed ? &unwind_unknown
								      : &unwind_undescribed };
}

const struct unwind_rules *unwind_table_rules(struct unwind_table *table, uint64_t address)
{
	return row_at(table, address).rules;
}

uint64_t unwind_table_function(struct unwind_table *table, uint64_t address)
{
	return row_at(table, address).function;
}
