/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU profiler. On a thread of its own it reads samples (perf_rings.h), unwinds their stacks
 * (unwind.h) and names the frames (naming.h). A cut ends one profile and begins the next.
 */
#pragma once

#include "collect/source.h"
#include "collect/workload/wait.h"
#include "store/profile.h"

#define PROFILE_PROBE_NAME "profile"
/* In that probe's method. Without it, a run's stacks follow frame pointers alone. */
#define PROFILE_UNWINDING "unwinding"

enum {
	PROFILE_DEFAULT_HZ = 49,
	PROFILE_MAX_HZ = 10000,
	PROFILE_MAX_STACK_KIB = 60, /* the kernel's records hold 64 KiB */
	PROFILE_CUT_SECONDS = 20,   /* a crash loses up to this; cutting sooner takes more space */
};

/*
 * Gets the samples between two cuts, on the worker thread, and owns both profiles; `waits` is NULL
 * if there was no workload. They began at
 * `start_clock_ns`, by clock_ns(). Samples are lost, and counted, while the sink blocks.
 */
typedef void profile_sink(struct profile *profile, struct profile *waits, uint64_t start_clock_ns,
			  void *cookie, void *context);

struct profiler_options {
	unsigned int hz;	   /* 0 for off */
	unsigned int stack_kib;	   /* copied with each sample; 0 for what the buffers allow */
	unsigned int cgroup_depth; /* deeper cgroups count in their ancestor at this depth */
	/*
	 * If the whole machine may not be profiled, settle for the user code of the processes that
	 * this one starts from now on. 0 for none.
	 */
	int children_of;
	struct clock_program clock_program; /* to run in the samples' interrupts, if it can */
	profile_sink *sink;
	void *context;
};

struct profiler;

/*
 * Starts sampling, and never fails: profiler_status() says how it went. It needs three descriptors
 * for each CPU, so raise the limit first. The worker blocks all signals.
 */
struct profiler *profiler_open(const struct profiler_options *options);
/* The probe named PROFILE_PROBE_NAME. It doesn't change, and lives as long as the profiler. */
const struct probe_status *profiler_status(const struct profiler *profiler);
/*
 * Ends the current profile now, without blocking. If it returns true, the sink is called exactly
 * once with `cookie`, in the order of the cuts. False means that the profiler is not sampling.
 */
bool profiler_cut(struct profiler *profiler, void *cookie);
/* For the account. Its functions are NULL unless the profiler is sampling. */
struct wait_sink profiler_wait_sink(struct profiler *profiler);
/* Delivers the cuts that are pending, drops the samples after the last, and stops. Accepts NULL. */
void profiler_free(struct profiler *profiler);
DEFINE_CLEANUP(struct profiler *, profiler_free);
