/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Enough of a long run's CPU profile to show its shape: loading a day of it takes minutes. */
#pragma once

#include "store/profile.h"

/*
 * A new profile of a pick. Where the report covers over an hour in all (`report_seconds`), it is of
 * short stretches spread over the pick, and *note, else NULL, is a new sentence that says so.
 */
int profile_excerpt_load(struct store *store, const struct pick *pick, double report_seconds,
			 struct profile **profile, char **note);
