// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/split_figures.h"

#include "base/lists.h"

static const struct {
	bool in_natural_order;
	const char *examples;
	const char *note;
} kinds[SPLIT_KINDS] = {
	[SPLIT_CGROUP] = { .examples = "stalls, lock waits, faults and what memory.stat has",
			   .note = "A cgroup's figures include those below it, so don't add up the rows. A dash is a cgroup that wasn't there, or lacks the figure." },
	[SPLIT_NODE] = { true, "lru_lock, kswapd, MGLRU and what a node's vmstat has" },
	[SPLIT_COMM] = { false, "stalls, compaction and workload.*",
			 "Those named workload.* are the workload's alone." },
	[SPLIT_CALLER] = { false, "the waits for locks",
			   "Where waits are very frequent, their callers are estimated from a sample." },
	[SPLIT_SIZE] = { true, "mthp.*" },
};

static void figure_free(struct split_figure *figure)
{
	g_ptr_array_unref(figure->parts);
	g_hash_table_unref(figure->sizes);
	g_free(figure);
}

GPtrArray *split_figures_new(void)
{
	return list_owning(figure_free);
}

static struct split_figure *need_figure(GPtrArray *figures, const char *name)
{
	for_each(struct split_figure *, figure, figures)
		if (streq(figure->name, name))
			return figure;

	struct split_figure *figure = NEW(struct split_figure, 1);

	*figure = (struct split_figure){ text_intern(name), g_ptr_array_new(),
					 .sizes = by_text_new(g_free) };
	g_ptr_array_add(figures, figure);
	return figure;
}

static void add_part(struct split_figure *figure, const struct split *split, const char *part)
{
	const struct measure measure = split_measure(split, figure->name, part);

	if (!(fabs(measure.value) > 0) && !measure_is_vague(&measure))
		return;
	if (!g_hash_table_contains(figure->sizes, part))
		g_ptr_array_add(figure->parts, (void *)part);
	*VALUE_OF(double, figure->sizes, part) += fmax(0, fabs(measure.value));
}

static void add_figure(GPtrArray *figures, const struct split *split,
		       const struct split_options *options, const char *name)
{
	struct split_figure *figure = need_figure(figures, name);

	for_each(const char *, part, split_parts(split))
		add_part(figure, split, part);
	if (options->kind != SPLIT_CGROUP)
		add_part(figure, split, text_intern(SPLIT_REST));
}

void split_figures_add(GPtrArray *figures, const struct split *split,
		       const struct split_options *options)
{
	if (!options->metrics) {
		for_each(const struct figure *, figure, figures_in(LIST_SPLIT))
			add_figure(figures, split, options, figure->name);
		return;
	}

	g_autoptr(GPtrArray) names = split_offered_names(split);

	for_each(const char *, name, names)
		if (text_matches_any(options->metrics, name))
			add_figure(figures, split, options, name);
}

/* Without sizes, the order is natural. */
static int in_order(const void *left, const void *right, void *sizes)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	const int order =
		sizes ? order_of(*VALUE_OF(double, sizes, b), *VALUE_OF(double, sizes, a)) : 0;

	return order ?: text_compare_natural(a, b);
}

int split_figures_finish(GPtrArray *figures, const struct split_options *options)
{
	for (unsigned int i = figures->len; i-- > 0;) {
		struct split_figure *figure = figures->pdata[i];
		GPtrArray *parts = figure->parts;
		const bool has_rest = g_ptr_array_remove(parts, (void *)text_intern(SPLIT_REST));

		g_ptr_array_sort_with_data(parts, in_order, figure->sizes);
		figure->left_out = parts->len - MIN(parts->len, SPLIT_MOST_PARTS);
		g_ptr_array_set_size(parts, (int)(parts->len - figure->left_out));
		if (kinds[options->kind].in_natural_order)
			g_ptr_array_sort_with_data(parts, in_order, NULL);
		if (has_rest)
			g_ptr_array_add(parts, SPLIT_REST);
		if (!parts->len)
			g_ptr_array_remove_index(figures, i);
	}
	if (figures->len)
		return 0;
	return fail(-ENOENT,
		    "--split %s: %s zero here, or not recorded by %s%s. That is done for %s; "
		    "--metric GLOB chooses among them",
		    split_kind_names[options->kind],
		    options->metrics ? "what --metric matches is" : "the usual figures are",
		    split_kind_names[options->kind],
		    options->scope ? text_phrase(" in '%s'", options->scope) : "",
		    kinds[options->kind].examples);
}

const char *split_figures_describe(const GPtrArray *figures, const struct split_options *options)
{
	const char *text = text_both("Parts that are zero throughout are left out.", " ",
				     kinds[options->kind].note);
	bool has_other = false, has_rest = false;
	unsigned int left_out = 0;

	for_each(const struct split_figure *, figure, figures) {
		has_other |= g_hash_table_contains(figure->sizes, OTHER_LABEL);
		has_rest |= g_hash_table_contains(figure->sizes, SPLIT_REST);
		left_out += figure->left_out;
	}
	if (has_other)
		text = text_both(
			text, " ",
			OTHER_LABEL
			" is what the recorder gave no name of its own, and may hold more of a named part.");
	if (has_rest)
		text = text_both(text, " ", SPLIT_REST " is the whole less its parts.");
	if (left_out)
		text = text_phrase(
			"%s Only the %d largest parts of a figure are taken; --scope narrows cgroups.",
			text, SPLIT_MOST_PARTS);
	return text;
}
