// SPDX-License-Identifier: GPL-2.0-or-later
/* The catalogue's topics in a report on a run. */
#include "report/report.h"

enum {
	ROWS_SHOWN = 40,
	NAME_WIDTH = 52,
};

static int in_order(const void *a, const void *b)
{
	return figures_order(*(const struct figure *const *)a, *(const struct figure *const *)b);
}

static void print_topic(struct document *document, const struct summary *system,
			enum figure_topic topic)
{
	g_autoptr(GPtrArray) figures = g_ptr_array_new();
	bool is_raised = false;

	for_each(struct figure *, figure, figures_all()) {
		if (figure->topic != topic || !summary_shows(system, figure))
			continue;
		g_ptr_array_add(figures, figure);
		is_raised |= figure->raises_topic &&
			     (figure->always || summary_has_any(system, figure->name));
	}
	if (!is_raised)
		return;
	document_add(document, BLOCK_HEADING, "%s", figure_topics[topic]);
	if (figures->len > ROWS_SHOWN)
		document_add(document, BLOCK_LINE, "The first %d of %u; `show` has them all.",
			     ROWS_SHOWN, figures->len);
	g_ptr_array_sort(figures, in_order);
	g_ptr_array_set_size(figures, (int)MIN(figures->len, ROWS_SHOWN));

	scoped(table_close) struct table *table = document_table(document, "figure,value,what");

	for_each(const struct figure *, figure, figures) {
		const struct measure *measure = summary_figure(system, figure);

		table_text(table,
			   text_keep(text_shorten(figure->name, NAME_WIDTH, NAME_WIDTH / 4, "..")));
		table_formatted(table, format_measure(measure));
		table_text(table, measure->kind == FIGURE_AMOUNT  ? "total"
				  : measure->kind == FIGURE_LEVEL ? "mean"
								  : "");
	}
}

void report_topics(struct document *document, const struct overview *overview)
{
	for (enum figure_topic topic = TOPIC_USER; topic < TOPICS; topic++)
		print_topic(document, overview->whole->summaries->pdata[0], topic);
}
