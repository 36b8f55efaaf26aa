// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/readings/numbers.h"

#include "base/lists.h"
#include "control/protocol.h"
#include "runner/readings/spec.h"

#define LONE_KEY "value"

enum {
	KEY_BYTES = NAME_MAX_BYTES - sizeof(USER_PREFIX) - READING_NAME_MAX_BYTES,
	NUMBER_BYTES = 40,
	WORDS_MAX = 2 * READINGS_MAX,
};

struct numbers numbers_new(void)
{
	return (struct numbers){ pairs_new(),
				 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
}

void numbers_clear(struct numbers *numbers)
{
	g_ptr_array_unref(numbers->pairs);
	g_hash_table_unref(numbers->by_key);
	g_free(numbers->first_trouble);
}

void numbers_note_trouble(struct numbers *numbers)
{
	numbers->first_trouble = numbers->first_trouble ?: g_strdup(error_text());
}

static bool is_number(const char *word)
{
	double value;

	return strlen(word) <= NUMBER_BYTES && parse_double(word, &value) == 0;
}

/* Joins the parts that aren't empty with dots. */
static char *key_of(const char *prefix, const char *name, const char *last)
{
	const char *parts[] = { prefix, name, last };
	GString *key = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		g_string_append(g_string_append(key, key->len && *parts[i] ? "." : ""), parts[i]);
	if (!key->len)
		g_string_assign(key, LONE_KEY);
	return g_strcanon(g_string_free(key, false), READING_KEY_BYTES, '_');
}

static int add(struct numbers *numbers, const char *prefix, const char *name, const char *last,
	       const char *number)
{
	g_autofree char *key = key_of(prefix, name, last);
	void *earlier;

	if (!is_number(number))
		return fail(-EINVAL, "'%.40s' is no number", number);
	if (strlen(key) > KEY_BYTES)
		return fail(-EINVAL, "the key '%.40s...' has more than %d bytes", key, KEY_BYTES);
	if (g_hash_table_lookup_extended(numbers->by_key, key, NULL, &earlier)) {
		g_ptr_array_remove(numbers->pairs, earlier);
		g_hash_table_insert(numbers->by_key, g_strdup(key), NULL);
		return fail(
			-EINVAL,
			"the key '%s' comes twice, and is left out; give each number a key of its own",
			key);
	}
	if (g_hash_table_size(numbers->by_key) == READINGS_MAX)
		return fail(-E2BIG, "there are more than %d keys", READINGS_MAX);
	pairs_add(numbers->pairs, key, number);
	g_hash_table_insert(numbers->by_key, g_strdup(key),
			    numbers->pairs->pdata[numbers->pairs->len - 1]);
	return 0;
}

/*
 * 1,234 and 12:30 stay one word, and so does 1 234 in a line of fields. It is then no number:
 * either way of reading it may be wrong.
 */
static bool ends_word(const char *word, const char *at, bool has_fields)
{
	if (*at == ',' || *at == ':' || (*at == ' ' && has_fields))
		return at == word || !g_ascii_isdigit(at[1]) ||
		       word + strspn(word, G_CSET_DIGITS ".,:+- ") <= at;
	return strchr(" \t|;\"", *at);
}

/* A new array of pointers into the line. Each = is a word. */
static GPtrArray *split(char *line)
{
	const bool has_fields = strpbrk(line, "|;,");
	GPtrArray *words = g_ptr_array_new();

	for (char *word = line, *at = line; words->len <= WORDS_MAX; at++) {
		const char byte = *at;

		if (byte != '=' && !ends_word(word, at, has_fields))
			continue;
		*at = '\0';
		if (*word)
			g_ptr_array_add(words, word);
		if (byte == '=')
			g_ptr_array_add(words, "=");
		if (!byte)
			break;
		word = at + 1;
	}
	return words;
}

static char *name_of(char *const *words, unsigned int count)
{
	GString *name = g_string_new(NULL);

	for (unsigned int i = 0; i < count; i++)
		g_string_append(g_string_append(name, i ? "_" : ""), words[i]);
	return g_string_free(name, false);
}

/* "some avg10=0.00 total=5": the words before the first key lead each key. */
static int add_assignments(struct numbers *numbers, const char *prefix, char *const *words,
			   unsigned int count, unsigned int first_equals)
{
	g_autofree char *lead = name_of(words, first_equals - 1);
	int result = 0;

	for (unsigned int i = first_equals - 1; i < count; i += 3) {
		if (i + 2 >= count || !streq(words[i + 1], "="))
			return fail(-EINVAL, "'%.40s' is not part of a KEY=NUMBER", words[i]);
		result = add(numbers, prefix, lead, words[i], words[i + 2]) ?: result;
	}
	return result;
}

/* "pgfault 5", "5", or a row, whose numbers are keyed from 1. */
static int add_row(struct numbers *numbers, const char *prefix, char *const *words,
		   unsigned int count)
{
	unsigned int first = count;

	while (first && is_number(words[first - 1]))
		first--;
	if (first == count)
		return fail(-EINVAL, "'%.40s' is no number", words[count - 1]);

	g_autofree char *name = name_of(words, first);
	int result = 0;

	for (unsigned int i = first; i < count; i++)
		result = add(numbers, prefix, name,
			     count - first > 1 ? format_text("%u", i - first + 1).text : "",
			     words[i])
				 ?: result;
	return result;
}

/* As psql prints NULL. The numbers after it would take the keys of those before. */
static bool has_empty_field(const char *line)
{
	bool is_empty = true;

	for (; *line; line++) {
		if (strchr("|;,", *line) && is_empty)
			return true;
		is_empty = strchr("|;,", *line) || (is_empty && *line == ' ');
	}
	return is_empty && line[-1] == '|';
}

int numbers_add_line(struct numbers *numbers, const char *prefix, char *line)
{
	if (line[strspn(line, " \t")] == '#' || !*line)
		return 0;
	if (has_empty_field(line))
		return fail(-EINVAL, "a field is empty");

	g_autoptr(GPtrArray) all = split(line);
	char *const *words = (char *const *)all->pdata;
	unsigned int count = all->len;

	if (count > WORDS_MAX)
		return fail(-E2BIG, "the line has more than %d words", WORDS_MAX);
	/* The kernel's only unit. Others, such as MB, change from one reading to the next. */
	if (count > 1 && streq(words[count - 1], "kB"))
		count--;
	for (unsigned int i = 1; i < count; i++)
		if (streq(words[i], "="))
			return add_assignments(numbers, prefix, words, count, i);
	return count ? add_row(numbers, prefix, words, count) : 0;
}
