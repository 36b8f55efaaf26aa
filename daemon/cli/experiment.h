/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flags that make an experiment of `run`, and what is printed before and after one. */
#pragma once

#include "cli/cli.h"
#include "runner/experiment/experiment.h"

/* `{ .include = experiment_flags }` fills cli_experiment, but for its benchmark. */
extern const struct flag experiment_flags[];
extern struct experiment_options cli_experiment;
extern bool cli_dry_run;

/* The cells, and how many of their rounds are left. */
int cli_print_plan(struct experiment *experiment);
/* The page of `compare` for its runs in that file. */
int cli_print_outcome(const struct experiment *experiment, const char *db);
