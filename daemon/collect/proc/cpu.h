/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "store/sampler.h"

/* After this source's step: the time that a hypervisor took, for each unit that the CPUs were busy.
 */
double cpu_stolen_ratio(const struct sampler *sampler);
