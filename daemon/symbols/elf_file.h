/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of one ELF file, copied into memory: an open file would keep its mount busy. */
#pragma once

#include "symbols/elf_reader.h"

#define BUILD_ID_MAX_BYTES 64

struct elf_file {
	char build_id[2 * BUILD_ID_MAX_BYTES + 1]; /* in hex; "" if it has none */
	char *debuglink;			   /* the name of its debug file, or NULL */
	uint32_t debuglink_crc;
	bool stripped; /* it has no .symtab, so at most its exported functions are known */
	bool has_debugdata;

	GArray *segments; /* of its code */
	GArray *functions;
	char *names;
	size_t name_bytes;
	GHashTable *demangled;
};

/* A file that is damaged or not ELF has no functions. It doesn't keep the descriptor. */
struct elf_file *elf_file_read(int fd);
/* A new string in hex, which is empty if it has none. This reads little of the file. */
char *elf_file_build_id(int fd);
void elf_file_free(struct elf_file *file);
DEFINE_CLEANUP(struct elf_file *, elf_file_free);

/* If the file is stripped, takes the functions of a matching debug file under `root`. */
void elf_file_find_debug(struct elf_file *file, int root, const char *path);
/* A new string: where a debug package puts that file. NULL without a build id. */
char *elf_debug_path(const char *build_id);

/* If the file is still stripped, adds the functions of its .gnu_debugdata. Returns 0, or
 * the reader's failure, without a message. */
int elf_file_add_debugdata(struct elf_file *file, int fd, struct elf_reader *reader,
			   const char *name);

/* The address that a byte of the file has in its symbols and tables. False if it is not code. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The demangled name of the function that holds such an address, or NULL. It is the file's. */
const char *elf_file_function(struct elf_file *file, uint64_t address);
size_t elf_file_bytes(const struct elf_file *file);
