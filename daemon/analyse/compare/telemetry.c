// SPDX-License-Identifier: GPL-2.0-or-later
/* From the runs' totals to one value a run for each figure of telemetry. */

#include "analyse/compare/steps.h"
#include "analyse/metrics.h"
#include "analyse/run/cgroup_sum.h"
#include "analyse/run/interval.h"
#include "analyse/run/split_figures.h"

enum {
	NAMES_LISTED = 8
};

struct loader {
	struct store *store;
	struct comparison *comparison;
	const char *glob; /* NULL for the system */
	const char *phase;
	GPtrArray *sampled;	 /* names */
	GPtrArray *without_work; /* trials */
	bool per_run;		 /* no run has a length, so totals are all there is to compare */
	unsigned int most_cgroups;
	struct op_reading op;
	struct split_options split;
	GPtrArray *divided; /* struct split_figure */
};

static bool is_wanted(const struct comparison *comparison, const char *name)
{
	const struct figure *figure = figure_find(name);

	return comparison->options.metrics ? comparison_wants(comparison, name)
					   : figure && figure->compared;
}

/* Reports draw these for each side, and must say if they don't compare. */
static bool is_drawn(const char *name)
{
	const struct figure *figure = figure_find(name);

	return figure && !figure_is_of_workload(name) &&
	       (figure->in[LIST_OVERLAY].label || figure->in[LIST_MAIL].label);
}

/* The system's figures have the neighbours' activity in them. */
static bool is_per_op(const struct loader *loader, const char *name)
{
	return !loader->comparison->leads_with_workload || figure_is_of_workload(name) ||
	       g_str_has_prefix(name, USER_PREFIX);
}

static struct quantity *add_quantity(struct loader *loader, const char *name,
				     const struct measure *measure, bool in_reserve)
{
	const struct op op = loader->comparison->options.op;
	const char *per = op.result && is_per_op(loader, name) ? op_name(op, &loader->op) : "s";
	struct quantity named = { name,
				  loader->phase,
				  split_scope_name(&loader->split, name, NULL),
				  measure->unit,
				  .in_reserve = in_reserve,
				  .is_amount = measure->kind == FIGURE_AMOUNT };

	if (measure->kind == FIGURE_AMOUNT)
		named.unit = text_phrase("%s/%s", measure->unit ?: "events",
					 loader->per_run ? "run" : per);
	return comparison_add_quantity(loader->comparison, &named);
}

/* Only a --metric that says so asks for a figure in bytes, or '*' would double the tests. */
static bool is_wanted_in_bytes(const struct comparison *comparison, const char *twin)
{
	for_each(const char *, glob, comparison->options.metrics)
		if (g_str_has_suffix(glob, IN_BYTES) && text_matches(glob, twin))
			return true;
	return false;
}

/* NULL for a name that is of no use. One in pages gets a twin in bytes. */
static const struct quantity *quantity_for(struct loader *loader, const char *name,
					   const struct measure *measure)
{
	GHashTable *figures = loader->comparison->figures;
	const struct quantity *quantity = NULL;

	if (g_hash_table_lookup_extended(figures, name, NULL, (void **)&quantity))
		return quantity;

	const char *twin =
		g_strcmp0(measure->unit, "pages") == 0 ? text_phrase("%s" IN_BYTES, name) : NULL;
	const bool wanted = is_wanted(loader->comparison, name);
	const bool twin_wanted = twin && is_wanted_in_bytes(loader->comparison, twin);
	const struct measure bytes = { .kind = measure->kind, .unit = "bytes" };

	if (wanted || twin_wanted || may_stand_in(name) || is_drawn(name))
		quantity = add_quantity(loader, name, measure, !wanted);
	g_hash_table_insert(figures, (void *)name, (void *)quantity);
	if (quantity && twin)
		g_hash_table_insert(figures, (void *)twin,
				    (void *)add_quantity(loader, twin, &bytes, !twin_wanted));
	return quantity;
}

/* One trial while its figures are taken. */
struct reading {
	struct trial *trial;
	const struct scope_totals *scope;
	double ops_rate; /* 1 to divide by seconds */
	const char *part;
	unsigned int place;
};

/* Sets the measure times `factor`, which is NAN if the run has nothing to divide by. */
static void put(struct trial *trial, const struct quantity *quantity, const struct measure *measure,
		double factor, struct basis basis)
{
	if (isnan(factor))
		return;
	basis.margin = factor *
		       fmax(0, fmax(measure->high - measure->value, measure->value - measure->low));
	trial_set_basis(trial, quantity, basis);
	if (basis.vague || (isnan(measure->value) && measure->kind != FIGURE_AMOUNT))
		trial_set_empty(trial, quantity);
	else
		trial_set(trial, quantity, factor * measure->value);
}

static const struct quantity *quantity_of_part(struct loader *loader, const struct reading *reading,
					       const char *name, const struct measure *measure)
{
	const char *key = text_both(name, "\n", reading->part);
	struct quantity *quantity = g_hash_table_lookup(loader->comparison->figures, key);

	if (quantity)
		return quantity;
	quantity = add_quantity(loader, name, measure, false);
	quantity->part = reading->part;
	quantity->place = reading->place;
	quantity->scope = split_scope_name(&loader->split, name, reading->part);
	g_hash_table_insert(loader->comparison->figures, (void *)key, quantity);
	return quantity;
}

static void take(struct loader *loader, const struct reading *reading, const char *name,
		 struct measure measure)
{
	if (!measure.measured)
		return;

	const struct quantity *quantity =
		loader->divided ? quantity_of_part(loader, reading, name, &measure)
				: quantity_for(loader, name, &measure);
	const bool is_cgroup = reading->part && loader->split.kind == SPLIT_CGROUP;
	struct trial *trial = reading->trial;

	if (!quantity)
		return;
	if (quantity->is_amount != (measure.kind == FIGURE_AMOUNT)) {
		comparison_add_caveat(
			loader->comparison, CAVEAT_LEFT_OUT, NULL, NULL,
			"%s of some runs: it is a counter in some, and a gauge in others", name);
		return;
	}

	((struct quantity *)loader->comparison->quantities->pdata[quantity->index])->has_any |=
		measure_has_any(&measure, name);

	const struct mismatch *mismatch =
		audit_doubt(trial->audit, name, is_cgroup ? reading->part : loader->glob);
	struct basis basis = { dependencies_of(reading->scope, name, measure.unit),
			       .vague = measure_is_vague(&measure),
			       .doubted_probe = mismatch ? text_intern(mismatch->probe) : NULL };
	double factor = 1;

	if (measure_is_sampled(&measure) && !quantity->in_reserve)
		strings_add_sorted(loader->sampled, name);
	if (measure.kind == FIGURE_AMOUNT && !loader->per_run) {
		measure = measure_as_rate(measure);
		factor = is_per_op(loader, name) ? 1 / reading->ops_rate : 1;
	}
	put(trial, quantity, &measure, factor, basis);
	if (g_strcmp0(measure.unit, "pages") != 0)
		return;
	quantity =
		g_hash_table_lookup(loader->comparison->figures, text_phrase("%s" IN_BYTES, name));
	basis.dependencies = dependencies_of(reading->scope, name, "bytes");
	if (quantity)
		put(trial, quantity, &measure, factor * trial->meanings->page_bytes, basis);
}

/* Imports also keep averages since boot, and facts about a profile. */
static bool is_figure(const struct metric *metric)
{
	return metric->kind != METRIC_HISTOGRAM && !metric_is_initial(metric->name) &&
	       !metric_is_margin(metric->name) && !g_str_has_prefix(metric->name, "perf.");
}

static void take_all(struct loader *loader, const struct reading *reading,
		     const struct totals *totals)
{
	const GPtrArray *figures = figures_all();

	for_each(const struct figure *, figure, figures)
		if (figure->description)
			take(loader, reading, figure->name, measure_figure(reading->scope, figure));
	for_each_value(const struct total, total, totals->all) {
		const struct metric *metric = total->series->metric;

		/* An item that starts with its first event has no rate. */
		if (!is_figure(metric) ||
		    (series_is_item(total->series) && metric_missing_is_zero(metric)))
			continue;

		const char *name = series_name(total->series);
		struct measure measure = measure_named(reading->scope, name);

		/* A metric keeps the unit that it has in the views; estimates are in base units. */
		if (!interval_applies(metric->name)) {
			measure.value = measure.low = measure.high = total->value;
			measure.unit = metric->unit;
		}
		take(loader, reading, name, measure);
	}
}

static int take_workload(struct loader *loader, struct reading reading)
{
	struct cgroup_sum sum;

	TRY(cgroup_sum_read(loader->store, reading.trial->pick, SCOPE_WORKLOAD, &sum));

	scoped(totals_free) struct totals *totals = sum.totals;

	reading.scope = sum.scope;
	for_each_value(const struct total, total, totals->all) {
		const char *name = total->series->metric->name;

		if (figure_is_of_workload(name))
			take(loader, &reading, name, measure_named(sum.scope, name));
	}
	return 0;
}

static int take_parts(struct loader *loader, struct reading reading)
{
	scoped(split_free) struct split *split = NULL;

	TRY(split_read(loader->store, reading.trial->pick, &loader->split, &split));
	for_each(const struct split_figure *, figure, loader->divided)
		for (unsigned int n = 0; n <= figure->parts->len; n++) {
			reading.part = n ? figure->parts->pdata[n - 1] : NULL;
			reading.place++;
			reading.scope = split_scope(split, reading.part);
			take(loader, &reading, figure->name,
			     split_measure(split, figure->name, reading.part));
		}
	return 0;
}

/* A part that one run lacks must be known by then, to count as zero in it. */
static int survey_parts(struct loader *loader, const GPtrArray *trials)
{
	loader->divided = own(loader->comparison->owner, split_figures_new(), g_ptr_array_unref);
	for_each(const struct trial *, trial, trials) {
		scoped(split_free) struct split *split = NULL;

		TRY(split_read(loader->store, trial->pick, &loader->split, &split));
		split_figures_add(loader->divided, split, &loader->split);
	}
	return split_figures_finish(loader->divided, &loader->split);
}

static int load_meanings(struct loader *loader, struct trial *trial,
			 const struct scope_totals *scope)
{
	struct run_meanings *meanings = OWNED(loader->comparison->owner, struct run_meanings, 1);
	struct cgroup_sum system = { .scope = scope };

	if (loader->glob)
		TRY(cgroup_sum_read(loader->store, trial->pick, NULL, &system));

	scoped(totals_free) struct totals *totals = system.totals;

	trial->meanings = meanings;
	return run_meanings_read(loader->store, trial->pick, system.scope, scope, meanings);
}

static int load_trial(struct loader *loader, struct trial *trial)
{
	const struct op op = loader->comparison->options.op;
	struct reading reading = { trial, .ops_rate = 1 };
	struct audit *audit = NULL;
	struct cgroup_sum sum;

	if (op.result)
		TRY(ops_per_second(loader->store, trial->pick, op, &loader->op, &reading.ops_rate));
	TRY(audit_read(loader->store, trial->pick, &audit));
	trial->audit = own(loader->comparison->owner, audit, audit_free);
	TRY(cgroup_sum_read(loader->store, trial->pick, loader->glob, &sum));

	scoped(totals_free) struct totals *totals = sum.totals;

	reading.scope = sum.scope;
	TRY(load_meanings(loader, trial, sum.scope));
	if (isnan(reading.ops_rate) && totals->all->len)
		g_ptr_array_add(loader->without_work, trial);
	loader->most_cgroups = MAX(loader->most_cgroups, sum.cgroups);
	if (loader->divided)
		return take_parts(loader, reading);
	take_all(loader, &reading, totals);
	return loader->comparison->leads_with_workload ? take_workload(loader, reading) : 0;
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
	comparison->op_assumption = op_assumption(comparison->options.op, &loader->op);
	return 0;
}

/* Totals over a whole run can point the other way from its timed part. */
static const char *describe_span(const struct loader *loader, const GPtrArray *trials)
{
	const struct run *run = ((const struct trial *)trials->pdata[0])->pick->run;
	scoped(pick_free) struct pick *whole = pick_whole_run(run);
	g_autoptr(GPtrArray) names = pick_phase_names(whole);

	if (!sides_share_phase(loader->comparison))
		return "in each side's phase";
	if (loader->phase)
		return text_phrase("in %s%s", *loader->phase == '+' ? "" : "phase ", loader->phase);
	return names->len > 1 ? text_phrase("over whole runs (--phase takes one of %s)",
					    listed(names, NAMES_LISTED))
			      : "over whole runs";
}

static bool has_users(const struct comparison *comparison)
{
	for_each(const struct quantity *, quantity, comparison->quantities)
		if (!quantity->is_score && g_str_has_prefix(quantity->name, USER_PREFIX))
			return true;
	return false;
}

static void add_notes(const struct loader *loader, const GPtrArray *trials)
{
	GPtrArray *notes = loader->comparison->telemetry_notes;
	const char *span = describe_span(loader, trials);

	if (loader->comparison->leads_with_workload)
		strings_add(
			notes,
			"Figures named workload.* are the workload's, %s. The others%s are the whole system's, with the neighbours, and never per op.",
			span, has_users(loader->comparison) ? ", but for user.*," : "");
	else if (loader->most_cgroups > 1)
		strings_add(notes, "Figures are for %s (up to %u cgroups a run), %s.", loader->glob,
			    loader->most_cgroups, span);
	else
		strings_add(notes, "Figures are for %s, %s.", loader->glob ?: "the system", span);
	if (loader->divided)
		strings_add(notes, "%s", split_figures_describe(loader->divided, &loader->split));
	if (loader->op.given)
		strings_add(notes, "%s", op_describe(loader->comparison->options.op, &loader->op));
	if (loader->sampled->len)
		strings_add(
			notes,
			"Sampled, and so estimates: %s. Their tests allow for the sampling error.",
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

/* Drops the op if the runs' result can't be one. */
static int survey_op(struct loader *loader, const GPtrArray *trials)
{
	struct op *op = &loader->comparison->options.op;

	for_each(const struct trial *, trial, trials)
		TRY(op_survey(loader->store, trial->pick, *op, &loader->op));

	const char *obstacle = op_obstacle(*op, &loader->op);

	if (obstacle) {
		comparison_add_caveat(loader->comparison, CAVEAT_DOUBT, NULL, NULL, "%s", obstacle);
		op->result = NULL;
		loader->op = (struct op_reading){};
	}
	return 0;
}

int compare_load_telemetry(struct store *store, struct comparison *comparison)
{
	g_autoptr(GPtrArray) trials = comparison_trials(comparison, NULL);
	struct loader loader = {
		.store = store,
		.comparison = comparison,
		.glob = comparison->options.scope,
		.phase = comparison_phase(comparison),
		.sampled = own(comparison->owner, strings_new(), g_ptr_array_unref),
		.without_work = owned_list(comparison->owner),
		.split = compare_split_options(&comparison->options),
	};

	if (!trials->len)
		return 0;
	if (comparison->options.op.result)
		TRY(survey_op(&loader, trials));
	note_untimed(&loader, trials);
	if (loader.split.kind)
		TRY(survey_parts(&loader, trials));
	for_each(struct trial *, trial, trials)
		TRY(load_trial(&loader, trial));
	if (loader.glob && !loader.most_cgroups)
		return fail_without_cgroups(store, trials->pdata[0], loader.glob);
	if (comparison->options.op.result)
		TRY(check_per(&loader, trials));
	for_each(const struct compare_group *, group, comparison->groups)
		compare_report_mismatches(comparison, group);
	add_notes(&loader, trials);
	return 0;
}
