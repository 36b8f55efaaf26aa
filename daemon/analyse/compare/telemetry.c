// SPDX-License-Identifier: GPL-2.0-or-later
/* From the runs' totals to one value a run for each figure of telemetry. */
#include <math.h>

#include "analyse/compare/steps.h"
#include "analyse/run/cgroup_sum.h"
#include "analyse/run/measure.h"
#include "analyse/work.h"

#define FULL_COVERAGE 0.999

enum {
	NAMES_LISTED = 8
};

/* Metrics and derived figures. The list is short, as each further test costs the others power. */
static const char *const main_telemetry[] = {
	"reclaim.direct.ns",	"reclaim.direct.p99_ns",
	"reclaim.memcg.ns",	"reclaim.memcg.p99_ns",
	"reclaim.kswapd.ns",	"allocation_stalls",
	"vmstat.compact_stall", "lru_lock.wait_ns",
	"pages.scanned",	"pages.reclaimed",
	"reclaim.efficiency",	"pages.refaulted",
	"vmstat.pswpin",	"vmstat.pswpout",
	"memcg.pswpin",		"memcg.pswpout",
	"vmstat.pgfault",	"vmstat.pgmajfault",
	"memcg.pgfault",	"memcg.pgmajfault",
	"fault.all.ns",		"fault.all.p99_ns",
	"fault.anon.count",	"pressure.memory.some",
	"pressure.memory.full", "pressure.io.some",
	"memory.anon",		"memory.file",
	"cpu.system_share",	"cpu.steal_share",
	"disk.read_bytes",	NULL,
};

struct loader {
	struct store *store;
	struct comparison *comparison;
	const char *glob; /* NULL for the system */
	const char *phase;
	GHashTable *quantities;	 /* by name; NULL for a name that isn't wanted */
	GPtrArray *sampled;	 /* names */
	GPtrArray *without_work; /* trials */
	bool per_run;		 /* no run has a length, so totals are all there is to compare */
	unsigned int most_cgroups;
};

/* One figure of one run. */
struct reading {
	const char *name;
	const char *unit;
	bool is_amount;
	struct figure figure;
};

static const struct quantity *quantity_for(struct loader *loader, const struct reading *reading)
{
	struct comparison *comparison = loader->comparison;
	void *quantity = NULL;

	if (g_hash_table_lookup_extended(loader->quantities, reading->name, NULL, &quantity))
		return quantity;
	if (comparison->options.metrics ? comparison_wants(comparison, reading->name)
					: g_strv_contains(main_telemetry, reading->name)) {
		const char *per = comparison->options.per ? WORK_UNIT : "s";
		g_autofree char *divided = g_strconcat(reading->unit ?: "events", "/",
						       loader->per_run ? "run" : per, NULL);

		quantity = comparison_add_quantity(
			comparison,
			&(struct quantity){ .name = (char *)reading->name,
					    .phase = (char *)loader->phase,
					    .scope = (char *)(loader->glob ?: SCOPE_SYSTEM),
					    .unit = reading->is_amount ? divided
								       : (char *)reading->unit });
	}
	g_hash_table_insert(loader->quantities, (void *)reading->name, quantity);
	return quantity;
}

static void take(struct loader *loader, struct trial *trial, const struct reading *reading,
		 double work_rate)
{
	const struct figure *figure = &reading->figure;
	const struct quantity *quantity = figure->measured ? quantity_for(loader, reading) : NULL;

	if (!quantity)
		return;
	if (reading->is_amount && !loader->per_run)
		trial_set(trial, quantity, figure->value / figure->seconds / work_rate);
	else if (isnan(figure->value))
		trial_set_empty(trial, quantity);
	else
		trial_set(trial, quantity, figure->value);
	if (figure->coverage < FULL_COVERAGE)
		strings_add_sorted(loader->sampled, reading->name);
}

/* Imports also keep averages since boot, and facts about a profile. */
static bool is_of_run(const struct metric *metric)
{
	return !g_str_has_prefix(metric->name, "initial.") &&
	       !g_str_has_prefix(metric->name, "perf.");
}

static void take_all(struct loader *loader, struct trial *trial, const struct scope_totals *scope,
		     double work_rate)
{
	scoped(summary_free) struct summary *summary = summary_new(scope->totals, scope->scope);

	for (enum figure_id id = 0; id < FIGURES; id++) {
		const struct figure_info *info = figure_info(id);

		take(loader, trial,
		     &(struct reading){ info->name, info->unit, info->kind == FIGURE_IS_AMOUNT,
					summary->figures[id] },
		     work_rate);
	}
	for_each_value(const struct total, total, scope->totals) {
		const struct metric *metric = total->series->metric;

		if (metric->kind == METRIC_HISTOGRAM || !is_of_run(metric))
			continue;

		struct reading reading = { metric->name, metric->unit,
					   metric->kind == METRIC_COUNTER,
					   summary_metric(summary, metric->name) };

		/* A metric keeps the unit that it has in the views. */
		reading.figure.value = total->value;
		take(loader, trial, &reading, work_rate);
	}
}

static int load_trial(struct loader *loader, struct trial *trial)
{
	const struct compare_options *options = &loader->comparison->options;
	scoped(scope_totals_clear) struct scope_totals scope = {};
	double work_rate = 1;

	if (options->per)
		TRY(work_per_second(loader->store, trial->pick, options->per,
				    options->reduce == REDUCE_SUM, &work_rate));
	TRY(scope_totals_read(loader->store, trial->pick, loader->glob, &scope));
	if (isnan(work_rate) && scope.totals->len)
		g_ptr_array_add(loader->without_work, trial);
	loader->most_cgroups = MAX(loader->most_cgroups, scope.cgroups);
	take_all(loader, trial, &scope, work_rate);
	return 0;
}

static int fail_without_cgroups(struct store *store, const struct trial *trial, const char *glob)
{
	g_autoptr(GPtrArray) scopes = strings_new();
	g_autoptr(GArray) totals = NULL;

	TRY(store_totals(store, trial->pick, NULL, &totals));
	for_each_value(const struct total, total, totals)
		strings_add_sorted(scopes, total->series->scope);

	g_autofree char *list = text_list(scopes, NAMES_LISTED);

	return fail(-ENOENT,
		    "--scope '%s' matches no cgroup of these runs. Run %" PRId64 " has: %s", glob,
		    trial->pick->run->id, list);
}

static int check_per(const struct loader *loader, const GPtrArray *trials)
{
	struct comparison *comparison = loader->comparison;
	const char *per = comparison->options.per;
	g_autoptr(GPtrArray) names = strings_new();
	g_autofree char *runs = trials_describe(loader->without_work);

	for_each(const struct quantity *, quantity, comparison->quantities)
		if (quantity->is_score)
			strings_add_sorted(names, quantity->name);

	g_autofree char *list = text_list(names, NAMES_LISTED);

	if (!g_ptr_array_find_with_equal_func(names, per, g_str_equal, NULL))
		return fail(-ENOENT, "--per: no run has the result '%s'. Their results are: %s",
			    per, list);
	if (loader->without_work->len == trials->len)
		return fail(-ENOENT, "--per: no run has a '%s' above zero in the chosen phase",
			    per);
	if (loader->without_work->len)
		comparison_find(comparison, FINDING_LEFT_OUT, NULL, NULL,
				"%s, from the counters: no '%s' to divide by", runs, per);
	return 0;
}

/* Totals over a whole run can point the other way from its timed part. */
static char *describe_span(const struct loader *loader, const GPtrArray *trials)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const struct run *run = ((const struct trial *)trials->pdata[0])->pick->run;

	if (!sides_share_phase(loader->comparison))
		return g_strdup("in each side's phase");
	if (loader->phase)
		return g_strdup_printf("in %s%s", *loader->phase == '+' ? "" : "phase ",
				       loader->phase);
	for_each(const struct phase *, phase, run->phases)
		if (names->len <= NAMES_LISTED &&
		    !g_ptr_array_find_with_equal_func(names, phase->name, g_str_equal, NULL))
			g_ptr_array_add(names, phase->name);

	g_autofree char *list = text_list(names, UINT_MAX);

	return names->len > 1 ? g_strdup_printf("over whole runs (--phase takes one of %s)", list)
			      : g_strdup("over whole runs");
}

static void add_notes(const struct loader *loader, const GPtrArray *trials)
{
	GPtrArray *notes = loader->comparison->telemetry_notes;
	const char *per = loader->comparison->options.per;
	g_autofree char *span = describe_span(loader, trials);
	g_autofree char *sampled = text_list(loader->sampled, NAMES_LISTED);

	if (loader->most_cgroups > 1)
		g_ptr_array_add(notes,
				g_strdup_printf("Figures are for %s (up to %u cgroups a run), %s.",
						loader->glob, loader->most_cgroups, span));
	else
		g_ptr_array_add(notes, g_strdup_printf("Figures are for %s, %s.",
						       loader->glob ?: "the system", span));
	if (per)
		g_ptr_array_add(notes, g_strdup_printf("An " WORK_UNIT
						       " is one unit of the work behind %s.",
						       per));
	if (loader->sampled->len)
		g_ptr_array_add(notes, g_strdup_printf("Sampled, and so estimates: %s.", sampled));
}

static void note_untimed(struct loader *loader, const GPtrArray *trials)
{
	g_autoptr(GPtrArray) untimed = g_ptr_array_new();

	for_each(struct trial *, trial, trials)
		if (trial->pick->run->untimed)
			g_ptr_array_add(untimed, trial);

	g_autofree char *runs = trials_describe(untimed);

	loader->per_run = untimed->len == trials->len && !loader->comparison->options.per;
	if (loader->per_run)
		g_ptr_array_add(
			loader->comparison->telemetry_notes,
			g_strdup(
				"The runs have no times, so counters are totals; those compare only if the runs were equally long."));
	else if (untimed->len)
		comparison_find(
			loader->comparison, FINDING_LEFT_OUT, NULL, NULL,
			"%s, from the counters: imported without times, so there are no rates",
			runs);
}

int compare_load_telemetry(struct store *store, struct comparison *comparison)
{
	const char *scope = comparison->options.scope;
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	g_autoptr(GHashTable) quantities = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) sampled = strings_new();
	g_autoptr(GPtrArray) without_work = g_ptr_array_new();
	struct loader loader = {
		.store = store,
		.comparison = comparison,
		.glob = scope && !streq(scope, SCOPE_SYSTEM) ? scope : NULL,
		.phase = comparison_phase(comparison),
		.quantities = quantities,
		.sampled = sampled,
		.without_work = without_work,
	};

	if (!trials->len)
		return 0;
	note_untimed(&loader, trials);
	for_each(struct trial *, trial, trials)
		TRY(load_trial(&loader, trial));
	if (loader.glob && !loader.most_cgroups)
		return fail_without_cgroups(store, trials->pdata[0], scope);
	if (comparison->options.per)
		TRY(check_per(&loader, trials));
	add_notes(&loader, trials);
	return 0;
}
