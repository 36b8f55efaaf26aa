/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code that one process has mapped. A child shares its parent's until either changes it. */
#pragma once

#include "symbols/binaries.h"

struct mapping {
	struct range range;
	uint64_t offset;
	struct binary *binary; /* NULL for anonymous memory */
};

struct mappings *mappings_new(void);
/* Returns them, for one more holder. */
struct mappings *mappings_share(struct mappings *mappings);
/* Accepts NULL. */
void mappings_release(struct mappings *mappings);

/* Maps it over whatever was there, for this holder alone. It takes one user of its binary. */
void mappings_add(struct mappings **mappings, struct mapping added);
/* NULL if there is none. Valid until the next change. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);

/* Where an address of a mapping lies in its file. */
static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->range.start + mapping->offset;
}
