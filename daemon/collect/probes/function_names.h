/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the running kernel's functions --time-function takes. */
#pragma once

#include "base/base.h"

/*
 * Adds a name to a list of strings, which is made if it is NULL; or says why not, with near names.
 */
int function_names_add(GPtrArray **names, const char *name);
/* " Near names: a, b, c", or "". It is interned. */
const char *function_near_names(const char *name);
