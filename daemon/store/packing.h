/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A row of the table chunk: values as base + step * code. views.sql decodes them too. */
#pragma once

#include "base/base.h"

#define EXCESS_UNKNOWN INT64_MIN

enum {
	PACKING_MAX_BITS = 49
};

struct packing {
	int64_t base;
	int64_t step;
	int bits;
	int64_t hole; /* the code of an unknown value, or -1 */
};

/* Replaces `data` with the codes. */
struct packing pack(const int64_t *excess, size_t count, GByteArray *data);
/* False if the packing or the length of the data is impossible. */
bool unpack(const struct packing *packing, const uint8_t *data, size_t bytes, int64_t *excess,
	    size_t count);
