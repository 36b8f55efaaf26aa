/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "analyse/run/scores.h"

/*
 * The score that says most about a run, which is never its length. Its count is 0 if it has none.
 */
int main_score_read(struct store *store, const struct run *run, struct score *best);
