/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows from how a run's profile was taken. */
#pragma once

#include "store/profile.h"

enum profile_origin {
	ORIGIN_IMPORTED,
	ORIGIN_FRAME_POINTERS, /* recorded by a release that had no unwinder */
	ORIGIN_UNWOUND,
	ORIGINS
};

/*
 * Gives the recorder's own work in a run's profile labelled frames, if it has any. Returns the
 * profile's origin. For any thread.
 */
int profile_fold_own_work(struct store *store, const struct run *run, struct profile *profile);
