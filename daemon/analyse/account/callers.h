/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the program's function that best tells a change in its waits from the rest of them. */
#pragma once

#include "analyse/account/steps.h"

/* A change that is to be named. */
struct site_change {
	const GPtrArray *sites;	  /* those that it may be at */
	const GPtrArray *context; /* and all that a function should rather not lead to */
	bool has_two_sides;	  /* else all of a site's time is the change */
};

double site_size(const struct site *site, bool has_two_sides);
/* Whether it is more than the way in which any program asks the kernel for something. */
bool frame_is_programs(const struct frame *frame);
bool site_has_frame(const struct site *site, const struct frame *frame);

/*
 * NULL if no site has a frame of the program's. Sets `size` to the change that it was chosen for.
 */
const struct frame *callers_choose(const struct site_change *change, double *size);
/*
 * The innermost function that has most of each of several changes, which all have the sign of
 * `direction`, and leads to little else; or NULL.
 */
const struct frame *callers_in_common(const struct site_change *changes, size_t count,
				      double direction);
