/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flags of every command that compares runs. */
#pragma once

#include "analyse/compare/compare.h"
#include "cli/cli.h"

/* `{ .include = compare_flags }` fills compare_choice. */
extern const struct flag compare_flags[];
/* --all, for a page with scores. */
extern const struct flag compare_all_flag[];
extern struct compare_options compare_choice;
extern bool compare_per_given; /* also as `second` */

/* Fails with -EUSAGE if they contradict each other. */
int compare_flags_check(void);
/* Whether a flag was given that chooses runs, or makes sides or groups of them. */
bool compare_flags_choose_runs(void);
/* Warns that a flag, if it was given, has nothing to act on in this command. */
void compare_flag_is_idle(bool given, const char *name, const char *reason);
