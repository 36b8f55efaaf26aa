// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/brief_windows.h"

/* Any process may take a few faults that its mappings don't tell. */
#define FAILED_SHARE_MAX 0.02

enum {
	BRIEF_IN_A_ROW = 7,
	CHECKS_AFTER_FAILURE = 8,
};

bool brief_windows_open(struct brief_windows *windows, bool may_be)
{
	windows->is_brief = may_be && windows->left;
	windows->left = windows->is_brief ? windows->left - 1 : 0;
	return windows->is_brief;
}

void brief_windows_close(struct brief_windows *windows, struct mapping_counts counts)
{
	if (counts.failed > FAILED_SHARE_MAX * (counts.told + counts.failed)) {
		windows->checks_owed = CHECKS_AFTER_FAILURE;
		windows->left = 0;
	} else if (counts.told && !windows->is_brief) {
		windows->checks_owed -= windows->checks_owed > 0;
		windows->left = windows->checks_owed ? 0 : BRIEF_IN_A_ROW;
	}
	windows->is_brief = false;
}
