/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a recorder is set up. */
#pragma once

#include <sys/types.h>

#include "collect/source.h"
#include "profiler/profiler.h"
#include "store/prune.h"

#define INTERVAL_LEAST_NS (10 * NS_PER_MS)
#define INTERVAL_MOST_NS (3600 * NS_PER_S)
#define DAY_NS (86400 * NS_PER_S)

/* What it points to must outlive the recorder. */
struct record_options {
	struct collect_options collect;
	unsigned int profile_hz;
	unsigned int profile_stack_kib; /* 0 for what the buffers allow */
	unsigned int buffer_mib;
	uint64_t keep_idle_ns;		  /* 0 for ever */
	const char *prometheus_file;	  /* or NULL */
	const GPtrArray *required_probes; /* globs, or NULL */

	const char *db;
	enum store_mode store_mode;
	const char *socket;    /* NULL for none */
	bool socket_optional;  /* go on without it if it can't be made */
	const char *name;      /* of a run to start at once, or NULL */
	const GPtrArray *tags; /* for every run, or NULL */
	GPtrArray *workload;   /* globs for every run, or NULL */
	uint64_t duration_ns;  /* 0 for no end */
	bool supervised;       /* a service manager will start it again */
	pid_t serves;	       /* the `run` that it works for, with no idle runs; else 0 */
};

#define RECORD_DEFAULTS                                                                            \
	{                                                                                          \
		.collect = COLLECT_DEFAULTS, .profile_hz = PROFILE_DEFAULT_HZ, .buffer_mib = 16,   \
		.keep_idle_ns = KEEP_IDLE_DEFAULT_NS, .store_mode = STORE_RECORD,                  \
	}

/* New pairs of each recording flag's name and value, written so that equal settings are equal. */
GPtrArray *record_settings(const struct record_options *options);
/* The profiler's options, without a sink. */
struct profiler_options record_profiler_options(const struct record_options *options);
/* Adds the version and the settings that shape the data to a run's environment. */
void record_environment(const struct record_options *options, GPtrArray *pairs);
