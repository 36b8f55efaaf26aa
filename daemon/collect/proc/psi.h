/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pressure files, which the system and each v2 cgroup have. */
#pragma once

#include "collect/keys.h"
#include "store/sampler.h"

enum pressure_resource {
	PRESSURE_MEMORY,
	PRESSURE_IO,
	PRESSURE_CPU,
	PRESSURE_IRQ,
	PRESSURE_RESOURCES
};

/* The series of one file. Set the first three fields, and zero the rest. */
struct pressure {
	struct sampler *sampler;
	enum pressure_resource resource;
	const char *scope;
	struct track *tracks[PRESSURE_SHARES];
};

/* A NULL text is a failed read. `from_zero` says that the totals started within this sample. */
void pressure_put(struct pressure *pressure, const char *text, bool from_zero);
void pressure_clear(struct pressure *pressure);
