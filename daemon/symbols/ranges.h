/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A GTree of things that each cover a range of addresses. No two of them overlap. */
#pragma once

#include "base/base.h"

/* The first member of each thing. */
struct range {
	uint64_t start;
	uint64_t end; /* past its last byte */
};

/* `release` frees a thing when it is removed. */
GTree *ranges_new(GDestroyNotify release);
/* Removes whatever the thing overlaps, and takes it. */
void ranges_put(GTree *ranges, struct range *thing);
/* The thing that holds an address, or NULL. */
void *ranges_find(GTree *ranges, uint64_t address);
/* Any thing that overlaps a range, or NULL. */
void *ranges_overlap(GTree *ranges, const struct range *range);
