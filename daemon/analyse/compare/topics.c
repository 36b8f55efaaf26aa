// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A change to large folios or to zswap is judged by a handful of figures together, some of which
 * only one side has. They lead the telemetry, as do the user's own measurements.
 */
#include "analyse/compare/steps.h"

static bool is_users(enum figure_topic topic)
{
	return topic == TOPIC_USER || topic == TOPIC_FUNCTIONS;
}

/* A few runs prove little, but one side having none at all is a difference in kind. */
static bool differs(const struct compare_row *row)
{
	return compare_row_changed(row) || (row->baseline.mean == 0 && row->variant.min > 0) ||
	       (row->variant.mean == 0 && row->baseline.min > 0);
}

void compare_raise_topics(struct comparison *comparison)
{
	struct compare_row **rows = (void *)comparison->telemetry->pdata;
	const unsigned int count = comparison->options.metrics ? 0 : comparison->telemetry->len;

	for (unsigned int first = 0, end; first < count; first = end) {
		bool is_raised[TOPICS] = {};

		for (end = first; end < count && compare_rows_are_alongside(rows[first], rows[end]);
		     end++) {
			const struct figure *figure = figure_find(rows[end]->quantity->name);

			if (figure && figure->raises_topic)
				is_raised[figure->topic] |=
					is_users(figure->topic) || differs(rows[end]);
		}
		for (unsigned int i = first; i < end; i++) {
			const struct figure *figure = figure_find(rows[i]->quantity->name);
			const bool is_idle_key = figure && figure->topic == TOPIC_USER &&
						 rows[i]->baseline.mean == 0 &&
						 rows[i]->variant.mean == 0;

			if (figure && is_raised[figure->topic] && !is_idle_key)
				rows[i]->topic = figure->topic;
		}
	}
}

int compare_topic_order(const struct compare_row *a, const struct compare_row *b)
{
	if (a->topic != b->topic)
		return order_of(a->topic ?: TOPICS, b->topic ?: TOPICS);
	/* There may be hundreds of the user's, so those that moved come first. */
	if (!a->topic || a->topic == TOPIC_USER)
		return 0;
	return figures_order(figure_find(a->quantity->name), figure_find(b->quantity->name));
}
