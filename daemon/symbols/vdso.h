/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Our own vdso, which every process of our word size shares. */
#pragma once

#include "symbols/unwind_table.h"

/* A new file in memory with a copy of it, or a negative number. */
int vdso_open(void);
/* Adds what its own tables leave out: on arm64, the return from a signal handler. */
void vdso_complete_table(struct unwind_table *table);
