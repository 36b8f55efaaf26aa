/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file's .eh_frame, read through libdw. */
#pragma once

#include "symbols/unwind_rules.h"

/* NULL if the file has none, or is for another processor. It doesn't keep the descriptor. */
struct eh_frame *eh_frame_read(int fd);
void eh_frame_free(struct eh_frame *table);
DEFINE_CLEANUP(struct eh_frame *, eh_frame_free);

/* About how much memory it takes. */
size_t eh_frame_bytes(const struct eh_frame *table);
/* Every address but the very last has a row, also between the functions. */
void eh_frame_row(struct eh_frame *table, uint64_t address, struct unwind_row *row);
