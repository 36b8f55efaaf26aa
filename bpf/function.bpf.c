// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts and times the calls of one function that the user chose. It may be called anywhere, so
 * these programs wait for nothing, and know a call by the place of its arguments on the stack. That
 * is the same at its entry and its return, and differs between tasks, interrupts and nested calls.
 */
#include "budget.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, CALL_SETS);
	__type(key, uint32_t);
	__type(value, struct call_set);
} calls SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, CALL_SETS);
	__type(key, uint32_t);
	__type(value, uint32_t[CALL_WAYS]);
} call_guards SEC(".maps");

/* libbpf rounds it up to a page. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
} own_wakeups SEC(".maps");

static __always_inline enum probe_group own_group(void)
{
	return GROUP_FIRST_FUNCTION + settings.function;
}

static __always_inline uint64_t frame_of(const uint64_t *args)
{
	return peek((uint64_t)&args) << GATE_BITS;
}

static __always_inline uint32_t call_set_of(uint64_t frame)
{
	return hash_in(0, frame) % CALL_SETS;
}

static __always_inline struct call *find_call(struct call_set *set, uint64_t frame)
{
	for (uint32_t way = 0; way < CALL_WAYS; way++)
		if ((set->calls[way].frame_and_gate & ~GATE_MASK) == frame &&
		    set->calls[way].start_ns)
			return &set->calls[way];
	return NULL;
}

static __always_inline void free_call(struct call *call)
{
	call->frame_and_gate = 0;
	PUBLISH(call->start_ns, 0);
}

static __always_inline void lose_time(enum loss loss)
{
	struct shared *state = element(&shared, 0);

	lose(loss);
	if (state)
		ATOMIC_ADD(state->untimed_calls[settings.function % FUNCTIONS_MAX], 1);
}

/* The oldest call of a full set gives way: most likely its return was missed. */
static __always_inline void start_call(struct call_set *set, uint32_t *guards,
				       uint64_t frame_and_gate)
{
	const uint64_t now_ns = bpf_ktime_get_boot_ns();
	struct call *oldest = set->calls;

	for (uint32_t way = 0; way < CALL_WAYS; way++) {
		struct call *call = &set->calls[way];

		if (!call->start_ns && replace(&call->start_ns, 0, now_ns, &guards[way])) {
			call->frame_and_gate = frame_and_gate;
			return;
		}
		if (call->start_ns < oldest->start_ns)
			oldest = call;
	}
	lose_time(LOST_TIMER);
	*oldest = (struct call){ now_ns, frame_and_gate };
}

static __always_inline struct sums *sums_behind(enum gate gate)
{
	const struct place place = { task_memcg_id(current_task()), ALL_NODES,
				     FIRST_FUNCTION + settings.function, replicate_of(gate) };

	return sums_for(place, NULL, 0, true);
}

SEC("fentry/" CHOSEN_FUNCTION)
int call_enter(const uint64_t *args)
{
	const enum gate gate = gate_of(own_group());
	const uint64_t frame = frame_of(args);
	struct call_set *set = element(&calls, call_set_of(frame));
	uint32_t *guards = element(&call_guards, call_set_of(frame));
	struct call *unended = set ? find_call(set, frame) : NULL;

	charge_and_wake(own_group(), &own_wakeups,
			2 * COST_HOOK_NS + (gate == GATE_CLOSED ? 0 : 2 * COST_AGGREGATE_NS));
	if (unended) {
		free_call(unended);
		lose_time(LOST_END);
	}
	if (gate == GATE_CLOSED || !set || !guards)
		return 0;
	add(sums_behind(gate), VALUE_COUNT, 1);
	start_call(set, guards, frame | gate);
	return 0;
}

SEC("fexit/" CHOSEN_FUNCTION)
int call_exit(const uint64_t *args)
{
	const uint64_t now_ns = bpf_ktime_get_boot_ns(), frame = frame_of(args);
	struct call_set *set = element(&calls, call_set_of(frame));
	struct call *call = set ? find_call(set, frame) : NULL;

	if (!call)
		return 0;

	const struct call ended = *call;

	free_call(call);
	/* The governor may have given it up just now. */
	if (!ended.start_ns)
		return 0;

	struct sums *sums = sums_behind(ended.frame_and_gate & GATE_MASK);

	if (add_length(sums, now_ns - ended.start_ns))
		add(sums, VALUE_NS, now_ns - ended.start_ns);
	return 0;
}
