// SPDX-License-Identifier: GPL-2.0-or-later
/* From the flags of `run` to a checked experiment. */
#include "runner/experiment/experiment.h"

#include <unistd.h>

#include "analyse/selector.h"
#include "base/lists.h"
#include "runner/experiment/placeholders.h"

enum {
	FAILURES_MAX = 2,
	ID_DIGITS = 12,
};

static bool has_own_limit(const struct experiment_options *options, const char *prefix)
{
	for_each(const struct factor *, factor, options->factors)
		if (factor->is_set && factor->setting.kind == SET_OWN_LIMIT &&
		    g_str_has_prefix(factor->setting.path, prefix))
			return true;
	return false;
}

bool experiment_changes_machine(const struct experiment *experiment)
{
	const struct experiment_options *options = experiment->options;

	for_each(const struct factor *, factor, options->factors)
		if (factor->is_set)
			return true;
	return options->copies || options->drops_caches;
}

int experiment_copying(const struct experiment *experiment, const struct cell *cell,
		       struct copying *copying)
{
	const struct experiment_options *options = experiment->options;
	g_autofree char *copies = placeholders_fill(options->copies ?: "1", cell->values);
	g_autofree char *cgroups = placeholders_fill(options->cgroups ?: "each", cell->values);
	uint64_t count = 0;

	if (parse_u64(copies, &count) < 0 || count < 1 || count > COPIES_MAX)
		return fail(-EUSAGE, "--copies: '%s' is not a number from 1 to %d", copies,
			    COPIES_MAX);
	if (!streq(cgroups, "each") && !streq(cgroups, "one"))
		return fail(-EUSAGE, "--cgroups: '%s' is not one of: each, one", cgroups);
	*copying = (struct copying){ (unsigned int)count };
	if (options->copies || has_own_limit(options, ""))
		copying->cgroups = streq(cgroups, "each") ? copying->copies : 1;
	return 0;
}

static int check_flags(const struct experiment *experiment)
{
	const struct experiment_options *options = experiment->options;

	if (options->repeat && experiment->is_planned)
		return fail(-EUSAGE, "--repeat is for a plain run; an experiment takes --rounds");
	if (options->rounds > ROUNDS_MAX)
		return fail(-EUSAGE, "--rounds: the most is %d", ROUNDS_MAX);
	if (options->until_pct && !experiment->design.sides)
		return fail(-EUSAGE,
			    "--until needs sides to compare: add --vary or --set with two values");
	if (options->until_metric && !options->until_pct)
		return fail(-EUSAGE, "--until-metric goes with --until PCT");
	if (options->cgroups && !options->copies)
		return fail(-EUSAGE, "--cgroups goes with --copies N");
	return 0;
}

static int check_cell(const struct experiment *experiment, const struct cell *cell)
{
	const GPtrArray *given = experiment->options->benchmark.tags;
	g_autoptr(GPtrArray) tags = pairs_new();
	g_autoptr(GPtrArray) variables = pairs_new();
	g_autofree char *script = NULL;
	struct copying copying;

	TRY(placeholders_fill_script(experiment->options->setup ?: "", cell->values, variables,
				     &script));
	pairs_add_all(tags, cell->values);
	if (experiment->is_planned)
		TRY(tags_set(tags, TAG_ROUND, "1"));
	for_each(const struct pair *, tag, given) {
		if (pairs_get(tags, tag->key))
			return fail(-EUSAGE, "--tag: the experiment sets the tag '%s' itself",
				    tag->key);
		TRY(tags_set(tags, tag->key, tag->value));
	}
	return experiment_copying(experiment, cell, &copying);
}

static bool is_used(const struct experiment_options *options, const char *key)
{
	for (char *const *word = options->benchmark.command; *word; word++)
		if (placeholders_have(*word, key))
			return true;
	return placeholders_have(options->setup, key) || placeholders_have(options->copies, key) ||
	       placeholders_have(options->cgroups, key);
}

static void warn_of_pitfalls(const struct experiment_options *options)
{
	for_each(const struct factor *, factor, options->factors)
		if (!factor->is_set && factor->values->len > 1 && !streq(factor->key, KEY_KERNEL) &&
		    !is_used(options, factor->key))
			log_warn(
				"neither the command nor --setup has {%s}, so its values all run the same",
				factor->key);
	for_each(const struct factor *, factor, options->factors)
		if (factor->is_set && factor->setting.kind == SET_FILE && !options->setup &&
		    access(factor->setting.path, F_OK) < 0)
			log_warn("this machine has no %s", factor->setting.path);
	if (has_own_limit(options, "memory.") && !options->drops_caches)
		log_warn(
			"files that are cached already, as by the run before, don't count against a new cgroup's limit; --drop-caches prevents that");
}

static void hash_text(GChecksum *sum, const char *text)
{
	g_checksum_update(sum, (const unsigned char *)(text ?: ""), (gssize)strlen(text ?: "") + 1);
}

static void hash_list(GChecksum *sum, const GPtrArray *texts)
{
	hash_text(sum, format_text("%u", texts ? texts->len : 0).text);
	for_each(const char *, text, texts)
		hash_text(sum, text);
}

/* Of all that decides what a run does. Rounds may be added, and --until changed, on the way. */
static const char *hash_plan(const struct experiment_options *options)
{
	const struct execution_plan *benchmark = &options->benchmark;
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	hash_text(sum, text_phrase("%d %u %" PRIu64, options->drops_caches, options->warmups,
				   benchmark->duration_ns));
	hash_text(sum, benchmark->name);
	hash_text(sum, benchmark->first_phase);
	hash_text(sum, benchmark->tags ? text_keep(pairs_join(benchmark->tags)) : NULL);
	hash_text(sum, options->setup);
	hash_text(sum, options->copies);
	hash_text(sum, options->cgroups);
	hash_list(sum, benchmark->workload);
	hash_list(sum, benchmark->result_patterns);
	hash_list(sum, benchmark->result_units);
	hash_list(sum, benchmark->mark_patterns);
	for_each(const struct factor *, factor, options->factors) {
		hash_text(sum, factor->is_set ? "set" : "vary");
		hash_text(sum, factor->key);
		hash_list(sum, factor->values);
	}
	for (char *const *word = benchmark->command; *word; word++)
		hash_text(sum, *word);
	return text_intern(g_checksum_get_string(sum));
}

static void make_placement(struct experiment *experiment)
{
	const struct experiment_options *options = experiment->options;
	const struct cell *first = experiment->design.cells->pdata[0];
	const uint64_t id = (uint64_t)g_random_int() << 32 | g_random_int();

	experiment->placement = (struct placement){
		text_phrase("%0*" PRIx64, ID_DIGITS, id >> (64 - 4 * ID_DIGITS)),
		hash_plan(options),
		g_random_int(),
		.stops_early = options->until_pct > 0,
		.baselines = first->values,
	};
}

int experiment_init(struct experiment *experiment, const struct experiment_options *options)
{
	*experiment = (struct experiment){
		options,
		.is_planned = options->factors || options->rounds || options->resumes,
		.steps = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	TRY(design_make(options->factors, &experiment->design));
	TRY(check_flags(experiment));
	for_each(const struct cell *, cell, experiment->design.cells)
		TRY(check_cell(experiment, cell));
	warn_of_pitfalls(options);

	const unsigned int usual = options->until_pct	      ? ROUNDS_UNTIL_DEFAULT
				   : experiment->design.sides ? ROUNDS_DEFAULT
							      : 1;

	experiment->rounds = options->rounds ?: options->repeat ?: usual;
	experiment->cells = NEW(struct cell_state, experiment->design.cells->len);
	experiment->has_stopped = NEW(bool, experiment->design.groups);
	make_placement(experiment);
	return 0;
}

void experiment_clear(struct experiment *experiment)
{
	design_clear(&experiment->design);
	g_clear_pointer(&experiment->steps, g_hash_table_unref);
	g_free(experiment->cells);
	g_free(experiment->has_stopped);
}

struct step *experiment_step(struct experiment *experiment, unsigned int round,
			     const struct cell *cell)
{
	return VALUE_OF(struct step, experiment->steps,
			GSIZE_TO_POINTER((size_t)round * CELLS_MAX + cell->index));
}

bool step_is_closed(const struct step *step)
{
	return step->is_done || step->failures >= FAILURES_MAX ||
	       crashes_are_too_many(&step->crashes);
}

struct compare_options experiment_compare_options(const struct experiment *experiment)
{
	const struct design *design = &experiment->design;
	const char *group = NULL;

	for_each(const struct factor *, factor, design->factors)
		if (factor != design->sides && factor->values->len > 1)
			group = text_both(group, ",", factor->key);
	return (struct compare_options){ .by = design->sides->key, .group = group };
}

const char *experiment_selector(const struct experiment *experiment)
{
	return text_phrase(PROPERTY_EXPERIMENT "=%s", experiment->placement.experiment);
}

int experiment_begins_runs(const struct experiment *experiment, struct store *store, bool *begins)
{
	g_autoptr(GPtrArray) picks = NULL;

	*begins = false;
	TRY(selector_resolve(store, experiment_selector(experiment), &picks));
	for_each(const struct pick *, pick, picks)
		*begins |= !streq(pick->run->name, ((struct pick *)picks->pdata[0])->run->name);
	return 0;
}
