// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/user_series.h"

#include "base/lists.h"
#include "collect/user.h"

/* `run` answers within two of its own limits. This is for one that has been stopped. */
#define PATIENCE_NS (3 * NS_PER_S)

struct one_series {
	struct metric metric;
	struct track *track; /* NULL from the first value on that is no natural number */
	long double last;    /* NAN for unknown, as is the next */
	long double reading;
};

struct awaited_sample {
	uint64_t number;
	uint64_t clock_ns;
	struct addendum *tick; /* either may be NULL */
	struct addendum *opening;
};

struct user_series {
	sample_announcer *announce; /* NULL once stopped */
	void *context;
	struct prometheus *prometheus;
	struct sampler *sampler;
	struct tick *unused; /* for a sample that is in no held run */
	GPtrArray *all;	     /* struct one_series */
	GHashTable *by_name;
	GQueue awaited;
	struct awaited_sample *latest; /* NULL if the latest sample was not announced */
	uint64_t samples;
};

struct user_series *user_series_new(sample_announcer *announce, void *context,
				    struct prometheus *prometheus)
{
	struct user_series *user = NEW(struct user_series, 1);

	*user = (struct user_series){ announce,		context,
				      prometheus,	sampler_new_beside(),
				      tick_new(),	list_owning(g_free),
				      by_text_new(NULL) };
	return user;
}

static bool is_natural(long double value)
{
	return value >= 0 && value <= UINT64_MAX && value == floorl(value);
}

/* A gauge's level, or a counter's increase. */
static double value_of(const struct one_series *series)
{
	if (series->metric.kind == METRIC_GAUGE)
		return (double)series->reading;
	return series->reading >= series->last ? (double)(series->reading - series->last) : NAN;
}

static void put(const struct user_series *user, struct one_series *series, struct addendum *tick)
{
	const struct late_point point = { series->metric, value_of(series) };

	if (!isnan(series->reading) && !is_natural(series->reading))
		g_clear_pointer(&series->track, sampler_drop);
	if (!series->track && tick)
		g_array_append_val(tick->points, point);
	else if (series->track && isnan(series->reading))
		track_put_unknown(series->track);
	else if (series->track)
		track_put_reading(series->track, (uint64_t)series->reading);
	if (!isnan(point.value))
		prometheus_add_late(user->prometheus, &series->metric, point.value);
	series->last = series->reading;
}

static void complete(struct addendum *addendum)
{
	if (!addendum)
		return;
	addendum_complete(addendum);
	addendum_release(addendum);
}

/* Gives the oldest sample the readings at hand. */
static void settle_oldest(struct user_series *user)
{
	g_autofree struct awaited_sample *sample = g_queue_pop_head(&user->awaited);

	for_each(struct one_series *, series, user->all)
		put(user, series, sample->tick);
	sampler_finish(user->sampler, sample->clock_ns,
		       sample->tick ? sample->tick->tick : user->unused);
	if (sample->opening)
		sampler_new_run(user->sampler, sample->opening->tick);
	complete(sample->tick);
	complete(sample->opening);
	if (sample == user->latest)
		user->latest = NULL;
}

static void forget_readings(const struct user_series *user)
{
	for_each(struct one_series *, series, user->all)
		series->reading = NAN;
}

void user_series_free(struct user_series *user)
{
	if (!user)
		return;
	forget_readings(user);
	while (user->awaited.length)
		settle_oldest(user);
	g_hash_table_unref(user->by_name);
	g_ptr_array_unref(user->all);
	tick_free(user->unused);
	sampler_free(user->sampler);
	g_free(user);
}

void user_series_begin_sample(struct user_series *user, bool ends_phase)
{
	if (!user || !user->announce)
		return;
	user->latest = NEW(struct awaited_sample, 1);
	*user->latest = (struct awaited_sample){ ++user->samples, clock_ns() };
	g_queue_push_tail(&user->awaited, user->latest);
	user->announce(user->samples, ends_phase, user->context);
}

void user_series_stop(struct user_series *user)
{
	if (user) {
		user->announce = NULL;
		user->latest = NULL;
	}
}

struct addendum *user_series_expect(struct user_series *user, bool is_opening)
{
	if (!user || !user->latest)
		return NULL;

	struct addendum **addendum = is_opening ? &user->latest->opening : &user->latest->tick;

	return g_atomic_rc_box_acquire(*addendum = addendum_new());
}

static int take_reading(struct user_series *user, const struct user_reading *reading)
{
	g_autofree char *name = g_strconcat(USER_PREFIX, reading->key, NULL);
	struct one_series *series = g_hash_table_lookup(user->by_name, name);

	if (series && series->metric.kind != reading->kind)
		return fail(-EUSAGE, "%s is both a counter and a gauge", name);
	if (!series && user->all->len == READINGS_MAX)
		return fail(-E2BIG, "a hold has at most %d series of readings", READINGS_MAX);
	if (!series) {
		series = NEW(struct one_series, 1);
		*series = (struct one_series){ user_metrics[reading->kind], .last = NAN };
		series->metric.name = text_intern(name);
		series->track = sampler_track_whole(user->sampler, &series->metric, SCOPE_SYSTEM);
		g_ptr_array_add(user->all, series);
		g_hash_table_insert(user->by_name, (void *)series->metric.name, series);
	}
	series->reading = reading->value;
	return 0;
}

static bool awaits(const struct user_series *user, uint64_t up_to)
{
	return user->awaited.head &&
	       ((struct awaited_sample *)user->awaited.head->data)->number <= up_to;
}

int user_series_take(struct user_series *user, const struct request *request)
{
	int result = 0;

	if (!user || request->count > user->samples)
		return fail(-ENOENT, "no sample %" PRIu64 " was announced to this connection",
			    request->count);
	forget_readings(user);
	while (request->count && awaits(user, request->count - 1))
		settle_oldest(user);
	if (!awaits(user, request->count))
		return 0;
	for_each_value(const struct user_reading, reading, request->readings)
		result = take_reading(user, reading) ?: result;
	settle_oldest(user);
	return result;
}

uint64_t user_series_due_ns(const struct user_series *user)
{
	if (!user || !user->awaited.head)
		return UINT64_MAX;
	return ((struct awaited_sample *)user->awaited.head->data)->clock_ns + PATIENCE_NS;
}

void user_series_expire(struct user_series *user)
{
	while (clock_ns() >= user_series_due_ns(user)) {
		forget_readings(user);
		settle_oldest(user);
	}
}
