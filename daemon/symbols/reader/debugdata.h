/* SPDX-License-Identifier: GPL-2.0-or-later */
/* .gnu_debugdata: an xz-compressed ELF file with the symbols that a program doesn't export. */
#pragma once

#include "base/base.h"

enum {
	DEBUGDATA_MAX_BYTES = 64 << 20 /* unpacked */
};

/* Writes the inner file of `fd` to `out`. False if there is none, or it is damaged or too large. */
bool debugdata_unpack(int fd, int out);
