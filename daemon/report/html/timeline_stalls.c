// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of the longest stalls, whose times and cgroups lead to the timeline. */
#include "analyse/run/marks.h"
#include "report/html/timeline.h"
#include "store/scope.h"

#define STALL_LINK "href=\"#%s\" data-at=\"%s\" data-scope=\"%s\""

int timeline_add_stalls(struct timeline *timeline, struct store *store,
			const struct stalls_query *query, const char *run, const double *shift_s)
{
	const bool is_narrowed = scope_narrows_cgroups(query->scope);
	struct longest_stalls longest = {};
	const int result = stalls_read_longest(store, query, &longest);

	if (longest.events)
		own(timeline->owner, longest.events, g_ptr_array_unref);
	TRY(result);
	timeline->stalls_scope = is_narrowed ? query->scope : "the whole system";
	for_each(const struct run_event *, event, longest.events) {
		const char *cgroup = event_text(event, "cgroup");
		const double shift = shift_s ? shift_s[event->phase->seq - 1] : 0;
		const struct listed_stall stall = {
			event, event->at_seconds + shift,
			cgroup ? text_phrase(SCOPE_CGROUP_PREFIX "%s", cgroup) : NULL, run
		};

		g_array_append_val(timeline->stalls, stall);
	}
	if (longest.missing.count > 0)
		g_ptr_array_add(
			timeline->stall_notes,
			(void *)text_both(
				text_both(run, ", ", is_narrowed ? "in the whole system" : NULL),
				": ", stalls_describe_missing(&longest)));
	return 0;
}

static int longest_first(const void *a, const void *b)
{
	return order_of(event_number(((const struct listed_stall *)b)->event, "ns"),
			event_number(((const struct listed_stall *)a)->event, "ns"));
}

void timeline_keep_longest_stalls(struct timeline *timeline, unsigned int from, unsigned int most)
{
	GArray *stalls = timeline->stalls;

	if (stalls->len > from)
		qsort(&g_array_index(stalls, struct listed_stall, from), stalls->len - from,
		      sizeof(struct listed_stall), longest_first);
	g_array_set_size(stalls, MIN(stalls->len, from + most));
}

/* The charts that a time leads to must have the stall in them. */
static const char *widest_scope(const struct timeline *timeline)
{
	const struct chart_set *first = timeline->sets->pdata[0];

	return timeline_has_scope(timeline, SCOPE_SYSTEM) ? SCOPE_SYSTEM : first->scope;
}

static void put_stall(struct table *table, const struct timeline *timeline,
		      const struct listed_stall *stall, bool is_linked)
{
	const struct run_event *event = stall->event;
	const struct formatted clock = format_clock(event->at_seconds, 3);
	const struct formatted at = format_text("%.3f", stall->at_s);
	const char *task = event_text(event, "task"), *pid = event_text(event, "pid");

	table_formatted(table, format_ns(event_number(event, "ns")));
	if (timeline->aligned)
		table_text(table, stall->run);
	if (is_linked)
		table_link(table, clock.text, STALL_LINK, timeline->id, at.text,
			   widest_scope(timeline));
	else
		table_text(table, clock.text);
	table_text(table, event->phase->name);
	table_text(table, task && pid ? text_phrase("%s (%s)", task, pid) : task);
	if (is_linked && timeline_has_scope(timeline, stall->scope))
		table_link(table, event_text(event, "cgroup"), STALL_LINK, timeline->id, at.text,
			   stall->scope);
	else
		table_text(table, event_text(event, "cgroup"));
	table_text(table, event_text(event, STALL_PATH));
}

void timeline_write_stalls(struct document *html, const struct timeline *timeline)
{
	if (!timeline->stalls->len)
		return;
	document_add(html, BLOCK_HEADING, "Longest stalls");
	document_add(
		html, BLOCK_LINE,
		"In %s. The time is that of the stall's end, since its run began. The kernel's stack starts with the innermost function.",
		timeline->stalls_scope);
	document_markup(html, "<div class=\"stalls\">");

	struct table *table = document_table(html, timeline->aligned ? "Length,Run" : "Length");

	table_columns(table, "Time,Phase,Process,Cgroup,Stack");
	for_each_value(const struct listed_stall, stall, timeline->stalls)
		put_stall(table, timeline, stall, timeline_is_drawn(timeline));
	table_close(table);
	document_markup(html, "</div>\n");
	if (timeline->stall_notes->len > 1)
		document_fold(html, "Runs in which a longer stall has no event",
			      timeline->stall_notes->len);
	document_add_each(html, BLOCK_LINE, timeline->stall_notes);
	if (timeline->stall_notes->len > 1)
		document_fold_end(html);
}
