// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/environment/setting.h"

#include <glob.h>
#include <stdarg.h>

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

static char *read_whole(const char *root, const char *path)
{
	g_autofree char *full = g_strconcat(root ?: "", path, NULL);
	char *text = NULL;

	return g_file_get_contents(full, &text, NULL, NULL) ? text : NULL;
}

char *setting_read(const char *root, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *path = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *text = read_whole(root, path);

	return text ? squeeze(text) : NULL;
}

char **setting_lines(const char *root, const char *path)
{
	g_autofree char *text = read_whole(root, path);

	return g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
}

char *setting_field(const char *root, const char *path, const char *name)
{
	g_autofree char *full = g_strconcat(root ?: "", path, NULL);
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
	g_autofree char *full = g_strconcat(root ?: "", pattern, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	glob_t found = {};

	if (glob(full, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			g_ptr_array_add(paths, g_strdup(found.gl_pathv[i] + strlen(root ?: "")));
	globfree(&found);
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
