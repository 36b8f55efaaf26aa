/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all eBPF probes share: their maps, and what is known of the kernel. */
#pragma once

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "collect/source.h"
#include "probes.h"

enum shared_map {
	MAP_STATE,
	MAP_CPUS,
	MAP_AGGREGATE_TAGS,
	MAP_AGGREGATES,
	MAP_TIMER_TAGS,
	MAP_TIMERS,
	MAP_FAULT_SLOTS,
	MAP_LOCK_WAITS,
	MAP_MMAP_WAITS,
	MAP_GENERATIONS,
	MAP_WAKEUPS,
	MAP_STALL_EVENTS,
	MAP_OOM_EVENTS,
	SHARED_MAPS
};

struct map {
	const char *name;
	int fd;
	uint32_t entries;
	size_t bytes;
	void *memory; /* of an array, once ebpf_memory() has been asked for it */
};

/* ebpf_source opens before the sources of probes, and puts this in the collector. */
struct ebpf_context {
	struct collector *collector;
	char *unusable;		    /* why no probe can work, or NULL; if set, the rest is empty */
	const char *no_functions;   /* why fentry and fexit can't be used, or NULL */
	bool has_function_probes;   /* one has been attached */
	struct kernel_types *types; /* for a source's open(); freed at the first sample */
	struct settings settings;
	struct map maps[SHARED_MAPS];
	struct shared *shared;
	struct cpu_state *cpus;
	unsigned int cpu_count; /* possible CPUs */
	struct cgroup_lookup *cgroup_lookup;
	double budget_taken; /* the parts that governors have so far */
	uint64_t switch_ns;  /* CPU time of attaching and detaching; governors add atomically */

	struct probe *lookups; /* the programs of lookups.bpf.c */
	struct probe *timers;  /* and of timers.bpf.c */
	GPtrArray *probes;     /* all that are loaded */
	uint64_t missed_hooks; /* their total, as of misses_read_ns */
	uint64_t misses_read_ns;
	bool kernel_names_addresses;
	GHashTable *symbols; /* names by address */
	struct track *cost;
	struct track *lost[LOSSES + 1]; /* the last is their sum */
};

/* For memory that programs or other threads change. */
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define TAKE(place) (LOAD(place) ? __atomic_exchange_n(&(place), 0, __ATOMIC_ACQ_REL) : 0)

/* A shared array, mapped on first use so that an unused one takes no resident memory; or NULL. */
void *ebpf_memory(struct ebpf_context *ebpf, enum shared_map map);

/* Counts a loss that the daemon has found, as a program would. */
void ebpf_lose(const struct ebpf_context *ebpf, enum loss loss);

/* Why programs can't recognise an lruvec by its address on this machine, or NULL. */
const char *ebpf_why_no_lruvecs(const struct ebpf_context *ebpf);

/* The kernel function at an address, or the address in hex. It lives as long as the context. */
const char *ebpf_symbol(struct ebpf_context *ebpf, uint64_t address);
