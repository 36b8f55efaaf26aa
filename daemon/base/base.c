// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/base.h"

#include <stdarg.h>
#include <unistd.h>

enum {
	MESSAGE_BYTES = 2048
};

static _Thread_local char message[MESSAGE_BYTES];

void close_cleanup(const int *fd)
{
	const int saved = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved;
}

/* Goes through a copy, because the arguments may point into the current message. */
static void G_GNUC_PRINTF(1, 0) set_message(const char *format, va_list args, const char *cause)
{
	char text[MESSAGE_BYTES];

	vsnprintf(text, sizeof(text), format, args);
	if (cause) {
		g_strlcat(text, ": ", sizeof(text));
		g_strlcat(text, cause, sizeof(text));
	}
	g_strlcpy(message, text, sizeof(message));
}

void error_set(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_message(format, args, NULL);
	va_end(args);
}

int error_set_errno(const char *format, ...)
{
	const int number = errno;
	va_list args;

	va_start(args, format);
	set_message(format, args, g_strerror(number));
	va_end(args);
	return number;
}

void error_prefix(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	set_message(format, args, message);
	va_end(args);
}

const char *error_text(void)
{
	return message;
}

void *zalloc(size_t count, size_t size)
{
	return g_malloc0_n(MAX(count, 1), size);
}
