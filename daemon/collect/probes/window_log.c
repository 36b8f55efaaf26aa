// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/window_log.h"

enum {
	SINGLE_SLOTS = 16
};

void gap_add(struct gap *to, const struct gap *gap)
{
	to->ns += gap->ns;
	to->counts.minor += gap->counts.minor;
	to->counts.major += gap->counts.major;
	to->counts.allocated += gap->counts.allocated;
}

/* A sample may be an hour long, so later slots hold ever more windows, and the last all others. */
static bool is_full(const struct window_log *log, unsigned int slot)
{
	const unsigned int room = slot < SINGLE_SLOTS ? 1 : 2u << (slot - SINGLE_SLOTS) * 2 / 3;

	return slot < SLOTS - 1 && log->slots[slot].windows >= room;
}

unsigned int window_log_open(struct window_log *log)
{
	if (!log->count || is_full(log, log->count - 1))
		log->count++;

	struct slot *slot = &log->slots[log->count - 1];

	gap_add(slot->windows++ ? &slot->inside : &slot->before, &log->after);
	log->after = (struct gap){};
	return SAMPLED_ONSET + 1 + (log->first + log->count - 1) % SLOTS;
}

struct window_log window_log_next(const struct window_log *log)
{
	return (struct window_log){ .spacing_ns = log->spacing_ns,
				    .first = (log->first + log->count) % SLOTS };
}

int window_log_slot(const struct window_log *log, unsigned int sampled)
{
	const unsigned int slot = (sampled - SAMPLED_ONSET - 1 + SLOTS - log->first) % SLOTS;

	if (slot < log->count)
		return (int)slot;
	return slot == log->count || !log->count ? (int)log->count - 1 : 0;
}

struct gap window_log_gaps(const struct window_log *log)
{
	struct gap all = log->after;

	for (const struct slot *slot = log->slots; slot < log->slots + log->count; slot++) {
		gap_add(&all, &slot->before);
		gap_add(&all, &slot->inside);
	}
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

	return slot->open_ns ? (before_ns + slot->inside.ns + after_ns) / slot->open_ns : 0;
}
