// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/mail/vmstat_table.h"

#include <math.h>

#include "base/units.h"
#include "report/curves.h"
#include "report/document/table.h"

enum {
	WIDTH = 72
};

static const struct {
	const char *heading; /* padded to the column's width */
	const char *curve;
	const char *fallback; /* in pages, for imports of /proc/vmstat alone */
	double unit;
} columns[] = {
	{ "  free", "free", "free_pages", 0x1p20 },
	{ "  anon", "anon", "anon_pages", 0x1p20 },
	{ " cache", "cache", "cache_pages", 0x1p20 },
	{ "  scan", "scanned", NULL, 1 },
	{ " steal", "reclaimed", NULL, 1 },
	{ " swpin", "swap_in", NULL, 1 },
	{ " swpout", "swap_out", NULL, 1 },
	{ " refault", "refaults", NULL, 1 },
	{ " majflt", "major", NULL, 1 },
	{ " stall", "stall", NULL, 1e6 },
};

/* At most five characters. */
static struct formatted format_cell(double value)
{
	struct formatted out = format_count(value);

	if (value > 0 && value < 9.95)
		snprintf(out.text, sizeof(out.text), value < 0.05 ? "<0.1" : "%.1f", value);
	else if (value < 99999.5)
		snprintf(out.text, sizeof(out.text), "%.0f", value);
	return out;
}

static void print_row(FILE *out, const GPtrArray *traces, const struct bin *row, bool in_pages)
{
	const uint64_t minutes = (uint64_t)llround(row->end_s) / 60;

	if (minutes < 1000)
		fprintf(out, "%3" PRIu64 ":%02lld", minutes, llround(row->end_s) % 60);
	else
		fprintf(out, "%6" PRIu64, minutes);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		const double unit = in_pages && columns[i].fallback ? 1 : columns[i].unit;
		const double mean =
			trace_mean_at(traces->pdata[i], (row->start_s + row->end_s) / 2);

		fprintf(out, "%*s", (int)strlen(columns[i].heading), format_cell(mean / unit).text);
	}
	fputc('\n', out);
}

static void print_rows(FILE *out, const struct pick *pick, const GPtrArray *traces, bool in_pages)
{
	const struct slice *slice = &g_array_index(pick->slices, struct slice, 0);
	const struct slice *const last = slice + pick->slices->len - 1;
	const struct slice *named = NULL;

	fputs("  time", out);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		fputs(columns[i].heading, out);
	fputc('\n', out);
	for_each_value(const struct bin, row, traces_longest(traces)->bins) {
		while (slice < last && (row->start_s + row->end_s) / 2 * NS_PER_S > slice->to_ns)
			slice++;
		if (slice != named && pick->run->phases->len > 1)
			print_wrapped(out, WIDTH, 3, "== %s", slice->phase->name);
		named = slice;
		print_row(out, traces, row, in_pages);
	}
}

int vmstat_trace_print(FILE *out, struct store *store, const struct pick *pick,
		       unsigned int most_rows)
{
	const double minutes = fmax(1, ceil(pick_seconds(pick) / 60 / most_rows - 1e-3));
	g_autoptr(GPtrArray) traces = traces_new();
	g_autoptr(GArray) totals = NULL;

	TRY(trace_totals(store, pick, &totals));

	const bool in_pages = !totals_find(totals, "meminfo.MemFree", SCOPE_SYSTEM);

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		const char *id =
			in_pages && columns[i].fallback ? columns[i].fallback : columns[i].curve;
		struct trace *trace = curve_trace(curve_find(id), totals) ?: trace_new();

		trace->bin_s = 60 * minutes;
		g_ptr_array_add(traces, trace);
	}
	TRY(traces_read(store, pick, NULL, traces));
	if (!traces_longest(traces)->bins->len) {
		fputs("Not measured.\n", out);
		return 0;
	}
	print_wrapped(
		out, WIDTH, 0,
		"Each row is the mean since the row above; time is min:s. Memory is in %s, stall "
		"in ms/s, the rest per second; - is not measured.",
		in_pages ? "pages" : "MiB");
	print_rows(out, pick, traces, in_pages);
	return 0;
}
