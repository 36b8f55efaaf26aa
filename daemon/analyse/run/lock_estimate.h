/* SPDX-License-Identifier: GPL-2.0-or-later */
/* lru_lock as a CPU profile shows it, for kernels that can't report its contention. */
#pragma once

#include "store/profile.h"

/*
 * The CPU time of the samples in spinlock code that was called by a user of lru_lock; NAN if the
 * profile can't tell. The lock is taken with interrupts off, so a timer's sample lands on the
 * unlock: such a profile gives spinning and holding together. Where the unlock may be inlined, the
 * samples land in those users, so then all of their own time counts too.
 */
double lru_lock_estimate_ns(const struct profile *profile);
