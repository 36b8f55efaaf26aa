// SPDX-License-Identifier: GPL-2.0-or-later
/* Which builds of programs ran, as far as the runs' CPU profiles tell. */
#include "analyse/compare/conditions.h"
#include "analyse/run/probes.h"
#include "profiler/profiler.h"

/* A program is busy if it has this share of a run's samples in programs, and this many. */
#define BUSY_SHARE 0.05
#define BUSY_SAMPLES 10

enum {
	BUILD_ID_DIGITS = 12,
	NAMES_LISTED = 4,
};

struct run_programs {
	struct conditions *conditions;
	/*
	 * `struct executable` by the file's name, as two builds are often installed side by side.
	 * Of several of one name, such as a container's libc and the host's, it is the busiest.
	 */
	GHashTable *by_name;
	bool any_busy;
};

struct search {
	struct comparison *comparison;
	const struct compare_group *group;
	struct owner *owner;
	GPtrArray *runs; /* struct run_programs */
	GPtrArray *busy; /* names that are busy in any run */
};

static int read_run(struct store *store, struct search *search, struct conditions *conditions)
{
	struct run_programs *run = OWNED(search->owner, struct run_programs, 1);
	GPtrArray *executables = NULL;
	double weight = 0;

	TRY(store_profile_executables(store, conditions->trial->pick->run->id, &executables));
	own(search->owner, executables, g_ptr_array_unref);
	*run = (struct run_programs){ conditions,
				      own(search->owner, by_text_new(NULL), g_hash_table_unref) };
	g_ptr_array_add(search->runs, run);
	for_each(const struct executable *, executable, executables)
		weight += executable->weight;
	for_each(struct executable *, executable, executables) {
		const char *name = text_keep(g_path_get_basename(executable->path));

		if (!g_hash_table_contains(run->by_name, name))
			g_hash_table_insert(run->by_name, (void *)name, executable);
		if (executable->weight < fmax(BUSY_SAMPLES, BUSY_SHARE * weight))
			continue;
		strings_add_sorted(search->busy, name);
		run->any_busy = true;
	}
	return 0;
}

static bool lacks_build_id(const struct search *search, const char *name)
{
	for_each(const struct run_programs *, run, search->runs) {
		const struct executable *executable = g_hash_table_lookup(run->by_name, name);

		if (executable && !*executable->build_id)
			return true;
	}
	return false;
}

/* A name counts in all runs that show it, so that a share near the threshold is no difference. */
static void put_program(const struct search *search, const char *name, bool by_path)
{
	for_each(const struct run_programs *, run, search->runs) {
		const struct executable *executable = g_hash_table_lookup(run->by_name, name);

		if (executable && *executable->build_id)
			conditions_put(run->conditions, CONDITION_EXECUTABLE, name,
				       text_phrase("%.*s", BUILD_ID_DIGITS, executable->build_id));
		if (executable && by_path)
			conditions_put(run->conditions, CONDITION_PATH, name, executable->path);
	}
}

/* Whether a profile of the side shows this program, or with NULL any that is busy. */
static bool side_shows(const struct search *search, unsigned int side, const char *name)
{
	for_each(const struct run_programs *, run, search->runs)
		if (run->conditions->trial->side == side &&
		    (name ? g_hash_table_contains(run->by_name, name) : run->any_busy))
			return true;
	return false;
}

static void note_unseen(const struct search *search, unsigned int side)
{
	g_autoptr(GPtrArray) unseen = g_ptr_array_new();

	if (!side_shows(search, side, NULL)) {
		search->comparison->builds_unseen |=
			((GPtrArray *)search->group->cells->pdata[side])->len > 0;
		return;
	}
	for_each(char *, name, search->busy)
		if (!side_shows(search, side, name))
			g_ptr_array_add(unseen, name);
	if (unseen->len)
		comparison_add_caveat(search->comparison, CAVEAT_NOTE, search->group, NULL,
				      "the build of %s, which no profile of %s shows",
				      listed(unseen, NAMES_LISTED),
				      comparison_side_name(search->comparison, side));
}

static int note_confined(struct store *store, const struct search *search,
			 const struct run_programs *run)
{
	struct probe_status probe;

	TRY(probe_status_read(store, run->conditions->trial->pick->run, PROFILE_PROBE_NAME,
			      &probe));
	if (run->any_busy && probe.reason)
		comparison_add_caveat(search->comparison, CAVEAT_NOTE, search->group, NULL,
				      "the build of any server outside the command: without "
				      "root, only the command is profiled");
	return 0;
}

static bool has_several_runs(const GPtrArray *all)
{
	for_each(const struct conditions *, conditions, all)
		if (conditions->trial->pick->run !=
		    ((struct conditions *)all->pdata[0])->trial->pick->run)
			return true;
	return false;
}

int conditions_add_programs(struct store *store, struct comparison *comparison,
			    const struct compare_group *group, const GPtrArray *all)
{
	scoped(owner_free) struct owner *owner = owner_new();
	struct search search = { comparison, group, owner, owned_list(owner),
				 own(owner, strings_new(), g_ptr_array_unref) };
	GPtrArray *without_id = owned_list(owner);

	if (!has_several_runs(all))
		return 0;
	for_each(struct conditions *, conditions, all)
		TRY(read_run(store, &search, conditions));
	for_each(char *, name, search.busy) {
		const bool by_path = lacks_build_id(&search, name);

		put_program(&search, name, by_path);
		if (by_path)
			g_ptr_array_add(without_id, name);
	}
	if (without_id->len)
		comparison_add_caveat(
			comparison, CAVEAT_NOTE, group, NULL,
			"the build of %s: without a build id, only paths were compared",
			listed(without_id, NAMES_LISTED));
	for (unsigned int side = 0; side < group->cells->len; side++)
		note_unseen(&search, side);
	for_each(const struct run_programs *, run, search.runs)
		TRY(note_confined(store, &search, run));
	return 0;
}
