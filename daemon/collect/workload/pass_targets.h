/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that a pass over the workload's waits must visit, where that is cheaper than
 * visiting every thread of the machine: the known members, and all that were born since the last
 * reading.
 */
#pragma once

#include "collect/source.h"
#include "collect/workload/thread_table.h"

struct pass_targets;

/* The collector owns it. */
struct pass_targets *pass_targets_new(struct collector *collector);
/* Just before all threads are read. */
void pass_targets_note_reading(struct pass_targets *targets);
/* Fills a set of process ids. False if every thread had better be visited. */
bool pass_targets_list(struct pass_targets *targets, const struct thread_table *table,
		       GHashTable *pids);
