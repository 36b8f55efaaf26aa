/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cgroups that `run` makes for one execution of its command. Only one `run` may have them. */
#pragma once

#include "base/base.h"

#define OWN_CGROUP "reclaimscope-run"

/* Whether the root of version 2 hands that controller down. Version 1 has nothing to hand down. */
bool own_cgroup_has_controller(const char *controller);
int own_cgroup_set_controller(const char *controller, bool is_on);

/*
 * Makes OWN_CGROUP, and with a `count` above 1 so many below it. Each that will hold processes gets
 * the `limits`, which are pairs of file and value, and adds its folder to `folders`.
 */
int own_cgroup_make(unsigned int count, const GPtrArray *limits, GPtrArray *folders);
/* Kills what is left in them first. There need be none. */
int own_cgroup_remove(void);
