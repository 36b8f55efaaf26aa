// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/fault_methods.h"

#include "collect/cgroup/cgroups.h"
#include "collect/environment/counters.h"
#include "fault.skel.h"

enum {
	BY_TRACEPOINTS,
	BY_FUNCTIONS,
	BY_PERF_EVENTS,
	METHODS
};

/* Tracepoints are cheaper to attach for each window, but only fentry sees every fault begin. */
static size_t method_of_rank(const struct ebpf_context *ebpf, size_t rank)
{
	static const size_t without_windows[] = { BY_FUNCTIONS, BY_TRACEPOINTS, BY_PERF_EVENTS };

	return ebpf->collector->options.budget > 0 ? rank : without_windows[rank];
}

static struct probe *open_all(struct ebpf_context *ebpf)
{
	struct method ranked[METHODS + 1] = {};
	const struct method methods[METHODS] = {
		[BY_TRACEPOINTS] = {
			"tracepoint", "signalled", "memcg_event ~kernel_fault user_fault",
			"faults that the kernel takes for a process (MAP_POPULATE, mlock) are "
			"counted but not timed",
			cgroups_version(ebpf->collector->cgroups) ? NULL : "there are no memory cgroups",
		},
		[BY_FUNCTIONS] = { "fentry", NULL, "handler_exit handler_enter" },
		[BY_PERF_EVENTS] = {
			"perf_event", "signalled", "perf_minor perf_major perf_fault",
			"misses faults that the kernel takes for a process (MAP_POPULATE, mlock)",
		},
	};

	for (size_t rank = 0; rank < METHODS; rank++)
		ranked[rank] = methods[method_of_rank(ebpf, rank)];
	return probe_open(ebpf, "fault", fault_bpf__elf_bytes, ranked);
}

/* The programs that tell a fault's kind depend on the method by which `all` times it. */
static struct probe *open_kinds(struct ebpf_context *ebpf, const struct probe *all)
{
	static const char shmem_limit[] =
		"swapped shared memory that is still in the swap cache counts as shmem";
	/* Until Linux 5.14 this function took a struct by value, and so could not be probed. */
	const bool misses_reuse = kernel_argument_count(ebpf->types, "do_huge_pmd_wp_page") > 1;
	const char *reuse_limit =
		misses_reuse ? "a write that reuses a huge page after a fork has no kind" : NULL;
	g_autofree char *rare = g_strconcat(
		"?swap_in ?huge_page ?numa_hint ",
		kernel_has(ebpf->types, BTF_KIND_FUNC, "swap_cache_get_folio") ? "swap_lookup"
									       : "?swap_cache_left",
		misses_reuse ? "" : " ?protected_huge", NULL);
	const struct method by_method[METHODS][3] = {
		[BY_TRACEPOINTS] = { { "tracepoint", NULL, "rss_changed ~file_read ~swap_freed",
				       cgroups_version(ebpf->collector->cgroups) == 1 ? shmem_limit
										      : NULL } },
		/* Where both exist, page_add_new_anon_rmap() is a wrapper that faults pass by. */
		[BY_FUNCTIONS] = { { "fentry", rare, "protected_page new_anon_folio", reuse_limit },
				   { "fentry", rare, "protected_page new_anon_page",
				     reuse_limit } },
		[BY_PERF_EVENTS] = { { "tracepoint", NULL,
				       "file_read rss_changed page_allocated user_protection "
				       "kernel_protection",
				       shmem_limit } },
	};
	static const struct method none[] = { { "none", .unfit = "needs the probe fault" }, {} };

	return probe_open(ebpf, "fault_kinds", fault_bpf__elf_bytes,
			  all ? by_method[method_of_rank(ebpf, probe_method(all))] : none);
}

struct fault_probes fault_probes_open(struct ebpf_context *ebpf)
{
	struct probe *all = open_all(ebpf);

	return (struct fault_probes){ all, open_kinds(ebpf, all),
				      pgfault_counts_attempts(ebpf->collector->options.root) };
}

static double missed_by_kinds(const struct fault_probes *probes, const char *const *globs)
{
	uint64_t missed = 0;

	for (; probes->kinds && *globs; globs++)
		missed += probe_missed_hooks(probes->kinds, *globs);
	return (double)missed;
}

struct skipped_hooks fault_probes_skipped(const struct fault_probes *probes)
{
	/* Each program that open_kinds() names is in one of these. */
	static const char *const naming[] = { "rss_changed", "new_anon_*", NULL };
	static const char *const refining[] = { "protected_page", "*_protection", "page_allocated",
						"file_read",	  "swap_freed",	  NULL };
	static const char *const steady[] = {
		"protected_huge", "swap_in",   "swap_lookup", "swap_cache_left",
		"huge_page",	  "numa_hint", NULL
	};

	return (struct skipped_hooks){ (double)probe_missed_hooks(probes->all, NULL),
				       missed_by_kinds(probes, naming),
				       missed_by_kinds(probes, refining),
				       missed_by_kinds(probes, steady) };
}
