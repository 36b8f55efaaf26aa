// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives the sources, owns what they make, and keeps the status of their probes. */
#include "base/json.h"
#include "base/text.h"
#include "collect/cgroup/cgroups.h"
#include "collect/source.h"

struct callback {
	void (*function)(void *argument);
	void *argument;
};

struct collector *collector_open(const struct source *const *list,
				 const struct collect_options *options, struct sampler *sampler)
{
	struct collector *collector = NEW(struct collector, 1);

	collector->options = *options;
	collector->sampler = sampler;
	collector->cgroups = cgroups_open(&collector->options);
	collector->probes = probe_list_new();
	collector->buffer = g_string_new(NULL);
	collector->detail = g_string_new(NULL);
	collector->steps = g_array_new(false, false, sizeof(struct callback));
	collector->last_steps = g_array_new(false, false, sizeof(struct callback));
	collector->releases = g_array_new(false, false, sizeof(struct callback));
	for (; *list; list++)
		if ((*list)->open)
			(*list)->open(collector);
	return collector;
}

static void call_each(const GArray *callbacks)
{
	for_each_value(const struct callback, callback, callbacks)
		callback->function(callback->argument);
}

void collector_sample(struct collector *collector)
{
	cgroups_refresh(collector->cgroups);
	call_each(collector->steps);
	call_each(collector->last_steps);
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	call_each(collector->releases);
	g_array_unref(collector->releases);
	g_array_unref(collector->last_steps);
	g_array_unref(collector->steps);
	g_string_free(collector->detail, true);
	g_string_free(collector->buffer, true);
	g_ptr_array_unref(collector->probes);
	cgroups_free(collector->cgroups);
	g_free(collector);
}

void collector_add_step(struct collector *collector, void (*step)(void *), void *state)
{
	g_array_append_vals(collector->steps, &(struct callback){ step, state }, 1);
}

void collector_add_last_step(struct collector *collector, void (*step)(void *), void *state)
{
	g_array_append_vals(collector->last_steps, &(struct callback){ step, state }, 1);
}

void *collector_own(struct collector *collector, void *object, void (*release)(void *))
{
	g_array_prepend_vals(collector->releases, &(struct callback){ release, object }, 1);
	return object;
}

static void release_table(void *table)
{
	g_hash_table_unref(table);
}

GHashTable *collector_own_table(struct collector *collector, GHashTable *table)
{
	return collector_own(collector, table, release_table);
}

GString *collector_event_begin(struct collector *collector)
{
	json_open(g_string_truncate(collector->detail, 0), NULL, '{');
	return collector->detail;
}

void collector_event_end(struct collector *collector, struct event event)
{
	json_close(collector->detail, '}');
	event.detail = collector->detail->str;
	sampler_event(collector->sampler, &event);
}

void collector_event_lost(struct collector *collector, const char *what, uint64_t count)
{
	if (!count)
		return;
	json_text(collector_event_begin(collector), "what", what);
	json_uint(collector->detail, "count", count);
	collector_event_end(collector, (struct event){ "lost" });
}

void collector_report(struct collector *collector, const struct probe_status *probe)
{
	collector->probes_changed |= probe_list_set(collector->probes, probe);
}

bool collector_switched_off(struct collector *collector, const char *name)
{
	const struct probe_status off = { name, PROBE_OFF,
					  .reason = "switched off by --disable-probe" };

	if (!text_matches_any(collector->options.probes_off, name))
		return false;
	collector_report(collector, &off);
	return true;
}
