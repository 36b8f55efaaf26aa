/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "store/profile.h"

/*
 * A new profile of a pick's waits, in ns; those of bystanders only `with_idle`. Returns 1, or 0
 * with an empty profile if none was recorded there.
 */
int profile_load_waits(struct store *store, const struct pick *pick, bool with_idle,
		       struct profile **waits);
