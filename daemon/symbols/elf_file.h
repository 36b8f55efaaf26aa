/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of one ELF file, copied into memory: an open file would keep its mount busy. */
#pragma once

#include "base/base.h"

#define BUILD_ID_MAX_BYTES 64

struct elf_file {
	char build_id[2 * BUILD_ID_MAX_BYTES + 1]; /* in hex; "" if it has none */
	char *debuglink;			   /* the name of its debug file, or NULL */
	uint32_t debuglink_crc;
	bool stripped; /* it has no .symtab, so at most its exported functions are known */

	GArray *segments;
	GArray *functions;
	char *names;
	size_t name_bytes;
	GHashTable *demangled;
};

/* A file that is damaged or not ELF has no functions. Neither keeps its argument. */
struct elf_file *elf_file_read(int fd);
struct elf_file *elf_file_parse(const void *image, size_t bytes);
void elf_file_free(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file *, elf_file_free);

/* If the file is stripped, takes the functions of a matching debug file under `root`. */
void elf_file_find_debug(struct elf_file *file, int root, const char *path);
/* A new string: where a debug package puts that file. NULL without a build id. */
char *elf_file_debug_path(const struct elf_file *file);

/* The demangled name of the function that holds a byte of the file, or NULL. It is the file's. */
const char *elf_file_function(struct elf_file *file, uint64_t offset);
size_t elf_file_bytes(const struct elf_file *file);
