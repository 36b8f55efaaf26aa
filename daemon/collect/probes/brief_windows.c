// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/brief_windows.h"

enum {
	BRIEF_IN_A_ROW = 7,
	/* Each failure doubles the checks, so that even rare ones end brief windows in time. */
	CHECKS_MIN = 4,
	CHECKS_MAX = 1024,
};

bool brief_windows_open(struct brief_windows *windows, bool may_be)
{
	windows->is_brief = may_be && windows->left;
	windows->left = windows->is_brief ? windows->left - 1 : 0;
	return windows->is_brief;
}

void brief_windows_close(struct brief_windows *windows, struct mapping_counts counts)
{
	if (counts.failed) {
		windows->checks = CLAMP(2 * windows->checks, CHECKS_MIN, CHECKS_MAX);
		windows->checks_owed = windows->checks;
		windows->left = 0;
	} else if (counts.told && !windows->is_brief) {
		windows->checks_owed -= windows->checks_owed > 0;
		windows->left = windows->checks_owed ? 0 : BRIEF_IN_A_ROW;
	}
	windows->is_brief = false;
}

void brief_windows_forget(struct brief_windows *windows)
{
	windows->left = 0;
}
