/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Changes to the machine that are to be undone. What each replaces is first noted in a file that
 * only root can write, so that the next `run` can undo them if this one is killed.
 */
#pragma once

#include "runner/machine/setting.h"

#define CHANGES_PATH "/run/reclaimscope.undo"

struct changes;

/* Undoes what a killed `run` has left, if anything. It does nothing without root. */
void changes_recover(void);
/* Fails with -EBUSY while another `run` has changes. */
int changes_begin(struct changes **changes);
/* Not for SET_OWN_LIMIT. It reads the setting back. */
int changes_set(struct changes *changes, const struct machine_setting *setting, const char *value);
/* own_cgroup_make(), with the controllers that it needs. */
int changes_make_cgroups(struct changes *changes, unsigned int count, const GPtrArray *limits,
			 GPtrArray *folders);
/* Undoes all, and frees them. It warns of each that it can't undo, and then fails. Accepts NULL. */
int changes_undo(struct changes *changes);
