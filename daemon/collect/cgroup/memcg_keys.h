/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics that the keys of a memory cgroup's files stand for. */
#pragma once

#include "collect/keys.h"

extern const struct metric memcg_metrics[];

/* Classifiers for v2's memory.stat and memory.events. */
void memcg_metric(const struct key_line *line, struct key_metric *out);
void memcg_events_metric(const struct key_line *line, struct key_metric *out);
/* For v1's memory.stat: total_KEY, which includes descendants, is recorded as KEY. */
void memcg_v1_metric(const struct key_line *line, struct key_metric *out);
