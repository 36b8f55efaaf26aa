/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading small files that may well be missing, as in /proc. Each path is a printf() format. */
#pragma once

#include <dirent.h>

#include "base/base.h"

DEFINE_CLEANUP(DIR *, closedir);

/* A new string, or NULL without a message. */
char *file_read(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* New lines without their newlines; none if the file can't be read. */
char **file_lines(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* A new array of the paths that match a shell pattern, in order. */
GPtrArray *file_glob(const char *format, ...) G_GNUC_PRINTF(1, 2);
