// SPDX-License-Identifier: GPL-2.0-or-later
/* A report of fio, whichever form it was read from. */
#include "scores/fio.h"

const char *const fio_direction_names[FIO_DIRECTIONS] = { "read", "write", "trim", "mixed" };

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
		benchmark_warn_once(scraper, "a report of fio has too many jobs to read them all; "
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
