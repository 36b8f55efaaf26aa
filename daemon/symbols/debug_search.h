/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding a build's symbols after it was recorded. The recorder doesn't use this. */
#pragma once

#include "symbols/elf_file.h"

struct debug_search *debug_search_new(void);
void debug_search_free(struct debug_search *search);
DEFINE_CLEANUP(struct debug_search *, debug_search_free);

/* Adds a file, or all below a folder. Returns 0 if none has a build id, and else 1. */
int debug_search_add(struct debug_search *search, const char *path);

struct found_symbols {
	struct elf_file *elf; /* the caller's; NULL if none was found */
	const char *source;   /* interned */
};

/*
 * Tries the added files, the installed debug packages, and then the servers in DEBUGINFOD_URLS,
 * until one has a full symbol table. It warns of a
 * server that can't be asked.
 */
struct found_symbols debug_search_find(struct debug_search *search, const char *build_id);
