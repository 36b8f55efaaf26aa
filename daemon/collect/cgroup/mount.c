// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/cgroup/mount.h"

#include "base/file.h"
#include "base/text.h"

/* A line is "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS". */
enum {
	FIELD_ROOT = 3,
	FIELD_POINT = 4,
	FIELD_TYPE = 0,
	FIELD_SUPER_OPTIONS = 2,
};

static bool lists_memory(const char *list)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \n", -1);

	return g_strv_contains((const char *const *)words, "memory");
}

/* On a hybrid host cgroup2 is mounted too, but the controller is bound to one hierarchy only. */
static int memory_version(const char *directory, char **filesystem)
{
	if (streq(filesystem[FIELD_TYPE], "cgroup"))
		return lists_memory(filesystem[FIELD_SUPER_OPTIONS]) ? 1 : 0;
	if (!streq(filesystem[FIELD_TYPE], "cgroup2"))
		return 0;

	g_autofree char *controllers = file_read("%s/cgroup.controllers", directory);

	return controllers && lists_memory(controllers) ? 2 : 0;
}

static struct cgroup_mount parse_line(const char *root, const char *line)
{
	const char *dash = strstr(line, " - cgroup");

	if (!dash)
		return (struct cgroup_mount){};

	g_auto(GStrv) fields = g_strsplit(line, " ", FIELD_POINT + 2);
	g_auto(GStrv) filesystem = g_strsplit(dash + strlen(" - "), " ", -1);

	if (g_strv_length(fields) <= FIELD_POINT ||
	    g_strv_length(filesystem) <= FIELD_SUPER_OPTIONS)
		return (struct cgroup_mount){};
	/* The kernel escapes backslashes, so a last one is damage, of which GLib would warn. */
	if (g_str_has_suffix(fields[FIELD_POINT], "\\") ||
	    g_str_has_suffix(fields[FIELD_ROOT], "\\"))
		return (struct cgroup_mount){};

	g_autofree char *point = g_strcompress(fields[FIELD_POINT]);
	g_autofree char *directory = g_strconcat(root, point, NULL);
	const int version = memory_version(directory, filesystem);
	/* A mount from outside our cgroup namespace has a root such as "/../..". */
	const bool named =
		fields[FIELD_ROOT][0] == '/' && !g_str_has_prefix(fields[FIELD_ROOT], "/..");
	g_autofree char *path = g_strcompress(named ? fields[FIELD_ROOT] : "/");

	if (!version)
		return (struct cgroup_mount){};
	return (struct cgroup_mount){ text_intern(directory), text_intern(path), version };
}

struct cgroup_mount cgroup_mount_find(const char *root)
{
	g_auto(GStrv) lines = file_lines("%s/proc/self/mountinfo", root);
	struct cgroup_mount best = {};

	/* Of several mounts, the one with the shortest path shows the most cgroups. */
	for (char **line = lines; *line; line++) {
		const struct cgroup_mount found = parse_line(root, *line);

		if (found.version && (!best.version || strlen(found.path) < strlen(best.path)))
			best = found;
	}
	return best;
}

char *cgroup_path_in(const char *text, const char *controller)
{
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);

		if (g_strv_length(fields) < 3)
			continue;

		g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);

		if (streq(fields[1], controller) ||
		    g_strv_contains((const char *const *)controllers, controller))
			return g_strdup(fields[2]);
	}
	return NULL;
}
