/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Temporary files that don't outlive a signal that ends the program. */
#pragma once

#include "base/base.h"

/* A new name for mkstemp() in $TMPDIR, or else in /var/tmp, which is seldom held in memory. */
char *scratch_template(void);

/*
 * Has the file removed if a signal ends the program, until scratch_let_go(). For the main thread, a
 * few files at a time. `path` must stay valid until then.
 */
void scratch_guard(const char *path);
void scratch_let_go(const char *path);
