/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the HTML pages of runs and of comparisons share. */
#pragma once

#include "base/units.h"
#include "report/html.h"
#include "report/report.h"

/* These keep a page to a few megabytes. The totals are shared out among its runs or groups. */
enum {
	PAGE_MOST_TABS = 24,
	PAGE_FRAMES = 6000,
	PAGE_LEAST_FRAMES = 100,
	PAGE_LEAST_BINS = 80,
};

/* A p or q value to two digits, or a dash. */
struct formatted page_format_p(double p);
/* Writes the whole file around a body. */
void page_write(const struct report *report, const char *title, const GString *body);
/* The environment of a run, as a table of the main settings and a folded one of the rest. */
int page_add_environment(GString *html, const struct report *report, const struct run *run);
