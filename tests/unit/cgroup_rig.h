/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rig with a cgroup hierarchy in its folder cg. */
#pragma once

#include "source_rig.h"

#include "collect/keys.h"

#define V2_MOUNT "30 20 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNT "40 36 0:36 / /cg rw,relatime - cgroup cgroup rw,cpu,memory\n"

static inline void mount_v2(void)
{
	rig_write("proc/self/mountinfo", V2_MOUNT);
	rig_write("cg/cgroup.controllers", "cpu memory pids\n");
}

static inline void mount_v1(void)
{
	rig_write("proc/self/mountinfo", V1_MOUNT);
	rig_write("cg/release_agent", "");
}

/* Not rig_write(), which keeps each path for good: there are thousands here. */
static inline void write_in(const char *cgroup, const char *file, const char *text)
{
	g_autofree char *directory = g_build_filename(rig_path("cg"), cgroup, NULL);
	g_autofree char *path = g_build_filename(directory, file, NULL);

	assert_int_equal(g_mkdir_with_parents(directory, 0755), 0);
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}
