// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lines of HammerDB's timed TPROC-C test, from version 3 on, and of its transaction counter.
 * The output may have a test several times, from the console, the log file and the job's record.
 * Only the first counts: the lines of the others are called a replay here, and their result an
 * echo.
 */
#include "scores/benchmark.h"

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

enum hammerdb_stage {
	HAMMERDB_OUTSIDE,
	HAMMERDB_RAMPUP,
	HAMMERDB_TIMED
};

/* HammerDB keeps its output in three places, and scripts print one after the other. */
enum hammerdb_source {
	HAMMERDB_CONSOLE,
	HAMMERDB_LOG_FILE,
	HAMMERDB_JOB, /* the strings that its command `job` prints */
};

/* The counter in one execution. Only its log file has dates, which are Unix seconds here, or 0. */
struct hammerdb_counter {
	double origin;
	double latest;
	bool has_undated;
	bool is_replay; /* the dated lines repeat the undated ones */
};

struct hammerdb {
	enum hammerdb_stage stage;
	enum hammerdb_source source;
	unsigned int tested_in;	 /* a bit for each source that has had a test */
	unsigned int open_tests; /* begun and without a result; several if they run side by side */
	bool monitored;		 /* the virtual users are those of a timed test */
	bool in_test;		 /* from the ramp-up until the virtual users have all ended */
	bool has_test;		 /* the execution has had one */
	unsigned int users;	 /* for the result to come; 0 if unknown */
	GHashTable *failed;	 /* the numbers of virtual users */
	unsigned int failures_told;
	unsigned int tests;    /* that were seen to begin */
	unsigned int replayed; /* how many of them the latest log file has repeated */
	/* The stages of a test that looks like a replay, kept in case its result is a new one. */
	struct hammerdb_stages {
		bool has_rampup;
		bool has_timed;
		double rampup_seconds;
		double timed_seconds;
	} held;
	GHashTable *results; /* "NOPM TPM", to the strongest evidence that it came with */
	struct hammerdb_counter counter;
	double counter_interval; /* the latest, in seconds */
	unsigned int tests_since_counter;
};

static const char *const phase_names[] = { "finish", "rampup", "timed" };

static void init(struct scraper *scraper)
{
	scraper->hammerdb = NEW(struct hammerdb, 1);
	scraper->hammerdb->failed = g_hash_table_new(NULL, NULL);
	scraper->hammerdb->results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void clear(struct scraper *scraper)
{
	g_hash_table_unref(scraper->hammerdb->failed);
	g_hash_table_unref(scraper->hammerdb->results);
	g_free(scraper->hammerdb);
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

static int enter_stage(struct scraper *scraper, enum hammerdb_stage stage)
{
	if (scraper->hammerdb->stage == stage)
		return 0;
	scraper->hammerdb->stage = stage;
	return scraper->user_marks ? 0 : CALL_HANDLER(scraper, mark, phase_names[stage]);
}

static int abort_if_users_failed(struct scraper *scraper)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	const unsigned int all = g_hash_table_size(hammerdb->failed);
	const unsigned int workers =
		all - g_hash_table_contains(hammerdb->failed, GUINT_TO_POINTER(MONITOR_USER));

	if (all <= hammerdb->failures_told)
		return 0;
	hammerdb->failures_told = all;
	if (!workers)
		return benchmark_abort(scraper, "HammerDB's monitor failed");

	g_autofree char *count = hammerdb->users >= workers
					 ? g_strdup_printf("%u of %u", workers, hammerdb->users)
					 : g_strdup_printf("%u", workers);
	g_autofree char *reason = g_strdup_printf("%s virtual users of HammerDB failed", count);

	return benchmark_abort(scraper, reason);
}

static void forget_users(struct hammerdb *hammerdb)
{
	g_hash_table_remove_all(hammerdb->failed);
	hammerdb->failures_told = hammerdb->users = 0;
}

/* Without `surely`, a live ramp-up goes on: the line may be from a second HammerDB beside it. */
static int end_test(struct scraper *scraper, bool surely)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	if (!hammerdb->in_test ||
	    (hammerdb->stage == HAMMERDB_RAMPUP && !surely && !scraper->afterwards))
		return 0;
	hammerdb->in_test = false;
	TRY(abort_if_users_failed(scraper));
	forget_users(hammerdb);
	if (hammerdb->stage == HAMMERDB_OUTSIDE)
		return 0;
	hammerdb->stage = HAMMERDB_OUTSIDE;
	hammerdb->open_tests = 0;
	return benchmark_abort(scraper, "a test of HammerDB ended without its result");
}

static int end_execution(struct scraper *scraper)
{
	/* Live, another benchmark's lines may come in the middle of a test. */
	if (scraper->afterwards)
		TRY(end_test(scraper, true));
	scraper->hammerdb->has_test = false;
	scraper->hammerdb->counter = (struct hammerdb_counter){};
	return 0;
}

static int end_output(struct scraper *scraper)
{
	return end_test(scraper, true);
}

/* An execution's first test keeps what came before it: the counter's lines, and failures. */
static int begin_test(struct scraper *scraper)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	TRY(end_test(scraper, false));
	if (hammerdb->has_test)
		TRY(benchmark_restart(scraper, &hammerdb_benchmark));
	hammerdb->in_test = hammerdb->has_test = true;
	hammerdb->tests_since_counter++;
	return 0;
}

/* Whether the line that begins a stage is likely a replay, as an earlier source has had a test. */
static bool is_replayed(struct scraper *scraper, const struct match *match)
{
	struct hammerdb *hammerdb = scraper->hammerdb;

	if (is_from_job(scraper, match))
		hammerdb->source = HAMMERDB_JOB;
	else if (hammerdb->source == HAMMERDB_JOB)
		hammerdb->source = HAMMERDB_CONSOLE;
	return hammerdb->tested_in & ((1U << hammerdb->source) - 1);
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
	return enter_stage(scraper, stage);
}

static int begin_rampup(struct scraper *scraper, const struct match *match)
{
	const double seconds = 60 * match_number(match, 0);

	if (is_replayed(scraper, match)) {
		scraper->hammerdb->held =
			(struct hammerdb_stages){ .has_rampup = true, .rampup_seconds = seconds };
		return 0;
	}
	TRY(begin_stage(scraper, HAMMERDB_RAMPUP));
	return benchmark_length(scraper, seconds);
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
		return benchmark_length(scraper, seconds);
	scraper->hammerdb->held.timed_seconds = seconds;
	return 0;
}

/* For a result that is new, and whose test was not seen to begin or was taken for a replay. */
static int begin_test_late(struct scraper *scraper, const struct hammerdb_stages *stages)
{
	TRY(begin_test(scraper));
	if (stages->has_rampup) {
		TRY(enter_stage(scraper, HAMMERDB_RAMPUP));
		TRY(benchmark_length(scraper, stages->rampup_seconds));
	}
	if (!stages->has_timed)
		return 0;
	TRY(enter_stage(scraper, HAMMERDB_TIMED));
	return benchmark_length(scraper, stages->timed_seconds);
}

static int tag_users(struct scraper *scraper)
{
	g_autofree char *users = g_strdup_printf("%u", scraper->hammerdb->users);

	return scraper->hammerdb->users ? CALL_HANDLER(scraper, tag, "vu", users) : 0;
}

/* The count mostly comes before the result, and becomes a tag only if that is no echo. */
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

static enum evidence evidence_of(const struct scraper *scraper, const struct match *match)
{
	const struct hammerdb *hammerdb = scraper->hammerdb;

	if (hammerdb->open_tests &&
	    is_from_job(scraper, match) == (hammerdb->source == HAMMERDB_JOB))
		return EVIDENCE_TEST;
	return is_from_vuser(scraper) ? EVIDENCE_VUSER : EVIDENCE_NONE;
}

/* Only a repeat with weaker evidence is an echo, since two tests can have equal results. */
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

/* Old versions name TPM first; their pattern has a third group. */
static int take_result(struct scraper *scraper, const struct match *match)
{
	const bool first = *match->group[2]; /* the index of the result that comes first */
	struct hammerdb *hammerdb = scraper->hammerdb;
	const enum evidence evidence = evidence_of(scraper, match);
	const struct hammerdb_stages stages = hammerdb->held;
	const struct result results[] = { { "nopm", match_number(match, first), "1/min", true },
					  { "tpm", match_number(match, !first), "1/min", true } };

	hammerdb->held = (struct hammerdb_stages){};
	if (is_echo(hammerdb, evidence, results[0].value, results[1].value)) {
		/* A log file has no last line; it has ended once it has replayed every test. */
		if (stages.has_timed && hammerdb->source == HAMMERDB_LOG_FILE &&
		    ++hammerdb->replayed >= hammerdb->tests)
			hammerdb->source = HAMMERDB_CONSOLE;
		if (!hammerdb->in_test)
			forget_users(hammerdb);
		return 0;
	}
	if (hammerdb->stage == HAMMERDB_OUTSIDE)
		TRY(begin_test_late(scraper, &stages));
	hammerdb->open_tests -= evidence == EVIDENCE_TEST;
	TRY(tag_users(scraper));
	TRY(benchmark_result(scraper, &results[first]));
	TRY(benchmark_result(scraper, &results[!first]));
	TRY(abort_if_users_failed(scraper));
	/* Not at "Test complete", a moment before: the results belong in the timed phase. */
	return enter_stage(scraper, HAMMERDB_OUTSIDE);
}

static int begin_source(struct scraper *scraper, enum hammerdb_source source)
{
	TRY(end_test(scraper, false));
	if (!scraper->hammerdb->in_test)
		forget_users(scraper->hammerdb);
	scraper->hammerdb->source = source;
	scraper->hammerdb->replayed = 0;
	scraper->hammerdb->held = (struct hammerdb_stages){};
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
	if (!was_measuring || scraper->user_marks || scraper->afterwards)
		return 0;
	return CALL_HANDLER(scraper, mark, phase_names[HAMMERDB_OUTSIDE]);
}

/* The date that follows the match; 0 if there is none. */
static double read_date(struct scraper *scraper, const struct match *match)
{
	g_autofree char *rest = g_strdup(scraper->line + match->end);
	double date = 0;
	const int found = lex_date(&scraper->zone, rest, &date);

	/* Live, only the time between dates is used. */
	if (scraper->zone.guessed && scraper->afterwards)
		benchmark_warn_once(scraper, LEX_ZONE_GUESSED);
	if (found < 0)
		benchmark_warn(scraper, error_text());
	return fmax(date, 0);
}

/* A counter log belongs to the test around or just before it. */
static int begin_counter_log(struct scraper *scraper, double origin)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	struct hammerdb_counter *counter = &hammerdb->counter;
	const bool after_several = hammerdb->tests_since_counter > 1 && hammerdb->has_test &&
				   hammerdb->stage == HAMMERDB_OUTSIDE;

	hammerdb->tests_since_counter = 0;
	counter->is_replay = counter->has_undated && hammerdb->has_test;
	if (counter->is_replay)
		return 0;
	if (after_several)
		benchmark_warn_once(scraper,
				    "a log of HammerDB's counter follows several tests, and "
				    "is joined to none; add it with 'import --into'");
	if (counter->latest || counter->has_undated || after_several)
		TRY(benchmark_restart(scraper, &hammerdb_benchmark));
	counter->origin = origin;
	return 0;
}

static int begin_counter(struct scraper *scraper, const struct match *match)
{
	return begin_counter_log(scraper, read_date(scraper, match));
}

static int time_by_date(struct scraper *scraper, double date)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	struct hammerdb_counter *counter = &hammerdb->counter;

	if (date < counter->latest || date < counter->origin)
		TRY(begin_counter_log(scraper, 0));
	/* One counter may go on through several tests. */
	if (!counter->origin)
		counter->origin = date - hammerdb->counter_interval;
	if (!counter->latest)
		TRY(CALL_HANDLER(scraper, started, counter->origin));
	hammerdb->counter_interval = date - (counter->latest ?: counter->origin);
	counter->latest = date;
	scraper->execution.progress.at_ns = seconds_to_ns(date - counter->origin);
	scraper->execution.progress.length_ns =
		MIN(seconds_to_ns(hammerdb->counter_interval), scraper->execution.progress.at_ns);
	return 0;
}

static bool time_by_arrival(struct scraper *scraper)
{
	if (benchmark_time_by_arrival(scraper))
		return true;
	if (scraper->afterwards)
		benchmark_warn_once(scraper,
				    "HammerDB's counter has no dates here, and is left out; "
				    "give its refresh rate with --interval");
	return false;
}

static int take_counter(struct scraper *scraper, const struct match *match)
{
	struct hammerdb_counter *counter = &scraper->hammerdb->counter;
	const double date = read_date(scraper, match);
	const bool dated = date > 0;

	if (dated ? counter->is_replay : !time_by_arrival(scraper))
		return 0;
	if (dated)
		TRY(time_by_date(scraper, date));
	counter->has_undated |= !dated;
	scraper->hammerdb->tests_since_counter = 0;
	return benchmark_progress(scraper, "progress.tpm", match_number(match, 0));
}

/* The functions above, not the repeat of a line, decide where an execution begins. */
#define IDENTIFIES (RULE_IDENTIFIES | RULE_REPEATS)

static struct rule rules[] = {
	RULE_THEN("Vuser 1 created", "Vuser 1 created( MONITOR)?", IDENTIFIES, begin_users),
	RULE_THEN("Hammerdb Log @", "Hammerdb Log @", IDENTIFIES, begin_log_file),
	RULE_THEN("Beginning rampup", "Beginning rampup time of (\\d+) minutes", IDENTIFIES,
		  begin_rampup),
	RULE_THEN("Rampup complete", "Rampup complete, Taking", IDENTIFIES, begin_timed),
	RULE_THEN("Timing test period", "Timing test period of (\\d+) in minutes", RULE_REPEATS,
		  take_minutes),
	RULE_THEN(" Users configured", "\\b(\\d{1,9}) (?:Active )?Virtual Users configured",
		  IDENTIFIES, take_users),
	RULE_THEN("System achieved", "System achieved (\\d+) NOPM from (\\d+) [\\w ]+ TPM",
		  IDENTIFIES, take_result),
	RULE_THEN("System achieved", "System achieved (\\d+) [\\w ]+ TPM at (\\d+) (NOPM)",
		  IDENTIFIES, take_result),
	RULE_THEN("FINISHED FAILED", "Vuser (\\d{1,5}):FINISHED FAILED", IDENTIFIES, take_failure),
	RULE_THEN("Error in Virtual User", "Error in Virtual User (\\d{1,5}):", IDENTIFIES,
		  take_failure),
	RULE_THEN("USERS COMPLETE", "ALL VIRTUAL USERS COMPLETE", RULE_REPEATS, end_users),
	RULE_THEN("Counter Log @", "Hammerdb Transaction Counter Log @", IDENTIFIES, begin_counter),
	RULE_THEN(
		" tpm",
		"(?:^| )(\\d+) (?:Oracle|MSSQLServer|SQL ?Server|Db2|MySQL|MariaDB|PostgreSQL) tpm(?: @|$)",
		IDENTIFIES, take_counter),
	RULE_THEN(" tpm", "(?:^| )(\\d+) [A-Z]\\w+ tpm(?: @|$)", RULE_REPEATS, take_counter),
	{},
};

const struct benchmark hammerdb_benchmark = { rules, init, clear, .end_execution = end_execution,
					      .end_output = end_output };
