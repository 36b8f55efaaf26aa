// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits of cgroups, as a part of a run's environment. */
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/cgroup/mount.h"
#include "collect/environment/environment.h"
#include "collect/environment/setting.h"

#define CGROUP_FOLDER "/sys/fs/cgroup"
/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT_FROM 0x1p62

enum {
	HOST_DEPTH = 3,
	HOST_LIMITS_MAX = 200,
};

static const struct limit {
	const char *file;
	const char *controller; /* its hierarchy in version 1; "" in version 2 */
	bool of_host;
} limits[] = {
	{ "memory.max", "", true },
	{ "memory.high", "", true },
	{ "memory.swap.max", "", true },
	{ "cpu.max", "", false },
	{ "memory.limit_in_bytes", "memory", true },
	{ "memory.memsw.limit_in_bytes", "memory", true },
	{ "cpu.cfs_quota_us", "cpu", false },
};

/* For ordering: bytes, or a quota over its period. Infinite for no limit. */
static double limit_size(const char *text)
{
	char *end;

	if (!text || !g_ascii_isdigit(*text))
		return INFINITY;

	const double size = g_ascii_strtod(text, &end);

	return size >= NO_LIMIT_FROM ? INFINITY : size / (*end ? g_ascii_strtod(end, NULL) : 1);
}

/* Containers, sessions and transient units have a new id each time. */
static char *without_ids(const char *path)
{
	g_autoptr(GRegex) id =
		g_regex_new("[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{12,}|[0-9]+",
			    G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(id, path, -1, 0, "*", 0, NULL);
}

static void add_host_limit(const char *root, const struct limit *limit, GPtrArray *pairs)
{
	g_autofree char *top = g_build_filename(CGROUP_FOLDER, limit->controller, NULL);
	g_autoptr(GString) folders = g_string_new(top);
	const unsigned int most = pairs->len + HOST_LIMITS_MAX;

	for (int depth = 1; depth <= HOST_DEPTH; depth++) {
		g_autofree char *pattern =
			g_build_filename(g_string_append(folders, "/*")->str, limit->file, NULL);
		g_autoptr(GPtrArray) paths = setting_paths(root, pattern);

		for_each(const char *, path, paths) {
			g_autofree char *value = setting_read(root, "%s", path);

			if (isinf(limit_size(value)) || pairs->len >= most)
				continue;

			g_autofree char *name = without_ids(path + strlen(top));
			g_autofree char *key = g_strconcat("cgroup:", name, NULL);

			setting_join(pairs, key, value);
		}
	}
}

void environment_cgroups_of_host(const char *root, GPtrArray *pairs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
		if (limits[i].of_host)
			add_host_limit(root, &limits[i], pairs);
}

void environment_of_cgroup(const char *directory, int version, GPtrArray *pairs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		if (!limits[i].of_host || (version == 1) != (*limits[i].controller != '\0'))
			continue;

		g_autofree char *value = setting_read(directory, "/%s", limits[i].file);

		if (!isinf(limit_size(value)))
			pairs_set(pairs, limits[i].file, value);
	}
}

/* The tightest limit on the way up to the root, or NULL if there is none. */
static char *binding_limit(const char *root, const struct limit *limit, char *path)
{
	char *tightest = NULL;

	for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
		*end = '\0';

		g_autofree char *value = setting_read(root, CGROUP_FOLDER "/%s%s/%s",
						      limit->controller, path, limit->file);

		if (limit_size(value) < limit_size(tightest)) {
			g_free(tightest);
			tightest = g_steal_pointer(&value);
		}
	}
	return tightest;
}

void environment_cgroups_of_process(const char *root, GPtrArray *pairs)
{
	g_autofree char *membership = file_read("%s/proc/self/cgroup", root);

	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		g_autofree char *path = cgroup_path_in(membership, limits[i].controller);
		g_autofree char *key = g_strconcat(ENVIRONMENT_PROCESS_LIMIT, limits[i].file, NULL);

		if (path)
			setting_take(pairs, key, binding_limit(root, &limits[i], path));
	}
}
