// SPDX-License-Identifier: GPL-2.0-or-later
/* An account as bars that lead from the baseline's time to the variant's. It needs no script. */
#include "base/lists.h"
#include "report/html/page.h"

/* A smaller part of the largest change joins the others. */
#define STEP_SHARE 0.05

struct step {
	const char *name;
	const char *kind; /* a class in assets/report.css */
	double from;
	double to;
};

static void add_step(GArray *steps, struct step step)
{
	g_array_append_val(steps, step);
}

static GArray *steps_of(const struct account_page *page)
{
	const struct account_part *part = &page->explanation->blocks[BLOCK_WORKLOAD];
	const struct account_row *largest = part->rows->pdata[0];
	GArray *steps = ARRAY_OF(struct step);
	double at = part->sum[SIDE_A];

	add_step(steps, (struct step){ page->names[SIDE_A], "side", 0, at });
	for_each(const struct account_row *, row, part->rows) {
		if (row->cause == CAUSE_IDLE ||
		    !(fabs(row->change.diff) > STEP_SHARE * fabs(largest->change.diff)))
			continue;
		add_step(steps,
			 (struct step){ cause_names[row->cause], diff_verdict_names[row->verdict],
					at, at + row->change.diff });
		at += row->change.diff;
	}
	add_step(steps, (struct step){ "others", "unclear", at, part->sum[SIDE_B] });
	add_step(steps, (struct step){ page->names[SIDE_B], "side", 0, part->sum[SIDE_B] });
	return steps;
}

void waterfall_draw(struct document *html, const struct account_page *page)
{
	g_autoptr(GArray) steps = steps_of(page);
	double most = 0;

	for_each_value(const struct step, step, steps)
		most = fmax(most, fmax(step->from, step->to));
	if (!(most > 0))
		return;
	document_markup(html, "<figure class=\"waterfall\">");
	for_each_value(const struct step, step, steps) {
		const double size = step->to - step->from;
		const char *sign = streq(step->kind, "side") ? "" : size < 0 ? "-" : "+";

		document_markup(
			html,
			"<span>%s</span><div><i class=\"%s\" style=\"margin-left:%s;width:%s\"></i></div>"
			"<b>%s%s</b>\n",
			step->name, step->kind,
			format_text("%.2f%%", 100 * fmin(step->from, step->to) / most).text,
			format_text("%.2f%%", 100 * fabs(size) / most).text, sign,
			format_ns(fabs(size) * page->explanation->ns_per_unit).text);
	}
	document_markup(html, "</figure>\n");
}
