// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/experiment/placeholders.h"

#include "base/lists.h"
#include "base/text.h"
#include "store/model.h"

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

/* Where a script of sh has got to. */
struct quoting {
	char quote;   /* that is open, or 0; '#' in a comment */
	bool is_lost; /* after a here-document or a command within quotes, which have rules of their
			 own */
};

/* Returns how many characters it has passed. */
static size_t pass(struct quoting *state, const char *script, const char *at)
{
	const char quote = state->quote;

	if (*at == '\\' && at[1] && quote != '\'' && quote != '#')
		return 2;
	if (*at == (quote == '#' ? '\n' : quote))
		state->quote = '\0';
	else if (!quote && (strchr("'\"", *at) ||
			    (*at == '#' && (at == script || strchr(" \t\n;&|(", at[-1])))))
		state->quote = *at;
	state->is_lost |= (!quote && g_str_has_prefix(at, "<<")) ||
			  (quote == '"' && (*at == '`' || g_str_has_prefix(at, "$(")));
	return 1;
}

static void append_variable(GString *script, const char *value, char quote, GPtrArray *variables)
{
	const struct formatted name = format_text("RECLAIMSCOPE_VALUE_%u", variables->len);
	const char *around = quote == '\'' ? "'" : "", *inside = quote == '"' ? "" : "\"";

	pairs_add(variables, name.text, value);
	g_string_append_printf(script, "%s%s${%s}%s%s", around, inside, name.text, inside, around);
}

int placeholders_fill_script(const char *script, const GPtrArray *values, GPtrArray *variables,
			     char **filled)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct quoting state = {};

	for (const char *at = script, *end = NULL; *at; at = end + 1) {
		const char *value = value_at(script, at, values, &end);

		if (!value) {
			end = at + pass(&state, script, at) - 1;
			g_string_append_len(out, at, end + 1 - at);
		} else if (text_is_shell_word(value)) {
			g_string_append(out, value);
		} else if (state.is_lost) {
			return fail(
				-EUSAGE,
				"--setup: the value '%s' can't be quoted after << or \"$(; begin "
				"with v=%.*s; and use $v there",
				value, (int)(end + 1 - at), at);
		} else {
			append_variable(out, value, state.quote, variables);
		}
	}
	*filled = g_string_free(g_steal_pointer(&out), false);
	return 0;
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
