// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/marks.h"

#include "base/lists.h"

char *phase_title(const struct run *run, const struct phase *phase, unsigned int pooled)
{
	unsigned int namesakes = 0, occurrence = 0;

	if (pooled > 1)
		return g_strdup_printf("%s x%u", phase->name, pooled);
	for_each(const struct phase *, other, run->phases) {
		namesakes += streq(other->name, phase->name);
		if (other == phase)
			occurrence = namesakes;
	}
	return namesakes > 1 ? g_strdup_printf("%s#%u", phase->name, occurrence)
			     : g_strdup(phase->name);
}

const char *loss_particulars(const char *what, double count)
{
	return text_phrase("%s (%s)", what, format_count(count).text);
}

/* Adds a part of a sentence around one field, if the event has it. */
static void add_field(GString *text, const struct run_event *event, const char *before,
		      const char *field)
{
	if (event_text(event, field))
		g_string_append_printf(text, "%s%s", before, event_text(event, field));
}

static void tell_oom(GString *text, const struct run_event *event)
{
	const char *limit = event_text(event, "limit_cgroup");
	const char *constraint = event_text(event, "constraint");

	g_string_append(text, event_text(event, "victim") ?: "a process");
	if (event_text(event, "pid"))
		g_string_append_printf(text, " (pid %s)", event_text(event, "pid"));
	if (!isnan(event_number(event, "rss_bytes")))
		g_string_append_printf(text, " with %s resident",
				       format_bytes(event_number(event, "rss_bytes")).text);
	add_field(text, event, ", in ", "cgroup");
	if (!g_strcmp0(constraint, "global"))
		g_string_append(text, ", as the machine ran out of memory");
	else if (limit || !g_strcmp0(constraint, "cgroup"))
		g_string_append_printf(text, ", at the limit of %s", limit ?: "a cgroup");
	else
		add_field(text, event, ", under the constraint ", "constraint");
}

static void tell_stall(GString *text, const struct run_event *event)
{
	const bool is_penalty = !g_strcmp0(event_text(event, "reclaim"), "memory_high");

	g_string_append(text, event_text(event, "task") ?: "A task");
	add_field(text, event, " in ", "cgroup");
	g_string_append_printf(text, " %s for %s", is_penalty ? "slept at memory.high" : "stalled",
			       format_ns(event_number(event, "ns")).text);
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
	g_string_append(text, loss_particulars(event_text(event, "what") ?: "records",
					       event_number(event, "count")));
}

static void tell_late(GString *text, const struct run_event *event)
{
	if (!g_strcmp0(event_text(event, "what"), "end"))
		g_string_append(text, "the end of the run");
	else
		g_string_append(text, event_text(event, "name") ? "the marker" : "a marker");
	add_field(text, event, " of phase ", "name");
	g_string_append_printf(text, " fell up to %s late",
			       format_ns(event_number(event, "seconds") * NS_PER_S).text);
}

/* A key that comes or goes, such as a cgroup's limit, has no value on one side. */
static void tell_setting(GString *text, const struct run_event *event)
{
	g_string_append_printf(text, "%s from %s to %s", event_text(event, "key") ?: "a setting",
			       event_text(event, "from") ?: "none",
			       event_text(event, "to") ?: "none");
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
	const char *size; /* the field that ranks them; without it, the earliest come first */
	const char *opening;
	void (*tell)(GString *text, const struct run_event *event);
} kinds[] = {
	{ "stall", "ns", "", tell_stall },
	{ "reset", "count", "A counter was reset", tell_fields },
	{ "lost", "count", "Lost: ", tell_lost },
	{ "late", "seconds", "Late: ", tell_late },
	{ "clock_step", "seconds", "The wall clock stepped", tell_fields },
	{ "mglru", "enabled", "MGLRU was switched", tell_fields },
	{ "setting", "none", "Changed: ", tell_setting },
	{ "gap", "seconds", "", tell_gap },
	{ "oom", "rss_bytes", "OOM kill of ", tell_oom },
};

static const struct kind *kind_of(const struct run_event *event)
{
	const struct kind *kind = kinds;

	while (!streq(kind->name, event->kind))
		kind++;
	return kind;
}

const char *event_particulars(const struct run_event *event)
{
	GString *text = g_string_new(NULL);

	kind_of(event)->tell(text, event);
	return text_keep(g_string_free(text, false));
}

char *mark_text(const struct run_event *event)
{
	return g_strconcat(kind_of(event)->opening, event_particulars(event), NULL);
}

int marks_read(struct store *store, const struct pick *pick, unsigned int most, GPtrArray **marks,
	       bool *more)
{
	*more = false;
	for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
		g_autoptr(GPtrArray) events = NULL;

		TRY(store_events(store, pick,
				 (struct event_filter){ kind->name, kind->size, most + 1 },
				 &events));
		*more |= events->len > most;
		g_ptr_array_set_size(events, (int)MIN(events->len, most));
		if (kind == kinds)
			*marks = g_steal_pointer(&events);
		else
			g_ptr_array_extend_and_steal(*marks, g_steal_pointer(&events));
	}
	return 0;
}
