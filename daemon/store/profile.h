/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile in memory, and in the store. One thread at a time uses a profile. */
#pragma once

#include "store/store.h"

#define FUNCTION_UNKNOWN "[unknown]"	 /* an address outside every symbol */
#define FUNCTION_UNLISTED "[unlisted]"	 /* what a flat table that was cut short leaves out */
#define FUNCTION_LOST "[lost]"		 /* the only frame of samples that lost their stack */
#define FUNCTION_CUT_SHORT "[cut short]" /* the root of a stack that lacks callers */
#define OBJECT_KERNEL "[kernel]"	 /* a module is "[ext4]", and BPF code "[bpf]" */
#define KERNEL_SUFFIX "_[k]"		 /* ends a kernel frame in folded text */
#define COMM_IDLE "swapper"
/* The percentages of an imported flat table have two decimals, so each may be off by this much. */
#define ROUNDING_PERCENT 0.005

enum {
	STACK_MAX_DEPTH = 4096
};

enum profile_kind {
	PROFILE_CPU,
	/*
	 * The total costs that a flat CPU profile gives beside its self costs: perf report's
	 * Children. Each stack has one frame, and their weights overlap.
	 */
	PROFILE_CHILDREN,
	PROFILE_WAITS, /* time off a CPU; each stack has a cause */
};

enum weight_unit {
	WEIGHT_SAMPLES, /* counts, whose sampling error is known */
	WEIGHT_NS,	/* stored exactly, and in less room if all are multiples of a large step */
	WEIGHT_OTHER,	/* such as cycles or percentages, or a mixture */
};

/* Within a profile, equal frames have equal pointers. */
struct frame {
	const char *object;   /* a file's name without its folder; "" if unknown */
	const char *function; /* without KERNEL_SUFFIX; as text_printable() gives it */
	bool kernel;
	unsigned int index; /* in profile->frames */
	/* Only from profile_unnamed_frame(), and for storing it; else NULL. */
	const char *build_id;
	uint64_t address;
};

struct stack {
	const char *scope; /* "cgroup:/path", or SCOPE_SYSTEM if the cgroup is unknown */
	const char *comm;  /* "" if unknown */
	double weight;
	double cpu_ns; /* of the whole weight; NAN if unknown, and with WEIGHT_NS */
	const struct frame *const *frames; /* root first */
	unsigned int depth;		   /* at least 1 */
	unsigned int index;		   /* in profile->stacks */
	const char *cause;		   /* why it waited, such as "sync"; "" on a CPU */
	const char *role; /* what its threads are to the benchmark; "" outside the workload */
};

/* A program or library. */
struct executable {
	const char *path;
	const char *build_id; /* in hex; "" if it has none */
	double weight;	      /* of the samples whose innermost user frame lay in it */
};

/* When one sample was taken. */
struct sample_time {
	uint32_t second; /* whole seconds since the profile began */
	uint32_t stack;	 /* its index */
	uint32_t weight;
};

/* Read any field. Set the first five directly, and the rest through the functions below. */
struct profile {
	enum profile_kind kind; /* PROFILE_CPU at first */
	enum weight_unit unit;	/* WEIGHT_SAMPLES at first */
	bool flat;		/* the source had no callers, so only self cost is known */
	bool user_only;		/* the kernel and other users' processes were not measured */
	double seconds;		/* the time that it covers; NAN, as at first, if unknown */

	double weight;		/* of all stacks, idle and lost ones too */
	double cpu_ns;		/* likewise; NAN if that of any stack is unknown */
	double lost;		/* the part of `weight` that has FUNCTION_LOST as its stack */
	GPtrArray *frames;	/* struct frame */
	GPtrArray *stacks;	/* struct stack: one for each scope, comm, cause, role and path */
	GPtrArray *executables; /* struct executable */
	GArray *timeline;	/* struct sample_time: empty, or one for every sample */
	struct profile_index *index;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(struct profile *, profile_free);

/*
 * Finds or adds a frame; the strings are copied. An object that is NULL or "" is unknown, or
 * OBJECT_KERNEL for a kernel frame. A function that is NULL or "" is FUNCTION_UNKNOWN.
 */
const struct frame *profile_frame(struct profile *profile, const char *object, const char *function,
				  bool kernel);
/*
 * For a function that has no symbol, but a known start in a file with a build id. Its name is
 * like "[unknown 3f9c2e1d+0x1a2b0]", with the start of that id.
 */
const struct frame *profile_unnamed_frame(struct profile *profile, const char *object,
					  const char *build_id, uint64_t address);
/* The same frame in another profile. */
const struct frame *profile_copy_frame(struct profile *to, const struct frame *frame);
/* How much of such a name all functions of that build share; 0 for any other name. */
size_t unnamed_build_length(const char *function);
/* Whether it has such a name, or FUNCTION_UNKNOWN. */
bool frame_is_unnamed(const struct frame *frame);
/* NULL if it has no such frame. */
const struct frame *profile_find_frame(const struct profile *profile, const char *object,
				       const char *function, bool kernel);
/*
 * Adds the weight and CPU time of `sample` to the equal stack, which is made if need be, and
 * returns that. All is copied. The frames must be this profile's; with none, the sample is lost.
 * Its texts may be NULL. Set cpu_ns to NAN if it is unknown.
 */
const struct stack *profile_add(struct profile *profile, const struct stack *sample);
/*
 * The same for a sample of 1 to STACK_MAX_DEPTH frames, but only by the next profile_flush(), which
 * must come before any other use of the stacks. That is faster, as their lookups wait for memory
 * together. *index, unless that is NULL, then gets the stack's. The sample's texts are replaced
 * with the profile's own, which it knows at once the next time.
 */
void profile_queue(struct profile *profile, struct stack *sample, unsigned int *index);
void profile_flush(struct profile *profile);
/* Notes when a sample of `stack` was taken, which allows time cuts. Note all of them, or none. */
void profile_add_time(struct profile *profile, const struct stack *stack, uint32_t second,
		      uint32_t weight);
void profile_add_executable(struct profile *profile, const struct executable *executable);
/*
 * Overwrites `frames`, which are the stack's own, with frames that the profile already has. Returns
 * their number, from 1 to the stack's depth.
 */
typedef unsigned int stack_shortener(const struct stack *stack, const struct frame **frames,
				     const void *context);
/*
 * Calls that for each stack, and merges those that become equal. The timeline goes, as do frames
 * that no stack has any more, so indexes change.
 */
void profile_shorten_stacks(struct profile *profile, stack_shortener *shorten, const void *context);
/* Adds all of `from` but its timeline. An empty `to` takes over its first five fields. */
void profile_merge(struct profile *to, const struct profile *from);

/* Whether a CPU had nothing to do. Interrupt work on an idle CPU is not idle. */
bool stack_is_idle(const struct stack *stack);
bool stack_is_lost(const struct stack *stack);

static inline const struct frame *stack_leaf(const struct stack *stack)
{
	return stack->frames[stack->depth - 1];
}

/* The name that --comm matches. Folded text has it as the root frame. */
static inline const char *stack_process(const struct stack *stack)
{
	return *stack->comm ? stack->comm : stack->frames[0]->function;
}

/* Asks for a profile's stack and its first 20 frames or so, which lie after it, to be cached. */
static inline void stack_prefetch(const struct stack *stack)
{
	for (uintptr_t line = 0; line < 4; line++)
		__builtin_prefetch((const void *)((uintptr_t)stack + 64 * line));
}

/* Appends a name as folded text has it: `;` becomes `:`, and a line break a space. */
void folded_append_name(GString *out, const char *name);

/*
 * Adds a profile that began `start_ns` after its run did, and lies within one phase. A phase may
 * get any number of them. Add empty ones too: they say that the time was measured.
 */
int store_profile_add(struct store *store, int64_t run_id, int phase_seq, uint64_t start_ns,
		      const struct profile *profile);
/*
 * A new profile of a pick, without executables or timeline. Returns 1, or 0 with an empty profile
 * if none was recorded there. Time cuts are rounded to the second, and `seconds` is the time that
 * was really taken. A cut through a profile that has no timeline fails. For any thread, as are
 * the next three.
 */
int store_profile_load_kind(struct store *store, const struct pick *pick, enum profile_kind kind,
			    struct profile **profile);
/* The same for PROFILE_CPU. */
int store_profile_load(struct store *store, const struct pick *pick, struct profile **profile);
/*
 * The same, but quicker, as it may lack the stacks without a kernel function that `is_wanted`
 * accepts. It has some stack if there is any, and every frame of the run's kernel code.
 */
int store_profile_load_some(struct store *store, const struct pick *pick,
			    bool (*is_wanted)(const struct frame *frame), struct profile **profile);
/* Leaves *children NULL unless each phase of the pick that has a CPU profile has these too. */
int store_profile_load_children(struct store *store, const struct pick *pick,
				struct profile **children);
/* A new array of the run's `struct executable`, the busiest first. */
int store_profile_executables(struct store *store, int64_t run_id, GPtrArray **executables);
