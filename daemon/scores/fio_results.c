// SPDX-License-Identifier: GPL-2.0-or-later
/* From the jobs of a report of fio to results. Only rates of the same time may be added up. */
#include "base/text.h"
#include "scores/fio.h"

enum {
	NAME_BYTES = 64
};

/* Jobs that are added up: a group, or, if its jobs ran in turn, those of one name in it. */
struct job_sum {
	const struct fio_job *first;
	char name[NAME_BYTES];
	struct fio_flow flows[FIO_MIXED];
	struct fio_flow all;
	unsigned int busy_jobs[FIO_DIRECTIONS];
	const struct fio_job *busy_job[FIO_DIRECTIONS]; /* one of them */
	bool no_total; /* the directions of a job can't be added up */
	bool several_names;
	bool waits;
	bool delayed;
	double last_start; /* Unix seconds, of jobs that say when they started */
	double first_end;
	double end; /* seconds into the execution; set by seconds_in_turn() */
};

static void add_flow(struct fio_flow *sum, const struct fio_flow *flow)
{
	if (!(flow->iops > 0))
		return;
	sum->latency_ms = (sum->latency_ms * sum->iops + flow->latency_ms * flow->iops) /
			  (sum->iops + flow->iops);
	sum->iops += flow->iops;
	sum->mib_per_s += flow->mib_per_s;
	sum->seconds = fmax(sum->seconds, flow->seconds);
}

/* The same work, over a longer time. */
static struct fio_flow spread_over(const struct fio_flow *flow, double seconds)
{
	const double share = flow->seconds / seconds;

	return (struct fio_flow){ flow->iops * share, flow->mib_per_s * share, flow->latency_ms,
				  seconds };
}

/* By more than this share, and than the 2.5 ms by which fio's readings of its clock may differ. */
static bool times_differ(const struct fio_flow *a, const struct fio_flow *b, double share)
{
	return a->iops > 0 && b->iops > 0 &&
	       fabs(a->seconds - b->seconds) > 0.0025 + share * fmax(a->seconds, b->seconds);
}

/*
 * A job's reads and writes have one runtime, unless it verified its writes afterwards. The runtime
 * of its reads is then that of this pass, and includes the writes' only if it also read among them.
 */
static void add_job(struct scraper *scraper, struct job_sum *sum, const struct fio_job *job)
{
	const struct fio_flow *reads = &job->flows[FIO_READ], *writes = &job->flows[FIO_WRITE];
	const double read_back =
		reads->mib_per_s * reads->seconds / (writes->mib_per_s * writes->seconds);
	struct fio_flow all = {};
	double seconds = 0;

	if (job->verify == FIO_VERIFY_POSSIBLE && times_differ(reads, writes, 0.001)) {
		seconds = read_back > 1.02 && reads->seconds > writes->seconds
				  ? reads->seconds
				  : reads->seconds + writes->seconds;
		benchmark_warn_once(scraper,
				    "a job of fio wrote and read in turn, as with verify, so "
				    "iops and mib_per_s are over the time of both passes");
	} else if (job->verify == FIO_VERIFY_UNKNOWN && times_differ(reads, writes, 0.02) &&
		   fabs(read_back - 1) < 0.02) {
		sum->no_total = true;
		benchmark_warn_once(scraper,
				    "jobs of fio may have written and read in turn, as with "
				    "verify, so there is no total; --output-format=json tells");
	} else if (times_differ(reads, writes, 0.1)) {
		benchmark_warn_once(scraper,
				    "fio's reads and writes did not last equally long and may "
				    "have run in turn; iops and mib_per_s add up their rates");
	}
	for (int i = 0; i < FIO_MIXED; i++) {
		const struct fio_flow flow =
			seconds ? spread_over(&job->flows[i], seconds) : job->flows[i];

		add_flow(&sum->flows[i], &job->flows[i]);
		add_flow(&all, &flow);
	}
	add_flow(&sum->all, all.iops ? &all : &job->flows[FIO_MIXED]);
	for (int i = 0; i < FIO_DIRECTIONS; i++)
		if (job->flows[i].iops > 0 && !sum->busy_jobs[i]++)
			sum->busy_job[i] = job;
}

static bool took_turns(const struct job_sum *group)
{
	return group->several_names && (group->waits || group->last_start >= group->first_end);
}

/* NULL if there is no room for a new one. */
static struct job_sum *find_sum(GArray *sums, const struct fio_job *job, bool by_name)
{
	struct job_sum added = { job, .first_end = INFINITY };

	for_each_value(struct job_sum, sum, sums)
		if (sum->first->group == job->group &&
		    (!by_name || streq(sum->first->name, job->name)))
			return sum;
	if (sums->len >= FIO_MAX_GROUPS)
		return NULL;
	g_strlcpy(added.name, job->name, sizeof(added.name));
	g_strcanon(added.name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_');
	g_array_append_val(sums, added);
	return &g_array_index(sums, struct job_sum, sums->len - 1);
}

/* The groups, with what the report says of when their jobs ran. */
static GArray *survey_groups(const struct fio_report *report)
{
	GArray *groups = g_array_new(false, false, sizeof(struct job_sum));

	for_each_value(const struct fio_job, job, report->jobs) {
		struct job_sum *group = find_sum(groups, job, false);

		if (!group || !fio_job_seconds(job))
			continue;
		group->several_names |= !streq(job->name, group->first->name);
		group->waits |= *job->waits_for != '\0';
		group->delayed |= job->delayed;
		group->last_start = fmax(group->last_start, job->started);
		if (job->started)
			group->first_end =
				fmin(group->first_end, job->started + fio_job_seconds(job));
	}
	return groups;
}

static void warn_of_turns(struct scraper *scraper, const struct fio_report *report,
			  const struct job_sum *group)
{
	if (took_turns(group))
		benchmark_warn_once(scraper, "jobs of one group of fio ran in turn, so each has "
					     "results of its own");
	else if (group->several_names && group->delayed)
		benchmark_warn_once(scraper,
				    "jobs of fio with a startdelay may have run in turn; the "
				    "rates of a group are added up all the same");
	else if (group->several_names && report->form != FIO_JSON)
		benchmark_warn_once(scraper,
				    "the jobs of a group of fio are added up, which is wrong "
				    "if they ran in turn, as with wait_for; "
				    "--output-format=json tells");
}

static GArray *add_jobs(struct scraper *scraper, const struct fio_report *report)
{
	g_autoptr(GArray) groups = survey_groups(report);
	GArray *sums = g_array_new(false, false, sizeof(struct job_sum));

	for_each_value(const struct job_sum, group, groups)
		warn_of_turns(scraper, report, group);
	for_each_value(const struct fio_job, job, report->jobs) {
		const struct job_sum *group = find_sum(groups, job, false);
		struct job_sum *sum = group ? find_sum(sums, job, took_turns(group)) : NULL;

		if (sum)
			add_job(scraper, sum, job);
		else
			benchmark_warn_once(scraper,
					    "a report of fio has too many groups to read them "
					    "all; run fewer at a time");
	}
	return sums;
}

static int give(struct scraper *scraper, const char *prefix, struct result result)
{
	g_autofree char *name = g_strconcat(prefix, result.name, NULL);

	result.name = name;
	return benchmark_result(scraper, &result);
}

static int give_rates(struct scraper *scraper, const char *prefix, const struct fio_flow *flow)
{
	TRY(give(scraper, prefix, (struct result){ "iops", flow->iops, "1/s", true }));
	return give(scraper, prefix,
		    (struct result){ "mib_per_s", flow->mib_per_s, "MiB/s", true });
}

/* Those of several jobs can't be combined. */
static int give_percentiles(struct scraper *scraper, const struct job_sum *sum, const char *prefix)
{
	for (int i = 0; i < FIO_DIRECTIONS; i++)
		for (int j = 0; sum->busy_jobs[i] == 1 && j < PERCENTILES; j++) {
			const char *name = text_phrase("%s_clat_%s_ms", fio_direction_names[i],
						       percentiles[j].name);
			const double ms = sum->busy_job[i]->flows[i].percentile_ms[j];

			TRY(give(scraper, prefix, (struct result){ name, ms ?: NAN, "ms" }));
		}
	return 0;
}

static int give_sum(struct scraper *scraper, const struct job_sum *sum, const char *prefix)
{
	if (!sum->all.iops)
		return 0;
	if (!sum->no_total) {
		TRY(give_rates(scraper, prefix, &sum->all));
		TRY(give(scraper, prefix,
			 (struct result){ "latency_ms", sum->all.latency_ms, "ms" }));
	}
	for (int i = 0; i < FIO_MIXED; i++) {
		g_autofree char *longer = g_strconcat(prefix, fio_direction_names[i], "_", NULL);

		if (sum->flows[i].iops > 0)
			TRY(give_rates(scraper, longer, &sum->flows[i]));
	}
	return give_percentiles(scraper, sum, prefix);
}

/* If there are several sums, the results of each are named for its first job. */
static char *result_prefix(const GArray *sums, const struct job_sum *sum)
{
	unsigned int alike_in_group = 0;
	bool alike = false;

	if (sums->len == 1)
		return g_strdup("");
	for_each_value(const struct job_sum, other, sums) {
		if (other == sum || !streq(other->name, sum->name))
			continue;
		alike = true;
		alike_in_group += other < sum && other->first->group == sum->first->group;
	}
	if (alike_in_group)
		return g_strdup_printf("%s.%.0f.%u.", sum->name, sum->first->group, alike_in_group);
	return alike ? g_strdup_printf("%s.%.0f.", sum->name, sum->first->group)
		     : g_strconcat(sum->name, ".", NULL);
}

/* From the first start to the last end; 0 unless the report says when each started. */
static double seconds_by_clock(const GArray *sums)
{
	double start = INFINITY, end = 0;

	for_each_value(const struct job_sum, sum, sums) {
		if (!sum->first->started)
			return 0;
		start = fmin(start, sum->first->started);
		end = fmax(end, sum->first->started + sum->all.seconds);
	}
	return sums->len > 1 ? end - start : 0;
}

/* When the jobs that it waits for have ended; 0 if there are none. */
static double end_of_awaited(const GArray *sums, const struct job_sum *sum)
{
	double end = 0;

	for_each_value(const struct job_sum, other, sums)
		if (streq(other->first->name, sum->first->waits_for))
			end = fmax(end, other->end);
	return end;
}

/* A group waits for the one before if stonewall opened it, and not if new_group did. */
static double seconds_in_turn(const struct fio_report *report, GArray *sums)
{
	double start = 0, end = 0, longest = 0, group = NAN;

	for_each_value(struct job_sum, sum, sums) {
		if (sum->first->group != group && !sum->first->beside_previous)
			start = end;
		group = sum->first->group;
		sum->end = fmax(start, end_of_awaited(sums, sum)) + sum->all.seconds;
		end = fmax(end, sum->end);
		longest = fmax(longest, sum->all.seconds);
	}
	/* JSON omits a new_group without a value on the command line, so that can be too long. */
	if (!report->elapsed || end <= report->elapsed)
		return end;
	return report->elapsed - longest <= 2 ? longest : report->elapsed;
}

int fio_give_results(struct scraper *scraper, const struct fio_report *report)
{
	g_autoptr(GArray) sums = add_jobs(scraper, report);

	for_each_value(const struct job_sum, sum, sums) {
		g_autofree char *prefix = result_prefix(sums, sum);

		TRY(give_sum(scraper, sum, prefix));
	}
	if (sums->len > 1 && report->form != FIO_JSON && scraper->handlers.length)
		benchmark_warn_once(scraper,
				    "the run's length takes fio's groups to have run in turn, "
				    "as with stonewall and not with new_group; "
				    "--output-format=json tells");
	return benchmark_length(scraper, seconds_by_clock(sums) ?: seconds_in_turn(report, sums));
}
