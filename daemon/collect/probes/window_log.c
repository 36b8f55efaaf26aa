// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/window_log.h"

void gap_add(struct gap *to, const struct gap *gap)
{
	to->ns += gap->ns;
	to->counts.minor += gap->counts.minor;
	to->counts.major += gap->counts.major;
	to->counts.allocated += gap->counts.allocated;
}

struct slot *window_log_latest(struct window_log *log)
{
	return log->windows ? &log->slots[(log->windows - 1) % SLOTS] : NULL;
}

unsigned int window_log_open(struct window_log *log)
{
	struct slot *slot = &log->slots[log->windows % SLOTS];

	slot->windows++;
	slot->exact_before_ns = log->exact_ns;
	gap_add(&slot->before, &log->after);
	log->after = (struct gap){};
	log->count = MIN(log->windows + 1, SLOTS);
	return SAMPLED_ONSET + 1 + (log->first + log->windows++) % SLOTS;
}

struct window_log window_log_next(const struct window_log *log)
{
	return (struct window_log){ .spacing_ns = log->spacing_ns,
				    .first = (log->first + log->windows) % SLOTS };
}

int window_log_slot(const struct window_log *log, unsigned int sampled)
{
	const unsigned int slot = (sampled - SAMPLED_ONSET - 1 + SLOTS - log->first) % SLOTS;

	if (sampled <= SAMPLED_ONSET)
		return -1;
	if (slot < log->count)
		return (int)slot;
	return slot == log->count || !log->count ? (int)log->count - 1 : 0;
}

const struct gap *window_log_gap(const struct window_log *log, unsigned int index)
{
	return index < log->count ? &log->slots[index].before : &log->after;
}

struct gap window_log_gaps(const struct window_log *log)
{
	struct gap all = log->after;

	for (const struct slot *slot = log->slots; slot < log->slots + log->count; slot++)
		gap_add(&all, &slot->before);
	return all;
}

uint64_t window_log_ns(const struct window_log *log)
{
	return log->exact_ns + log->onset_ns + window_log_gaps(log).ns;
}

uint64_t window_log_blind_ns(const struct window_log *log)
{
	uint64_t ns = window_log_gaps(log).ns;

	for (const struct slot *slot = log->slots; slot < log->slots + log->count; slot++)
		ns -= MIN(slot->open_ns, ns);
	return ns;
}

double window_log_weight(const struct window_log *log, unsigned int index)
{
	const struct slot *slot = &log->slots[index];
	const double before_ns = index ? slot->before.ns / 2.0 : slot->before.ns;
	const double after_ns = index + 1 < log->count ? slot[1].before.ns / 2.0 : log->after.ns;
	const double stands_for_ns = log->windows > SLOTS ? (double)window_log_gaps(log).ns *
								    slot->windows / log->windows
							  : before_ns + after_ns;

	return stands_for_ns / MAX(slot->open_ns, WINDOW_OPEN_MIN_NS);
}

double window_log_top_weight(const struct window_log *log)
{
	double top = 1;

	for (unsigned int slot = 0; slot < log->count; slot++)
		top = MAX(top, window_log_weight(log, slot));
	return top;
}
