// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/export/points.h"

#include "base/lists.h"

static int add_points(const struct batch *batch, void *context)
{
	GArray *points = context;

	for (unsigned int i = 0; i < batch->moment_count; i++) {
		struct point point = { batch->columns->series, batch->phase, batch->moments[i],
				       column_value(batch->columns, i) };
		const struct point *last =
			points->len ? &g_array_index(points, struct point, points->len - 1) : NULL;

		if (last && last->series == point.series &&
		    last->moment.at_ns == point.moment.at_ns)
			point.nth = last->nth + 1;
		g_array_append_val(points, point);
	}
	return 0;
}

static int in_order(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	const int by_time =
		(a->moment.at_ns > b->moment.at_ns) - (a->moment.at_ns < b->moment.at_ns);
	const int by_length = order_of((double)a->moment.length_ns, (double)b->moment.length_ns);

	if (by_time || a->phase != b->phase)
		return by_time ?: a->phase->seq - b->phase->seq;
	return order_of(a->nth, b->nth) ?: by_length;
}

int points_read(struct store *store, const struct pick *pick, struct series_filter filter,
		GArray *points)
{
	filter.scan = SCAN_POINTS;
	TRY(store_scan(store, pick, &filter, add_points, points));
	g_array_sort(points, in_order);
	return 0;
}

static struct instant instant_at(const struct point_queue *queue, unsigned int index)
{
	if (index == queue->points->len)
		return (struct instant){};

	struct instant instant = { &g_array_index(queue->points, struct point, index), 1 };

	while (index + instant.count < queue->points->len &&
	       in_order(instant.first, instant.first + instant.count) == 0)
		instant.count++;
	return instant;
}

/*
 * Infinite if it can't be on the sample's row. A count would be taken for one of the row's length.
 */
static double distance_ns(struct instant instant, const struct phase *phase,
			  const struct moment *sample)
{
	if (!instant.count || instant.first->phase != phase)
		return INFINITY;
	for (const struct point *point = instant.first; point < instant.first + instant.count;
	     point++)
		if (point->series->metric->kind != METRIC_GAUGE &&
		    point->moment.length_ns != sample->length_ns)
			return INFINITY;

	const double ns = fabs((double)instant.first->moment.at_ns - (double)sample->at_ns);

	return 2 * ns <= (double)sample->length_ns ? ns : INFINITY;
}

struct instant points_take_before(struct point_queue *queue, const struct phase *phase,
				  const struct moment *sample)
{
	const struct instant next = instant_at(queue, queue->next);

	if (sample && next.count) {
		const double ns = distance_ns(next, phase, sample);

		if (next.first->moment.at_ns > sample->at_ns ||
		    (isfinite(ns) &&
		     ns <= distance_ns(instant_at(queue, queue->next + next.count), phase, sample)))
			return (struct instant){};
	}
	queue->next += next.count;
	return next;
}

struct instant points_take_with(struct point_queue *queue, const struct phase *phase,
				const struct moment *sample)
{
	if (isinf(distance_ns(instant_at(queue, queue->next), phase, sample)))
		return (struct instant){};
	return points_take_before(queue, NULL, NULL);
}
