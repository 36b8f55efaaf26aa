/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Other tools' profiles: folded stacks, perf script, perf report --stdio and readprofile. */
#pragma once

#include "base/base.h"

struct profile;

/*
 * Reads a file, plain or gzipped ("-" is standard input), into a new profile. A folded file with
 * two counts a line gives its first in *profile and its second in *after, which is NULL for any
 * other file. Pass NULL for `after` to refuse such a file. Messages name the file and the line.
 */
int profile_file_read(const char *path, struct profile **profile, struct profile **after);
/* For a file of one profile. *totals is NULL unless it gives them: PROFILE_CHILDREN. */
int profile_file_read_with_totals(const char *path, struct profile **profile,
				  struct profile **totals);
