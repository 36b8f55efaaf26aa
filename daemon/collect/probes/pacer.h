/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when a hot probe is attached, so that it takes no more than its share of the busiest CPU.
 * It only computes: the governor tells it what happened, and does what it says.
 */
#pragma once

#include "base/base.h"

enum pace {
	PACE_STEADY, /* attached, and seeing everything */
	PACE_ONSET,  /* attached for a sample of what made it too dear, just before it goes blind */
	PACE_OPENING, /* being attached for a window */
	PACE_WINDOW,  /* attached for a sample of the events, at a random time */
	PACE_DRAIN,   /* attached only to see the end of what began in the window */
	PACE_REST,    /* detached, but perhaps for its rare hooks */
};

/*
 * What patching code takes of each other CPU, as a part of what it takes of the one that does it.
 */
#define INTERRUPTED_PART 0.5

#define PACER_NEVER UINT64_MAX
/* An event that outlasts its window by more than this is given up. */
#define PACER_DRAIN_MAX_NS (2 * NS_PER_S)

struct pacer {
	/* What to do: step again at `due_ns`, or once a CPU has spent `allowance_ns`. */
	enum pace pace;
	uint64_t due_ns;
	double allowance_ns;

	double share;
	double debt_ns;	    /* spent beyond the share */
	double load;	    /* what the probe would take of the busiest CPU if it stayed attached */
	double busiest_ns;  /* fading sums of the programs' cost on the busiest CPU, */
	double all_cpus_ns; /* and on all */
	double switch_ns;   /* what attaching and detaching take of the busiest CPU */
	double cycle_ns;    /* what a window costs, with that; 0 until one has been paid for */
	unsigned int switches;	   /* that the first of those means was taken of, */
	unsigned int cycles;	   /* and the second */
	double cost_ns;		   /* since the last window was due */
	double spent_ns;	   /* by the programs, in the present pace */
	bool had_window;	   /* since it was last steady */
	double lingered_ns;	   /* by the rare hooks, in the present rest */
	unsigned int barred_rests; /* that those must be detached for, as they were too dear */
	uint64_t now_ns;
	uint64_t entered_ns; /* when the present pace began */
	uint64_t opened_ns;  /* when the last window opened */
	uint64_t next_ns;    /* when the next window is due, or the present one was */
};

/* What has happened since the last step. */
struct pacer_news {
	uint64_t now_ns;
	uint64_t spent_ns;     /* by the programs, on the busiest CPU */
	uint64_t spent_all_ns; /* and on all CPUs */
	uint64_t switch_ns;    /* by attaching or detaching */
	uint64_t own_ns;       /* by all else that the governor does */
	/* The CPUs that seeing everything would take, by the kernel's counters, or NAN. */
	double demand;
	bool in_flight;	    /* a timed event has not ended */
	bool has_spare_cpu; /* for the governor, whose work then displaces none */
	bool attach_failed;
	bool new_phase;
	double random; /* from 0 to 1 */
};

/* Starts steady. `share` is a part of one CPU, above 0. */
struct pacer pacer_new(double share, uint64_t now_ns);
void pacer_step(struct pacer *pacer, const struct pacer_news *news);
/* Whether the rare hooks may stay attached during a rest. */
bool pacer_lingers(const struct pacer *pacer);
/* The mean time from one window to the next. */
uint64_t pacer_spacing_ns(const struct pacer *pacer);
