// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/interval.h"

#include "analyse/metrics.h"
#include "analyse/run/histogram.h"
#include "base/lists.h"
#include "collect/probes/margins.h"
#include "collect/probes/metrics.h"
#include "store/scope.h"

#define Z_95 1.96
/* The rule of three: what n windows all missed is, with 95% confidence, under 3/n of the whole. */
#define WINDOWS_MISSED 3.0
/*
 * A window's faults run on caches that attaching has just disturbed, so their times lean a little.
 */
#define TIME_BIAS 0.1

/* The counters and the probe are read a moment apart, so a value may pass a bound by this share. */
#define COUNTER_SKEW 0.05
/* A histogram's buckets are rounded in each sample, and may lack this share of their events. */
#define ROUNDING 1e-5

#define FAULT_COUNT "fault.all.count"

static const struct probe_group {
	const char *name;
	const char *metrics; /* a glob */
	const char *count;   /* the metrics of all its events */
	const char *time;
	const char *covered; /* one that has the group's coverage; NULL if it always had margins */
	bool by_count;	     /* the kernel counts its events, in each cgroup */
} groups[SAMPLED_GROUPS] = {
	{ COVERAGE_FAULTS, "fault.*", FAULT_COUNT, "fault.all.ns", "fault.all.ns", true },
	{ COVERAGE_LOCK, "lru_lock.acquired", "lru_lock.acquired", NULL, "lru_lock.acquired" },
};

/* What is known of one estimate's error, in the metric's unit. */
struct error {
	double unseen;	   /* its part that was scaled up; NAN if none can be */
	double all_unseen; /* the same for all events of its group */
	double grain;	   /* the share of those that one window stands for */
	double variance;
	double above;
	double below;
};

/* The group of a timed function, or of a source of swap-ins. */
static const struct probe_group *own_group_of(const char *metric)
{
	static GHashTable *by_name;
	const char *name = text_phrase(
		"%.*s", (int)(strchrnul(strchr(metric, '.') + 1, '.') - metric), metric);

	by_name = by_name ?: by_text_new(g_free);

	struct probe_group *group = VALUE_OF(struct probe_group, by_name, name);

	if (!group->name)
		*group = (struct probe_group){ name, .count = text_phrase("%s.count", name),
					       .time = text_phrase("%s.ns", name) };
	return group;
}

static const struct probe_group *group_of(const char *metric)
{
	if (g_str_has_prefix(metric, FUNCTION_PREFIX) || g_str_has_prefix(metric, SWAPIN_PREFIX))
		return own_group_of(metric);
	for (const struct probe_group *group = groups; group < groups + SAMPLED_GROUPS; group++)
		if (*metric == *group->metrics && text_matches(group->metrics, metric))
			return group;
	return NULL;
}

bool interval_applies(const char *metric)
{
	return group_of(metric);
}

static bool is_time(const char *metric)
{
	return g_str_has_suffix(metric, ".ns");
}

/* NAN if there is no such series. */
static double total_of(const struct scope_totals *scope, const char *metric)
{
	const struct total *total = g_hash_table_lookup(scope->by_metric, metric);

	return total ? total->value : NAN;
}

static double or_zero(const struct scope_totals *scope, const char *metric)
{
	return fmax(0, total_of(scope, metric));
}

/* A counter of the kernel's, which goes by one key in vmstat and in memory.stat. */
static double kernel_count(const struct scope_totals *scope, const char *key)
{
	return total_of(scope,
			text_phrase("%s.%s", scope == scope->system ? "vmstat" : "memcg", key));
}

static struct error recorded_error(const struct scope_totals *scope,
				   const struct probe_group *group, const char *metric)
{
	/* Events that the kernel doesn't count may have been missed in any cgroup. */
	const struct scope_totals *windows = group->by_count ? scope : scope->system;
	const double events = or_zero(windows, margin_name(MARGIN_UNSEEN, group->name));
	const double squares = or_zero(windows, margin_name(MARGIN_SQUARES, group->name));
	const double unseen = total_of(scope, margin_name(MARGIN_UNSEEN, metric));

	return (struct error){
		.unseen = group->by_count ? unseen : fmax(0, unseen),
		.all_unseen = is_time(metric)
				      ? or_zero(scope, margin_name(MARGIN_UNSEEN, group->time))
				      : events,
		.grain = events > 0 ? fmin(1, squares / events / events) : 0,
		.variance = or_zero(scope, margin_name(MARGIN_VARIANCE, metric)) *
			    (is_time(metric) ? MARGIN_NS2_PER_US2 : 1),
		.above = fmax(or_zero(scope, margin_name(MARGIN_ABOVE, metric)),
			      group->covered ? 0
					     : or_zero(windows, margin_name(MARGIN_ABOVE, metric))),
		.below = or_zero(scope, margin_name(MARGIN_BELOW, metric)),
	};
}

/* Every major fault is on a file or on swap, so too few of those show that the windows misled. */
static bool contradicts_major_faults(const struct scope_totals *scope)
{
	const double found = total_of(scope, "fault.file.count") +
			     or_zero(scope, "fault.swap.count") +
			     or_zero(scope, "fault.untimed.count");

	return found < kernel_count(scope, "pgmajfault") / 2 &&
	       kernel_count(scope, "pgmajfault") > or_zero(scope, FAULT_COUNT) / 100;
}

/* What a fault metric may lack from samples in which it has no value. */
static double left_out(const struct scope_totals *scope, const char *metric)
{
	static const char *const kinds[] = { FAULT_KINDS(AS_ELEMENT, "count") };
	const struct total *total = g_hash_table_lookup(scope->by_metric, "fault.all.ns");
	double told = 0;

	if (!total || !(total->unknown_seconds > 0))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		told += or_zero(scope, kinds[i]);

	const double faults = fmax(0, or_zero(scope, FAULT_COUNT) - told);

	return !is_time(metric) ? faults : told > 0 ? 2 * faults * total->value / told : INFINITY;
}

/* Without recorded margins, each window is taken to have seen one kind of event alone. */
static struct error assumed_error(const struct scope_totals *scope, const struct probe_group *group,
				  const char *metric, double value)
{
	const struct sampling *sampling = &scope->system->sampling[group - groups];
	const char *whole = is_time(metric) ? group->time : group->count;
	const double unseen = value * sampling->unseen_share;
	const double all_unseen = fmax(unseen, or_zero(scope, whole) * sampling->unseen_share);

	/* That count is the kernel's, which on some kernels takes a major fault twice. */
	if (streq(metric, FAULT_COUNT))
		return (struct error){
			NAN, .below = fmin(unseen / 2, fmax(0, kernel_count(scope, "pgmajfault")) *
							       sampling->unseen_share)
		};
	if (group->by_count && contradicts_major_faults(scope))
		return (struct error){ unseen, all_unseen, 1,
				       .above = is_time(metric) ? INFINITY : 0 };
	return (struct error){ unseen, all_unseen, sampling->grain,
			       sampling->grain * unseen * (all_unseen - unseen),
			       group->by_count ? left_out(scope, metric) : 0 };
}

static struct error error_of(const struct scope_totals *scope, const char *metric, double value)
{
	const struct probe_group *group = group_of(metric);

	if (group->covered && scope->system->sampling[group - groups].unseen_share > 0)
		return assumed_error(scope, group, metric, value);
	return recorded_error(scope, group, metric);
}

/* Whether the kernel's counters rule out the kind of fault that a metric is of. */
static bool is_ruled_out(const struct scope_totals *scope, const char *metric)
{
	const struct scope_totals *system = scope->system;

	if (g_str_has_prefix(metric, "fault.thp."))
		return kernel_count(scope, "thp_fault_alloc") == 0 ||
		       (g_hash_table_contains(system->by_metric, "vmstat.pgfault") &&
			!(kernel_count(system, "thp_fault_alloc") > 0));
	return g_str_has_prefix(metric, "fault.swap.") &&
	       total_of(system, "meminfo.SwapTotal") == total_of(system, "meminfo.SwapFree");
}

/* The kernel's exact counts leave a kind of fault only so much room. */
static struct interval counted_bounds(const struct scope_totals *scope, const char *metric)
{
	const double all = total_of(scope, FAULT_COUNT) +
			   or_zero(scope, margin_name(MARGIN_ABOVE, FAULT_COUNT));
	const double major = fmax(0, kernel_count(scope, "pgmajfault"));
	const double not_of_files =
		or_zero(scope->system, "vmstat.pswpin") + or_zero(scope->system, "vmstat.zswpin") +
		or_zero(scope->system, "vmstat.swpin_zero") + or_zero(scope, "fault.untimed.count");

	if (is_time(metric) || streq(metric, FAULT_COUNT) || !group_of(metric)->by_count ||
	    isnan(all))
		return (struct interval){ 0, INFINITY };
	if (streq(metric, "fault.file.count"))
		return (struct interval){ CLAMP(major - not_of_files, 0, all), all };
	if (streq(metric, "fault.swap.count") || streq(metric, "fault.untimed.count"))
		return (struct interval){ 0, all };
	return (struct interval){ 0, fmax(0, all - major) };
}

static struct interval interval_in_one_scope(const struct scope_totals *scope, const char *metric,
					     double value)
{
	const struct error error = error_of(scope, metric, value);
	const double missed_share = isnan(error.unseen) ? 0 : fmin(1, WINDOWS_MISSED * error.grain);
	const double unseen = fmax(0, error.unseen);
	/* A kind's count can only gain what was taken for other kinds. */
	const bool is_share = group_of(metric)->by_count && !is_time(metric);
	const double gain = is_share ? fmax(0, error.all_unseen - unseen) : error.all_unseen;
	const double spread = Z_95 * sqrt(error.variance);
	const double bias = is_time(metric) ? TIME_BIAS * unseen : 0;
	const double low = value - hypot(spread, missed_share * unseen) - bias - error.below;
	const double high = value + hypot(spread, missed_share * gain) + bias + error.above;

	if (low == high || (value == 0 && is_ruled_out(scope, metric)))
		return (struct interval){ value, value };

	const struct interval bounds = counted_bounds(scope, metric);
	const struct interval interval = { CLAMP(floor(low), bounds.low, bounds.high),
					   CLAMP(ceil(high), bounds.low, bounds.high),
					   group_of(metric)->by_count };

	if (value >= interval.low * (1 - COUNTER_SKEW) &&
	    value <= interval.high * (1 + COUNTER_SKEW))
		return (struct interval){ fmin(interval.low, value), fmax(interval.high, value),
					  interval.of_all_time };
	return interval;
}

double interval_scaled(const struct scope_totals *scope, const struct total *total)
{
	const char *metric = total->series->metric->name;
	const double known = fmax(0, total->value);

	if (total->unknown_seconds > 0 && group_of(metric) &&
	    interval_in_one_scope(scope, metric, known).of_all_time)
		return known;
	return total->value * total_scale(total);
}

/* Of a sum of cgroups: whether it has the group's series, and no other part that has holds it. */
static bool is_outermost(const struct scope_totals *sum, const struct scope_totals *part,
			 const char *count)
{
	g_autofree char *above = g_strdup(part->scope);

	while (scope_to_parent(above)) {
		const struct scope_totals *other = g_hash_table_lookup(sum->parts->by_scope, above);

		if (other && g_hash_table_contains(other->by_metric, count))
			return false;
	}
	return part != part->system && g_hash_table_contains(part->by_metric, count);
}

struct interval interval_of_metric(const struct scope_totals *scope, const char *metric,
				   double value)
{
	const struct probe_group *group = group_of(metric);
	struct interval sum = {};
	bool is_exact = true;

	if (!group)
		return (struct interval){ value, value };
	if (!scope->parts)
		return interval_in_one_scope(scope, metric, value);
	/* The same windows serve all cgroups, so their errors may all lean one way. */
	for_each(const struct scope_totals *, part, scope->parts->scopes) {
		if (!is_outermost(scope, part, group->count))
			continue;

		const struct interval own =
			interval_in_one_scope(part, metric, or_zero(part, metric));
		const struct total *total = g_hash_table_lookup(part->by_metric, metric);
		/* The sum's value is scaled up for the time in which a part is unknown. */
		const double scale = total && !isnan(total->value) ? total_scale(total) : 1;

		is_exact &= own.low == own.high;
		sum.low += own.of_all_time ? own.low : scale * own.low;
		sum.high += own.of_all_time ? own.high : scale * own.high;
	}
	return is_exact ? (struct interval){ value, value } : sum;
}

/* The share of a histogram's events whose lengths are not in it, or are in it by a guess. */
static double guessed_share(const struct scope_totals *scope, const char *histogram,
			    const struct error *error)
{
	const GArray *buckets = g_hash_table_lookup(scope->histograms, histogram);
	const char *time = text_phrase("%s.ns", histogram);
	const double events =
		or_zero(scope, text_phrase("%s.count", histogram)) -
		(streq(histogram, "fault.all") ? or_zero(scope, "fault.untimed.count") : 0);
	const bool has_margins = !isnan(total_of(scope, margin_name(MARGIN_UNSEEN, time)));
	const double lacking = has_margins && buckets ? 1 - histogram_count(buckets) / events : 0;

	/*
	 * Where the kernel has the count, only the time tells of faults that no window stood for.
	 */
	return fmin(
		1,
		fmax(fmax(lacking > ROUNDING ? lacking : 0, error->above / (events + error->above)),
		     or_zero(scope, margin_name(MARGIN_BELOW, time)) / or_zero(scope, time)));
}

/* Wilson's interval for a share, with each window as one trial. */
static struct interval rank_in_one_scope(const struct scope_totals *scope, const char *histogram,
					 double rank)
{
	const char *count = text_phrase("%s.count", histogram);
	const double events = or_zero(scope, count);
	/* All faults are counted exactly, but their lengths are as unseen as the group's events. */
	const bool is_whole = streq(count, FAULT_COUNT);
	const struct error error =
		error_of(scope, is_whole ? "fault.untimed.count" : count, events);
	const double unseen = is_whole ? error.all_unseen : fmax(0, error.unseen);

	if (!(events > 0))
		return (struct interval){ rank, rank };

	const double k =
		unseen > 0 ? Z_95 * Z_95 * fmin(1, error.grain * error.all_unseen / unseen) : 0;
	const double middle = (rank + k / 2) / (1 + k);
	const double half = sqrt(k * rank * (1 - rank) + k * k / 4) / (1 + k);
	const double share = fmin(1, unseen / events);
	const double guessed = guessed_share(scope, histogram, &error);

	/* Those that are guessed may all be shorter than the percentile, or all longer. */
	return (struct interval){ fmax(0, (rank + share * (middle - half - rank) - guessed) /
						  (1 - guessed)),
				  fmin(1, rank + share * (middle + half - rank)) / (1 - guessed) };
}

struct interval interval_of_rank(const struct scope_totals *scope, const char *histogram,
				 double rank)
{
	struct interval widest = { rank, rank };

	if (!group_of(histogram))
		return widest;

	const char *count = text_phrase("%s.count", histogram);
	const double events = or_zero(scope, count);

	if (!scope->parts)
		return rank_in_one_scope(scope, histogram, rank);
	for_each(const struct scope_totals *, part, scope->parts->scopes) {
		if (!is_outermost(scope, part, group_of(histogram)->count) || !(events > 0))
			continue;

		const struct interval own = rank_in_one_scope(part, histogram, rank);
		const double weight = or_zero(part, count) / events;

		widest.low += weight * (own.low - rank);
		widest.high += weight * (own.high - rank);
	}
	return widest;
}

/* One group's samples so far. */
struct coverage_scan {
	const struct probe_group *group;
	double events;
	double unseen;
	double squares;
	double latest; /* what the latest window stands for */
};

static bool is_scanned(const struct series *series, void *context)
{
	const struct coverage_scan *scan = context;

	return series_is_whole(series) && (streq(series->metric->name, scan->group->count) ||
					   streq(series->metric->name, scan->group->covered));
}

static double coverage_at(const struct batch *batch, unsigned int moment)
{
	double coverage = 1;

	for (const struct column *c = batch->columns; c < batch->columns + batch->column_count; c++)
		if (moment >= c->first && moment - c->first < c->count)
			coverage = fmin(coverage, column_coverage(c, moment));
	return coverage;
}

/* A sample had one window at most, and without one it borrowed the one before. */
static int scan_coverage(const struct batch *batch, void *context)
{
	struct coverage_scan *scan = context;

	for (const struct column *c = batch->columns; c < batch->columns + batch->column_count;
	     c++) {
		if (!streq(c->series->metric->name, scan->group->count))
			continue;
		for (unsigned int i = c->first; i < c->first + c->count; i++) {
			const double events = fmax(0, column_value(c, i));
			const double coverage = coverage_at(batch, i);
			const double before = coverage > 0 ? 0 : scan->latest;

			scan->latest = before + events * (1 - coverage);
			scan->squares += scan->latest * scan->latest - before * before;
			scan->unseen += events * (1 - coverage);
			scan->events += events;
		}
	}
	return 0;
}

void interval_read_coverage(struct store *store, const struct pick *pick, struct totals *totals)
{
	struct scope_totals *system = totals->scopes->pdata[0];

	for (const struct probe_group *group = groups; group < groups + SAMPLED_GROUPS; group++) {
		const struct total *covered =
			g_hash_table_lookup(system->by_metric, group->covered);
		struct coverage_scan scan = { group };
		const struct series_filter filter = { group->metrics, SCOPE_SYSTEM,
						      .accept = is_scanned, .context = &scan };

		if (!covered || covered->coverage >= 1 ||
		    g_hash_table_contains(system->by_metric,
					  margin_name(MARGIN_UNSEEN, group->name)))
			continue;
		/*
		 * Damaged samples must not cost the totals their page: then nothing is vouched for.
		 */
		if (store_scan(store, pick, &filter, scan_coverage, &scan) < 0)
			system->sampling[group - groups] = (struct sampling){ 1, 1 };
		else if (scan.unseen > 0)
			system->sampling[group - groups] =
				(struct sampling){ scan.unseen / scan.events,
						   scan.squares / scan.unseen / scan.unseen };
	}
}
