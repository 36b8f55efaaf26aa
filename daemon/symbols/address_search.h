/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Binary search in a table of symbols. */
#pragma once

#include "base/base.h"

/* In a GArray of `type` that is sorted by `field`: how many elements start at or before `at`. */
#define COUNT_UP_TO(array, type, field, at)                                                        \
	({                                                                                         \
		unsigned int low = 0, high = (array)->len;                                         \
		while (low < high) {                                                               \
			const unsigned int middle = low + (high - low) / 2;                        \
			if (g_array_index(array, type, middle).field <= (at))                      \
				low = middle + 1;                                                  \
			else                                                                       \
				high = middle;                                                     \
		}                                                                                  \
		low;                                                                               \
	})
