/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The results of tools such as dd in a log. They make runs only if nothing else in it does. */
#pragma once

#include "import/format.h"

struct tool_figure {
	struct result result;
	const char *tags; /* "KEY\nVALUE\n" for each, or NULL */
	struct file_position position;
};

/* Adds to an array of struct tool_figure. `tags` may be NULL. */
int tool_runs_hold(struct import *import, GArray *figures, const struct result *result,
		   const GPtrArray *tags, struct file_position position);
/* A result that a run has already, or one with other tags, begins the next run. */
int tool_runs_add(struct import *import, const GArray *figures);
