// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/keys.h"

#include "base/text.h"

static const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t' || *text == '\r')
		text++;
	return text;
}

bool key_scan_u64(const char **text, uint64_t *value)
{
	const char *at = skip_blanks(*text);
	uint64_t number = 0;

	if (!g_ascii_isdigit(*at))
		return false;
	for (; *at >= '0' && *at <= '9'; at++)
		if (__builtin_mul_overflow(number, 10, &number) ||
		    __builtin_add_overflow(number, *at - '0', &number))
			return false;
	*text = at;
	*value = number;
	return true;
}

const char *key_skip_line(const char *text)
{
	const char *end = strchrnul(text, '\n');

	return *end ? end + 1 : end;
}

static bool is_key_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_' || byte == '(' || byte == ')' || byte == '.' ||
	       byte == '-';
}

/* Returns where it stopped, which for a good line is its end; or NULL. */
static const char *parse_line(const char *at, struct key_line *line)
{
	*line = (struct key_line){ .key = at };
	while (is_key_byte(*at))
		at++;
	line->key_bytes = at - line->key;
	if (!line->key_bytes || line->key_bytes > KEY_MAX_BYTES)
		return NULL;
	if (*at == ':')
		at++;
	if (!key_scan_u64(&at, &line->value))
		return NULL;
	at = skip_blanks(at);
	line->kib = at[0] == 'k' && at[1] == 'B';
	return line->kib ? skip_blanks(at + 2) : at;
}

int key_line_next(const char **text, struct key_line *line)
{
	const char *start = *text;

	while (g_ascii_isspace(*start))
		start++;
	*text = start;
	if (!*start)
		return 0;

	const char *stop = parse_line(start, line);
	const bool good = stop && (*stop == '\n' || !*stop);

	*text = key_skip_line(good ? stop : start);
	return good ? 1 : -EINVAL;
}

void key_metric_find(const struct metric *declared, const char *prefix, const struct key_line *line,
		     struct key_metric *out)
{
	snprintf(out->name, sizeof(out->name), "%s%.*s", prefix, (int)line->key_bytes, line->key);
	while (strchr(declared->name, '*') ? !text_matches(declared->name, out->name)
					   : !streq(declared->name, out->name))
		declared++;
	out->metric = *declared;
	out->metric.name = out->name;
}

bool pressure_total(const char *text, enum pressure_share share, uint64_t *total_us)
{
	static const char field[] = " total=";
	const char *line = strstr(text, share == PRESSURE_SOME ? "some " : "full ");
	const char *total = line ? strstr(line, field) : NULL;

	if (!total || total > strchrnul(line, '\n'))
		return false;
	total += strlen(field);
	return key_scan_u64(&total, total_us);
}
