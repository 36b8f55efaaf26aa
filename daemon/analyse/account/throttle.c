// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells from a run's command line that the benchmark, and not the machine, sets the pace. */
#include "analyse/account/steps.h"
#include "analyse/run/settings.h"
#include "collect/environment/environment.h"

/* Regular expressions. */
static const char *const throttled_commands[] = {
	"\\bpgbench\\b.*\\s(-[a-zA-Z]*R\\s*[0-9$'\"]|--rate\\b)",
	"\\bsysbench\\b.*\\s--(tx-)?rate[= ][1-9]",
	"\\bfio\\b.*\\s--rate(_iops)?[= ]",
	"\\bwrk2?\\b.*\\s(-R|--rate\\b)",
	"\\bmemtier_benchmark\\b.*\\s--rate-limiting\\b",
	"\\bycsb\\b.*\\s-target\\b",
};

int explain_is_throttled(struct store *store, const struct run *run)
{
	g_autoptr(GPtrArray) environment = NULL;

	TRY(settings_read(store, run, &environment));

	const char *command = pairs_get(environment, ENVIRONMENT_COMMAND);

	for (size_t i = 0; command && i < G_N_ELEMENTS(throttled_commands); i++)
		if (g_regex_match_simple(throttled_commands[i], command, G_REGEX_RAW, 0))
			return 1;
	return 0;
}
