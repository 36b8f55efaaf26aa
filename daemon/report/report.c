// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/report.h"

#include "base/text.h"
#include "collect/environment/environment.h"
#include "store/runs.h"

char *report_run_name(const struct run *run)
{
	return g_strdup_printf("%s (run %" PRId64 ")", run->name, run->id);
}

static GPtrArray *public_pairs(const struct report *report, const struct run *run,
			       const GPtrArray *all)
{
	GPtrArray *pairs = pairs_new();

	for_each(const struct pair *, pair, all)
		if (!report->redact ||
		    !(environment_is_private(pair->key) || !g_strcmp0(pair->value, run->host)))
			pairs_add(pairs, pair->key, pair->value);
	return pairs;
}

int report_environment(const struct report *report, const struct run *run, GPtrArray **pairs)
{
	g_autoptr(GPtrArray) all = NULL;

	TRY(store_environment(report->store, run->id, &all));
	*pairs = public_pairs(report, run, all);
	return 0;
}

GPtrArray *report_tags(const struct report *report, const struct run *run)
{
	return public_pairs(report, run, run->tags);
}

const struct run *report_first_run(const struct comparison *comparison)
{
	for_each(const struct compare_group *, group, comparison->groups)
		for_each(const GPtrArray *, cell, group->cells)
			if (cell->len)
				return ((const struct trial *)cell->pdata[0])->pick->run;
	return NULL;
}

const char *report_privacy(const struct report *report)
{
	if (report->redact)
		return "Host names, command lines and watched files' contents are left out.";
	return "Host names, command lines and watched files' contents are included; --redact "
	       "leaves them out.";
}

int report_profile_diff(const struct report *report, const struct comparison *comparison,
			const struct compare_group *group, unsigned int side,
			struct profile_diff **diff)
{
	const char *scope = comparison->options.scope;
	g_autoptr(GPtrArray) baseline = compare_picks(group, 0);
	g_autoptr(GPtrArray) variant = compare_picks(group, side);

	if (scope && g_str_has_prefix(scope, SCOPE_CGROUP_PREFIX))
		scope += strlen(SCOPE_CGROUP_PREFIX);
	*diff = profile_diff_new(&(struct diff_options){
		.per = comparison->options.per,
		.cgroup = g_strcmp0(scope, SCOPE_SYSTEM) ? scope : NULL,
	});
	if (!baseline->len || !variant->len)
		return fail(-ENODATA, "one side has no runs");
	TRY(profile_diff_add_picks(*diff, SIDE_A, report->store, baseline));
	TRY(profile_diff_add_picks(*diff, SIDE_B, report->store, variant));
	return profile_diff_finish(*diff);
}

GPtrArray *report_diff_rows(const struct profile_diff *diff, unsigned int most)
{
	GPtrArray *rows = g_ptr_array_new();

	for (int changed = true; changed >= false; changed--)
		for_each_value(struct diff_row, row, diff->rows[MEASURE_SELF])
			if (rows->len < most && diff_row_changed(row) == changed)
				g_ptr_array_add(rows, row);
	return rows;
}
