/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics of --counter, --gauge and --sample. `run` reads them: see runner/readings/. */
#pragma once

#include "store/model.h"

/* By METRIC_COUNTER and METRIC_GAUGE. */
extern const struct metric user_metrics[];
