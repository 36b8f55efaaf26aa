/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the steps of a profile diff share: pooling runs, matching functions, testing, and notes. */
#pragma once

#include "analyse/profile/diff.h"
#include "analyse/profile/recorded.h"
#include "base/lists.h"

#define NO_ROW UINT_MAX

/* What one run added to a stack of its side's profile. */
struct run_stack {
	unsigned int stack;
	double weight;
	double cpu_ns;
};

/* What a flat table gives as the total of a frame of its side's profile, in one thread name. */
struct run_total {
	unsigned int frame;
	double weight; /* NAN if unknown, as is the next */
	double cpu_ns;
};

/* What may be missing from the totals of a table that was cut short. All zero for a whole one. */
struct table_cut {
	bool exists;	       /* so a function that has no row may still have a total */
	double row_weight;     /* the most that a missing row has */
	unsigned int commands; /* that the table names and the filters keep: each may miss a row */
	double other_weight;   /* the most that the commands which it doesn't name have together */
};

struct diff_run {
	GArray *stacks; /* struct run_stack */
	GArray *totals; /* struct run_total, in place of those of the stacks; or NULL */
	struct table_cut cut;
	double rounding;	    /* how far each of their weights may be off */
	struct profile *interrupts; /* on idle CPUs; held back until all runs are known */
	double weight;
	double cpu_ns; /* NAN if unknown, as are the next two */
	double seconds;
	double work;
	double scale; /* turns CPU time into cost, or weight if the diff isn't `timed` */
};

/* The pool's stack of one of a run's entries. It prefetches for a walk through them. */
static inline const struct stack *
run_stack_in(const struct profile *pool, const struct diff_run *run, const struct run_stack *entry)
{
	const size_t ahead =
		(size_t)(entry - (const struct run_stack *)(void *)run->stacks->data) + 8;

	if (ahead < run->stacks->len)
		stack_prefetch(
			pool->stacks
				->pdata[g_array_index(run->stacks, struct run_stack, ahead).stack]);
	return pool->stacks->pdata[entry->stack];
}

struct side_state {
	GArray *runs; /* struct diff_run */
	bool has_origin[ORIGINS];
	bool is_partly_named; /* some of its runs have a build stripped, and others don't */
	double lost;	      /* before filtering */
	double unfiltered;    /* the weight then, without idle time */
	bool lacks_whole;     /* a filter dropped a table's unlisted part, which its totals have */
	unsigned int *function_of; /* for each frame of the profile, the index of its row */
	unsigned int *path_of;	   /* instead, with `callers`: the same for each stack */
	bool *leaves_kernel;	   /* and whether its path has a function in user space */
};

struct diff_state {
	struct owner *owner; /* of the diff, and of all that it points to */
	struct side_state sides[SIDES];
	GHashTable *comms; /* of all samples, for an error message */
	GHashTable *cgroups;
	bool lacks_interrupts; /* a flat table has the idle task, whose work it cannot tell apart */
	GHashTable *renames;   /* struct rename, by the old name */
	GHashTable *unmatched; /* the names by address that may be other rows on the other side */
	const char *callers;   /* the option, as the rows have that name */
	struct op_reading op;
	struct wait_survey *waits; /* NULL unless bystanders' waits are left out */
	bool timed;
	bool shares;
	struct profile *names; /* has one frame for each row, in the order of the unsorted rows */
};

/* While the rows are in the order of `names`. */
static inline struct diff_row *row_at(const struct profile_diff *diff, enum diff_measure measure,
				      unsigned int function)
{
	return &g_array_index(diff->rows[measure], struct diff_row, function);
}

/* A rare function is often missing from one side by chance. */
static inline bool may_be_one_sided(const struct diff_row *row)
{
	return row->verdict == DIFF_NEW || row->verdict == DIFF_GONE ||
	       (row->verdict == DIFF_UNKNOWN && !row->untold);
}

/* Frame pointers skip the caller of any function that has none, and nothing shows where. */
static inline bool skips_callers(const struct profile_diff *diff, enum diff_side side)
{
	return diff->state->sides[side].has_origin[ORIGIN_FRAME_POINTERS] &&
	       diff->state->sides[!side].has_origin[ORIGIN_UNWOUND];
}

#define diff_note(diff, ...) strings_add((diff)->notes, __VA_ARGS__)
/* Reads the options' `renames` and `callers`. */
void diff_read_renames(struct profile_diff *diff);
/* A new string: the name that a function has on both sides. */
char *diff_function_name(const struct profile_diff *diff, const char *function);
void diff_note_renames(struct profile_diff *diff);
/* Once all runs are added: counts interrupt work on idle CPUs, unless some run cannot. */
void diff_pool_interrupts(struct profile_diff *diff);
/* Sets `names` and each side's `function_of`. */
void diff_match_functions(struct profile_diff *diff);
/* Sets `unmatched`, and each side's `is_partly_named`. */
void diff_match_stripped(struct profile_diff *diff);
/* For rows of functions or of paths, once they are tested and before they are sorted. */
void diff_withhold_untold(struct profile_diff *diff);
/* For rows of functions, once they are tested and before they are sorted. */
void diff_mark_inlined(struct profile_diff *diff);
void diff_mark_passing_on(struct profile_diff *diff);
void diff_pair_likely_renames(struct profile_diff *diff);
/* Empties the rows of a folded file's root frames that the other side has as process names. */
void diff_drop_process_names(struct profile_diff *diff, enum diff_side side);
void diff_write_notes(struct profile_diff *diff);
