/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Data that a page holds compressed, for assets/samples.js to unpack when it is needed. */
#pragma once

#include "analyse/run/reread.h"

/*
 * A new string: the bytes in zlib's format, in Base64 with signs for the vowels. Megabytes of plain
 * Base64 hold any short word by chance, and people search a page for names before they post it.
 */
char *packed_text(const GString *bytes);

/*
 * The same for a tile: the samples of some stretches that have been read again. That is a line of
 * JSON, then the bits of its columns.
 *
 *	axes	[number of samples, the first one's start, column of lengths, column of gaps]; in us
 *	lines	[series' number, first bin, number of bins, axis, column of amounts,
 *		 column of 1 for an estimate, {sample: value} for the slivers whose rate is evened,
 *		 and for a heat map {row: column of counts}]
 *
 * A column is [offset of its bits, base, step, bits, hole] as in store/packing.h, or where that
 * can't hold it, {"values": [...]}.
 */
char *packed_tile(const struct stretch *stretches, unsigned int count);
