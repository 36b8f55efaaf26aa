/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Filling in the templates in daemon/report/assets/. */
#pragma once

#include "base/base.h"

/* What takes the place of {{name}}: the first of the other fields that is set. */
struct blank {
	const char *name;
	const char *text;   /* is escaped */
	const char *markup; /* goes in as it is */
	const char *assets; /* file names, apart by spaces */
};

/* `blanks` ends with {}. What goes in is never searched for further blanks. */
void template_write(FILE *out, const char *asset, const struct blank *blanks);
