/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lru_lock as a CPU profile shows it, for kernels that can't report its contention. */
#pragma once

#include "store/profile.h"

/*
 * The CPU time of the samples in a user of lru_lock, or in spinlock code that one called; NAN if
 * the profile can't tell. The lock is taken with interrupts off, so a timer's sample lands on the
 * unlock, which many kernels inline into the user. So this bounds spinning and holding together.
 */
double lru_lock_estimate_ns(const struct profile *profile);
/* Only stacks with such a frame count in that. */
bool may_take_lru_lock(const struct frame *frame);
