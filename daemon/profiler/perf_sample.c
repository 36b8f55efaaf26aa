// SPDX-License-Identifier: GPL-2.0-or-later
#include "profiler/perf_sample.h"

/* The registers that are asked for, by perf's numbers; and the DWARF number of each in turn. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
static const uint8_t dwarf_numbers[REGISTERS] = { 0, 3, 2,  1,	4,  5,	6,  7, 16,
						  8, 9, 10, 11, 12, 13, 14, 15 };
#define DWARF_NUMBER(i) dwarf_numbers[i]
#elif defined(__aarch64__)
#define SAMPLED_REGISTERS ((UINT64_C(1) << REGISTERS) - 1)
#define DWARF_NUMBER(i) (i)
#else
#define SAMPLED_REGISTERS 0
#define DWARF_NUMBER(i) (i)
#endif

void perf_sample_describe(struct perf_event_attr *attr, size_t stack_bytes, bool cgroup_ids)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN |
			    (cgroup_ids ? PERF_SAMPLE_CGROUP : 0);
	if (!SAMPLED_REGISTERS)
		return;
	/* The kernel copies with page faults off, and stops at a page that is not there. */
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = SAMPLED_REGISTERS;
	attr->sample_stack_user = (uint32_t)stack_bytes;
}

void ring_record_take(struct ring_record *record, void *to, size_t bytes)
{
	const size_t offset = record->at & (record->ring_bytes - 1);
	const size_t before_wrap = MIN(bytes, record->ring_bytes - offset);

	memcpy(to, record->data + offset, before_wrap);
	memcpy((char *)to + before_wrap, record->data, bytes - before_wrap);
	record->at += bytes;
}

static uint64_t take_word(struct ring_record *record)
{
	uint64_t word;

	ring_record_take(record, &word, sizeof(word));
	return word;
}

/* False if the thread has no registers that we can use. Leaves `stack` at the copy's start. */
static bool take_user(struct ring_record *record, struct thread_state *user,
		      struct ring_record *stack)
{
	const uint64_t abi = take_word(record);

	for (size_t i = 0; abi != PERF_SAMPLE_REGS_ABI_NONE && i < REGISTERS; i++)
		user->registers[DWARF_NUMBER(i)] = take_word(record);

	/* The room that was set aside, and after it how much of that was filled. */
	const uint64_t room = take_word(record);

	*stack = *record;
	record->at += room;
	user->stack_bytes = room ? take_word(record) : 0;
	return abi == PERF_SAMPLE_REGS_ABI_64;
}

size_t perf_sample_bytes(const struct perf_sample *sample)
{
	const struct thread_state *user = sample->thread.user;

	return sizeof(*sample) + sample->thread.length * sizeof(uint64_t) +
	       (user ? sizeof(*user) + user->stack_bytes : 0);
}

struct perf_sample *perf_sample_copy(struct ring_record record, bool cgroup_ids, bool with_stack)
{
	struct perf_sample head = {};
	struct thread_state user = {};
	struct ring_record chain, stack;

	ring_record_take(&record, &head, offsetof(struct perf_sample, cgroup_id));
	head.thread.length = take_word(&record);
	chain = record;
	record.at += head.thread.length * sizeof(uint64_t);
	if (SAMPLED_REGISTERS && take_user(&record, &user, &stack))
		head.thread.user = &user;
	if (!with_stack)
		user.stack_bytes = 0;

	struct perf_sample *sample = g_malloc(perf_sample_bytes(&head));
	uint64_t *addresses = (void *)(sample + 1);
	struct thread_state *state = (void *)(addresses + head.thread.length);

	head.cgroup_id = cgroup_ids ? take_word(&record) : 0;
	ring_record_take(&chain, addresses, head.thread.length * sizeof(uint64_t));
	head.thread.chain = addresses;
	if (head.thread.user) {
		ring_record_take(&stack, state + 1, user.stack_bytes);
		user.stack = state + 1;
		head.thread.user = memcpy(state, &user, sizeof(user));
	}
	*sample = head;
	return sample;
}
