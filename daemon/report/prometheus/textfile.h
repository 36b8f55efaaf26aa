/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that a thread of its own keeps replacing, so that its author never waits for a disk. */
#pragma once

#include "base/base.h"

struct textfile;

/* Writes the first text at once, readable by all, so a bad path fails here. Free it either way. */
int textfile_open(const char *path, const GString *text, struct textfile **textfile);
/* Hands a text over, in place of one that still waits, and leaves a spare buffer in *text. */
void textfile_post(struct textfile *textfile, GString **text);
/* Waits until the last text is written. Accepts NULL. */
void textfile_free(struct textfile *textfile);
