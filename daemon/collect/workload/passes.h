/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

/* A thread's function. It takes the `struct workload`, and ends once that is `stopping`. */
void *workload_make_passes(void *state);
