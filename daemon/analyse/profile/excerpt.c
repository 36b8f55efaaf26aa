// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/profile/excerpt.h"

#include "analyse/profile/copy.h"
#include "analyse/profile/names.h"
#include "analyse/profile/recorded.h"
#include "base/text.h"
#include "base/units.h"
#include "store/scope.h"

enum {
	STRETCH_S = 20,
	REPORT_STRETCHES = 40,
	LEAST_STRETCHES = 4,
};

/* Spaces the stretches unevenly, so that they don't all hit one part of a periodic load. */
#define GOLDEN_RATIO 1.6180339887

/* Adds the stretch that starts `at_s` into the pick's own time, cut short at the end of a slice. */
static void add_stretch(struct pick *excerpt, const struct pick *pick, double at_s)
{
	uint64_t skip_ns = (uint64_t)at_s * NS_PER_S;

	for_each_value(const struct slice, slice, pick->slices) {
		const uint64_t from_ns = slice->from_ns + skip_ns;
		const struct slice stretch = { slice->phase, true, from_ns,
					       MIN(from_ns + STRETCH_S * NS_PER_S, slice->to_ns) };

		if (from_ns < slice->to_ns) {
			g_array_append_val(excerpt->slices, stretch);
			return;
		}
		skip_ns = from_ns - slice->to_ns;
	}
}

int profile_stretches_load(struct store *store, const struct pick *pick, enum profile_kind kind,
			   double report_seconds, struct profile **profile, char **note)
{
	const double seconds = pick_seconds(pick);
	const double count =
		fmax(LEAST_STRETCHES, round(REPORT_STRETCHES * seconds / report_seconds));
	const double spacing_s = seconds / count;
	scoped(pick_free) struct pick *excerpt = pick_new(pick->run);

	*note = NULL;
	if (pick->run->untimed || report_seconds <= PROFILE_LONG_SECONDS ||
	    spacing_s < 2 * STRETCH_S)
		return store_profile_load_kind(store, pick, kind, profile);
	for (unsigned int i = 0; i < count; i++)
		add_stretch(excerpt, pick,
			    i * spacing_s +
				    fmod((i + 1) * GOLDEN_RATIO, 1) * (spacing_s - STRETCH_S));

	const int found = store_profile_load_kind(store, excerpt, kind, profile);

	/* An imported profile can't be cut, or may lie between the stretches; it is small. */
	if (found == -EINVAL || found == 0) {
		g_clear_pointer(profile, profile_free);
		return store_profile_load_kind(store, pick, kind, profile);
	}
	TRY(found);
	*note = g_strdup_printf("From %.0f stretches of up to %d s, spread over the %s. The export "
				"command gives every sample.",
				count, STRETCH_S, format_ns(seconds * NS_PER_S).text);
	return found;
}

void profile_add_matching(struct profile *to, const struct profile *from, const char *scope,
			  const char *comm)
{
	scoped(profile_free) struct profile *part = profile_new_like(from);

	for_each(const struct stack *, stack, from->stacks)
		if ((scope || comm) && scope_has_stack(scope, stack) &&
		    text_matches(comm, stack_process(stack)))
			profile_add_copy(part, stack);
	profile_merge(to, scope || comm ? part : from);
}

int profile_excerpt_load(struct store *store, const struct pick *pick, double report_seconds,
			 const char *comm, struct profile **profile, char **note)
{
	const int found =
		profile_stretches_load(store, pick, PROFILE_CPU, report_seconds, profile, note);

	if (found > 0)
		TRY(profile_fold_own_work(store, pick->run, *profile));
	if (found > 0 && comm) {
		scoped(profile_free) struct profile *all = *profile;

		*profile = profile_new();
		profile_add_matching(*profile, all, NULL, comm);
	}
	return found;
}
