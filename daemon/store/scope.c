// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/scope.h"

#include "base/text.h"

bool scope_matches(const char *glob, const char *scope)
{
	const char *path = scope_cgroup_path(scope);

	if (!glob || streq(glob, scope))
		return true;
	if (!path)
		return streq(scope, SCOPE_SYSTEM) && text_matches(glob, scope);
	if (streq(glob, SCOPE_SYSTEM) || streq(glob, SCOPE_WORKLOAD))
		return false;
	return text_matches(glob, scope) || cgroup_path_matches(glob, path);
}

bool scope_contains(const char *glob, const char *scope)
{
	g_autofree char *holder = g_strdup(scope);

	while (!scope_matches(glob, holder))
		if (!scope_to_parent(holder))
			return streq(glob, SCOPE_SYSTEM);
	return true;
}

bool scope_has_stack(const char *glob, const struct stack *stack)
{
	if (!scope_names_workload(glob))
		return scope_contains(glob, stack->scope);
	return streq(glob, SCOPE_SERVER) ? g_str_has_prefix(stack->role, "server")
					 : streq(glob, SCOPE_WORKLOAD) && *stack->role;
}

bool scope_to_parent(char *scope)
{
	const char *path = scope_cgroup_path(scope);
	char *slash = path ? strrchr(scope, '/') : NULL;

	if (!slash || streq(path, "/"))
		return false;
	slash[slash == path] = '\0';
	return true;
}
