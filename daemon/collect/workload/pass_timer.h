/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When the next pass over the workload's waits is due, and what it stands for; and when the next
 * search for its members is. It does no I/O.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct pass_timer {
	double share;	 /* of a CPU that passes may take; 0 for no limit */
	uint64_t due_ns; /* UINT64_MAX for never */
	uint64_t phase_began_ns;
	double cost_ns; /* a moving mean */
	double gap_ns;	/* the mean of the gap before the next */
};

void pass_timer_begin_phase(struct pass_timer *timer, uint64_t began_ns, uint64_t now_ns);
/* Of the pass that was due, which ended in the phase that began at `phase_began_ns`. Never 0. */
uint32_t pass_timer_weight(const struct pass_timer *timer, uint64_t phase_began_ns);
void pass_timer_passed(struct pass_timer *timer, double cost_ns, uint64_t now_ns);

struct search_timer {
	double share; /* as above */
	uint64_t due_ns;
	uint64_t began_ns; /* the workload */
	uint64_t gap_ns;
	double paid_ns; /* the time by which the searches so far are paid for */
};

void search_timer_begin(struct search_timer *timer, uint64_t now_ns);
/* Another thread has searched at that time. */
void search_timer_put_off(struct search_timer *timer, uint64_t searched_ns);
/* `has_found`: any search for this workload has. */
void search_timer_searched(struct search_timer *timer, double cost_ns, bool has_found,
			   uint64_t now_ns);
