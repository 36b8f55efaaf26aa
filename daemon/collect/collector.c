// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives the table of sources, and keeps the status of their probes. */
#include "base/text.h"
#include "collect/cgroup/cgroups.h"
#include "collect/source.h"

static void probe_clear(struct probe_status *probe)
{
	g_free((char *)probe->name);
	g_free((char *)probe->method);
	g_free((char *)probe->reason);
}

static void probe_free(void *probe)
{
	probe_clear(probe);
	g_free(probe);
}

static size_t source_count(void)
{
	size_t count = 0;

	while (sources[count])
		count++;
	return count;
}

struct collector *collector_open(const struct collect_options *options, struct sampler *sampler)
{
	struct collector *collector = NEW(struct collector, 1);

	collector->options = *options;
	collector->sampler = sampler;
	collector->cgroups = cgroups_open(&collector->options);
	collector->probes = g_ptr_array_new_with_free_func(probe_free);
	collector->states = NEW(void *, source_count());
	for (size_t i = 0; sources[i]; i++)
		collector->states[i] = sources[i]->open(collector);
	return collector;
}

void collector_sample(struct collector *collector)
{
	cgroups_refresh(collector->cgroups);
	for (size_t i = 0; sources[i]; i++)
		if (collector->states[i])
			sources[i]->sample(collector->states[i]);
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	for (size_t i = source_count(); i-- > 0;)
		if (collector->states[i])
			sources[i]->close(collector->states[i]);
	g_free(collector->states);
	g_ptr_array_unref(collector->probes);
	cgroups_free(collector->cgroups);
	g_free(collector);
}

static struct probe_status *find_probe(const struct collector *collector, const char *name)
{
	for_each(struct probe_status *, probe, collector->probes)
		if (streq(probe->name, name))
			return probe;
	return NULL;
}

const struct probe_status *collector_probe(const struct collector *collector, const char *name)
{
	return find_probe(collector, name);
}

void collector_report(struct collector *collector, const struct probe_status *probe)
{
	struct probe_status *known = find_probe(collector, probe->name);

	if (known && known->state == probe->state && !g_strcmp0(known->method, probe->method) &&
	    !g_strcmp0(known->reason, probe->reason))
		return;

	/* Copied first, because the new status may borrow the old one's strings. */
	const struct probe_status copy = { g_strdup(probe->name), probe->state,
					   g_strdup(probe->method), g_strdup(probe->reason) };

	if (!known) {
		known = NEW(struct probe_status, 1);
		g_ptr_array_add(collector->probes, known);
	}
	probe_clear(known);
	*known = copy;
	collector->probes_changed = true;
}

bool collector_switched_off(struct collector *collector, const char *name)
{
	const struct probe_status off = { name, PROBE_OFF,
					  .reason = "switched off by --disable-probe" };

	if (!collector->options.probes_off)
		return false;
	for_each(const char *, glob, collector->options.probes_off) {
		if (text_matches(glob, name)) {
			collector_report(collector, &off);
			return true;
		}
	}
	return false;
}
