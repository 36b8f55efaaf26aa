// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sample's windows stand for its blind time. One without a window carries on at the rates last
 * seen in its phase. The next window tells how far off that may have been, and the margins get the
 * difference.
 */
#include "collect/probes/windowed.h"

#include <math.h>

#include "base/lists.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/governor.h"
#include "collect/probes/margins.h"
#include "collect/probes/metrics.h"

/* An event that was given up is allowed to have gone on for this many times as long. */
#define GIVEN_UP_FACTOR 10
/* What an event that may be lacking is allowed to have taken, while none has been timed. */
#define UNTOLD_NS (1.0 * NS_PER_MS)

enum {
	AMOUNTS = VALUE_NS + 1 /* the count and the time */
};

struct windowed {
	struct ebpf_context *ebpf;
	struct family_metrics family;
	const char *coverage;
	struct rollup *rollup;
	GHashTable *scopes; /* struct scope_windows */
	struct margin_tracks group;
	double seen[AMOUNTS]; /* in all samples */

	/* What was seen last in this phase: the windows of one sample, or an onset. */
	GArray *kept; /* struct aggregate */
	double kept_ns;
	double onset_ns;   /* of an onset that no window has followed yet; else 0 */
	double carried_ns; /* the blind time since then */
	double standing;   /* the events that the last window stands for */

	/* For windowed_follow(). */
	const struct probe *probe;
	struct governor *governor;
	uint64_t *untimed;
	uint64_t missed_hooks; /* up to the last sample */

	/* Of the sample at hand. */
	const struct window_log *log;
	double open_ns;	    /* of its windows */
	double carrying_ns; /* its blind time, if it has none */
	bool has_doubt;
	double lacking[AMOUNTS];
};

/* One amount in one scope. */
struct amount_windows {
	double onset;	       /* seen in that onset */
	double carried;	       /* in earlier samples since the last window */
	double earlier_per_ns; /* the rate in the latest sample that had a window */
	struct margin_tracks margins;

	struct {
		double seen;	      /* in windows */
		double unseen[SLOTS]; /* what each slot stands for */
		double carried;
	} now;
};

struct scope_windows {
	struct amount_windows of[AMOUNTS];
	bool is_active; /* it had an event in this sample */
};

static void scope_free(void *scope)
{
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		margins_drop(&((struct scope_windows *)scope)->of[amount].margins);
	g_free(scope);
}

static struct scope_windows *scope_of(struct windowed *windowed, const char *name)
{
	if (!g_hash_table_contains(windowed->scopes, name))
		g_hash_table_insert(windowed->scopes, g_strdup(name), NEW(struct scope_windows, 1));
	return g_hash_table_lookup(windowed->scopes, name);
}

/* `slot` is -1 for none. With a `scale`, this is the share of the blind time that is carried on. */
static void add_to_scopes(struct windowed *windowed, const struct aggregate *aggregate, int slot,
			  double scale)
{
	for_each(const char *, name,
		 cgroup_lookup_scopes(windowed->ebpf->cgroup_lookup, aggregate->place.cgroup)) {
		struct scope_windows *scope = scope_of(windowed, name);

		scope->is_active = true;
		for (size_t amount = 0; amount < AMOUNTS; amount++) {
			struct amount_windows *own = &scope->of[amount];
			const double value = (double)aggregate->sums.values[amount];

			if (slot >= 0) {
				own->now.seen += value;
				own->now.unseen[slot] += scale * value;
			} else if (scale > 0) {
				own->now.carried += scale * value;
			} else if (aggregate->place.sampled == SAMPLED_ONSET &&
				   windowed->onset_ns > 0) {
				own->onset += value;
			}
		}
	}
}

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	struct windowed *windowed = context;
	const int slot = window_log_slot(windowed->log, aggregate->place.sampled);
	const double weight = slot < 0 ? 1 : fmax(1, window_log_weight(windowed->log, slot));

	rollup_add(windowed->rollup, aggregate, weight);
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		windowed->seen[amount] += aggregate->sums.values[amount];
	if (slot >= 0 ||
	    (aggregate->place.sampled && !windowed->log->count && windowed->kept_ns > 0))
		g_array_append_vals(windowed->kept, aggregate, 1);
	if (aggregate->place.sampled || windowed->has_doubt)
		add_to_scopes(windowed, aggregate, slot, weight - 1);
}

static void carry_on(struct windowed *windowed)
{
	if (!(windowed->kept_ns > 0)) {
		rollup_put_all_unknown(windowed->rollup, windowed->family.family);
		return;
	}

	const double scale = windowed->carrying_ns / windowed->kept_ns;

	for_each_value(const struct aggregate, aggregate, windowed->kept) {
		rollup_add(windowed->rollup, aggregate, scale);
		add_to_scopes(windowed, aggregate, -1, scale);
	}
}

static void put_group_margins(struct windowed *windowed, const struct amount_windows *count)
{
	double margins[MARGINS] = { [MARGIN_UNSEEN] = count->now.carried };

	margins[MARGIN_SQUARES] =
		pow(windowed->standing + count->now.carried, 2) - pow(windowed->standing, 2);
	windowed->standing += count->now.carried;
	for (unsigned int slot = 0; slot < windowed->log->count; slot++) {
		windowed->standing = count->now.unseen[slot] / windowed->log->slots[slot].windows;
		margins[MARGIN_UNSEEN] += count->now.unseen[slot];
		margins[MARGIN_SQUARES] += count->now.unseen[slot] * windowed->standing;
	}
	margins_put(&windowed->group, windowed->ebpf->collector->sampler, windowed->coverage,
		    SCOPE_SYSTEM, margins);
}

/* In a sample with windows. An onset follows a time in which all was seen. */
static double gap_after_onset_ns(const struct window_log *log)
{
	unsigned int slot = 0;

	while (log->onset_ns && slot < log->count &&
	       log->slots[slot].exact_before_ns < log->exact_ns)
		slot++;
	return (double)window_log_gap(log, slot)->ns;
}

/* The truth is taken to lie between the rates before and after. With none after, that may be 0. */
static void judge_carrying(const struct windowed *windowed, struct amount_windows *own,
			   double margins[MARGINS])
{
	const struct window_log *log = windowed->log;
	const bool ends_phase = windowed->ebpf->collector->ends_phase;

	if (log->count) {
		const double rate = own->now.seen / windowed->open_ns;

		margins[MARGIN_ABOVE] += fdim(rate * windowed->carried_ns, own->carried);
		margins[MARGIN_BELOW] += fdim(own->carried, rate * windowed->carried_ns);
		if (windowed->onset_ns > 0)
			margins[MARGIN_ABOVE] += fdim(own->onset / windowed->onset_ns, rate) *
						 gap_after_onset_ns(log);
		own->carried = own->onset = 0;
		return;
	}

	const double unjudged = (log->exact_ns || ends_phase ? own->carried : 0) +
				(ends_phase ? own->now.carried : 0);

	margins[MARGIN_BELOW] += unjudged;
	margins[MARGIN_ABOVE] += windowed->onset_ns > 0 ? unjudged : 0;
	own->carried = fdim(own->carried + own->now.carried, unjudged);
}

static void put_margins(const struct windowed *windowed, const char *name,
			struct scope_windows *scope, size_t amount)
{
	struct amount_windows *own = &scope->of[amount];
	const unsigned int slots = windowed->log->count;
	const double blind_ns = (double)window_log_blind_ns(windowed->log);
	const double with_earlier[] = { own->earlier_per_ns * blind_ns, own->now.unseen[0] };
	double margins[MARGINS] = { [MARGIN_UNSEEN] = own->now.carried };

	for (unsigned int slot = 0; slot < slots; slot++)
		margins[MARGIN_UNSEEN] += own->now.unseen[slot];
	margins[MARGIN_ABOVE] = scope->is_active ? windowed->lacking[amount] : 0;
	margins[MARGIN_VARIANCE] = slots == 1 ? margin_variance(with_earlier, 2) / 2
					      : margin_variance(own->now.unseen, slots);
	if (amount == VALUE_NS)
		margins[MARGIN_VARIANCE] /= MARGIN_NS2_PER_US2;
	if (blind_ns > 0 && (slots || own->now.carried > 0))
		own->earlier_per_ns = margins[MARGIN_UNSEEN] / blind_ns;
	judge_carrying(windowed, own, margins);
	margins_put(&own->margins, windowed->ebpf->collector->sampler,
		    windowed->family.values[amount], name, margins);
}

/* Returns whether the scope has gone. */
static gboolean finish_scope(void *name, void *data, void *context)
{
	struct windowed *windowed = context;
	struct scope_windows *scope = data;

	if (streq(name, SCOPE_SYSTEM))
		put_group_margins(windowed, &scope->of[VALUE_COUNT]);
	for (size_t amount = 0; amount < AMOUNTS && windowed->family.values[amount]; amount++)
		put_margins(windowed, name, scope, amount);
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		memset(&scope->of[amount].now, 0, sizeof(scope->of[amount].now));
	scope->is_active = false;
	return !cgroup_lookup_exists(windowed->ebpf->cgroup_lookup, name);
}

static void allow_for(struct windowed *windowed, struct windowed_lack lack)
{
	const double *seen = windowed->seen;
	const double weight = window_log_top_weight(windowed->log);
	const bool saw_none =
		(windowed->log->count || windowed->carrying_ns > 0) && !windowed->kept->len;
	const double events = lack.skipped * weight + (saw_none ? lack.if_none : 0);

	windowed->lacking[VALUE_COUNT] = events;
	windowed->lacking[VALUE_NS] =
		(events + lack.untimed * weight) *
			(seen[VALUE_NS] > 0 ? seen[VALUE_NS] / seen[VALUE_COUNT] : UNTOLD_NS) +
		GIVEN_UP_FACTOR * lack.given_up_ns * weight;
	if (windowed->lacking[VALUE_NS] > 0)
		scope_of(windowed, SCOPE_SYSTEM)->is_active = true;
}

static void forget_onset(void *name G_GNUC_UNUSED, void *scope, void *context G_GNUC_UNUSED)
{
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		((struct scope_windows *)scope)->of[amount].onset = 0;
}

static void forget_kept(struct windowed *windowed)
{
	g_array_set_size(windowed->kept, 0);
	windowed->kept_ns = windowed->onset_ns = windowed->standing = 0;
	g_hash_table_foreach(windowed->scopes, forget_onset, NULL);
}

static void begin_sample(struct windowed *windowed, const struct window_log *log)
{
	const double blind_ns = (double)window_log_blind_ns(log),
		     all_ns = (double)window_log_ns(log);

	windowed->log = log;
	windowed->open_ns = 0;
	for (unsigned int slot = 0; slot < log->count; slot++)
		windowed->open_ns += (double)MAX(log->slots[slot].open_ns, WINDOW_OPEN_MIN_NS);
	/* A short blind time without a window is that of attaching after a marker: ignore it. */
	windowed->carrying_ns = !log->count && blind_ns > all_ns / 100 ? blind_ns : 0;
	if (log->exact_ns && (log->onset_ns || !blind_ns))
		forget_kept(windowed);
	windowed->onset_ns += (double)log->onset_ns;
	windowed->kept_ns += (double)log->onset_ns;
	if (log->count) {
		g_array_set_size(windowed->kept, 0);
		windowed->kept_ns = windowed->open_ns;
	}
	if (blind_ns > 0) {
		sampler_set_coverage(windowed->ebpf->collector->sampler, windowed->coverage,
				     1 - blind_ns / all_ns);
		scope_of(windowed, SCOPE_SYSTEM);
	}
}

void windowed_sample(struct windowed *windowed, const struct window_log *log,
		     struct windowed_lack lack)
{
	const bool ends_phase = windowed->ebpf->collector->ends_phase;

	windowed->has_doubt = lack.skipped || lack.untimed || lack.given_up_ns;
	begin_sample(windowed, log);
	rollup_read(windowed->rollup, take_aggregate, windowed);
	if (windowed->carrying_ns > 0)
		carry_on(windowed);
	rollup_finish(windowed->rollup);
	allow_for(windowed, lack);
	g_hash_table_foreach_remove(windowed->scopes, finish_scope, windowed);
	windowed->carried_ns =
		ends_phase ? 0
			   : windowed->carrying_ns +
				     (log->count || log->exact_ns ? 0 : windowed->carried_ns);
	if (log->count)
		windowed->onset_ns = 0;
	if (ends_phase)
		forget_kept(windowed);
}

static void follow(void *state)
{
	struct windowed *windowed = state;
	const uint64_t missed_before = windowed->missed_hooks;
	struct window_log log;

	governor_sample(windowed->governor, &log);
	windowed->missed_hooks = MAX(probe_missed_hooks(windowed->probe, NULL), missed_before);
	windowed_sample(
		windowed, &log,
		(struct windowed_lack){
			.skipped = (double)(windowed->missed_hooks - missed_before),
			.given_up_ns = (double)log.given_up_ns,
			.untimed = windowed->untimed ? (double)TAKE(*windowed->untimed) : 0 });
}

void windowed_follow(struct windowed *windowed, const struct probe *probe,
		     struct governor *governor, uint64_t *untimed)
{
	windowed->untimed = untimed;
	windowed->probe = probe;
	windowed->governor = governor;
	collector_add_step(windowed->ebpf->collector, follow, windowed);
}

static void release_group(void *group)
{
	margins_drop(group);
}

struct windowed *windowed_new(struct ebpf_context *ebpf, const struct metric *metrics,
			      const struct family_metrics *family)
{
	struct collector *collector = ebpf->collector;
	struct windowed *windowed = COLLECTOR_NEW(collector, struct windowed);

	windowed->ebpf = ebpf;
	windowed->family = *family;
	windowed->coverage = probe_metric(metrics, family->values[VALUE_COUNT])->coverage;
	windowed->rollup = rollup_new(ebpf, metrics, (struct family_metrics[]){ *family, {} });
	windowed->scopes = collector_own_table(
		collector, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, scope_free));
	windowed->kept =
		collector_own(collector, ARRAY_OF(struct aggregate), (GDestroyNotify)g_array_unref);
	collector_own(collector, &windowed->group, release_group);
	rollup_measure(windowed->rollup, family->family, true);
	return windowed;
}
