// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/names.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define BPF_PREFIX "bpf_prog_"
/* From Linux 6.10, the allocators' plain names are macros. */
#define NOPROF_SUFFIX "_noprof"

enum {
	HASH_DIGITS = 16
};

static bool is_hash(const char *text)
{
	return strspn(text, HEX_DIGITS) == HASH_DIGITS;
}

/* The length of a name without its last clone suffix, or `length` if it has none. */
static size_t without_clone_suffix(const char *name, size_t length)
{
	static const char *const numbered[] = { ".isra.",   ".constprop.",  ".part.",
						".cold.",   ".llvm.",	    ".lto_priv.",
						".__uniq.", ".localalias.", ".specialized." };
	static const char *const plain[] = { ".cold", ".localalias" };
	size_t stem = length;

	while (stem && g_ascii_isdigit(name[stem - 1]))
		stem--;

	const char *const *suffixes = stem < length ? numbered : plain;
	const size_t count = stem < length ? G_N_ELEMENTS(numbered) : G_N_ELEMENTS(plain);

	for (size_t i = 0; i < count; i++) {
		const size_t bytes = strlen(suffixes[i]);

		if (stem > bytes && !memcmp(name + stem - bytes, suffixes[i], bytes))
			return stem - bytes;
	}
	return length;
}

char *stable_function_name(const char *function)
{
	const char *end = strstr(function, " [clone .") ?: strstr(function, "@@") ?:
							   strstr(function, "@GLIBC");
	size_t length = end ? (size_t)(end - function) : strlen(function), shorter;
	const size_t rust_hash = strlen("::h") + HASH_DIGITS, noprof = strlen(NOPROF_SUFFIX);

	if (g_str_has_prefix(function, BPF_PREFIX)) {
		const char *tag = function + strlen(BPF_PREFIX);

		if (is_hash(tag) && tag[HASH_DIGITS] == '_')
			return g_strconcat(BPF_PREFIX, tag + HASH_DIGITS + 1, NULL);
	}
	while ((shorter = without_clone_suffix(function, length)) < length)
		length = shorter;
	if (length > noprof && g_str_has_prefix(function + length - noprof, NOPROF_SUFFIX))
		length -= noprof;
	if (length > rust_hash && g_str_has_prefix(function + length - rust_hash, "::h") &&
	    is_hash(function + length - HASH_DIGITS))
		length -= rust_hash;
	return g_strndup(function, length);
}

const char *rename_divider(const char *text)
{
	const char *equals = strchr(text, '=');
	const char *keyword = strstr(text, "operator");

	if (equals && keyword && keyword < equals) {
		const char *symbols = keyword + strlen("operator");
		const char *end = symbols + strspn(symbols, "=!<>+-*/%&|^");

		/* The last of these symbols is the divider, unless it comes later still. */
		if (equals < end)
			equals = strchr(*end == '(' || *end == ' ' ? end : end - 1, '=');
	}
	return equals && equals != text && equals[1] ? equals : NULL;
}

char *stable_object_name(const char *object)
{
	const char *so = g_strrstr(object, ".so");
	size_t stem;

	if (!so || so[3 + strspn(so + 3, "." DIGITS)])
		return g_strdup(object);
	stem = (size_t)(so - object);
	while (stem && strchr("." DIGITS, object[stem - 1]))
		stem--;
	/* A version follows a dash and has a dot, which leaves libxml2 and ld-linux-x86-64. */
	if (stem > 1 && object[stem - 1] == '-' && strchr(object + stem, '.') < so)
		stem--;
	else
		stem = (size_t)(so - object);
	return g_strdup_printf("%.*s.so", (int)stem, object);
}
