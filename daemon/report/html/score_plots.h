/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a comparison, as sections of its HTML page. */
#pragma once

#include "analyse/compare/compare.h"

/* Dots for each run with the interval, and the same as a table. */
void page_add_scores(GString *html, const struct comparison *comparison);
/* The telemetry of one group: what moved, and the rest folded. */
void page_add_moved(GString *html, const struct comparison *comparison,
		    const struct compare_group *group);
