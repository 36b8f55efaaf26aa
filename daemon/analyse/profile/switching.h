/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder attaches and detaches sampled probes. That work must not pass for the machine's. */
#pragma once

#include "store/profile.h"

#define FUNCTION_SWITCHING "[recorder: switching probes]"

/*
 * If the profile has stacks of that work, each of those becomes the one kernel frame
 * FUNCTION_SWITCHING, as by profile_shorten_stacks().
 */
void profile_fold_switching(struct profile *profile);
