// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports as the body of a mail: plain text in 72 columns. */

#include "report/mail/mail.h"
#include "analyse/run/settings.h"

enum {
	WIDTH = 72,
	NAME_WIDTH = 28,
	PROFILE_ROWS = 10,
	MOST_SCOPES = 8,
	/* About 50 kB: mailing lists refuse large mails. */
	MAIL_VMSTAT_ROWS = 720,
	LEAST_VMSTAT_ROWS = 10,
};

#define SIGNATURE "Made by reclaimscope " VERSION ". %s"

static void print_pairs(struct document *mail, const char *heading, const GPtrArray *pairs)
{
	document_add(mail, BLOCK_HEADING, "%s", heading);
	if (pairs->len)
		document_pairs(mail, pairs);
	else
		document_add(mail, BLOCK_ITEM, "Not recorded.");
}

static int print_machine(struct document *mail, struct store *store, const struct run *run)
{
	g_autoptr(GPtrArray) environment = NULL;
	g_autoptr(GPtrArray) hardware = pairs_new();
	g_autoptr(GPtrArray) software = pairs_new();

	TRY(settings_read(store, run, &environment));
	if (run->host && !store_is_masked(store))
		pairs_set(environment, "host", run->host);
	if (run->kernel)
		pairs_set(environment, "kernel.release", run->kernel);
	settings_add(hardware, SETTINGS_HARDWARE, environment);
	settings_add(software, SETTINGS_SOFTWARE, environment);
	print_pairs(mail, "Hardware", hardware);
	print_pairs(mail, "Settings", software);
	return 0;
}

static void put_name(struct table *table, const char *name)
{
	table_text(table, text_keep(text_shorten(name, NAME_WIDTH, NAME_WIDTH - 2, "..")));
}

static int heaviest_first(const void *a, const void *b, void *weights)
{
	return order_of(((double *)weights)[(*(const struct frame *const *)b)->index],
			((double *)weights)[(*(const struct frame *const *)a)->index]);
}

static void print_busiest(struct document *mail, const struct profile *profile,
			  struct report_focus focus)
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
	if (!leaves->len && !focus.comm && !focus.scope)
		return;
	g_ptr_array_sort_with_data(leaves, heaviest_first, self);
	g_ptr_array_set_size(leaves, (int)MIN(leaves->len, PROFILE_ROWS));
	document_add(mail, BLOCK_HEADING, "CPU profile: own share of the busy time");
	report_profile_focus(mail, focus);
	if (!leaves->len) {
		document_add(mail, BLOCK_ABSENCE, "%s", report_no_samples(focus));
		return;
	}

	struct table *table = document_table(mail, "share,function,object");

	for_each(const struct frame *, leaf, leaves) {
		table_figure(table, "%.1f%%", 100 * self[leaf->index] / busy);
		put_name(table, leaf->function);
		put_name(table, leaf->object);
	}
	table_close(table);
}

static void print_scopes(struct document *mail, const struct overview *overview)
{
	for (unsigned int i = 0; i < MIN(overview->scopes->len, MOST_SCOPES); i++) {
		const struct summary *summary =
			span_summary(overview->whole, overview->scopes->pdata[i]);
		g_autoptr(GPtrArray) pairs = pairs_new();

		for_each(const struct figure *, figure, figures_in(LIST_COLUMNS))
			if (summary_figure(summary, figure)->measured)
				pairs_add(pairs, figure->in[LIST_COLUMNS].label,
					  format_measure(summary_figure(summary, figure)).text);
		if (pairs->len)
			print_pairs(mail, summary->scope, pairs);
	}
	if (overview->scopes->len > MOST_SCOPES)
		document_add(mail, BLOCK_PARAGRAPH, "`show --scope` has the other %u.",
			     overview->scopes->len - MOST_SCOPES);
}

static int print_run(struct document *mail, struct store *store, const struct pick *pick,
		     struct report_focus focus, unsigned int vmstat_rows)
{
	const struct overview_options options = { PHASES_POOLED, focus.scope, .most_cgroups = 1 };
	scoped(overview_free) struct overview *overview = NULL;
	scoped(profile_free) struct profile *profile = NULL;
	g_autofree char *note = NULL;

	TRY(overview_new(store, pick, &options, &overview));
	TRY(report_load_profile(store, pick, pick_seconds(pick), focus, &profile, &note));
	document_add(mail, BLOCK_LINE, "%s: %s%s", report_pick_name(pick),
		     pick_is_whole(pick) ? "one run of " : "",
		     report_pick_length(pick, overview->whole->seconds) ?: "unknown length");
	TRY(print_machine(mail, store, pick->run));
	if (pick->run->tags->len)
		print_pairs(mail, "Tags", pick->run->tags);
	TRY(report_findings(mail, store, overview));
	TRY(account_print_pick(mail, store, pick));
	report_topics(mail, overview);
	if (focus.scope)
		print_scopes(mail, overview);
	print_busiest(mail, profile, focus);
	if (note)
		document_add(mail, BLOCK_LINE, "%s", note);
	document_add(mail, BLOCK_HEADING, "vmstat trace%s",
		     focus.scope ? " of the whole system" : "");
	return vmstat_table_print(mail, store, pick, vmstat_rows);
}

static unsigned int vmstat_rows_each(unsigned int tables)
{
	return MAX(MAIL_VMSTAT_ROWS / MAX(tables, 1), LEAST_VMSTAT_ROWS);
}

int report_runs_text(FILE *out, struct store *store, const GPtrArray *picks,
		     struct report_focus focus)
{
	struct document document = { out, FORMAT_TABLE, WIDTH }, *mail = &document;

	for_each(const struct pick *, pick, picks) {
		if (pick != picks->pdata[0])
			fputs("\n\n", out);
		TRY(print_run(mail, store, pick, focus, vmstat_rows_each(picks->len)));
	}
	document_add(mail, BLOCK_PARAGRAPH, SIGNATURE, report_privacy(store));
	return 0;
}

static int print_vmstat_tables(struct document *mail, struct store *store,
			       const struct comparison *comparison,
			       const struct compare_group *group)
{
	const unsigned int rows =
		vmstat_rows_each(comparison->groups->len * comparison->sides->len);
	const char *doubts = compare_drawn_doubts(comparison, group, LIST_MAIL);

	for (unsigned int side = 0; side < comparison->sides->len; side++) {
		const struct pick *pick = compare_typical_pick(comparison, group, side);

		if (!pick)
			continue;
		document_add(mail, BLOCK_HEADING, "vmstat trace");
		document_add(mail, BLOCK_LINE, "Of %s: %s.",
			     compare_cell_title(comparison, group, side),
			     text_both(text_phrase("run %" PRId64, pick->run->id), ", only ",
				       pick_part(pick)));
		if (doubts)
			document_add(mail, BLOCK_LINE, "%s", doubts);
		TRY(vmstat_table_print(mail, store, pick, rows));
	}
	return 0;
}

int report_comparison_text(FILE *out, struct store *store, const struct comparison *comparison)
{
	struct document document = { out, FORMAT_TABLE, WIDTH }, *mail = &document;
	const struct compare_page page = { mail, comparison,
					   .all_telemetry = comparison->options.all_rows };
	const struct run *first = compare_first_run(comparison);

	document_add(mail, BLOCK_LINE, "%s", compare_title(comparison));
	if (comparison->scores->len)
		compare_print_brief(&page);
	if (first) {
		document_add(mail, BLOCK_PARAGRAPH,
			     "Hardware and settings are those of run %" PRId64
			     "; any differences are listed after the table.",
			     first->id);
		TRY(print_machine(mail, store, first));
	}
	compare_print_scores(&page, NULL);
	compare_print_fairness(&page);
	compare_print_accounts(&page, NULL, NULL);
	compare_print_moved(&page, NULL);
	for_each(const struct compare_group *, group, comparison->groups) {
		for (unsigned int side = 1; side < comparison->sides->len; side++) {
			document_add(mail, BLOCK_HEADING, "CPU profile");
			profile_diff_free(
				report_profiles(mail, store, comparison, group, side, NULL));
		}
	}
	for_each(const struct compare_group *, group, comparison->groups)
		TRY(print_vmstat_tables(mail, store, comparison, group));
	document_add(mail, BLOCK_PARAGRAPH, SIGNATURE, report_privacy(store));
	return 0;
}
