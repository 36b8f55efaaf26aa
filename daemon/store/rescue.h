/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A database that is moved, deleted or replaced while it is open. Writes to it still succeed, and
 * may reach no file that anybody can open.
 */
#pragma once

#include "store/store.h"

/* True, from then on, once no path leads to what the store writes. It follows a move. */
bool store_is_displaced(struct store *store);
/* The same as a failure: -ESTALE. */
int store_check_in_place(struct store *store);
/* The new path of a file that those two found moved, or NULL. */
const char *store_moved_to(const struct store *store);
/* Between transactions: saves all that such a store holds as a new file. Free its name. */
int store_rescue(struct store *store, char **path);
