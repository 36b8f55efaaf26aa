// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/estimate.h"

#include <math.h>

/* No mix stands in for longer, however seldom the windows come. */
#define STAND_IN_MAX_NS (8.0 * NS_PER_S)
/* The kernel adds up a cgroup's counts at least every 2 s. */
#define LAG_NS (2.5 * NS_PER_S)
/* A mix is stale once the rate of faults has changed by more than this factor. */
#define RATE_FACTOR 2
/*
 * The share of faults that may be unlike a mix that was not taken at random: at least, and at most.
 */
#define DOUBT 0.2
#define DOUBT_MAX 0.6
/* An onset stands in for a short burst only: one of so many faults, or of so long. */
#define BURST_FAULTS 32000
#define BURST_NS (200.0 * NS_PER_MS)
/* What a fault of which none was timed may have taken at most, on average. */
#define UNTIMED_SLOW_NS (5.0 * NS_PER_MS)
#define UNTIMED_MINOR_NS (10.0 * NS_PER_US)

enum {
	/*
	 * One major fault reads so many pages from swap at most, unless vm.page-cluster was raised.
	 */
	SWAP_CLUSTER_PAGES = 8,
	/* And so many from a file. */
	READAHEAD_PAGES = 256,
	KIND_THP = KIND_OF(FAULT_THP),
	KIND_SWAP = KIND_OF(FAULT_SWAP),
	KIND_FILE = KIND_OF(FAULT_FILE),
};

bool sampling_may_be_late(const struct sampling_round *round)
{
	return round->unblinded_ns <= LAG_NS || window_log_blind_ns(&round->log);
}

double faults_as_counted(const struct sampling_round *round, const struct aggregate *aggregate)
{
	const uint64_t *values = aggregate->sums.values;

	return values[VALUE_COUNT] + (round->retries_count ? values[VALUE_TRIED] : 0);
}

enum fault_class fault_class_of(const struct aggregate *aggregate)
{
	if (aggregate->label.number)
		return CLASS_MAJOR;
	return aggregate->place.family == FAULT_THP ? CLASS_HUGE : CLASS_MINOR;
}

void estimator_add(struct estimator *estimator, const struct sampling_round *round,
		   const struct aggregate *aggregate)
{
	const enum fault_class class = fault_class_of(aggregate);
	const unsigned int sampled = aggregate->place.sampled;
	const int slot = window_log_slot(&round->log, sampled);
	const double faults = aggregate->sums.values[VALUE_COUNT];
	const double counted = faults_as_counted(round, aggregate);
	struct class_state *state = &estimator->classes[class];

	state->seen += faults;
	estimator->counted += counted;
	if (slot >= 0) {
		const double by_time = round->weights.by_time[slot];
		const double weight =
			class == CLASS_MINOR ? round->weights.by_count[slot] : by_time;

		mix_add(&state->windows, aggregate, slot, weight);
		state->windows->counted += weight * counted;
		state->windows->predicted += by_time * counted;
		if (class == CLASS_MINOR)
			state->windows->per_ns += by_time * faults / MAX(round->gaps.ns, 1);
	} else if (sampled || (class != CLASS_MINOR && !round->is_complete)) {
		mix_add(&state->nearby, aggregate, -1, 1);
		state->nearby->counted += counted;
	}
}

/* How many more the kernel counted than were seen, allowing for those that it has yet to count. */
static double take_missed(double *ahead, double seen, double counted, double lag_max)
{
	const double missed = counted - seen - *ahead;

	*ahead = CLAMP(-missed, 0, lag_max);
	return isnan(counted) ? (*ahead = 0) : fmax(0, missed);
}

/* The sample's skipped calls, each weighted as the fault of a mix that stands for most. */
static struct skipped_hooks skipped_in_mix(const struct sampling_round *round, bool is_random)
{
	struct skipped_hooks skipped = {};
	double top = is_random ? window_log_top_weight(&round->log) : 1;

	for (unsigned int slot = 0; is_random && slot < round->log.count; slot++)
		top = fmax(top, round->weights.by_count[slot]);
	skipped_hooks_add(&skipped, &round->skipped, top);
	return skipped;
}

static void keep(struct kept_mix *kept, struct mix **mix, bool is_random,
		 const struct sampling_round *round)
{
	g_free(kept->earlier);
	kept->earlier = kept->is_random ? kept->mix : NULL;
	if (!kept->earlier)
		g_free(kept->mix);
	kept->mix = g_steal_pointer(mix);
	kept->skipped = skipped_in_mix(round, is_random);
	kept->is_random = is_random;
	kept->samples = 0;
	kept->age_ns = kept->vouched = kept->vouched_ns = 0;
}

static void drop(struct kept_mix *kept)
{
	g_free(kept->mix);
	g_free(kept->earlier);
	*kept = (struct kept_mix){};
}

static void add_all_kinds(struct unseen *unseen, const struct mix *mix, double scale)
{
	for (size_t kind = 0; kind < FAULT_KINDS; kind++)
		unseen_add_kind(unseen, mix, kind, scale, kind);
}

/* How many samples like this one a window serves. */
static double samples_served(const struct sampling_round *round)
{
	const double blind_ns = (double)round->gaps.ns;

	return fmax(1, round->log.spacing_ns / fmax(blind_ns, 1));
}

static void add_window_error(struct unseen *unseen, const struct class_state *state,
			     const struct sampling_round *round, const struct weights *weights,
			     double scale, bool count_is_known)
{
	const struct kept_mix *kept = &state->kept;

	if (round->log.count > 1)
		unseen_add_spread(unseen, state->windows, &round->log, weights, scale,
				  count_is_known);
	else
		unseen_add_change(unseen, state->windows, kept->is_random ? kept->mix : NULL,
				  scale * mix_faults(state->windows), samples_served(round));
}

static double allocations_per_fault(const struct gap *gap)
{
	return (double)gap->counts.allocated / MAX(gap->counts.minor, 1);
}

/*
 * The share of the unseen minor faults that, by the pages allocated meanwhile, are unlike a mix
 * that allocates `expected` pages for each. Major faults allocate pages too.
 */
static double unlike_share(const struct gap *gap, double expected)
{
	const double read = (double)gap->counts.major * READAHEAD_PAGES / MAX(gap->counts.minor, 1);
	const double most = fmin(allocations_per_fault(gap), 1);
	const double least = CLAMP(allocations_per_fault(gap) - read, 0, 1);

	if (isnan(expected))
		return 0;
	return fmax(0, fmax(fmin(expected, 1) - most, least - expected));
}

/* Whether the kernel's counters give no sign that a kept mix of minor faults is out of date. */
static bool is_current(const struct kept_mix *kept, const struct sampling_round *round,
		       double missed)
{
	const struct gap gap = round->gaps;
	const double expected = kept->faults_per_ns * gap.ns;

	if (!kept->mix || kept->age_ns > 2.0 * round->log.spacing_ns ||
	    unlike_share(&gap, kept->allocations) > DOUBT_MAX - DOUBT)
		return false;
	/* A storm that ended has fewer. A burst that only began has no rate yet. */
	return !kept->faults_per_ns || (missed <= RATE_FACTOR * expected &&
					(missed >= expected / RATE_FACTOR || round->log.exact_ns));
}

/* For minor faults that no window of this sample explains. False if nothing else does. */
static bool stand_in(struct estimate *estimate, struct class_state *state,
		     const struct sampling_round *round, double missed)
{
	const struct gap gap = round->gaps;
	struct unseen *unseen = &estimate->unseen;
	struct kept_mix *kept = &state->kept;
	const bool is_lag = round->is_complete;

	if (!kept->mix || (!is_lag && !is_current(kept, round, missed)))
		return false;

	const double faults = missed * mix_faults(kept->mix) / kept->mix->counted;
	const double unlike = is_lag ? 0 : unlike_share(&gap, kept->allocations);
	const double doubt = DOUBT + unlike;

	kept->vouched += faults;
	kept->vouched_ns += gap.ns;
	if (!kept->is_random && kept->vouched > BURST_FAULTS && kept->vouched_ns > BURST_NS)
		return false;
	add_all_kinds(unseen, kept->mix, missed / kept->mix->counted);
	skipped_hooks_add(&estimate->skipped, &kept->skipped, missed / kept->mix->counted);
	if (kept->is_random && !is_lag)
		unseen_add_change(unseen, kept->mix, kept->earlier, faults, samples_served(round));
	else
		unseen_add_doubt(unseen, kept->mix, faults, doubt);
	return true;
}

/* Faults that may be of any kind. Their times may be twice those of a mix, which may be NULL. */
static void add_room(struct unseen *unseen, const struct mix *like, double faults, bool are_counted)
{
	const double mean_ns = like ? like->amounts[AMOUNT_NS][ALL_KINDS] / mix_faults(like) : 0;

	for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
		if (kind == KIND_THP)
			continue;
		unseen->margins[AMOUNT_COUNT][kind][MARGIN_ABOVE] +=
			kind == ALL_KINDS && are_counted ? 0 : faults;
		unseen->margins[AMOUNT_NS][kind][MARGIN_ABOVE] +=
			faults * fmax(2 * mean_ns, UNTIMED_MINOR_NS);
	}
}

/* Scales up the sample's windows. */
static void add_windows(struct estimate *estimate, const struct mix *windows,
			const struct sampling_round *round, double scale)
{
	const struct skipped_hooks skipped = skipped_in_mix(round, true);

	add_all_kinds(&estimate->unseen, windows, scale);
	skipped_hooks_add(&estimate->skipped, &skipped, scale);
}

/* The windows' own faults were seen, and are not added again. */
static double scale_without_count(const struct mix *windows)
{
	return fmax(0, 1 - windows->seen / mix_faults(windows));
}

/*
 * Where the kinds changed before the first window, the onset or the last sample tells what came
 * first. No window saw that, so all of it is in doubt. Returns the faults, as the kernel counts
 * them, that it added.
 */
static double add_overhang(struct unseen *unseen, const struct class_state *state,
			   const struct weights *weights, double missed)
{
	const struct kept_mix *kept = &state->kept;
	const bool is_onset = weights->earlier_slot < 0;

	if (!(weights->earlier_scale > 0) || !(is_onset || (kept->is_random && kept->samples == 1)))
		return 0;

	g_autofree struct mix *slot =
		is_onset ? NULL : mix_of_slot(kept->mix, weights->earlier_slot);
	const struct mix *earlier = is_onset ? state->nearby : slot;

	if (!earlier || !(mix_faults(earlier) > 0))
		return 0;

	const double scale = fmin(weights->earlier_scale, missed / earlier->counted);

	add_all_kinds(unseen, earlier, scale);
	unseen_add_doubt(unseen, earlier, scale * mix_faults(earlier), 1);
	return scale * earlier->counted;
}

/* Returns the faults that are in doubt. */
static double add_doubted_slots(struct unseen *unseen, const struct mix *windows,
				const struct weights *weights, double scale)
{
	double doubted = 0;

	for (unsigned int slot = 0; slot < SLOTS; slot++) {
		g_autofree struct mix *own =
			weights->doubted[slot] > 0 ? mix_of_slot(windows, slot) : NULL;

		if (mix_faults(own) > 0)
			unseen_add_doubt(unseen, own, scale * mix_faults(own),
					 weights->doubted[slot]);
		doubted += scale * mix_faults(own) * weights->doubted[slot];
	}
	return doubted;
}

/* `all_missed` is as the kernel counts, or NAN if it doesn't. */
static void estimate_minor(struct estimate *estimate, struct class_state *state,
			   const struct sampling_round *round, double all_missed)
{
	const struct gap gap = round->gaps;
	const struct mix *windows = mix_faults(state->windows) > 0 ? state->windows : NULL;
	const bool count_is_known = !isnan(all_missed);
	const double overhang =
		windows ? add_overhang(&estimate->unseen, state, &round->weights, all_missed) : 0;
	const double missed = fdim(all_missed, overhang);
	const bool explains =
		windows && (!count_is_known || weights_explain(windows->predicted, missed));
	double left = count_is_known ? missed : 0, doubted = overhang;

	if (windows) {
		const double scale = !count_is_known ? scale_without_count(windows)
				     : explains	     ? missed / windows->counted
						     : windows->predicted / windows->counted;

		add_windows(estimate, windows, round, scale);
		add_window_error(&estimate->unseen, state, round, &round->weights, scale,
				 count_is_known);
		doubted += add_doubted_slots(&estimate->unseen, windows, &round->weights, scale);
		left = explains ? 0 : left - windows->predicted;
		if (explains && count_is_known)
			unseen_add_doubt(&estimate->unseen, windows,
					 fmin(missed, round->weights.hidden), 1);
	}
	/*
	 * Without counters, a scope may have had the machine's hidden faults, and those of a gap.
	 */
	if (!count_is_known) {
		estimate->uncounted =
			round->weights.hidden +
			(gap.counts.minor + gap.counts.major) / fmax(1, round->log.windows);
		estimate->uncounted =
			fmin(estimate->uncounted, gap.counts.minor + gap.counts.major);
		add_room(&estimate->unseen, windows ?: state->nearby, estimate->uncounted, false);
		/* And those in doubt may have been another scope's. */
		estimate->unseen.margins[AMOUNT_COUNT][ALL_KINDS][MARGIN_BELOW] += doubted;
	}
	if (!explains && round->log.onset_ns) {
		drop(&state->kept);
		if (mix_faults(state->nearby) > 0)
			keep(&state->kept, &state->nearby, false, round);
		state->kept.allocations = round->onset_allocating;
	}
	if (left > 0 && !stand_in(estimate, state, round, left)) {
		add_room(&estimate->unseen, windows ?: state->kept.mix, left, true);
		estimate->unexplained = left;
		drop(&state->kept);
	}
	if (explains) {
		keep(&state->kept, &state->windows, true, round);
		state->kept.allocations = allocations_per_fault(&gap);
	}
	if (count_is_known && gap.ns && (explains || !round->log.onset_ns))
		state->kept.faults_per_ns = all_missed / gap.ns;
}

/* The best mix of major or huge faults, or NULL. Any that were timed nearby beat none. */
static const struct mix *slow_mix(const struct class_state *state,
				  const struct sampling_round *round)
{
	if (mix_faults(state->windows) > 0)
		return state->windows;
	if (mix_faults(state->nearby) > 0)
		return state->nearby;
	return state->kept.age_ns <= fmax(2.0 * round->log.spacing_ns, LAG_NS) ? state->kept.mix
									       : NULL;
}

/* Adds faults of one kind, with the times of a mix's own of that kind or else of all its faults. */
static void add_slow_kind(struct estimate *estimate, const struct mix *mix, size_t kind,
			  double faults)
{
	struct unseen *unseen = &estimate->unseen;

	if (mix && mix->amounts[AMOUNT_COUNT][kind] > 0) {
		unseen_add_kind(unseen, mix, kind, faults / mix->amounts[AMOUNT_COUNT][kind], kind);
	} else if (mix) {
		for (size_t like = 0; like < FAULT_KINDS; like++)
			unseen_add_kind(unseen, mix, like, faults / mix_faults(mix), kind);
	} else {
		unseen->amounts[AMOUNT_COUNT][kind] += faults;
		unseen->amounts[AMOUNT_COUNT][ALL_KINDS] += faults;
		unseen->margins[AMOUNT_NS][kind][MARGIN_ABOVE] += faults * UNTIMED_SLOW_NS;
		unseen->margins[AMOUNT_NS][ALL_KINDS][MARGIN_ABOVE] += faults * UNTIMED_SLOW_NS;
		estimate->untimed[kind] += faults;
		estimate->untimed[ALL_KINDS] += faults;
	}
}

/*
 * Major and huge faults that were timed at no random time may be half or twice as long as others.
 */
static void add_time_doubt(struct unseen *unseen, const struct mix *mix, double faults)
{
	for (size_t kind = 0; kind <= ALL_KINDS; kind++) {
		const double ns = faults * mix->amounts[AMOUNT_NS][kind] / mix_faults(mix);

		unseen->margins[AMOUNT_NS][kind][MARGIN_BELOW] += ns / 2;
		unseen->margins[AMOUNT_NS][kind][MARGIN_ABOVE] += ns;
	}
}

/* A major fault is on swap or on a file, and the pages that came from swap bound the first. */
static void estimate_major(struct estimate *estimate, const struct class_state *state,
			   const struct mix *mix, const struct kernel_faults *kernel, double missed)
{
	const double most = CLAMP(kernel->swapped_in - kernel->swaps_seen, 0, missed);
	const double least =
		kernel->is_machine
			? CLAMP(kernel->swapped_in / SWAP_CLUSTER_PAGES - kernel->swaps_seen, 0,
				most)
			: 0;
	const double share = mix ? mix->amounts[AMOUNT_COUNT][KIND_SWAP] / mix_faults(mix) : 1;
	const double swap = CLAMP(share * missed, share > 0 ? 0 : least, most);
	double(*margins)[MARGINS] = estimate->unseen.margins[AMOUNT_COUNT];

	add_slow_kind(estimate, mix, KIND_SWAP, swap);
	add_slow_kind(estimate, mix, KIND_FILE, missed - swap);
	if (mix && mix == state->windows && swap == share * missed)
		return;
	margins[KIND_SWAP][MARGIN_BELOW] += fmax(0, swap - least);
	margins[KIND_FILE][MARGIN_ABOVE] += fmax(0, swap - least);
	margins[KIND_SWAP][MARGIN_ABOVE] += most - swap;
	margins[KIND_FILE][MARGIN_BELOW] += most - swap;
}

/* Each major fault is taken to be on swap or on a file, also one whose kind was lost. */
static void add_skipped_majors(struct estimate *estimate, const struct class_state *state,
			       const struct mix *mix, const struct sampling_round *round,
			       double missed)
{
	const struct skipped_hooks skipped = mix == state->kept.mix
						     ? state->kept.skipped
						     : skipped_in_mix(round, mix == state->windows);
	const double calls = skipped.timing + skipped.naming + skipped.refining;

	estimate->skipped.refining += fmin(missed, calls * missed / mix_faults(mix));
}

/* For a class that the kernel has no count of in this scope. */
static void scale_by_time(struct estimate *estimate, const struct class_state *state,
			  const struct sampling_round *round)
{
	if (!(mix_faults(state->windows) > 0))
		return;
	add_windows(estimate, state->windows, round, scale_without_count(state->windows));
	add_window_error(&estimate->unseen, state, round, NULL, scale_without_count(state->windows),
			 false);
}

/* Returns the faults, as the kernel counts them, that it has added. */
static double estimate_slow(struct estimate *estimate, struct estimator *estimator,
			    enum fault_class class, const struct sampling_round *round,
			    const struct kernel_faults *kernel, double missed)
{
	struct class_state *state = &estimator->classes[class];
	const struct mix *mix = slow_mix(state, round);
	const double tries = mix ? mix->counted / mix_faults(mix)
				 : 1 + (class == CLASS_MAJOR && round->retries_count);

	if (isnan(class == CLASS_MAJOR ? kernel->major : kernel->huge)) {
		scale_by_time(estimate, state, round);
		return mix_faults(state->windows) > 0
			       ? state->windows->counted * scale_without_count(state->windows)
			       : 0;
	}
	if (missed > 0) {
		if (class == CLASS_MAJOR)
			estimate_major(estimate, state, mix, kernel, missed);
		else
			add_slow_kind(estimate, mix, KIND_THP, missed);
		if (mix && class == CLASS_MAJOR)
			add_skipped_majors(estimate, state, mix, round, missed);
		if (mix && mix == state->windows)
			add_window_error(&estimate->unseen, state, round, NULL,
					 missed / mix_faults(mix), true);
		else if (mix)
			add_time_doubt(&estimate->unseen, mix, missed);
	}
	if (mix && mix != state->kept.mix)
		keep(&state->kept, mix == state->windows ? &state->windows : &state->nearby,
		     mix == state->windows, round);
	return missed * tries;
}

/* A fault that was given up would have stood for many, and may have been any scope's. */
static void add_given_up(struct unseen *unseen, const struct window_log *log)
{
	const double weight = window_log_top_weight(log);

	for (size_t kind = 0; kind <= ALL_KINDS; kind++)
		unseen->margins[AMOUNT_NS][kind][MARGIN_ABOVE] += 2 * weight * log->given_up_ns;
}

static void start_next_sample(struct estimator *estimator, const struct sampling_round *round)
{
	estimator->counted = 0;
	for (struct class_state *state = estimator->classes;
	     state < estimator->classes + FAULT_CLASSES; state++) {
		state->seen = 0;
		g_clear_pointer(&state->windows, g_free);
		g_clear_pointer(&state->nearby, g_free);
		state->kept.samples++;
		state->kept.age_ns += window_log_ns(&round->log);
		if (state->kept.age_ns > (round->is_complete ? LAG_NS : STAND_IN_MAX_NS))
			drop(&state->kept);
	}
}

bool estimator_finish(struct estimator *estimator, const struct sampling_round *round,
		      const struct kernel_faults *kernel, struct estimate *estimate)
{
	struct class_state *classes = estimator->classes;
	const double lag_max = round->lag_max + round->lead;
	double missed = take_missed(&estimator->ahead, estimator->counted, kernel->all, lag_max);
	const double major = take_missed(&classes[CLASS_MAJOR].ahead, classes[CLASS_MAJOR].seen,
					 kernel->major, lag_max);
	const double huge = take_missed(&classes[CLASS_HUGE].ahead, classes[CLASS_HUGE].seen,
					kernel->huge, lag_max);
	/* A cgroup's count of the faults that went unseen may come when all are seen again. */
	const bool is_late = !kernel->is_machine && missed > 0 && sampling_may_be_late(round);
	const bool has_unseen = !round->is_complete || is_late;

	estimate->faults =
		classes[CLASS_MINOR].seen + classes[CLASS_MAJOR].seen + classes[CLASS_HUGE].seen;
	if (has_unseen) {
		const double seen = estimate->faults, all_missed = missed;

		*estimate = (struct estimate){ .skipped = round->skipped };
		missed -= estimate_slow(estimate, estimator, CLASS_MAJOR, round, kernel,
					fmin(major, missed));
		if (round->tells_kinds)
			missed -= estimate_slow(estimate, estimator, CLASS_HUGE, round, kernel,
						CLAMP(missed, 0, huge));
		estimate_minor(estimate, &classes[CLASS_MINOR], round,
			       isnan(kernel->all) ? NAN : fmax(0, missed));

		const double added =
			estimate->unseen.amounts[AMOUNT_COUNT][ALL_KINDS] + estimate->unexplained;
		double *margins = estimate->unseen.margins[AMOUNT_COUNT][ALL_KINDS];

		estimate->faults = seen + added;
		add_given_up(&estimate->unseen, &round->log);
		/* The retries that were taken off the kernel's count are an estimate too. */
		if (round->retries_count && all_missed > added)
			margins[MARGIN_ABOVE] = margins[MARGIN_BELOW] =
				(all_missed - added) * DOUBT;
	}
	start_next_sample(estimator, round);
	return has_unseen;
}

void estimator_forget(struct estimator *estimator)
{
	for (struct class_state *state = estimator->classes;
	     state < estimator->classes + FAULT_CLASSES; state++) {
		g_clear_pointer(&state->windows, g_free);
		g_clear_pointer(&state->nearby, g_free);
		drop(&state->kept);
	}
}
