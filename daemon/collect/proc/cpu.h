/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "store/sampler.h"

/* After this source's step: the time that a hypervisor took in this sample; 0 if unknown. */
double cpu_stolen_ns(const struct sampler *sampler);
