// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/symbolize.h"

#include "base/lists.h"
#include "store/profile.h"
#include "store/profile_names.h"

struct build {
	struct symbolized_build outcome;
	GHashTable *names; /* by address; NULL until the build is found */
};

static void build_free(struct build *build)
{
	g_hash_table_unref(build->names);
	g_free(build);
}

static int list_functions(struct store *store, int64_t run_id, GHashTable *builds)
{
	g_autoptr(GArray) functions = NULL;

	TRY(store_unnamed_functions(store, run_id, &functions));
	for_each_value(const struct unnamed_function, function, functions) {
		struct build *build = VALUE_OF(struct build, builds, function->build_id);

		if (!build->names)
			*build = (struct build){ { function->object, function->build_id },
						 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
		g_hash_table_insert(build->names, GSIZE_TO_POINTER(function->address), NULL);
	}
	return 0;
}

/* One may have been put back unstripped, or have a debug file beside it by now. */
static int add_own_programs(struct store *store, int64_t run_id, GHashTable *builds,
			    GHashTable *seen, struct debug_search *search)
{
	g_autoptr(GPtrArray) executables = NULL;

	TRY(store_profile_executables(store, run_id, &executables));
	for_each(const struct executable *, executable, executables)
		if (executable->path && executable->build_id &&
		    g_hash_table_contains(builds, executable->build_id) &&
		    g_hash_table_add(seen, (void *)executable->path) &&
		    g_file_test(executable->path, G_FILE_TEST_IS_REGULAR))
			debug_search_add(search, executable->path);
	return 0;
}

static void find_names(struct debug_search *search, struct build *build)
{
	const struct found_symbols found = debug_search_find(search, build->outcome.build_id);
	scoped(elf_file_free) struct elf_file *elf = found.elf;
	GHashTableIter functions;
	void *address;

	for (g_hash_table_iter_init(&functions, build->names);
	     g_hash_table_iter_next(&functions, &address, NULL);) {
		const char *name = elf ? elf_file_function(elf, GPOINTER_TO_SIZE(address)) : NULL;

		/* As in a recording with these symbols. */
		g_hash_table_iter_replace(&functions,
					  elf ? g_strdup(name ?: FUNCTION_UNKNOWN) : NULL);
		*(name ? &build->outcome.named : &build->outcome.unnamed) += 1;
	}
	build->outcome.source = found.source;
}

/* The functions are listed anew: the run may have changed while the search went on. */
static int name_functions(struct store *store, int64_t run_id, GHashTable *builds)
{
	g_autoptr(GArray) functions = NULL;

	TRY(store_unnamed_functions(store, run_id, &functions));
	for_each_value(struct unnamed_function, function, functions) {
		const struct build *build = g_hash_table_lookup(builds, function->build_id);

		if (build)
			function->name = g_hash_table_lookup(build->names,
							     GSIZE_TO_POINTER(function->address));
	}
	return store_name_functions(store, run_id, functions);
}

static int by_object(const void *left, const void *right)
{
	const struct symbolized_build *a = left, *b = right;

	return strcmp(a->object, b->object) ?: strcmp(a->build_id, b->build_id);
}

int symbolize_runs(struct store *store, const GArray *run_ids, struct debug_search *search,
		   GArray **outcomes)
{
	g_autoptr(GHashTable) builds = by_text_new(build_free), seen = by_text_new(NULL);
	g_autoptr(GArray) found = ARRAY_OF(struct symbolized_build);

	for_each_value(const int64_t, run_id, run_ids) {
		TRY(list_functions(store, *run_id, builds));
		TRY(add_own_programs(store, *run_id, builds, seen, search));
	}

	g_autoptr(GList) all = g_hash_table_get_values(builds);

	for (const GList *item = all; item; item = item->next) {
		find_names(search, item->data);
		g_array_append_val(found, ((struct build *)item->data)->outcome);
	}
	TRY(store_begin(store, true));
	for_each_value(const int64_t, run_id, run_ids)
		TRY(name_functions(store, *run_id, builds));
	TRY(store_commit(store));
	g_array_sort(found, by_object);
	*outcomes = g_steal_pointer(&found);
	return 0;
}
