// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/recipe.h"

#include "base/lists.h"
#include "base/units.h"

static struct recipe_sum *start_sum(struct recipe *recipe)
{
	const struct recipe_sum sum = { ARRAY_OF(struct recipe_term) };

	g_array_append_val(recipe->sums, sum);
	return &g_array_index(recipe->sums, struct recipe_sum, recipe->sums->len - 1);
}

static void add_term(struct recipe *recipe, struct recipe_sum *sum, const char *word)
{
	const bool optional = *word == '?';
	const bool minus = word[optional] == '-';
	const bool only_zero = word[optional] == '!';
	const struct recipe_term term = { text_intern(word + optional + minus + only_zero),
					  optional, minus ? -1 : 1, only_zero };
	const char *dot = strrchr(term.name, '.') ?: term.name;

	g_array_append_val(sum->terms, term);
	recipe->histogram = text_phrase("%.*s", (int)(dot - term.name), term.name);
}

const struct recipe *recipe_parse(const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	struct recipe *recipe = NEW(struct recipe, 1);
	uint64_t percent;

	recipe->sums = ARRAY_OF(struct recipe_sum);

	struct recipe_sum *sum = start_sum(recipe);

	for (char **word = words; *word; word++) {
		if (streq(*word, "|")) {
			sum = start_sum(recipe);
		} else if (streq(*word, "cgroups:")) {
			sum->where = RECIPE_CGROUPS;
		} else if (streq(*word, "with_limits:")) {
			sum->where = RECIPE_WITH_LIMITS;
		} else if (streq(*word, "without_limits:")) {
			sum->where = RECIPE_WITHOUT_LIMITS;
		} else if (streq(*word, "least")) {
			recipe->is_least = true;
		} else if ((streq(*word, "/") || streq(*word, ":")) && word[1]) {
			recipe->scale = **word == '/' ? 100 : 1;
			recipe->over = text_intern(*++word);
		} else if (**word == 'p' && g_ascii_isdigit((*word)[1]) &&
			   parse_u64(*word + 1, &percent) == 0) {
			recipe->percentile = (double)percent / 100;
		} else {
			add_term(recipe, sum, *word);
		}
	}
	return recipe;
}

bool recipe_sum_holds(const struct recipe_sum *sum, bool in_cgroup, bool limits_in_direct)
{
	const enum recipe_where system =
		limits_in_direct ? RECIPE_WITH_LIMITS : RECIPE_WITHOUT_LIMITS;

	return sum->where == RECIPE_ANYWHERE || sum->where == (in_cgroup ? RECIPE_CGROUPS : system);
}
