// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/mappings.h"

struct mappings {
	GTree *ranges;
	unsigned int holders;
};

static void mapping_free(void *data)
{
	struct mapping *mapping = data;

	if (mapping->binary)
		mapping->binary->users--;
	g_free(mapping);
}

struct mappings *mappings_new(void)
{
	struct mappings *mappings = NEW(struct mappings, 1);

	*mappings = (struct mappings){ ranges_new(mapping_free), 1 };
	return mappings;
}

struct mappings *mappings_share(struct mappings *mappings)
{
	mappings->holders++;
	return mappings;
}

void mappings_release(struct mappings *mappings)
{
	if (!mappings || --mappings->holders)
		return;
	g_tree_unref(mappings->ranges);
	g_free(mappings);
}

/* Puts the part of a mapping that lies in `start` to `end`, if there is one. */
static void put_part(struct mappings *mappings, const struct mapping *mapping, uint64_t start,
		     uint64_t end)
{
	struct mapping part = *mapping;

	part.range =
		(struct range){ MAX(mapping->range.start, start), MIN(mapping->range.end, end) };
	if (part.range.start >= part.range.end)
		return;
	part.offset = mapping_offset(mapping, part.range.start);
	if (part.binary)
		part.binary->users++;
	ranges_put(mappings->ranges, g_memdup2(&part, sizeof(part)));
}

static gboolean copy_one(void *mapping, G_GNUC_UNUSED void *value, void *to)
{
	put_part(to, mapping, 0, UINT64_MAX);
	return false;
}

void mappings_add(struct mappings **mappings, struct mapping added)
{
	if ((*mappings)->holders > 1) {
		struct mappings *shared = *mappings;

		*mappings = mappings_new();
		g_tree_foreach(shared->ranges, copy_one, *mappings);
		shared->holders--;
	}
	for (struct mapping *old; added.range.start < added.range.end &&
				  (old = ranges_overlap((*mappings)->ranges, &added.range));) {
		g_tree_steal((*mappings)->ranges, old);
		put_part(*mappings, old, 0, added.range.start);
		put_part(*mappings, old, added.range.end, UINT64_MAX);
		mapping_free(old);
	}
	put_part(*mappings, &added, 0, UINT64_MAX);
	if (added.binary)
		added.binary->users--;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	return ranges_find(mappings->ranges, address);
}
