// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <glob.h>

char *file_read(const char *format, ...)
{
	g_autofree char *path = FORMAT_ARGUMENTS(format);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

char **file_lines(const char *format, ...)
{
	g_autofree char *path = FORMAT_ARGUMENTS(format);
	g_autofree char *text = file_read("%s", path);

	return g_strsplit(text ? g_strchomp(text) : "", "\n", -1);
}

GPtrArray *file_glob(const char *format, ...)
{
	g_autofree char *pattern = FORMAT_ARGUMENTS(format);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	glob_t found = {};

	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
	globfree(&found);
	return paths;
}
