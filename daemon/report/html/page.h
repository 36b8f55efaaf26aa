/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the HTML pages of runs and of comparisons share. */
#pragma once

#include "report/report.h"

/* These keep a page to a few megabytes. The totals are shared out among its runs or groups. */
enum {
	PAGE_MOST_TABS = 24,
	PAGE_FRAMES = 6000,
	PAGE_LEAST_FRAMES = 100,
};

/* The body is kept in memory, so that a page that fails is not written at all. */
struct page {
	struct document document;
	struct store *store;
	char *body;
	size_t body_bytes;
	GPtrArray *timelines;
};

void page_open(struct page *page, struct store *store);
/* Adds the timelines' samples, and writes the whole file around the body. */
int page_write(struct page *page, FILE *out, const char *title);
void page_close(struct page *page);
#define page_close_cleanup page_close

/* One entry of a <dl class="facts">; nothing if the value is NULL or empty. */
void page_fact(struct page *page, const char *name, const char *value);
/* Opens one panel of a <div class="tabs">; close it with </div>. */
void page_tab(struct page *page, const char *name);
/* The environment of a run, as a table of the main settings and a folded one of the rest. */
int page_add_environment(struct page *page, const struct run *run);

/* A figure of the class `kind`, with a score's title and direction, and the data to draw it. */
void page_score_figure(struct document *html, const char *kind, const struct quantity *score,
		       const char *title, const GString *json);
/* If the comparison is along a numeric tag, each main score against that. */
void curves_draw(struct document *html, const struct comparison *comparison);
/* For each score, a dot for each run, with the interval. */
void score_plots_draw(const struct compare_page *page);
/* Of an account with two sides. */
account_drawer waterfall_draw;
