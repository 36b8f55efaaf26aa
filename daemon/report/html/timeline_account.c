// SPDX-License-Identifier: GPL-2.0-or-later
/* The chart of a workload's time by cause. */
#include "analyse/run/workload.h"
#include "base/lists.h"
#include "collect/workload/series.h"
#include "report/html/timeline.h"

/* Causes with less of the time are drawn as one. */
#define LINE_SHARE 0.01

static int largest_first(const void *a, const void *b)
{
	return order_of(((const struct total *)b)->value, ((const struct total *)a)->value);
}

static bool is_drawn(const struct series *series, void *scope)
{
	const enum cause cause = cause_of_metric(series->metric);

	return streq(series->scope, scope) && cause != CAUSE_NONE && cause != CAUSE_IDLE;
}

int timeline_add_account(struct timeline *timeline, struct store *store, const struct pick *pick)
{
	scoped(workload_totals_free) struct workload_totals *workload = NULL;
	g_autoptr(GArray) totals = NULL;
	struct binned *others = NULL;
	double all_ns = 0;

	TRY(workload_totals_read(store, pick, &workload));
	if (!(workload->seconds > 0))
		return 0;

	const bool of_server = workload_is_mainly_server(workload->server_cpu_ns, workload->cpu_ns);
	const struct series_filter filter = { .accept = is_drawn,
					      .context =
						      of_server ? SCOPE_SERVER : SCOPE_WORKLOAD };
	struct chart *chart = timeline_chart(
		timeline, &(struct chart){ "account",
					   of_server ? "The server's time by cause"
						     : "The workload's time by cause",
					   "threads", "without idle time", CHART_STACK });
	struct binned *sum = timeline_keep(timeline, binned_new());

	TRY(store_totals(store, pick, &filter, &totals));
	g_array_sort(totals, largest_first);
	for_each_value(const struct total, total, totals)
		all_ns += total->value;
	for_each_value(const struct total, total, totals) {
		const bool is_alone =
			chart->lines->len < PALETTE_COLORS && total->value > LINE_SHARE * all_ns;
		struct binned *binned =
			is_alone || !others ? timeline_keep(timeline, binned_new()) : others;

		if (binned != others)
			chart_add_line(chart,
				       is_alone
					       ? cause_names[cause_of_metric(total->series->metric)]
					       : "others",
				       is_alone ? chart->lines->len : COLOR_GREY, binned);
		others = is_alone ? NULL : binned;
		binned_add_term(binned, total, 1.0 / NS_PER_S);
		binned_add_term(sum, total, 1.0 / NS_PER_S);
	}
	chart->total = sum;
	return 0;
}
