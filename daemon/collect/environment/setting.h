/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the kernel's settings into pairs. Each path lies below `root`. */
#pragma once

#include "base/base.h"

/* A file's text with each run of white space as one space, or NULL. */
char *setting_read(const char *root, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, but "always [madvise] never" says madvise. */
char *setting_read_choice(const char *root, const char *path);
/* What follows the colon in the first line that starts with `name`, or NULL. */
char *setting_field(const char *root, const char *path, const char *name);
/* The paths, without the root, that match a pattern, in order. */
GPtrArray *setting_paths(const char *root, const char *pattern);
/* Sets a key unless the value is NULL, and frees the value. */
void setting_take(GPtrArray *pairs, const char *key, char *value);
/* Adds a short value to the sorted set that a key holds, as in "performance, powersave". */
void setting_join(GPtrArray *pairs, const char *key, const char *value);

/* The memory limits of the host's cgroups, and the limits that bind this process. */
void environment_cgroups_of_host(const char *root, GPtrArray *pairs);
void environment_cgroups_of_process(const char *root, GPtrArray *pairs);
