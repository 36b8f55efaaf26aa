// SPDX-License-Identifier: GPL-2.0-or-later
/* The logging that base.h declares. It is apart from base.c because it needs text.c. */
#include "base/text.h"

/* Frees the text. */
static void log_message(const char *level, char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	g_autoptr(GString) safe = g_string_new(NULL);

	for (char **line = lines; *line; line++) {
		if (line != lines)
			g_string_append(safe, "\n  ");
		text_append_printable(safe, *line);
	}
	fprintf(stderr, "reclaimscope: %s%s\n", level, safe->str);
	g_free(text);
}

void log_info(const char *format, ...)
{
	log_message("", FORMAT_ARGUMENTS(format));
}

void log_warn(const char *format, ...)
{
	log_message("warning: ", FORMAT_ARGUMENTS(format));
}

int log_failure(int code)
{
	log_info("%s", error_text());
	return code == -EUSAGE ? EXIT_USAGE : EXIT_FAILURE;
}
