// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/ranges.h"

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

GTree *ranges_new(GDestroyNotify release)
{
	return g_tree_new_full(compare_ranges, NULL, release, NULL);
}

void ranges_put(GTree *ranges, struct range *thing)
{
	while (g_tree_remove(ranges, thing))
		continue;
	g_tree_insert(ranges, thing, thing);
}

void *ranges_find(GTree *ranges, uint64_t address)
{
	return address < UINT64_MAX
		       ? ranges_overlap(ranges, &(struct range){ address, address + 1 })
		       : NULL;
}

void *ranges_overlap(GTree *ranges, const struct range *range)
{
	return g_tree_lookup(ranges, range);
}
