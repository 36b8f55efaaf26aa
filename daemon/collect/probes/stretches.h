/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where in a sample the kinds of fault change, and how many faults lie on each side. */
#pragma once

#include "collect/probes/window_log.h"

/* The variance of a share of which nothing is known. */
#define UNKNOWN_SHARE (1.0 / 12)

enum {
	FAULT_KINDS = FAULT_UNTIMED - FAULT_ANON + 1,
	STRETCHES_MAX = 3
};

#define KIND_OF(family) ((family)-FAULT_ANON)

/* The minor faults that each slot saw on the whole machine, by kind. */
struct slot_faults {
	double counts[SLOTS][FAULT_KINDS];
	double onset[FAULT_KINDS];
};

/* Consecutive slots whose faults are alike. */
struct stretch {
	unsigned int first; /* of its slots */
	unsigned int end;
	double faults;	     /* by the kernel's count */
	double predicted;    /* by its windows and their times */
	double edge_faults;  /* between its last window and the next stretch's first */
	double edge_surplus; /* those that may be the next one's; negative for the reverse */
	bool is_told_by_allocations; /* they fit its windows' kinds, and not its neighbours' */
};

/* What each fault takes on average. Where two stretches meet, it is between theirs. */
enum clue {
	CLUE_ALLOCATIONS,
	CLUE_TIME,
	CLUES
};

/* What lies in a stretch for certain. */
struct inside {
	double faults;
	double means[CLUES]; /* NAN if not known */
	double variances[CLUES];
};

/*
 * A sample's last stretch up to its last window, or an onset. It may go on until the next window.
 */
struct last_stretch {
	int slot;		    /* -1 for an onset */
	double counts[FAULT_KINDS]; /* that the slot saw; all 0 without a stretch */
	struct inside inside;
	struct gap since; /* the rest of the sample */
};

struct stretches {
	struct stretch each[STRETCHES_MAX];
	unsigned int count; /* 0 if the kinds change too often */
	bool are_confirmed; /* the kernel's counts differ from each to the next */
	double overhang;    /* the faults at the sample's start that are the earlier stretch's */
	struct last_stretch last;
};

/* What was last seen before a sample's windows: its onset, or else `last` of the sample before. */
struct last_stretch stretch_before(const struct window_log *log, const struct slot_faults *seen,
				   const struct last_stretch *last);
/* Fills in all but `predicted`. `earlier` is from stretch_before(). */
struct stretches stretches_find(const struct window_log *log, const struct slot_faults *seen,
				const struct last_stretch *earlier);

double sum_of_kinds(const double counts[FAULT_KINDS]);
/* The share of these faults whose kind allocates a page. */
double allocating_share(const double counts[FAULT_KINDS]);
