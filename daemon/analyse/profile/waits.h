/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profiles of waits, without those of bystanders. */
#pragma once

#include "analyse/profile/diff.h"

/* Who waits where on each side of a comparison: see analyse/profile/places.h. */
struct wait_survey;

struct wait_survey *wait_survey_new(void);
void wait_survey_free(struct wait_survey *survey);
/* Takes all of a side's picks at once. A side that it has already is left alone. */
int wait_survey_add(struct wait_survey *survey, enum diff_side side, struct store *store,
		    const GPtrArray *picks);

/*
 * A new profile of a pick's waits, in ns; those of bystanders only `with_idle`. They are the run's
 * own bystanders if `survey` is NULL. Returns 1, or 0 with an empty profile if none was recorded.
 * Without a survey, it is for any thread.
 */
int profile_load_waits(struct store *store, const struct pick *pick, bool with_idle,
		       const struct wait_survey *survey, struct profile **waits);
