// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of a comparison: every run over the others, with their phases starting together. */
#include "analyse/run/marks.h"
#include "report/compare/compare.h"
#include "report/html/timeline.h"

enum {
	MOST_MARKS_OF_A_RUN = 10,
	MOST_LINES_A_SIDE = 10,
	MOST_BINS = 1500,
};

/* The stretch of the axis that the nth phase of one name has in every run. */
struct slot {
	const char *name;
	unsigned int occurrence;
	double start_s;
	double length_s; /* of the longest */
};

struct overlay {
	struct store *store;
	struct timeline *timeline;
	GPtrArray *slots;
	GHashTable *slot_of; /* by slice */
	bool single;	     /* every run has one slice, whatever its name */
	const struct comparison *comparison;
	const struct compare_group *group;
};

/* A phase that earlier runs lacked goes in at *place, just after the one before it. */
static struct slot *find_slot(struct overlay *overlay, const char *name, unsigned int occurrence,
			      unsigned int *place)
{
	for (unsigned int i = 0; i < overlay->slots->len; i++) {
		/* Runs mostly agree, so the search starts where the slot is expected. */
		const unsigned int index = (*place + i) % overlay->slots->len;
		struct slot *slot = overlay->slots->pdata[index];

		if (overlay->single ||
		    (slot->occurrence == occurrence && streq(slot->name, name))) {
			*place = index + 1;
			return slot;
		}
	}

	struct slot *slot = NEW(struct slot, 1);

	*slot = (struct slot){ name, occurrence };
	g_ptr_array_insert(overlay->slots, (int)(*place)++, slot);
	return slot;
}

static void add_slots(struct overlay *overlay, const struct pick *pick)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	unsigned int place = 0;

	for_each_value(const struct slice, slice, pick->slices) {
		char *name = slice->phase->name;
		const unsigned int occurrence = GPOINTER_TO_UINT(g_hash_table_lookup(seen, name));
		struct slot *slot = find_slot(overlay, name, occurrence, &place);

		g_hash_table_insert(seen, name, GUINT_TO_POINTER(occurrence + 1));
		g_hash_table_insert(overlay->slot_of, (void *)slice, slot);
		slot->length_s =
			MAX(slot->length_s, (double)(slice->to_ns - slice->from_ns) / NS_PER_S);
		if (!strstr(slot->name, name))
			slot->name = text_both(slot->name, " / ", name);
	}
}

static int add_marks(const struct overlay *overlay, const struct pick *pick, const char *side,
		     const double *shift_s)
{
	struct timeline *timeline = overlay->timeline;
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	TRY(marks_read(overlay->store, pick, MOST_MARKS_OF_A_RUN, &marks, &more));
	for_each(const struct run_event *, mark, marks) {
		g_autofree char *what = mark_text(mark);
		g_autofree char *text =
			g_strdup_printf("%s, run %" PRId64 ": %s", side, pick->run->id, what);

		if (!streq(mark->kind, "stall"))
			timeline_add_event(timeline,
					   mark->at_seconds + shift_s[mark->phase->seq - 1], 0,
					   mark->kind, text);
	}
	return 0;
}

/* Whether a figure is on both sides of this group, with a value other than zero. */
static bool is_on_a_side(const struct overlay *overlay, const struct figure *figure)
{
	for_each(const struct compare_row *, row, overlay->comparison->telemetry)
		if (row->group == overlay->group && streq(row->quantity->name, figure->name) &&
		    row->baseline.n && row->variant.n &&
		    (row->baseline.mean != 0 || row->variant.mean != 0))
			return true;
	return false;
}

static int add_run(const struct overlay *overlay, const struct pick *pick, const struct line *like)
{
	struct timeline *timeline = overlay->timeline;
	g_autofree double *shift_s = NEW(double, pick->run->phases->len);
	scoped(totals_free) struct totals *totals = NULL;
	unsigned int own = 0;

	for_each_value(const struct slice, slice, pick->slices) {
		const struct slot *slot = g_hash_table_lookup(overlay->slot_of, slice);

		shift_s[slice->phase->seq - 1] = slot->start_s - (double)slice->from_ns / NS_PER_S;
	}
	TRY(binned_totals(overlay->store, pick, &totals));
	timeline_add_progress(timeline, totals->all, like);
	for_each(const struct figure *, figure, figures_in(LIST_OVERLAY)) {
		if (figure->member &&
		    (!is_on_a_side(overlay, figure) || own++ >= TIMELINE_MOST_OWN_CHARTS))
			continue;

		const struct figure_entry *entry = &figure->in[LIST_OVERLAY];
		const struct chart plan = { entry->key ?: figure->name, entry->label,
					    figure_chart(figure).unit, .style = CHART_RUNS };

		chart_add_line(timeline_chart(timeline, &plan), like->name, like->color,
			       timeline_keep(timeline, binned_of_figure(figure, totals->system)));
	}
	TRY(timeline_read(timeline, overlay->store, pick, shift_s));
	return add_marks(overlay, pick, like->name, shift_s);
}

int timeline_write_group(struct document *html, struct store *store,
			 const struct comparison *comparison, const struct compare_group *group,
			 unsigned int all_bins)
{
	scoped(timeline_free) struct timeline *timeline = timeline_new();
	g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) slot_of = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) drawn = g_ptr_array_new();
	struct overlay overlay = { store,	  timeline,	  slots,
				   slot_of,	  .single = true, .comparison = comparison,
				   .group = group };
	const char *doubts = compare_drawn_doubts(comparison, group, LIST_OVERLAY);
	bool left_out = false;

	for_each(const GPtrArray *, cell, group->cells) {
		left_out |= cell->len > MOST_LINES_A_SIDE;
		for (unsigned int i = 0; i < MIN(cell->len, MOST_LINES_A_SIDE); i++)
			g_ptr_array_add(drawn, cell->pdata[i]);
	}
	for_each(const struct trial *, trial, drawn)
		overlay.single &= trial->pick->slices->len == 1;
	for_each(const struct trial *, trial, drawn)
		add_slots(&overlay, trial->pick);
	for_each(struct slot *, slot, slots) {
		slot->start_s = timeline->end_s;
		timeline_add_phase(timeline, slot->name, slot->start_s,
				   slot->start_s + slot->length_s);
	}

	const unsigned int bins = all_bins / MAX(1, drawn->len);

	timeline->aligned = true;
	timeline->bin_s = timeline->end_s / CLAMP(bins, TIMELINE_LEAST_BINS, MOST_BINS);
	for_each(const struct trial *, trial, drawn)
		TRY(add_run(&overlay, trial->pick,
			    &(struct line){ comparison_side_name(comparison, trial->side),
					    trial->side % PALETTE_COLORS }));
	unsigned int own = 0;

	for_each(const struct figure *, figure, figures_in(LIST_OVERLAY))
		own += figure->member && is_on_a_side(&overlay, figure);
	if (own > TIMELINE_MOST_OWN_CHARTS)
		g_string_append_printf(timeline->remarks,
				       " Of your %u series that are not zero, %d are drawn.", own,
				       TIMELINE_MOST_OWN_CHARTS);
	g_string_append(timeline->remarks,
			" Each run is a line, and time starts again with each phase.");
	if (left_out)
		g_string_append_printf(timeline->remarks, " The first %d runs of a side are drawn.",
				       MOST_LINES_A_SIDE);
	if (comparison->options.scope)
		g_string_append(timeline->remarks, " The lines are of the whole system.");
	if (doubts)
		g_string_append_printf(timeline->remarks, " %s", doubts);
	timeline_write(html, timeline);
	return 0;
}
