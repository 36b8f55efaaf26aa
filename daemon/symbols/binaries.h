/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that processes have mapped as code, and a cache of what they hold. For one thread. */
#pragma once

#include <sys/types.h>

#include "symbols/elf_file.h"
#include "symbols/unwind_table.h"

/* A range of code, as the kernel reports it. */
struct mapped_code {
	uint64_t start;
	uint64_t end;
	uint64_t offset;  /* of `start` in the file */
	const char *path; /* may end in " (deleted)"; "[vdso]", "//anon" or "" if it is no file */
	dev_t device;
	uint64_t inode;
	uint64_t generation; /* of the inode; 0 if unknown */
	double mapped_at;    /* Unix seconds; INFINITY if it is known to be mapped still */
};

struct binary {
	struct mapped_code code; /* its latest mapping; the path has no " (deleted)" */
	const char *name;	 /* without the folder */
	unsigned int users;

	struct elf_file *elf; /* NULL until it is needed, as is the next */
	struct unwind_table *table;
	struct timespec modified;
	bool may_have_changed;
	bool debug_file_seen;
	bool debugdata_failed; /* it took the ELF reader down */
	int failed_tid;	       /* the last thread through which it could not be opened */
	uint64_t failed_ns;
	uint64_t used_ns;
};

enum {
	OWNER_ANCESTORS = 6
};

/* The threads through whose /proc entries a mapped file may be opened. */
struct mapping_owner {
	int tid; /* has it mapped, or had */
	uint64_t start;
	uint64_t end;
	int ancestors[OWNER_ANCESTORS]; /* they may outlive it in its container; then zeros */
};

/* The reader stays the caller's, and must outlive them. */
struct binaries *binaries_new(struct elf_reader *reader);
/* No binary may have users left. */
void binaries_free(struct binaries *binaries);

/* Finds or adds a binary, with one more user. A user ends with `users--`. */
struct binary *binaries_get(struct binaries *binaries, const struct mapped_code *code);
/*
 * The symbols of the very file that was mapped, or NULL. They and the binary's table are valid
 * until the next call.
 */
struct elf_file *binary_symbols(struct binaries *binaries, struct binary *binary,
				const struct mapping_owner *owner);
/* Frees what has not been used recently, and notes the time for the calls that follow. */
void binaries_sweep(struct binaries *binaries, uint64_t now_ns);
