/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each source of probes records. Each list ends with a metric that has no name. */
#pragma once

#include "store/model.h"

/* The coverage groups of the probes that may see only part of a sample. */
#define COVERAGE_FAULTS "faults"
#define COVERAGE_LOCK "lru_lock"
#define COVERAGE_FULL NULL
/* Each name after one of these has a group of its own, named by both: function.shrink_node. */
#define FUNCTION_PREFIX "function."
#define SWAPIN_PREFIX "swapin."

extern const struct metric ebpf_metrics[];
extern const struct metric fault_metrics[];
extern const struct metric reclaim_metrics[];
extern const struct metric lru_lock_metrics[];
extern const struct metric mmap_lock_metrics[];
extern const struct metric function_metrics[];
extern const struct metric mglru_metrics[];
extern const struct metric oom_metrics[];

/* The name must be in the list. */
const struct metric *probe_metric(const struct metric *list, const char *name);
