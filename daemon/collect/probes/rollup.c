// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/rollup.h"

#include <math.h>

#include "base/units.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/events.h"
#include "collect/probes/metrics.h"

enum {
	LABELS_PER_FAMILY = 64,
	LABEL_QUIET_SAMPLES = 600,
};

struct family_state {
	const struct metric *values[VALUES];
	const struct metric *histogram;
	label_namer *name_label;
	unsigned int labels;
	bool gauges;
	bool measured;
	bool unknown; /* in this sample */
};

struct row {
	struct row_key key; /* first, so that a key finds its row */
	unsigned int quiet_samples;
	struct track *values[VALUES];
	struct track *buckets[BUCKETS];
};

struct rollup {
	struct ebpf_context *ebpf;
	struct readout readout;
	struct family_state families[FAMILIES];
	GHashTable *rows;
};

static guint key_hash(const void *data)
{
	const struct row_key *key = data;

	return ((g_str_hash(key->scope) * 31 + g_str_hash(key->label)) * 31 + key->node) * 31 +
	       key->family;
}

static gboolean key_equal(const void *left, const void *right)
{
	const struct row_key *a = left, *b = right;

	return a->family == b->family && a->node == b->node && streq(a->scope, b->scope) &&
	       streq(a->label, b->label);
}

static void row_free(void *data)
{
	struct row *row = data;

	for (size_t i = 0; i < VALUES; i++)
		sampler_drop(row->values[i]);
	for (size_t i = 0; i < BUCKETS; i++)
		sampler_drop(row->buckets[i]);
	g_ref_string_release((char *)row->key.scope);
	g_ref_string_release((char *)row->key.label);
	g_free(row);
}

struct rollup *rollup_new(struct ebpf_context *ebpf, const struct metric *metrics,
			  const struct family_metrics *families)
{
	struct rollup *rollup = COLLECTOR_NEW(ebpf->collector, struct rollup);

	rollup->ebpf = ebpf;
	rollup->rows = g_hash_table_new_full(key_hash, key_equal, row_free, NULL);
	collector_own_table(ebpf->collector, rollup->rows);
	rollup->readout.first = families->family;
	for (; families->family; families++) {
		struct family_state *state = &rollup->families[families->family];

		for (size_t i = 0; i < VALUES; i++) {
			if (!families->values[i])
				continue;
			state->values[i] = probe_metric(metrics, families->values[i]);
			state->gauges = state->values[i]->kind == METRIC_GAUGE;
		}
		if (families->histogram)
			state->histogram = probe_metric(metrics, families->histogram);
		state->name_label = families->name_label;
		rollup->readout.last = families->family;
	}
	return rollup;
}

static struct track *track_of(const struct rollup *rollup, const struct row *row,
			      const struct metric *metric, uint64_t low_ns, uint64_t high_ns)
{
	const struct series series = { metric,	       row->key.scope, row->key.node,
				       row->key.label, low_ns,	       high_ns };

	return sampler_track(rollup->ebpf->collector->sampler, &series);
}

static bool has_named_label(const struct family_state *state, const struct row_key *key)
{
	return state->name_label && *key->label;
}

static struct row *row_of(struct rollup *rollup, const struct row_key *key)
{
	struct family_state *state = &rollup->families[key->family];
	struct row *row = g_hash_table_lookup(rollup->rows, key);

	if (row)
		return row;
	row = NEW(struct row, 1);
	row->key = (struct row_key){ key->family, g_ref_string_new_intern(key->scope), key->node,
				     g_ref_string_new_intern(key->label) };
	for (size_t i = 0; i < VALUES; i++)
		if (state->values[i])
			row->values[i] = track_of(rollup, row, state->values[i], 0, 0);
	state->labels += has_named_label(state, key);
	g_hash_table_add(rollup->rows, row);
	return row;
}

void rollup_measure(struct rollup *rollup, enum family family, bool measured)
{
	rollup->families[family].measured = measured;
	if (measured && !rollup->families[family].gauges)
		row_of(rollup, &(struct row_key){ family, SCOPE_SYSTEM, NO_NODE, "" });
}

static uint64_t scaled(uint64_t value, double scale)
{
	return scale == 1 ? value : (uint64_t)llround((double)value * scale);
}

static void put_bucket(const struct rollup *rollup, struct row *row, size_t bucket, uint64_t count)
{
	const uint64_t high_ns = UINT64_C(1) << (FIRST_BUCKET_BITS + bucket);

	if (!row->buckets[bucket])
		row->buckets[bucket] =
			track_of(rollup, row, rollup->families[row->key.family].histogram,
				 bucket ? high_ns / 2 : 0, high_ns);
	track_put(row->buckets[bucket], count);
}

void rollup_put(struct rollup *rollup, const struct row_key *key, const struct sums *sums,
		double scale)
{
	const struct family_state *state = &rollup->families[key->family];

	if (!state->measured)
		return;

	struct row *row = row_of(rollup, key);

	row->quiet_samples = 0;
	for (size_t i = 0; i < VALUES; i++)
		if (row->values[i])
			track_put(row->values[i], scaled(sums->values[i], scale));
	for (size_t i = 0; state->histogram && !*key->label && i < BUCKETS; i++)
		if (sums->buckets[i])
			put_bucket(rollup, row, i, scaled(sums->buckets[i], scale));
}

void rollup_add_to_label(struct rollup *rollup, const struct aggregate *aggregate, double scale)
{
	const struct family_state *state = &rollup->families[aggregate->place.family];
	struct row_key key = { aggregate->place.family, SCOPE_SYSTEM, NO_NODE, "" };

	/* An overflow aggregate has neither `ready` nor a label. A running timer's has a label. */
	if (aggregate->place.ready || aggregate->label.number)
		key.label = state->name_label(rollup->ebpf, &aggregate->label);
	if (!*key.label ||
	    (state->labels >= LABELS_PER_FAMILY && !streq(key.label, RECORDER_NAME) &&
	     !g_hash_table_contains(rollup->rows, &key)))
		key.label = OTHER_LABEL;
	rollup_put(rollup, &key, &aggregate->sums, scale);
}

void rollup_add_to_scopes(struct rollup *rollup, const struct aggregate *aggregate, double scale)
{
	const struct place *place = &aggregate->place;

	for_each(const char *, scope,
		 cgroup_lookup_scopes(rollup->ebpf->cgroup_lookup, place->cgroup)) {
		rollup_put(rollup, &(struct row_key){ place->family, scope, NO_NODE, "" },
			   &aggregate->sums, scale);
		if (place->node != ALL_NODES)
			rollup_put(rollup,
				   &(struct row_key){ place->family, scope, place->node, "" },
				   &aggregate->sums, scale);
	}
}

void rollup_add(struct rollup *rollup, const struct aggregate *aggregate, double scale)
{
	rollup_add_to_scopes(rollup, aggregate, scale);
	if (rollup->families[aggregate->place.family].name_label)
		rollup_add_to_label(rollup, aggregate, scale);
}

static void put_unknown(const struct row *row, enum value value)
{
	if (row->values[value])
		track_put_unknown(row->values[value]);
	for (size_t i = 0; value == VALUE_NS && i < BUCKETS; i++)
		if (row->buckets[i])
			track_put_unknown(row->buckets[i]);
}

void rollup_put_unknown(struct rollup *rollup, enum family family, const char *scope,
			enum value value)
{
	if (rollup->families[family].measured)
		put_unknown(row_of(rollup, &(struct row_key){ family, scope, NO_NODE, "" }), value);
}

void rollup_put_all_unknown(struct rollup *rollup, enum family family)
{
	rollup->families[family].unknown = true;
}

static bool has_ended(const struct rollup *rollup, const struct row *row)
{
	const struct family_state *state = &rollup->families[row->key.family];

	if (!state->measured)
		return true;
	if (!row->quiet_samples)
		return false;
	if (has_named_label(state, &row->key))
		return row->quiet_samples > LABEL_QUIET_SAMPLES;
	return state->gauges || !cgroup_lookup_exists(rollup->ebpf->cgroup_lookup, row->key.scope);
}

static gboolean finish_row(void *key, void *same G_GNUC_UNUSED, void *context)
{
	struct rollup *rollup = context;
	struct row *row = key;
	struct family_state *state = &rollup->families[row->key.family];

	if (has_ended(rollup, row)) {
		state->labels -= has_named_label(state, &row->key);
		return true;
	}
	for (enum value value = 0; state->unknown && value < VALUES; value++)
		put_unknown(row, value);
	for (size_t i = 0; i < VALUES; i++)
		if (row->values[i])
			track_put(row->values[i], 0);
	row->quiet_samples += row->quiet_samples < UINT_MAX;
	return false;
}

void rollup_finish(struct rollup *rollup)
{
	g_hash_table_foreach_remove(rollup->rows, finish_row, rollup);
	for (enum family family = 0; family < FAMILIES; family++)
		rollup->families[family].unknown = false;
}

void rollup_read(struct rollup *rollup, aggregate_visitor *visit, void *context)
{
	readout_take(&rollup->readout, rollup->ebpf, clock_ns(), visit, context);
}

static void add_unscaled(const struct aggregate *aggregate, void *rollup)
{
	rollup_add(rollup, aggregate, 1);
}

void rollup_sample(void *rollup)
{
	rollup_read(rollup, add_unscaled, rollup);
	rollup_finish(rollup);
}
