/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The interface of a data source, and the collector that drives the table of them. */
#pragma once

#include "collect/probe_list.h"
#include "store/sampler.h"

struct collect_options {
	const char *root; /* the folder that holds proc/ and sys/; "" for the real ones */
	uint64_t interval_ns;
	const GPtrArray *cgroup_globs; /* --cgroup; NULL or empty keeps all */
	unsigned int cgroup_depth;     /* --cgroup-depth; deeper cgroups count in their ancestors */
	const GPtrArray *probes_off;   /* --disable-probe: globs of probe names; may be NULL */
	GPtrArray *functions;	       /* --time-function; may be NULL */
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
	struct cgroups *cgroups; /* brought up to date before each sample */
	struct ebpf_context *ebpf;
	struct workload *workload;
	GPtrArray *probes;   /* a probe list, in the order of first reports */
	GString *buffer;     /* the text of the file that was read last */
	GString *detail;     /* of the event that is being written */
	GArray *steps;	     /* what is called for each sample */
	GArray *last_steps;  /* and what after those */
	GArray *releases;    /* what is called at the end */
	const char *refusal; /* why a source found the options wrong, or NULL */
	bool probes_changed; /* set by a report; the recorder clears it once it has stored them */
	bool ends_phase;     /* set by the recorder for a sample that is the last of its phase */
};

struct source {
	const char *name;
	/* Its declarations, up to one without a name. "vmstat.*" stands for keys not listed. */
	const struct metric *metrics;
	/*
	 * Reports each probe that it offers, working or not, and adds its steps. It may block. NULL
	 * if others put its series.
	 */
	void (*open)(struct collector *collector);
};

/* Every source in sampling order, up to NULL. */
extern const struct source *const sources[];

/*
 * Opens the sources of a list such as that; one that fails shows in `probes`. The options' lists
 * and the sampler must outlive the collector, and the sampler is of no use after it.
 */
struct collector *collector_open(const struct source *const *list,
				 const struct collect_options *options, struct sampler *sampler);
void collector_sample(struct collector *collector);
void collector_free(struct collector *collector);
DEFINE_CLEANUP(struct collector *, collector_free);

/*
 * Has `step` called for each sample, after those added before it, to put values. No disk I/O, no
 * waiting on other processes, no steady-state allocation.
 */
void collector_add_step(struct collector *collector, void (*step)(void *), void *state);
/* The same for a step that sums up after all of those. */
void collector_add_last_step(struct collector *collector, void (*step)(void *), void *state);
/* Each returns the object, and has it released with the collector, before those given earlier. */
void *collector_own(struct collector *collector, void *object, void (*release)(void *));
GHashTable *collector_own_table(struct collector *collector, GHashTable *table);
/* Zeroed memory that lasts as long as the collector. */
#define COLLECTOR_NEW(collector, type) ((type *)collector_own(collector, NEW(type, 1), g_free))

/* Starts the JSON object of an event's detail. Add its members, and then end the event. */
GString *collector_event_begin(struct collector *collector);
/* Adds the event, with that detail, to the sample at hand. */
void collector_event_end(struct collector *collector, struct event event);
/* A `lost` event, unless the count is 0. */
void collector_event_lost(struct collector *collector, const char *what, uint64_t count);

/* Copies a probe's status, in place of an earlier one of its name. From open() or a step. */
void collector_report(struct collector *collector, const struct probe_status *probe);
/* Whether --disable-probe names it; if so, this reports it as off. */
bool collector_switched_off(struct collector *collector, const char *name);
