/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unwind rules of one file. The ELF reader is asked for each row once, when it is needed. */
#pragma once

#include "symbols/elf_reader.h"

/* Never NULL: a file may just have no rows. It doesn't keep the descriptor, but does the name. */
struct unwind_table *unwind_table_open(struct elf_reader *reader, int fd, const char *name);
/* Accepts NULL. */
void unwind_table_free(struct unwind_table *table);
DEFINE_CLEANUP(struct unwind_table *, unwind_table_free);

/* Whether the reader that had the file has gone, so that it should be opened again. */
bool unwind_table_is_stale(const struct unwind_table *table);
/* Here and in the reader. */
size_t unwind_table_bytes(const struct unwind_table *table);

/* For code that the file doesn't describe, but we know. */
void unwind_table_add(struct unwind_table *table, const struct unwind_row *row);

/* For one of the file's own addresses. Never NULL, and valid until the table's next use. */
const struct unwind_rules *unwind_table_rules(struct unwind_table *table, uint64_t address);
/* The start of the function that holds such an address, or 0. */
uint64_t unwind_table_function(struct unwind_table *table, uint64_t address);
