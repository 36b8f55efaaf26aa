/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and reading the sections of an ELF file that may be damaged or hostile. */
#pragma once

#include <gelf.h>

#include "base/base.h"

DEFINE_CLEANUP(Elf *, elf_end);

/* NULL if it is no ELF file. It reads from the descriptor until elf_end(). */
Elf *elf_sections_open(int fd);
/* The first section of that name, or NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);
/* NULL if the section is NULL, empty, compressed or too large. It lasts as long as the file. */
Elf_Data *elf_section_data(Elf_Scn *section, size_t most_bytes);
