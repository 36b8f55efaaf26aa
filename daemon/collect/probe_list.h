/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A GPtrArray of `struct probe_status`, whose texts are interned. A list of globs may be NULL. */
#pragma once

#include "store/model.h"

GPtrArray *probe_list_new(void);
GPtrArray *probe_list_copy(const GPtrArray *list);
/* Adds a status, or replaces the one of its name. Returns whether that changed anything. */
bool probe_list_set(GPtrArray *list, const struct probe_status *probe);
/* NULL if there is no such probe. */
struct probe_status *probe_list_find(const GPtrArray *list, const char *name);

/* Fails if one of the globs names no probe. */
int probe_list_check_names(const GPtrArray *list, const GPtrArray *globs);
/* Fails, with the reason, unless every probe that the globs name measures. */
int probe_list_require(const GPtrArray *list, const GPtrArray *globs);
