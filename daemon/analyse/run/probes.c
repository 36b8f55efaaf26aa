// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/probes.h"

int probe_status_read(struct store *store, const struct run *run, const char *name,
		      struct probe_status *status)
{
	g_autoptr(GArray) probes = NULL;

	*status = (struct probe_status){ .state = PROBE_UNAVAILABLE };
	TRY(store_probes(store, run, &probes));
	for_each_value(const struct probe_status, probe, probes)
		if (streq(probe->name, name))
			*status = *probe;
	return 0;
}
