/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The account of a workload's time, for people and as rows for programs. */
#pragma once

#include "analyse/account/explanation.h"
#include "report/document/document.h"

#define ACCOUNT_HEADING "Where the time went"

struct account_page;
/* Adds something between the sentences and the tables. */
typedef void account_drawer(struct document *document, const struct account_page *page);

struct account_page {
	const struct explanation *explanation;
	const char *names[SIDES];
	bool all;	      /* also the causes that did not change, and every detail */
	account_drawer *draw; /* or NULL */
};

/* A few sentences, a table for each block, and the notes. */
void account_print(struct document *document, const struct account_page *page);

/* The same for a pick by itself, under a heading; nothing if it has no workload. */
int account_print_pick(struct document *document, struct store *store, const struct pick *pick);

/* The columns that follow a group's, and every row. Each starts with `group`, which may be NULL. */
void account_columns(struct table *table);
void account_put_rows(struct table *table, const struct account_page *page, const GPtrArray *group);
/* Those rows have no place for them. */
void account_log_notes(const struct explanation *explanation);

/* The first part of account_print(). */
void account_print_headline(struct document *document, const struct account_page *page);
