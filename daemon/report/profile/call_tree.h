/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks of one or two profiles, merged by name into one tree: the shape of a flame graph. */
#pragma once

#include "analyse/profile/diff.h"

enum call_kind {
	CALL_TASK, /* the root, and the process names under it */
	CALL_USER,
	CALL_KERNEL
};

struct call {
	struct call *caller;
	const char *name;
	enum call_kind kind;
	/* In a diff, that of its function; the root and a process have that of the whole diff. */
	enum diff_verdict verdict;
	double self[SIDES]; /* weights */
	double total[SIDES];
	double width; /* over this call and all below it, the sum of the larger self cost */
	bool is_needed;
	GPtrArray *callees; /* by name; NULL if there are none */
};

struct call_tree {
	struct call *root;
	GPtrArray *calls; /* every call, each after its caller */
	GHashTable *index;
	GStringChunk *names;	 /* each once, so that their pointers can be compared */
	GHashTable *frame_names; /* those by frame */
};

struct call_tree *call_tree_new(void);
void call_tree_free(struct call_tree *tree);
DEFINE_CLEANUP(struct call_tree *, call_tree_free);

/* `diff` is NULL for a profile by itself. The frames must outlive the tree. */
void call_tree_add(struct call_tree *tree, const struct profile_diff *diff, enum diff_side side,
		   const struct stack *stack);
/* Once, after the last stack: sets totals and widths, and puts callees in order. */
void call_tree_finish(struct call_tree *tree, const double cost_per_weight[SIDES]);
/* After that: marks the widest call of a function as needed, and all its callers. */
void call_tree_need(struct call_tree *tree, const struct frame *frame);
/* The width that a call must exceed if no more than `most` calls are to. */
double call_tree_cutoff(const struct call_tree *tree, unsigned int most);
