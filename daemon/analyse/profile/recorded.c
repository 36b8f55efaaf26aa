// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/recorded.h"

#include "analyse/profile/probe_frames.h"
#include "analyse/profile/switching.h"
#include "profiler/profiler.h"
#include "store/facts.h"

int profile_fold_own_work(struct store *store, const struct run *run, struct profile *profile)
{
	enum profile_origin origin = ORIGIN_IMPORTED;
	g_autoptr(GArray) probes = NULL;

	TRY(store_probes(store, run, &probes));
	for_each_value(const struct probe_status, probe, probes)
		if (streq(probe->name, PROFILE_PROBE_NAME) && probe->method)
			origin = strstr(probe->method, PROFILE_UNWINDING) ? ORIGIN_UNWOUND
									  : ORIGIN_FRAME_POINTERS;
	profile_fold_switching(profile);
	profile_fold_probes(profile);
	return (int)origin;
}
