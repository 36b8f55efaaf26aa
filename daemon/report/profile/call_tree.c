// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/call_tree.h"
#include "base/units.h"

static guint call_hash(const void *key)
{
	const struct call *call = key;

	return g_str_hash(call->name) * 31 + g_direct_hash(call->caller);
}

static gboolean call_equal(const void *a, const void *b)
{
	const struct call *x = a;
	const struct call *y = b;

	return x->caller == y->caller && x->kind == y->kind && streq(x->name, y->name);
}

static void call_free(void *data)
{
	struct call *call = data;

	if (call->callees)
		g_ptr_array_unref(call->callees);
	g_free(call->name);
	g_free(call);
}

static struct call *call_get(struct call_tree *tree, struct call *caller, const char *name,
			     enum call_kind kind)
{
	const struct call key = { .caller = caller, .name = (char *)name, .kind = kind };
	struct call *call = g_hash_table_lookup(tree->index, &key);

	if (call)
		return call;
	call = NEW(struct call, 1);
	*call = (struct call){ .caller = caller, .name = g_strdup(name), .kind = kind };
	g_hash_table_add(tree->index, call);
	g_ptr_array_add(tree->calls, call);
	if (caller) {
		caller->callees = caller->callees ?: g_ptr_array_new();
		g_ptr_array_add(caller->callees, call);
	}
	return call;
}

struct call_tree *call_tree_new(void)
{
	struct call_tree *tree = NEW(struct call_tree, 1);

	tree->calls = g_ptr_array_new_with_free_func(call_free);
	tree->index = g_hash_table_new(call_hash, call_equal);
	tree->root = call_get(tree, NULL, "all", CALL_TASK);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	g_hash_table_unref(tree->index);
	g_ptr_array_unref(tree->calls);
	g_free(tree);
}

/* A new string, or NULL if the function's own name will do. */
static char *placed_name(const struct frame *frame)
{
	if (frame_is_unnamed(frame) && *frame->object)
		return g_strdup_printf("%s in %s", frame->function, frame->object);
	return NULL;
}

void call_tree_add(struct call_tree *tree, const struct profile_diff *diff, enum diff_side side,
		   const struct stack *stack)
{
	struct call *call = tree->root;

	if (*stack->comm)
		call = call_get(tree, call, stack->comm, CALL_TASK);
	if (diff)
		call->verdict = tree->root->verdict = diff->all.verdict;
	for (unsigned int i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		g_autofree char *placed = placed_name(frame);

		call = call_get(tree, call, placed ?: frame->function,
				frame->kernel ? CALL_KERNEL : CALL_USER);
		/* Namesakes in two objects share a call, which is unclear if either is. */
		if (diff && call->verdict != DIFF_UNCLEAR)
			call->verdict = diff->sides[side].verdicts[frame->index];
	}
	call->self[side] += stack->weight;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(struct call *const *)a)->name, (*(struct call *const *)b)->name);
}

void call_tree_finish(struct call_tree *tree, const double cost_per_weight[SIDES])
{
	for (unsigned int i = tree->calls->len; i-- > 0;) {
		struct call *call = tree->calls->pdata[i];

		call->width += MAX(call->self[SIDE_A] * cost_per_weight[SIDE_A],
				   call->self[SIDE_B] * cost_per_weight[SIDE_B]);
		for (int side = 0; side < SIDES; side++)
			call->total[side] += call->self[side];
		if (call->callees)
			g_ptr_array_sort(call->callees, by_name);
		if (!call->caller)
			continue;
		call->caller->width += call->width;
		for (int side = 0; side < SIDES; side++)
			call->caller->total[side] += call->total[side];
	}
}

void call_tree_need(struct call_tree *tree, const struct frame *frame)
{
	g_autofree char *placed = placed_name(frame);
	struct call *widest = NULL;

	for_each(struct call *, call, tree->calls)
		if (call->kind == (frame->kernel ? CALL_KERNEL : CALL_USER) &&
		    (!widest || call->width > widest->width) &&
		    streq(call->name, placed ?: frame->function))
			widest = call;
	for (struct call *call = widest; call; call = call->caller)
		call->is_needed = true;
}

static int widest_first(const void *a, const void *b)
{
	return order_of((*(struct call *const *)b)->width, (*(struct call *const *)a)->width);
}

double call_tree_cutoff(const struct call_tree *tree, unsigned int most)
{
	if (tree->calls->len <= most)
		return 0;

	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	g_ptr_array_extend(sorted, tree->calls, NULL, NULL);
	g_ptr_array_sort(sorted, widest_first);
	/* At most half of the root's, so that one very deep stack is still drawn. */
	return MIN(((struct call *)sorted->pdata[most])->width, tree->root->width / 2);
}
