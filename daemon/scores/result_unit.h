/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kind of number a result is, by its unit or, failing that, by its name. */
#pragma once

#include "base/base.h"

enum result_kind {
	RESULT_UNTOLD,
	RESULT_RATE,
	RESULT_COUNT,
	RESULT_DURATION, /* also one for each piece of work, such as us/op */
	RESULT_RATIO,
};

struct result_nature {
	enum result_kind kind;
	double per_seconds; /* of a rate: 1 for 1/s, 60 for tpm */
};

/* Any unit that is no rate, time or ratio names what is counted, but "score" tells nothing. */
struct result_nature result_nature_of_unit(const char *unit);
/* Only a plural or a word such as "count" makes a count, and "ops" may be either. */
struct result_nature result_nature_of_name(const char *name);
