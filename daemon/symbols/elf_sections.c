// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_sections.h"

enum {
	NAMES_MAX_BYTES = 16 << 20
};

Elf *elf_sections_open(int fd)
{
	/* Not mapped: a file that is cut short meanwhile would raise SIGBUS. */
	scoped(elf_end) Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;

	return elf && elf_kind(elf) == ELF_K_ELF ? g_steal_pointer(&elf) : NULL;
}

Elf_Data *elf_section_data(Elf_Scn *section, size_t most_bytes)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) || header.sh_size > most_bytes ||
	    header.sh_flags & SHF_COMPRESSED)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf && data->d_size ? data : NULL;
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	const size_t bytes = strlen(name) + 1;
	const Elf_Data *names = NULL;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t index;

	if (elf_getshdrstrndx(elf, &index) == 0)
		names = elf_section_data(elf_getscn(elf, index), NAMES_MAX_BYTES);
	while (names && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header))
		if (header.sh_name + bytes <= names->d_size &&
		    !memcmp((const char *)names->d_buf + header.sh_name, name, bytes))
			return section;
	return NULL;
}
