/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that people may well try to import, but that no reader takes, and what to do about each. */
#pragma once

#include "base/base.h"

#define USE_PROFILE                                                                                \
	"give folded stacks, or the output of 'perf script', 'perf report --stdio' or 'readprofile'"

/* Fails if the first bytes of a file are those of a known kind that is not text. */
int lookalike_check_bytes(const unsigned char *bytes, size_t size);
/*
 * For a file in which no reader found anything. Fails with -ENODATA if its first lines, up to NULL,
 * are of a known kind; otherwise it leaves the current message alone. With `only_profiles`, the
 * advice leads to a profile, and names no flag of import.
 */
int lookalike_check_lines(const char *file, const char *const *lines, bool only_profiles);
