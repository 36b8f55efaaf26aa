// SPDX-License-Identifier: GPL-2.0-or-later
/* The account in a few words. */
#include "report/account/account.h"

/* Beyond this share, other causes moved the other way, and a percentage would confuse. */
#define SHARE_MAX 1.15
#define DETAIL_SHARE 0.5
/* From this ratio of speeds on, a factor says more than a percentage. */
#define FACTOR_MIN 3

static const char *cause_in_words(enum cause cause)
{
	static const char *const words[CAUSES] = {
		[CAUSE_USER] = "time in user code",
		[CAUSE_FAULT] = "handling of page faults",
		[CAUSE_RECLAIM] = "reclaim",
		[CAUSE_COMPACTION] = "compaction",
		[CAUSE_LRU_LOCK] = "spinning on lru_lock",
		[CAUSE_KERNEL_LOCK] = "waiting for kernel locks",
		[CAUSE_KERNEL] = "time in the kernel",
		[CAUSE_RUNQUEUE] = "waiting for a CPU",
		[CAUSE_SWAP_IN] = "waiting for swap",
		[CAUSE_READ] = "waiting for reads",
		[CAUSE_SYNC] = "waiting for writes to reach the disk",
		[CAUSE_DIRTY_THROTTLE] = "throttling for dirty pages",
		[CAUSE_MEMORY_HIGH] = "throttling at memory.high",
		[CAUSE_USER_LOCK] = "waiting for user locks",
		[CAUSE_SLEEP] = "sleep",
		[CAUSE_UNKNOWN] = "time of unknown cause",
		[CAUSE_STOLEN] = "time stolen by the hypervisor",
		[CAUSE_IDLE] = "idle time",
	};

	return words[cause];
}

static const char *speed_in_words(const struct account_page *page)
{
	const struct explanation *explanation = page->explanation;
	const struct difference *speed = &explanation->speed;

	if (isnan(speed->diff))
		return NULL;
	if (!explanation->speed_changed && !isnan(speed->p))
		return text_phrase("The speed of %s is not told apart from that of %s (%s).",
				   page->names[SIDE_B], page->names[SIDE_A],
				   isnan(speed->high) ? format_change(speed->diff).text
						      : text_phrase("%+.1f%% to %+.1f%%",
								    speed->low, speed->high));

	const double factor = fmax(1 + speed->diff / 100, 1 / (1 + speed->diff / 100));

	return text_phrase(
		"%s %s %s %s than %s%s.", page->names[SIDE_B], isnan(speed->p) ? "was" : "is",
		factor < FACTOR_MIN ? text_phrase("%.1f%%", fabs(speed->diff))
				    : text_phrase("%s times", format_number(factor).text),
		speed->diff > 0 ? "faster" : "slower", page->names[SIDE_A],
		isnan(speed->p) ? ", untested: a test takes two runs on each side" : "");
}

static const char *time_in_words(const struct account_page *page)
{
	static const char *const subjects[] = { "An op takes", "The job takes",
						"Each second takes" };
	const struct explanation *explanation = page->explanation;
	const struct account_part *part = &explanation->blocks[BLOCK_WORKLOAD];
	const char *subject =
		text_phrase("%s %s %s", subjects[explanation->divisor], part->name,
			    format_ns(part->sum[SIDE_A] * explanation->ns_per_unit).text);
	const char *threads = fmax(part->threads[SIDE_A], part->threads[SIDE_B]) > 1.5
				      ? ", over all its threads"
				      : "";

	if (!explanation->has_two_sides)
		return text_phrase("%s%s.", subject, threads);
	return text_phrase("%s with %s, and %s with %s%s.", subject, page->names[SIDE_A],
			   format_ns(part->sum[SIDE_B] * explanation->ns_per_unit).text,
			   page->names[SIDE_B], threads);
}

static const char *with_function(const struct explanation *explanation,
				 const struct account_row *cause)
{
	for_each(const struct account_row *, detail, cause->details)
		if (*detail->detail != '[' &&
		    account_row_size(detail) / account_row_size(cause) >= DETAIL_SHARE &&
		    (!explanation->has_two_sides || account_row_changed(detail)))
			return text_phrase("%s, in %s", cause_in_words(cause->cause),
					   detail->detail);
	return cause_in_words(cause->cause);
}

/* Where the benchmark sets the pace, sleep only takes up what the others leave. */
static bool may_be_blamed(const struct explanation *explanation, const struct account_row *row)
{
	return account_row_changed(row) && !(row->cause == CAUSE_SLEEP && explanation->is_paced);
}

static const char *change_sentence(const struct explanation *explanation,
				   const struct account_row *row)
{
	const struct account_row *first = explanation->blocks[BLOCK_WORKLOAD].rows->pdata[0];
	const char *what = text_phrase("%s %s", diff_verdict_names[row->verdict],
				       with_function(explanation, row));

	if (explanation->why_costs || !explanation->speed_changed ||
	    !(row->share > 0 && row->share < SHARE_MAX))
		return text_phrase("The largest %schange is %s.", row == first ? "" : "clear ",
				   what);
	return text_phrase("%.0f%% of the %s is %s%s.", 100 * row->share,
			   explanation->speed.diff > 0 ? "gain" : "loss", what,
			   account_row_changed(first)
				   ? ""
				   : text_phrase("; a larger change, of %s, is not told from noise",
						 cause_in_words(first->cause)));
}

static const char *cause_sentence(const struct explanation *explanation)
{
	const GPtrArray *rows = explanation->blocks[BLOCK_WORKLOAD].rows;
	const struct account_row *first = rows->len ? rows->pdata[0] : NULL;

	if (first && !explanation->has_two_sides && first->share > 0)
		return text_phrase("%.0f%% of that is %s.", 100 * first->share,
				   with_function(explanation, first));
	if (!first || first->verdict == DIFF_UNKNOWN)
		return NULL;
	for_each(const struct account_row *, row, rows)
		if (may_be_blamed(explanation, row))
			return change_sentence(explanation, row);
	if (explanation->speed_changed)
		return text_phrase(
			"No cause changed beyond noise; the nearest to the change is %s.",
			cause_in_words(first->cause));
	return "No cause changed beyond noise.";
}

void account_print_headline(struct document *document, const struct account_page *page)
{
	const char *const sentences[] = { speed_in_words(page), time_in_words(page),
					  cause_sentence(page->explanation),
					  page->explanation->why_costs,
					  page->explanation->caution };

	for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++)
		if (sentences[i])
			document_add(document, BLOCK_STATEMENT, "%s", sentences[i]);
}
