// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probe_list.h"

#include "base/text.h"

GPtrArray *probe_list_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

struct probe_status *probe_list_find(const GPtrArray *list, const char *name)
{
	for_each(struct probe_status *, probe, list)
		if (streq(probe->name, name))
			return probe;
	return NULL;
}

bool probe_list_set(GPtrArray *list, const struct probe_status *probe)
{
	struct probe_status *known = probe_list_find(list, probe->name);

	if (known && known->state == probe->state && !g_strcmp0(known->method, probe->method) &&
	    !g_strcmp0(known->reason, probe->reason))
		return false;
	if (!known)
		g_ptr_array_add(list, known = NEW(struct probe_status, 1));
	*known = (struct probe_status){ text_intern(probe->name), probe->state,
					text_intern(probe->method), text_intern(probe->reason) };
	return true;
}

GPtrArray *probe_list_copy(const GPtrArray *list)
{
	GPtrArray *copy = probe_list_new();

	for_each(const struct probe_status *, probe, list)
		probe_list_set(copy, probe);
	return copy;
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
	for_each(const char *, glob, globs)
		TRY(check_name(list, glob));
	return 0;
}

int probe_list_require(const GPtrArray *list, const GPtrArray *globs)
{
	TRY(probe_list_check_names(list, globs));
	for_each(const char *, glob, globs)
		for_each(const struct probe_status *, probe, list)
			if (probe->state >= PROBE_OFF && text_matches(glob, probe->name))
				return fail(-ENOTSUP, "the required probe %s is %s: %s",
					    probe->name, probe_state_names[probe->state],
					    probe->reason ?: "no reason was given");
	return 0;
}
