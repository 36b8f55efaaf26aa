// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/experiment/placeholders.h"

#include "base/lists.h"
#include "store/model.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,./:=@_-"

/* The value of the placeholder that starts at `at`, or NULL. Then *end is its last brace. */
static const char *value_at(const char *text, const char *at, const GPtrArray *values,
			    const char **end)
{
	if (*at != '{' || (at > text && at[-1] == '$'))
		return NULL;
	*end = at + 1 + strcspn(at + 1, "{}");

	g_autofree char *typed = g_strndup(at + 1, (size_t)(*end - at - 1));
	g_autofree char *key = tag_key_new(typed);

	return **end == '}' ? pairs_get(values, key) : NULL;
}

char *placeholders_fill(const char *text, const GPtrArray *values)
{
	GString *out = g_string_new(NULL);

	for (const char *at = text, *end = NULL; *at; at++) {
		const char *value = value_at(text, at, values, &end);

		g_string_append_len(out, value ?: at, value ? -1 : 1);
		at = value ? end : at;
	}
	return g_string_free(out, false);
}

char **placeholders_fill_words(char *const *words, const GPtrArray *values)
{
	char **filled = NEW(char *, g_strv_length((char **)words) + 1);

	for (size_t i = 0; words[i]; i++)
		filled[i] = placeholders_fill(words[i], values);
	return filled;
}

/* `quote` is the one that is open there, or 0. */
static void append_as_text(GString *script, const char *value, char quote, GPtrArray *variables)
{
	const struct formatted name = format_text("RECLAIMSCOPE_VALUE_%u", variables->len);
	const char *around = quote == '\'' ? "'" : "", *inside = quote == '"' ? "" : "\"";

	if (*value && !value[strspn(value, PLAIN_CHARACTERS)]) {
		g_string_append(script, value);
		return;
	}
	pairs_add(variables, name.text, value);
	g_string_append_printf(script, "%s%s${%s}%s%s", around, inside, name.text, inside, around);
}

char *placeholders_fill_script(const char *script, const GPtrArray *values, GPtrArray *variables)
{
	GString *out = g_string_new(NULL);
	char quote = 0;

	for (const char *at = script, *end = NULL; *at; at++) {
		const char *value = value_at(script, at, values, &end);

		if (value) {
			append_as_text(out, value, quote, variables);
			at = end;
			continue;
		}
		if (*at == '\\' && at[1] && quote != '\'')
			g_string_append_c(out, *at++);
		else if (*at == quote || (!quote && strchr("'\"", *at)))
			quote = quote ? '\0' : *at;
		g_string_append_c(out, *at);
	}
	return g_string_free(out, false);
}

bool placeholders_have(const char *text, const char *key)
{
	g_autoptr(GPtrArray) values = pairs_new();
	const char *end = NULL;

	pairs_add(values, key, "");
	for (const char *at = text ?: ""; *at; at++)
		if (value_at(text, at, values, &end))
			return true;
	return false;
}
