/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "base/base.h"

/* Whether a result's name speaks of time, failures, faults or memory used, so lower is better. */
bool result_name_is_cost(const char *name);
