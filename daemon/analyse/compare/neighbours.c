// SPDX-License-Identifier: GPL-2.0-or-later
/* What the processes beside the workload took. */
#include "analyse/compare/steps.h"
#include "analyse/run/workload.h"

/* A run stands out if they took so many times the median of its side, and so many CPUs more. */
#define DISTURBED_FACTOR 2
#define DISTURBED_CPUS 0.2

/* The median of the others. */
static double usual_cpus(const GPtrArray *totals, const struct workload_totals *own)
{
	g_autofree double *cpus = NEW(double, totals->len);
	size_t count = 0;

	for_each(const struct workload_totals *, other, totals)
		if (other != own && !isnan(neighbours_cpus(other)))
			cpus[count++] = neighbours_cpus(other);
	return stats_median(cpus, count);
}

static void flag_if_disturbed(struct trial *trial, const GPtrArray *totals,
			      struct workload_totals *own)
{
	const double cpus = neighbours_cpus(own), usual = usual_cpus(totals, own);
	g_autoptr(GPtrArray) alone = g_ptr_array_new();

	g_ptr_array_add(alone, own);

	const char *taken = neighbours_describe(alone);

	if (taken && cpus > DISTURBED_FACTOR * usual && cpus > usual + DISTURBED_CPUS)
		trial_flag(trial, "%s, which is %.2f CPUs against a median of %.2f", taken, cpus,
			   usual);
}

int compare_neighbours(struct store *store, struct comparison *comparison,
		       const struct compare_group *group, unsigned int side)
{
	const GPtrArray *cell = group->cells->pdata[side];
	g_autoptr(GPtrArray) totals = g_ptr_array_new();
	g_autoptr(GPtrArray) counted = g_ptr_array_new();

	for_each(struct trial *, trial, cell) {
		struct workload_totals *read;

		TRY(workload_totals_read(store, trial->pick, &read));
		g_ptr_array_add(totals, own(comparison->owner, read, workload_totals_free));
		g_hash_table_insert(comparison->workloads, trial->pick, read);
		trial->has_workload = read->seconds > 0;
	}
	for (unsigned int i = 0; i < cell->len; i++) {
		struct trial *trial = cell->pdata[i];

		flag_if_disturbed(trial, totals, totals->pdata[i]);
		if (!trial->flags->len || !comparison->options.exclude_flagged)
			g_ptr_array_add(counted, totals->pdata[i]);
	}

	const char *taken = neighbours_describe(counted);

	if (taken)
		comparison_add_caveat(comparison, CAVEAT_DOUBT, group, NULL, "with %s, %s",
				      comparison_side_name(comparison, side), taken);
	return 0;
}
