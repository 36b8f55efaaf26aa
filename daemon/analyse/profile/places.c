// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/places.h"

#include <math.h>

#include "analyse/profile/names.h"

/* The same threads wait at a place on both sides if its times are within this factor. */
#define SAME_THREADS 1.1
#define SAME_SLEEPERS 1.3
#define NUMERALS "123456789"

struct place_finder {
	struct profile *pool;
	struct profile *seen; /* has the frames of all profiles so far, as they are named there */
	GPtrArray *stable_of_seen;   /* the pool's frame for each of those */
	const struct frame **stable; /* and for each of the profile at hand, once it is known */
};

struct place_finder *place_finder_new(void)
{
	struct place_finder *finder = NEW(struct place_finder, 1);

	*finder = (struct place_finder){ profile_new(), profile_new(), g_ptr_array_new() };
	return finder;
}

void place_finder_free(struct place_finder *finder)
{
	profile_free(finder->pool);
	profile_free(finder->seen);
	g_ptr_array_unref(finder->stable_of_seen);
	g_free(finder->stable);
	g_free(finder);
}

void place_finder_enter(struct place_finder *finder, const struct profile *profile)
{
	g_free(finder->stable);
	finder->stable = NEW(const struct frame *, profile->frames->len + 1);
}

static const struct frame *find_stable(const struct place_finder *finder, const struct frame *frame)
{
	const struct frame *seen =
		profile_find_frame(finder->seen, frame->object, frame->function, frame->kernel)
			?: profile_frame(finder->seen, frame->object, frame->function,
					 frame->kernel);

	if (seen->index == finder->stable_of_seen->len) {
		g_autofree char *function = stable_function_name(frame->function);
		g_autofree char *object = stable_object_name(frame->object);

		g_ptr_array_add(
			finder->stable_of_seen,
			(void *)profile_frame(finder->pool, object, function, frame->kernel));
	}
	return finder->stable_of_seen->pdata[seen->index];
}

const struct frame *place_frame(const struct place_finder *finder, const struct frame *frame)
{
	if (!finder->stable[frame->index])
		finder->stable[frame->index] = find_stable(finder, frame);
	return finder->stable[frame->index];
}

const struct stack *place_of(const struct place_finder *finder, const struct stack *stack,
			     bool is_on_cpu, enum cause cause, const char *role)
{
	const struct frame *frames[STACK_MAX_DEPTH];
	/* The threads of a pool are often told apart by a number. */
	g_autofree char *name = strpbrk(stack->comm, NUMERALS)
					? g_strdelimit(g_strdup(stack->comm), NUMERALS, '0')
					: NULL;
	struct stack key = { is_on_cpu ? "on" : "off", name ?: stack->comm, .frames = frames,
			     .cause = cause_names[cause], .role = role };

	/* A wait's kernel frame says no more than its cause, unless it is a mark, or alone. */
	for (unsigned int i = 0; i < stack->depth; i++)
		if (!stack->frames[i]->kernel ||
		    (i + 1 == stack->depth &&
		     (is_on_cpu || !key.depth || *stack->frames[i]->function == '[')))
			frames[key.depth++] = place_frame(finder, stack->frames[i]);
	return profile_add(finder->pool, &key);
}

static bool waits_there(const struct place_shares *shares, enum diff_side side, enum grade grade)
{
	return shares->of[side][grade] > PLACE_TRACE_SHARE * shares->all[side];
}

/*
 * Beside workers that get next to no CPU time, threads that doze pass for workers. Their time is
 * then taken from the bystanders', where that of true workers comes on top of it.
 */
static bool only_dozers_changed_grade(const struct stack *place, const struct place_shares *shares)
{
	const double *all = shares->all;
	/* With fewer frames, a worker's sleep and a dozer's may be one place. */
	const bool is_own_sleep = cause_named(place->cause) == CAUSE_SLEEP && place->depth > 2;
	const double factor = is_own_sleep ? SAME_SLEEPERS : SAME_THREADS;

	for (enum diff_side side = 0; side < SIDES; side++) {
		const double workers_gain =
			shares->of[!side][GRADE_WORKER] - shares->of[side][GRADE_WORKER];

		if (waits_there(shares, side, GRADE_BYSTANDER) &&
		    !waits_there(shares, side, GRADE_WORKER))
			return fmax(all[SIDE_A], all[SIDE_B]) <
				       factor * fmin(all[SIDE_A], all[SIDE_B]) &&
			       all[!side] - all[side] < workers_gain / 2;
	}
	return false;
}

/* Whether workers starve there on this side. Spare connections sleep where busy ones do. */
static bool has_starving_workers(enum cause cause, const struct place_shares *shares,
				 enum diff_side side)
{
	const enum diff_side other = !side;

	return cause != CAUSE_SLEEP && waits_there(shares, side, GRADE_BYSTANDER) &&
	       !waits_there(shares, other, GRADE_BYSTANDER) &&
	       (waits_there(shares, other, GRADE_WORKER) || cause != CAUSE_USER_LOCK);
}

enum grade place_grade(const struct stack *place, const struct place_shares *shares,
		       bool has_two_sides)
{
	const enum cause cause = cause_named(place->cause);
	bool has_workers = false, has_bystanders = false, starves = false;

	/* All who wait for a CPU do so in one place. */
	if (cause == CAUSE_RUNQUEUE)
		return GRADES;
	for (enum diff_side side = 0; side < SIDES; side++) {
		has_workers |= waits_there(shares, side, GRADE_WORKER);
		has_bystanders |= waits_there(shares, side, GRADE_BYSTANDER);
		starves |= has_two_sides && has_starving_workers(cause, shares, side);
	}
	if ((has_bystanders && !has_workers) || only_dozers_changed_grade(place, shares))
		return GRADE_BYSTANDER;
	return starves ? GRADE_WORKER : GRADES;
}
