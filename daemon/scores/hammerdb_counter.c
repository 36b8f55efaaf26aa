// SPDX-License-Identifier: GPL-2.0-or-later
/* HammerDB's transaction counter, whose lines have dates only in its log file. */
#include <math.h>

#include "scores/hammerdb.h"

/* The date that follows the match; 0 if there is none. */
static double read_date(struct scraper *scraper, const struct match *match)
{
	g_autofree char *rest = g_strdup(scraper->line + match->end);
	double date = 0;

	if (timeline_take_date(&scraper->timeline, rest, &date) < 0)
		scraper_warn(scraper, error_text());
	return fmax(date, 0);
}

/* A counter log belongs to the test around or just before it. */
static int begin_log(struct scraper *scraper, double origin)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	struct hammerdb_counter *counter = &hammerdb->counter;
	const bool after_several = hammerdb->tests_since_counter > 1 && hammerdb->has_test &&
				   hammerdb->stage == HAMMERDB_OUTSIDE;

	hammerdb->tests_since_counter = 0;
	counter->muted = counter->has_undated && hammerdb->has_test;
	if (counter->muted)
		return 0;
	if (after_several)
		scraper_warn_once(scraper, "a log of HammerDB's counter follows several tests, and "
					   "is joined to none; add it with 'import --into'");
	if (counter->latest || counter->has_undated || after_several)
		TRY(scraper_restart(scraper, hammerdb_rules));
	counter->origin = origin;
	return 0;
}

int hammerdb_begin_counter(struct scraper *scraper, const struct match *match)
{
	return begin_log(scraper, read_date(scraper, match));
}

static int time_by_date(struct scraper *scraper, double date)
{
	struct hammerdb *hammerdb = scraper->hammerdb;
	struct hammerdb_counter *counter = &hammerdb->counter;

	if (date < counter->latest || date < counter->origin)
		TRY(begin_log(scraper, 0));
	/* One counter may go on through several tests. */
	if (!counter->origin)
		counter->origin = date - hammerdb->counter_interval;
	if (!counter->latest)
		TRY(scraper_started(scraper, counter->origin));
	hammerdb->counter_interval = date - (counter->latest ?: counter->origin);
	counter->latest = date;
	scraper->execution.progress.at_ns = seconds_to_ns(date - counter->origin);
	scraper->execution.progress.length_ns =
		MIN(seconds_to_ns(hammerdb->counter_interval), scraper->execution.progress.at_ns);
	return 0;
}

static bool time_by_arrival(struct scraper *scraper)
{
	if (scraper_time_by_arrival(scraper))
		return true;
	if (scraper->afterwards)
		scraper_warn_once(scraper, "HammerDB's counter has no dates here, and is left out; "
					   "give its refresh rate with --interval");
	return false;
}

int hammerdb_take_counter(struct scraper *scraper, const struct match *match)
{
	struct hammerdb_counter *counter = &scraper->hammerdb->counter;
	const double date = read_date(scraper, match);
	const bool dated = date > 0;

	if (dated ? counter->muted : !time_by_arrival(scraper))
		return 0;
	if (dated)
		TRY(time_by_date(scraper, date));
	counter->has_undated |= !dated;
	scraper->hammerdb->tests_since_counter = 0;
	return scraper_progress(scraper, "progress.tpm", match_number(match, 0));
}
