// SPDX-License-Identifier: GPL-2.0-or-later
/* The whole page, its title and its section on fairness, and the rows for programs. */
#include "base/lists.h"
#include "report/compare/layout.h"

enum {
	NAMES_LISTED = 6,
	OPEN_CAVEATS = 6, /* of a kind; HTML folds the others */
};

static const char *const caveat_headings[CAVEAT_KINDS] = {
	[CAVEAT_BETWEEN] = "The sides differ in",
	[CAVEAT_WITHIN] = "Runs of one side differ in",
	[CAVEAT_RUN] = "Flagged, and still counted",
	[CAVEAT_DOUBT] = "Take care",
	[CAVEAT_LEFT_OUT] = "Left out",
	[CAVEAT_NOTE] = "Not checked",
};

const char *compare_title(const struct comparison *comparison)
{
	g_autoptr(GPtrArray) variants = g_ptr_array_new();

	for (unsigned int side = 1; side < comparison->sides->len; side++)
		g_ptr_array_add(variants, (void *)comparison_side_name(comparison, side));
	return text_phrase(
		"%s against %s: %u run%s%s", text_keep(text_list(variants, NAMES_LISTED)),
		text_both(comparison_side_name(comparison, 0), ", by ", comparison->options.by),
		comparison->runs, comparison->runs == 1 ? "" : "s",
		comparison->options.phase ? text_phrase(", only @%s", comparison->options.phase)
					  : "");
}

/* What to say when no caveat is a reason for doubt; else NULL. */
static const char *all_clear(const struct comparison *comparison)
{
	bool all_checked = true;

	for_each(const struct caveat *, caveat, comparison->caveats) {
		if (caveat->kind < CAVEAT_LEFT_OUT)
			return NULL;
		all_checked &= caveat->kind != CAVEAT_NOTE;
	}
	if (!all_checked)
		return "No counted run stands out.";
	if (comparison->builds_unseen)
		return "The recorded settings agree, and no counted run stands out. The builds of "
		       "the programs were not checked, as no CPU profile shows them at work.";
	return "Nothing differs in the recorded environment, and no counted run stands out.";
}

/* Its text, with its groups unless it holds for all. */
static const char *caveat_describe(const struct comparison *comparison, const struct caveat *caveat)
{
	g_autoptr(GPtrArray) labels = g_ptr_array_new();

	if (!caveat->groups->len || caveat->groups->len == comparison->groups->len)
		return caveat->text;
	for_each(const struct compare_group *, group, caveat->groups)
		g_ptr_array_add(labels, (void *)group->label);
	return text_phrase("[%s] %s", text_keep(text_list(labels, NAMES_LISTED)), caveat->text);
}

void compare_log_caveats(const struct comparison *comparison)
{
	for_each(const struct caveat *, caveat, comparison->caveats)
		if (caveat->kind != CAVEAT_NOTE)
			log_info("%s: %s", caveat_headings[caveat->kind],
				 caveat_describe(comparison, caveat));
	if (comparison->op_assumption)
		log_info("%s", comparison->op_assumption);
}

static void print_caveats(const struct compare_page *page, enum caveat_kind kind)
{
	const char *tone = kind >= CAVEAT_LEFT_OUT ? "aside" : "caution";
	g_autoptr(GPtrArray) caveats = g_ptr_array_new();
	struct document *document = page->document;

	for_each(struct caveat *, caveat, page->comparison->caveats)
		if (caveat->kind == kind)
			g_ptr_array_add(caveats, caveat);
	if (!caveats->len)
		return;

	document_markup(document, "<li class=\"%s\">", kind == CAVEAT_RUN ? "alarm" : tone);
	document_add(document, BLOCK_LABEL, "%s%s:", caveat_headings[kind],
		     kind == CAVEAT_RUN ? " (--exclude-flagged leaves them out)" : "");
	for (unsigned int i = 0; i < caveats->len; i++) {
		const struct caveat *caveat = caveats->pdata[i];

		if (i == OPEN_CAVEATS)
			document_fold(document, "More", caveats->len - i);
		document_add(document, BLOCK_SUBITEM, "%s",
			     caveat_describe(page->comparison, caveat));
		document_verbatim(document, caveat->lines);
	}
	if (caveats->len > OPEN_CAVEATS)
		document_fold_end(document);
	document_markup(document, "</li>\n");
}

void compare_print_fairness(const struct compare_page *page)
{
	document_add(page->document, BLOCK_HEADING, "Is it fair?");
	document_markup(page->document, "<ul class=\"findings\">");
	if (all_clear(page->comparison)) {
		document_markup(page->document, "<li>");
		document_add(page->document, BLOCK_STATEMENT, "%s", all_clear(page->comparison));
		document_markup(page->document, "</li>");
	}
	for (enum caveat_kind kind = 0; kind < CAVEAT_KINDS; kind++)
		print_caveats(page, kind);
	document_markup(page->document, "</ul>\n");
}

static void put_row(struct table *table, const struct comparison *comparison,
		    const struct compare_row *row)
{
	const struct quantity *quantity = row->quantity;
	const double figures[] = {
		row->baseline.n,  row->variant.n,  row->baseline.mean, row->variant.mean,
		row->change.diff, row->change.low, row->change.high,   row->pct,
		row->pct_low,	  row->pct_high,   row->change.p,      row->q,
	};
	g_autoptr(GPtrArray) instead = g_ptr_array_new();

	for_each(const struct quantity *, other, row->instead)
		g_ptr_array_add(instead, (void *)other->name);
	compare_group_cells(table, row->group);
	table_text(table, quantity->name);
	table_text(table, quantity->phase);
	table_text(table, quantity->scope);
	table_text(table, quantity->mixed ? NULL : quantity->unit);
	table_text(table, comparison_side_name(comparison, 0));
	table_text(table, comparison_side_name(comparison, row->side));
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		table_real(table, figures[i]);
	table_text(table, compare_verdict_names[row->verdict]);
	table_text(table, quantity->extent ? "extent" : doubt_names[row->doubt.kind]);
	table_text(table, quantity->extent ? text_phrase("of the %s, not of the chosen part",
							 quantity->extent)
					   : row->doubt.text);
	table_text(table, instead->len ? joined(instead, " ") : NULL);
	if (comparison->options.split)
		table_text(table, split_part_name(comparison->options.split, quantity->part));
}

static void print_rows(const struct document *document, const struct comparison *comparison)
{
	struct table *table = table_open(document->out, document->format, "");

	compare_group_columns(table, comparison);
	table_columns(table, "metric,phase,scope,unit,baseline,variant,n_baseline,n_variant,"
			     "mean_baseline,mean_variant,diff,ci_low,ci_high,pct,pct_low,pct_high,"
			     "p,q,verdict,doubt,note,instead");
	if (comparison->options.split)
		table_column(table, "part");
	for_each(const struct compare_row *, row, comparison->scores)
		put_row(table, comparison, row);
	for_each(const struct compare_row *, row, comparison->telemetry)
		put_row(table, comparison, row);
	table_close(table);
}

void compare_print(const struct compare_page *page)
{
	if (!format_is_for_people(page->document->format)) {
		print_rows(page->document, page->comparison);
		return;
	}
	if (page->document->format == FORMAT_MARKDOWN)
		document_gap(page->document);
	document_add(page->document, BLOCK_STATEMENT, "%s", compare_title(page->comparison));
	if (page->style == STYLE_BRIEF) {
		compare_print_brief(page);
	} else {
		compare_print_fairness(page);
		compare_print_scores(page, NULL);
		compare_print_accounts(page, NULL, NULL);
	}
	if (page->comparison->options.split)
		compare_print_split(page);
	else if (page->style != STYLE_BRIEF)
		compare_print_moved(page, NULL);
}
