// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/op.h"

#include "base/lists.h"
#include "scores/result_unit.h"

#define OR_A_JOB "If every run did the same work, --per-unit " OP_JOB " gives totals for that job"

/* Lengths that are this far apart differ. */
#define APART 1.05

/* A result as one pick gave it. */
struct given {
	GArray *values;		    /* doubles */
	double seconds;		    /* of the pick's phases, uncut */
	const char *unit;	    /* the first that was recorded, or NULL */
	struct op_reading *reading; /* gets their units, unless it is NULL */
};

/* What the result is taken for. A count that nothing tells has the kind RESULT_UNTOLD. */
struct work {
	struct result_nature nature;
	const char *unit; /* that told it, or NULL if the name had to */
};

static void note_unit(struct op_reading *reading, const char *unit)
{
	if (!reading || !result_nature_of_unit(unit).kind)
		return;
	reading->unit = reading->unit ?: text_intern(unit);
	if (!result_units_count_alike(reading->unit, unit) ||
	    result_nature_of_unit(reading->unit).kind != result_nature_of_unit(unit).kind)
		reading->other_unit = text_intern(unit);
}

static void take_values(const GArray *results, const char *name, const struct pick *pick,
			struct given *given)
{
	for_each_value(const struct stored_result, stored, results) {
		if (!streq(stored->result.name, name) || !pick_has_phase(pick, stored->phase->seq))
			continue;
		given->unit = given->unit ?: stored->result.unit;
		note_unit(given->reading, stored->result.unit);
		g_array_append_val(given->values, stored->result.value);
	}
}

static int read_given(struct store *store, const struct pick *pick, const char *name,
		      struct given *given)
{
	const GPtrArray *phases = pick->run->phases;
	scoped(pick_free) struct pick *next = pick_new(pick->run);
	g_autoptr(GArray) results = NULL;
	unsigned int last_seq = 0;

	TRY(store_results(store, pick->run, &results));
	for_each_value(const struct slice, slice, pick->slices) {
		given->seconds += phase_seconds(slice->phase);
		last_seq = (unsigned int)slice->phase->seq;
	}
	take_values(results, name, pick, given);
	if (!given->values->len && last_seq < phases->len &&
	    phase_seconds(phases->pdata[last_seq]) < given->seconds / 2) {
		pick_add_phase(next, phases->pdata[last_seq]);
		take_values(results, name, next, given);
	}
	return 0;
}

static void widen(struct op_range *range, double value)
{
	range->least = fmin(range->least ?: value, value);
	range->most = fmax(range->most, value);
}

static double spread_of(struct op_range range)
{
	return range.most / range.least;
}

/* Where every run does the same job, a rate falls as the length grows. */
static bool moves_as_a_rate(const struct op_reading *reading)
{
	return spread_of(reading->seconds) > APART &&
	       spread_of(reading->products) < sqrt(spread_of(reading->means));
}

int op_survey(struct store *store, const struct pick *pick, struct op op,
	      struct op_reading *reading)
{
	g_autoptr(GArray) values = ARRAY_OF(double);
	struct given given = { values, .reading = reading };

	TRY(read_given(store, pick, op.result, &given));
	if (values->len) {
		const double mean = reduce_values(REDUCE_MEAN, values);

		widen(&reading->means, mean);
		widen(&reading->products, mean * given.seconds);
		widen(&reading->seconds, given.seconds);
	}
	for_each_value(const double, value, values) {
		reading->given = true;
		reading->fractions |= *value != floor(*value);
		reading->cut |= pick_is_cut(pick);
	}
	return 0;
}

static bool is_stated_job(struct op op)
{
	return g_strcmp0(op.unit, OP_JOB) == 0;
}

static struct work work_of(struct op op, const struct op_reading *reading)
{
	const char *unit = op.unit ?: reading->unit;
	const struct result_nature told = result_nature_of_unit(unit);
	const struct result_nature named = result_nature_of_name(op.result);

	if (is_stated_job(op))
		return (struct work){ { RESULT_DURATION } };
	/* "tps" in "transactions" says what is counted, and "p99" in "ms" what is timed. */
	if (!op.unit &&
	    (!told.kind || (told.kind == RESULT_DURATION && named.kind == RESULT_LATENCY) ||
	     (told.kind == RESULT_COUNT && named.kind == RESULT_RATE && !named.guessed)))
		return (struct work){ named };
	return (struct work){ told, unit };
}

static int check_stated_unit(struct op op, const struct op_reading *reading)
{
	const struct result_nature own = result_nature_of_unit(reading->unit);
	const struct result_nature stated = result_nature_of_unit(op.unit);

	if (!stated.kind)
		return fail(
			-EUSAGE,
			"--per-unit '%s' tells neither a rate, such as 1/s, nor a count, such as "
			"count or rows",
			op.unit);
	/* A unit such as "rows" may be meant per second. */
	if (own.kind && own.kind != RESULT_COUNT &&
	    (own.kind != stated.kind || own.per_seconds != stated.per_seconds))
		return fail(-EUSAGE,
			    "--per-unit '%s': '%s' was recorded in '%s'; leave out --per-unit",
			    op.unit, op.result, reading->unit);
	return 0;
}

static const char *why_not_work(struct op op, const struct op_reading *reading)
{
	const struct work work = work_of(op, reading);
	const enum result_kind kind = work.nature.kind;
	const bool is_rate = kind == RESULT_UNTOLD && moves_as_a_rate(reading);

	if (is_rate || (kind == RESULT_UNTOLD && reading->fractions))
		return text_phrase("'%s' has no unit, and %s. Say what it is: --per-unit 1/s for a "
				   "rate, or --per-unit count. " OR_A_JOB,
				   op.result,
				   is_rate ? "it falls as the runs get longer, as a rate would"
					   : "its values are not whole, as a count's would be");
	if (kind == RESULT_LATENCY || kind == RESULT_RATIO)
		return text_phrase("'%s' is a %s (%s), not an amount of work. " OR_A_JOB, op.result,
				   kind == RESULT_RATIO ? "ratio" : "latency",
				   work.unit ?: "by its name; --per-unit corrects that");
	if (kind != RESULT_DURATION && reading->other_unit)
		return text_phrase(
			"the runs give '%s' both in '%s' and in '%s', so their ops differ; "
			"choose runs that agree",
			op.result, reading->unit, reading->other_unit);
	return NULL;
}

const char *op_obstacle(struct op op, const struct op_reading *reading)
{
	/* A stated unit that is wrong is the user's slip, and an error. */
	if (!reading->given ||
	    (op.unit && !is_stated_job(op) && check_stated_unit(op, reading) < 0))
		return NULL;

	const char *why = why_not_work(op, reading);

	return why ? text_phrase("Figures are per second, not per op: %s", why) : NULL;
}

int ops_per_second(struct store *store, const struct pick *pick, struct op op,
		   const struct op_reading *reading, double *rate)
{
	g_autoptr(GArray) values = ARRAY_OF(double);
	const struct work work = work_of(op, reading);
	struct given given = { values };

	*rate = NAN;
	TRY(read_given(store, pick, op.result, &given));
	if (!values->len)
		return 0;
	if (op.unit && !is_stated_job(op))
		TRY(check_stated_unit(op, reading));
	/* One run may count per second, and another per minute. */
	if (work.nature.kind == RESULT_RATE)
		*rate = reduce_values(op.reduce, values) /
			(result_nature_of_unit(given.unit).per_seconds ?: work.nature.per_seconds);
	else if (work.nature.kind == RESULT_DURATION && !pick->run->untimed)
		*rate = 1 / given.seconds;
	else if (!pick->run->untimed)
		*rate = reduce_values(REDUCE_SUM, values) / given.seconds;
	if (!isfinite(*rate) || *rate <= 0)
		*rate = NAN;
	return 0;
}

const char *op_name(struct op op, const struct op_reading *reading)
{
	return work_of(op, reading).nature.kind == RESULT_DURATION ? OP_JOB : "op";
}

const char *op_assumption(struct op op, const struct op_reading *reading)
{
	const struct work work = work_of(op, reading);
	const enum result_kind kind = work.nature.kind;

	if (op.unit)
		return NULL;
	if (kind == RESULT_DURATION)
		return text_phrase("As %s is a duration, figures are per " OP_JOB
				   ", and compare only if every run did the same work.",
				   op.result);
	if (work.unit || (kind == RESULT_RATE && !work.nature.guessed))
		return NULL;
	return text_phrase("No unit tells what %s is, so it is taken for a %s.", op.result,
			   kind == RESULT_RATE ? "rate per second; if it is not, add --per-unit"
					       : "count; if it is a rate, add --per-unit 1/s");
}

static const char *describe_work(struct op op, struct work work)
{
	const char *kind = work.nature.kind == RESULT_RATE ? "rate" : "count";

	if (work.nature.kind == RESULT_DURATION)
		return text_phrase("A " OP_JOB " is all the work behind %s in one run.", op.result);
	return text_phrase("An op is one unit of the work behind %s%s.", op.result,
			   !work.unit ? ""
			   : streq(work.unit, kind)
				   ? ", which is a count"
				   : text_phrase(", which is a %s (%s)", kind, work.unit));
}

const char *op_describe(struct op op, const struct op_reading *reading)
{
	return text_both(
		text_both(describe_work(op, work_of(op, reading)), " ", op_assumption(op, reading)),
		" ",
		reading->cut ? "Results have no times, so the cut is taken to have done its "
			       "work at the pace of its whole phase."
			     : NULL);
}
