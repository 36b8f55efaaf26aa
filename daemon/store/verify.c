// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/verify.h"

#include <math.h>

#include "base/assets.h"
#include "base/text.h"
#include "store/profile.h"
#include "store/runs.h"
#include "store/samples.h"
#include "store/tables.h"

/* Each row of the query, but for "ok", is a problem, and so is its failure. */
static void add_rows(struct store *store, const char *sql, GPtrArray *problems)
{
	g_autofree char *views = assets_join(VIEW_SCRIPTS);
	scoped(query_end) struct query q = store_query(store, sql, "si", views, FORMAT_VERSION);

	while (query_next(&q))
		if (g_strcmp0(query_text(&q, 0), "ok") != 0)
			g_ptr_array_add(problems, g_strdup(query_text(&q, 0) ?: ""));
	if (q.error)
		g_ptr_array_add(problems, g_strdup(error_text()));
}

static bool totals_agree(const struct total *a, const struct total *b)
{
	if (a->series != b->series || islessgreater(a->seconds, b->seconds))
		return false;
	return isnan(a->value) ? isnan(b->value)
			       : fabs(a->value - b->value) <= 1e-12 * MAX(fabs(a->value), 1);
}

static int verify_phase(struct store *store, const struct run *run, const struct phase *phase)
{
	static const struct series_filter everything = { .histograms = true };
	scoped(pick_free) struct pick *pick = pick_new(run);
	g_autoptr(GArray) stored = NULL;
	g_autoptr(GArray) summed = NULL;

	pick_add_phase(pick, phase);
	TRY(store_totals(store, pick, &everything, &stored));
	/* The totals of a cut slice are added up from its samples, even if the cut takes all. */
	g_array_index(pick->slices, struct slice, 0) = (struct slice){ phase, true, -1, INT64_MAX };
	TRY(store_totals(store, pick, &everything, &summed));
	for (unsigned int i = 0; i < stored->len; i++) {
		const struct total *total = &g_array_index(stored, struct total, i);

		if (i >= summed->len ||
		    !totals_agree(total, &g_array_index(summed, struct total, i)))
			return fail(-EBADMSG,
				    "the total of %s in phase %d is not the sum of its samples",
				    total->series->metric->name, phase->seq);
	}
	return 0;
}

static int decode_run(struct store *store, const struct run *run)
{
	scoped(pick_free) struct pick *pick = pick_whole_run(run);

	for_each(const struct phase *, phase, run->phases)
		TRY(verify_phase(store, run, phase));
	for (enum profile_kind kind = 0; kind <= PROFILE_WAITS; kind++) {
		scoped(profile_free) struct profile *profile = NULL;

		TRY(store_profile_load_kind(store, pick, kind, &profile));
	}
	return 0;
}

int store_verify(struct store *store, GPtrArray *problems)
{
	const GPtrArray *runs = NULL;
	int unchecked = 0;

	add_rows(store, "PRAGMA integrity_check(20)", problems);
	if (!problems->len)
		add_rows(store, asset_text("schema/verify.sql"), problems);
	if (store_runs(store, &runs) < 0) {
		g_ptr_array_add(problems, g_strdup(error_text()));
		return 0;
	}
	for_each(const struct run *, run, runs) {
		uint64_t error = 0;
		const int checked = checksum_verify(store, run->id, &error);

		unchecked += checked == 0;
		if (error)
			strings_add(problems, "run %" PRId64 ": it does not match its checksum",
				    run->id);
		if (checked < 0 || decode_run(store, run) < 0)
			strings_add(problems, "run %" PRId64 ": %s", run->id, error_text());
	}
	return unchecked;
}
