/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hook that tells a fault's kind can cost more to attach than the others together. A brief
 * window does without it, and goes by the fault's mapping. A full window tells kinds both ways.
 * This allows brief windows for as long as the full ones between them find that the two agree.
 * A fault that maps no page, having lost a race or waited for migration, gets its mapping's kind in
 * a brief window, and no margin allows for that.
 */
#pragma once

#include "base/base.h"

/* Starts as zeroes, which allow none. */
struct brief_windows {
	unsigned int left;   /* before the next full one */
	unsigned int checks; /* full windows that must agree in a row after the last failure, */
	unsigned int checks_owed; /* and those of them that are still to come */
	bool is_brief;		  /* the latest window */
};

/* What the mappings told of one window's faults. */
struct mapping_counts {
	uint64_t told;
	uint64_t failed; /* nothing, or another kind than the hook did */
};

/* Whether a window that opens now is brief. Without `may_be`, it is not. */
bool brief_windows_open(struct brief_windows *windows, bool may_be);
/* After each window, and after an onset, which is a full one that needs no opening. */
void brief_windows_close(struct brief_windows *windows, struct mapping_counts counts);
/* For a new phase, which the last check does not vouch for. Earlier failures still count. */
void brief_windows_forget(struct brief_windows *windows);
