// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/addendum.h"

#include "base/lists.h"

struct addendum *addendum_new(void)
{
	struct addendum *addendum = g_atomic_rc_box_new0(struct addendum);

	addendum->tick = tick_new();
	addendum->points = ARRAY_OF(struct late_point);
	g_mutex_init(&addendum->lock);
	g_cond_init(&addendum->completed);
	return addendum;
}

static void addendum_clear(void *data)
{
	struct addendum *addendum = data;

	tick_free(addendum->tick);
	g_array_unref(addendum->points);
	g_mutex_clear(&addendum->lock);
	g_cond_clear(&addendum->completed);
}

void addendum_release(struct addendum *addendum)
{
	g_atomic_rc_box_release_full(addendum, addendum_clear);
}

void addendum_complete(struct addendum *addendum)
{
	scoped_lock(&addendum->lock);
	addendum->is_complete = true;
	g_cond_broadcast(&addendum->completed);
}

void addendum_await(struct addendum *addendum)
{
	scoped_lock(&addendum->lock);
	while (!addendum->is_complete)
		g_cond_wait(&addendum->completed, &addendum->lock);
}
