/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flags that choose what is compared, for every command that compares runs. */
#pragma once

#include "analyse/compare/compare.h"
#include "cli/cli.h"

/* `{ .include = compare_flags }` fills compare_choice, all but its `redact`. */
extern const struct flag compare_flags[];
extern struct compare_options compare_choice;
