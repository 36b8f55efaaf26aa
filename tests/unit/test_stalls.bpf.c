// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets test_stalls.c play the kernel. The stalls are of node reclaim, which few machines have. */
#include "stall.h"

/* With the witness. */
SEC("raw_tp")
int begin(const uint64_t *args)
{
	return stall_begin(STALL_NODE, &(struct timer){ .place = { 0, ALL_NODES, STALL_NODE },
							.witness = args[0] });
}

/* Returns the length in microseconds. */
SEC("raw_tp")
int end(const uint64_t *args)
{
	struct ended stall;

	if (!timer_stop(STALL_NODE, &stall))
		return 0;
	report_stall((void *)args, STALL_NODE, &stall, 0);
	return (int)(stall.ns / 1000);
}

static __always_inline int report(const uint64_t *args, enum family family, uint64_t cgroup,
				  uint64_t ns, uint32_t order)
{
	const struct ended stall = {
		.timer = { .place = { cgroup }, .task = bpf_get_current_task() },
		.ns = ns,
	};

	report_stall((void *)args, family, &stall, order);
	return 0;
}

SEC("raw_tp")
int stall_for(const uint64_t *args)
{
	return report(args, STALL_NODE, 0, args[0], 0);
}

SEC("raw_tp")
int sleep_for(const uint64_t *args)
{
	return report(args, STALL_HIGH, 0, args[0], NO_ORDER);
}

SEC("raw_tp")
int stall_in(const uint64_t *args)
{
	return report(args, STALL_MEMCG, args[0], (1ULL << 53) + 1, 9);
}
