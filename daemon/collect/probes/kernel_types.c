// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/kernel_types.h"

#include <unistd.h>

#include "base/lists.h"

/* What follows this in a name only tells an object's variants of one type apart. */
#define FLAVOUR_MARK "___"

struct kernel_types {
	struct btf *kernel;
	GHashTable *last_named; /* the highest id of each name */
	uint32_t *namesakes;	/* by id: the next lower one of that name, or 0 */
};

struct excerpt {
	GArray *ids;	     /* the kernel's, of the excerpt's types from 1 on */
	GHashTable *new_ids; /* by the kernel's */
};

DEFINE_CLEANUP(struct btf *, btf__free);

static bool can_be_relocated(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type));
}

static uint32_t id_at(GHashTable *table, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

#define for_each_named(id, types, name)                                                            \
	for (uint32_t id = (types) ? id_at((types)->last_named, name) : 0; id;                     \
	     (id) = (types)->namesakes[id])

struct kernel_types *kernel_types_new(struct btf *kernel)
{
	if (!kernel)
		return NULL;

	struct kernel_types *types = NEW(struct kernel_types, 1);
	const uint32_t count = btf__type_cnt(kernel);

	*types = (struct kernel_types){ kernel, g_hash_table_new(g_str_hash, g_str_equal),
					NEW(uint32_t, count) };
	for (uint32_t id = 1; id < count; id++) {
		const struct btf_type *type = btf__type_by_id(kernel, id);

		if (!can_be_relocated(type) && !btf_is_func(type) && !btf_is_typedef(type))
			continue;

		const char *name = btf__name_by_offset(kernel, type->name_off);

		types->namesakes[id] = id_at(types->last_named, name);
		g_hash_table_insert(types->last_named, (char *)name, GUINT_TO_POINTER(id));
	}
	return types;
}

void kernel_types_free(struct kernel_types *types)
{
	if (!types)
		return;
	g_hash_table_unref(types->last_named);
	g_free(types->namesakes);
	btf__free(types->kernel);
	g_free(types);
}

/* The excerpt's id for a type of the kernel. It is queued if it is new. */
static uint32_t include(struct excerpt *excerpt, uint32_t id)
{
	if (id && !id_at(excerpt->new_ids, GUINT_TO_POINTER(id)))
		g_hash_table_insert(excerpt->new_ids, GUINT_TO_POINTER(id),
				    GUINT_TO_POINTER(g_array_append_val(excerpt->ids, id)->len));
	return id_at(excerpt->new_ids, GUINT_TO_POINTER(id));
}

static void include_parts(struct excerpt *excerpt, struct btf_type *type)
{
	if (btf_is_ptr(type)) {
		type->type = 0;
	} else if (btf_is_mod(type) || btf_is_typedef(type)) {
		type->type = include(excerpt, type->type);
	} else if (btf_is_array(type)) {
		btf_array(type)->type = include(excerpt, btf_array(type)->type);
		btf_array(type)->index_type = include(excerpt, btf_array(type)->index_type);
	} else if (btf_is_composite(type)) {
		for (int i = 0; i < btf_vlen(type); i++)
			btf_members(type)[i].type = include(excerpt, btf_members(type)[i].type);
	}
}

bool kernel_types_write(const struct kernel_types *types, const struct btf *object, int fd)
{
	g_autoptr(GArray) ids = ARRAY_OF(uint32_t);
	g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);
	struct excerpt excerpt = { ids, new_ids };
	scoped(btf__free) struct btf *btf = btf__new_empty();
	uint32_t bytes = 0;

	if (!btf)
		return false;
	for (uint32_t own = 1; own < btf__type_cnt(object); own++) {
		const struct btf_type *type = btf__type_by_id(object, own);

		if (!can_be_relocated(type))
			continue;

		g_autofree char *name = g_strdup(btf__name_by_offset(object, type->name_off));
		char *flavour = strstr(name, FLAVOUR_MARK);

		if (flavour)
			*flavour = '\0';
		for_each_named(id, types, name)
			if (can_be_relocated(btf__type_by_id(types->kernel, id)))
				include(&excerpt, id);
	}
	for (unsigned int i = 0; i < ids->len; i++) {
		const int id = btf__add_type(
			btf, types->kernel,
			btf__type_by_id(types->kernel, g_array_index(ids, uint32_t, i)));

		if (id < 0)
			return false;
		include_parts(&excerpt, (struct btf_type *)btf__type_by_id(btf, id));
	}

	const void *data = btf__raw_data(btf, &bytes);

	return data && write(fd, data, bytes) == bytes;
}

int kernel_find(const struct kernel_types *types, int kind, const char *name)
{
	int lowest = 0;

	for_each_named(id, types, name)
		if (btf_kind(btf__type_by_id(types->kernel, id)) == kind)
			lowest = (int)id;
	return lowest;
}

bool kernel_has(const struct kernel_types *types, int kind, const char *name)
{
	return kernel_find(types, kind, name);
}

bool kernel_has_member(const struct kernel_types *types, int kind, const char *type,
		       const char *member)
{
	for_each_named(id, types, type) {
		const struct btf_type *found = btf__type_by_id(types->kernel, id);

		for (int i = 0; btf_kind(found) == kind && i < btf_vlen(found); i++) {
			const uint32_t name = btf_is_enum(found) ? btf_enum(found)[i].name_off
								 : btf_members(found)[i].name_off;

			if (streq(btf__name_by_offset(types->kernel, name), member))
				return true;
		}
	}
	return false;
}

static const struct btf_type *prototype_of(const struct kernel_types *types, const char *function)
{
	const int id = kernel_find(types, BTF_KIND_FUNC, function);

	return id ? btf__type_by_id(types->kernel, btf__type_by_id(types->kernel, id)->type) : NULL;
}

int kernel_argument_count(const struct kernel_types *types, const char *function)
{
	const struct btf_type *prototype = prototype_of(types, function);

	return prototype ? btf_vlen(prototype) : -1;
}

bool kernel_returns_bool(const struct kernel_types *types, const char *function)
{
	const struct btf_type *prototype = prototype_of(types, function);

	return prototype && btf__resolve_size(types->kernel, prototype->type) == 1;
}

bool kernel_is_real_time(const struct kernel_types *types)
{
	return kernel_has(types, BTF_KIND_FUNC, "rt_spin_lock");
}
