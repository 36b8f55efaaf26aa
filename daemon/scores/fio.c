// SPDX-License-Identifier: GPL-2.0-or-later
/* The text that fio prints for people, from version 2 on. Other lines go to the other readers. */
#include "scores/fio.h"

#define SCALED NUMBER "([kKMGT]?)"
#define DIRECTION "\\b(read|write|trim|mixed) ?: "

/* The number of a group, times the prefix in the next: k, M, G or T. */
static double scaled(const struct match *match, unsigned int index, double base)
{
	static const char prefixes[] = "KMGT";
	const char prefix = g_ascii_toupper(*match->group[index + 1]);

	return match_number(match, index) *
	       (prefix ? pow(base, strchr(prefixes, prefix) - prefixes + 1) : 1);
}

static double scaled_mib(const struct match *match, unsigned int index, bool binary)
{
	return scaled(match, index, binary ? 1024 : 1000) / 0x1p20;
}

/* fio lists its jobs above its heading. */
static void note_reader(struct fio *fio, const char *line)
{
	static struct pattern reader = { ": \\(g=(\\d+)\\): rw=(?:rand)?read," };
	scoped(match_clear) struct match match = {};

	if (pattern_match(&reader, line, &match) && match_number(&match, 0) < FIO_MAX_GROUPS)
		fio->next_readers[(int)match_number(&match, 0)] = true;
}

static int take_heading(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	struct fio *fio = scraper->fio;

	fio->failure = NULL;
	fio->complained = false;
	memcpy(fio->readers, fio->next_readers, sizeof(fio->readers));
	memset(fio->next_readers, 0, sizeof(fio->next_readers));
	return 0;
}

static int begin_job(struct scraper *scraper, const struct match *match)
{
	struct fio *fio = scraper->fio;

	/* With both forms, the terse lines come first and say less. */
	g_clear_pointer(&fio->terse, fio_report_free);
	if (!fio->text) {
		fio->text = fio_report_new(FIO_TEXT);
		fio->text->first_pid = match_number(match, 4);
	}
	fio->text->failed |= match_number(match, 3) != 0;
	fio->flow = NULL;

	struct fio_job *job =
		fio_add_job(scraper, fio->text, match->group[0], match_number(match, 1));

	if (job && match_number(match, 2) == 1)
		job->verify = FIO_VERIFY_POSSIBLE;
	/* The reads of a group with a job that only reads are not taken for a verification. */
	else if (job && job->group < FIO_MAX_GROUPS && fio->readers[(int)job->group])
		job->verify = FIO_VERIFY_NO;
	return 0;
}

static void begin_flow(struct fio *fio, const char *direction, struct fio_flow flow)
{
	struct fio_job *job = fio_last_job(fio->text);

	fio->flow = job ? fio_job_flow(job, direction) : NULL;
	if (fio->flow)
		*fio->flow = flow;
}

/* Rates are kept as printed, though fio 3.1 can print 11.99 MiB/s as 11.0MiB/s. */
static int take_flow(struct scraper *scraper, const struct match *match)
{
	begin_flow(scraper->fio, match->group[0],
		   (struct fio_flow){ scaled(match, 1, 1000),
				      scaled_mib(match, 3, *match->group[5]), NAN,
				      match_number(match, 6) / 1000 });
	return 0;
}

static int take_old_flow(struct scraper *scraper, const struct match *match)
{
	begin_flow(scraper->fio, match->group[0],
		   (struct fio_flow){ scaled(match, 3, 1000), scaled_mib(match, 1, true), NAN,
				      match_number(match, 5) / 1000 });
	return 0;
}

/* The latency below "mixed: IOPS=0, BW=0 (0)" is not that of the direction above it. */
static int skip_flow(struct scraper *scraper, const struct match *match G_GNUC_UNUSED)
{
	scraper->fio->flow = NULL;
	return 0;
}

static double units_per_ms(const char *prefix)
{
	return *prefix == 'n' ? 1e6 : (*prefix == 'u' ? 1e3 : 1);
}

static int take_latency(struct scraper *scraper, const struct match *match)
{
	if (scraper->fio->flow)
		scraper->fio->flow->latency_ms =
			match_number(match, 1) / units_per_ms(match->group[0]);
	return 0;
}

/* There are also lists of other latencies, of syncs, and for each priority. */
static void note_percentiles(struct fio *fio, const char *line)
{
	static struct pattern heading = {
		"(?<!prio |%\\) )\\bclat percentiles \\(([num])sec\\):$"
	};
	static struct pattern entry = { NUMBER "th=\\[ *(\\d+)\\]" };
	scoped(match_clear) struct match match = {};

	if (!strstr(line, "th=[")) {
		fio->percentiles_per_ms =
			strstr(line, "clat percentiles") && pattern_match(&heading, line, &match)
				? units_per_ms(match.group[0])
				: 0;
		return;
	}
	for (; fio->percentiles_per_ms && pattern_match(&entry, line, &match); line += match.end) {
		const int index = percentile_index(match_number(&match, 0));

		if (index >= 0)
			fio->flow->percentile_ms[index] =
				match_number(&match, 1) / fio->percentiles_per_ms;
	}
}

/* "IOPS=26.3k" hides a change of 0.3%. The count of I/Os has more digits, if the two agree. */
static int take_issued(struct scraper *scraper, const struct match *match)
{
	const double counts[FIO_DIRECTIONS] = {
		match_number(match, 0),
		match_number(match, 1),
		match_number(match, 2),
		match_number(match, 0) + match_number(match, 1) + match_number(match, 2),
	};
	struct fio_job *job = fio_last_job(scraper->fio->text);

	for (unsigned int i = 0; job && i < FIO_DIRECTIONS; i++) {
		struct fio_flow *flow = &job->flows[i];

		if (flow->iops >= 10000 && flow->seconds > 0 &&
		    fabs(counts[i] / flow->seconds / flow->iops - 1) < 0.01)
			flow->iops = round(counts[i] / flow->seconds);
	}
	return 0;
}

static const char *skip_word(const char *text)
{
	text += strspn(text, " \t");
	return text + strcspn(text, " \t");
}

/*
 * Takes off a job's name what a logger has put before each line. `prefix` is that of another line:
 * it has as many words, but its time may differ.
 */
static void strip_prefix(char *name, const char *prefix)
{
	const size_t length = strlen(prefix);
	const char *rest = name;

	if (length && !g_ascii_isspace(prefix[length - 1]))
		rest += strnlen(name, length);
	else
		for (; prefix[strspn(prefix, " \t")]; prefix = skip_word(prefix))
			rest = skip_word(rest);
	if (*rest)
		memmove(name, rest, strlen(rest) + 1);
	g_strchug(name);
}

static int end_report(struct scraper *scraper, const struct match *match)
{
	struct fio *fio = scraper->fio;
	struct fio_report *report = g_steal_pointer(&fio->text);

	fio->flow = NULL;
	/* A job that failed before its first I/O is not listed. */
	if (!report && !fio->failure && scraper->execution.state != EXECUTION_OPEN)
		return 0;
	if (!report)
		return fio->terse ? 0 : fio_take_report(scraper, fio_report_new(FIO_TEXT));
	for_each_value(struct fio_job, job, report->jobs) {
		strip_prefix(job->name, match->group[0]);
		if (streq(job->name, FIO_SUM_OF_CLIENTS))
			memset(job->flows, 0, sizeof(job->flows));
	}
	return fio_take_report(scraper, report);
}

/* Adds up "r=13.1k,w=13.7k" or "r=51.0MiB/s,w=53.4MiB/s". */
static double sum_directions(const char *list)
{
	static struct pattern part = { "=" SCALED "(i?)" };
	scoped(match_clear) struct match match = {};
	double sum = 0;

	for (; pattern_match(&part, list, &match); list += match.end)
		sum += scaled(&match, 0, *match.group[2] ? 1024 : 1000);
	return sum;
}

static int take_status(struct scraper *scraper, const struct match *match)
{
	if (!benchmark_time_by_arrival(scraper))
		return 0;
	TRY(benchmark_progress(scraper, "progress.mib_per_s",
			       sum_directions(match->group[0]) / 0x1p20));
	return benchmark_progress(scraper, "progress.iops", sum_directions(match->group[1]));
}

static struct rule rules[] = {
	RULE_THEN("fio-", "(?:^| )fio-(\\d\\.\\d[\\w.-]*)$", RULE_IDENTIFIES | RULE_HEADING,
		  take_heading, { FIELD_SETTING, "fio.version" }),
	RULE("Starting ", "Starting \\d+ (?:process|thread)", RULE_REPEATS | RULE_OPENS),
	RULE_THEN(" IOPS][eta", "\\]\\[([rwt]=[^]]+)\\]\\[([rwt]=[^]]+) IOPS\\]", RULE_REPEATS,
		  take_status),
	RULE_THEN("(groupid=", "^(.+): \\(groupid=(\\d+), jobs=(\\d+)\\): err= *(\\d+).*pid=(\\d+)",
		  RULE_IDENTIFIES | RULE_REPEATS, begin_job),
	RULE_THEN("IOPS=", DIRECTION "IOPS=" SCALED ", BW=" SCALED "(i?)B/s .*/(\\d+)msec\\)",
		  RULE_REPEATS, take_flow),
	RULE_THEN("IOPS=", DIRECTION "IOPS=", RULE_REPEATS, skip_flow),
	RULE_THEN(
		"iops=", DIRECTION "io=.*, bw=" SCALED "B/s, iops=" SCALED " *, runt= *(\\d+)msec",
		RULE_REPEATS, take_old_flow),
	RULE_THEN(" lat (", " lat \\(([num])sec\\): min=.*avg= *" NUMBER ", ", RULE_REPEATS,
		  take_latency),
	RULE_THEN("issued rwt", "total=(\\d+),(\\d+),(\\d+)", RULE_REPEATS, take_issued),
	RULE_THEN("Run status group", "^(.*)Run status group \\d+ \\(all jobs\\)", RULE_REPEATS,
		  end_report),
	{},
};

/* Messages come before the report, which may show no error. */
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

/* Messages and terse output come without the heading that the rules wait for. */
static int take_line(struct scraper *scraper, const char *line, size_t length)
{
	if (length > SCRAPE_LINE_MAX_BYTES)
		return 0;
	if (scraper->fio->flow)
		note_percentiles(scraper->fio, line);
	if (strstr(line, "): rw="))
		note_reader(scraper->fio, line);
	if (strstr(line, "%="))
		return fio_terse_line(scraper, line);
	return strstr(line, "fio: ") ? take_message(scraper, line) : 0;
}

static void init(struct scraper *scraper)
{
	scraper->fio = NEW(struct fio, 1);
	scraper->fio->benchmark = &fio_benchmark;
}

static void clear(struct scraper *scraper)
{
	fio_report_free(scraper->fio->latest);
	fio_report_free(scraper->fio->text);
	fio_report_free(scraper->fio->terse);
	g_free(scraper->fio);
}

const struct benchmark fio_benchmark = {
	rules, init, clear, take_line, fio_end_phase, fio_end_execution, .json = fio_json_report
};
