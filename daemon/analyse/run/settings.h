/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few parts of an environment that readers ask for first, under names for people. */
#pragma once

#include "base/base.h"

enum settings_kind {
	SETTINGS_HARDWARE,
	SETTINGS_SOFTWARE
};

/* Appends a pair for each such setting that the environment has. */
void settings_add(GPtrArray *pairs, enum settings_kind kind, const GPtrArray *environment);
