// SPDX-License-Identifier: GPL-2.0-or-later
/* What a mismatch means: the figures that it discredits, and how to say so. */
#include "analyse/recipe.h"
#include "analyse/run/audit.h"
#include "analyse/run/audit_checks.h"
#include "analyse/run/marks.h"
#include "base/lists.h"
#include "store/scope.h"

struct doubt {
	char **globs;
	bool in_cgroups;
	bool limits_in_direct;
};

static bool matches_any(const char *name, char **globs)
{
	for (char **glob = globs; *glob; glob++)
		if (text_matches(*glob, name))
			return true;
	return false;
}

static bool is_doubted(const char *name, const struct doubt *doubt)
{
	const struct figure *figure = figure_find(name);

	if (matches_any(name, doubt->globs))
		return true;
	if (!figure || !figure->recipe)
		return false;
	if (figure->parsed->over && is_doubted(figure->parsed->over, doubt))
		return true;
	for_each_value(const struct recipe_sum, sum, figure->parsed->sums) {
		if (!recipe_sum_holds(sum, doubt->in_cgroups, doubt->limits_in_direct))
			continue;
		for_each_value(const struct recipe_term, term, sum->terms)
			if (!term->only_zero && is_doubted(term->name, doubt))
				return true;
		/* A recording has the system's counters, so what stands in for them is not used. */
		if (!doubt->in_cgroups && sum->where != RECIPE_WITH_LIMITS)
			break;
	}
	return false;
}

const struct mismatch *audit_doubt(const struct audit *audit, const char *figure, const char *scope)
{
	const bool in_cgroups = scope && !streq(scope, SCOPE_SYSTEM);

	if (!audit)
		return NULL;
	for_each_value(const struct mismatch, mismatch, audit->mismatches) {
		g_auto(GStrv) globs = g_strsplit(mismatch->check->doubted, " ", -1);

		if ((!in_cgroups || streq(mismatch->scope, SCOPE_SYSTEM) ||
		     scope_contains(scope, mismatch->scope)) &&
		    is_doubted(figure,
			       &(struct doubt){ globs, in_cgroups, mismatch->limits_in_direct }))
			return mismatch;
	}
	return NULL;
}

const char *mismatch_place(const struct mismatch *mismatch)
{
	g_autofree char *first = phase_title(mismatch->run, mismatch->first, 1);
	g_autofree char *last = phase_title(mismatch->run, mismatch->last, 1);
	const char *phases = mismatch->first == mismatch->last
				     ? text_phrase("phase %s", first)
				     : text_phrase("phases %s to %s", first, last);

	return text_both(phases, " of ",
			 scope_cgroup_path(mismatch->scope)
				 ?: mismatch->check->in_cgroups ? "the system"
								: NULL);
}

const char *mismatch_particulars(const struct mismatch *mismatch)
{
	const struct audit_check *check = mismatch->check;
	struct formatted (*format)(double) = streq(mismatch->unit, "ns") ? format_ns : format_count;

	return text_phrase("in %s, the probe %s has %s %s, against %s %s", mismatch_place(mismatch),
			   mismatch->probe, format(mismatch->probed).text, check->probed.what,
			   format(mismatch->counted).text, check->counted.what);
}

const char *mismatch_advice(const struct mismatch *mismatch)
{
	g_auto(GStrv) globs = g_strsplit(mismatch->check->doubted, " ", -1);
	const struct doubt doubt = { globs, .limits_in_direct = mismatch->limits_in_direct };
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (char **glob = globs; *glob; glob++)
		g_ptr_array_add(names, *glob);
	for_each(const struct figure *, figure, figures_all())
		if (figure->description && !figure->member && !matches_any(figure->name, globs) &&
		    is_doubted(figure->name, &doubt))
			g_ptr_array_add(names, (void *)figure->name);
	return text_phrase("It hooks %s%s. Don't trust %s", mismatch->hooks,
			   mismatch->limits ? text_phrase(" (%s)", mismatch->limits) : "",
			   joined(names, ", "));
}
