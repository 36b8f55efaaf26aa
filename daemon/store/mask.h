/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing users' text on its way out of a file, below every reader and every view. */
#pragma once

#include "store/store.h"

/* What a text is, as far as that matters for changing it. */
enum text_role {
	TEXT_NAME, /* or any other free text */
	TEXT_SCOPE,
	TEXT_METRIC,
	TEXT_SETTING_KEY,
	TEXT_SETTING_VALUE,
	TEXT_JSON,
};

/*
 * Returns a new string. `key` is that of a setting's value, else NULL. The texts of profiles and
 * probes are masked on any thread and in any order.
 */
typedef char *text_mask(enum text_role role, const char *text, const char *key);

/*
 * From now on, a store that is open for reading gives what `mask` makes of each text that a user or
 * a workload could have chosen. The file stays as it is. Runs that were handed out are freed.
 */
int store_mask(struct store *store, text_mask *mask);
bool store_is_masked(const struct store *store);

/*
 * A new array of the names of the runs' hosts, and of those values of the tags `host`, `hostname`
 * and `machine` that `is_name` accepts.
 */
int store_host_names(struct store *store, bool (*is_name)(const char *), GPtrArray **names);
