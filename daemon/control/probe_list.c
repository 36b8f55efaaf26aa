// SPDX-License-Identifier: GPL-2.0-or-later
#include "control/probe_list.h"

#include "base/text.h"
#include "control/protocol.h"

#define PROBE_WORD "probe"

static void probe_free(void *data)
{
	struct probe_status *probe = data;

	g_free((char *)probe->name);
	g_free((char *)probe->method);
	g_free((char *)probe->reason);
	g_free(probe);
}

GPtrArray *probe_list_new(void)
{
	return g_ptr_array_new_with_free_func(probe_free);
}

void probe_list_add(GPtrArray *list, const struct probe_status *probe)
{
	struct probe_status *copy = NEW(struct probe_status, 1);

	*copy = (struct probe_status){ g_strdup(probe->name), probe->state, g_strdup(probe->method),
				       g_strdup(probe->reason) };
	g_ptr_array_add(list, copy);
}

GPtrArray *probe_list_gather(const struct collector *collector, const struct probe_status *profile)
{
	GPtrArray *list = probe_list_new();

	for_each(const struct probe_status *, probe, collector->probes)
		probe_list_add(list, probe);
	probe_list_add(list, profile);
	return list;
}

GString *probe_line(const struct probe_status *probe)
{
	GString *line = g_string_new(PROBE_WORD);

	line_add_option(line, "name", probe->name);
	line_add_option(line, "status", probe_state_names[probe->state]);
	line_add_option(line, "method", probe->method);
	line_add_option(line, "reason", probe->reason);
	return line;
}

void probe_list_add_line(GPtrArray *list, const char *line)
{
	g_autoptr(GPtrArray) options = line_options(line);
	struct probe_status probe = { pairs_get(options, "name"), PROBE_ON,
				      pairs_get(options, "method"), pairs_get(options, "reason") };

	while (probe.state < PROBE_UNAVAILABLE &&
	       g_strcmp0(pairs_get(options, "status"), probe_state_names[probe.state]) != 0)
		probe.state++;
	if (line_after(line, PROBE_WORD) && probe.name)
		probe_list_add(list, &probe);
}

static int check_name(const GPtrArray *list, const char *glob)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for_each(const struct probe_status *, probe, list) {
		if (text_matches(glob, probe->name))
			return 0;
		g_ptr_array_add(names, (void *)probe->name);
	}

	g_autofree char *known = text_list(names, names->len);

	return fail(-EUSAGE, "no probe is named '%s'. The probes are: %s", glob, known);
}

int probe_list_check_names(const GPtrArray *list, const GPtrArray *globs)
{
	if (!globs)
		return 0;
	for_each(const char *, glob, globs)
		TRY(check_name(list, glob));
	return 0;
}

int probe_list_require(const GPtrArray *list, const GPtrArray *globs)
{
	if (!globs)
		return 0;
	TRY(probe_list_check_names(list, globs));
	for_each(const char *, glob, globs)
		for_each(const struct probe_status *, probe, list)
			if (probe->state >= PROBE_OFF && text_matches(glob, probe->name))
				return fail(-ENOTSUP, "the required probe %s is %s: %s",
					    probe->name, probe_state_names[probe->state],
					    probe->reason ?: "no reason was given");
	return 0;
}
