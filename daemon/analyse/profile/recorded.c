// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/recorded.h"

#include "analyse/profile/probe_frames.h"
#include "analyse/profile/switching.h"
#include "analyse/run/probes.h"
#include "profiler/profiler.h"

int profile_fold_own_work(struct store *store, const struct run *run, struct profile *profile)
{
	enum profile_origin origin = ORIGIN_IMPORTED;
	struct probe_status probe;

	TRY(probe_status_read(store, run, PROFILE_PROBE_NAME, &probe));
	if (probe.method)
		origin = strstr(probe.method, PROFILE_UNWINDING) ? ORIGIN_UNWOUND
								 : ORIGIN_FRAME_POINTERS;
	profile_fold_switching(profile);
	profile_fold_probes(profile);
	return (int)origin;
}
