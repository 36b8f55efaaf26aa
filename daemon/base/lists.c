// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/lists.h"

/* A chain of possessions, the latest first, after a head that has none. */
struct owner {
	struct owner *next;
	void *object;
	GDestroyNotify release;
};

void *value_or_zeros(GHashTable *table, const void *key, size_t bytes)
{
	void *value = g_hash_table_lookup(table, key);

	if (!value) {
		value = zalloc(1, bytes);
		g_hash_table_insert(table, (void *)key, value);
	}
	return value;
}

struct distinct distinct_new(void)
{
	return (struct distinct){ g_ptr_array_new(), by_text_new(NULL) };
}

void distinct_add(struct distinct *distinct, const char *text)
{
	if (!g_hash_table_contains(distinct->seen, text)) {
		g_hash_table_add(distinct->seen, (void *)text);
		g_ptr_array_add(distinct->texts, (void *)text);
	}
}

void distinct_clear(struct distinct *distinct)
{
	g_ptr_array_unref(distinct->texts);
	g_hash_table_unref(distinct->seen);
}

struct owner *owner_new(void)
{
	return NEW(struct owner, 1);
}

void owner_free(struct owner *owner)
{
	while (owner) {
		g_autofree struct owner *link = owner;

		owner = link->next;
		if (link->object)
			link->release(link->object);
	}
}

void *owner_add(struct owner *owner, void *object, GDestroyNotify release)
{
	owner->next = g_memdup2(&(struct owner){ owner->next, object, release }, sizeof(*owner));
	return object;
}

static void string_free(GString *string)
{
	g_string_free(string, true);
}

GString *owned_string(struct owner *owner)
{
	return own(owner, g_string_new(NULL), string_free);
}
