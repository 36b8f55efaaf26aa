// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An execution that is followed by another before its results has died, or runs beside that one.
 * In the second case its results come later, without a beginning of their own.
 */
#include "scores/scraper.h"

enum {
	MAX_SUSPENDED = 4096
};

struct suspended {
	const struct rule *rules;
	void *token;
	bool outlived; /* by a whole execution of the same benchmark */
	bool excused;  /* as in struct execution */
};

GArray *unfinished_new(void)
{
	return g_array_new(false, false, sizeof(struct suspended));
}

static int settle(struct scraper *scraper, unsigned int index, bool died)
{
	void *token = g_array_index(scraper->suspended, struct suspended, index).token;

	g_array_remove_index(scraper->suspended, index);
	if (!scraper->handlers.settle)
		return 0;
	return scraper->handlers.settle(token, died, scraper->handlers.context);
}

int unfinished_note_report(struct scraper *scraper)
{
	struct execution *execution = &scraper->execution;
	const bool was_open = execution->state == EXECUTION_OPEN;

	if (execution->state == EXECUTION_REPORTED)
		return 0;
	execution->state = EXECUTION_REPORTED;
	for (unsigned int i = scraper->suspended->len; i-- > 0;) {
		struct suspended *earlier = &g_array_index(scraper->suspended, struct suspended, i);

		if (earlier->rules != execution->rules)
			continue;
		if (!was_open)
			return settle(scraper, i, false);
		earlier->outlived |= !scraper->expects_end;
	}
	return 0;
}

int unfinished_note_pattern_result(struct scraper *scraper)
{
	return scraper->execution.state == EXECUTION_OPEN ? unfinished_note_report(scraper) : 0;
}

void scraper_note_script_result(struct scraper *scraper)
{
	scraper->execution.excused = true;
}

static bool owes_results(const struct execution *execution)
{
	return execution->state == EXECUTION_OPEN && !execution->aborted;
}

void unfinished_end_phase(struct scraper *scraper)
{
	scraper->execution.excused = true;
	for_each_value(struct suspended, earlier, scraper->suspended)
		earlier->excused = true;
}

int unfinished_suspend(struct scraper *scraper)
{
	const struct execution *execution = &scraper->execution;
	struct suspended added = { execution->rules, .excused = execution->excused };

	if (!owes_results(execution))
		return 0;
	if (scraper->suspended->len >= MAX_SUSPENDED)
		return scraper_abort(scraper, SCRAPE_NO_RESULTS);
	if (scraper->handlers.suspend)
		TRY(scraper->handlers.suspend(&added.token, scraper->handlers.context));
	g_array_append_val(scraper->suspended, added);
	return 0;
}

/*
 * Live, the tag would fall on all of the run. So it isn't given for what may be a load in the
 * background, or may belong to an earlier run.
 */
static int end_live_output(struct scraper *scraper)
{
	const bool on_purpose = scraper->expects_end;
	const bool cut_short = !on_purpose && owes_results(&scraper->execution);
	bool died = cut_short && !scraper->execution.excused;
	bool in_doubt = cut_short;

	for_each_value(const struct suspended, earlier, scraper->suspended) {
		died |= earlier->outlived && !earlier->excused;
		in_doubt |= earlier->outlived || !on_purpose;
	}
	if (died) {
		/* The death came before any signal, and a complaint about the signal set no tag. */
		scraper->expects_end = scraper->execution.aborted = false;
		return scraper_abort(scraper, SCRAPE_NO_RESULTS);
	}
	if (in_doubt)
		scraper_warn_once(scraper, SCRAPE_NO_RESULTS);
	return 0;
}

int unfinished_end_output(struct scraper *scraper)
{
	if (!scraper->handlers.settle)
		return end_live_output(scraper);
	while (scraper->suspended->len)
		TRY(settle(scraper, 0, true));
	return owes_results(&scraper->execution) ? scraper_abort(scraper, SCRAPE_NO_RESULTS) : 0;
}
