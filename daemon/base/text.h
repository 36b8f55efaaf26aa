/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Users' text: escaping it for each destination, ordering it, and key-value lists. */
#pragma once

#include "base/base.h"

/* For a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void text_append_printable(GString *out, const char *text);
char *text_printable(const char *text);

/* A quoted JSON string that is also safe inside an HTML <script>. NULL gives null. */
void text_append_json(GString *out, const char *text);
/* For HTML and SVG, as content or inside a quoted attribute. */
void text_append_xml(GString *out, const char *text);

/*
 * A printable copy. If that is wider than `width` columns, it keeps its first `head` columns, then
 * has `mark`, and then as much of its end as fits.
 */
char *text_shorten(const char *text, size_t width, size_t head, const char *mark);

/* Terminal columns that printable text takes. */
size_t text_width(const char *text);

/* Natural order: numbers by value (4 before 12, 0.25 before 0.5), also inside other text. */
int text_compare_natural(const char *a, const char *b);

/* "a, b, c and 7 more" from an array of strings, for messages that list what exists. */
char *text_list(const GPtrArray *names, unsigned int most);

/* All of an array of strings, with a separator between them. */
char *text_join(const GPtrArray *strings, const char *separator);

/* A copy that lives as long as the program; equal texts share one. Passes NULL through. */
const char *text_intern(const char *text);
/* The same for a new string, which it frees. For titles and phrases, not for each row of data. */
const char *text_keep(char *text);
#define text_phrase(...) text_keep(g_strdup_printf(__VA_ARGS__))
/* Such a copy of both texts, with `between` if neither is empty or NULL. */
const char *text_both(const char *first, const char *between, const char *second);

/* An array that owns strings. */
GPtrArray *strings_new(void);
#define strings_add(strings, ...) g_ptr_array_add((strings), g_strdup_printf(__VA_ARGS__))
/* Adds a copy to an array that is kept in natural order, unless it is there. */
void strings_add_sorted(GPtrArray *strings, const char *text);
bool strings_contain(const GPtrArray *strings, const char *text);

/* Whether `text` matches a shell pattern, in which * also matches /. NULL matches everything. */
bool text_matches(const char *glob, const char *text);
/* The same for any of an array of patterns; false for NULL. */
bool text_matches_any(const GPtrArray *globs, const char *text);
/* And for any of some patterns that spaces keep apart. */
bool text_matches_listed(const char *globs, const char *text);
/* The list ends with NULL. */
bool text_has_any_prefix(const char *text, const char *const *prefixes);
/* Whether sh takes it as one word, and as it is, without quotes. */
bool text_is_shell_word(const char *text);

/* Tags and environments are GPtrArrays of pairs. */
struct pair {
	char *key;
	char *value;
};

GPtrArray *pairs_new(void);
/* Copies both strings. A key that is there already gets the new value. */
void pairs_set(GPtrArray *pairs, const char *key, const char *value);
/* The same without the search, for a key known to be new. */
void pairs_add(GPtrArray *pairs, const char *key, const char *value);
/* pairs_add() for each pair of `from`, which may be NULL. */
void pairs_add_all(GPtrArray *to, const GPtrArray *from);
/* NULL if the key is missing. */
const char *pairs_get(const GPtrArray *pairs, const char *key);
/* "k=v,k=v" */
char *pairs_join(const GPtrArray *pairs);
