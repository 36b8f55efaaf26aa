/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For making a profile of some of another's stacks. */
#pragma once

#include "store/profile.h"

/* A new profile without stacks, which was taken as the other was. */
struct profile *profile_new_like(const struct profile *other);
/* Adds a stack of another profile. */
void profile_add_copy(struct profile *to, const struct stack *stack);
