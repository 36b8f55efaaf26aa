/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of a file after gzip and UTF-16 are undone. Only input.c uses it. */
#pragma once

#include "base/base.h"

struct decoder;

/* Takes over the descriptor. */
struct decoder *decoder_new(int fd);
void decoder_free(struct decoder *decoder);
/* Returns 1 and some bytes, valid until the next call, or 0 at the end. */
int decoder_next(struct decoder *decoder, const char **bytes, size_t *size);
