/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile in other tools' formats. Write errors stay in the FILE. */
#pragma once

#include "store/profile.h"

/* "comm;root;...;leaf weight", sorted, with the cgroups pooled. */
int folded_write(FILE *out, const struct profile *profile);
/* pprof's protocol buffer, uncompressed, with the labels `comm` and `scope`. */
int pprof_write(FILE *out, const struct profile *profile);
