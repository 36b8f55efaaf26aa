// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/source.h"

extern const struct source vmstat_source;
extern const struct source ebpf_source;
extern const struct source fault_source;
extern const struct source reclaim_source;
extern const struct source lru_lock_source;
extern const struct source mmap_lock_source;
extern const struct source functions_source;
extern const struct source mglru_source;
extern const struct source oom_source;
extern const struct source meminfo_source;
extern const struct source psi_source;
extern const struct source cpu_source;
extern const struct source disk_source;
extern const struct source node_source;
extern const struct source mthp_source;
extern const struct source zswap_source;
extern const struct source zram_source;
extern const struct source zones_source;
extern const struct source user_source;
extern const struct source memcg_source;
extern const struct source limits_source;
extern const struct source workload_source;
extern const struct source margins_source;
extern const struct source self_source;

/*
 * ebpf comes before all probes, mglru before reclaim, vmstat and memcg before limits, and cpu
 * before workload. fault comes after vmstat, memcg and zram, and after all others that take of the
 * budget.
 */
const struct source *const sources[] = {
	&vmstat_source,	   &ebpf_source,      &mglru_source,	&reclaim_source, &lru_lock_source,
	&mmap_lock_source, &functions_source, &oom_source,	&meminfo_source, &psi_source,
	&cpu_source,	   &disk_source,      &node_source,	&memcg_source,	 &limits_source,
	&zram_source,	   &fault_source,     &workload_source, &mthp_source,	 &zswap_source,
	&zones_source,	   &user_source,      &margins_source,	&self_source,	 NULL,
};
