/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the functions are that .eh_frame describes. libdw finds an entry, but keeps its range. */
#pragma once

#include "symbols/elf_sections.h"
#include "symbols/ranges.h"

/* A new array of `struct range`, by start. `address` is the section's, in a 64-bit file. */
GArray *frame_index_read(Elf *elf, Elf_Data *section, uint64_t address);
