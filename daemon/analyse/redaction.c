// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/redaction.h"

#include "analyse/metrics.h"
#include "base/lists.h"
#include "collect/environment/environment.h"

enum {
	/* A shorter name, such as db, is replaced only where it is a word of its own. */
	LEAST_BYTES_WITHIN_WORDS = 4
};

static GHashTable *stand_ins; /* by the name in lower case */
static GPtrArray *names;      /* the same, the longest first */
static GHashTable *withheld;  /* the number of each private text */

static bool is_word(const char *text, const char *at, size_t bytes)
{
	return (at == text || !g_ascii_isalnum(at[-1])) && !g_ascii_isalnum(at[bytes]);
}

static const char *name_at(const char *text, const char *at)
{
	for_each(const char *, name, names)
		if (g_ascii_tolower(*at) == *name && !g_ascii_strncasecmp(at, name, strlen(name)) &&
		    (strlen(name) >= LEAST_BYTES_WITHIN_WORDS || is_word(text, at, strlen(name))))
			return name;
	return NULL;
}

/* The first `kept` bytes stay as they are. */
static char *replace_names(const char *text, size_t kept)
{
	GString *out = g_string_new_len(text, (gssize)kept);

	for (const char *at = text + kept; *at;) {
		const char *name = name_at(text, at);

		if (!name) {
			g_string_append_c(out, *at++);
			continue;
		}
		at += strlen(name);
		/* What was node1 followed by a 2 must not read as host12. */
		g_string_append_printf(out, "%s%s", (char *)g_hash_table_lookup(stand_ins, name),
				       g_ascii_isdigit(*at) ? "_" : "");
	}
	return g_string_free(out, false);
}

/* Whether a colon follows the JSON string that opens at `quote`. */
static bool starts_key(const char *quote)
{
	const char *end = quote + 1;

	while (*end && *end != '"')
		end += *end == '\\' && end[1] ? 2 : 1;
	return *end && end[1 + strspn(end + 1, " ")] == ':';
}

/* Only in the strings that are values, and between their escapes, whose letters are no text. */
static char *replace_in_json(const char *json)
{
	GString *out = g_string_new(NULL);
	bool in_string = false, in_value = false;

	for (const char *at = json; *at;) {
		size_t bytes = strcspn(at, "\"\\");
		g_autofree char *piece = g_strndup(at, bytes);
		g_autofree char *changed = replace_names(piece, in_value ? 0 : bytes);

		g_string_append(out, changed);
		at += bytes;
		if (*at == '"') {
			in_string = !in_string;
			in_value = in_string && !starts_key(at);
		}
		bytes = strnlen(at, *at != '\\' ? 1 : at[1] == 'u' ? strlen("\\u0000") : 2);
		g_string_append_len(out, at, (gssize)bytes);
		at += bytes;
	}
	return g_string_free(out, false);
}

static char *withhold(const char *text)
{
	if (!g_hash_table_contains(withheld, text))
		g_hash_table_insert(withheld, g_strdup(text),
				    GUINT_TO_POINTER(g_hash_table_size(withheld) + 1));
	return g_strdup_printf("(redacted %u)",
			       GPOINTER_TO_UINT(g_hash_table_lookup(withheld, text)));
}

/* A host may be named cpu or system, so the words that the program goes by are kept. */
static char *mask(enum text_role role, const char *text, const char *key)
{
	const bool is_own_scope = streq(text, SCOPE_SYSTEM) || streq(text, SCOPE_WORKLOAD) ||
				  streq(text, SCOPE_SERVER);
	size_t kept = 0;

	if (role == TEXT_JSON)
		return replace_in_json(text);
	if (role == TEXT_SETTING_VALUE && environment_is_private(key) && !streq(key, "host"))
		return withhold(text);
	if (role == TEXT_SETTING_KEY)
		kept = strcspn(text, ":");
	else if (role == TEXT_METRIC && g_str_has_prefix(text, USER_PREFIX))
		kept = strlen(USER_PREFIX);
	else if (role == TEXT_METRIC ? !metric_is_foreign(text)
				     : role == TEXT_SCOPE && is_own_scope)
		kept = strlen(text);
	else if (role == TEXT_SCOPE && scope_cgroup_path(text))
		kept = strlen(SCOPE_CGROUP_PREFIX);
	return replace_names(text, kept);
}

/* A number or a word such as guest points to no machine, and stands in much other text. */
static bool is_name(const char *text)
{
	static const char *const words[] = { "host",  "guest", "unknown", "none", "x86_64",
					     "amd64", "arm64", "aarch64", NULL };
	g_autofree char *lower = g_ascii_strdown(text, -1);

	/* Among numbers, four in a row may be an address. */
	if (!text[strspn(text, "0123456789.,+- ")])
		return g_regex_match_simple("([0-9]+[.-]){3}[0-9]", text, 0, 0);
	return !g_strv_contains(words, lower);
}

/* False if the name has a stand-in already. */
static bool add_name(const char *name, size_t bytes, const char *stand_in)
{
	char *lower = (char *)text_keep(g_ascii_strdown(name, (gssize)bytes));

	if (!bytes || g_hash_table_contains(stand_ins, lower))
		return false;
	g_hash_table_insert(stand_ins, lower, (void *)stand_in);
	g_ptr_array_add(names, lower);
	return true;
}

/* Real hosts are named host1 too, and a stand-in must never be taken for one of them. */
static const char *choose_word(const GPtrArray *hosts)
{
	static const char *const words[] = { "host", "machine", "box", "redacted" };
	size_t choice = 0;

	for (bool taken = true; taken && choice < G_N_ELEMENTS(words) - 1; choice += taken) {
		taken = false;
		for_each(const char *, host, hosts)
			taken |= !g_ascii_strncasecmp(host, words[choice], strlen(words[choice])) &&
				 strchr("0123456789.", host[strlen(words[choice])]);
	}
	return words[choice];
}

static int longest_first(const void *a, const void *b)
{
	return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

int redaction_apply(struct store *store)
{
	g_autoptr(GPtrArray) hosts = NULL;
	unsigned int count = 0;

	TRY(store_host_names(store, is_name, &hosts));
	/* Imports have no host, but may have been made here. */
	g_ptr_array_add(hosts, g_strdup(g_get_host_name()));

	const char *word = choose_word(hosts);

	g_clear_pointer(&stand_ins, g_hash_table_unref);
	g_clear_pointer(&names, g_ptr_array_unref);
	stand_ins = by_text_new(NULL);
	names = g_ptr_array_new();
	withheld = withheld ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for_each(const char *, host, hosts)
		count += add_name(host, strlen(host), text_phrase("%s%u", word, count + 1));
	/* Short names get stand-ins of their own, or two sides of a comparison could become one. */
	for_each(const char *, host, hosts) {
		g_autofree char *whole = g_ascii_strdown(host, -1);

		if (!g_hostname_is_ip_address(host) &&
		    strspn(host, "0123456789") < strcspn(host, "."))
			add_name(host, strcspn(host, "."),
				 text_phrase("%s-short",
					     (char *)g_hash_table_lookup(stand_ins, whole)));
	}
	g_ptr_array_sort(names, longest_first);
	return store_mask(store, mask);
}

const char *redaction_of(const char *text)
{
	return text ? text_keep(mask(TEXT_SCOPE, text, NULL)) : NULL;
}
