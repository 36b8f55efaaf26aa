// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets test_aggregates.c play the kernel: each program is one event, with one argument. */
#include "timer.h"

SHARED_RING(oom_events);

SEC("raw_tp")
int wait_for(const uint64_t *args)
{
	add_event(sums_for((struct place){ 0, ALL_NODES, LOCK_WAIT }, NULL, 0, true), args[0]);
	return 0;
}

SEC("raw_tp")
int wait_in_cgroup(const uint64_t *args)
{
	add_event(sums_for((struct place){ args[0], 1, LOCK_WAIT }, NULL, 0, false), 1000);
	return 0;
}

SEC("raw_tp")
int wait_with_label(const uint64_t *args)
{
	const uint64_t label = args[0];

	add_event(sums_for((struct place){ 0, ALL_NODES, LOCK_WAIT }, &label, 1, false), 1000);
	return 0;
}

SEC("raw_tp")
int start_wait(const uint64_t *args)
{
	timer_start(&(struct timer){ .place = { 0, ALL_NODES, LOCK_WAIT } });
	return 0;
}

SEC("raw_tp")
int end_wait(const uint64_t *args)
{
	struct ended ended;

	return timer_stop(LOCK_WAIT, &ended) ? (int)ended.ns : 0;
}

SEC("raw_tp")
int kill(const uint64_t *args)
{
	struct oom_event event = { 0, args[0], args[0], 1ULL << 32, INT32_MAX, 1, "hog" };

	return (int)bpf_ringbuf_output(&oom_events, &event, sizeof(event), 0);
}
