// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which of fio's reports count. With --status-interval it reports again and again, and with several
 * output formats it prints each report in all of them. Nothing marks the final one.
 */
#include "scores/fio.h"

/* Status reports are at least this far apart, except that the final one can follow at once. */
#define STATUS_GAP_SECONDS 0.5
/* The final report comes within this time of one that had under a second left. */
#define LAST_GAP_SECONDS 2
/* The runtimes of equal executions differ by less. */
#define JITTER_SECONDS 0.02

/* How far a report's jobs have come. */
struct extent {
	double mib;
	double seconds; /* of all jobs, added up */
	double longest_seconds;
	double started; /* the first of them; 0 if unknown */
	guint names;	/* a hash */
	guint setup;	/* a hash of the names and options */
};

static struct extent extent_of(const struct fio_report *report)
{
	struct extent extent = {};

	for_each_value(const struct fio_job, job, report->jobs) {
		for (int i = 0; i < FIO_DIRECTIONS; i++)
			extent.mib += job->flows[i].mib_per_s * job->flows[i].seconds;
		extent.seconds += fio_job_seconds(job);
		extent.longest_seconds = fmax(extent.longest_seconds, fio_job_seconds(job));
		extent.started = extent.started ?: job->started;
		extent.names = 31 * extent.names + g_str_hash(job->name);
	}
	extent.setup = extent.names ^ report->options;
	return extent;
}

/* Whether the same jobs can have gone from one to the other. Rates are rounded, hence the slack. */
static bool can_follow(const struct extent *before, const struct extent *after)
{
	const double seconds = after->seconds - before->seconds;
	const double mib = after->mib - before->mib;
	const double slack_mib = after->seconds / 1024;

	if (seconds < 0 || mib < -slack_mib)
		return false;
	return seconds >= STATUS_GAP_SECONDS ||
	       mib <= slack_mib + 10 * (seconds + 0.002) * after->mib / after->seconds;
}

/* Jobs that go on add to both time and work, while a repeat of them equals one of the two. */
static bool has_grown(const struct fio_report *earlier, const struct fio_report *report)
{
	const struct extent before = extent_of(earlier), after = extent_of(report);

	return after.seconds > before.seconds + JITTER_SECONDS * report->jobs->len &&
	       after.mib > before.mib + after.seconds / 1024;
}

/* For the JSON of old versions, which doesn't say when it was printed. */
static bool undated_continues(const struct fio_report *earlier, const struct fio_report *report)
{
	const struct extent before = extent_of(earlier), after = extent_of(report);

	if (earlier->eta == FIO_ETA_LATER)
		return true;
	if (before.setup != after.setup || !can_follow(&before, &after))
		return false;
	if (earlier->repeats)
		return after.seconds > before.seconds;
	return earlier->eta == FIO_ETA_UNKNOWN && report->elapsed > earlier->elapsed &&
	       after.seconds >= before.seconds + STATUS_GAP_SECONDS;
}

static bool json_continues(const struct fio_report *earlier, const struct fio_report *report)
{
	const struct extent before = extent_of(earlier), after = extent_of(report);
	const double gap = report->printed - earlier->printed;

	if (!report->printed || !earlier->printed)
		return undated_continues(earlier, report);
	/* Jobs that began after the earlier report are those of another execution. */
	if (before.setup != after.setup || gap <= 0 ||
	    fmax(after.longest_seconds, report->elapsed - 1) <= gap)
		return false;
	if (earlier->eta == FIO_ETA_LATER)
		return true;
	/* Nothing shows yet that there are status reports, so the earlier may well be final. */
	if (!earlier->repeats && report->eta != FIO_ETA_LATER && gap >= STATUS_GAP_SECONDS) {
		if (earlier->eta == FIO_ETA_ZERO && gap > LAST_GAP_SECONDS)
			return false;
		if (before.mib > 0 && !report->pauses && !has_grown(earlier, report))
			return false;
	}
	if (earlier->eta == FIO_ETA_UNKNOWN && gap >= STATUS_GAP_SECONDS)
		return true;
	return (!before.started || before.started == after.started) && can_follow(&before, &after);
}

/* Terse output has no time. A second status report has run for much longer than the first. */
static bool terse_continues(const struct fio_report *earlier, const struct fio_report *report)
{
	const struct extent before = extent_of(earlier), after = extent_of(report);

	if (before.names != after.names || !can_follow(&before, &after))
		return false;
	/* Jobs may rest or end at a report, but two reports are too few to rule out a warm-up. */
	if (earlier->repeats)
		return has_grown(earlier, report) ||
		       (earlier->repeats > 1 && (earlier->grew || after.mib == before.mib));
	/* A status report is this early only after a slow start. The next is N seconds later. */
	if (before.mib > 0 && before.longest_seconds < STATUS_GAP_SECONDS &&
	    fabs(remainder(after.longest_seconds - before.longest_seconds, 1)) > JITTER_SECONDS)
		return false;
	return after.seconds >= fmax(1.5 * before.seconds, before.seconds + STATUS_GAP_SECONDS) &&
	       after.mib > 1.25 * before.mib;
}

/* Whether both are of one execution, which makes the earlier a status report. */
static bool continues(const struct fio_report *earlier, const struct fio_report *report)
{
	if (earlier->form != report->form)
		return false;
	if (report->form == FIO_TEXT)
		return earlier->first_pid == report->first_pid;
	return (report->form == FIO_JSON ? json_continues : terse_continues)(earlier, report);
}

/* A failed setup does no I/O, nor does create_only. Only JSON or a message tells them apart. */
static int warn_of_no_io(struct scraper *scraper, const struct fio_report *report)
{
	if (report->setup_in_doubt)
		return benchmark_abort(scraper, "fio failed before its first I/O");
	if (report->form != FIO_JSON)
		benchmark_warn(scraper, "fio did no I/O: it failed, or it only created its files");
	return 0;
}

static int give_latest(struct scraper *scraper)
{
	struct fio_report *report = scraper->fio->latest;

	if (!report || report->given)
		return 0;
	report->given = true;
	if (report->eta == FIO_ETA_LATER)
		TRY(benchmark_abort(scraper, "fio's output ends with a status report"));
	else if (!extent_of(report).seconds && !scraper->execution.aborted)
		TRY(warn_of_no_io(scraper, report));
	scraper->held_since = report->position;

	const int result = fio_give_results(scraper, report);

	scraper->held_since = (struct file_position){};
	return result;
}

static void warn_of_replacement(struct scraper *scraper, const struct fio_report *earlier)
{
	if (earlier->given)
		benchmark_warn_once(
			scraper,
			earlier->form == FIO_JSON
				? "a status report of fio was taken for its result, beside "
				  "the last; make --status-interval shorter than the run"
				: "fio's first status report was taken for its result, "
				  "beside the last; with --status-interval, use "
				  "--output-format=json");
	else if (earlier->form == FIO_TERSE)
		benchmark_warn_once(
			scraper, "terse reports of fio that grow are taken for those of "
				 "--status-interval, so only the last counts; if they are separate "
				 "executions, use --output-format=json or a file for each");
}

/* Makes it the latest report, in the execution that it belongs to. */
static int assign_to_execution(struct scraper *scraper, struct fio_report *taken)
{
	scoped(fio_report_free) struct fio_report *report = taken;
	struct fio *fio = scraper->fio;

	if (fio->latest && continues(fio->latest, report)) {
		report->repeats = fio->latest->repeats + 1;
		report->grew = has_grown(fio->latest, report);
		warn_of_replacement(scraper, fio->latest);
	} else if (fio->latest || scraper->execution.benchmark != fio->benchmark) {
		TRY(benchmark_restart(scraper, fio->benchmark));
	}
	TRY(benchmark_note_report(scraper));
	fio_report_free(fio->latest);
	fio->latest = g_steal_pointer(&report);

	const char *failure = g_steal_pointer(&fio->failure);

	if (fio->latest->failed || failure)
		return benchmark_abort(scraper, failure ?: "a job of fio failed");
	return 0;
}

int fio_end_terse(struct scraper *scraper)
{
	struct fio_report *report = g_steal_pointer(&scraper->fio->terse);

	return report ? assign_to_execution(scraper, report) : 0;
}

static bool is_same_report(const struct fio_report *terse, const struct fio_report *json)
{
	const struct extent a = extent_of(terse), b = extent_of(json);

	return a.names == b.names && a.seconds == b.seconds;
}

int fio_take_report(struct scraper *scraper, struct fio_report *taken)
{
	scoped(fio_report_free) struct fio_report *report = taken;
	struct fio *fio = scraper->fio;
	const bool looks_final = report->form == FIO_TEXT || report->eta == FIO_ETA_ZERO;

	report->setup_in_doubt |=
		report->form != FIO_TERSE && fio->complained && !report->only_creates;
	fio->complained = false;
	/* The forms of a report come as terse, JSON, text. JSON says the most, and is kept. */
	if (report->form == FIO_TEXT && fio->latest && fio->latest->form == FIO_JSON)
		return 0;
	if (fio->terse && is_same_report(fio->terse, report))
		g_clear_pointer(&fio->terse, fio_report_free);
	TRY(fio_end_terse(scraper));
	TRY(assign_to_execution(scraper, g_steal_pointer(&report)));
	/* Live, a result that was held back could land in a later phase. */
	if (looks_final && !scraper->afterwards && fio->latest && !fio->latest->repeats)
		return give_latest(scraper);
	return 0;
}

int fio_end_phase(struct scraper *scraper)
{
	TRY(fio_end_terse(scraper));

	const struct fio_report *latest = scraper->fio->latest;

	return latest && latest->eta != FIO_ETA_LATER ? give_latest(scraper) : 0;
}

int fio_end_execution(struct scraper *scraper)
{
	struct fio *fio = scraper->fio;

	TRY(fio_end_terse(scraper));
	TRY(give_latest(scraper));
	g_clear_pointer(&fio->latest, fio_report_free);
	g_clear_pointer(&fio->text, fio_report_free);
	fio->flow = NULL;
	return 0;
}
