// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/waits.h"

#include "analyse/profile/copy.h"
#include "analyse/profile/places.h"
#include "base/lists.h"

struct wait_survey {
	struct place_finder *places;
	GArray *shares; /* struct place_shares, by the index of the place */
	bool has_side[SIDES];
};

struct wait_survey *wait_survey_new(void)
{
	struct wait_survey *survey = NEW(struct wait_survey, 1);

	*survey = (struct wait_survey){ place_finder_new(), ARRAY_OF(struct place_shares) };
	return survey;
}

void wait_survey_free(struct wait_survey *survey)
{
	place_finder_free(survey->places);
	g_array_unref(survey->shares);
	g_free(survey);
}

/* Also gives the grade that the recorder gave the stack. */
static const struct stack *find_place(const struct wait_survey *survey, const struct stack *stack,
				      enum grade *grade)
{
	const enum role role = role_named(stack->role, grade);
	const struct stack *place =
		place_of(survey->places, stack, false, cause_named(stack->cause),
			 role_name(role, GRADE_WORKER));

	g_array_set_size(survey->shares, MAX(survey->shares->len, place->index + 1));
	return place;
}

static struct place_shares *shares_at(const struct wait_survey *survey, const struct stack *place)
{
	return &g_array_index(survey->shares, struct place_shares, place->index);
}

/* Returns 1, or 0 if it has no waits. */
static int survey_pick(const struct wait_survey *survey, enum diff_side side, struct store *store,
		       const struct pick *pick)
{
	scoped(profile_free) struct profile *waits = NULL;

	const int found = store_profile_load_kind(store, pick, PROFILE_WAITS, &waits);

	TRY(found);

	const double seconds = waits->seconds > 0 ? waits->seconds : 1;

	place_finder_enter(survey->places, waits);
	for_each(const struct stack *, stack, waits->stacks) {
		enum grade grade;
		struct place_shares *shares = shares_at(survey, find_place(survey, stack, &grade));

		shares->of[side][grade] += stack->weight / seconds;
		shares->all[side] += stack->weight / seconds;
	}
	return found;
}

int wait_survey_add(struct wait_survey *survey, enum diff_side side, struct store *store,
		    const GPtrArray *picks)
{
	if (survey->has_side[side])
		return 0;
	survey->has_side[side] = true;

	int runs = 0;

	for_each(const struct pick *, pick, picks) {
		const int found = survey_pick(survey, side, store, pick);

		TRY(found);
		runs += found;
	}
	for_each_value(struct place_shares, shares, survey->shares) {
		shares->all[side] /= MAX(runs, 1);
		for (enum grade grade = 0; grade < GRADES; grade++)
			shares->of[side][grade] /= MAX(runs, 1);
	}
	return 0;
}

static bool is_idle(const struct wait_survey *survey, const struct stack *stack)
{
	enum grade own, settled = GRADES;

	role_named(stack->role, &own);
	if (survey) {
		const struct stack *place = find_place(survey, stack, &own);

		settled = place_grade(place, shares_at(survey, place),
				      survey->has_side[SIDE_A] && survey->has_side[SIDE_B]);
	}
	return (settled == GRADES ? own : settled) == GRADE_BYSTANDER ||
	       cause_named(stack->cause) == CAUSE_IDLE;
}

int profile_load_waits(struct store *store, const struct pick *pick, bool with_idle,
		       const struct wait_survey *survey, struct profile **waits)
{
	scoped(profile_free) struct profile *all = NULL;
	const int found = store_profile_load_kind(store, pick, PROFILE_WAITS, &all);

	TRY(found);
	if (survey)
		place_finder_enter(survey->places, all);
	*waits = profile_new_like(all);
	for_each(const struct stack *, stack, all->stacks) {
		struct stack timed = *stack;

		/* What compares and draws profiles finds a stack's time there. */
		timed.cpu_ns = stack->weight;
		if (with_idle || !is_idle(survey, stack))
			profile_add_copy(*waits, &timed);
	}
	return found;
}
