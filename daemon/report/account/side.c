// SPDX-License-Identifier: GPL-2.0-or-later
/* The account of one run, as a section of another page. */
#include "report/account/account.h"

int account_print_pick(struct document *document, struct store *store, const struct pick *pick)
{
	scoped(explanation_free) struct explanation *explanation = NULL;
	g_autoptr(GPtrArray) picks = g_ptr_array_new();

	g_ptr_array_add(picks, (void *)pick);

	const int result = explain(store, picks, NULL, &(struct explain_options){}, &explanation);

	if (result < 0)
		return result == -ENODATA ? 0 : result;
	document_add(document, BLOCK_HEADING, ACCOUNT_HEADING);
	account_print(document, &(struct account_page){ explanation });
	return 0;
}
