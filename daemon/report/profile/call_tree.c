// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/call_tree.h"
#include "base/units.h"

enum {
	/* Most calls have one callee or none. Those of a caller with more than this are indexed. */
	FEW_CALLEES = 4
};

static guint call_hash(const void *key)
{
	const struct call *call = key;

	return g_direct_hash(call->name) * 31 + g_direct_hash(call->caller);
}

static gboolean call_equal(const void *a, const void *b)
{
	const struct call *x = a;
	const struct call *y = b;

	return x->caller == y->caller && x->kind == y->kind && x->name == y->name;
}

static void call_free(void *data)
{
	struct call *call = data;

	if (call->callees)
		g_ptr_array_unref(call->callees);
	g_free(call);
}

static struct call *call_find(const struct call_tree *tree, const struct call *key)
{
	const GPtrArray *callees = key->caller->callees;

	if (callees && callees->len > FEW_CALLEES)
		return g_hash_table_lookup(tree->index, key);
	for_each(struct call *, callee, callees)
		if (call_equal(callee, key))
			return callee;
	return NULL;
}

/* The name must be one of the tree's `names`. */
static struct call *call_get(struct call_tree *tree, struct call *caller, const char *name,
			     enum call_kind kind)
{
	const struct call key = { .caller = caller, .name = name, .kind = kind };
	struct call *call = call_find(tree, &key);

	if (call)
		return call;
	call = g_memdup2(&key, sizeof(key));
	g_ptr_array_add(tree->calls, call);
	caller->callees = caller->callees ?: g_ptr_array_new();
	g_ptr_array_add(caller->callees, call);
	if (caller->callees->len == FEW_CALLEES + 1)
		for_each(struct call *, callee, caller->callees)
			g_hash_table_add(tree->index, callee);
	else if (caller->callees->len > FEW_CALLEES)
		g_hash_table_add(tree->index, call);
	return call;
}

struct call_tree *call_tree_new(void)
{
	struct call_tree *tree = NEW(struct call_tree, 1);

	tree->calls = g_ptr_array_new_with_free_func(call_free);
	tree->index = g_hash_table_new(call_hash, call_equal);
	tree->names = g_string_chunk_new(4096);
	tree->frame_names = g_hash_table_new(NULL, NULL);
	tree->root = NEW(struct call, 1);
	*tree->root = (struct call){ .name = "all", .kind = CALL_TASK };
	g_ptr_array_add(tree->calls, tree->root);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	g_hash_table_unref(tree->index);
	g_hash_table_unref(tree->frame_names);
	g_string_chunk_free(tree->names);
	g_ptr_array_unref(tree->calls);
	g_free(tree);
}

static const char *name_of(struct call_tree *tree, const struct frame *frame)
{
	char *name = g_hash_table_lookup(tree->frame_names, frame);

	if (name)
		return name;

	g_autofree char *placed =
		frame_is_unnamed(frame) && *frame->object
			? g_strdup_printf("%s in %s", frame->function, frame->object)
			: NULL;

	name = g_string_chunk_insert_const(tree->names, placed ?: frame->function);
	g_hash_table_insert(tree->frame_names, (void *)frame, name);
	return name;
}

void call_tree_add(struct call_tree *tree, const struct profile_diff *diff, enum diff_side side,
		   const struct stack *stack)
{
	struct call *call = tree->root;

	if (*stack->comm)
		call = call_get(tree, call, g_string_chunk_insert_const(tree->names, stack->comm),
				CALL_TASK);
	if (diff)
		call->verdict = tree->root->verdict = diff->all.verdict;
	for (unsigned int i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		call = call_get(tree, call, name_of(tree, frame),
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
	const char *name = name_of(tree, frame);
	struct call *widest = NULL;

	for_each(struct call *, call, tree->calls)
		if (call->name == name && call->kind == (frame->kernel ? CALL_KERNEL : CALL_USER) &&
		    (!widest || call->width > widest->width))
			widest = call;
	for (struct call *call = widest; call; call = call->caller)
		call->is_needed = true;
}

static int widest_first(const void *a, const void *b)
{
	return order_of(*(const double *)b, *(const double *)a);
}

double call_tree_cutoff(const struct call_tree *tree, unsigned int most)
{
	if (tree->calls->len <= most)
		return 0;

	g_autoptr(GArray) widths =
		g_array_sized_new(false, false, sizeof(double), tree->calls->len);

	for_each(const struct call *, call, tree->calls)
		g_array_append_val(widths, call->width);
	g_array_sort(widths, widest_first);
	/* At most half of the root's, so that one very deep stack is still drawn. */
	return MIN(g_array_index(widths, double, most), tree->root->width / 2);
}
