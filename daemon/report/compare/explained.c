// SPDX-License-Identifier: GPL-2.0-or-later
/* The accounts of a comparison, pair by pair. */
#include "report/compare/layout.h"

/* A bare number can't be the subject of a sentence about numbers. */
static const char *side_in_words(const struct comparison *comparison, unsigned int side)
{
	const char *name = comparison_side_name(comparison, side);

	if (!comparison->options.by || name[strspn(name, "0123456789.-")])
		return name;
	return text_phrase("%s=%s", comparison->options.by, name);
}

static struct account_page page_of(const struct compare_page *page,
				   const struct compare_account *account, account_drawer *draw)
{
	return (struct account_page){ account->explanation,
				      { side_in_words(page->comparison, 0),
					side_in_words(page->comparison, account->side) },
				      page->all_telemetry,
				      draw };
}

void compare_print_account_rows(const struct compare_page *page)
{
	const struct comparison *comparison = page->comparison;
	scoped(table_close) struct table *table =
		table_open(page->document->out, page->document->format, "");

	compare_group_columns(table, comparison);
	account_columns(table);
	for_each(const struct compare_account *, account, comparison->accounts) {
		const struct account_page rows = page_of(page, account, NULL);

		if (!account->explanation) {
			log_warn("%s is left out: %s",
				 compare_cell_title(comparison, account->group, account->side),
				 account->absence);
			continue;
		}
		account_put_rows(table, &rows, account->group->values);
		account_log_notes(account->explanation);
	}
}

void compare_print_accounts(const struct compare_page *page, const struct compare_group *only,
			    account_drawer *draw)
{
	const struct comparison *comparison = page->comparison;
	bool has_heading = false;

	for_each(const struct compare_account *, account, comparison->accounts) {
		const char *title = text_both(variant_name(comparison, account->side), ", ",
					      account->group->label);

		if (only && account->group != only)
			continue;
		if (!has_heading)
			document_add(page->document, BLOCK_HEADING, ACCOUNT_HEADING);
		has_heading = true;
		if (*title)
			document_add(page->document, BLOCK_TITLE, "%s", title);
		if (!account->explanation) {
			document_add(page->document, BLOCK_ABSENCE, "Not known: %s.",
				     account->absence);
			continue;
		}

		const struct account_page shown = page_of(page, account, draw);

		account_print(page->document, &shown);
	}
}
