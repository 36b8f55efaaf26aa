/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recorder's running totals, as a file for node_exporter's textfile collector. */
#pragma once

#include "store/sampler.h"

struct prometheus;

enum {
	PROMETHEUS_MAX_CGROUPS = 100 /* that have series at one time */
};

/* Writes the file once, so a bad path fails here, and starts the thread that rewrites it. */
int prometheus_open(const char *path, struct prometheus **prometheus);
/*
 * Adds the sampler's latest tick to the totals. Call it on the sampling thread after every
 * sampler_finish(), the first too, with the names of the run and phase that are current from then
 * on. It does no I/O and never waits for any. Accepts NULL.
 */
void prometheus_sample(struct prometheus *prometheus, const struct sampler *sampler,
		       const char *run, const char *phase);
/* Writes the last totals, and leaves the file saying that nothing records. Accepts NULL. */
void prometheus_free(struct prometheus *prometheus);
DEFINE_CLEANUP(struct prometheus *, prometheus_free);
/* Adds a value of the system that has come after its sample. Accepts NULL. */
void prometheus_add_late(struct prometheus *prometheus, const struct metric *metric, double value);
