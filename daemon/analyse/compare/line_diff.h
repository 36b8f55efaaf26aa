/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines in which two small texts differ. */
#pragma once

#include "base/base.h"

/*
 * Appends new strings to `lines`: for each change "@@ line N", counted in the old text, then its
 * lines after - and +. Past `most` lines, one more says how many are left. Texts that differ over
 * thousands of lines get a true diff, but not the shortest.
 */
void line_diff(const char *old_text, const char *new_text, unsigned int most, GPtrArray *lines);
