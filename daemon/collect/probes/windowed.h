/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The series of sampled events that the kernel keeps no count of, so that windows are scaled by
 * time. */
#pragma once

#include "collect/probes/probe.h"
#include "collect/probes/rollup.h"
#include "collect/probes/window_log.h"

struct windowed;

/*
 * For one family, whose metrics are a count and perhaps a time, and have a coverage group of their
 * own. The collector owns it, and `metrics` must outlive that.
 */
struct windowed *windowed_new(struct ebpf_context *ebpf, const struct metric *metrics,
			      const struct family_metrics *family);

/* What a sample may lack, beside what the windows stand for. */
struct windowed_lack {
	double skipped;	    /* events whose program the kernel skipped, as seen */
	double untimed;	    /* events that were counted, and whose ends were missed */
	double if_none;	    /* events that there may have been, if the windows saw none */
	double given_up_ns; /* how long events had lasted whose ends were not awaited */
};

void windowed_sample(struct windowed *windowed, const struct window_log *log,
		     struct windowed_lack lack);

struct governor;
/* Adds the step for a family that has a probe and a governor to itself. `untimed` may be NULL. */
void windowed_follow(struct windowed *windowed, const struct probe *probe,
		     struct governor *governor, uint64_t *untimed);
