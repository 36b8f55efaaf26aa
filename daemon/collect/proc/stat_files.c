// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/proc/stat_files.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/lists.h"
#include "base/text.h"
#include "collect/keys.h"
#include "collect/proc/slow_reads.h"

struct column {
	struct track *own; /* NULL for one that is passed over */
	struct track *whole;
	bool is_counter;
	bool has_last;
	uint64_t last;
};

struct entry {
	struct slow_read read; /* first, so that a read finds its entry */
	bool may_block;
	bool may_rest;
	bool is_one_counter;
	/* The last sample in which a file of its subfolder moved; 0 if all have always been 0. */
	uint64_t *moved_at;
	uint64_t put_at;
	struct column columns[STAT_COLUMNS_MAX];
};

struct stat_files {
	struct collector *collector;
	const struct stat_folders *folders;
	char *parent;
	nlink_t links; /* of the parent at the last scan */
	bool has_lost_a_file;
	GPtrArray *entries;
	GHashTable *paths;   /* of those */
	GHashTable *moves;   /* what their `moved_at` points to, by subfolder */
	uint64_t sample;     /* counts from 1 */
	GPtrArray *blocking; /* the reads of those that may */
	struct slow_reads *slow;
};

static void entry_free(void *data)
{
	struct entry *entry = data;

	for (size_t i = 0; i < STAT_COLUMNS_MAX; i++) {
		sampler_drop(entry->columns[i].own);
		sampler_drop(entry->columns[i].whole);
	}
	text_file_clear(&entry->read.file);
	g_string_free(entry->read.text, true);
	g_free(entry);
}

static struct column column_new(const struct stat_files *files, const char *key, const char *label)
{
	struct sampler *sampler = files->collector->sampler;
	struct key_metric found;

	key_metric_find(files->folders->metrics, files->folders->prefix,
			&(struct key_line){ key, MIN(strlen(key), KEY_MAX_BYTES) }, &found);
	return (struct column){
		sampler_track(sampler,
			      &(struct series){ &found.metric, SCOPE_SYSTEM, NO_NODE, label }),
		*label ? sampler_track_whole(sampler, &found.metric, SCOPE_SYSTEM) : NULL,
		found.metric.kind == METRIC_COUNTER,
	};
}

static void add_entry(struct stat_files *files, const char *path, const struct stat_file *file)
{
	const char *before = files->folders->before_label,
		   *below = path + strlen(files->parent) + 1;
	g_autofree char *subfolder = g_strndup(below, strcspn(below, "/"));
	const char *label = before ? subfolder + strlen(before) : "",
		   *name = strrchr(path, '/') + 1;
	struct entry *entry = NEW(struct entry, 1);
	bool has_keys = false;

	entry->read = (struct slow_read){ text_file_at("", path, files->folders->keep_open),
					  g_string_new(NULL) };
	entry->may_block = file->may_block;
	entry->moved_at = VALUE_OF(uint64_t, files->moves, text_intern(subfolder));
	for (size_t i = 0; i < STAT_COLUMNS_MAX; i++) {
		if (file->keys[i])
			entry->columns[i] = column_new(files, file->keys[i], label);
		has_keys |= file->keys[i] != NULL;
	}
	if (!has_keys)
		entry->columns[0] = column_new(files, name, label);
	entry->is_one_counter = !has_keys && entry->columns[0].is_counter;
	entry->may_rest = files->folders->signs && !g_strv_contains(files->folders->signs, name);
	g_ptr_array_add(files->entries, entry);
	g_hash_table_add(files->paths, entry->read.file.path);
	if (file->may_block)
		g_ptr_array_add(files->blocking, &entry->read);
}

static void drop_gone(struct stat_files *files)
{
	for (unsigned int i = files->entries->len; i-- > 0;) {
		struct entry *entry = files->entries->pdata[i];

		if (g_file_test(entry->read.file.path, G_FILE_TEST_EXISTS))
			continue;
		g_hash_table_remove(files->paths, entry->read.file.path);
		g_ptr_array_remove(files->blocking, entry);
		g_ptr_array_remove_index(files->entries, i);
	}
}

static void scan_if_changed(struct stat_files *files)
{
	struct stat parent = {};

	stat(files->parent, &parent);
	if (parent.st_nlink == files->links && !files->has_lost_a_file)
		return;
	files->links = parent.st_nlink;
	files->has_lost_a_file = false;
	drop_gone(files);
	for (const struct stat_file *file = files->folders->files; file->glob; file++) {
		g_autoptr(GPtrArray) paths =
			file_glob("%s/%s/%s", files->parent, files->folders->glob, file->glob);

		for_each(const char *, path, paths)
			if (!g_hash_table_contains(files->paths, path))
				add_entry(files, path, file);
	}
}

/* NULL for unknown. */
static void put_column(struct column *column, const uint64_t *reading)
{
	uint64_t value;

	column->has_last = reading;
	if (reading)
		track_put_reading(column->own, column->last = *reading);
	else
		track_put_unknown(column->own);
	if (column->whole && track_peek(column->own, &value))
		track_put(column->whole, value);
	else if (column->whole)
		track_put_unknown(column->whole);
}

/* Returns whether it moved. `text` is NULL after a failed read, and short on an older kernel. */
static bool put_row(struct entry *entry, const char *text)
{
	bool has_moved = false;

	for (size_t i = 0; i < STAT_COLUMNS_MAX; i++) {
		struct column *column = &entry->columns[i];
		uint64_t value;
		const bool is_read = text && key_scan_u64(&text, &value);

		has_moved |= column->own && is_read && value != column->last;
		if (column->own && (is_read || column->has_last))
			put_column(column, is_read ? &value : NULL);
	}
	return has_moved;
}

/* What a counter gains meanwhile shows in a later sample, but never in a later phase. */
static void put_blocked(struct entry *entry, bool ends_phase)
{
	for (size_t i = 0; i < STAT_COLUMNS_MAX; i++) {
		struct column *column = &entry->columns[i];
		const bool waits = column->is_counter && column->has_last && !ends_phase;

		if (column->own)
			put_column(column, waits ? &column->last : NULL);
	}
}

static void put_entry(struct stat_files *files, struct entry *entry)
{
	const char *text = !entry->may_block
				   ? text_file_read(&entry->read.file, files->collector->buffer)
			   : entry->read.has_failed ? NULL
						    : entry->read.text->str;

	files->has_lost_a_file |= !text && !g_file_test(entry->read.file.path, G_FILE_TEST_EXISTS);
	if (put_row(entry, text))
		*entry->moved_at = files->sample;
	entry->put_at = files->sample;
}

/* Whether this sample does without reading it, going by what has been read so far. */
static bool rests(const struct stat_files *files, const struct entry *entry, bool reads_all)
{
	const struct column *first = entry->columns;

	if (reads_all || !entry->may_rest || !first->has_last)
		return false;
	if (!*entry->moved_at)
		return true;
	return entry->is_one_counter && !first->last && *entry->moved_at != files->sample;
}

static void put_resting(struct entry *entry)
{
	for (struct column *column = entry->columns; column < entry->columns + STAT_COLUMNS_MAX;
	     column++)
		if (column->has_last)
			put_column(column, &column->last);
}

static void stat_files_sample(void *state)
{
	struct stat_files *files = state;
	const struct collector *collector = files->collector;
	const uint64_t rest_samples = MAX(1, STAT_REST_NS / collector->options.interval_ns);
	const bool reads_all = ++files->sample % rest_samples == 0 || collector->ends_phase;
	bool is_blocked = slow_reads_are_blocked(files->slow), wants_blocking = false;

	if (!is_blocked)
		scan_if_changed(files);
	/* First those that may wake the others. */
	for_each(struct entry *, entry, files->entries)
		if (!entry->may_block && !rests(files, entry, reads_all))
			put_entry(files, entry);
	for_each(const struct entry *, entry, files->blocking)
		wants_blocking |= !rests(files, entry, reads_all);
	is_blocked = is_blocked || (wants_blocking && !slow_reads_do(files->slow, files->blocking));
	for_each(struct entry *, entry, files->entries) {
		if (entry->put_at == files->sample)
			continue;
		if (entry->may_block && is_blocked)
			put_blocked(entry, collector->ends_phase);
		else if (entry->may_block ? wants_blocking : !rests(files, entry, reads_all))
			put_entry(files, entry);
		else
			put_resting(entry);
	}
}

static void stat_files_clear(void *state)
{
	struct stat_files *files = state;

	slow_reads_free(files->slow);
	g_ptr_array_unref(files->blocking);
	g_hash_table_unref(files->paths);
	g_ptr_array_unref(files->entries);
	g_hash_table_unref(files->moves);
	g_free(files->parent);
}

void stat_files_follow(struct collector *collector, const struct stat_folders *folders)
{
	struct stat_files *files = COLLECTOR_NEW(collector, struct stat_files);

	*files = (struct stat_files){
		collector,
		folders,
		g_strconcat(collector->options.root, folders->parent, NULL),
		.entries = g_ptr_array_new_with_free_func(entry_free),
		.paths = by_text_new(NULL),
		.moves = by_text_new(g_free),
		.blocking = g_ptr_array_new(),
		.slow = slow_reads_new(),
	};
	collector_own(collector, files, stat_files_clear);
	scan_if_changed(files);
	collector_add_step(collector, stat_files_sample, files);
}
