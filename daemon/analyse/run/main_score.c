// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/main_score.h"

#include "scores/standing.h"

/* Lower for a score that says more about a run: a throughput, and best a well-known one. */
static int rank_of(const struct result *result)
{
	static const char *const well_known[] = { "tps", "nopm", "iops", NULL };

	return 4 * (int)result_standing(result->name) + 2 * !result->higher_is_better +
	       !g_strv_contains(well_known, result->name);
}

static bool says_more(const struct result *a, const struct result *b)
{
	return (rank_of(a) - rank_of(b) ?: strcmp(a->name, b->name)) < 0;
}

int main_score_read(struct store *store, const struct run *run, struct score *best)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(run);
	g_autoptr(GPtrArray) scores = NULL;

	*best = (struct score){};
	TRY(scores_read(store, whole, SCORES_OF_PICK, &scores));
	for_each(const struct score *, score, scores)
		if (!streq(score->result.name, RESULT_ELAPSED) &&
		    result_standing(score->result.name) != STANDING_ASIDE &&
		    (!best->count || says_more(&score->result, &best->result)))
			*best = *score;
	return 0;
}
