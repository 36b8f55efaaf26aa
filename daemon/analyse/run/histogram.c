// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/histogram.h"

#include "base/lists.h"

GArray *histogram_new(void)
{
	return ARRAY_OF(struct bucket);
}

static bool comes_before(const struct bucket *a, const struct bucket *b)
{
	return a->low_ns < b->low_ns || (a->low_ns == b->low_ns && a->high_ns < b->high_ns);
}

void histogram_add(GArray *histogram, const struct total *bucket)
{
	const struct bucket added = { bucket->series->low_ns, bucket->series->high_ns,
				      bucket->value };
	struct bucket *buckets = (void *)histogram->data;
	unsigned int place = histogram->len;

	if (!(added.count > 0))
		return;
	while (place && comes_before(&added, &buckets[place - 1]))
		place--;
	if (place && !comes_before(&buckets[place - 1], &added))
		buckets[place - 1].count += added.count;
	else
		g_array_insert_val(histogram, place, added);
}

double histogram_count(const GArray *histogram)
{
	double count = 0;

	for_each_value(const struct bucket, bucket, histogram)
		count += bucket->count;
	return count;
}

/* The last bucket may reach to the end of time; all that is known of it is where it starts. */
static double width_ns(const struct bucket *bucket)
{
	return bucket->high_ns < INT64_MAX ? (double)(bucket->high_ns - bucket->low_ns) : 0;
}

double histogram_percentile_ns(const GArray *histogram, double share)
{
	double rank = share * histogram_count(histogram);
	double latency_ns = NAN;

	for_each_value(const struct bucket, bucket, histogram) {
		latency_ns = bucket->low_ns + width_ns(bucket) * MIN(rank / bucket->count, 1);
		rank -= bucket->count;
		if (rank <= 0)
			break;
	}
	return latency_ns;
}
