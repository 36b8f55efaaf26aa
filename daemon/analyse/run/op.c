// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/run/op.h"

#include "base/lists.h"
#include "scores/result_unit.h"

#define OR_A_JOB "If every run did the same work, --per-unit " OP_JOB " divides by that one job"

/* A result as one pick gave it. */
struct given {
	GArray *values;	  /* doubles */
	const char *unit; /* the first that was recorded, or NULL */
	double seconds;	  /* of the pick's phases, uncut */
};

static double phase_seconds(const struct phase *phase)
{
	return (double)(phase->end_ns - phase->start_ns) / NS_PER_S;
}

static void take_values(const GArray *results, const char *name, const struct pick *pick,
			struct given *given)
{
	for_each_value(const struct stored_result, stored, results) {
		if (!streq(stored->result.name, name) || !pick_has_phase(pick, stored->phase->seq))
			continue;
		if (stored->result.unit && *stored->result.unit)
			given->unit = given->unit ?: stored->result.unit;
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

static bool are_whole(const GArray *values)
{
	for_each_value(const double, value, values)
		if (*value != floor(*value))
			return false;
	return true;
}

/* *unit becomes the unit that told, or NULL if the name had to. */
static int tell_nature(struct op op, const struct given *given, struct result_nature *nature,
		       const char **unit)
{
	const struct result_nature own = result_nature_of_unit(given->unit);
	const struct result_nature stated = result_nature_of_unit(op.unit);
	const struct result_nature named = result_nature_of_name(op.result);

	if (op.unit && !stated.kind)
		return fail(
			-EUSAGE,
			"--per-unit '%s' tells neither a rate, such as 1/s, nor a count, such as "
			"count or rows",
			op.unit);
	if (op.unit && own.kind &&
	    (own.kind != stated.kind || own.per_seconds != stated.per_seconds))
		return fail(-EUSAGE,
			    "--per-unit '%s': '%s' was recorded in '%s'; leave out --per-unit",
			    op.unit, op.result, given->unit);
	*unit = own.kind ? given->unit : op.unit;
	*nature = own.kind ? own : op.unit ? stated : named;
	/* "tps" in "transactions" says what is counted, but not that it is a count. */
	if (!op.unit && own.kind == RESULT_COUNT && named.kind == RESULT_RATE) {
		*nature = named;
		*unit = NULL;
	}
	if (!*unit && nature->kind == RESULT_COUNT && !are_whole(given->values))
		nature->kind = RESULT_UNTOLD;
	return 0;
}

static int check_is_work(struct op op, enum result_kind kind, const char *unit)
{
	if (kind == RESULT_UNTOLD)
		return fail(-EUSAGE,
			    "--per: '%s' has no unit that tells whether it is a count, a rate or a "
			    "duration. Add --per-unit count, or a rate's unit such as --per-unit "
			    "1/s. " OR_A_JOB ". For new runs, see --result-unit",
			    op.result);
	if (kind == RESULT_DURATION || kind == RESULT_RATIO)
		return fail(-EUSAGE, "--per: '%s' is a %s (%s), not an amount of work. " OR_A_JOB,
			    op.result, kind == RESULT_RATIO ? "ratio" : "duration",
			    unit ?: "by its name; --per-unit corrects that");
	return 0;
}

static const char *describe_nature(struct result_nature nature, const char *unit)
{
	const char *kind = nature.kind == RESULT_RATE ? "rate" : "count";

	if (unit)
		return streq(unit, kind) ? "a count" : text_phrase("a %s (%s)", kind, unit);
	return text_phrase("taken for a %s by its name", kind);
}

int ops_per_second(struct store *store, const struct pick *pick, struct op op,
		   struct op_reading *reading, double *rate)
{
	g_autoptr(GArray) values = ARRAY_OF(double);
	const bool is_job = g_strcmp0(op.unit, OP_JOB) == 0;
	struct result_nature nature = { RESULT_COUNT };
	struct given given = { values };
	const char *unit = NULL;

	*rate = NAN;
	TRY(read_given(store, pick, op.result, &given));
	if (!values->len)
		return 0;
	if (!is_job) {
		TRY(tell_nature(op, &given, &nature, &unit));
		TRY(check_is_work(op, nature.kind, unit));
		if (reading->unit && given.unit && !streq(reading->unit, given.unit))
			return fail(
				-EUSAGE,
				"--per: the runs give '%s' both in '%s' and in '%s', so their ops "
				"differ; choose runs that agree",
				op.result, reading->unit, given.unit);
	}
	reading->nature = reading->nature ?: describe_nature(nature, unit);
	reading->unit = reading->unit ?: given.unit;
	reading->cut |= pick_is_cut(pick);

	if (nature.kind == RESULT_RATE)
		*rate = reduce_values(op.reduce, values) / nature.per_seconds;
	else if (!pick->run->untimed)
		*rate = (is_job ? 1 : reduce_values(REDUCE_SUM, values)) / given.seconds;
	if (!isfinite(*rate) || *rate <= 0)
		*rate = NAN;
	return 0;
}

const char *op_describe(struct op op, const struct op_reading *reading)
{
	const char *what =
		g_strcmp0(op.unit, OP_JOB) == 0
			? text_phrase("all the work behind %s in one run, as one job", op.result)
			: text_phrase("one unit of the work behind %s, which is %s", op.result,
				      reading->nature);

	return text_phrase("An " OP_UNIT " is %s.%s", what,
			   reading->cut
				   ? " Results have no times, so the cut is taken to have done its "
				     "work at the pace of its whole phase."
				   : "");
}
