// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/account/account.h"

#include "base/lists.h"
#include "collect/workload/wait.h"

/* A cause with less of the change, or of the time, is among the others. */
#define LISTED_SHARE 0.02
/* Unclear changes are listed from this share of the largest. */
#define UNCLEAR_SHARE 0.1
/* A detail is listed from this share of its cause, or if it is unclear from the second. */
#define DETAIL_SHARE 0.15
#define UNCLEAR_DETAIL_SHARE 0.5
/* Kernel threads are left out below this share of the workload's time. */
#define KERNEL_SHARE 0.02

enum {
	DETAILS_LISTED = 3,
	/* As text. */
	GAP_WIDTH = 2,
	SHARES_FROM_WIDTH = 78,
	NAME_WIDTH_MIN = 12,
	NAME_WIDTH_MAX = 48,
	SIDE_NAME_WIDTH = 8,
};

void account_columns(struct table *table)
{
	table_columns(
		table,
		"block,cause,detail,unit,baseline,variant,a,b,diff,diff_low,diff_high,share,q,verdict");
}

static void put_cells(struct table *table, const struct account_page *page,
		      enum account_block block, const struct account_row *row)
{
	const double figures[] = { row->mean[SIDE_A],
				   row->mean[SIDE_B],
				   row->change.diff,
				   row->change.low,
				   row->change.high,
				   row->share,
				   row->q };

	table_text(table, account_block_names[block]);
	table_text(table, cause_names[row->cause]);
	table_text(table, row->detail);
	table_text(table, page->explanation->unit);
	table_text(table, page->names[SIDE_A]);
	table_text(table, page->names[SIDE_B]);
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		table_real(table, figures[i]);
	table_text(table, diff_verdict_names[row->verdict]);
}

void account_put_rows(struct table *table, const struct account_page *page, const GPtrArray *group)
{
	for (enum account_block block = 0; block < ACCOUNT_BLOCKS; block++) {
		for_each(const struct account_row *, cause, page->explanation->blocks[block].rows) {
			for (unsigned int i = 0; i <= cause->details->len; i++) {
				for_each(const char *, value, group)
					table_text(table, value);
				put_cells(table, page, block,
					  i ? cause->details->pdata[i - 1] : cause);
			}
		}
	}
}

void account_log_notes(const struct explanation *explanation)
{
	if (explanation->caution)
		log_info("%s", explanation->caution);
	if (explanation->why_costs)
		log_info("%s", explanation->why_costs);
	for_each(const char *, note, explanation->notes)
		log_info("%s", note);
}

enum figure {
	FIGURE_A,
	FIGURE_B,
	FIGURE_CHANGE,
	FIGURE_INTERVAL,
	FIGURE_SHARE,
	FIGURE_VERDICT,
	FIGURES
};

struct block_table {
	const struct account_page *page;
	const struct account_part *part;
	struct table *table; /* NULL while the figures are only measured */
	size_t *widths;
	const char *headings[FIGURES]; /* NULL for a column that it lacks */
	bool has_two_sides;
	double scale; /* from the explanation's unit to the table's */
	int decimals;
	size_t name_width;
};

/* Chooses a unit in which the block's time has up to four digits, and gives its name. */
static const char *choose_unit(struct block_table *block)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	const struct explanation *explanation = block->page->explanation;
	const double most = fmax(block->part->sum[SIDE_A], block->part->sum[SIDE_B]);
	size_t unit = 0;

	block->scale = explanation->ns_per_unit;
	for (; most * block->scale >= 10000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		block->scale /= 1000;
	block->decimals = most * block->scale >= 1000 ? 0 : most * block->scale >= 100 ? 1 : 2;
	return text_both(units[unit], "", strchr(explanation->unit, '/'));
}

static struct formatted scaled(const struct block_table *block, double value, bool is_change)
{
	const double unit = pow(10, block->decimals),
		     rounded = round(value * block->scale * unit) / unit;

	if (isnan(value))
		return (struct formatted){};
	return format_text("%s%.*f", is_change && rounded > 0 ? "+" : "", block->decimals,
			   rounded + 0.0);
}

static void put_row(const struct block_table *block, const char *name,
		    const struct account_row *row)
{
	const bool is_tested =
		row->cause && row->cause != CAUSE_IDLE && row->verdict != DIFF_UNKNOWN;
	struct formatted cells[FIGURES] = { scaled(block, row->mean[SIDE_A], false),
					    scaled(block, row->mean[SIDE_B], false),
					    scaled(block, row->change.diff, true) };

	if (is_tested && !isnan(row->change.low))
		cells[FIGURE_INTERVAL] = format_text(
			"%s to %s",
			scaled(block, fmax(row->change.low, -row->mean[SIDE_A]), true).text,
			scaled(block, row->change.high, true).text);
	if (!isnan(row->share))
		cells[FIGURE_SHARE] = format_text("%.0f%%", round(100 * row->share) + 0.0);
	if (is_tested)
		cells[FIGURE_VERDICT] = format_text("%s", diff_verdict_names[row->verdict]);
	if (block->table)
		table_row_name(block->table,
			       text_keep(text_shorten(name, block->name_width,
						      block->name_width - 2, "..")),
			       name);
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (!block->table)
			block->widths[figure] =
				MAX(block->widths[figure], strlen(cells[figure].text));
		else if (block->headings[figure] && figure == FIGURE_VERDICT)
			table_text(block->table, cells[figure].text);
		else if (block->headings[figure])
			table_formatted(block->table, cells[figure]);
	}
}

static double size_of(const struct account_row *row)
{
	return fabs(account_row_size(row));
}

static bool has_changed_detail(const struct account_row *cause)
{
	for_each(const struct account_row *, detail, cause->details)
		if (account_row_changed(detail))
			return true;
	return false;
}

static bool is_listed(const struct block_table *block, const struct account_row *row)
{
	const double largest = size_of(block->part->rows->pdata[0]);

	if (block->page->all)
		return row->mean[SIDE_A] > 0 || row->mean[SIDE_B] > 0;
	if (!block->has_two_sides)
		return row->share >= LISTED_SHARE;
	if (account_row_changed(row))
		return size_of(row) > LISTED_SHARE * largest;
	return size_of(row) > UNCLEAR_SHARE * largest || has_changed_detail(row);
}

static void put_details(const struct block_table *block, const struct account_row *cause)
{
	unsigned int listed = 0;

	for_each(const struct account_row *, detail, cause->details) {
		const double least =
			detail->verdict == DIFF_UNCLEAR ? UNCLEAR_DETAIL_SHARE : DETAIL_SHARE;
		const bool tells = size_of(detail) >= least * size_of(cause) &&
				   !detail->is_shared && !streq(detail->detail, FUNCTION_CPU_BUSY);

		if (block->page->all || (tells && listed++ < DETAILS_LISTED))
			put_row(block, text_phrase("- %s", detail->detail), detail);
	}
}

static void add_to(struct account_row *sum, const struct account_row *row)
{
	for (enum diff_side side = 0; side < SIDES; side++)
		sum->mean[side] += row->mean[side];
	sum->change.diff += row->change.diff;
	sum->share += row->share;
}

static void put_rows(const struct block_table *block, double remainder)
{
	struct account_row others = {}, all = {};
	const struct account_row *idle = NULL;
	unsigned int folded = 0;

	for_each(const struct account_row *, row, block->part->rows) {
		if (row->cause == CAUSE_IDLE) {
			idle = row;
			continue;
		}
		add_to(&all, row);
		if (is_listed(block, row)) {
			put_row(block, cause_names[row->cause], row);
			put_details(block, row);
		} else if (row->mean[SIDE_A] > 0 || row->mean[SIDE_B] > 0) {
			add_to(&others, row);
			folded++;
		}
	}
	if (folded)
		put_row(block, text_phrase("%u other%s", folded, folded == 1 ? "" : "s"), &others);
	if (block->part->rows->len > 1)
		put_row(block, "in all", &all);
	if (!isnan(remainder))
		put_row(block, "remainder",
			&(struct account_row){
				.mean = { NAN, NAN }, .change.diff = remainder, .share = NAN });
	if (idle && (idle->mean[SIDE_A] > 0 || idle->mean[SIDE_B] > 0))
		put_row(block, "idle, not counted", idle);
}

static void print_shared(struct document *document, const struct block_table *block)
{
	const struct shared_function *shared = &block->part->shared;
	g_autoptr(GPtrArray) causes = g_ptr_array_new();

	for_each(const struct account_row *, row, shared->rows)
		g_ptr_array_add(causes, (void *)cause_names[row->cause]);
	if (shared->name)
		document_add(document, BLOCK_STATEMENT, "%s is behind %s: %s in all.", shared->name,
			     joined(causes, " and "), scaled(block, shared->change, true).text);
}

static void choose_headings(struct block_table *block, bool has_shares)
{
	const char *const *names = block->page->names;
	const bool by_name =
		block->has_two_sides &&
		MAX(text_width(names[SIDE_A]), text_width(names[SIDE_B])) <= SIDE_NAME_WIDTH;

	block->headings[FIGURE_A] = "time";
	block->headings[FIGURE_SHARE] = has_shares || !block->has_two_sides ? "share" : NULL;
	if (!block->has_two_sides)
		return;
	block->headings[FIGURE_A] = by_name ? names[SIDE_A] : "baseline";
	block->headings[FIGURE_B] = by_name ? names[SIDE_B] : "variant";
	block->headings[FIGURE_CHANGE] = "change";
	block->headings[FIGURE_INTERVAL] = "interval";
	block->headings[FIGURE_VERDICT] = "verdict";
}

/* What the figures leave of a line of text. */
static size_t room_for_names(struct block_table block, double remainder, size_t width)
{
	size_t widths[FIGURES] = {}, taken = GAP_WIDTH;

	block.widths = widths;
	put_rows(&block, remainder);
	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (block.headings[figure])
			taken +=
				GAP_WIDTH + MAX(widths[figure], text_width(block.headings[figure]));
	return width >= taken + NAME_WIDTH_MIN ? width - taken : NAME_WIDTH_MAX;
}

static void print_block(struct document *document, const struct account_page *page,
			enum account_block which, const char *title)
{
	const struct explanation *explanation = page->explanation;
	const bool is_text = document->format == FORMAT_TABLE;
	/* A share of a change that may be none says nothing. */
	const bool has_change = !explanation->why_costs && which != BLOCK_KERNEL &&
				(explanation->speed_changed || isnan(explanation->speed.p));
	const double remainder =
		which == BLOCK_WORKLOAD && !explanation->is_paced ? explanation->remainder : NAN;
	struct block_table block = { page, &explanation->blocks[which],
				     .has_two_sides = explanation->has_two_sides };

	document_add(document, BLOCK_TITLE, "%s, in %s", title, choose_unit(&block));
	choose_headings(&block, has_change && (!is_text || document->width >= SHARES_FROM_WIDTH));
	block.name_width =
		is_text ? room_for_names(block, remainder, document->width) : NAME_WIDTH_MAX;
	block.table = document_named_table(document, "cause");
	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (block.headings[figure])
			table_column(block.table, block.headings[figure]);
	put_rows(&block, remainder);
	table_close(block.table);
	print_shared(document, &block);
}

static bool kernel_threads_matter(const struct account_page *page)
{
	const struct account_part *blocks = page->explanation->blocks;

	for (enum diff_side side = 0; side < SIDES; side++)
		if (blocks[BLOCK_KERNEL].sum[side] >
		    (page->all ? 0 : KERNEL_SHARE * blocks[BLOCK_WORKLOAD].sum[side]))
			return blocks[BLOCK_KERNEL].rows->len;
	return false;
}

void account_print(struct document *document, const struct account_page *page)
{
	const struct explanation *explanation = page->explanation;

	account_print_headline(document, page);
	if (page->draw)
		page->draw(document, page);
	print_block(document, page, BLOCK_WORKLOAD,
		    text_phrase("The time of %s", explanation->blocks[BLOCK_WORKLOAD].name));
	if (explanation->blocks[BLOCK_CLIENT].rows->len)
		print_block(document, page, BLOCK_CLIENT,
			    text_phrase("Its client, %s, whose waiting mirrors that",
					explanation->blocks[BLOCK_CLIENT].name));
	if (kernel_threads_matter(page))
		print_block(document, page, BLOCK_KERNEL, "The CPU time of all kernel threads");
	if (explanation->notes->len)
		document_add(document, BLOCK_PARAGRAPH, "%s", joined(explanation->notes, " "));
}
