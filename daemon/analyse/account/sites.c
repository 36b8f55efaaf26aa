// SPDX-License-Identifier: GPL-2.0-or-later
/* Pools the stacks of all runs, on a CPU and off it, into sites that match from run to run. */
#include "analyse/account/steps.h"
#include "analyse/profile/excerpt.h"
#include "analyse/profile/places.h"
#include "analyse/profile/recorded.h"

/* A time whose site gets it once the whole run is known. */
struct sampled_time {
	struct site *site;
	struct site_time time;
};

struct site_loader {
	struct explainer *explainer;
	struct place_finder *finder; /* its pool has a stack for each site, in their order */
	GHashTable *hints;	     /* by the pool's function names */
	GArray *sampled;	     /* struct sampled_time, of the run at hand */
	double seconds;		     /* of all runs */
	unsigned int run;
	unsigned int with_cpu, with_waits; /* how many runs have had such a profile */
};

static enum cause cause_on_cpu(const struct site_loader *loader, const struct stack *stack)
{
	const struct cause_hint *hints[STACK_MAX_DEPTH];
	size_t count = 0;

	for (unsigned int i = stack->depth; i-- > 0 && stack->frames[i]->kernel;)
		hints[count++] = cause_hint_kept(
			loader->hints, place_frame(loader->finder, stack->frames[i])->function);
	return count ? cause_of_running(hints, count) : CAUSE_USER;
}

static struct site *site_of(const struct site_loader *loader, const struct stack *stack,
			    struct site kind)
{
	struct explainer *explainer = loader->explainer;

	kind.stack = place_of(loader->finder, stack, kind.is_on_cpu, kind.cause,
			      account_block_names[kind.block]);
	if (kind.stack->index == explainer->sites->len) {
		kind.times = owned_array(explainer->explanation->owner, struct site_time);
		g_ptr_array_add(explainer->sites, g_memdup2(&kind, sizeof(kind)));
	}
	return explainer->sites->pdata[kind.stack->index];
}

static enum account_block block_of(const struct explainer *explainer, enum role role)
{
	return explainer->has_server && role != ROLE_SERVER ? BLOCK_CLIENT : BLOCK_WORKLOAD;
}

/* `scale` takes its time to the run's. Adds to `sampled_ns` what its stacks have for each block and
 * cause. */
static void add_profile(struct site_loader *loader, const struct profile *profile, double scale,
			double sampled_ns[ACCOUNT_BLOCKS][CAUSES])
{
	const bool is_on_cpu = profile->kind == PROFILE_CPU;

	place_finder_enter(loader->finder, profile);
	for_each(const struct stack *, stack, profile->stacks) {
		struct site_time time = { loader->run, .ns = scale * (is_on_cpu ? stack->cpu_ns
										: stack->weight) };
		const enum role role = role_named(stack->role, &time.grade);

		if (role < FIRST_WORKLOAD_ROLE || !(time.ns > 0))
			continue;

		const struct site kind = { .block = block_of(loader->explainer, role),
					   .cause = is_on_cpu ? cause_on_cpu(loader, stack)
							      : cause_named(stack->cause),
					   .is_on_cpu = is_on_cpu };

		if (!kind.cause)
			continue;
		g_array_append_vals(loader->sampled,
				    &(struct sampled_time){ site_of(loader, stack, kind), time },
				    1);
		if (time.grade != GRADE_BYSTANDER)
			sampled_ns[kind.block][kind.cause] += time.ns;
	}
}

/* The series are the better measure of a cause, so its stacks only divide it. */
static void add_scaled_times(const struct site_loader *loader, const struct explained_run *run,
			     double sampled_ns[ACCOUNT_BLOCKS][CAUSES])
{
	for_each_value(struct sampled_time, sampled, loader->sampled) {
		const struct site *site = sampled->site;

		if (sampled->time.grade != GRADE_BYSTANDER && site->cause != CAUSE_IDLE)
			sampled->time.ns *= fmax(0, run->ns[site->block][site->cause]) /
					    sampled_ns[site->block][site->cause];
		g_array_append_val(site->times, sampled->time);
	}
	g_array_set_size(loader->sampled, 0);
}

static int load_run(struct site_loader *loader, const struct explained_run *run)
{
	struct store *store = loader->explainer->store;
	scoped(profile_free) struct profile *cpu = NULL, *waits = NULL;
	double sampled_ns[ACCOUNT_BLOCKS][CAUSES] = {};
	g_autofree char *note = NULL, *same_note = NULL;
	const int has_cpu =
		profile_excerpt_load(store, run->pick, loader->seconds, NULL, &cpu, &note);

	TRY(has_cpu);

	const int has_waits = profile_stretches_load(store, run->pick, PROFILE_WAITS,
						     loader->seconds, &waits, &same_note);

	TRY(has_waits);
	add_profile(loader, cpu, note ? run->totals->seconds / cpu->seconds : 1, sampled_ns);
	add_profile(loader, waits, same_note ? run->totals->seconds / waits->seconds : 1,
		    sampled_ns);
	add_scaled_times(loader, run, sampled_ns);
	loader->with_cpu += has_cpu;
	loader->with_waits += has_waits;
	if (note && !loader->run)
		strings_add(loader->explainer->explanation->notes,
			    "Functions come from short stretches of each run.");
	return 0;
}

int explain_load_sites(struct explainer *explainer)
{
	struct explanation *explanation = explainer->explanation;
	g_autoptr(GHashTable) hints = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) sampled = ARRAY_OF(struct sampled_time);
	struct site_loader loader = {
		explainer, own(explanation->owner, place_finder_new(), place_finder_free), hints,
		sampled
	};

	for_each_value(const struct explained_run, run, explainer->runs)
		loader.seconds += run->totals->seconds;
	for_each_value(const struct explained_run, run, explainer->runs) {
		TRY(load_run(&loader, run));
		loader.run++;
	}
	if (loader.with_cpu == loader.run &&
	    (!loader.with_waits || loader.with_waits == loader.run))
		return 0;
	g_ptr_array_set_size(explainer->sites, 0);
	strings_add(
		explanation->notes,
		"No functions are named, and each run has its own bystanders: some have no stacks.");
	return 0;
}
