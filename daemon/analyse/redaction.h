/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What --redact hides. It is done to the data, so no output can forget it:
 *
 * - Each host name gives way to a stand-in such as host1, in full or up to its first dot, in any
 *   case, and wherever it stands. Those are the hosts of all runs in the file, and this machine.
 * - Command lines and the text of watched files give way to stand-ins that are equal if they are.
 */
#pragma once

#include "store/mask.h"

/* For one store at a time, open for reading, before anything is read from it. */
int redaction_apply(struct store *store);
/* After that: a text with the same stand-ins. It lives as long as the program; NULL gives NULL. */
const char *redaction_of(const char *text);
