/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a workload's thread is to the benchmark, and how a stack's `role` says that. */
#pragma once

#include "base/base.h"
#include "threads.h"

/* How busy a thread is beside the others of its role. */
enum grade {
	GRADE_WORKER,
	GRADE_LIGHT, /* under half as busy as the typical worker, but no bystander */
	GRADE_BYSTANDER,
	GRADES
};

/* "server", "server.light" or "server.idle"; "" outside the workload. */
const char *role_name(enum role role, enum grade grade);
/* Any other text gives ROLE_NEIGHBOUR. */
enum role role_named(const char *name, enum grade *grade);

struct graded_thread {
	double cpu_ns;
	double wall_ns;
	enum grade *grade;
};

/*
 * Sets the grades of an array of those, and reorders it. Bystanders are the least busy threads that
 * together take at most a tenth of the CPU time, and are each under half as busy as the thread in
 * which the median instant of CPU time lies.
 */
void roles_grade(GArray *threads);
