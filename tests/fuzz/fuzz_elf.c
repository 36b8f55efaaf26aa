// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives one input to all that reads other processes' files: as ELF, a JIT map and a symbol. */
#include "support.h"

#include <fcntl.h>

#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/jit_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped(close) int fd = open(fuzz_file(data, size), O_RDONLY);
	scoped(elf_file_free) struct elf_file *file = elf_file_read(fd);
	scoped(jit_map_free) struct jit_map *map = jit_map_new();
	g_autofree char *symbol = g_strndup(size ? (const char *)data : "", size);

	g_free(demangle_symbol(symbol));
	g_free(elf_debug_path(file->build_id));
	jit_map_read(map, fd);
	for (uint64_t offset = 0; offset < size; offset += 8) {
		uint64_t address;
		const char *names[] = { elf_file_address(file, offset, &address)
						? elf_file_function(file, address)
						: NULL,
					jit_map_function(map, offset) };

		for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
			if (names[i] && strlen(names[i]) > SYMBOL_MAX_BYTES)
				abort();
	}
	return 0;
}
