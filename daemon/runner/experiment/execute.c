// SPDX-License-Identifier: GPL-2.0-or-later
/* One execution of a cell, and all that goes before it. */
#include <sys/utsname.h>

#include "base/lists.h"
#include "collect/environment/environment.h"
#include "runner/experiment/experiment.h"
#include "runner/experiment/placeholders.h"
#include "runner/machine/changes.h"
#include "runner/machine/own_cgroup.h"
#include "runner/pgbench_logs.h"

struct visit {
	struct experiment *experiment;
	const struct supervisor *supervisor;
	const struct cell *cell;
	struct owner *owner;
	GPtrArray *values; /* for placeholders */
};

static GPtrArray *owned_pairs(const struct visit *visit, const GPtrArray *first)
{
	GPtrArray *pairs = own(visit->owner, pairs_new(), g_ptr_array_unref);

	pairs_add_all(pairs, first);
	return pairs;
}

/* Before --setup, one that fails is passed over: its cgroup, or its kernel, may be yet to come. */
static int apply_settings(const struct visit *visit, bool must_hold)
{
	for_each(const struct factor *, factor, visit->experiment->design.factors) {
		if (!factor->is_set || factor->setting.kind == SET_OWN_LIMIT)
			continue;

		const char *value = pairs_get(visit->cell->values, factor->key);
		const int result = changes_set(visit->experiment->changes, &factor->setting, value);

		if (result < 0 && must_hold)
			return fail_within(result, "--set %s=%s", factor->setting.key, value);
	}
	return 0;
}

/* The kernel works some out anew when others are written. */
static int check_settings(const struct visit *visit)
{
	for_each(const struct factor *, factor, visit->experiment->design.factors)
		if (factor->is_set && factor->setting.kind == SET_FILE &&
		    setting_file_check(factor->setting.path,
				       pairs_get(visit->cell->values, factor->key)) < 0)
			return fail_within(-EINVAL, "a later --set has undone that of %s",
					   factor->setting.key);
	return 0;
}

/* It was interrupted if outcome->status then says so. */
static int run_setup(const struct visit *visit, unsigned int round, struct outcome *outcome)
{
	const struct experiment *experiment = visit->experiment;
	GPtrArray *variables = owned_pairs(visit, NULL);
	g_autofree char *script = NULL;

	TRY(placeholders_fill_script(experiment->options->setup, visit->values, variables,
				     &script));

	const struct execution_plan plan = { (char *[]){ "/bin/sh", "-c", script, NULL },
					     .no_scrape = true,
					     .repetition = round,
					     .variables = variables,
					     .is_unrecorded = true,
					     .ends_with_us = true };

	pairs_add(variables, "RECLAIMSCOPE_RUNS_THIS_BOOT",
		  format_text("%u", experiment->runs_this_boot).text);
	TRY(apply_settings(visit, false));
	TRY(execution_run(visit->supervisor, &plan, outcome));
	g_clear_pointer(&outcome->results, g_ptr_array_unref);
	return outcome->status == RUN_FAILED
		       ? fail(-ECANCELED, "--setup failed (%s)", outcome->reason)
		       : 0;
}

static int check_kernel(const struct visit *visit, const GPtrArray *tags)
{
	const char *wanted = pairs_get(tags, KEY_KERNEL);
	struct utsname system;

	if (!visit->experiment->is_planned || !wanted || uname(&system) < 0 ||
	    design_fits_kernel(&visit->experiment->design, wanted, system.release))
		return 0;
	return fail(
		-ECANCELED,
		"the cell is tagged kernel=%s, and this is %s; boot that kernel, or use another key for a tag that is no release",
		wanted, system.release);
}

static int make_cgroups(const struct visit *visit, unsigned int count, GPtrArray *folders,
			GPtrArray *environment)
{
	GPtrArray *limits = owned_pairs(visit, NULL);

	for_each(const struct factor *, factor, visit->experiment->design.factors)
		if (factor->is_set && factor->setting.kind == SET_OWN_LIMIT)
			pairs_add(limits, factor->setting.path,
				  pairs_get(visit->cell->values, factor->key));
	TRY(changes_make_cgroups(visit->experiment->changes, count, limits, folders));
	for_each(const struct pair *, limit, limits) {
		g_autofree char *text = setting_file_read(
			text_phrase("%s/%s", (char *)folders->pdata[0], limit->key));

		pairs_set(environment, text_phrase(ENVIRONMENT_PROCESS_LIMIT "%s", limit->key),
			  text ?: limit->value);
	}
	return 0;
}

static int add_copies(const struct visit *visit, struct copying copying,
		      struct execution_plan *plan)
{
	GPtrArray *folders = own(visit->owner, strings_new(), g_ptr_array_unref);

	TRY(make_cgroups(visit, copying.cgroups, folders, plan->environment));
	if (visit->experiment->options->copies)
		pairs_set(plan->environment, "copies",
			  format_text("%u, in %u cgroup%s", copying.copies, copying.cgroups,
				      copying.cgroups == 1 ? "" : "s")
				  .text);
	plan->copies = owned_array(visit->owner, struct copy_plan);
	for (unsigned int i = 0; i < copying.copies; i++) {
		if (visit->experiment->options->copies)
			pairs_set(visit->values, KEY_COPY, format_text("%u", i + 1).text);

		const struct copy_plan copy = {
			own(visit->owner,
			    placeholders_fill_words(visit->experiment->options->benchmark.command,
						    visit->values),
			    g_strfreev),
			text_phrase("%s/cgroup.procs", (char *)folders->pdata[i % folders->len]),
		};

		g_array_append_val(plan->copies, copy);
	}
	return 0;
}

/* The command's {round} stays as it is, since a comparison would take that for a difference. */
static void describe_run(const struct visit *visit, struct execution_plan *plan)
{
	const struct experiment *experiment = visit->experiment;
	const struct experiment_options *options = experiment->options;
	struct placement placement = experiment->placement;
	char *const *command = options->benchmark.command;

	plan->command =
		own(visit->owner, placeholders_fill_words(command, visit->values), g_strfreev);
	plan->described = own(visit->owner, placeholders_fill_words(command, visit->cell->values),
			      g_strfreev);
	plan->tags = owned_pairs(visit, plan->tags);
	pairs_add_all(plan->tags, visit->values);
	plan->environment = owned_pairs(visit, NULL);
	if (options->setup)
		pairs_set(plan->environment, ENVIRONMENT_SETUP,
			  text_keep(placeholders_fill(options->setup, visit->cell->values)));
	if (options->drops_caches)
		pairs_set(plan->environment, "drop_caches", "yes");
	placement.round = plan->repetition;
	placement.execution = g_random_int();
	placement.values = visit->cell->values;
	if (experiment->is_planned)
		placement_write(&placement, plan->environment);
	plan->ends_with_us = experiment->is_planned;
}

static int prepare_machine(const struct visit *visit, struct execution_plan *plan)
{
	struct copying copying;

	TRY(check_kernel(visit, plan->tags));
	TRY(apply_settings(visit, true));
	TRY(check_settings(visit));
	if (visit->experiment->options->drops_caches)
		TRY(machine_drop_caches());
	TRY(experiment_copying(visit->experiment, visit->cell, &copying));
	return copying.cgroups ? add_copies(visit, copying, plan) : 0;
}

/* Taking swap out of use or dropping caches can take long enough to be interrupted. */
static bool is_stopped(const struct supervisor *supervisor, struct outcome *outcome)
{
	const int stop = supervisor_pending_stop(supervisor);

	if (stop) {
		*outcome = (struct outcome){ EXIT_SIGNAL_BASE + stop, RUN_INTERRUPTED,
					     .exits_now = true };
		g_snprintf(outcome->reason, sizeof(outcome->reason), REASON_STOPPED, stop);
	}
	return stop;
}

/* The logs of several copies would each pass for the whole. */
static int run_command(const struct visit *visit, const struct execution_plan *plan,
		       struct outcome *outcome)
{
	const int64_t since_us = g_get_real_time();

	TRY(execution_run(visit->supervisor, plan, outcome));
	if (outcome->run_id && !outcome->exits_now && !plan->no_scrape &&
	    (!plan->copies || plan->copies->len == 1) &&
	    pgbench_logs_add(visit->experiment->db, outcome->run_id, plan->command, since_us) < 0)
		log_warn("the percentiles of pgbench's logs are left out: %s", error_text());
	return 0;
}

int experiment_execute(struct experiment *experiment, const struct supervisor *supervisor,
		       const struct cell *cell, struct execution_plan plan, struct outcome *outcome)
{
	scoped(owner_free) struct owner *owner = owner_new();
	struct visit visit = { experiment, supervisor, cell, owner };

	*outcome = (struct outcome){ .status = RUN_OK };
	visit.values = owned_pairs(&visit, cell->values);
	if (experiment->is_planned)
		pairs_add(visit.values, TAG_ROUND, format_text("%u", plan.repetition).text);
	describe_run(&visit, &plan);
	if (experiment->options->setup)
		TRY(run_setup(&visit, plan.repetition, outcome));
	if (outcome->status == RUN_INTERRUPTED)
		return 0;
	TRY(prepare_machine(&visit, &plan));
	if (!is_stopped(supervisor, outcome))
		TRY(run_command(&visit, &plan, outcome));
	return plan.copies ? own_cgroup_remove() : 0;
}
