// SPDX-License-Identifier: GPL-2.0-or-later
/* fio's terse output, versions 2 to 5: a line of fields for each job, and no other line. */
#include "base/units.h"
#include "scores/fio.h"

/* The fields of one direction. */
enum {
	TERSE_KIB,
	TERSE_KIB_PER_S,
	TERSE_IOPS, /* a whole number */
	TERSE_RUNTIME_MS,
	TERSE_FIRST_PERCENTILE = 12,
	TERSE_PERCENTILES = 20,
	TERSE_LATENCY_US = 34,
	TERSE_SHARE_PCT = 38, /* of the mean below, in the bandwidth of the group */
	TERSE_MEAN_KIB_PER_S,
	DIRECTION_FIELDS = 41,
	DIRECTION_FIELDS_V5 = 47,
	/* CPU time and distributions come between the directions and the disks. */
	FIELDS_BEFORE_DISKS = 34,
};

/* From this sum of I/Os and milliseconds, lines with equal disk statistics are of one report. */
#define BUSY_DISKS_FROM 100

struct terse_line {
	struct fio_flow flows[FIO_DIRECTIONS];
	struct fio_terse_group alone; /* as if it were a group by itself */
};

static double number(char *const *fields, unsigned int index)
{
	g_autofree char *text = g_strndup(fields[index], strcspn(fields[index], "%"));
	double value;

	return parse_double(text, &value) == 0 && value >= 0 ? value : NAN;
}

static bool read_direction(char *const *fields, struct fio_flow *flow,
			   struct fio_terse_share *share)
{
	const double pct = number(fields, TERSE_SHARE_PCT);

	*flow = (struct fio_flow){ number(fields, TERSE_IOPS),
				   number(fields, TERSE_KIB_PER_S) / 1024,
				   number(fields, TERSE_LATENCY_US) / 1000 ?: NAN,
				   number(fields, TERSE_RUNTIME_MS) / 1000 };
	for (int i = TERSE_FIRST_PERCENTILE; i < TERSE_FIRST_PERCENTILE + TERSE_PERCENTILES; i++) {
		const int index = percentile_index(number(fields, i));
		const char *equals = strchr(fields[i], '=');

		if (index >= 0 && equals)
			flow->percentile_ms[index] =
				fmax(g_ascii_strtod(equals + 1, NULL), 0) / 1000;
	}
	/* fio prints no share above 100%. */
	*share = (struct fio_terse_share){
		number(fields, TERSE_KIB), flow->seconds,
		pct > 0 && pct < 100 ? 100 * number(fields, TERSE_MEAN_KIB_PER_S) / pct : 0,
		pct >= 100
	};
	return !isnan(flow->iops + flow->mib_per_s + flow->seconds + share->kib);
}

/* Each disk ends with a percentage. The job's description may follow. */
static void read_disks(char *const *fields, struct fio_terse_group *group)
{
	guint hash = 0;
	double activity = 0;

	for (; *fields; fields++) {
		hash = 31 * hash + g_str_hash(*fields);
		activity += fmax(number(fields, 0), 0);
		if (!g_str_has_suffix(*fields, "%"))
			continue;
		group->disks = hash;
		group->busy_disks = activity >= BUSY_DISKS_FROM;
	}
}

/* False if the line is cut short, or has other text in the place of a number. */
static bool read_directions(char **fields, unsigned int version, struct terse_line *line)
{
	const size_t size = version == 5 ? DIRECTION_FIELDS_V5 : DIRECTION_FIELDS;
	const size_t length = g_strv_length(fields);
	size_t count = 0;

	while (count < FIO_DIRECTIONS && (count + 1) * size <= length &&
	       strchr(fields[count * size + TERSE_FIRST_PERCENTILE], '='))
		count++;
	if (!count || count * size >= length || !g_str_has_suffix(fields[count * size], "%"))
		return false;
	for (size_t i = 0; i < count; i++) {
		/* Version 3 has no trims. unified_rw_reporting adds the sum, or gives just that. */
		const size_t direction =
			count == 1 || (version == 3 && i == FIO_TRIM) ? FIO_MIXED : i;

		if (!read_direction(fields + i * size, &line->flows[direction],
				    &line->alone.shares[direction]))
			return false;
	}
	read_disks(fields + MIN(count * size + FIELDS_BEFORE_DISKS, length), &line->alone);
	return true;
}

static struct fio_terse_share add_shares(const struct fio_terse_share *a,
					 const struct fio_terse_share *b)
{
	return (struct fio_terse_share){ a->kib + b->kib, fmax(a->seconds, b->seconds),
					 b->group_kib_per_s ?: a->group_kib_per_s,
					 a->whole || b->whole };
}

/* fio rounds the bandwidth of a group down to a whole KiB/s. */
static bool same_rate(double a, double b)
{
	return fabs(a - b) < 2 + 1e-5 * a;
}

static bool is_complete(const struct fio_terse_share *share)
{
	return same_rate(share->kib / share->seconds, share->group_kib_per_s);
}

enum report_match {
	REPORT_UNKNOWN,
	REPORT_SAME,
	REPORT_NEXT
};

/* A job's share implies the bandwidth of its group, which its jobs add up to when all are read. */
static enum report_match match_by_share(const struct fio_terse_share *group,
					const struct fio_terse_share *job)
{
	const struct fio_terse_share both = add_shares(group, job);

	if (!group->kib || !job->kib || !(both.group_kib_per_s > 0 || both.whole))
		return REPORT_UNKNOWN;
	if (group->group_kib_per_s > 0 && !same_rate(group->group_kib_per_s, both.group_kib_per_s))
		return REPORT_NEXT;
	return is_complete(&both) || (group->group_kib_per_s > 0 && !is_complete(group))
		       ? REPORT_SAME
		       : REPORT_NEXT;
}

static bool is_of_same_report(struct scraper *scraper, const struct terse_line *line,
			      const char *name, double group_id)
{
	const struct fio_job *last = fio_last_job(scraper->fio->terse);
	const struct fio_terse_group *group = &scraper->fio->terse_group;

	if (!last || group_id != last->group)
		return last && group_id > last->group;
	if (line->alone.disks != group->disks)
		return false;
	for (int i = 0; i < FIO_DIRECTIONS; i++) {
		const enum report_match match =
			match_by_share(&group->shares[i], &line->alone.shares[i]);

		if (match != REPORT_UNKNOWN)
			return match == REPORT_SAME;
	}
	if (line->alone.busy_disks || (group->disks && !streq(name, last->name)))
		return true;
	benchmark_warn_once(scraper, "fio's terse output doesn't say where an execution ends, so a "
				     "repeated job name is taken to begin the next; "
				     "--output-format=json tells");
	for_each_value(const struct fio_job, job, scraper->fio->terse->jobs)
		if (job->group == group_id && streq(job->name, name))
			return false;
	return true;
}

static int add_line(struct scraper *scraper, const struct terse_line *line, const char *name,
		    double group_id)
{
	struct fio *fio = scraper->fio;
	struct fio_terse_group *group = &fio->terse_group;

	if (!is_of_same_report(scraper, line, name, group_id))
		TRY(fio_end_terse(scraper));
	if (scraper->execution.benchmark != fio->benchmark)
		TRY(benchmark_restart(scraper, fio->benchmark));

	const struct fio_job *last = fio_last_job(fio->terse);

	if (!last || last->group != group_id)
		*group = (struct fio_terse_group){ line->alone.disks };
	for (int i = 0; i < FIO_DIRECTIONS; i++)
		group->shares[i] = add_shares(&group->shares[i], &line->alone.shares[i]);
	if (!fio->terse)
		fio->terse = fio_report_new(FIO_TERSE);
	fio->terse->setup_in_doubt |= fio->complained;
	fio->complained = false;
	fio->terse->position = benchmark_position(scraper);

	struct fio_job *job = fio_add_job(scraper, fio->terse, name, group_id);

	if (job)
		memcpy(job->flows, line->flows, sizeof(job->flows));
	return 0;
}

int fio_terse_line(struct scraper *scraper, const char *text)
{
	static struct pattern start = {
		"(?:^|\\s)(?|(2)|([345]);fio-[^;]*);(.*?);(\\d+);(\\d+);(?=\\d+;\\d+;\\d+;\\d+;)"
	};
	scoped(match_clear) struct match match = {};
	struct terse_line line = {};

	if (!pattern_match(&start, text, &match))
		return 0;

	g_auto(GStrv) fields = g_strsplit(text + match.end, ";", -1);

	if (!read_directions(fields, (unsigned int)match_number(&match, 0), &line)) {
		benchmark_warn(scraper, "a line of fio's terse output is damaged, and is left out");
		return 0;
	}
	TRY(add_line(scraper, &line, match.group[1], match_number(&match, 2)));
	scraper->fio->terse->failed |= match_number(&match, 3) != 0;
	return 0;
}
