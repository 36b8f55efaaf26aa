// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of what each figure's meaning depends on. */
#include "analyse/compare/meanings.h"
#include "analyse/metrics.h"
#include "analyse/recipe.h"
#include "base/lists.h"

#define REFAULTS "*.workingset_refault*"
#define REFAULTS_AGAIN "*.workingset_activate* *.workingset_restore*"
#define READS "vmstat.pgmajfault memcg.pgmajfault disk.read_bytes"
#define NAMED_KINDS(what) FAULT_KINDS(AS_WORD, what) "fault.untimed." what

/*
 * A figure has the rows of its own name, and those of whatever its recipe used. Where it has a row
 * for an aspect, what it is made from has no say in that aspect.
 */
static const struct dependency {
	enum aspect aspect;
	const char *names;     /* globs, apart by spaces */
	const char *stand_ins; /* names that don't depend on the aspect; or NULL */
	bool corrected;	       /* see RELIES_TO_CORRECT */
} table[] = {
	/* This one goes by the unit, so that a ratio of pages doesn't inherit it. */
	{ ASPECT_PAGE_SIZE, "" },

	{ ASPECT_LRU, REFAULTS " " REFAULTS_AGAIN, READS },
	{ ASPECT_LRU, "*.pgactivate *.pgdeactivate *.pgrefill* vmstat.nr_*active_* memcg.*active_* "
		      "meminfo.Active* meminfo.Inactive*" },
	/*
	 * MGLRU sorts out most of what it keeps before it isolates any, and starts at any priority.
	 */
	{ ASPECT_LRU, "reclaim.stat.* reclaim.priority.*" },
	{ ASPECT_MGLRU_REFAULTS, REFAULTS " " REFAULTS_AGAIN, READS },
	{ ASPECT_ANON_REFAULTS, "pages.refaulted", READS },

	{ ASPECT_PGFAULT, "vmstat.pgfault memcg.pgfault", "fault.all.count" },
	{ ASPECT_PROBED_RETRIES, "fault.all.count" },

	{ ASPECT_LIMITS_IN_DIRECT, "pages.*.direct pages.*.limit", .corrected = true },
	{ ASPECT_LIMITS_IN_DIRECT, "vmstat.pgscan_direct", "pages.scanned.direct pages.scanned" },
	{ ASPECT_LIMITS_IN_DIRECT, "vmstat.pgsteal_direct",
	  "pages.reclaimed.direct pages.reclaimed" },
	{ ASPECT_LIMITS_IN_DIRECT, "vmstat.pgscan_proactive vmstat.pgrefill", "pages.scanned" },
	{ ASPECT_LIMITS_IN_DIRECT, "vmstat.pgsteal_proactive", "pages.reclaimed" },
	{ ASPECT_LIMITS_IN_ALL, "pages.scanned", "pages.scanned.kswapd pages.scanned.direct" },
	{ ASPECT_LIMITS_IN_ALL, "pages.reclaimed",
	  "pages.reclaimed.kswapd pages.reclaimed.direct" },
	{ ASPECT_KHUGEPAGED, "pages.*.limit", .corrected = true },
	{ ASPECT_KHUGEPAGED, "*.pgscan_direct", "pages.scanned" },
	{ ASPECT_KHUGEPAGED, "*.pgsteal_direct", "pages.reclaimed" },
	{ ASPECT_CGROUP_REQUESTS, "memcg.pgscan_direct", "pages.scanned" },
	{ ASPECT_CGROUP_REQUESTS, "memcg.pgsteal_direct", "pages.reclaimed" },

	{ ASPECT_PROBED_REQUESTS, "reclaim.memcg.* reclaim.node.*", "pages.reclaimed" },
	{ ASPECT_PENALTIES, "stall.*", "reclaim.memcg.ns pressure.memory.some" },
	{ ASPECT_WAITS, "stall.*", "reclaim.direct.ns pressure.memory.some" },

	{ ASPECT_FAULT_METHOD, "fault.*.ns swapin.*.ns", "fault.all.count" },
	{ ASPECT_FAULTS_MISSED, "fault.all.count", "faults" },
	{ ASPECT_KINDS_MISSED, NAMED_KINDS("count"), "fault.all.count faults" },
	{ ASPECT_SWAP_METHOD, "fault.swap.* fault.shmem.*", "pages.swapped_in.all" },
	{ ASPECT_LOCK_METHOD, "lru_lock.wait_ns" },
	{ ASPECT_WAITS_MISSED, "lru_lock.contended lru_lock.wait_ns" },
	{ ASPECT_ZONE_LOCK_METHOD, "zone_lock.*" },
	{ ASPECT_MMAP_LOCK_METHOD, "mmap_lock.*" },
	{ ASPECT_INCOMPRESSIBLE, "zswap.rejected zswap.reject_compress_* zswap.ratio" },
};

enum {
	ROWS = G_N_ELEMENTS(table)
};
G_STATIC_ASSERT(ROWS <= 8 * sizeof(dependencies));

static dependencies bit_of(const struct dependency *row)
{
	return (dependencies)1 << (row - table);
}

/* What the table says of one name. It is asked for every run. */
struct listing {
	bool made;
	dependencies own;
	dependencies overruled; /* all rows of the aspects in `own` */
	bool stands_in;
};

static const struct listing *listing_of(const char *name)
{
	static GHashTable *by_name;

	by_name = by_name ?: by_text_new(g_free);

	struct listing *listing = VALUE_OF(struct listing, by_name, text_intern(name));

	for (const struct dependency *row = table; !listing->made && row < table + ROWS; row++) {
		listing->stands_in |= text_matches_listed(row->stand_ins, name);
		if (!text_matches_listed(row->names, name))
			continue;
		listing->own |= bit_of(row);
		for (const struct dependency *other = table; other < table + ROWS; other++)
			listing->overruled |= other->aspect == row->aspect ? bit_of(other) : 0;
	}
	listing->made = true;
	return listing;
}

/* The first of a recipe's sums that gives a value here, or NULL. */
static const struct recipe_sum *sum_in_use(const struct scope_totals *scope,
					   const struct figure *figure)
{
	g_autoptr(GArray) single = ARRAY_OF(struct recipe_sum);
	const struct recipe recipe = { single };
	struct figure alone = *figure;

	alone.parsed = &recipe;
	for_each_value(const struct recipe_sum, sum, figure->parsed->sums) {
		g_array_append_val(g_array_set_size(single, 0), *sum);
		if (figure->parsed->sums->len == 1 || measure_figure(scope, &alone).measured)
			return sum;
	}
	return NULL;
}

static dependencies follow(const struct scope_totals *scope, const char *name)
{
	const struct listing *listing = listing_of(name);
	const struct figure *figure = figure_find(name);
	const struct recipe_sum *sum = figure && figure->recipe ? sum_in_use(scope, figure) : NULL;
	dependencies inherited = 0;

	if (!sum)
		return listing->own;
	for_each_value(const struct recipe_term, term, sum->terms)
		if (!term->only_zero)
			inherited |= follow(scope, term->name);
	if (figure->parsed->over)
		inherited |= follow(scope, figure->parsed->over);
	return listing->own | (inherited & ~listing->overruled);
}

dependencies dependencies_of(const struct scope_totals *scope, const char *name, const char *unit)
{
	return follow(scope, name) | (unit && g_str_has_suffix(unit, "pages") ? bit_of(table) : 0);
}

enum reliance dependencies_rely(dependencies all, enum aspect aspect)
{
	enum reliance most = RELIES_NOT;

	for (const struct dependency *row = table; row < table + ROWS; row++)
		if (row->aspect == aspect && all & bit_of(row))
			most = MAX(most, row->corrected ? RELIES_TO_CORRECT : RELIES_FULLY);
	return most;
}

void dependencies_add_stand_ins(dependencies all, enum aspect aspect, GPtrArray *names)
{
	for (const struct dependency *row = table; row < table + ROWS; row++) {
		if (row->aspect != aspect || !(all & bit_of(row)))
			continue;

		g_auto(GStrv) words = g_strsplit(row->stand_ins ?: "", " ", -1);

		for (char **name = words; *name; name++)
			g_ptr_array_add(names, (void *)text_intern(*name));
	}
}

bool may_stand_in(const char *name)
{
	return listing_of(name)->stands_in;
}
