// SPDX-License-Identifier: GPL-2.0-or-later
/* The account of each variant against the baseline, group by group. */
#include "analyse/compare/steps.h"

struct explain_options compare_explain_options(const struct compare_options *options)
{
	return (struct explain_options){ options->op, options->per_second, options->confidence,
					 options->test };
}

static int add_account(struct store *store, struct comparison *comparison,
		       const struct compare_group *group, unsigned int side)
{
	struct explain_options options = compare_explain_options(&comparison->options);
	struct compare_account *account = OWNED(comparison->owner, struct compare_account, 1);
	g_autoptr(GPtrArray) baseline = compare_baseline_picks(group, side);
	g_autoptr(GPtrArray) variant = compare_picks(group, side);

	options.workloads = comparison->workloads;

	const int result = explain(store, baseline, variant, &options, &account->explanation);

	if (result < 0 && result != -ENODATA)
		return result;
	account->group = group;
	account->side = side;
	account->absence = result < 0 ? text_intern(error_text()) : NULL;
	own(comparison->owner, account->explanation, explanation_free);
	g_ptr_array_add(comparison->accounts, account);
	return 0;
}

int compare_explain(struct store *store, struct comparison *comparison)
{
	const char *absence = NULL;

	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 1; side < comparison->sides->len; side++)
			TRY(add_account(store, comparison, group, side));
	for_each(const struct compare_account *, account, comparison->accounts) {
		if (account->explanation)
			return 0;
		absence = absence ?: account->absence;
	}
	g_ptr_array_set_size(comparison->accounts, 0);
	return comparison->options.accounts == ACCOUNTS_NEEDED
		       ? fail(-ENODATA, "%s", absence ?: "there are no two sides")
		       : 0;
}
