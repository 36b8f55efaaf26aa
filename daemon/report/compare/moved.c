// SPDX-License-Identifier: GPL-2.0-or-later
/* The telemetry that differs between the sides. */
#include "base/lists.h"
#include "report/compare/layout.h"

enum {
	ROWS_SHOWN = 15,
	TOPIC_ROWS_SHOWN = 20,
	NEAREST_SHOWN = 6,
	NAMES_LISTED = 12,
	NAMES_LISTED_AMONG_GROUPS = 3,
};

/* Why a row is not in the table. */
enum fold {
	FOLD_MORE,
	FOLD_UNCLEAR,
	FOLD_UNTESTED,
	FOLD_ZERO,
	FOLD_ONE_SIDED,
	FOLD_NO_BASELINE,
	FOLD_NO_VARIANT,
	FOLDS
};

static enum fold fold_of(const struct compare_row *row)
{
	if (!compare_measured(row, 0))
		return FOLD_NO_BASELINE;
	if (!compare_measured(row, row->side))
		return FOLD_NO_VARIANT;
	if (!row->baseline.n || !row->variant.n)
		return FOLD_ONE_SIDED;
	if (row->baseline.mean == 0 && row->variant.mean == 0)
		return FOLD_ZERO;
	if (row->verdict == VERDICT_UNKNOWN)
		return FOLD_UNTESTED;
	return row->verdict == VERDICT_UNCLEAR ? FOLD_UNCLEAR : FOLD_MORE;
}

static void print_fold(const struct compare_page *page, enum fold fold, unsigned int side,
		       const GPtrArray *names)
{
	static const char *const leads[FOLDS] = {
		[FOLD_MORE] = "Moved less",
		[FOLD_UNCLEAR] = "Not told apart from noise",
		[FOLD_UNTESTED] = "Also untested",
		[FOLD_ZERO] = "Zero on both sides",
		[FOLD_ONE_SIDED] = "With events on one side only",
		[FOLD_NO_BASELINE] = "Not measured in ",
		[FOLD_NO_VARIANT] = "Not measured in ",
	};
	const char *lacking =
		comparison_side_name(page->comparison, fold == FOLD_NO_VARIANT ? side : 0);
	g_autofree char *list =
		text_list(names, has_many_tables(page->comparison) ? NAMES_LISTED_AMONG_GROUPS
								   : NAMES_LISTED);

	if (names->len)
		document_add(page->document, BLOCK_STATEMENT, "%s%s: %s", leads[fold],
			     fold < FOLD_NO_BASELINE ? "" : lacking, list);
}

/* The p up to which a row is among the few that came nearest to moving; NAN if any did move. */
static double nearest_p(struct compare_row **rows, unsigned int count)
{
	g_autofree double *p = NEW(double, count);
	size_t unclear = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (compare_row_changed(rows[i]))
			return NAN;
		if (fold_of(rows[i]) == FOLD_UNCLEAR)
			p[unclear++] = rows[i]->change.p;
	}

	g_autofree double *sorted = stats_sorted(p, unclear);

	return unclear ? sorted[MIN(unclear, NEAREST_SHOWN) - 1] : NAN;
}

static void print_compared(const struct compare_page *page, const struct comparison *comparison,
			   struct compare_row **rows, unsigned int count, bool follows_topic)
{
	const bool all =
		page->all_telemetry || (comparison->options.metrics && count <= ROWS_SHOWN);
	const double nearest = nearest_p(rows, count);
	/* A few short runs seldom prove anything, and their figures are still worth a look. */
	const bool with_nearest = !all && !isnan(nearest) && !has_many_tables(comparison);
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	GPtrArray *folded[FOLDS];

	for (enum fold fold = 0; fold < FOLDS; fold++)
		folded[fold] = g_ptr_array_new();
	for (unsigned int i = 0; i < count; i++) {
		const enum fold fold = fold_of(rows[i]);
		const bool wanted =
			fold == FOLD_MORE || fold == FOLD_UNTESTED ||
			(with_nearest && fold == FOLD_UNCLEAR && rows[i]->change.p <= nearest);

		if (all || (wanted && shown->len < ROWS_SHOWN)) {
			g_ptr_array_add(shown, rows[i]);
			continue;
		}
		g_ptr_array_add(others, rows[i]);
		g_ptr_array_add(folded[fold], (void *)rows[i]->quantity->name);
	}
	if (!isnan(nearest))
		document_add(page->document, BLOCK_STATEMENT, "Nothing %smoved beyond noise.%s",
			     follows_topic ? "else " : "",
			     with_nearest ? " These came nearest, maybe by chance:" : "");
	else if (follows_topic && shown->len)
		document_add(page->document, BLOCK_STATEMENT, "Other figures:");
	if (shown->len)
		layout_figures(page, shown);
	for (enum fold fold = 0; fold < FOLDS; fold++) {
		print_fold(page, fold, rows[0]->side, folded[fold]);
		g_ptr_array_unref(folded[fold]);
	}
	if (page->document->format == FORMAT_HTML && others->len) {
		document_fold(page->document, "Their figures", others->len);
		layout_figures(page, others);
		document_fold_end(page->document);
	}
}

/* All of a topic's rows are shown, moved or not, unless they are too many. */
static void print_topic(const struct compare_page *page, const GPtrArray *rows,
			enum figure_topic topic)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new(), others = g_ptr_array_new();

	for_each(struct compare_row *, row, rows) {
		if (row->topic != topic)
			continue;
		if (page->all_telemetry || shown->len < TOPIC_ROWS_SHOWN ||
		    (topic != TOPIC_USER && compare_row_changed(row)))
			g_ptr_array_add(shown, row);
		else
			g_ptr_array_add(others, (void *)row->quantity->name);
	}
	if (!shown->len)
		return;
	document_add(page->document, BLOCK_STATEMENT, "%s:", figure_topics[topic]);
	layout_figures(page, shown);
	if (others->len)
		document_add(page->document, BLOCK_STATEMENT, "`compare --all` adds: %s",
			     listed(others, NAMES_LISTED));
}

static void print_group(const struct compare_page *page, struct compare_row **rows,
			unsigned int count)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) compared = g_ptr_array_new(), leading = g_ptr_array_new();

	for (unsigned int i = 0; i < count; i++) {
		g_ptr_array_add(all, rows[i]);
		/* One that only stands in is shown with the figure that it stands in for. */
		if (!doubt_withholds(rows[i]->doubt) &&
		    (!rows[i]->quantity->in_reserve || compare_row_changed(rows[i])))
			g_ptr_array_add(rows[i]->topic ? leading : compared, rows[i]);
	}
	for (enum figure_topic topic = TOPIC_USER; topic < TOPICS; topic++)
		print_topic(page, leading, topic);
	if (compared->len)
		print_compared(page, page->comparison, (struct compare_row **)compared->pdata,
			       compared->len, leading->len);
	compare_print_doubts(page, all);
}

static bool any_compared(const GPtrArray *rows)
{
	for_each(const struct compare_row *, row, rows)
		if (!doubt_withholds(row->doubt))
			return true;
	return false;
}

void compare_print_method(const struct compare_page *page)
{
	const struct comparison *comparison = page->comparison;
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) ours = g_ptr_array_new(), users = g_ptr_array_new();

	for_each(struct compare_row *, row, comparison->telemetry)
		g_ptr_array_add(compare_row_is_users(row) ? users : ours, row);

	const unsigned int tests = count_tests(ours) ?: count_tests(users);

	for_each(const char *, note, comparison->telemetry_notes)
		g_string_append_printf(text, "%s ", note);
	if (tests)
		g_string_append_printf(
			text, "The false discovery rate is held at %g%% over %u test%s%s.",
			100 * STATS_FALSE_DISCOVERY_RATE, tests, tests == 1 ? "" : "s",
			count_tests(ours) && count_tests(users) ? ", and again over user.*" : "");
	else if (any_compared(comparison->telemetry))
		g_string_append(text, "A test takes two measured runs on each side.");
	else
		g_string_append(text, "Nothing was tested.");
	document_add(page->document, BLOCK_PARAGRAPH,
		     "%s What moved is associated with the change, and need not be its cause.",
		     text->str);
}

void compare_print_moved(const struct compare_page *page, const struct compare_group *only)
{
	const struct comparison *comparison = page->comparison;
	const GPtrArray *rows = comparison->telemetry;
	bool any = false;

	if (!rows->len && !only)
		return;
	document_add(page->document, BLOCK_HEADING, "What moved");
	for (unsigned int first = 0, end; first < rows->len; first = end) {
		const struct compare_row *row = rows->pdata[first];
		const char *title =
			text_both(variant_name(comparison, row->side), ", ", row->group->label);

		end = rows_end(rows, first, compare_rows_are_alongside);
		if (only && row->group != only)
			continue;
		if (*title)
			document_add(page->document, BLOCK_TITLE, "%s", title);
		print_group(page, (struct compare_row **)rows->pdata + first, end - first);
		any = true;
	}
	if (any)
		compare_print_method(page);
	else
		document_add(page->document, BLOCK_ABSENCE,
			     "These runs have no telemetry to compare.");
}
