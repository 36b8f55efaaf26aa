// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <fnmatch.h>

#define INVALID ((gunichar)-1)

/* Decodes one character and gives its length; a byte that is not UTF-8 is INVALID. */
static size_t next_character(const char *text, gunichar *character)
{
	if ((unsigned char)*text < 0x80) {
		*character = (gunichar)*text;
		return 1;
	}
	*character = g_utf8_get_char_validated(text, -1);
	if (*character >= (gunichar)-2) {
		*character = INVALID;
		return 1;
	}
	return (size_t)(g_utf8_next_char(text) - text);
}

static bool is_unprintable(gunichar c)
{
	const bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

	return c == INVALID || c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders_text ||
	       c == 0xfffe || c == 0xffff;
}

void text_append_printable(GString *out, const char *text)
{
	while (*text) {
		gunichar c;
		const size_t bytes = next_character(text, &c);

		if (!is_unprintable(c))
			g_string_append_len(out, text, (gssize)bytes);
		else
			for (size_t i = 0; i < bytes; i++)
				g_string_append_printf(out, "\\x%02x", (unsigned char)text[i]);
		text += bytes;
	}
}

char *text_printable(const char *text)
{
	GString *out = g_string_new(NULL);

	text_append_printable(out, text);
	return g_string_free(out, false);
}

void text_append_json(GString *out, const char *text)
{
	if (!text) {
		g_string_append(out, "null");
		return;
	}
	g_string_append_c(out, '"');
	while (*text) {
		gunichar c;
		const size_t bytes = next_character(text, &c);

		if (c == INVALID)
			g_string_append_printf(out, "\\\\x%02x", (unsigned char)*text);
		else if (c == '"' || c == '\\')
			g_string_append_printf(out, "\\%c", *text);
		else if (is_unprintable(c) || c == '<' || c == 0x2028 || c == 0x2029)
			g_string_append_printf(out, "\\u%04x", c);
		else if (bytes == 1)
			g_string_append_c(out, *text);
		else
			g_string_append_len(out, text, (gssize)bytes);
		text += bytes;
	}
	g_string_append_c(out, '"');
}

void text_append_xml(GString *out, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);

	g_string_append(out, escaped);
}

static size_t character_width(gunichar c)
{
	return c == INVALID ? 1 : g_unichar_iszerowidth(c) ? 0 : 1 + !!g_unichar_iswide(c);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		gunichar c;

		text += next_character(text, &c);
		width += character_width(c);
	}
	return width;
}

/* Where the longest start of valid UTF-8 that is at most `width` columns wide ends. */
static const char *skip_columns(const char *text, size_t width)
{
	while (*text && character_width(g_utf8_get_char(text)) <= width) {
		width -= character_width(g_utf8_get_char(text));
		text = g_utf8_next_char(text);
	}
	return text;
}

char *text_shorten(const char *text, size_t width, size_t head, const char *mark)
{
	g_autofree char *printable = text_printable(text);

	if (text_width(printable) <= width)
		return g_steal_pointer(&printable);

	const char *tail = skip_columns(printable, head);
	g_autofree char *start = g_strndup(printable, (size_t)(tail - printable));
	const size_t room = width - MIN(width, head + strlen(mark));

	for (size_t left = text_width(tail); left > room; tail = g_utf8_next_char(tail))
		left -= character_width(g_utf8_get_char(tail));
	return g_strconcat(start, mark, room ? tail : "", NULL);
}

/* Reads text that is wholly a decimal number. */
static bool read_decimal(const char *text, double *value)
{
	char *end;

	if (!*text || text[strspn(text, "0123456789.-")])
		return false;
	*value = g_ascii_strtod(text, &end);
	return !*end;
}

int text_compare_natural(const char *a, const char *b)
{
	double x;
	double y;

	if (read_decimal(a, &x) && read_decimal(b, &y) && x != y)
		return x < y ? -1 : 1;
	return strverscmp(a, b);
}

char *text_list(const GPtrArray *names, unsigned int most)
{
	GString *out = g_string_new(names->len ? NULL : "none");

	for (unsigned int i = 0; i < MIN(names->len, most); i++)
		g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
	if (names->len > most)
		g_string_append_printf(out, " and %u more", names->len - most);
	return g_string_free(out, false);
}

char *text_join(const GPtrArray *strings, const char *separator)
{
	GString *out = g_string_new(NULL);

	for (unsigned int i = 0; i < strings->len; i++)
		g_string_append(g_string_append(out, i ? separator : ""), strings->pdata[i]);
	return g_string_free(out, false);
}

/* Not g_intern_string(), whose table leaks on purpose as it grows, which LeakSanitizer reports. */
const char *text_intern(const char *text)
{
	static GMutex mutex;
	static GStringChunk *texts;
	scoped_lock(&mutex);

	if (!texts)
		texts = g_string_chunk_new(4096);
	return text ? g_string_chunk_insert_const(texts, text) : NULL;
}

const char *text_keep(char *text)
{
	g_autofree char *taken = text;

	return text_intern(taken);
}

const char *text_both(const char *first, const char *between, const char *second)
{
	const bool both = first && *first && second && *second;

	return text_phrase("%s%s%s", first ?: "", both ? between : "", second ?: "");
}

GPtrArray *strings_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

void strings_add_sorted(GPtrArray *strings, const char *text)
{
	unsigned int low = 0;

	for (unsigned int high = strings->len; low < high;) {
		const unsigned int middle = (low + high) / 2;
		const int order = text_compare_natural(strings->pdata[middle], text);

		if (!order)
			return;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	g_ptr_array_insert(strings, (int)low, g_strdup(text));
}

bool strings_contain(const GPtrArray *strings, const char *text)
{
	return g_ptr_array_find_with_equal_func((GPtrArray *)strings, text, g_str_equal, NULL);
}

bool text_matches(const char *glob, const char *text)
{
	/* Equality first: systemd's cgroup names hold backslashes and brackets of their own. */
	return !glob || streq(glob, text) || fnmatch(glob, text, FNM_NOESCAPE) == 0;
}

bool text_matches_any(const GPtrArray *globs, const char *text)
{
	for_each(const char *, glob, globs)
		if (text_matches(glob, text))
			return true;
	return false;
}

bool text_matches_listed(const char *globs, const char *text)
{
	g_auto(GStrv) words = g_strsplit(globs ?: "", " ", -1);

	for (char **glob = words; *glob; glob++)
		if (text_matches(*glob, text))
			return true;
	return false;
}

bool text_is_shell_word(const char *text)
{
	return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,./:=@_-")];
}

bool text_has_any_prefix(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if ((**prefixes == *text || !**prefixes) && g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static void pair_free(void *data)
{
	struct pair *pair = data;

	g_free(pair->key);
	g_free(pair->value);
	g_free(pair);
}

GPtrArray *pairs_new(void)
{
	return g_ptr_array_new_with_free_func(pair_free);
}

static struct pair *pairs_find(const GPtrArray *pairs, const char *key)
{
	for_each(struct pair *, pair, pairs)
		if (streq(pair->key, key))
			return pair;
	return NULL;
}

void pairs_add(GPtrArray *pairs, const char *key, const char *value)
{
	struct pair *pair = NEW(struct pair, 1);

	*pair = (struct pair){ g_strdup(key), g_strdup(value) };
	g_ptr_array_add(pairs, pair);
}

void pairs_add_all(GPtrArray *to, const GPtrArray *from)
{
	for_each(const struct pair *, pair, from)
		pairs_add(to, pair->key, pair->value);
}

void pairs_set(GPtrArray *pairs, const char *key, const char *value)
{
	struct pair *pair = pairs_find(pairs, key);

	if (!pair) {
		pairs_add(pairs, key, value);
		return;
	}

	char *copy = g_strdup(value);

	g_free(pair->value);
	pair->value = copy;
}

const char *pairs_get(const GPtrArray *pairs, const char *key)
{
	const struct pair *pair = pairs_find(pairs, key);

	return pair ? pair->value : NULL;
}

char *pairs_join(const GPtrArray *pairs)
{
	GString *out = g_string_new(NULL);

	for_each(const struct pair *, pair, pairs)
		g_string_append_printf(out, "%s%s=%s", out->len ? "," : "", pair->key, pair->value);
	return g_string_free(out, false);
}
