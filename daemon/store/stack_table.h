/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a profile keeps its stacks. Their texts and frames are compared by their pointers. */
#pragma once

#include "store/profile.h"

static inline uint64_t hash_mixed(uint64_t hash)
{
	hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
	return hash ^ hash >> 32;
}

/* The table owns its stacks, and lists them in the caller's array. */
struct stack_table *stack_table_new(GPtrArray *stacks);
void stack_table_free(struct stack_table *table);

/* As profile_add(), profile_queue() and profile_flush(), for samples whose texts are interned. */
const struct stack *stack_table_add(struct stack_table *table, const struct stack *sample);
void stack_table_queue(struct stack_table *table, const struct stack *sample, unsigned int *index);
void stack_table_flush(struct stack_table *table);

/* Empties the table into a new array. The stacks may then be changed, and put back. */
struct stack **stack_table_take_all(struct stack_table *table, size_t *count);
/* False if the table has an equal stack, which then gets this one's weight and CPU time. */
bool stack_table_put_back(struct stack_table *table, struct stack *stack);
