// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/environment/setting.h"

#include "base/file.h"
#include "base/text.h"

enum {
	SETTING_BYTES_MAX = 8192,
	SETTING_MEMBERS_MAX = 64,
};

static char *squeeze(const char *text)
{
	GString *out = g_string_new(NULL);

	for (const char *c = text; *c && out->len < SETTING_BYTES_MAX; c++)
		if (!g_ascii_isspace(*c))
			g_string_append_c(out, *c);
		else if (out->len && c[1] && !g_ascii_isspace(c[1]))
			g_string_append_c(out, ' ');
	return g_string_free(out, false);
}

char *setting_read(const char *root, const char *format, ...)
{
	g_autofree char *path = FORMAT_ARGUMENTS(format);
	g_autofree char *text = file_read("%s%s", root, path);

	return text ? squeeze(text) : NULL;
}

char *setting_read_choice(const char *root, const char *path)
{
	g_autofree char *text = setting_read(root, "%s", path);
	const char *open = text && g_str_has_prefix(path, "/sys/") ? strchr(text, '[') : NULL;

	return open ? g_strndup(open + 1, strcspn(open + 1, "]")) : g_steal_pointer(&text);
}

char *setting_field(const char *root, const char *path, const char *name)
{
	g_autofree char *full = g_strconcat(root, path, NULL);
	scoped(fclose) FILE *file = fopen(full, "re");
	char line[SETTING_BYTES_MAX];

	/* Line by line, so that the kernel need not describe every CPU in /proc/cpuinfo. */
	while (file && fgets(line, sizeof(line), file)) {
		if (!g_str_has_prefix(line, name))
			continue;

		const char *colon = line + strlen(name) + strspn(line + strlen(name), " \t");

		if (*colon == ':')
			return squeeze(colon + 1);
	}
	return NULL;
}

GPtrArray *setting_paths(const char *root, const char *pattern)
{
	GPtrArray *paths = file_glob("%s%s", root, pattern);

	for_each(char *, path, paths)
		memmove(path, path + strlen(root), strlen(path) - strlen(root) + 1);
	return paths;
}

void setting_take(GPtrArray *pairs, const char *key, char *value)
{
	if (value)
		pairs_set(pairs, key, value);
	g_free(value);
}

void setting_join(GPtrArray *pairs, const char *key, const char *value)
{
	g_auto(GStrv) members = g_strsplit(pairs_get(pairs, key) ?: "", ", ", -1);
	g_autoptr(GPtrArray) joined = g_ptr_array_new();
	char **member = members;

	if (g_strv_contains((const char *const *)members, value) ||
	    g_strv_length(members) >= SETTING_MEMBERS_MAX)
		return;
	while (*member && text_compare_natural(*member, value) < 0)
		g_ptr_array_add(joined, *member++);
	g_ptr_array_add(joined, (void *)value);
	while (*member)
		g_ptr_array_add(joined, *member++);
	setting_take(pairs, key, text_list(joined, joined->len));
}
