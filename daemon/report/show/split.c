// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures of --split, with the phases side by side. */
#include "analyse/run/split_figures.h"
#include "base/lists.h"
#include "report/show/page.h"

enum {
	PHASES_ACROSS = 3,
	PHASE_WIDTH = 9,
	PHASE_COLUMNS_WIDTH = 18, /* of a value and its share */
};

/* Some phases of the page, and a `struct split` for each of all. */
struct columns {
	const GPtrArray *splits;
	unsigned int first;
	unsigned int end;
};

static void put_part(struct page *page, struct table *table, const struct columns *columns,
		     const char *figure, const char *part)
{
	const unsigned int width =
		page->document.width - 2 - PHASE_COLUMNS_WIDTH * (columns->end - columns->first);

	table_text(table, show_fit(page, split_part_title(page->options->split.kind, part), width));
	for (unsigned int i = columns->first; i < columns->end; i++) {
		const struct measure measure =
			split_measure(columns->splits->pdata[i], figure, part);
		const struct measure whole = split_measure(columns->splits->pdata[i], figure, NULL);
		const double share = 100 * measure.value / whole.value;

		show_put_measure(page, table, measure, "-");
		table_figure(table, "%s",
			     part && measure.kind == FIGURE_AMOUNT && isfinite(share) && share >= 0
				     ? format_share(share).text
				     : "");
	}
}

static void print_columns(struct page *page, const struct columns *columns,
			  const struct split_figure *figure)
{
	scoped(table_close) struct table *table =
		document_table(&page->document, split_kind_names[page->options->split.kind]);

	for (unsigned int i = columns->first; i < columns->end; i++) {
		table_column(table, show_span(page, page->overview->phases->pdata[i], PHASE_WIDTH));
		table_column(table, "");
	}
	put_part(page, table, columns, figure->name, NULL);
	for (unsigned int i = 0; i < figure->parts->len; i++)
		if (split_part_is_shown(figure->parts->pdata[i], i))
			put_part(page, table, columns, figure->name, figure->parts->pdata[i]);
}

static void print_figure(struct page *page, const GPtrArray *splits,
			 const struct split_figure *figure)
{
	unsigned int hidden = 0;

	for (unsigned int i = 0; i < figure->parts->len; i++)
		hidden += !split_part_is_shown(figure->parts->pdata[i], i);
	for (unsigned int first = 0; first < splits->len; first += PHASES_ACROSS) {
		document_add(&page->document, BLOCK_HEADING, "%s, %s%s", figure->name,
			     page->options->per_second ? "per second" : "by phase",
			     first ? " (continued)" : "");
		print_columns(
			page,
			&(struct columns){ splits, first, MIN(first + PHASES_ACROSS, splits->len) },
			figure);
	}
	if (hidden)
		document_add(&page->document, BLOCK_ITEM, "`--format csv` adds %u more.", hidden);
}

static void put_data(const struct page *page, const GPtrArray *splits,
		     const struct split_figure *figure)
{
	const struct split_options *options = &page->options->split;

	for (unsigned int i = 0; i < splits->len; i++)
		for (unsigned int n = 0; n <= figure->parts->len; n++) {
			const char *part = n ? figure->parts->pdata[n - 1] : NULL;

			show_data_measure(
				page, page->overview->phases->pdata[i],
				(struct data_name){ split_scope_name(options, figure->name, part),
						    figure->name,
						    options->kind == SPLIT_CGROUP ? NULL : part },
				split_measure(splits->pdata[i], figure->name, part));
		}
}

int show_split(struct page *page)
{
	const struct split_options *options = &page->options->split;
	g_autoptr(GPtrArray) splits = list_owning(split_free), figures = split_figures_new();

	for_each(const struct span *, phase, page->overview->phases) {
		struct split *split = NULL;

		TRY(split_read(page->store, phase->pick, options, &split));
		g_ptr_array_add(splits, split);
		split_figures_add(figures, split, options);
	}
	if (split_figures_finish(figures, options) < 0) {
		if (page->data)
			log_info("run %" PRId64 ": %s", page->run->id, error_text());
		else
			document_add(&page->document, BLOCK_PARAGRAPH, "%s.", error_text());
		return 0;
	}
	for_each(const struct split_figure *, figure, figures)
		if (page->data)
			put_data(page, splits, figure);
		else
			print_figure(page, splits, figure);
	if (!page->data)
		document_add(&page->document, BLOCK_PARAGRAPH, "%s",
			     split_figures_describe(figures, options));
	++*page->divided;
	return 0;
}
