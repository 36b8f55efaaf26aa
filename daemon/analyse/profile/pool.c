// SPDX-License-Identifier: GPL-2.0-or-later
/* The first step of a profile diff: filters each run, and pools it with the others of its side. */

#include "analyse/profile/excerpt.h"
#include "analyse/profile/names.h"
#include "analyse/profile/steps.h"
#include "analyse/profile/waits.h"
#include "analyse/run/probes.h"
#include "base/ahead.h"
#include "profiler/profiler.h"
#include "store/scope.h"

struct profile_diff *profile_diff_new(const struct diff_options *options)
{
	struct owner *owner = owner_new();
	struct profile_diff *diff = OWNED(owner, struct profile_diff, 1);

	diff->options = *options;
	diff->notes = own(owner, strings_new(), g_ptr_array_unref);
	diff->state = OWNED(owner, struct diff_state, 1);
	*diff->state = (struct diff_state){
		.owner = owner,
		.comms = own(owner, by_text_new(NULL), g_hash_table_unref),
		.cgroups = own(owner, by_text_new(NULL), g_hash_table_unref),
		.names = own(owner, profile_new(), profile_free),
	};
	for (int side = 0; side < SIDES; side++) {
		diff->sides[side].profile = own(owner, profile_new(), profile_free);
		diff->state->sides[side].runs = owned_array(owner, struct diff_run);
	}
	for (int measure = 0; measure < MEASURES; measure++)
		diff->rows[measure] = owned_array(owner, struct diff_row);
	if (options->waits && !options->idle)
		diff->state->waits = own(owner, wait_survey_new(), wait_survey_free);
	diff_read_renames(diff);
	if (options->leads_with_workload && !options->scope && !options->comm && !options->waits &&
	    !options->idle) {
		diff->options.scope = SCOPE_WORKLOAD;
		diff_note(
			diff,
			"Only the workload is compared; --scope system adds its neighbours and kernel threads.");
	}
	return diff;
}

void profile_diff_free(struct profile_diff *diff)
{
	if (diff)
		owner_free(diff->state->owner);
}

/* Notes a name for the message about a filter that leaves nothing, with whether it passed. */
static bool passes(GHashTable *seen, const char *name, bool (*test)(const char *, const char *),
		   const char *glob)
{
	void *passed;

	if (!glob)
		return true;
	if (!g_hash_table_lookup_extended(seen, name, NULL, &passed)) {
		passed = GINT_TO_POINTER(test(glob, name));
		g_hash_table_insert(seen, (void *)text_intern(name), passed);
	}
	return passed;
}

static bool is_kept(const struct profile_diff *diff, const struct stack *stack)
{
	const struct diff_options *options = &diff->options;

	if (stack_leaf(stack)->kernel ? options->user_only : options->kernel_only)
		return false;
	if (options->user_only && stack_is_lost(stack))
		return false;
	if (!passes(diff->state->comms, stack_process(stack), text_matches, options->comm))
		return false;
	if (scope_names_workload(options->scope))
		return scope_has_stack(options->scope, stack);
	return passes(diff->state->cgroups, stack->scope, scope_contains, options->scope);
}

static const struct frame *stable_frame(const struct profile_diff *diff, struct profile *pool,
					const struct frame *frame)
{
	g_autofree char *function = diff_function_name(diff, frame->function);
	g_autofree char *object = stable_object_name(frame->object);

	return profile_frame(pool, object, function, frame->kernel);
}

/* As profile_queue(). `stable` caches the pool's frame for each of the run's. */
static void pool_stack(const struct profile_diff *diff, struct profile *pool,
		       const struct stack *stack, const struct frame **stable, unsigned int *index)
{
	const struct frame *frames[STACK_MAX_DEPTH];
	struct stack copy = { NULL, stack->comm, stack->weight, stack->cpu_ns, frames };

	for (unsigned int i = stack->depth - MIN(stack->depth, STACK_MAX_DEPTH); i < stack->depth;
	     i++) {
		const struct frame *frame = stack->frames[i];

		if (diff->options.kernel_only && !frame->kernel)
			continue;
		if (!stable[frame->index])
			stable[frame->index] = stable_frame(diff, pool, frame);
		/* f calling f.part.0 is one frame; f calling itself stays two. */
		if (!copy.depth || frames[copy.depth - 1] != stable[frame->index] ||
		    stack->frames[i - 1] == frame)
			frames[copy.depth++] = stable[frame->index];
	}
	profile_queue(pool, &copy, index);
}

/* Without --idle: whether it is of the idle task, at rest or in an interrupt. */
static bool is_on_idle_cpu(const struct profile_diff *diff, const struct stack *stack)
{
	struct stack task = *stack;

	task.depth = 0;
	return !diff->options.idle && stack_is_idle(&task);
}

/* f and f.part.0 are one function here, and nothing tells how far their totals overlap. */
static GArray *pool_totals(const struct profile_diff *diff, struct profile *pool,
			   const struct profile *totals)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *pooled = owned_array(diff->state->owner, struct run_total);

	for_each(const struct stack *, stack, totals->stacks) {
		if (is_on_idle_cpu(diff, stack) || !is_kept(diff, stack))
			continue;

		const unsigned int frame = stable_frame(diff, pool, stack_leaf(stack))->index;
		const bool alone =
			g_hash_table_add(seen, g_strdup_printf("%u %s", frame, stack->comm));
		const struct run_total total = { frame, alone ? stack->weight : NAN,
						 alone ? stack->cpu_ns : NAN };

		g_array_append_val(pooled, total);
	}
	return pooled;
}

/* What a table lists of one thread name. */
struct command {
	double self;
	double largest_total;
	bool kept;
};

static struct command *command_of(const struct profile_diff *diff, GHashTable *commands,
				  const struct stack *stack)
{
	struct command *command = VALUE_OF(struct command, commands, stack->comm);

	command->kept |= !is_on_idle_cpu(diff, stack) && is_kept(diff, stack);
	return command;
}

/* perf sorts by Children, so no missing row has more than the least that is listed. */
static struct table_cut measure_cut(const struct profile_diff *diff, const struct profile *profile,
				    const struct profile *totals)
{
	g_autoptr(GHashTable) commands = by_text_new(g_free);
	const char *glob = diff->options.comm;
	struct table_cut cut = { .row_weight = profile->weight };

	for_each(const struct stack *, stack, profile->stacks) {
		if (streq(stack_leaf(stack)->function, FUNCTION_UNLISTED))
			cut.other_weight += stack->weight;
		else if (*stack->comm)
			command_of(diff, commands, stack)->self += stack->weight;
	}
	cut.exists = cut.other_weight > 0;
	/* With one row for each function, a total is either whole or missing. */
	if (!cut.exists || (glob && !strpbrk(glob, "*?[")))
		return (struct table_cut){ cut.exists };
	for_each(const struct stack *, stack, totals->stacks) {
		struct command *command = *stack->comm ? command_of(diff, commands, stack) : NULL;

		cut.row_weight = fmin(cut.row_weight, stack->weight);
		if (command)
			command->largest_total = fmax(command->largest_total, stack->weight);
	}

	g_autoptr(GList) all = g_hash_table_get_values(commands);

	for (const GList *item = all; item; item = item->next) {
		const struct command *command = item->data;

		cut.commands += command->kept;
		cut.other_weight -= fmax(command->largest_total - command->self, 0);
	}
	cut.other_weight = all ? fmax(cut.other_weight, 0) : 0;
	return cut;
}

/* Adds some stacks of a profile to a run, and to its side's pool. */
static void add_stacks(const struct profile_diff *diff, enum diff_side side, struct diff_run *run,
		       const struct profile *profile, const GPtrArray *stacks)
{
	g_autofree const struct frame **stable =
		NEW(const struct frame *, profile->frames->len + 1);
	struct profile *pool = diff->sides[side].profile;
	unsigned int next = run->stacks->len;

	g_array_set_size(run->stacks, next + stacks->len);
	for_each(const struct stack *, stack, stacks) {
		struct run_stack *entry = &g_array_index(run->stacks, struct run_stack, next++);

		*entry = (struct run_stack){ .weight = stack->weight, .cpu_ns = stack->cpu_ns };
		pool_stack(diff, pool, stack, stable, &entry->stack);
		run->weight += stack->weight;
		run->cpu_ns += stack->cpu_ns;
	}
	profile_flush(pool);
}

void diff_pool_interrupts(struct profile_diff *diff)
{
	for (enum diff_side side = 0; side < SIDES && !diff->state->lacks_interrupts; side++)
		for_each_value(struct diff_run, run, diff->state->sides[side].runs)
			add_stacks(diff, side, run, run->interrupts, run->interrupts->stacks);
}

static bool has_idle_task(const struct profile_diff *diff, const struct profile *profile)
{
	for_each(const struct stack *, stack, profile->stacks)
		if (is_on_idle_cpu(diff, stack))
			return true;
	return false;
}

/* `totals` may be NULL. */
static void add_run(struct profile_diff *diff, enum diff_side side, const struct profile *profile,
		    const struct profile *totals, double work)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_sized_new(profile->stacks->len);
	g_autofree const struct frame **held = NEW(const struct frame *, profile->frames->len + 1);
	struct side_state *state = &diff->state->sides[side];
	struct profile *pool = diff->sides[side].profile;
	struct diff_run run = {
		.stacks = owned_array(diff->state->owner, struct run_stack),
		.interrupts = own(diff->state->owner, profile_new(), profile_free),
		.cpu_ns = isnan(profile->cpu_ns) ? NAN : 0,
		.seconds = profile->seconds > 0 ? profile->seconds : NAN,
		.work = work,
	};

	for_each(const struct stack *, stack, profile->stacks) {
		if (!diff->options.idle && stack_is_idle(stack))
			continue;
		state->unfiltered += stack->weight;
		if (stack->weight <= 0)
			continue;
		if (!is_kept(diff, stack))
			state->lacks_whole |= streq(stack_leaf(stack)->function, FUNCTION_UNLISTED);
		else if (is_on_idle_cpu(diff, stack))
			pool_stack(diff, run.interrupts, stack, held, NULL);
		else
			g_ptr_array_add(kept, (void *)stack);
	}
	profile_flush(run.interrupts);
	add_stacks(diff, side, &run, profile, kept);
	if (profile->flat)
		diff->state->lacks_interrupts |=
			has_idle_task(diff, profile) || (totals && has_idle_task(diff, totals));
	/* A table's totals include the kernel's time, which --user would have to take out. */
	if (totals && !diff->options.user_only) {
		run.totals = pool_totals(diff, pool, totals);
		run.cut = measure_cut(diff, profile, totals);
		run.rounding = round(profile->weight * ROUNDING_PERCENT / 100);
	}
	diff->sides[side].lacks_totals |= profile->flat && !run.totals;
	g_array_append_val(state->runs, run);
	state->lost += profile->lost;
	if (profile->unit != WEIGHT_SAMPLES)
		pool->unit = WEIGHT_OTHER;
	pool->flat |= profile->flat;
	pool->user_only |= profile->user_only;
	pool->seconds = run.seconds + (diff->sides[side].runs++ ? pool->seconds : 0);
}

int profile_diff_add_with_totals(struct profile_diff *diff, enum diff_side side,
				 const struct profile *profile, const struct profile *totals)
{
	if (diff->options.waits)
		return fail(
			-EUSAGE,
			"--waits compares recorded runs; files of wait stacks compare without it");
	if (diff->options.op.result)
		return fail(-EUSAGE,
			    "a profile file has no result '%s'; import it, with the "
			    "benchmark's output, and select the run",
			    diff->options.op.result);
	add_run(diff, side, profile, totals, NAN);
	return 0;
}

int profile_diff_add(struct profile_diff *diff, enum diff_side side, const struct profile *profile)
{
	return profile_diff_add_with_totals(diff, side, profile, NULL);
}

static int fail_without_profile(struct store *store, const struct pick *pick)
{
	struct probe_status probe;

	TRY(probe_status_read(store, pick->run, PROFILE_PROBE_NAME, &probe));
	const char *reason = probe.method ? NULL : probe.reason;

	if (!reason && pick->run->status == RUN_RECORDING)
		reason = "it is still being recorded; try again shortly";
	return fail(-ENODATA, "run %" PRId64 " has no CPU profile%s%s", pick->run->id,
		    reason ? ": " : " in that selection", reason ?: "");
}

static int fail_without_work(struct store *store, const struct pick *pick, const char *result)
{
	scoped(pick_free) struct pick *whole = pick_whole_run(pick->run);
	g_autoptr(GPtrArray) names = strings_new();
	g_autoptr(GPtrArray) scores = NULL;

	TRY(scores_read(store, whole, SCORES_BY_PHASE_NAME, &scores));
	for_each(const struct score *, score, scores)
		strings_add_sorted(
			names, text_phrase("%s (in %s)", score->result.name, score->phase->name));
	return fail(-ENODATA,
		    "run %" PRId64 " has no result '%s' above 0 in that selection; it has: %s",
		    pick->run->id, result, names->len ? listed(names, 20) : "no results");
}

/* The units of work that were done in the time that a profile covers. */
static int find_work(struct profile_diff *diff, struct store *store, const struct pick *pick,
		     double seconds, double *work)
{
	const struct op op = diff->options.op;
	double rate;

	TRY(ops_per_second(store, pick, op, &diff->state->op, &rate));
	if (!(rate > 0))
		return fail_without_work(store, pick, op.result);
	*work = rate * (seconds > 0 ? seconds : pick_seconds(pick));
	if (!(*work > 0))
		return fail(-EINVAL, "run %" PRId64 " has no length, which --per needs",
			    pick->run->id);
	return 0;
}

struct pick_source {
	struct store *store;
	const GPtrArray *picks;
	struct diff_options options;
	const struct wait_survey *survey;
};

struct loaded_pick {
	struct profile *profile;
	struct profile *totals;
	enum profile_origin origin;
};

/* Returns 1, or 0 if it has no profile. */
static int load_pick(const void *context, unsigned int index, void *result)
{
	const struct pick_source *source = context;
	const struct pick *pick = source->picks->pdata[index];
	struct loaded_pick *loaded = result;
	const int found = source->options.waits
				  ? profile_load_waits(source->store, pick, source->options.idle,
						       source->survey, &loaded->profile)
				  : store_profile_load(source->store, pick, &loaded->profile);

	if (found <= 0)
		return found;

	const int origin = profile_fold_own_work(source->store, pick->run, loaded->profile);

	TRY(origin);
	loaded->origin = origin;
	if (loaded->profile->flat)
		TRY(store_profile_load_children(source->store, pick, &loaded->totals));
	return 1;
}

static void clear_pick(void *result)
{
	struct loaded_pick *loaded = result;

	profile_free(loaded->profile);
	profile_free(loaded->totals);
}

static unsigned int loading_threads(const struct pick_source *source)
{
	/* Loading waits changes their survey. */
	if (source->survey)
		return 1;
	for_each(const struct pick *, pick, source->picks)
		if (pick_seconds(pick) > PROFILE_LONG_SECONDS)
			return 1;
	return ahead_threads();
}

/* Takes the next of `loads`. -ENODATA if the run lacks a profile, or the op's result. */
static int add_pick(struct profile_diff *diff, enum diff_side side, struct store *store,
		    const struct pick *pick, struct ahead *loads)
{
	void *result;
	const int found = ahead_next(loads, &result);
	const struct loaded_pick *loaded = result;
	double work = NAN;

	TRY(found);
	if (!found && diff->options.waits)
		return fail(
			-ENODATA,
			"run %" PRId64
			" has no stacks of waits in that selection: they need root, a workload and a CPU profile",
			pick->run->id);
	if (!found)
		return fail_without_profile(store, pick);
	if (diff->options.op.result)
		TRY(find_work(diff, store, pick, loaded->profile->seconds, &work));
	diff->state->sides[side].has_origin[loaded->origin] = true;
	add_run(diff, side, loaded->profile, loaded->totals, work);
	return 0;
}

static void note_runs(struct profile_diff *diff, enum diff_side side, const GPtrArray *ids,
		      const char *what)
{
	if (ids->len)
		diff_note(diff, "In %c, %s: run %s.", side_letter(side), what, listed(ids, 10));
}

static void note_part(struct profile_diff *diff, enum diff_side side, const GPtrArray *picks)
{
	for_each(const struct pick *, pick, picks) {
		if (pick_is_whole(pick))
			continue;
		diff_note(diff, "%c is only part of %s. Of run %" PRId64 " it has %s.",
			  side_letter(side), picks->len > 1 ? "its runs" : "a run", pick->run->id,
			  pick_part(pick));
		return;
	}
}

int profile_diff_survey(struct profile_diff *diff, enum diff_side side, struct store *store,
			const GPtrArray *picks)
{
	if (diff->state->waits)
		TRY(wait_survey_add(diff->state->waits, side, store, picks));
	for_each(const struct pick *, pick, picks)
		if (diff->options.op.result)
			TRY(op_survey(store, pick, diff->options.op, &diff->state->op));
	return 0;
}

/* Both sides have been surveyed before the first is added. */
static void drop_unfit_op(struct profile_diff *diff)
{
	const char *obstacle =
		diff->options.op.result ? op_obstacle(diff->options.op, &diff->state->op) : NULL;

	if (!obstacle)
		return;
	diff_note(diff, "%s.", obstacle);
	diff->options.op.result = NULL;
}

int profile_diff_add_picks(struct profile_diff *diff, enum diff_side side, struct store *store,
			   const GPtrArray *picks)
{
	g_autoptr(GPtrArray) lacking = strings_new();
	g_autoptr(GPtrArray) unfinished = strings_new();

	TRY(profile_diff_survey(diff, side, store, picks));
	drop_unfit_op(diff);

	const struct pick_source source = { store, picks, diff->options, diff->state->waits };
	scoped(ahead_free) struct ahead *loads =
		ahead_start((struct ahead_job){ picks->len, sizeof(struct loaded_pick), load_pick,
						clear_pick, &source },
			    loading_threads(&source));

	for_each(const struct pick *, pick, picks) {
		const int result = add_pick(diff, side, store, pick, loads);
		const enum run_status status = pick->run->status;

		if (result < 0 && (result != -ENODATA || lacking->len + 1 == picks->len))
			return result;
		if (result < 0 || status == RUN_FAILED || status == RUN_INTERRUPTED)
			strings_add(result < 0 ? lacking : unfinished, "%" PRId64, pick->run->id);
	}
	if (lacking->len && stats_test_is_paired(diff->options.test)) {
		diff->options.test = TEST_WELCH;
		diff_note(diff, "The runs are not paired, as some lack a profile or the result.");
	}
	note_part(diff, side, picks);
	note_runs(diff, side, lacking,
		  diff->options.op.result ? "left out for lack of a profile or of the result"
					  : "left out for lack of a profile");
	note_runs(diff, side, unfinished, "counted although it failed or was interrupted");
	return 0;
}
