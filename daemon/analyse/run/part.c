// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/part.h"

#include "analyse/run/scores.h"
#include "base/lists.h"

enum {
	PHASES_LISTED = 4
};

double phase_seconds(const struct phase *phase)
{
	return (double)(phase->end_ns - phase->start_ns) / NS_PER_S;
}

bool pick_cuts_phase(const struct pick *pick, const struct phase *phase)
{
	for_each_value(const struct slice, slice, pick->slices)
		if (slice->cut && (!phase || slice->phase == phase))
			return true;
	return false;
}

bool pick_is_cut(const struct pick *pick)
{
	return pick_cuts_phase(pick, NULL);
}

bool pick_is_whole(const struct pick *pick)
{
	return pick->slices->len == pick->run->phases->len && !pick_is_cut(pick);
}

GPtrArray *pick_phase_names(const struct pick *pick)
{
	scoped(distinct_clear) struct distinct names = distinct_new();

	for_each_value(const struct slice, slice, pick->slices)
		distinct_add(&names, slice->phase->name);
	return g_ptr_array_ref(names.texts);
}

const char *pick_part(const struct pick *pick)
{
	const struct slice *first = (void *)pick->slices->data;

	if (!pick->slices->len || pick_is_whole(pick))
		return NULL;

	g_autoptr(GPtrArray) names = pick_phase_names(pick);
	const struct slice *last = first + pick->slices->len - 1;
	const char *phases =
		text_phrase("phase%s %s", names->len > 1 ? "s" : "", listed(names, PHASES_LISTED));

	if (!pick_is_cut(pick))
		return phases;
	/* Phases of one name are each cut by themselves. */
	if (names->len == 1 && first != last)
		return text_phrase("parts of %s", phases);
	return text_phrase("%s to %s, in %s", format_ns((double)first->from_ns).text,
			   format_ns((double)last->to_ns).text, phases);
}

const char *result_extent(const struct pick *pick, const char *name, const struct phase *phase)
{
	if (pick_is_whole(pick))
		return NULL;
	if (streq(name, RESULT_ELAPSED) || pick->run->phases->len == 1)
		return EXTENT_RUN;
	return pick_cuts_phase(pick, phase) ? EXTENT_PHASE : NULL;
}
