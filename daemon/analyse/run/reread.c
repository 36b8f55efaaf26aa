// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/reread.h"

/* A benchmark's own times are rounded, so its values may lie this far outside their phase. */
#define STRAY_S 60.0
/* Times are doubles here, and integers in the file. */
#define SLACK_S 1e-6

struct period {
	double from_s;
	double to_s;
};

static struct period period_of(const struct stretch *stretch)
{
	const struct bin *first = &g_array_index(stretch->binned->bins, struct bin, stretch->first);

	return (struct period){ first->start_s, first[stretch->count - 1].end_s };
}

static int earliest_first(const void *a, const void *b)
{
	return order_of(((const struct period *)a)->from_s, ((const struct period *)b)->from_s);
}

static void join_overlaps(GArray *periods)
{
	unsigned int kept = 0;

	g_array_sort(periods, earliest_first);
	for_each_value(const struct period, period, periods) {
		struct period *last =
			kept ? &g_array_index(periods, struct period, kept - 1) : NULL;

		if (last && period->from_s <= last->to_s + 2 * SLACK_S)
			last->to_s = fmax(last->to_s, period->to_s);
		else
			g_array_index(periods, struct period, kept++) = *period;
	}
	g_array_set_size(periods, kept);
}

static void add_cuts(struct pick *cuts, const struct slice *slice, double shift_s,
		     const GArray *periods)
{
	for_each_value(const struct period, period, periods) {
		const double from_s = period->from_s - shift_s, to_s = period->to_s - shift_s;
		struct slice cut = { slice->phase, true,
				     (uint64_t)(fmax(0, from_s + SLACK_S) * NS_PER_S),
				     (uint64_t)(fmax(0, to_s + SLACK_S) * NS_PER_S) };

		if (slice->cut) {
			cut.from_ns = MAX(cut.from_ns, slice->from_ns);
			cut.to_ns = MIN(cut.to_ns, slice->to_ns);
		}
		if (cut.from_ns < cut.to_ns && to_s + STRAY_S > (double)slice->from_ns / NS_PER_S &&
		    from_s - STRAY_S < (double)slice->to_ns / NS_PER_S)
			g_array_append_val(cuts->slices, cut);
	}
}

static unsigned int first_after(const GArray *bins, double seconds)
{
	unsigned int low = 0, high = bins->len;

	while (low < high) {
		const unsigned int middle = low + (high - low) / 2;

		if (g_array_index(bins, struct bin, middle).end_s > seconds + SLACK_S)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* A stretch starts where the one before it ended, which may be after its first sample began. */
static void locate_samples(struct stretch *stretch)
{
	const GArray *bins = stretch->samples->bins;
	const struct period period = period_of(stretch);
	const double before_s =
		stretch->first
			? g_array_index(stretch->binned->bins, struct bin, stretch->first - 1).end_s
			: -INFINITY;

	stretch->first_sample = first_after(bins, fmax(period.from_s, before_s));
	stretch->sample_count =
		MAX(first_after(bins, period.to_s), stretch->first_sample) - stretch->first_sample;
}

/* Those of the stretches whose series were read along with `like`. */
static int reread_pick(struct store *store, GArray *stretches, const struct binned *like,
		       struct owner *owner)
{
	g_autoptr(GHashTable) twin_of = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) periods = ARRAY_OF(struct period);
	scoped(pick_free) struct pick *cuts = pick_new(like->pick->run);
	GPtrArray *twins = own(owner, binned_array_new(), g_ptr_array_unref);

	for_each_value(struct stretch, stretch, stretches) {
		const struct period period = period_of(stretch);

		if (stretch->binned->pick != like->pick)
			continue;
		if (!g_hash_table_contains(twin_of, stretch->binned)) {
			g_ptr_array_add(twins, binned_by_sample(stretch->binned));
			g_hash_table_insert(twin_of, (void *)stretch->binned,
					    twins->pdata[twins->len - 1]);
		}
		stretch->samples = g_hash_table_lookup(twin_of, stretch->binned);
		g_array_append_val(periods, period);
	}
	join_overlaps(periods);
	for_each_value(const struct slice, slice, like->pick->slices)
		add_cuts(cuts, slice, like->shift_s ? like->shift_s[slice->phase->seq - 1] : 0,
			 periods);
	TRY(binned_read(store, cuts, like->shift_s, twins));
	for_each_value(struct stretch, stretch, stretches)
		if (stretch->samples && stretch->binned->pick == like->pick)
			locate_samples(stretch);
	return 0;
}

int stretches_reread(struct store *store, GArray *stretches, struct owner *owner)
{
	for_each_value(const struct stretch, stretch, stretches)
		if (!stretch->samples)
			TRY(reread_pick(store, stretches, stretch->binned, owner));
	return 0;
}
