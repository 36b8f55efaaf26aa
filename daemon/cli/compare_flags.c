// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/compare_flags.h"

#include "analyse/profile/names.h"

struct compare_options compare_choice;
bool compare_per_given;

static const char *const test_names[] = { "welch", "mann-whitney", NULL };

/* 99, 99% and 0.99 are the same. */
static int flag_confidence(const struct flag *flag, const char *text)
{
	double level;

	TRY(parse_percent(text, &level));
	if (level >= 1 || g_str_has_suffix(text, "%"))
		level /= 100;
	if (level < 0.5 || level > 0.99999)
		return fail(-EUSAGE, "%s is not between 50 and 99.999 percent", text);
	*(double *)flag->target = level;
	return 0;
}

static int flag_test(const struct flag *flag, const char *text)
{
	compare_choice.test_is_given = true;
	return flag_choice(flag, text);
}

/* "second" is the default, which no result stands for. */
static int flag_per(const struct flag *flag, const char *text)
{
	TRY(flag_text(flag, text));
	compare_per_given = true;
	compare_choice.per_second = streq(text, "second");
	if (compare_choice.per_second)
		compare_choice.op.result = NULL;
	return 0;
}

/* Whether one renames the same function as the other does, or what the other gives. */
static bool takes_name_of(const char *one, const char *other)
{
	g_autofree char *old_name = g_strndup(one, (size_t)(rename_divider(one) - one));

	return strncmp(one, other, strlen(old_name) + 1) == 0 ||
	       streq(old_name, rename_divider(other) + 1);
}

static int flag_rename(const struct flag *flag, const char *text)
{
	if (!rename_divider(text))
		return fail(-EUSAGE, "'%s' is not OLD=NEW, with the names of two functions", text);
	for_each(const char *, earlier, compare_choice.renames)
		if (takes_name_of(text, earlier) || takes_name_of(earlier, text))
			return fail(-EUSAGE,
				    "'%s' and '%s' overlap; give each function its last name, once",
				    earlier, text);
	return flag_list(flag, text);
}

bool compare_flags_choose_runs(void)
{
	const struct compare_options *given = &compare_choice;

	return given->by || given->baseline || given->group || given->paired || given->phase ||
	       given->excludes || given->exclude_flagged;
}

int compare_flags_check(void)
{
	if (compare_choice.op.unit && !compare_choice.op.result)
		return fail(-EUSAGE, "--per-unit is the unit of a result: add --per RESULT");
	return 0;
}

void compare_flag_is_idle(bool given, const char *name, const char *reason)
{
	if (given)
		log_warn("--%s changes nothing here: %s", name, reason);
}

const struct flag compare_all_flag[] = {
	FLAG("all", NULL, flag_switch, &compare_choice.all_rows,
	     "also show the telemetry and the lengths of phases that did not move, and the scores that only repeat another"),
	{},
};

const struct flag compare_flags[] = {
	FLAG("by", "TAG", flag_text, &compare_choice.by,
	     "make a side of each value of this tag, or of host, kernel or name",
	     .quotes_data = true),
	FLAG("baseline", "VALUE", flag_text, &compare_choice.baseline,
	     "the side to measure the others against (default: an experiment's first value, else 'baseline', else the first recorded)",
	     .quotes_data = true),
	FLAG("group", "TAG,...", flag_text, &compare_choice.group,
	     "compare only runs that agree in these tags, group by group", .quotes_data = true),
	FLAG("paired", "TAG", flag_text, &compare_choice.paired,
	     "test pairs of runs that agree in this tag, as is done for the rounds of an experiment",
	     .quotes_data = true),
	FLAG("phase", "PHASE", flag_text, &compare_choice.phase,
	     "take this phase of each run, written as after a selector's @", .quotes_data = true),
	FLAG("per", "second|RESULT", flag_per, &compare_choice.op.result,
	     "divide counters and profiles by time, or by the work that a result stands for (default: time, but the main score for an account)",
	     .quotes_data = true),
	FLAG("per-unit", "UNIT", flag_text, &compare_choice.op.unit,
	     "what that result is, if its unit doesn't say: count, a rate such as 1/s, or job if every run did the same work",
	     .quotes_data = true),
	FLAG("metric", "GLOB", flag_list, &compare_choice.metrics,
	     "only these scores and metrics, of all that were recorded; may be repeated",
	     .quotes_data = true),
	FLAG("scope", "GLOB", flag_text, &compare_choice.scope,
	     "only these cgroups, with those below them, in place of the whole system",
	     .quotes_data = true),
	FLAG("comm", "NAME", flag_text, &compare_choice.comm,
	     "in profiles, only processes of this name; may be a glob", .quotes_data = true),
	FLAG("rename", "OLD=NEW", flag_rename, &compare_choice.renames,
	     "in profiles, take these two functions for one; may be repeated", .quotes_data = true),
	FLAG("reduce", "mean|sum|median", flag_choice, &compare_choice.op.reduce,
	     "how a run's values of one result become one (default: mean)",
	     .choices = reduce_names),
	FLAG("test", "welch|mann-whitney", flag_test, &compare_choice.test,
	     "the test that gives p, without pairs (default: the paired t-test for the rounds of an experiment, else welch)",
	     .choices = test_names),
	FLAG("confidence", "PCT", flag_confidence, &compare_choice.confidence,
	     "the level of intervals and of the scores' verdicts (default: 95)"),
	FLAG("exclude", "SEL", flag_list, &compare_choice.excludes,
	     "leave these runs out, and say so; may be repeated", .quotes_data = true),
	FLAG("exclude-flagged", NULL, flag_switch, &compare_choice.exclude_flagged,
	     "leave out every flagged run, and say so"),
	{ .include = redact_flag },
	{ .include = db_flag },
	{},
};
