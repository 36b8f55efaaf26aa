// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a figure compares across some runs, and if not why, and which figures do. */
#include "analyse/compare/steps.h"

enum {
	VALUES_LISTED = 3
};

const char *const doubt_names[DOUBTS] = { NULL, "unchecked", "meaning", "imprecise", "mismatch" };

/* A figure in the runs that measured it. */
struct subject {
	const struct comparison *comparison;
	const struct quantity *quantity;
	GPtrArray *trials;
	bool all_zero;
};

/* Of the baseline and one variant, or with ALL_SIDES of all. Release its `trials`. */
static struct subject subject_of(const struct comparison *comparison,
				 const struct compare_group *group, unsigned int side,
				 const struct quantity *quantity)
{
	struct subject subject = { comparison, quantity, g_ptr_array_new(), true };

	for (unsigned int each = 0; each < group->cells->len; each++) {
		const GPtrArray *cell = group->cells->pdata[each];

		if (each && side != ALL_SIDES && each != side)
			continue;
		for_each(struct trial *, trial, cell) {
			if (!trial_measured(trial, quantity))
				continue;
			g_ptr_array_add(subject.trials, trial);
			subject.all_zero &= !(fabs(trial_value(trial, quantity)) > 0);
		}
	}
	return subject;
}

/* "patched" if these are all the subject's runs of that side, else "runs 4-5". */
static const char *describe_holders(const struct subject *subject, const GPtrArray *holders)
{
	const unsigned int side = ((const struct trial *)holders->pdata[0])->side;
	unsigned int held = 0, all = 0;

	for_each(const struct trial *, trial, holders)
		held += trial->side == side;
	for_each(const struct trial *, trial, subject->trials)
		all += trial->side == side;
	return held == all && held == holders->len ? comparison_side_name(subject->comparison, side)
						   : trials_describe(holders);
}

static enum reliance reliance_of(const struct subject *subject, const struct trial *trial,
				 enum aspect aspect)
{
	if (!trial->meanings->of[aspect].applies)
		return RELIES_NOT;
	return dependencies_rely(trial_basis(trial, subject->quantity).dependencies, aspect);
}

/* The aspect's value in a run, if that is known and bears on the figure; else NULL. */
static const char *value_in(const struct subject *subject, const struct trial *trial,
			    enum aspect aspect)
{
	return reliance_of(subject, trial, aspect) == RELIES_FULLY
		       ? trial->meanings->of[aspect].value
		       : NULL;
}

/* "pgfault counts retries too in old, but each fault once in new"; NULL if the runs agree. */
static const char *describe_difference(const struct subject *subject, enum aspect aspect)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	g_autoptr(GPtrArray) parts = strings_new();
	bool matters = false;

	for_each(const struct trial *, trial, subject->trials) {
		const char *value = value_in(subject, trial, aspect);

		if (value && !g_ptr_array_find(values, value, NULL))
			g_ptr_array_add(values, (void *)value);
		matters |= value && !trial->meanings->of[aspect].idle;
	}
	if (values->len < 2 || !matters)
		return NULL;
	for_each(const char *, value, values) {
		g_autoptr(GPtrArray) holders = g_ptr_array_new();

		for_each(struct trial *, trial, subject->trials)
			if (value_in(subject, trial, aspect) == value)
				g_ptr_array_add(holders, trial);
		strings_add(parts, "%s%s in %s", parts->len + 1 == values->len ? "but " : "", value,
			    describe_holders(subject, holders));
	}
	return text_phrase("%s %s", aspect_words[aspect].lead, listed(parts, VALUES_LISTED));
}

static bool kernels_differ(const struct subject *subject)
{
	for (unsigned int sign = 0; sign < KERNEL_SIGNS; sign++) {
		const char *seen = NULL;

		for_each(const struct trial *, trial, subject->trials) {
			const char *own = trial->meanings->kernel[sign];

			if (seen && own && seen != own)
				return true;
			seen = seen ?: own;
		}
	}
	return false;
}

static const char *describe_unchecked(const struct subject *subject)
{
	g_autoptr(GPtrArray) topics = g_ptr_array_new();

	if (subject->all_zero || !kernels_differ(subject))
		return NULL;
	for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
		bool unknown = false;

		for_each(const struct trial *, trial, subject->trials)
			unknown |= !trial->meanings->of[aspect].value &&
				   reliance_of(subject, trial, aspect);
		if (unknown)
			g_ptr_array_add(topics, (void *)aspect_words[aspect].topic);
	}
	return topics->len ? text_phrase("the kernels differ, and not every run tells %s",
					 joined(topics, ", or "))
			   : NULL;
}

static const char *describe_mismatch(const struct subject *subject)
{
	g_autoptr(GPtrArray) holders = g_ptr_array_new();
	const char *probe = NULL;

	for_each(struct trial *, trial, subject->trials) {
		const char *own = trial_basis(trial, subject->quantity).doubted_probe;

		probe = probe ?: own;
		if (own && own == probe)
			g_ptr_array_add(holders, trial);
	}
	return probe ? text_phrase("the probe %s disagrees with the kernel's counters in %s", probe,
				   trials_describe(holders))
		     : NULL;
}

/* Whether an estimate is vague depends on its size, so the other runs can't stand for the side. */
static const char *describe_vagueness(const struct subject *subject)
{
	g_autoptr(GPtrArray) holders = g_ptr_array_new();

	for_each(struct trial *, trial, subject->trials)
		if (trial_basis(trial, subject->quantity).vague)
			g_ptr_array_add(holders, trial);
	return holders->len ? text_phrase("the estimate is too rough to use in %s (--budget off "
					  "records it exactly)",
					  trials_describe(holders))
			    : NULL;
}

static void add_reason(struct doubt *doubt, enum doubt_kind kind, const char *text)
{
	if (!text)
		return;
	doubt->kind = MAX(doubt->kind, kind);
	doubt->text = text_both(doubt->text, "; ", text);
}

/* `stand_ins`, unless it is NULL, gets the names of figures that may compare in its place. */
static struct doubt judge(const struct subject *subject, GPtrArray *stand_ins)
{
	dependencies all = 0;
	struct doubt doubt = {};

	for_each(const struct trial *, trial, subject->trials)
		all |= trial_basis(trial, subject->quantity).dependencies;
	add_reason(&doubt, DOUBT_MISMATCH, describe_mismatch(subject));
	for (enum aspect aspect = 0; aspect < ASPECTS && !subject->all_zero; aspect++) {
		const char *difference = dependencies_rely(all, aspect)
						 ? describe_difference(subject, aspect)
						 : NULL;

		add_reason(&doubt, DOUBT_MEANING, difference);
		if (difference && stand_ins && aspect == ASPECT_PAGE_SIZE)
			g_ptr_array_add(stand_ins, (void *)subject->quantity->name);
		if (difference && stand_ins)
			dependencies_add_stand_ins(all, aspect, stand_ins);
	}
	add_reason(&doubt, DOUBT_IMPRECISE, describe_vagueness(subject));
	if (!doubt.kind)
		add_reason(&doubt, DOUBT_UNCHECKED, describe_unchecked(subject));
	return doubt;
}

static struct doubt doubt_of(const struct comparison *comparison, const struct compare_group *group,
			     unsigned int side, const struct quantity *quantity,
			     GPtrArray *stand_ins)
{
	const struct subject subject = subject_of(comparison, group, side, quantity);
	const struct doubt doubt = judge(&subject, stand_ins);

	g_ptr_array_unref(subject.trials);
	return doubt;
}

struct doubt compare_doubt(const struct comparison *comparison, const struct compare_group *group,
			   const char *figure)
{
	const struct quantity *quantity = g_hash_table_lookup(comparison->figures, figure);

	return quantity ? doubt_of(comparison, group, ALL_SIDES, quantity, NULL) : (struct doubt){};
}

/* The figure of that name, if both sides of the row have it and it compares; else NULL. */
static const struct quantity *comparable(const struct comparison *comparison,
					 const struct compare_row *row, const char *name)
{
	const struct compare_row other = { row->group,
					   g_hash_table_lookup(comparison->figures, name) };

	if (!other.quantity || !compare_measured(&other, 0) || !compare_measured(&other, row->side))
		return NULL;
	return doubt_withholds(doubt_of(comparison, row->group, row->side, other.quantity, NULL))
		       ? NULL
		       : other.quantity;
}

void compare_doubt_row(struct comparison *comparison, struct compare_row *row)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	row->doubt = doubt_of(comparison, row->group, row->side, row->quantity,
			      comparison->options.split ? NULL : names);
	for_each(const char *, name, names) {
		const struct quantity *offer =
			comparable(comparison, row, name)
				?: comparable(comparison, row, text_phrase("%s" IN_BYTES, name));

		row->instead = row->instead ?: owned_list(comparison->owner);
		if (offer && !g_ptr_array_find(row->instead, offer, NULL))
			g_ptr_array_add(row->instead, (void *)offer);
	}
}
