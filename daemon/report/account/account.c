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
	/* As text, the figures of a change take about so many columns, and its shares so many more.
	 */
	CHANGE_WIDTH = 53,
	SHARE_WIDTH = 7,
	NAME_WIDTH_MIN = 18,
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

struct block_table {
	const struct account_page *page;
	const struct account_part *part;
	struct table *table;
	bool has_two_sides;
	bool has_shares; /* a share of a change that may be none says nothing */
	double scale;	 /* from the explanation's unit to the table's */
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
	struct table *table = block->table;
	const bool is_tested =
		row->cause && row->cause != CAUSE_IDLE && row->verdict != DIFF_UNKNOWN;

	table_row_name(
		table,
		text_keep(text_shorten(name, block->name_width, block->name_width - 2, "..")),
		name);
	table_formatted(table, scaled(block, row->mean[SIDE_A], false));
	if (block->has_two_sides) {
		table_formatted(table, scaled(block, row->mean[SIDE_B], false));
		table_formatted(table, scaled(block, row->change.diff, true));
		if (is_tested && !isnan(row->change.low))
			table_figure(table, "%s to %s", scaled(block, row->change.low, true).text,
				     scaled(block, row->change.high, true).text);
		else
			table_formatted(table, (struct formatted){});
	}
	if (block->has_shares)
		table_formatted(table,
				isnan(row->share)
					? (struct formatted){}
					: format_text("%.0f%%", round(100 * row->share) + 0.0));
	if (block->has_two_sides)
		table_text(table, is_tested ? diff_verdict_names[row->verdict] : "");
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

static void print_block(struct document *document, const struct account_page *page,
			enum account_block which, const char *title)
{
	const struct explanation *explanation = page->explanation;

	const bool has_change = !explanation->why_costs &&
				(explanation->speed_changed || isnan(explanation->speed.p));
	struct block_table block = { page, &explanation->blocks[which], NULL,
				     explanation->has_two_sides,
				     !explanation->has_two_sides ||
					     (has_change && which != BLOCK_KERNEL) };
	const bool by_name = explanation->has_two_sides &&
			     MAX(text_width(page->names[SIDE_A]),
				 text_width(page->names[SIDE_B])) <= SIDE_NAME_WIDTH;

	document_add(document, BLOCK_TITLE, "%s, in %s", title, choose_unit(&block));
	block.name_width = NAME_WIDTH_MAX;
	if (document->format == FORMAT_TABLE && block.has_two_sides) {
		block.has_shares &= document->width >= CHANGE_WIDTH + SHARE_WIDTH + NAME_WIDTH_MIN;
		block.name_width = document->width - CHANGE_WIDTH - block.has_shares * SHARE_WIDTH;
	}
	block.table = document_named_table(document, "cause");
	if (block.has_two_sides) {
		table_column(block.table, by_name ? page->names[SIDE_A] : "baseline");
		table_column(block.table, by_name ? page->names[SIDE_B] : "variant");
		table_columns(block.table, block.has_shares ? "change,interval,share,verdict"
							    : "change,interval,verdict");
	} else {
		table_columns(block.table, "time,share");
	}
	put_rows(&block,
		 which == BLOCK_WORKLOAD && !explanation->is_paced ? explanation->remainder : NAN);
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
