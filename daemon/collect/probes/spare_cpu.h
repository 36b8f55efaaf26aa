/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether the calling thread's work takes a CPU from anybody. */
#pragma once

#include "collect/text_file.h"

struct spare_cpu *spare_cpu_new(const struct collect_options *options);
void spare_cpu_free(struct spare_cpu *spare);
/* Whether it may run on as many CPUs as the machine has runnable threads. False if not known. */
bool spare_cpu_exists(struct spare_cpu *spare);
