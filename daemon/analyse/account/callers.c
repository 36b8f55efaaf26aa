// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/account/callers.h"

#include "analyse/profile/names.h"
#include "base/text.h"

/* A caller may stand for a change if it has this share of it, */
#define KEPT_SHARE (1.0 / 3)
/* and is worth it if it has at most this part of the other time for each unit of change, */
#define CLEARER 0.5
/* where there was at least so much. */
#define BLUR_MIN 0.02
/* A nearer caller is as good if it gets within this part of the way to the best. */
#define NEARLY 0.1
#define COMMON_SHARE 0.7
/* A caller with a name is worth so many frames, where a stripped program has few. */
#define NAME_FRAMES 2.5

struct candidate {
	const struct frame *frame;
	double gain;	 /* the change at its sites, in one direction */
	double other;	 /* all their other time */
	double distance; /* in frames from the innermost, times the gain */
};

double site_size(const struct site *site, bool has_two_sides)
{
	return has_two_sides ? site->mean[SIDE_B] - site->mean[SIDE_A] : site->mean[SIDE_A];
}

/* The innermost place of a frame, or the depth. */
static unsigned int place_of(const struct site *site, const struct frame *frame)
{
	for (unsigned int i = site->stack->depth; i-- > 0;)
		if (site->stack->frames[i] == frame)
			return i;
	return site->stack->depth;
}

bool site_has_frame(const struct site *site, const struct frame *frame)
{
	return place_of(site, frame) < site->stack->depth;
}

bool frame_is_programs(const struct frame *frame)
{
	static const char *const libraries[] = { "libc.so",  "libpthread", "ld-",    "libstdc++",
						 "libc++",   "libgcc",	   "libaio", "liburing",
						 "librt.so", "[vdso]",	   NULL };
	static const char *const functions[] = { "__",
						 "pthread_",
						 "std::",
						 "runtime.",
						 "syscall.",
						 FUNCTION_UNKNOWN,
						 FUNCTION_CUT_SHORT,
						 FUNCTION_LOST,
						 NULL };

	return !frame->kernel && !text_has_any_prefix(frame->object, libraries) &&
	       !text_has_any_prefix(frame->function, functions);
}

/* Failing one of the program's, the innermost in user space, unless all stacks have that. */
static const struct frame *innermost_of(const struct site *site)
{
	const struct frame *any = NULL;

	for (unsigned int i = site->stack->depth; i-- > 0;) {
		const struct frame *frame = site->stack->frames[i];

		if (frame_is_programs(frame))
			return frame;
		if (!any && !frame->kernel)
			any = frame;
	}
	return any && *any->function != '[' && !is_runtime_start(any->function) &&
			       !streq(any->function, "start_thread")
		       ? any
		       : NULL;
}

static GHashTable *candidates_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

/* Adds a site to the frames from `nearest` outwards, or with NULL to all of the program's. */
static void add_site(GHashTable *candidates, const struct site *site, const struct frame *nearest,
		     double gain, double other)
{
	const unsigned int first = nearest ? place_of(site, nearest) : site->stack->depth - 1;

	for (unsigned int i = first + 1; first < site->stack->depth && i-- > 0;) {
		const struct frame *frame = site->stack->frames[i];

		if ((frame != nearest && !frame_is_programs(frame)) || place_of(site, frame) != i)
			continue;

		struct candidate *candidate = VALUE_OF(struct candidate, candidates, frame);

		candidate->frame = frame;
		candidate->gain += gain;
		candidate->other += other;
		candidate->distance += gain * (first - i);
	}
}

/* The context's time is all `other`, and what the change has of it is taken back. */
static GHashTable *weigh_callers(const struct site_change *change, const struct frame *nearest,
				 double direction)
{
	GHashTable *candidates = candidates_new();

	for_each(const struct site *, site, change->context)
		add_site(candidates, site, nearest, 0,
			 fmax(site->mean[SIDE_A], site->mean[SIDE_B]) + site->idle);
	for_each(const struct site *, site, change->sites) {
		const double gain = fmax(0, direction * site_size(site, change->has_two_sides));

		add_site(candidates, site, nearest, gain, -gain);
	}
	return candidates;
}

static double blur_of(const struct candidate *candidate)
{
	return candidate->other / candidate->gain;
}

static double distance_of(const struct candidate *candidate)
{
	return candidate->distance / candidate->gain +
	       (*candidate->frame->function == '[' ? NAME_FRAMES : 0);
}

static bool is_nearer(const struct candidate *a, const struct candidate *b)
{
	return !b || (order_of(distance_of(a), distance_of(b))
			      ?: strcmp(a->frame->function, b->frame->function)) < 0;
}

/* From a function that waits for many things to the nearest caller that has the change alone. */
static const struct frame *climb(const struct site_change *change, const struct frame *nearest,
				 double direction)
{
	g_autoptr(GHashTable) candidates = weigh_callers(change, nearest, direction);
	g_autoptr(GList) all = g_hash_table_get_values(candidates);
	const struct candidate *own = g_hash_table_lookup(candidates, nearest), *best = NULL;
	double least = blur_of(own);

	for (const GList *item = all; item; item = item->next)
		if (((struct candidate *)item->data)->gain >= KEPT_SHARE * own->gain)
			least = fmin(least, blur_of(item->data));

	const bool is_clear = blur_of(own) < BLUR_MIN || least > CLEARER * blur_of(own);
	const double blur_max =
		is_clear ? blur_of(own) + BLUR_MIN : least + NEARLY * (blur_of(own) - least);

	if (is_clear && *nearest->function != '[')
		return nearest;

	for (const GList *item = all; item; item = item->next) {
		const struct candidate *candidate = item->data;

		if (candidate->gain >= KEPT_SHARE * own->gain && blur_of(candidate) <= blur_max &&
		    is_nearer(candidate, best))
			best = candidate;
	}
	return best ? best->frame : nearest;
}

const struct frame *callers_choose(const struct site_change *change, double *size)
{
	g_autoptr(GHashTable) rises = candidates_new();
	g_autoptr(GHashTable) falls = candidates_new();
	const struct frame *nearest = NULL;

	*size = 0;
	for_each(const struct site *, site, change->sites) {
		const double own = site_size(site, change->has_two_sides);
		const struct frame *frame = innermost_of(site);
		double *sum = frame ? VALUE_OF(double, own > 0 ? rises : falls, frame) : NULL;

		if (sum && fabs(*sum += own) > fabs(*size)) {
			*size = *sum;
			nearest = frame;
		}
	}
	return nearest ? climb(change, nearest, copysign(1, *size)) : NULL;
}

static bool has_most_of(const struct site_change *change, const struct frame *frame,
			double direction)
{
	double all = 0, own = 0;

	for_each(const struct site *, site, change->sites) {
		all += direction * site_size(site, true);
		own += site_has_frame(site, frame) ? direction * site_size(site, true) : 0;
	}
	return all > 0 && own >= COMMON_SHARE * all;
}

const struct frame *callers_in_common(const struct site_change *changes, size_t count,
				      double direction)
{
	g_autoptr(GPtrArray) sites = g_ptr_array_new();
	const struct candidate *best = NULL;

	for (size_t i = 0; i < count; i++)
		g_ptr_array_extend(sites, (GPtrArray *)changes[i].sites, NULL, NULL);

	g_autoptr(GHashTable) candidates = weigh_callers(
		&(struct site_change){ sites, changes->context, true }, NULL, direction);
	g_autoptr(GList) all = g_hash_table_get_values(candidates);

	for (const GList *item = all; item; item = item->next) {
		const struct candidate *candidate = item->data;
		bool fits = blur_of(candidate) <= CLEARER && is_nearer(candidate, best);

		for (size_t i = 0; fits && i < count; i++)
			fits = has_most_of(&changes[i], candidate->frame, direction);
		if (fits)
			best = candidate;
	}
	return best ? best->frame : NULL;
}
