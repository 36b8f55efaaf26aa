/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc/loadavg says of this instant. A reader is for one thread at a time. */
#pragma once

#include "collect/text_file.h"

struct loadavg *loadavg_new(const struct collect_options *options);
void loadavg_free(struct loadavg *loadavg);
/*
 * Whether the calling thread's work takes a CPU from nobody: it may run on as many CPUs as the
 * machine has runnable threads. False if not known.
 */
bool loadavg_has_spare_cpu(struct loadavg *loadavg);
/* The id that was given out last in our namespace; 0 if not known. */
int loadavg_last_pid(struct loadavg *loadavg);
