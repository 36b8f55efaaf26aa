// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/user.h"

#include "collect/source.h"

const struct metric user_metrics[] = {
	[METRIC_COUNTER] = { USER_PREFIX "*", METRIC_COUNTER, NULL,
			     "A key of a file or command that was given to --counter or --sample." },
	[METRIC_GAUGE] = { USER_PREFIX "*", METRIC_GAUGE, NULL,
			   "A key of one that was given to --gauge, or to --sample as NAME:gauge." },
	{},
};

const struct source user_source = { "user", user_metrics };
