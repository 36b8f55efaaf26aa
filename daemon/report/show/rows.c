// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "report/show/page.h"

#define PROGRESS_PREFIX "progress."

/* clang-format off */
#define TIME(family) { "    time", family ".ns" }
#define PERCENTILES(family) { "    median", family ".p50_ns" }, { "    99th percentile", family ".p99_ns" }
#define TIMED(label, family, ...) { label, family ".count", __VA_ARGS__ }, TIME(family), PERCENTILES(family)
#define FAULTS(label, family) { label, family ".count" }, TIME(family)
/* clang-format on */

/* No label is wider than 22 columns, which leaves room for four phases. */
static const struct row fixed_rows[] = {
	{ "Reclaim" },
	{ "  pages scanned", "pages.scanned", true },
	{ "    by kswapd", "pages.scanned.kswapd" },
	{ "    directly", "pages.scanned.direct" },
	{ "    at cgroup limits", "pages.scanned.limit" },
	{ "  pages reclaimed", "pages.reclaimed", true },
	{ "    efficiency", "reclaim.efficiency" },
	{ "  refaults", "pages.refaulted", true },
	{ "    anonymous", "pages.refaulted.anon" },
	{ "    of pages reclaimed", "reclaim.refault_share" },
	{ "  pages swapped out", "pages.swapped_out" },
	{ "  pages swapped in", "pages.swapped_in" },
	{ "  time in kswapd", "reclaim.kswapd.ns" },
	{ "  time in shrinkers", "reclaim.slab.ns" },
	{ "  OOM kills", "oom_kills" },

	{ "Stalls" },
	TIMED("  direct reclaim", "reclaim.direct", true),
	TIMED("  at cgroup limits", "reclaim.memcg", true),
	TIMED("  node reclaim", "reclaim.node"),
	TIMED("  compaction", "compact.direct"),
	{ "  throttled", "reclaim.throttle.count" },
	TIME("reclaim.throttle"),
	{ "  allocstall (vmstat)", "allocation_stalls" },
	{ "  memory pressure", "pressure.memory.some", true },
	{ "    full", "pressure.memory.full" },

	{ "lru_lock" },
	{ "  waits", "lru_lock.contended", true },
	{ "    time", "lru_lock.wait_ns" },
	PERCENTILES("lru_lock"),
	{ "  spin, at most (est.)", LOCK_ESTIMATE },
	{ "  acquisitions", "lru_lock.acquired" },

	{ "MGLRU" },
	{ "  aging passes", "mglru.aging.count", true },
	TIME("mglru.aging"),
	{ "  eviction passes", "mglru.evict.count", true },
	TIME("mglru.evict"),
	{ "    pages evicted", "mglru.evict.pages" },

	{ "Page faults" },
	{ "  all", "faults", true },
	{ "    major", "faults.major" },
	{ "    time", "fault.all.ns", true },
	PERCENTILES("fault.all"),
	TIMED("  anonymous", "fault.anon", true),
	FAULTS("  huge page", "fault.thp"),
	FAULTS("  copy on write", "fault.cow"),
	FAULTS("  swap", "fault.swap"),
	FAULTS("  shared memory", "fault.shmem"),
	FAULTS("  file", "fault.file"),

	{ "Memory, mean" },
	{ "  used", "memory.used", true },
	{ "    anonymous", "memory.anon" },
	{ "    page cache", "memory.file" },
	{ "    shared memory", "memory.shmem" },
	{ "    slab", "memory.slab" },
	{ "    page tables", "memory.page_tables" },
	{ "    HugeTLB", "memory.hugetlb" },
	{ "  free", "memory.free" },
	{ "  in swap", "memory.swap" },

	{ "CPU and disks" },
	{ "  user", "cpu.user_share" },
	{ "  system", "cpu.system_share" },
	{ "  iowait", "cpu.iowait_share" },
	{ "  steal", "cpu.steal_share" },
	{ "  idle", "cpu.idle_share" },
	{ "  CPU pressure", "pressure.cpu.some" },
	{ "  I/O pressure", "pressure.io.some" },
	{ "  read", "disk.read_bytes" },
	{ "  written", "disk.written_bytes" },
};

/* The label of a metric's row in a section, or NULL if it has none there. */
typedef const char *row_namer(const char *metric);

static const char *progress_label(const char *metric)
{
	return g_str_has_prefix(metric, PROGRESS_PREFIX) ? metric + strlen(PROGRESS_PREFIX) : NULL;
}

/* What an import brought along that the fixed rows, and the overview, know nothing of. */
static const char *foreign_label(const char *metric)
{
	static const char *const familiar[] = {
		"reclaim.", "compact.", "lru_lock.", "fault.", "mglru.", "oom.", PROGRESS_PREFIX,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(familiar); i++)
		if (g_str_has_prefix(metric, familiar[i]))
			return NULL;
	return metric;
}

static void add_section(GArray *rows, const char *heading, row_namer *label_of,
			const struct overview *overview, const char *scope)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	g_array_append_vals(rows, &(struct row){ heading }, 1);
	for_each(const struct overview_phase *, phase, overview->phases) {
		for_each_value(const struct total, total, phase->totals) {
			const struct series *series = total->series;
			const char *name = series->metric->name;

			if (series->metric->kind == METRIC_HISTOGRAM || !series_is_whole(series) ||
			    !streq(series->scope, scope) || !label_of(name) ||
			    !g_hash_table_add(seen, (void *)name))
				continue;

			g_autofree char *label = g_strconcat("  ", label_of(name), NULL);

			g_array_append_vals(rows,
					    &(struct row){ g_intern_string(label), name, true }, 1);
		}
	}
}

GArray *show_rows(const struct overview *overview, const char *scope)
{
	GArray *rows = g_array_new(false, false, sizeof(struct row));

	add_section(rows, "Progress", progress_label, overview, scope);
	g_array_append_vals(rows, fixed_rows, G_N_ELEMENTS(fixed_rows));
	add_section(rows, "Other metrics", foreign_label, overview, scope);
	return rows;
}

static struct cell metric_cell(const struct summary *summary, const char *name)
{
	const struct metric *metric = summary_declaration(summary, name);

	if (!metric)
		return (struct cell){ { NAN } };
	return (struct cell){ summary_metric(summary, name),
			      metric->kind == METRIC_GAUGE ? FIGURE_IS_LEVEL : FIGURE_IS_AMOUNT,
			      summary_unit(metric) };
}

static struct cell total_cell(const struct overview_phase *phase, const struct summary *summary,
			      const char *name)
{
	for (enum figure_id id = 0; id < FIGURES; id++)
		if (streq(figure_info(id)->name, name))
			return (struct cell){ summary->figures[id], figure_info(id)->kind,
					      figure_info(id)->unit };
	if (g_str_has_suffix(name, ".p50_ns") || g_str_has_suffix(name, ".p99_ns")) {
		g_autofree char *histogram = g_strndup(name, strlen(name) - strlen(".p50_ns"));
		const double share = g_str_has_suffix(name, ".p50_ns") ? 0.5 : 0.99;

		return (struct cell){ summary_percentile(summary, histogram, share),
				      FIGURE_IS_LATENCY, "ns" };
	}
	if (streq(name, LOCK_ESTIMATE) && streq(summary->scope, SCOPE_SYSTEM))
		return (struct cell){ { phase->lock_estimate_ns, !isnan(phase->lock_estimate_ns),
					.coverage = 1 },
				      FIGURE_IS_AMOUNT,
				      "ns" };
	return metric_cell(summary, name);
}

struct cell show_row_cell(const struct overview_phase *phase, const struct summary *summary,
			  const char *figure, bool per_second)
{
	struct cell cell = summary ? total_cell(phase, summary, figure) : (struct cell){ { NAN } };
	const double seconds = phase->seconds - cell.figure.unknown_seconds;

	if (per_second && cell.kind == FIGURE_IS_AMOUNT) {
		cell.figure.value = seconds > 0 ? cell.figure.value / seconds : NAN;
		cell.is_rate = true;
	}
	return cell;
}
