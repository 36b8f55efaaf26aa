/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The result that counts the work that a benchmark did, and those that count what failed. */
#pragma once

#include "base/base.h"

#define RESULT_TRANSACTIONS "transactions"
#define RESULT_FAILED "failed_transactions"
#define RESULT_SKIPPED "skipped_transactions"
#define RESULT_IGNORED_ERRORS "ignored_errors"

/* Such a count is mostly zero, and is then stored but not shown. */
static inline bool result_counts_failures(const char *name)
{
	return streq(name, RESULT_FAILED) || streq(name, RESULT_SKIPPED) ||
	       streq(name, RESULT_IGNORED_ERRORS);
}
