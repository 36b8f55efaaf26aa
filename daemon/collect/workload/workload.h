/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows a run's workload, and keeps the account of its time. For the sampling thread. */
#pragma once

#include "collect/workload/plan.h"
#include "collect/workload/wait.h"

/* The collector's. Each function accepts NULL, which it is if the account is switched off. */
struct workload;

/* Right after a sample. The plan is copied. */
void workload_follow(struct workload *workload, const struct workload_plan *plan);
/* It stays loaded as long as the collector, and does nothing while no workload is followed. */
struct clock_program workload_clock_program(const struct workload *workload);
/* Without a sink, which all zero gives, no stacks are taken. The last one is not called again. */
void workload_set_sink(struct workload *workload, struct wait_sink sink);
