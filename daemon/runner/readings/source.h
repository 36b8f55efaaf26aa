/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One reading of a user's files or command. It may block for ever, and so is for a worker. */
#pragma once

#include "runner/readings/numbers.h"
#include "runner/readings/spec.h"

/* Adds all the numbers that can be had, and notes why others can't. */
void reading_source_read(const struct reading_spec *spec, struct numbers *numbers);
/* Kills the command that is running, if any, and all that it has started. Safe in a handler. */
void reading_source_kill(void);
