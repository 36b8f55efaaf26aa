/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A GPtrArray that owns copies of `struct probe_status`, and its lines in the protocol. */
#pragma once

#include "collect/source.h"

GPtrArray *probe_list_new(void);
void probe_list_add(GPtrArray *list, const struct probe_status *probe);
/* A new list of a collector's probes, and then of `profile`. */
GPtrArray *probe_list_gather(const struct collector *collector, const struct probe_status *profile);

GString *probe_line(const struct probe_status *probe);
/* Passes over a line that is not a probe's. */
void probe_list_add_line(GPtrArray *list, const char *line);

/* Fails, with the reason, unless every probe that the globs name measures. NULL names none. */
int probe_list_require(const GPtrArray *list, const GPtrArray *globs);
/* Fails if one of the globs names no probe. */
int probe_list_check_names(const GPtrArray *list, const GPtrArray *globs);
