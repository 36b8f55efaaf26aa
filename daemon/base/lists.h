/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shorthands for GLib's containers, an owner that frees many things at once, and short texts. */
#pragma once

#include "base/text.h"
#include "base/units.h"

/* A new GArray whose elements start as zeros. */
#define ARRAY_OF(type) g_array_new(false, true, sizeof(type))
/* A new GPtrArray that frees its elements. */
#define list_owning(release) g_ptr_array_new_with_free_func((GDestroyNotify)(release))
/* A new hash table whose keys are borrowed strings. `release` frees its values, or is NULL. */
#define by_text_new(release)                                                                       \
	g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)(release))

/* The value of a key, which is added as zeros if it is missing. The table frees with g_free(). */
#define VALUE_OF(type, table, key) ((type *)value_or_zeros((table), (key), sizeof(type)))
void *value_or_zeros(GHashTable *table, const void *key, size_t bytes);

/* Borrowed texts, each once, in the order in which they first came. */
struct distinct {
	GPtrArray *texts;
	GHashTable *seen;
};

struct distinct distinct_new(void);
void distinct_add(struct distinct *distinct, const char *text);
void distinct_clear(struct distinct *distinct);
#define distinct_clear_cleanup distinct_clear

/* An owner frees all that it was given, the latest first. */
struct owner *owner_new(void);
void owner_free(struct owner *owner);
DEFINE_CLEANUP(struct owner *, owner_free);
/* Returns the object. */
void *owner_add(struct owner *owner, void *object, GDestroyNotify release);
#define own(owner, object, release) owner_add((owner), (object), (GDestroyNotify)(release))
/* Zeroed memory, and an empty GPtrArray, GArray and GString that go with their owner. */
#define OWNED(owner, type, count) ((type *)own(owner, NEW(type, count), g_free))
#define owned_list(owner) ((GPtrArray *)own(owner, g_ptr_array_new(), g_ptr_array_unref))
#define owned_array(owner, type) ((GArray *)own(owner, ARRAY_OF(type), g_array_unref))
GString *owned_string(struct owner *owner);

/* text_list() and text_join() for parts of messages: interned, as by text_keep(). */
#define listed(names, most) text_keep(text_list((names), (most)))
#define joined(strings, separator) text_keep(text_join((strings), (separator)))
