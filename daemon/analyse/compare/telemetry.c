// SPDX-License-Identifier: GPL-2.0-or-later
/* From the runs' totals to one value a run for each figure of telemetry. */

#include "analyse/compare/steps.h"
#include "analyse/metrics.h"
#include "analyse/run/cgroup_sum.h"

enum {
	NAMES_LISTED = 8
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
	struct op_reading op;
};

static bool is_wanted(const struct comparison *comparison, const char *name)
{
	const struct figure *figure = figure_find(name);

	return comparison->options.metrics ? comparison_wants(comparison, name)
					   : figure && figure->compared;
}

static const struct quantity *quantity_for(struct loader *loader, const char *name,
					   const struct measure *measure)
{
	const char *per = loader->comparison->options.op.result ? OP_UNIT : "s";
	void *quantity = NULL;

	if (g_hash_table_lookup_extended(loader->quantities, name, NULL, &quantity))
		return quantity;

	struct quantity named = { name, loader->phase, loader->glob ?: SCOPE_SYSTEM,
				  measure->unit };

	if (measure->kind == FIGURE_AMOUNT)
		named.unit = text_phrase("%s/%s", measure->unit ?: "events",
					 loader->per_run ? "run" : per);
	if (is_wanted(loader->comparison, name))
		quantity = comparison_add_quantity(loader->comparison, &named);
	g_hash_table_insert(loader->quantities, (void *)name, quantity);
	return quantity;
}

static void take(struct loader *loader, struct trial *trial, const char *name,
		 struct measure measure, double ops_rate)
{
	const struct quantity *quantity =
		measure.measured ? quantity_for(loader, name, &measure) : NULL;

	if (!quantity)
		return;
	if (measure.kind == FIGURE_AMOUNT && !loader->per_run)
		trial_set(trial, quantity, measure_per_second(&measure) / ops_rate);
	else if (isnan(measure.value))
		trial_set_empty(trial, quantity);
	else
		trial_set(trial, quantity, measure.value);
	if (measure_is_sampled(&measure))
		strings_add_sorted(loader->sampled, name);
}

/* Imports also keep averages since boot, and facts about a profile. */
static bool is_of_run(const struct metric *metric)
{
	return !metric_is_initial(metric->name) && !g_str_has_prefix(metric->name, "perf.");
}

static void take_all(struct loader *loader, struct trial *trial, const struct cgroup_sum *sum,
		     double ops_rate)
{
	const GPtrArray *figures = figures_all();

	for_each(const struct figure *, figure, figures)
		if (figure->description)
			take(loader, trial, figure->name, measure_figure(sum->scope, figure),
			     ops_rate);
	for_each_value(const struct total, total, sum->totals->all) {
		const struct metric *metric = total->series->metric;

		if (metric->kind == METRIC_HISTOGRAM || !is_of_run(metric))
			continue;

		struct measure measure = measure_named(sum->scope, metric->name);

		/* A metric keeps the unit that it has in the views. */
		measure.value = total->value;
		measure.unit = metric->unit;
		take(loader, trial, metric->name, measure, ops_rate);
	}
}

static int load_trial(struct loader *loader, struct trial *trial)
{
	const struct op op = loader->comparison->options.op;
	struct cgroup_sum sum;
	double ops_rate = 1;

	if (op.result)
		TRY(ops_per_second(loader->store, trial->pick, op, &loader->op, &ops_rate));
	TRY(cgroup_sum_read(loader->store, trial->pick, loader->glob, &sum));
	if (isnan(ops_rate) && sum.totals->all->len)
		g_ptr_array_add(loader->without_work, trial);
	loader->most_cgroups = MAX(loader->most_cgroups, sum.cgroups);
	take_all(loader, trial, &sum, ops_rate);
	totals_free(sum.totals);
	return 0;
}

static int fail_without_cgroups(struct store *store, const struct trial *trial, const char *glob)
{
	g_autoptr(GPtrArray) scopes = strings_new();
	g_autoptr(GArray) totals = NULL;

	TRY(store_totals(store, trial->pick, NULL, &totals));
	for_each_value(const struct total, total, totals)
		strings_add_sorted(scopes, total->series->scope);
	return fail(-ENOENT,
		    "--scope '%s' matches no cgroup of these runs. Run %" PRId64 " has: %s", glob,
		    trial->pick->run->id, listed(scopes, NAMES_LISTED));
}

static int check_per(const struct loader *loader, const GPtrArray *trials)
{
	struct comparison *comparison = loader->comparison;
	const char *per = comparison->options.op.result;
	g_autoptr(GPtrArray) names = strings_new();

	for_each(const struct quantity *, quantity, comparison->quantities)
		if (quantity->is_score)
			strings_add_sorted(names, quantity->name);
	if (!strings_contain(names, per))
		return fail(-ENOENT, "--per: no run has the result '%s'. Their results are: %s",
			    per, listed(names, NAMES_LISTED));
	if (loader->without_work->len == trials->len)
		return fail(-ENOENT, "--per: no run has a '%s' above zero in the chosen phase",
			    per);
	if (loader->without_work->len)
		comparison_add_caveat(comparison, CAVEAT_LEFT_OUT, NULL, NULL,
				      "%s, from the counters: no '%s' to divide by",
				      trials_describe(loader->without_work), per);
	return 0;
}

/* Totals over a whole run can point the other way from its timed part. */
static const char *describe_span(const struct loader *loader, const GPtrArray *trials)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const struct run *run = ((const struct trial *)trials->pdata[0])->pick->run;

	if (!sides_share_phase(loader->comparison))
		return "in each side's phase";
	if (loader->phase)
		return text_phrase("in %s%s", *loader->phase == '+' ? "" : "phase ", loader->phase);
	for_each(const struct phase *, phase, run->phases)
		if (names->len <= NAMES_LISTED && !strings_contain(names, phase->name))
			g_ptr_array_add(names, phase->name);
	return names->len > 1 ? text_phrase("over whole runs (--phase takes one of %s)",
					    listed(names, UINT_MAX))
			      : "over whole runs";
}

static void add_notes(const struct loader *loader, const GPtrArray *trials)
{
	GPtrArray *notes = loader->comparison->telemetry_notes;
	const char *span = describe_span(loader, trials);

	if (loader->most_cgroups > 1)
		strings_add(notes, "Figures are for %s (up to %u cgroups a run), %s.", loader->glob,
			    loader->most_cgroups, span);
	else
		strings_add(notes, "Figures are for %s, %s.", loader->glob ?: "the system", span);
	if (loader->op.nature)
		strings_add(notes, "%s", op_describe(loader->comparison->options.op, &loader->op));
	if (loader->sampled->len)
		strings_add(notes, "Sampled, and so estimates: %s.",
			    listed(loader->sampled, NAMES_LISTED));
}

static void note_untimed(struct loader *loader, const GPtrArray *trials)
{
	g_autoptr(GPtrArray) untimed = g_ptr_array_new();

	for_each(struct trial *, trial, trials)
		if (trial->pick->run->untimed)
			g_ptr_array_add(untimed, trial);
	loader->per_run = untimed->len == trials->len && !loader->comparison->options.op.result;
	if (loader->per_run)
		strings_add(
			loader->comparison->telemetry_notes,
			"The runs have no times, so counters are totals; those compare only if the runs were equally long.");
	else if (untimed->len)
		comparison_add_caveat(
			loader->comparison, CAVEAT_LEFT_OUT, NULL, NULL,
			"%s, from the counters: imported without times, so there are no rates",
			trials_describe(untimed));
}

int compare_load_telemetry(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	struct loader loader = {
		.store = store,
		.comparison = comparison,
		.glob = comparison->options.scope,
		.phase = comparison_phase(comparison),
		.quantities = own(comparison->owner, by_text_new(NULL), g_hash_table_unref),
		.sampled = own(comparison->owner, strings_new(), g_ptr_array_unref),
		.without_work = owned_list(comparison->owner),
	};

	if (!trials->len)
		return 0;
	note_untimed(&loader, trials);
	for_each(struct trial *, trial, trials)
		TRY(load_trial(&loader, trial));
	if (loader.glob && !loader.most_cgroups)
		return fail_without_cgroups(store, trials->pdata[0], loader.glob);
	if (comparison->options.op.result)
		TRY(check_per(&loader, trials));
	add_notes(&loader, trials);
	return 0;
}
