// SPDX-License-Identifier: GPL-2.0-or-later
/* Pools the stacks of all runs, on a CPU and off it, into sites that match from run to run. */
#include "analyse/account/steps.h"
#include "analyse/profile/excerpt.h"
#include "analyse/profile/places.h"
#include "analyse/profile/recorded.h"
#include "base/ahead.h"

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

/* `scale` takes its time to the run's. `sampled_ns` gets its stacks' time by block and cause. */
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

struct run_profile {
	struct profile *profile;
	char *note; /* NULL if it is of the whole pick */
	int found;
};

struct run_profiles {
	struct run_profile cpu, waits;
};

static int load_profiles(const void *context, unsigned int index, void *result)
{
	const struct site_loader *loader = context;
	struct store *store = loader->explainer->store;
	const struct pick *pick =
		g_array_index(loader->explainer->runs, struct explained_run, index).pick;
	struct run_profiles *profiles = result;
	struct run_profile *cpu = &profiles->cpu, *waits = &profiles->waits;

	cpu->found =
		profile_excerpt_load(store, pick, loader->seconds, NULL, &cpu->profile, &cpu->note);
	TRY(cpu->found);
	waits->found = profile_stretches_load(store, pick, PROFILE_WAITS, loader->seconds,
					      &waits->profile, &waits->note);
	return waits->found;
}

static void clear_profiles(void *result)
{
	struct run_profiles *profiles = result;

	profile_free(profiles->cpu.profile);
	profile_free(profiles->waits.profile);
	g_free(profiles->cpu.note);
	g_free(profiles->waits.note);
}

static double scale_to_run(const struct run_profile *part, const struct explained_run *run)
{
	return part->note ? run->totals->seconds / part->profile->seconds : 1;
}

static void add_run(struct site_loader *loader, const struct explained_run *run,
		    const struct run_profiles *profiles)
{
	const struct run_profile *cpu = &profiles->cpu, *waits = &profiles->waits;
	double sampled_ns[ACCOUNT_BLOCKS][CAUSES] = {};

	add_profile(loader, cpu->profile, scale_to_run(cpu, run), sampled_ns);
	add_profile(loader, waits->profile, scale_to_run(waits, run), sampled_ns);
	add_scaled_times(loader, run, sampled_ns);
	loader->with_cpu += cpu->found;
	loader->with_waits += waits->found;
	if (cpu->note && !loader->run)
		strings_add(loader->explainer->explanation->notes,
			    "Functions come from short stretches of each run.");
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

	scoped(ahead_free) struct ahead *loads =
		ahead_start((struct ahead_job){ explainer->runs->len, sizeof(struct run_profiles),
						load_profiles, clear_profiles, &loader },
			    ahead_threads());

	for_each_value(const struct explained_run, run, explainer->runs) {
		void *profiles;

		TRY(ahead_next(loads, &profiles));
		add_run(&loader, run, profiles);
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
