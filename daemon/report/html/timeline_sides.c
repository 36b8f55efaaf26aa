// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline of a comparison: every run over the others, with their phases starting together. */
#include "analyse/run/findings.h"
#include "analyse/run/marks.h"
#include "analyse/run/ranking.h"
#include "report/compare/compare.h"
#include "report/html/timeline.h"

enum {
	MOST_MARKS_OF_A_RUN = 10,
	MOST_LINES_A_SIDE = 10,
	MOST_BINS = 1500,
	STALLS_A_SIDE = 5,
	/* The groups of a page share these. */
	PAGE_BINS = 6000,
	PAGE_CGROUPS = 12,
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
	bool has_cuts;
	const struct comparison *comparison;
	const struct compare_group *group;
	unsigned int bins; /* of a line */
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

		overlay->has_cuts |= slice->from_ns > slice->phase->start_ns;
		g_hash_table_insert(seen, name, GUINT_TO_POINTER(occurrence + 1));
		g_hash_table_insert(overlay->slot_of, (void *)slice, slot);
		slot->length_s =
			MAX(slot->length_s, (double)(slice->to_ns - slice->from_ns) / NS_PER_S);
		if (!strstr(slot->name, name))
			slot->name = text_both(slot->name, " / ", name);
	}
}

/* Of the stalls, only those that are listed get a mark. */
static int add_marks(const struct overlay *overlay, const struct pick *pick, const char *run,
		     const double *shift_s)
{
	g_autoptr(GPtrArray) marks = NULL;
	bool more;

	TRY(marks_read(overlay->store, pick, MOST_MARKS_OF_A_RUN, &marks, &more));
	for_each(const struct run_event *, mark, marks)
		if (!streq(mark->kind, "stall") && !event_is_harmless_loss(mark))
			timeline_add_event(overlay->timeline, mark, shift_s[mark->phase->seq - 1],
					   run);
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

/* `scope` is NULL if the run lacks it. */
static void add_lines(const struct overlay *overlay, const struct scope_totals *scope,
		      const struct line *like)
{
	struct timeline *timeline = overlay->timeline;
	unsigned int own = 0;

	for_each(const struct figure *, figure, figures_in(LIST_OVERLAY)) {
		if (!timeline_takes(timeline, figure) ||
		    (figure->member &&
		     (!is_on_a_side(overlay, figure) || own++ >= TIMELINE_MOST_OWN_CHARTS)))
			continue;

		const struct figure_entry *entry = &figure->in[LIST_OVERLAY];
		const struct chart plan = { entry->key ?: figure->name, entry->label,
					    figure_chart(figure).unit, .style = CHART_RUNS };

		chart_add_line(
			timeline_chart(timeline, &plan), like->name, like->color,
			timeline_keep(timeline, scope ? binned_of_figure(figure, scope) : NULL));
	}
}

static const double *shifts_of(const struct overlay *overlay, const struct pick *pick)
{
	double *shift_s = OWNED(overlay->timeline->owner, double, pick->run->phases->len);

	for_each_value(const struct slice, slice, pick->slices) {
		const struct slot *slot = g_hash_table_lookup(overlay->slot_of, slice);

		shift_s[slice->phase->seq - 1] = slot->start_s - (double)slice->from_ns / NS_PER_S;
	}
	return shift_s;
}

static int add_run(const struct overlay *overlay, const struct trial *trial)
{
	struct timeline *timeline = overlay->timeline;
	const struct pick *pick = trial->pick;
	const struct line like = { comparison_side_name(overlay->comparison, trial->side),
				   trial->side % PALETTE_COLORS };
	const char *run = text_phrase("%s, run %" PRId64, like.name, pick->run->id);
	const double *shift_s = shifts_of(overlay, pick);
	scoped(totals_free) struct totals *totals = NULL;

	TRY(timeline_totals(timeline, overlay->store, pick, &totals));
	for_each(struct chart_set *, set, timeline->sets) {
		timeline->set = set;
		timeline->bin_s = timeline->end_s / timeline_bins(timeline, overlay->bins);
		timeline_add_progress(timeline, totals->all, &like);
		add_lines(overlay, g_hash_table_lookup(totals->by_scope, set->scope), &like);
	}
	TRY(timeline_read(timeline, overlay->store, pick, shift_s));
	TRY(timeline_add_stalls(timeline, overlay->store,
				&(struct stalls_query){ pick, totals, STALLS_A_SIDE,
							overlay->comparison->options.scope },
				run, shift_s));
	return add_marks(overlay, pick, run, shift_s);
}

static int add_sides(const struct overlay *overlay, const GPtrArray *drawn)
{
	struct timeline *timeline = overlay->timeline;

	for (unsigned int side = 0; side < overlay->comparison->sides->len; side++) {
		const unsigned int stalls = timeline->stalls->len;

		for_each(const struct trial *, trial, drawn)
			if (trial->side == side)
				TRY(add_run(overlay, trial));
		timeline_keep_longest_stalls(timeline, stalls, STALLS_A_SIDE);
	}
	for_each_value(const struct listed_stall, stall, timeline->stalls)
		timeline_add_event(timeline, stall->event, stall->at_s - stall->event->at_seconds,
				   stall->run);
	return 0;
}

static bool is_rankable(const struct series *series, void *context G_GNUC_UNUSED)
{
	return series_is_whole(series);
}

/* Each run's worst cgroup comes first, then each one's second, and so on. */
static int add_sets(const struct overlay *overlay, const GPtrArray *drawn, unsigned int most)
{
	g_autoptr(GPtrArray) rankings = list_owning(g_ptr_array_unref), cgroups = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	unsigned int longest = 0;
	bool has_workload = false;

	for_each(const struct trial *, trial, drawn) {
		scoped(totals_free) struct totals *totals = NULL;

		TRY(totals_read(overlay->store, trial->pick,
				&(struct series_filter){ .accept = is_rankable }, &totals));
		g_ptr_array_add(rankings, ranking_of_scopes(totals));
		longest = MAX(longest, totals->scopes->len);
		has_workload |= g_hash_table_contains(totals->by_scope, SCOPE_WORKLOAD);
	}
	for (unsigned int place = 0; place < longest; place++)
		for_each(const GPtrArray *, ranking, rankings)
			if (place < ranking->len && g_hash_table_add(seen, ranking->pdata[place]))
				g_ptr_array_add(cgroups, ranking->pdata[place]);
	timeline_add_sets(overlay->timeline, cgroups, has_workload,
			  overlay->comparison->options.scope, most);
	return 0;
}

static void add_remarks(const struct overlay *overlay, bool left_out)
{
	GString *remarks = overlay->timeline->remarks;
	const char *doubts =
		compare_drawn_doubts(overlay->comparison, overlay->group, LIST_OVERLAY);
	unsigned int own = 0;

	for_each(const struct figure *, figure, figures_in(LIST_OVERLAY))
		own += figure->member && is_on_a_side(overlay, figure);
	timeline_count_own_charts(overlay->timeline, own);
	g_string_append(remarks, " Each run is a line, and time starts again with each phase.");
	if (overlay->has_cuts)
		g_string_append(remarks, " Where a phase is cut, it counts from the cut.");
	if (left_out)
		g_string_append_printf(
			remarks,
			" The first %d runs of a side are drawn, and give the stalls below.",
			MOST_LINES_A_SIDE);
	if (doubts)
		g_string_append_printf(remarks, " %s", doubts);
}

int timeline_fill_group(struct timeline *timeline, struct store *store,
			const struct comparison *comparison, const struct compare_group *group,
			unsigned int groups)
{
	g_autoptr(GPtrArray) slots = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) slot_of = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) drawn = g_ptr_array_new();
	struct overlay overlay = { store,	  timeline,	  slots,
				   slot_of,	  .single = true, .comparison = comparison,
				   .group = group };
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
	timeline->aligned = true;
	overlay.bins = MIN(PAGE_BINS / groups / MAX(1, drawn->len), MOST_BINS);
	TRY(add_sets(&overlay, drawn, MAX(PAGE_CGROUPS / groups, TIMELINE_LEAST_CGROUPS)));
	TRY(add_sides(&overlay, drawn));
	add_remarks(&overlay, left_out);
	return 0;
}
