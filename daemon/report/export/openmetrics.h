/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recorded runs as OpenMetrics text with times, which promtool turns into Prometheus blocks. */
#pragma once

#include "store/samples.h"

/*
 * Writes the picks' samples; counters start from zero in each pick. Histograms come too, whatever
 * filter->histograms says. The filter may be NULL. It holds one metric of one run in memory.
 */
int openmetrics_write(FILE *out, struct store *store, const GPtrArray *picks,
		      const struct series_filter *filter);
