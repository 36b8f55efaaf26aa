// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/cgroup/io_stat.h"

#include "base/units.h"
#include "collect/keys.h"
#include "collect/proc/disk.h"

static const char *const keys[] = { "rbytes", "wbytes", "rios", "wios", "dbytes", "dios" };

struct io_stat {
	const char *root;
	GHashTable *stacked; /* whether a device is, by its "MAJOR:MINOR" */
	GString *sums;
};

struct io_stat *io_stat_new(const char *root)
{
	struct io_stat *stat = NEW(struct io_stat, 1);

	*stat = (struct io_stat){ root,
				  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
				  g_string_new(NULL) };
	return stat;
}

void io_stat_free(void *data)
{
	struct io_stat *stat = data;

	g_hash_table_unref(stat->stacked);
	g_string_free(stat->sums, true);
	g_free(stat);
}

static bool is_stacked(struct io_stat *stat, const char *line)
{
	const struct formatted device = format_text("%.*s", (int)strspn(line, "0123456789:"), line);
	void *stacked;

	if (!g_hash_table_lookup_extended(stat->stacked, device.text, NULL, &stacked)) {
		g_autofree char *link =
			g_strconcat(stat->root, "/sys/dev/block/", device.text, NULL);

		stacked = GINT_TO_POINTER(device_kind_at(link) == DEVICE_VIRTUAL);
		g_hash_table_insert(stat->stacked, g_strdup(device.text), stacked);
	}
	return stacked;
}

/* "8:0 rbytes=1459200 wbytes=314773504 rios=192 ..." */
static void add_line(const char *line, uint64_t sums[G_N_ELEMENTS(keys)])
{
	for (const char *word = line; *(word += strcspn(word, " \n")) == ' ';) {
		const size_t length = strcspn(++word, "= \n");
		const char *number = word + length + (word[length] == '=');
		uint64_t value;

		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
			if (length == strlen(keys[i]) && !memcmp(word, keys[i], length) &&
			    word[length] == '=' && key_scan_u64(&number, &value))
				sums[i] += value;
	}
}

const char *io_stat_sum(struct io_stat *stat, const char *text)
{
	uint64_t sums[G_N_ELEMENTS(keys)] = {};

	if (!text)
		return NULL;
	for (const char *line = text; *line; line = key_skip_line(line))
		if (!is_stacked(stat, line))
			add_line(line, sums);
	g_string_truncate(stat->sums, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		g_string_append(stat->sums, format_text("%s %" PRIu64 "\n", keys[i], sums[i]).text);
	return stat->sums->str;
}
