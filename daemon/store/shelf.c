// SPDX-License-Identifier: GPL-2.0-or-later
/* An entry is a packed track. It is unpacked for a moment whenever a tick needs something of it. */
#include "store/shelf.h"

#include "store/track.h"

enum {
	/*
	 * A gauge that is off its span's level costs some bytes in each tick. After this many it
	 * gets a new span. Doing so at once would give a cgroup that wakes now and then thousands a
	 * day.
	 */
	TICKS_OFF_LEVEL = 300,
};

struct entry {
	const struct metric *metric;
	uint64_t value; /* a gauge's, or the kernel's total of a counter */
	uint64_t level;
	uint32_t slot;
	uint8_t presence;
	bool has_total;
};

struct shelf {
	GList link; /* in the sampler's shelves */
	struct sampler *sampler;
	char *scope; /* a GRefString */
	struct entry *entries;
	unsigned int count;
	unsigned int ticks;
	bool is_silent; /* it has nothing for the ticks of this run any more */
};

static struct entry pack(const struct track *track, struct track_value value)
{
	return (struct entry){
		track->series.metric, track_holds_increases(track) ? track->total : value.value,
		track->level,	      track->slot,
		value.presence,	      track->has_total
	};
}

static struct track unpack(const struct shelf *shelf, const struct entry *entry)
{
	struct track track = {
		.level = entry->level,
		.total = entry->value,
		.slot = entry->slot,
		.kind = entry->metric->kind,
		.has_total = entry->has_total,
		.total_is_fresh = entry->has_total,
		.sampler = shelf->sampler,
		.series = { entry->metric, shelf->scope, NO_NODE, "",
			    .scope_type = scope_type_of(shelf->scope) },
	};

	track.next = track.latest =
		(struct track_value){ track_holds_increases(&track) ? 0 : entry->value,
				      entry->presence };
	return track;
}

struct shelf *shelf_new(struct sampler *sampler, const char *scope)
{
	struct shelf *shelf = NEW(struct shelf, 1);

	*shelf = (struct shelf){ { shelf }, sampler, g_ref_string_new_intern(scope) };
	g_queue_push_tail_link(&sampler->shelves, &shelf->link);
	g_hash_table_insert(sampler->shelves_by_scope, shelf->scope, shelf);
	return shelf;
}

void shelf_add(struct shelf *shelf, struct track *track)
{
	if (!track || --track->users)
		return;
	track->has_total = track->total_is_fresh;
	shelf->entries = g_renew(struct entry, shelf->entries, shelf->count + 1);
	shelf->entries[shelf->count++] = pack(track, track->next);
	track_remove(track);
}

void shelf_unpack(struct shelf *shelf)
{
	for (unsigned int i = 0; shelf && i < shelf->count; i++) {
		const struct track was = unpack(shelf, &shelf->entries[i]);
		struct track *track = sampler_track(shelf->sampler, &was.series);

		track->level = was.level;
		track->total = was.total;
		track->slot = was.slot;
		track->has_total = was.has_total;
		sampler_drop(track);
	}
	shelf_free(shelf);
}

void shelf_free(struct shelf *shelf)
{
	if (!shelf)
		return;
	g_queue_unlink(&shelf->sampler->shelves, &shelf->link);
	g_hash_table_remove(shelf->sampler->shelves_by_scope, shelf->scope);
	g_ref_string_release(shelf->scope);
	g_free(shelf->entries);
	g_free(shelf);
}

bool shelf_exists(const struct sampler *sampler, const char *scope)
{
	return g_hash_table_contains(sampler->shelves_by_scope, scope);
}

static void encode(struct shelf *shelf, struct tick *tick, track_encoder *encode_track)
{
	shelf->is_silent = true;
	for (unsigned int i = 0; i < shelf->count; i++) {
		struct entry *entry = &shelf->entries[i];
		struct track track = unpack(shelf, entry);
		/* After a first reading, the counter is known not to move. */
		const struct track_value later = { track.next.value,
						   entry->has_total ? KNOWN : entry->presence };

		if (shelf->ticks == TICKS_OFF_LEVEL && track.slot && later.value != track.level)
			track_close_span(&track, tick);
		encode_track(&track, tick);
		*entry = pack(&track, later);
		shelf->is_silent &= later.presence == ABSENT ||
				    (later.presence == KNOWN && later.value == track.level);
	}
}

void shelves_finish(struct sampler *sampler, struct tick *tick)
{
	for (const GList *link = sampler->shelves.head; link; link = link->next) {
		struct shelf *shelf = link->data;

		if (shelf->is_silent)
			continue;
		encode(shelf, tick, track_finish);
		shelf->ticks++;
	}
}

void shelves_open_run(struct sampler *sampler, struct tick *tick)
{
	for (const GList *link = sampler->shelves.head; link; link = link->next) {
		struct shelf *shelf = link->data;

		shelf->ticks = 0;
		encode(shelf, tick, track_open_run);
	}
}

void shelves_visit(const struct sampler *sampler, sampler_visitor *visit, void *context)
{
	for (const GList *link = sampler->shelves.head; link; link = link->next) {
		const struct shelf *shelf = link->data;

		for (unsigned int i = 0; i < shelf->count; i++) {
			const struct track track = unpack(shelf, &shelf->entries[i]);

			if (track.latest.presence == KNOWN)
				visit(&track.series, track.latest.value, context);
		}
	}
}

bool shelves_peek(const struct sampler *sampler, const struct metric *metric, const char *scope,
		  uint64_t *value)
{
	const struct shelf *shelf = g_hash_table_lookup(sampler->shelves_by_scope, scope);

	for (unsigned int i = 0; shelf && i < shelf->count; i++) {
		if (shelf->entries[i].metric != metric)
			continue;

		const struct track track = unpack(shelf, &shelf->entries[i]);

		return track_peek(&track, value);
	}
	return false;
}
