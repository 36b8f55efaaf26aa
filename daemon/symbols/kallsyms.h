/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names of kernel addresses: one table for the process, which any thread may use. The first
 * lookup reads /proc/kallsyms, which takes tens of milliseconds: keep it off the sampling thread.
 */
#pragma once

#include "base/base.h"

struct kernel_symbol {
	const char *name;   /* NULL for an address outside every function */
	const char *module; /* "[ext4]" or "[bpf]"; NULL for the kernel itself, or if unknown */
};

/* Reads the kernel's own functions, and leaves the rest to the next call or lookup. */
void kallsyms_read_ahead(void);
/* Reads the table now, with any code that the kernel has made since it was last read. */
void kallsyms_read(void);

/* The strings live as long as the process. For a return address, look up the byte before it. */
struct kernel_symbol kallsyms_find(uint64_t address);
/* The name alone, or NULL. */
const char *kallsyms_name(uint64_t address);

/* Reads the name of each function anew, past the table. That needs no addresses, and so no root. */
void kallsyms_visit_functions(void (*visit)(const char *name, bool is_in_module, void *context),
			      void *context);

/* Tells the table of code that the kernel has just made, such as a BPF program, or has freed. */
void kallsyms_add_code(uint64_t address, uint32_t bytes, const char *name, const char *module);
void kallsyms_remove_code(uint64_t address);

/* Drops the table, and takes `kallsyms` and `modules` from another folder than /proc. */
void kallsyms_use_folder(const char *folder);
