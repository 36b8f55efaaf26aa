/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface of a data source, and the collector that drives the table of them. */
#pragma once

#include "store/sampler.h"

struct collect_options {
	const char *root; /* the folder that holds proc/ and sys/; "" for the real ones */
	uint64_t interval_ns;
	const GPtrArray *cgroup_globs; /* --cgroup; NULL or empty keeps all */
	unsigned int cgroup_depth;     /* --cgroup-depth; deeper cgroups count in their ancestors */
	const GPtrArray *probes_off;   /* --disable-probe: globs of probe names; may be NULL */
	bool no_function_probes;       /* --no-function-probes */
	double budget;		       /* --budget as a share of one CPU; 0 times everything */
	uint64_t stall_threshold_ns;   /* --stall-threshold */
};

#define COLLECT_DEFAULTS                                                                           \
	{                                                                                          \
		.root = "", .interval_ns = NS_PER_S, .cgroup_depth = 4, .budget = 0.01,            \
		.stall_threshold_ns = 10 * NS_PER_MS,                                              \
	}

/* What the sources share. It outlives them. */
struct collector {
	struct collect_options options;
	struct sampler *sampler;
	struct cgroups
		*cgroups;    /* collect/cgroups.h; brought up to date before the sources sample */
	GPtrArray *probes;   /* struct probe_status, in the order of their first report */
	bool probes_changed; /* set by a report; the recorder clears it once it has stored them */
	void **states;	     /* one for each source */
	struct ebpf_context *ebpf; /* collect/probes/ebpf.h */
	bool ends_phase; /* set by the recorder for a sample that is the last of its phase */
};

struct source {
	const char *name;
	/* Its declarations, up to one without a name. "vmstat.*" stands for keys not listed. */
	const struct metric *metrics;
	/*
	 * May block. It reports each probe that it offers, working or not, and returns its state,
	 * or NULL if it has nothing to sample.
	 */
	void *(*open)(struct collector *collector);
	/* Puts its values. No disk I/O, no waiting on other processes, no steady-state allocation.
	 */
	void (*sample)(void *state);
	void (*close)(void *state);
};

/* Every source in sampling order, up to NULL. */
extern const struct source *const sources[];

/* Opens every source; one that fails shows in `probes`. The options' lists must outlive it. */
struct collector *collector_open(const struct collect_options *options, struct sampler *sampler);
void collector_sample(struct collector *collector);
void collector_free(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_free);

/* Copies a probe's status, in place of an earlier one of its name. From open() or sample(). */
void collector_report(struct collector *collector, const struct probe_status *probe);
/* NULL if there is no such probe. */
const struct probe_status *collector_probe(const struct collector *collector, const char *name);
/* Whether --disable-probe names it; if so, this reports it as off. */
bool collector_switched_off(struct collector *collector, const char *name);
