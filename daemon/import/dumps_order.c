// SPDX-License-Identifier: GPL-2.0-or-later
/* Which dumps make one series, and in what order. Counters tell, as they only rise. */
#include "base/text.h"
#include "import/dumps.h"

enum {
	MAX_MIXED_SOURCES = 64
};

static unsigned int count_fallen(const struct dumps *dumps, unsigned int from, unsigned int to)
{
	const uint64_t *before = dumps_values(dumps, from), *after = dumps_values(dumps, to);
	unsigned int fallen = 0;

	for_each(const struct dump_key *, key, dumps->keys)
		fallen += key->series && key->series->metric->kind == METRIC_COUNTER &&
			  after[key->index] < before[key->index];
	return fallen;
}

/* How many dumps, up to two, have a counter lower than it was `step` dumps before. */
static unsigned int count_falls(const struct dumps *dumps, unsigned int step)
{
	unsigned int falls = 0;

	for (unsigned int i = step; i < dumps->times->len && falls < 2; i++)
		falls += count_fallen(dumps, i - step, i) > 0;
	return falls;
}

static bool is_pressure(const struct dumps *dumps)
{
	for_each(const struct dump_key *, key, dumps->keys)
		if (!key->series || !g_str_has_prefix(key->series->metric->name, "psi."))
			return false;
	return true;
}

int dumps_check_unmixed(const struct dumps *dumps, bool timed)
{
	const unsigned int falls = count_falls(dumps, 1);
	const unsigned int most = MIN(dumps->times->len / 2, MAX_MIXED_SOURCES);

	/* If N sources take turns, counters fall between neighbours, but never N dumps apart. */
	for (unsigned int sources = 2; falls > 1 && sources <= most; sources++)
		if (!count_falls(dumps, sources))
			return fail(-EINVAL,
				    "the dumps of %u files are mixed in it, in turn; give each "
				    "resource, cgroup or machine a file of its own",
				    sources);
	if (falls && !timed && is_pressure(dumps))
		return fail(-EINVAL, "a total falls, so pressure files are mixed in it, as by 'cat "
				     "/proc/pressure/*'; give each a file of its own");
	return 0;
}

/* The draft whose files have one dump each, of the same kind as this one; or NULL. */
static struct draft *find_draft(const struct import *import, const struct dumps *next)
{
	const struct dump_key *first = next->keys->pdata[0];

	for_each(struct draft *, draft, import->drafts)
		if (draft->dumps && draft->dumps->files->len &&
		    g_hash_table_contains(draft->dumps->by_name, first->name))
			return draft;
	return NULL;
}

static int append_values(struct dumps *dumps, const struct dumps *next)
{
	for_each(const struct dump_key *, key, dumps->keys) {
		const struct dump_key *same = g_hash_table_lookup(next->by_name, key->name);

		if (!same || next->keys->len != dumps->keys->len)
			return fail(-EINVAL,
				    "%s: it has other keys than the dumps before it; import each "
				    "kernel's files by themselves",
				    dumps->clock.import->file);
		g_array_append_vals(dumps->values, dumps_values(next, 0) + same->index, 1);
	}
	return 0;
}

int dumps_add_file(struct import *import, struct dumps **dumps)
{
	const bool lone = (*dumps)->times->len == 1;
	struct draft *draft = lone ? find_draft(import, *dumps) : NULL;
	struct dump_file file = { import->file, (*dumps)->clock.first,
				  input_digest(import->input) };

	if (draft) {
		TRY(append_values(draft->dumps, *dumps));
		file.index = ++draft->more_files;
	} else {
		TRY(draft_add(import, &draft));
		draft->dumps = g_steal_pointer(dumps);
		draft->started = file.time;
		draft->untimed = sample_clock_is_untimed(&draft->dumps->clock);
		draft->digest = input_digest_of(" %s", file.digest.hex);
	}
	if (lone)
		g_array_append_val(draft->dumps->files, file);
	return import_hold(import, sizeof(file));
}

/* The first file that cannot follow the one before it, or NULL. One counter may just be reset. */
static const struct dump_file *find_misfit(const struct dumps *dumps, const GArray *files)
{
	for (unsigned int i = 1; i < files->len; i++) {
		const struct dump_file *file = &g_array_index(files, struct dump_file, i);

		if (file->time < file[-1].time ||
		    count_fallen(dumps, file[-1].index, file->index) > 1)
			return file;
	}
	return NULL;
}

static bool differ_only_in_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, G_CSET_DIGITS);
		b += strspn(b, G_CSET_DIGITS);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct dump_file *a = left, *b = right;

	return text_compare_natural(a->name, b->name);
}

/* A shell puts vmstat-10 before vmstat-2, and /proc/meminfo has no counters to show it. */
static void choose_order(struct dumps *dumps)
{
	g_autoptr(GArray) natural = g_array_copy(dumps->files);
	const char *first = g_array_index(dumps->files, struct dump_file, 0).name;
	bool numbered = true, moved = false;
	unsigned int place = 0;

	g_array_sort(natural, compare_names);
	for_each_value(const struct dump_file, file, natural) {
		numbered &= differ_only_in_digits(file->name, first);
		moved |= file->index != place++;
	}
	if (!moved || find_misfit(dumps, natural) ||
	    (!numbered && !find_misfit(dumps, dumps->files)))
		return;
	log_info("%s and %u more are taken in the order of their names, with 2 before 10", first,
		 natural->len - 1);
	g_array_unref(dumps->files);
	dumps->files = g_steal_pointer(&natural);
}

/* A shell pattern may have matched the files of several runs. */
static int check_order(const struct dumps *dumps)
{
	for (unsigned int i = 1; i < dumps->files->len; i++) {
		const struct dump_file *file = &g_array_index(dumps->files, struct dump_file, i);
		const unsigned int fallen = count_fallen(dumps, file[-1].index, file->index);

		if (fallen > 1)
			return fail(
				-EINVAL,
				"%s: %u counters are lower than in the file before it; give the "
				"files of one run, oldest first, as 'ls -tr' lists them",
				file->name, fallen);
	}
	return 0;
}

int dumps_order_files(struct draft *draft)
{
	struct dumps *dumps = draft->dumps;
	g_autoptr(GArray) values = g_array_new(false, false, sizeof(uint64_t));

	choose_order(dumps);
	TRY(check_order(dumps));
	dumps->clock = sample_clock_new(dumps->clock.import);
	g_array_set_size(dumps->times, 0);
	draft->digest = (struct digest){};
	for_each_value(const struct dump_file, file, dumps->files) {
		TRY(error_in_file(file->name, sample_clock_advance(&dumps->clock, file->time)));
		g_array_append_val(dumps->times, dumps->clock.at_ns);
		g_array_append_vals(values, dumps_values(dumps, file->index), dumps->keys->len);
		draft->digest = input_digest_of("%s %s", draft->digest.hex, file->digest.hex);
	}
	g_array_unref(dumps->values);
	dumps->values = g_steal_pointer(&values);
	draft->file = g_array_index(dumps->files, struct dump_file, 0).name;
	draft->started = dumps->clock.first;
	draft->untimed = sample_clock_is_untimed(&dumps->clock);
	return 0;
}
