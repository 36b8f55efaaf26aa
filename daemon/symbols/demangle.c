// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/demangle.h"

#include <setjmp.h>

/* Debian gives libiberty's headers a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

struct decoding {
	GString *text;
	jmp_buf too_long;
};

typedef int demangler(const char *mangled, int options, demangle_callbackref append, void *context);

/* Back references let a short name expand without limit, and libiberty has no way to stop. */
static void append(const char *text, size_t length, void *context)
{
	struct decoding *decoding = context;

	if (decoding->text->len + length > SYMBOL_MAX_BYTES)
		longjmp(decoding->too_long, 1);
	g_string_append_len(decoding->text, text, (gssize)length);
}

static bool decode(demangler *demangle, const char *name, GString *text)
{
	struct decoding decoding = { .text = text };

	g_string_truncate(text, 0);
	if (setjmp(decoding.too_long))
		return false;
	return demangle(name, DMGL_NO_OPTS, append, &decoding);
}

char *demangle_symbol(const char *symbol)
{
	const char *version = memchr(symbol, '@', strnlen(symbol, SYMBOL_MAX_BYTES));
	g_autofree char *name =
		g_strndup(symbol, version ? (size_t)(version - symbol) : SYMBOL_MAX_BYTES);
	g_autoptr(GString) text = g_string_new(NULL);

	/* Rust's older scheme is valid C++ too, so Rust goes first. */
	if (decode(rust_demangle_callback, name, text) ||
	    decode(cplus_demangle_v3_callback, name, text))
		return g_strdup(text->str);
	return g_strdup(name);
}
