// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which of fio's reports count. With --status-interval it reports again and again, and with several
 * output formats it prints each report in all of them. Nothing marks the final one.
 */
#include "scores/fio.h"

#include <math.h>

/* Status reports are at least this far apart, except that the final one can follow at once. */
#define STATUS_GAP_SECONDS 0.5
/* The final report comes within this time of one that had under a second left. */
#define LAST_GAP_SECONDS 2
/* The runtimes of equal executions differ by less. */
#define JITTER_SECONDS 0.02

const char *const fio_direction_names[FIO_DIRECTIONS] = { "read", "write", "trim", "mixed" };

struct fio *fio_new(void)
{
	struct fio *fio = NEW(struct fio, 1);

	fio->json = g_string_new(NULL);
	return fio;
}

void fio_free(struct fio *fio)
{
	fio_report_free(fio->latest);
	fio_report_free(fio->text);
	fio_report_free(fio->terse);
	g_string_free(fio->json, true);
	g_free(fio);
}

struct fio_report *fio_report_new(enum fio_form form)
{
	struct fio_report *report = NEW(struct fio_report, 1);

	report->form = form;
	report->jobs = g_array_new(false, false, sizeof(struct fio_job));
	return report;
}

void fio_report_free(struct fio_report *report)
{
	if (!report)
		return;
	g_array_unref(report->jobs);
	g_free(report);
}

struct fio_job *fio_add_job(struct scraper *scraper, struct fio_report *report, const char *name,
			    double group)
{
	struct fio_job job = { .group = group };

	if (report->jobs->len >= FIO_MAX_JOBS) {
		scraper_warn_once(scraper, "a report of fio has too many jobs to read them all; "
					   "run it with --group_reporting");
		return NULL;
	}
	g_strlcpy(job.name, name, sizeof(job.name));
	g_array_append_val(report->jobs, job);
	return fio_last_job(report);
}

struct fio_job *fio_last_job(const struct fio_report *report)
{
	if (!report || !report->jobs->len)
		return NULL;
	return &g_array_index(report->jobs, struct fio_job, report->jobs->len - 1);
}

struct fio_flow *fio_job_flow(struct fio_job *job, const char *direction)
{
	int index = 0;

	while (index < FIO_MIXED && !streq(direction, fio_direction_names[index]))
		index++;
	return &job->flows[index];
}

double fio_job_seconds(const struct fio_job *job)
{
	double seconds = 0;

	for (int i = 0; i < FIO_DIRECTIONS; i++)
		seconds = fmax(seconds, job->flows[i].seconds);
	return seconds;
}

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

/* Equal executions end after the same time or the same work. Jobs that go on add to both. */
static bool has_grown(const struct fio_report *earlier, const struct fio_report *report)
{
	const struct extent before = extent_of(earlier), after = extent_of(report);

	return after.seconds > before.seconds + JITTER_SECONDS * report->jobs->len &&
	       after.mib > before.mib + after.seconds / 1024;
}

/* Old versions give no time to the millisecond. */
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
	/* Another execution would have started after the earlier report, unless it ran beside it.
	 */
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
	/* A status report is this early only after a slow start, and the next is an interval later.
	 */
	if (before.mib > 0 && before.longest_seconds < STATUS_GAP_SECONDS &&
	    fabs(remainder(after.longest_seconds - before.longest_seconds, 1)) > JITTER_SECONDS)
		return false;
	return after.seconds >= fmax(1.5 * before.seconds, before.seconds + STATUS_GAP_SECONDS) &&
	       after.mib > 1.25 * before.mib;
}

static bool continues(const struct fio_report *earlier, const struct fio_report *report)
{
	if (earlier->form != report->form)
		return false;
	if (report->form == FIO_TEXT)
		return earlier->first_pid == report->first_pid;
	return (report->form == FIO_JSON ? json_continues : terse_continues)(earlier, report);
}

/* Only a message tells a failed setup from create_only, unless the report is JSON. */
static int tell_of_no_io(struct scraper *scraper, const struct fio_report *report)
{
	if (report->setup_in_doubt)
		return scraper_abort(scraper, "fio failed before its first I/O");
	if (report->form != FIO_JSON)
		scraper_warn(scraper, "fio did no I/O: it failed, or it only created its files");
	return 0;
}

static int give_latest(struct scraper *scraper)
{
	struct fio_report *report = scraper->fio->latest;

	if (!report || report->given)
		return 0;
	report->given = true;
	if (report->eta == FIO_ETA_LATER)
		TRY(scraper_abort(scraper, "fio's output ends with a status report"));
	else if (!extent_of(report).seconds && !scraper->execution.aborted)
		TRY(tell_of_no_io(scraper, report));
	scraper->held_since = report->place;

	const int result = fio_give_results(scraper, report);

	scraper->held_since = (struct place){};
	return result;
}

static void warn_of_replacement(struct scraper *scraper, const struct fio_report *earlier)
{
	if (earlier->given)
		scraper_warn_once(
			scraper,
			earlier->form == FIO_JSON
				? "a status report of fio was taken for its result, beside "
				  "the last; make --status-interval shorter than the run"
				: "fio's first status report was taken for its result, "
				  "beside the last; with --status-interval, use "
				  "--output-format=json");
	else if (earlier->form == FIO_TERSE)
		scraper_warn_once(
			scraper, "terse reports of fio that grow are taken for those of "
				 "--status-interval, so only the last counts; if they are separate "
				 "executions, use --output-format=json or a file for each");
}

/* Makes it the latest report, in the execution that it belongs to. */
static int place_report(struct scraper *scraper, struct fio_report *taken)
{
	scoped(fio_report_free) struct fio_report *report = taken;
	struct fio *fio = scraper->fio;

	if (fio->latest && continues(fio->latest, report)) {
		report->repeats = fio->latest->repeats + 1;
		report->grew = has_grown(fio->latest, report);
		warn_of_replacement(scraper, fio->latest);
	} else if (fio->latest || scraper->execution.rules != fio_rules) {
		TRY(scraper_restart(scraper, fio_rules));
	}
	TRY(unfinished_note_report(scraper));
	fio_report_free(fio->latest);
	fio->latest = g_steal_pointer(&report);

	const char *failure = g_steal_pointer(&fio->failure);

	if (fio->latest->failed || failure)
		return scraper_abort(scraper, failure ?: "a job of fio failed");
	return 0;
}

int fio_end_terse(struct scraper *scraper)
{
	struct fio_report *report = g_steal_pointer(&scraper->fio->terse);

	return report ? place_report(scraper, report) : 0;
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

	report->setup_in_doubt |= report->form == FIO_TEXT && fio->complained;
	fio->complained = false;
	/* The forms of one report come as terse, JSON and text, and JSON says the most. */
	if (report->form == FIO_TEXT && fio->latest && fio->latest->form == FIO_JSON)
		return 0;
	if (fio->terse && is_same_report(fio->terse, report))
		g_clear_pointer(&fio->terse, fio_report_free);
	TRY(fio_end_terse(scraper));
	TRY(place_report(scraper, g_steal_pointer(&report)));
	/* Live, a result that waited could land in a later phase. */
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

/* These come before the report, which may show no error. */
static int take_message(struct scraper *scraper, const char *line)
{
	static struct pattern error = { "\\bfio: pid=\\d+, (?:err=[1-9]|got signal=)" };
	static struct pattern signal = { "\\bfio: terminating on signal \\d" };
	const bool stopped = pattern_matches(&signal, line);

	scraper->fio->complained = true;
	if (!stopped && !pattern_matches(&error, line))
		return 0;
	TRY(fio_end_terse(scraper));
	scraper->fio->failure = stopped ? "fio was stopped by a signal" : "a job of fio failed";
	return 0;
}

int fio_line(struct scraper *scraper, const char *line, size_t length)
{
	TRY(fio_json_line(scraper, line, length));
	if (length > SCRAPE_LINE_MAX_BYTES)
		return 0;
	if (strstr(line, "): rw="))
		fio_text_note_reader(scraper->fio, line);
	if (strstr(line, "%="))
		return fio_terse_line(scraper, line);
	return strstr(line, "fio: ") ? take_message(scraper, line) : 0;
}
