// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of HammerDB's timed TPROC-C test, from version 3 on. */
#include "scores/hammerdb.h"

enum {
	MONITOR_USER = 1,
	MAX_REMEMBERED_RESULTS = 100000,
};

/* How sure it is that a result is not the echo of an equal one. */
enum evidence {
	EVIDENCE_NONE,	/* as in a job's summary */
	EVIDENCE_VUSER, /* a virtual user printed it, though grep may have repeated that */
	EVIDENCE_TEST,	/* it ends a test that was seen to begin */
};

static const char *const phase_names[] = { "finish", "rampup", "timed" };

struct hammerdb *hammerdb_new(void)
{
	struct hammerdb *hammerdb = NEW(struct hammerdb, 1);

	hammerdb->failed = g_hash_table_new(NULL, NULL);
	hammerdb->results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return hammerdb;
}

void hammerdb_free(struct hammerdb *hammerdb)
{
	g_hash_table_unref(hammerdb->failed);
	g_hash_table_unref(hammerdb->results);
	g_free(hammerdb);
}

static bool is_from_vuser(const struct scraper *scraper)
{
	static struct pattern vuser = { "\\bVuser \\d+:" };

	return pattern_matches(&vuser, scraper->line);
}

static bool is_from_job(const struct scraper *scraper, const struct match *match)
{
	return memchr(scraper->line, '"', match->start) && !is_from_vuser(scraper);
}

/* Whether the lines are likely to repeat those of an earlier source. */
static bool is_replay(const struct hammerdb *hammerdb)
{
	return hammerdb->tested_in & ((1U << hammerdb->source) - 1);
}

static int enter(struct scraper *scraper, enum hammerdb_stage stage)
{
	if (scraper->hammerdb->stage == stage)
		return 0;
	scraper->hammerdb->stage = stage;
	return scraper->own_marks ? 0 : scraper_mark(scraper, phase_names[stage]);
}

static int tell_failures(struct scraper *scraper)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	const unsigned int all = g_hash_table_size(hammerdb->failed);
	const unsigned int workers =
		all - g_hash_table_contains(hammerdb->failed, GUINT_TO_POINTER(MONITOR_USER));

	if (all <= hammerdb->told_failed)
		return 0;
	hammerdb->told_failed = all;
	if (!workers)
		return scraper_abort(scraper, "HammerDB's monitor failed");

	g_autofree char *count = hammerdb->users >= workers
					 ? g_strdup_printf("%u of %u", workers, hammerdb->users)
					 : g_strdup_printf("%u", workers);
	g_autofree char *reason = g_strdup_printf("%s virtual users of HammerDB failed", count);

	return scraper_abort(scraper, reason);
}

static void forget_users(struct hammerdb *hammerdb)
{
	g_hash_table_remove_all(hammerdb->failed);
	hammerdb->told_failed = hammerdb->users = 0;
}

/* Unless `surely`, the sign of its end may be from another HammerDB that starts beside it. */
static int end_test(struct scraper *scraper, bool surely)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	if (!hammerdb->in_test ||
	    (hammerdb->stage == HAMMERDB_RAMPUP && !surely && !scraper->afterwards))
		return 0;
	hammerdb->in_test = false;
	TRY(tell_failures(scraper));
	forget_users(hammerdb);
	if (hammerdb->stage == HAMMERDB_OUTSIDE)
		return 0;
	hammerdb->stage = HAMMERDB_OUTSIDE;
	hammerdb->open_tests = 0;
	return scraper_abort(scraper, "a test of HammerDB ended without its result");
}

int hammerdb_end_execution(struct scraper *scraper)
{
	/* Live, another benchmark's lines may come in the middle of a test. */
	if (scraper->afterwards)
		TRY(end_test(scraper, true));
	scraper->hammerdb->has_test = false;
	scraper->hammerdb->counter = (struct hammerdb_counter){};
	return 0;
}

int hammerdb_end_output(struct scraper *scraper)
{
	return end_test(scraper, true);
}

/* The counter's lines, and failures to connect, may have come before. */
static int begin_test(struct scraper *scraper)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	TRY(end_test(scraper, false));
	if (hammerdb->has_test)
		TRY(scraper_restart(scraper, hammerdb_rules));
	hammerdb->in_test = hammerdb->has_test = true;
	hammerdb->tests_since_counter++;
	return 0;
}

/* Whether a line of a test's course is one to pass over. */
static bool is_replayed(struct scraper *scraper, const struct match *match)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	if (is_from_job(scraper, match))
		hammerdb->source = HAMMERDB_JOB;
	else if (hammerdb->source == HAMMERDB_JOB)
		hammerdb->source = HAMMERDB_CONSOLE;
	return is_replay(hammerdb);
}

static int begin_stage(struct scraper *scraper, enum hammerdb_stage stage)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	if (stage == HAMMERDB_RAMPUP || hammerdb->stage == HAMMERDB_OUTSIDE) {
		TRY(begin_test(scraper));
		hammerdb->open_tests++;
		hammerdb->tests++;
		hammerdb->tested_in |= 1U << hammerdb->source;
	}
	return enter(scraper, stage);
}

static int begin_rampup(struct scraper *scraper, const struct match *match)
{
	const double seconds = 60 * match_number(match, 0);

	if (is_replayed(scraper, match)) {
		scraper->hammerdb->held =
			(struct hammerdb_course){ .has_rampup = true, .rampup_seconds = seconds };
		return 0;
	}
	TRY(begin_stage(scraper, HAMMERDB_RAMPUP));
	return scraper_length(scraper, seconds);
}

static int begin_timed(struct scraper *scraper, const struct match *match)
{
	if (!is_replayed(scraper, match))
		return begin_stage(scraper, HAMMERDB_TIMED);
	scraper->hammerdb->held.has_timed = true;
	return 0;
}

static int take_minutes(struct scraper *scraper, const struct match *match)
{
	const double seconds = 60 * match_number(match, 0);

	if (scraper->hammerdb->stage == HAMMERDB_TIMED)
		return scraper_length(scraper, seconds);
	scraper->hammerdb->held.timed_seconds = seconds;
	return 0;
}

/* For a result that is new, and whose test was not seen to begin or was taken for a replay. */
static int begin_test_late(struct scraper *scraper, const struct hammerdb_course *course)
{
	TRY(begin_test(scraper));
	if (course->has_rampup) {
		TRY(enter(scraper, HAMMERDB_RAMPUP));
		TRY(scraper_length(scraper, course->rampup_seconds));
	}
	if (!course->has_timed)
		return 0;
	TRY(enter(scraper, HAMMERDB_TIMED));
	return scraper_length(scraper, course->timed_seconds);
}

static int tag_users(struct scraper *scraper)
{
	g_autofree char *users = g_strdup_printf("%u", scraper->hammerdb->users);

	return scraper->hammerdb->users ? scraper_tag(scraper, "vu", users) : 0;
}

/* The line comes before the result, which may prove to be an echo. */
static int take_users(struct scraper *scraper, const struct match *match)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	const bool after_result = hammerdb->in_test && hammerdb->stage == HAMMERDB_OUTSIDE;
	const bool belongs_to_it = after_result && !hammerdb->users;

	if (after_result && !belongs_to_it)
		TRY(end_test(scraper, true));
	hammerdb->users = (unsigned int)match_number(match, 0);
	return belongs_to_it ? tag_users(scraper) : 0;
}

static int take_failure(struct scraper *scraper, const struct match *match)
{
	g_hash_table_add(scraper->hammerdb->failed,
			 GUINT_TO_POINTER((unsigned int)match_number(match, 0)));
	return 0;
}

static enum evidence weigh(const struct scraper *scraper, const struct match *match)
{
	const struct hammerdb *hammerdb = scraper->hammerdb;

	if (hammerdb->open_tests &&
	    is_from_job(scraper, match) == (hammerdb->source == HAMMERDB_JOB))
		return EVIDENCE_TEST;
	return is_from_vuser(scraper) ? EVIDENCE_VUSER : EVIDENCE_NONE;
}

/* Two tests can have equal results, and then have equal evidence. */
static bool is_echo(struct hammerdb *hammerdb, enum evidence evidence, double nopm, double tpm)
{
	g_autofree char *key = g_strdup_printf("%.0f %.0f", nopm, tpm);

	if (GPOINTER_TO_UINT(g_hash_table_lookup(hammerdb->results, key)) > evidence)
		return true;
	if (g_hash_table_size(hammerdb->results) >= MAX_REMEMBERED_RESULTS)
		g_hash_table_remove_all(hammerdb->results);
	g_hash_table_insert(hammerdb->results, g_steal_pointer(&key), GUINT_TO_POINTER(evidence));
	return false;
}

/* `first` is the index of the result that the line names first. */
static int take_result(struct scraper *scraper, const struct match *match, unsigned int first)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	const enum evidence evidence = weigh(scraper, match);
	const struct hammerdb_course course = hammerdb->held;
	const struct result results[] = { { "nopm", match_number(match, first), "1/min", true },
					  { "tpm", match_number(match, !first), "1/min", true } };

	hammerdb->held = (struct hammerdb_course){};
	if (is_echo(hammerdb, evidence, results[0].value, results[1].value)) {
		/* Nothing else marks the end of a log file. */
		if (course.has_timed && hammerdb->source == HAMMERDB_LOG_FILE &&
		    ++hammerdb->replayed >= hammerdb->tests)
			hammerdb->source = HAMMERDB_CONSOLE;
		if (!hammerdb->in_test)
			forget_users(hammerdb);
		return 0;
	}
	if (hammerdb->stage == HAMMERDB_OUTSIDE)
		TRY(begin_test_late(scraper, &course));
	hammerdb->open_tests -= evidence == EVIDENCE_TEST;
	TRY(tag_users(scraper));
	TRY(scraper_result(scraper, &results[first]));
	TRY(scraper_result(scraper, &results[!first]));
	TRY(tell_failures(scraper));
	/* Not at "Test complete", a moment before: the results belong in the timed phase. */
	return enter(scraper, HAMMERDB_OUTSIDE);
}

static int take_nopm_first(struct scraper *scraper, const struct match *match)
{
	return take_result(scraper, match, 0);
}

static int take_tpm_first(struct scraper *scraper, const struct match *match)
{
	return take_result(scraper, match, 1);
}

static int begin_source(struct scraper *scraper, enum hammerdb_source source)
{
	TRY(end_test(scraper, false));
	if (!scraper->hammerdb->in_test)
		forget_users(scraper->hammerdb);
	scraper->hammerdb->source = source;
	scraper->hammerdb->replayed = 0;
	scraper->hammerdb->held = (struct hammerdb_course){};
	return 0;
}

static int begin_users(struct scraper *scraper, const struct match *match)
{
	scraper->hammerdb->monitored = *match->group[0];
	return begin_source(scraper, HAMMERDB_CONSOLE);
}

static int begin_log_file(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	return begin_source(scraper, HAMMERDB_LOG_FILE);
}

/* Users fail also while they build a schema, which is no test. */
static int end_users(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	const bool was_measuring = hammerdb->stage != HAMMERDB_OUTSIDE;

	if (hammerdb->monitored && !hammerdb->in_test && g_hash_table_size(hammerdb->failed))
		TRY(begin_test(scraper));
	hammerdb->monitored = false;
	TRY(end_test(scraper, true));
	forget_users(hammerdb);
	if (!was_measuring || scraper->own_marks || scraper->afterwards)
		return 0;
	return scraper_mark(scraper, phase_names[HAMMERDB_OUTSIDE]);
}

/* The functions above, not the repeat of a line, decide where an execution begins. */
#define TELLING (RULE_TELLING | RULE_REPEATS)

struct rule hammerdb_rules[] = {
	{ "Vuser 1 created", { "Vuser 1 created( MONITOR)?" }, TELLING, {}, begin_users },
	{ "Hammerdb Log @", { "Hammerdb Log @" }, TELLING, {}, begin_log_file },
	{ "Beginning rampup",
	  { "Beginning rampup time of (\\d+) minutes" },
	  TELLING,
	  {},
	  begin_rampup },
	{ "Rampup complete", { "Rampup complete, Taking" }, TELLING, {}, begin_timed },
	{ "Timing test period",
	  { "Timing test period of (\\d+) in minutes" },
	  RULE_REPEATS,
	  {},
	  take_minutes },
	{ " Users configured",
	  { "\\b(\\d{1,9}) (?:Active )?Virtual Users configured" },
	  TELLING,
	  {},
	  take_users },
	{ "System achieved",
	  { "System achieved (\\d+) NOPM from (\\d+) [\\w ]+ TPM" },
	  TELLING,
	  {},
	  take_nopm_first },
	{ "System achieved",
	  { "System achieved (\\d+) [\\w ]+ TPM at (\\d+) NOPM" },
	  TELLING,
	  {},
	  take_tpm_first },
	{ "FINISHED FAILED", { "Vuser (\\d{1,5}):FINISHED FAILED" }, TELLING, {}, take_failure },
	{ "Error in Virtual User",
	  { "Error in Virtual User (\\d{1,5}):" },
	  TELLING,
	  {},
	  take_failure },
	{ "USERS COMPLETE", { "ALL VIRTUAL USERS COMPLETE" }, RULE_REPEATS, {}, end_users },
	{ "Counter Log @",
	  { "Hammerdb Transaction Counter Log @" },
	  TELLING,
	  {},
	  hammerdb_begin_counter },
	{ " tpm",
	  { "(?:^| )(\\d+) (?:Oracle|MSSQLServer|SQL ?Server|Db2|MySQL|MariaDB|PostgreSQL) tpm(?: @|$)" },
	  TELLING,
	  {},
	  hammerdb_take_counter },
	{ " tpm",
	  { "(?:^| )(\\d+) [A-Z]\\w+ tpm(?: @|$)" },
	  RULE_REPEATS,
	  {},
	  hammerdb_take_counter },
	{},
};
