// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/stack_table.h"

enum {
	LEAST_SLOTS = 16,
	QUEUE_SAMPLES = 32,
	MOST_BLOCK_BYTES = 64 * 1024,
};

struct stack_slot {
	struct stack *stack; /* NULL if it is free */
	uint64_t hash;
};

struct queued_sample {
	struct stack key;
	uint64_t hash;
	unsigned int *index;
};

struct sample_queue {
	unsigned int count;
	unsigned int frame_count;
	struct queued_sample samples[QUEUE_SAMPLES];
	const struct frame *frames[STACK_MAX_DEPTH];
};

struct stack_table {
	GPtrArray *stacks;
	/* Open addressing, at most half full: a comparison looks up millions of stacks. */
	struct stack_slot *slots;
	size_t slot_count; /* a power of two */
	/* Stacks lie side by side in these, as the CPU's caches then hold more of them. */
	GPtrArray *blocks;
	char *room;
	size_t room_bytes;
	struct sample_queue *queue; /* NULL until it is needed */
};

struct stack_table *stack_table_new(GPtrArray *stacks)
{
	struct stack_table *table = NEW(struct stack_table, 1);

	*table = (struct stack_table){ stacks, NEW(struct stack_slot, LEAST_SLOTS), LEAST_SLOTS,
				       g_ptr_array_new_with_free_func(g_free) };
	return table;
}

void stack_table_free(struct stack_table *table)
{
	g_free(table->slots);
	g_free(table->queue);
	g_ptr_array_unref(table->blocks);
	g_free(table);
}

static uint64_t stack_hash(const struct stack *stack)
{
	uint64_t hash = (uintptr_t)stack->comm * 31 + (uintptr_t)stack->scope;

	for (unsigned int i = 0; i < stack->depth; i++)
		hash = (hash << 13 | hash >> 51) + (uintptr_t)stack->frames[i];
	return hash_mixed(hash);
}

static bool stack_equal(const struct stack *a, const struct stack *b)
{
	return a->depth == b->depth && a->comm == b->comm && a->scope == b->scope &&
	       a->cause == b->cause && a->role == b->role &&
	       !memcmp(a->frames, b->frames, a->depth * sizeof(void *));
}

static struct stack_slot *slot_at(const struct stack_table *table, size_t at)
{
	return &table->slots[at & (table->slot_count - 1)];
}

/* The slot that has an equal stack, or else the free one for it, with its hash set. */
static struct stack_slot *find_slot(const struct stack_table *table, const struct stack *key,
				    uint64_t hash)
{
	for (size_t at = hash;; at++) {
		struct stack_slot *slot = slot_at(table, at);

		if (!slot->stack)
			slot->hash = hash;
		if (!slot->stack || (slot->hash == hash && stack_equal(slot->stack, key)))
			return slot;
	}
}

static void double_slots(struct stack_table *table)
{
	g_autofree struct stack_slot *old = table->slots;
	const size_t count = table->slot_count;

	table->slot_count *= 2;
	table->slots = NEW(struct stack_slot, table->slot_count);
	for (const struct stack_slot *slot = old; slot < old + count; slot++) {
		size_t at = slot->hash;

		if (!slot->stack)
			continue;
		while (slot_at(table, at)->stack)
			at++;
		*slot_at(table, at) = *slot;
	}
}

static void *take_room(struct stack_table *table, size_t bytes)
{
	if (bytes > table->room_bytes) {
		table->room_bytes =
			MAX(bytes, MIN(table->slot_count * sizeof(struct stack), MOST_BLOCK_BYTES));
		table->room = g_malloc(table->room_bytes);
		g_ptr_array_add(table->blocks, table->room);
	}
	table->room_bytes -= bytes;
	table->room += bytes;
	return table->room - bytes;
}

static struct stack *find_or_add_stack(struct stack_table *table, const struct stack *key,
				       uint64_t hash)
{
	struct stack_slot *slot = find_slot(table, key, hash);
	const size_t frame_bytes = key->depth * sizeof(void *);
	struct stack *stack = slot->stack;

	if (stack)
		return stack;
	stack = slot->stack = take_room(table, sizeof(*stack) + frame_bytes);
	*stack = *key;
	stack->weight = stack->cpu_ns = 0;
	stack->frames = memcpy(stack + 1, key->frames, frame_bytes);
	stack->index = table->stacks->len;
	g_ptr_array_add(table->stacks, stack);
	if (table->stacks->len > table->slot_count / 2)
		double_slots(table);
	return stack;
}

static const struct stack *add_key(struct stack_table *table, const struct stack *key,
				   uint64_t hash)
{
	struct stack *stack = find_or_add_stack(table, key, hash);

	stack->weight += key->weight;
	stack->cpu_ns += key->cpu_ns;
	return stack;
}

const struct stack *stack_table_add(struct stack_table *table, const struct stack *sample)
{
	return add_key(table, sample, stack_hash(sample));
}

void stack_table_queue(struct stack_table *table, const struct stack *sample, unsigned int *index)
{
	struct sample_queue *queue = table->queue;

	if (!queue)
		queue = table->queue = NEW(struct sample_queue, 1);
	if (queue->count == QUEUE_SAMPLES || queue->frame_count + sample->depth > STACK_MAX_DEPTH)
		stack_table_flush(table);

	struct queued_sample *queued = &queue->samples[queue->count++];

	*queued = (struct queued_sample){ *sample, stack_hash(sample), index };
	queued->key.frames = memcpy(queue->frames + queue->frame_count, sample->frames,
				    sample->depth * sizeof(void *));
	queue->frame_count += sample->depth;
	__builtin_prefetch(slot_at(table, queued->hash));
}

void stack_table_flush(struct stack_table *table)
{
	struct sample_queue *queue = table->queue;

	if (!queue)
		return;
	for (unsigned int i = 0; i < queue->count; i++) {
		const struct stack *likely = slot_at(table, queue->samples[i].hash)->stack;

		if (likely)
			stack_prefetch(likely);
	}
	for (unsigned int i = 0; i < queue->count; i++) {
		const struct queued_sample *queued = &queue->samples[i];
		const struct stack *stack = add_key(table, &queued->key, queued->hash);

		if (queued->index)
			*queued->index = stack->index;
	}
	queue->count = queue->frame_count = 0;
}

struct stack **stack_table_take_all(struct stack_table *table, size_t *count)
{
	memset(table->slots, 0, table->slot_count * sizeof(struct stack_slot));
	return (struct stack **)g_ptr_array_steal(table->stacks, count);
}

bool stack_table_put_back(struct stack_table *table, struct stack *stack)
{
	struct stack_slot *slot = find_slot(table, stack, stack_hash(stack));

	if (slot->stack) {
		slot->stack->weight += stack->weight;
		slot->stack->cpu_ns += stack->cpu_ns;
		return false;
	}
	slot->stack = stack;
	stack->index = table->stacks->len;
	g_ptr_array_add(table->stacks, stack);
	return true;
}
