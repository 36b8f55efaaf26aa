// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/windowed.h"

#include <math.h>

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

	/* For windowed_follow(). */
	const struct probe *probe;
	struct governor *governor;
	uint64_t missed_hooks; /* up to the last sample */

	/* Of the sample at hand. */
	const struct window_log *log;
	bool has_doubt;
	double lacking[AMOUNTS];
};

struct scope_windows {
	double unseen[AMOUNTS][SLOTS];	/* what each slot of this sample stands for */
	bool is_active;			/* it had an event in this sample */
	double earlier_per_ns[AMOUNTS]; /* the rate in the latest sample that had a window */
	struct margin_tracks margins[AMOUNTS];
};

static void scope_free(void *scope)
{
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		margins_drop(&((struct scope_windows *)scope)->margins[amount]);
	g_free(scope);
}

static struct scope_windows *scope_of(struct windowed *windowed, const char *name)
{
	if (!g_hash_table_contains(windowed->scopes, name))
		g_hash_table_insert(windowed->scopes, g_strdup(name), NEW(struct scope_windows, 1));
	return g_hash_table_lookup(windowed->scopes, name);
}

static void take_aggregate(const struct aggregate *aggregate, void *context)
{
	struct windowed *windowed = context;
	const int slot = window_log_slot(windowed->log, aggregate->place.sampled);
	const double weight = slot < 0 ? 1 : fmax(1, window_log_weight(windowed->log, slot));

	rollup_add(windowed->rollup, aggregate, weight);
	for (size_t amount = 0; amount < AMOUNTS; amount++)
		windowed->seen[amount] += aggregate->sums.values[amount];
	if (slot < 0 && !windowed->has_doubt)
		return;
	for_each(const char *, name,
		 cgroup_lookup_scopes(windowed->ebpf->cgroup_lookup, aggregate->place.cgroup)) {
		struct scope_windows *scope = scope_of(windowed, name);

		scope->is_active = true;
		for (size_t amount = 0; slot >= 0 && amount < AMOUNTS; amount++)
			scope->unseen[amount][slot] +=
				(weight - 1) * aggregate->sums.values[amount];
	}
}

static void put_group_margins(struct windowed *windowed, const double *unseen)
{
	double margins[MARGINS] = {};

	for (unsigned int slot = 0; slot < windowed->log->count; slot++) {
		margins[MARGIN_UNSEEN] += unseen[slot];
		margins[MARGIN_SQUARES] +=
			pow(unseen[slot], 2) / windowed->log->slots[slot].windows;
	}
	margins_put(&windowed->group, windowed->ebpf->collector->sampler, windowed->coverage,
		    SCOPE_SYSTEM, margins);
}

static void put_margins(const struct windowed *windowed, const char *name,
			struct scope_windows *scope, size_t amount)
{
	const unsigned int slots = windowed->log->count;
	const double blind_ns = (double)window_log_blind_ns(windowed->log);
	const double *unseen = scope->unseen[amount];
	const double with_earlier[] = { scope->earlier_per_ns[amount] * blind_ns, unseen[0] };
	double margins[MARGINS] = {};

	for (unsigned int slot = 0; slot < slots; slot++)
		margins[MARGIN_UNSEEN] += unseen[slot];
	margins[MARGIN_ABOVE] = scope->is_active ? windowed->lacking[amount] : 0;
	margins[MARGIN_VARIANCE] =
		slots == 1 ? margin_variance(with_earlier, 2) / 2 : margin_variance(unseen, slots);
	if (amount == VALUE_NS)
		margins[MARGIN_VARIANCE] /= MARGIN_NS2_PER_US2;
	if (slots && blind_ns > 0)
		scope->earlier_per_ns[amount] = margins[MARGIN_UNSEEN] / blind_ns;
	margins_put(&scope->margins[amount], windowed->ebpf->collector->sampler,
		    windowed->family.values[amount], name, margins);
}

/* Returns whether the scope has gone. */
static gboolean finish_scope(void *name, void *data, void *context)
{
	struct windowed *windowed = context;
	struct scope_windows *scope = data;

	for (size_t amount = 0; amount < AMOUNTS && windowed->family.values[amount]; amount++)
		put_margins(windowed, name, scope, amount);
	if (streq(name, SCOPE_SYSTEM))
		put_group_margins(windowed, scope->unseen[VALUE_COUNT]);
	memset(scope->unseen, 0, sizeof(scope->unseen));
	scope->is_active = false;
	return !cgroup_lookup_exists(windowed->ebpf->cgroup_lookup, name);
}

static void allow_for(struct windowed *windowed, struct windowed_lack lack, bool saw_none)
{
	const double *seen = windowed->seen;
	const double weight = window_log_top_weight(windowed->log);
	const double events = lack.skipped * weight + (saw_none ? lack.if_none : 0);

	windowed->lacking[VALUE_COUNT] = events;
	windowed->lacking[VALUE_NS] =
		events * (seen[VALUE_NS] > 0 ? seen[VALUE_NS] / seen[VALUE_COUNT] : UNTOLD_NS) +
		GIVEN_UP_FACTOR * lack.given_up_ns * weight;
	if (windowed->lacking[VALUE_NS] > 0)
		scope_of(windowed, SCOPE_SYSTEM)->is_active = true;
}

void windowed_sample(struct windowed *windowed, const struct window_log *log,
		     struct windowed_lack lack)
{
	const double blind_ns = (double)window_log_blind_ns(log),
		     all_ns = (double)window_log_ns(log);
	const double seen_before = windowed->seen[VALUE_COUNT];

	windowed->log = log;
	windowed->has_doubt = lack.skipped || lack.given_up_ns;
	if (blind_ns > 0) {
		sampler_set_coverage(windowed->ebpf->collector->sampler, windowed->coverage,
				     1 - blind_ns / all_ns);
		scope_of(windowed, SCOPE_SYSTEM);
	}
	/* A short blind time without a window is that of attaching after a marker: ignore it. */
	if (!log->count && blind_ns > all_ns / 100)
		rollup_put_all_unknown(windowed->rollup, windowed->family.family);
	rollup_read(windowed->rollup, take_aggregate, windowed);
	rollup_finish(windowed->rollup);
	allow_for(windowed, lack, log->count && windowed->seen[VALUE_COUNT] == seen_before);
	g_hash_table_foreach_remove(windowed->scopes, finish_scope, windowed);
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
		(struct windowed_lack){ .skipped = (double)(windowed->missed_hooks - missed_before),
					.given_up_ns = (double)log.given_up_ns });
}

void windowed_follow(struct windowed *windowed, const struct probe *probe,
		     struct governor *governor)
{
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
	collector_own(collector, &windowed->group, release_group);
	rollup_measure(windowed->rollup, family->family, true);
	return windowed;
}
