/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a --counter, --gauge or --sample asks to be read. */
#pragma once

#include "base/base.h"

enum {
	READING_SPECS_MAX = 32,
	READING_NAME_MAX_BYTES = 32,
};

struct reading_spec {
	const char *name;
	const char *source; /* a file, a glob of files, or a command for sh */
	bool is_command;
	bool is_gauge;
};

/*
 * Adds NAME=SOURCE to an array of `struct reading_spec`, which is made if it is NULL. `like` says
 * what the source is; a command's name may end in :gauge.
 */
int reading_specs_add(GArray **specs, const char *text, struct reading_spec like);
/* "--counter NAME", for messages. */
const char *reading_spec_title(const struct reading_spec *spec);
