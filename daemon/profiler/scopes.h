/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the memory cgroup of a sample. For one thread. */
#pragma once

#include "symbols/processes.h"

/* `root` holds proc/ and sys/; "" for the real ones. Deeper cgroups count as their ancestor. */
struct scopes *scopes_new(const char *root, unsigned int depth);
void scopes_free(struct scopes *scopes);
DEFINE_CLEANUP(struct scopes *, scopes_free);

/* Whether the cgroup ids that perf gives are those of the hierarchy with the memory controller. */
bool scopes_use_ids(const struct scopes *scopes);
/* Before each batch of records. */
void scopes_next_batch(struct scopes *scopes);
void scopes_add_cgroup(struct scopes *scopes, uint64_t id, const char *path);
/* A new process has taken the number. */
void scopes_forget_process(struct scopes *scopes, int pid);

/* "cgroup:/path", or NULL if unknown; valid until the next call. `cgroup_id` may be 0. */
const char *scopes_find(struct scopes *scopes, const struct processes *processes, int pid,
			uint64_t cgroup_id);
