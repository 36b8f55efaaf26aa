// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/plan.h"

#include "base/text.h"
#include "store/scope.h"
#include "threads.h"

bool workload_globs_match_name(const GPtrArray *globs, const char *name)
{
	/* The kernel keeps only the start of a long name. */
	const bool may_be_cut = strlen(name) == PROCESS_NAME_BYTES - 1;

	for_each(const char *, glob, globs)
		if (!strchr(glob, '/') &&
		    (text_matches(glob, name) || (may_be_cut && g_str_has_prefix(glob, name))))
			return true;
	return false;
}

bool workload_globs_match_cgroup(const GPtrArray *globs, const char *path)
{
	g_autofree char *scope = path ? g_strconcat(SCOPE_CGROUP_PREFIX, path, NULL) : NULL;

	for_each(const char *, glob, globs)
		if (scope && strchr(glob, '/') && scope_contains(glob, scope))
			return true;
	return false;
}

bool workload_globs_have_cgroups(const GPtrArray *globs)
{
	for_each(const char *, glob, globs)
		if (strchr(glob, '/'))
			return true;
	return false;
}

int workload_globs_add(GPtrArray **globs, const char *glob)
{
	if (!*glob || strlen(glob) > TAG_VALUE_MAX_BYTES)
		return fail(-EUSAGE,
			    "a workload is a process name or a cgroup's path, of 1 to %d bytes",
			    TAG_VALUE_MAX_BYTES);
	if (*globs && (*globs)->len == WORKLOAD_GLOBS_MAX)
		return fail(-EUSAGE, "a workload has at most %d globs; use * to join some",
			    WORKLOAD_GLOBS_MAX);
	if (!*globs)
		*globs = strings_new();
	g_ptr_array_add(*globs, g_strdup(glob));
	return 0;
}
