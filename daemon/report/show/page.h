/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of `show` share. */
#pragma once

#include "analyse/run/findings.h"
#include "report/document/document.h"
#include "report/show/show.h"

/* The printing of one run. */
struct page {
	struct document document;
	struct table *data; /* takes its place in the formats for programs; else NULL */
	struct store *store;
	const struct show_options *options;
	const struct overview *overview;
	const struct run *run;
	unsigned int *divided; /* counts the picks in which --split found parts */
	double least_coverage; /* of the figures printed so far */
	bool has_partial;      /* one of them is unknown for part of its phase */
	bool has_vague;	       /* one reads "unknown" */
	bool has_estimate;
	bool has_dashes; /* in the list of cgroups */
};

/* figures.c */

/* A figure, or a metric that the catalogue lacks, under its section. */
struct row {
	const char *section;
	const char *label; /* indented */
	const char *name;
	const struct figure *figure; /* NULL for such a metric */
};

/* A new array of `struct row` for a scope: its progress, the catalogue's, and imported metrics. */
GArray *show_rows(const struct overview *overview, const char *scope);
/* The measure, per second if that was asked for. */
struct measure show_as_asked(const struct page *page, struct measure measure);
/* Its cell. The page notes whether that is marked as sampled or incomplete, to explain the mark. */
void show_put_measure(struct page *page, struct table *table, struct measure measure,
		      const char *if_not_measured);

/* Users' text for a cell, or NULL. On a terminal, what is wider than `width` loses its middle. */
const char *show_fit(const struct page *page, const char *text, size_t width);
/* The same for the title of a phase, or of that many pooled. */
const char *show_phase(const struct page *page, const struct phase *phase, unsigned int pooled,
		       size_t width);
/* And for that of a span. */
const char *show_span(const struct page *page, const struct span *span, size_t width);

/* Each prints one block, if it has anything to say. */
void show_figures(struct page *page, const char *scope);
void show_cgroups(struct page *page);
void show_top_labels(struct page *page);

/* split.c: for people and for programs. */

int show_split(struct page *page);

/* context.c */

void show_oom_kills(struct page *page, const GPtrArray *findings);
void show_run(struct page *page);
int show_results(struct page *page);
int show_longest_stalls(struct page *page);
void show_notes(struct page *page, const GPtrArray *findings);

/* data.c: the same for programs. */

#define DATA_COLUMNS "run_id,run,phase,phase_seq,scope,figure,label,value,unit,coverage,low,high"
int show_data(const struct page *page);

struct data_name {
	const char *scope;
	const char *figure;
	const char *label; /* may be NULL */
};

/* One row, per second if that was asked for. */
void show_data_measure(const struct page *page, const struct span *phase, struct data_name name,
		       struct measure measure);
