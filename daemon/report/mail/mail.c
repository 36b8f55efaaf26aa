// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as the body of a mail: plain text in 72 columns. */
#include <math.h>

#include "analyse/profile/excerpt.h"
#include "analyse/run/findings.h"
#include "analyse/run/settings.h"
#include "base/text.h"
#include "report/compare/compare.h"
#include "report/mail/vmstat_table.h"
#include "report/report.h"

enum {
	WIDTH = 72,
	NAME_WIDTH = 28,
	PROFILE_ROWS = 10,
	/* About 50 kB: mailing lists refuse large mails. */
	MAIL_TRACE_ROWS = 720,
	LEAST_TRACE_ROWS = 10,
};

static void print_heading(FILE *out, const char *heading)
{
	g_autofree char *rule = g_strnfill(strlen(heading), '=');

	fprintf(out, "\n%s\n%s\n", heading, rule);
}

static void print_pairs(FILE *out, const char *heading, const GPtrArray *pairs)
{
	print_heading(out, heading);
	if (!pairs->len)
		fputs("  Not recorded.\n", out);
	for_each(const struct pair *, pair, pairs) {
		g_autofree char *label = g_strconcat(pair->key, ":", NULL);
		g_autofree char *value = g_strdelimit(g_strdup(pair->value), "\n\t", ' ');

		print_wrapped(out, WIDTH, 16, "  %-13s %s", label, value);
	}
}

static int print_machine(const struct report *report, const struct run *run)
{
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GPtrArray) hardware = pairs_new();
	g_autoptr(GPtrArray) software = pairs_new();

	TRY(report_environment(report, run, &environment));
	if (run->host && !report->redact)
		pairs_set(environment, "host", run->host);
	if (run->kernel)
		pairs_set(environment, "kernel.release", run->kernel);
	settings_add(hardware, SETTINGS_HARDWARE, environment);
	settings_add(software, SETTINGS_SOFTWARE, environment);
	print_pairs(report->out, "Hardware", hardware);
	print_pairs(report->out, "Settings", software);
	return 0;
}

static void print_signature(const struct report *report)
{
	fputc('\n', report->out);
	print_wrapped(report->out, WIDTH, 0, "Made by reclaimscope " VERSION ". %s",
		      report_privacy(report));
}

static void put_name(struct table *table, const char *name)
{
	g_autofree char *printable = text_printable(name);

	if (g_utf8_strlen(printable, -1) > NAME_WIDTH)
		g_strlcpy(g_utf8_offset_to_pointer(printable, NAME_WIDTH - 2), "..", sizeof(".."));
	table_text(table, printable);
}

static int heaviest_first(const void *a, const void *b, void *weights)
{
	const double x = ((double *)weights)[(*(const struct frame *const *)a)->index];
	const double y = ((double *)weights)[(*(const struct frame *const *)b)->index];

	return (x < y) - (x > y);
}

static void print_busiest(FILE *out, const struct profile *profile)
{
	g_autofree double *self = NEW(double, profile->frames->len + 1);
	g_autoptr(GPtrArray) leaves = g_ptr_array_new();
	double busy = 0;

	for_each(const struct stack *, stack, profile->stacks) {
		if (stack_is_idle(stack) || !stack->weight)
			continue;
		if (!self[stack_leaf(stack)->index])
			g_ptr_array_add(leaves, (void *)stack_leaf(stack));
		self[stack_leaf(stack)->index] += stack->weight;
		busy += stack->weight;
	}
	if (!leaves->len)
		return;
	g_ptr_array_sort_with_data(leaves, heaviest_first, self);
	g_ptr_array_set_size(leaves, (int)MIN(leaves->len, PROFILE_ROWS));
	print_heading(out, "CPU profile: own share of the busy time");

	struct table *table = table_open(out, FORMAT_TABLE);

	table_indent(table, 2);
	table_columns(table, "share,function,object");
	for_each(const struct frame *, leaf, leaves) {
		table_figure(table, "%.1f%%", 100 * self[leaf->index] / busy);
		put_name(table, leaf->function);
		put_name(table, leaf->object);
	}
	table_close(table);
}

static int print_run(const struct report *report, const struct pick *pick, unsigned int trace_rows)
{
	scoped(story_clear) struct story story = {};
	scoped(profile_free) struct profile *profile = NULL;
	g_autoptr(GPtrArray) tags = report_tags(report, pick->run);
	g_autofree char *name = report_run_name(pick->run);
	g_autofree char *note = NULL;

	TRY(story_tell(report->store, pick, &story));
	TRY(profile_excerpt_load(report->store, pick, pick_seconds(pick), &profile, &note));
	print_wrapped(report->out, WIDTH, 0, "%s: one run of %s", name,
		      pick->run->untimed ? "unknown length"
					 : format_ns(pick_seconds(pick) * NS_PER_S).text);
	TRY(print_machine(report, pick->run));
	if (tags->len)
		print_pairs(report->out, "Tags", tags);
	print_heading(report->out, "Findings");
	for_each(const struct statement *, statement, story.statements)
		print_wrapped(report->out, WIDTH, 4, "  - %s: %s", statement->topic,
			      statement->text->str);
	print_busiest(report->out, profile);
	if (note)
		print_wrapped(report->out, WIDTH, 0, "%s", note);
	print_heading(report->out, "vmstat trace");
	return vmstat_trace_print(report->out, report->store, pick, trace_rows);
}

static unsigned int trace_rows_each(unsigned int traces)
{
	return MAX(MAIL_TRACE_ROWS / MAX(traces, 1), LEAST_TRACE_ROWS);
}

int report_runs_text(const struct report *report, const GPtrArray *picks)
{
	for_each(const struct pick *, pick, picks) {
		if (pick != picks->pdata[0])
			fputs("\n\n", report->out);
		TRY(print_run(report, pick, trace_rows_each(picks->len)));
	}
	print_signature(report);
	return 0;
}

static void print_diff_rows(FILE *out, const struct profile_diff *diff)
{
	g_autoptr(GPtrArray) rows = report_diff_rows(diff, PROFILE_ROWS);
	struct table *table = table_open(out, FORMAT_TABLE);

	table_indent(table, 2);
	table_columns(table, "function,A,B,B/A,verdict");
	for_each(const struct diff_row *, row, rows) {
		put_name(table, row->frame->function);
		table_real(table, row->cost[SIDE_A]);
		table_real(table, row->cost[SIDE_B]);
		table_real(table, row->ratio);
		table_text(table, diff_verdict_names[row->verdict]);
	}
	table_close(table);
}

static void print_diff(const struct report *report, const struct comparison *comparison,
		       const struct compare_group *group, unsigned int side)
{
	scoped(profile_diff_free) struct profile_diff *diff = NULL;

	print_heading(report->out, "CPU profile");
	print_wrapped(report->out, WIDTH, 0, "A is %s, and B is %s%s%s.",
		      comparison_side_name(comparison, 0), comparison_side_name(comparison, side),
		      *group->label ? ", " : "", group->label);
	if (report_profile_diff(report, comparison, group, side, &diff) < 0) {
		print_wrapped(report->out, WIDTH, 0, "Not compared: %s.", error_text());
		return;
	}
	print_wrapped(report->out, WIDTH, 0, "Own cost, in %s.", diff->unit_text);
	print_diff_rows(report->out, diff);
	for_each(const char *, note, diff->notes)
		print_wrapped(report->out, WIDTH, 0, "%s", note);
}

/* The run whose first score is nearest to the median; without scores, the first. */
static const struct pick *typical_pick(const struct comparison *comparison,
				       const struct compare_group *group, unsigned int side)
{
	const GPtrArray *cell = group->cells->pdata[side];
	const struct trial *typical = cell->pdata[0];

	if (!comparison->scores->len)
		return typical->pick;

	const struct quantity *score = comparison->quantities->pdata[0];
	g_autoptr(GArray) values = compare_values(group, side, score);
	const double median = stats_median((void *)values->data, values->len);
	double nearest = INFINITY;

	for_each(const struct trial *, trial, cell)
		if (fabs(trial_value(trial, score) - median) < nearest) {
			nearest = fabs(trial_value(trial, score) - median);
			typical = trial;
		}
	return typical->pick;
}

static int print_traces(const struct report *report, const struct comparison *comparison,
			const struct compare_group *group)
{
	const unsigned int rows = trace_rows_each(comparison->groups->len * comparison->sides->len);

	for (unsigned int side = 0; side < comparison->sides->len; side++) {
		if (!((GPtrArray *)group->cells->pdata[side])->len)
			continue;

		const struct pick *pick = typical_pick(comparison, group, side);

		print_heading(report->out, "vmstat trace");
		print_wrapped(report->out, WIDTH, 0, "Of %s%s%s: run %" PRId64 ".",
			      comparison_side_name(comparison, side), *group->label ? ", " : "",
			      group->label, pick->run->id);
		TRY(vmstat_trace_print(report->out, report->store, pick, rows));
	}
	return 0;
}

int report_comparison_text(const struct report *report, const struct comparison *comparison)
{
	const struct compare_page page = { report->out, FORMAT_TABLE, WIDTH };
	const struct run *first = report_first_run(comparison);
	g_autofree char *title = compare_title(comparison);

	print_wrapped(report->out, WIDTH, 0, "%s", title);
	if (first) {
		print_wrapped(report->out, WIDTH, 0,
			      "Hardware and settings are those of run %" PRId64
			      "; any differences are listed after the table.",
			      first->id);
		TRY(print_machine(report, first));
	}
	compare_print_scores(&page, comparison);
	compare_print_fairness(&page, comparison);
	compare_print_moved(&page, comparison);
	for_each(const struct compare_group *, group, comparison->groups)
		for (unsigned int side = 1; side < comparison->sides->len; side++)
			print_diff(report, comparison, group, side);
	for_each(const struct compare_group *, group, comparison->groups)
		TRY(print_traces(report, comparison, group));
	print_signature(report);
	return 0;
}
