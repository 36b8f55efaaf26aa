// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/marks.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

/* Adds a part of a sentence around one field, if the event has it. */
static void add_field(GString *text, const struct run_event *event, const char *before,
		      const char *field)
{
	if (event_text(event, field))
		g_string_append_printf(text, "%s%s", before, event_text(event, field));
}

static void tell_oom(GString *text, const struct run_event *event)
{
	const char *constraint = event_text(event, "constraint");

	g_string_append(text, event_text(event, "victim") ?: "A process");
	if (event_text(event, "pid"))
		g_string_append_printf(text, " (pid %s, %s resident)", event_text(event, "pid"),
				       format_bytes(event_number(event, "rss_bytes")).text);
	add_field(text, event, " in ", "cgroup");
	g_string_append(text, " was killed");
	if (!g_strcmp0(constraint, "cgroup"))
		g_string_append_printf(text, " at the memory limit of %s",
				       event_text(event, "limit_cgroup") ?: "a cgroup");
	else if (!g_strcmp0(constraint, "global"))
		g_string_append(text, " as the machine ran out of memory");
	else
		add_field(text, event, " under the constraint ", "constraint");
}

static void tell_stall(GString *text, const struct run_event *event)
{
	g_string_append(text, event_text(event, "task") ?: "A task");
	add_field(text, event, " in ", "cgroup");
	g_string_append_printf(text, " stalled for %s", format_ns(event_number(event, "ns")).text);
	add_field(text, event, ", for order ", "order");
}

static void tell_gap(GString *text, const struct run_event *event)
{
	g_string_append_printf(text, "No samples for %s",
			       format_ns(event_number(event, "seconds") * NS_PER_S).text);
	add_field(text, event, ": ", "reason");
}

static void tell_lost(GString *text, const struct run_event *event)
{
	g_string_append_printf(text, "Lost: %s (%s)", event_text(event, "what") ?: "records",
			       format_count(event_number(event, "count")).text);
}

static void tell_late(GString *text, const struct run_event *event)
{
	if (event_text(event, "name"))
		add_field(text, event, "The marker of phase ", "name");
	else
		g_string_append(text, "The end of the run");
	g_string_append_printf(text, " fell up to %s late",
			       format_ns(event_number(event, "seconds") * NS_PER_S).text);
}

static void tell_fields(GString *text, const struct run_event *event)
{
	const char *separator = ": ";

	for_each(const struct pair *, pair, event->detail) {
		g_string_append_printf(text, "%s%s %s", separator, pair->key, pair->value);
		separator = ", ";
	}
}

static const struct kind {
	const char *name;
	const char *size; /* the field that ranks them */
	const char *opening;
	void (*tell)(GString *text, const struct run_event *event);
} kinds[] = {
	{ "stall", "ns", "", tell_stall },
	{ "reset", "count", "A counter was reset", tell_fields },
	{ "lost", "count", "", tell_lost },
	{ "late", "seconds", "", tell_late },
	{ "clock_step", "seconds", "The wall clock stepped", tell_fields },
	{ "mglru", "enabled", "MGLRU was switched", tell_fields },
	{ "gap", "seconds", "", tell_gap },
	{ "oom", "rss_bytes", "", tell_oom },
};

static void mark_free(void *mark)
{
	g_free(((struct mark *)mark)->text);
	g_free(mark);
}

static char *tell(const struct kind *kind, const struct run_event *event)
{
	GString *text = g_string_new(kind->opening);

	kind->tell(text, event);
	return g_string_free(text, false);
}

char *mark_text(const char *kind, const struct run_event *event)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (streq(kinds[i].name, kind))
			return tell(&kinds[i], event);
	g_assert_not_reached();
}

static struct mark *mark_new(const struct kind *kind, const struct run_event *event)
{
	struct mark *mark = NEW(struct mark, 1);

	*mark = (struct mark){ kind->name, event->phase, event->at_seconds,
			       .text = tell(kind, event) };
	if (kind->tell == tell_gap)
		mark->gap_s = fmax(0, event_number(event, "seconds"));
	return mark;
}

int marks_read(struct store *store, const struct pick *pick, unsigned int most, GPtrArray **marks,
	       bool *more)
{
	*marks = g_ptr_array_new_with_free_func(mark_free);
	*more = false;
	for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
		g_autoptr(GPtrArray) events = NULL;

		TRY(pick_top_events(store, pick, kind->name, kind->size, most + 1, &events));
		*more |= events->len > most;
		for (unsigned int i = 0; i < MIN(events->len, most); i++)
			g_ptr_array_add(*marks, mark_new(kind, events->pdata[i]));
	}
	return 0;
}
