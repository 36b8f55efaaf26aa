// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/probes/stretches.h"

#include <math.h>

/* Two windows differ if this share of their faults is of other kinds. */
#define CHANGE_SHARE 0.4
/* However steady a stretch, its allocations and its time for each fault may vary by so much. */
#define ALLOCATIONS_NOISE 0.02
#define TIME_NOISE 0.05
/* The same for the allocations that a window's kinds suggest. */
#define GUESSED_ALLOCATIONS_NOISE 0.1
/* Allocations for each fault that are off by more are not those of a window's kinds. */
#define ALLOCATIONS_OFF 0.25

enum {
	INNER_WINDOWS_MIN = 2,
	WINDOW_FAULTS_MIN = 8,
};

/* The slots of a stretch that saw enough to tell. */
struct telling {
	unsigned int first;
	unsigned int last;
	unsigned int windows;
};

double sum_of_kinds(const double counts[FAULT_KINDS])
{
	double sum = 0;

	for (size_t kind = 0; kind < FAULT_KINDS; kind++)
		sum += counts[kind];
	return sum;
}

double allocating_share(const double counts[FAULT_KINDS])
{
	return (counts[KIND_OF(FAULT_ANON)] + counts[KIND_OF(FAULT_COW)]) / sum_of_kinds(counts);
}

static bool differ(const double a[FAULT_KINDS], const double b[FAULT_KINDS])
{
	const double all_a = sum_of_kinds(a), all_b = sum_of_kinds(b);
	double distance = 0;

	for (size_t kind = 0; kind < FAULT_KINDS; kind++)
		distance += fabs(a[kind] / all_a - b[kind] / all_b) / 2;
	return distance > CHANGE_SHARE;
}

/* Returns how many there are, or 0 if the kinds change too often. */
static unsigned int find_telling(const struct window_log *log, const struct slot_faults *seen,
				 struct telling stretches[STRETCHES_MAX])
{
	unsigned int count = 0;

	/* Slots that hold several windows are in no order of time. */
	for (unsigned int slot = 0; slot < log->count && log->windows <= SLOTS; slot++) {
		if (sum_of_kinds(seen->counts[slot]) < WINDOW_FAULTS_MIN)
			continue;
		if (!count || differ(seen->counts[stretches[count - 1].last], seen->counts[slot])) {
			if (count == STRETCHES_MAX ||
			    (count > 1 && stretches[count - 1].windows < INNER_WINDOWS_MIN))
				return 0;
			stretches[count++] = (struct telling){ .first = slot };
		}
		stretches[count - 1].last = slot;
		stretches[count - 1].windows++;
	}
	return count;
}

static struct gap gaps_from(const struct window_log *log, unsigned int first, unsigned int end)
{
	struct gap gap = {};

	for (unsigned int index = first; index < end; index++)
		gap_add(&gap, window_log_gap(log, index));
	return gap;
}

static double clue_of(const struct gap *gap, enum clue clue)
{
	return (double)(clue == CLUE_TIME ? gap->ns : gap->counts.allocated) /
	       MAX(gap->counts.minor, 1);
}

static struct inside inside_of(const struct window_log *log, unsigned int first, unsigned int end)
{
	const struct gap all = gaps_from(log, first, end);
	struct inside inside = { all.counts.minor };

	for (enum clue clue = 0; clue < CLUES; clue++) {
		const double mean = inside.means[clue] = clue_of(&all, clue);

		inside.variances[clue] =
			pow(clue == CLUE_TIME ? TIME_NOISE * mean : ALLOCATIONS_NOISE, 2);
		for (unsigned int index = first; index < end; index++)
			inside.variances[clue] +=
				pow(clue_of(window_log_gap(log, index), clue) - mean, 2) *
				window_log_gap(log, index)->counts.minor / fmax(inside.faults, 1);
	}
	return inside;
}

/* With too few faults inside a stretch, the kinds that its window saw are all there is to go by. */
static struct inside beside_edge(const struct inside *inside, const double window[FAULT_KINDS],
				 const struct gap *edge)
{
	if (inside->faults > edge->counts.minor / 8.0)
		return *inside;
	return (struct inside){ .means = { allocating_share(window), NAN },
				.variances = { pow(GUESSED_ALLOCATIONS_NOISE, 2) } };
}

/* A side whose time is NAN was not measured. */
static bool are_told_apart(struct inside early, struct inside late)
{
	bool is_apart = false;

	for (enum clue clue = 0; clue < CLUES; clue++)
		is_apart |= fabs(early.means[clue] - late.means[clue]) >
			    3 * sqrt(early.variances[clue] + late.variances[clue]);
	return is_apart && !isnan(early.means[CLUE_TIME] + late.means[CLUE_TIME]);
}

/*
 * Shares out the faults between two stretches. Each clue weighs by how well it tells the two apart.
 * One that is like neither is left out.
 */
static void split_edge(const struct gap *edge, struct inside early, struct inside late,
		       struct stretch pair[2])
{
	double weight = 1 / UNKNOWN_SHARE, sum = weight / 2, worth[CLUES];

	for (enum clue clue = 0; clue < CLUES; clue++) {
		const double apart = early.means[clue] - late.means[clue];
		const double share = (clue_of(edge, clue) - late.means[clue]) / apart;

		worth[clue] =
			fmax(0, 2 * apart * apart / (early.variances[clue] + late.variances[clue]));
		if (!(fabs(share - 0.5) < 0.5 + 3 / sqrt(worth[clue]))) {
			/* The time's still tells which side a pause would be taken for. */
			worth[clue] *= clue == CLUE_TIME;
			continue;
		}
		weight += worth[clue];
		sum += worth[clue] * share;
	}

	const double early_faults = CLAMP(sum / weight, 0, 1) * edge->counts.minor;
	const double late_faults = edge->counts.minor - early_faults;
	const double by_time =
		worth[CLUE_TIME] / (1 / UNKNOWN_SHARE + worth[CLUE_ALLOCATIONS] + worth[CLUE_TIME]);

	pair[0].faults += early_faults;
	pair[1].faults += late_faults;
	pair[0].edge_faults = edge->counts.minor;
	/* A pause passes for faults of the slower kind. */
	pair[0].edge_surplus =
		by_time *
		(early.means[CLUE_TIME] > late.means[CLUE_TIME] ? early_faults : -late_faults);
}

/* Whether the two windows' kinds allocate unlike, and the kernel's counts agree with them. */
static bool do_allocations_tell(const struct gap *edge, struct inside early, struct inside late,
				double early_share, double late_share)
{
	const double apart = fabs(early_share - late_share);

	return apart > 2 * ALLOCATIONS_OFF &&
	       fabs(early.means[CLUE_ALLOCATIONS] - early_share) < ALLOCATIONS_OFF &&
	       fabs(late.means[CLUE_ALLOCATIONS] - late_share) < ALLOCATIONS_OFF &&
	       fabs(clue_of(edge, CLUE_ALLOCATIONS) - (early_share + late_share) / 2) <
		       apart / 2 + ALLOCATIONS_OFF;
}

/*
 * Shares out the edge between two stretches, by the last window of one and the other's first.
 * Returns whether the kernel's counts tell the two apart.
 */
static bool join(const struct gap *edge, const struct inside insides[2],
		 const double early_window[FAULT_KINDS], const double late_window[FAULT_KINDS],
		 struct stretch pair[2])
{
	const struct inside early = beside_edge(&insides[0], early_window, edge);
	const struct inside late = beside_edge(&insides[1], late_window, edge);
	const bool allocations_tell = do_allocations_tell(
		edge, early, late, allocating_share(early_window), allocating_share(late_window));

	pair[0].is_told_by_allocations &= allocations_tell;
	pair[1].is_told_by_allocations &= allocations_tell;
	split_edge(edge, early, late, pair);
	return are_told_apart(early, late);
}

/*
 * The faults before a sample's first telling window that are still of the earlier stretch. If the
 * change came in the sample before, there is no taking back what that was given.
 */
static double overhang_of(const struct window_log *log, const struct slot_faults *seen,
			  const struct last_stretch *earlier, struct telling first)
{
	if (log->slots[first.first].exact_before_ns > log->slots[0].exact_before_ns ||
	    sum_of_kinds(earlier->counts) < WINDOW_FAULTS_MIN ||
	    !differ(earlier->counts, seen->counts[first.first]))
		return 0;

	const struct inside insides[2] = { earlier->inside,
					   inside_of(log, first.first + 1, first.last + 1) };
	struct gap edge = gaps_from(log, 0, first.first + 1);
	struct stretch pair[2] = { { .is_told_by_allocations = true } };

	gap_add(&edge, &earlier->since);
	if (!join(&edge, insides, earlier->counts, seen->counts[first.first], pair) &&
	    !pair[0].is_told_by_allocations)
		return 0;
	return fmax(0, pair[0].faults - earlier->since.counts.minor);
}

static struct last_stretch last_stretch_of(const struct window_log *log,
					   const struct slot_faults *seen, struct telling telling)
{
	/* A storm that let all faults be seen again is over. */
	if (log->exact_ns > log->slots[telling.last].exact_before_ns)
		return (struct last_stretch){};

	struct last_stretch last = { .slot = (int)telling.last,
				     .inside = inside_of(log, telling.first + 1, telling.last + 1),
				     .since = gaps_from(log, telling.last + 1, log->count + 1) };

	memcpy(last.counts, seen->counts[telling.last], sizeof(last.counts));
	return last;
}

struct last_stretch stretch_before(const struct window_log *log, const struct slot_faults *seen,
				   const struct last_stretch *last)
{
	struct last_stretch onset = { .slot = -1 };

	if (!log->slots[0].exact_before_ns)
		return *last;
	/* A second storm's onset would be mixed in. */
	if (log->exact_ns == log->slots[0].exact_before_ns)
		memcpy(onset.counts, seen->onset, sizeof(onset.counts));
	return onset;
}

struct stretches stretches_find(const struct window_log *log, const struct slot_faults *seen,
				const struct last_stretch *earlier)
{
	struct telling telling[STRETCHES_MAX];
	const unsigned int count = find_telling(log, seen, telling);

	if (!count)
		return (struct stretches){};

	struct stretches found = { .count = count,
				   .are_confirmed = count > 1,
				   .overhang = overhang_of(log, seen, earlier, telling[0]),
				   .last = last_stretch_of(log, seen, telling[count - 1]) };
	const unsigned int start = found.overhang > 0 ? telling[0].first + 1 : 0;
	struct inside inside[STRETCHES_MAX];

	for (unsigned int i = 0; i < count; i++) {
		const bool is_last = i + 1 == count;

		inside[i] = inside_of(log, i ? telling[i].first + 1 : start,
				      (is_last ? log->count : telling[i].last) + 1);
		found.each[i] =
			(struct stretch){ i ? telling[i].first : 0,
					  is_last ? log->count : telling[i + 1].first,
					  inside[i].faults, .is_told_by_allocations = count > 1 };
	}
	found.each[0].faults += gaps_from(log, 0, start).counts.minor - found.overhang;
	for (unsigned int i = 0; i + 1 < count; i++) {
		const unsigned int before = telling[i].last, after = telling[i + 1].first;
		const struct gap edge = gaps_from(log, before + 1, after + 1);

		found.are_confirmed &= join(&edge, &inside[i], seen->counts[before],
					    seen->counts[after], &found.each[i]);
	}
	return found;
}
