// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/key_table.h"

struct slot {
	char *key;	       /* interned: a thousand cgroups share the same keys */
	struct track *track;   /* NULL for a key that is passed over */
	struct track *reading; /* may be NULL */
	uint32_t key_bytes;
	uint32_t seen; /* the latest pass that had the key */
};

struct key_table {
	struct sampler *sampler;
	struct key_table_options options;
	GArray *slots; /* in the order of first sight, which is the file's */
	uint32_t pass;
};

struct key_table *key_table_new(struct sampler *sampler, const struct key_table_options *options)
{
	struct key_table *table = NEW(struct key_table, 1);

	table->sampler = sampler;
	table->options = *options;
	table->slots = g_array_new(false, false, sizeof(struct slot));
	return table;
}

void key_table_free(void *data)
{
	struct key_table *table = data;

	if (!table)
		return;
	for_each_value(struct slot, slot, table->slots) {
		g_ref_string_release(slot->key);
		sampler_drop(slot->track);
		sampler_drop(slot->reading);
	}
	g_array_unref(table->slots);
	g_free(table);
}

void key_table_shelve(struct key_table *table, struct shelf *shelf)
{
	if (!table)
		return;
	for_each_value(struct slot, slot, table->slots)
		shelf_add(shelf, g_steal_pointer(&slot->track));
	key_table_free(table);
}

static void add_slot(struct key_table *table, const struct key_line *line)
{
	const struct key_table_options *options = &table->options;
	g_autofree char *key = g_strndup(line->key, line->key_bytes);
	struct slot slot = { .key = g_ref_string_new_intern(key), .key_bytes = line->key_bytes };
	struct key_metric found = {};
	const struct series series = { &found.metric, options->scope, options->node };

	options->classify(line, &found);
	if (found.metric.name)
		slot.track = sampler_track(table->sampler, &series);
	if (slot.track && options->readings && found.metric.kind == METRIC_COUNTER) {
		found.metric.kind = METRIC_READING;
		slot.reading = sampler_track(table->sampler, &series);
	}
	g_array_append_val(table->slots, slot);
}

/* Starts at slot *next, which is right unless the file has changed, and leaves it past the key. */
static struct slot *find_slot(struct key_table *table, const struct key_line *line,
			      unsigned int *next)
{
	struct slot *slots = (void *)table->slots->data;
	const unsigned int count = slots ? table->slots->len : 0;

	for (unsigned int tried = 0, i = *next; tried < count; tried++, i++) {
		if (i == count)
			i = 0;

		struct slot *slot = &slots[i];

		if (slot->key_bytes == line->key_bytes &&
		    !memcmp(slot->key, line->key, line->key_bytes)) {
			*next = i + 1;
			return slot;
		}
	}
	if (count == KEY_TABLE_MAX_KEYS)
		return NULL;
	add_slot(table, line);
	*next = count + 1;
	return &g_array_index(table->slots, struct slot, count);
}

/* After a damaged read, the keys that were there last time and are missing now are unknown. */
static void put_rest_unknown(struct key_table *table)
{
	for_each_value(struct slot, slot, table->slots) {
		if (slot->seen != table->pass - 1)
			continue;
		slot->seen = table->pass;
		if (slot->track)
			track_put_unknown(slot->track);
		if (slot->reading)
			track_put_unknown(slot->reading);
	}
}

void key_table_put(struct key_table *table, const char *text, bool from_zero)
{
	bool damaged = !text || !*text;
	unsigned int next = 0;
	struct key_line line;

	table->pass++;
	for (int result; text && (result = key_line_next(&text, &line));) {
		struct slot *slot = result > 0 ? find_slot(table, &line, &next) : NULL;

		damaged |= result < 0;
		if (!slot || slot->seen == table->pass)
			continue;
		slot->seen = table->pass;
		if (!slot->track)
			continue;
		if (from_zero)
			track_restart(slot->track);
		track_put_reading(slot->track, line.value);
		if (slot->reading)
			track_put(slot->reading, line.value);
	}
	if (damaged)
		put_rest_unknown(table);
}

static void put_text(void *table, const char *text)
{
	key_table_put(table, text, false);
}

void key_table_follow(struct collector *collector, const char *path,
		      const struct key_table_options *options)
{
	struct key_table *table = key_table_new(collector->sampler, options);

	collector_own(collector, table, key_table_free);
	text_file_follow(collector, collector->options.root, path, put_text, table);
}
