// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies the tools' rules to a line. */
#include "scores/tools.h"

#include "base/lists.h"

/* "LRANGE_100 (first 100 elements)" gives "lrange_100". */
static void set_subject(struct tools *tools, const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, (gssize)strcspn(text, "("));

	g_strlcpy(tools->subject, g_strstrip(lower), sizeof(tools->subject));
	g_strcanon(tools->subject, G_CSET_a_2_z G_CSET_DIGITS "-", '_');
}

static int take_field(struct scraper *scraper, const struct tool_field *field, const char *text)
{
	if (field->kind == TOOL_SUBJECT)
		set_subject(scraper->tools, text);
	if (!field->name || !*text)
		return 0;

	const double value =
		field->kind == TOOL_CLOCK ? tool_seconds(text) : g_ascii_strtod(text, NULL);

	return tool_result(scraper, &(struct result){ field->name, value / (field->divisor ?: 1),
						      field->unit, field->kind == TOOL_SCORE });
}

static struct tool_rule *find_rule(const struct tools *tools, const char *line, struct match *match)
{
	for (struct tool_rule *rule = tool_rules; rule->key; rule++)
		if ((!rule->within || tools->open[rule->within]) && strstr(line, rule->key) &&
		    pattern_match(&rule->pattern, line, match))
			return rule;
	return NULL;
}

bool tools_know_line(const char *line)
{
	scoped(match_clear) struct match match = {};

	return find_rule(&(struct tools){}, line, &match);
}

static int take_line(struct scraper *scraper, const char *line, size_t length)
{
	struct tools *tools = scraper->tools;
	scoped(match_clear) struct match match = {};
	const struct tool_rule *rule =
		length <= SCRAPE_LINE_MAX_BYTES ? find_rule(tools, line, &match) : NULL;

	/* Live, a line of another kind may be one of the other stream. */
	if (scraper->afterwards && tools->usemem.count && !strstr(line, " usecs "))
		TRY(tool_give_usemem(scraper));
	if (!rule)
		return 0;
	/* What came before keeps its place among the results. */
	if (rule->within != PART_WILL_IT_SCALE_TABLE) {
		TRY(tool_give_cases(scraper));
		tools->open[PART_WILL_IT_SCALE_TABLE] = 0;
	}
	tools->open[rule->opens] += rule->opens != PART_NONE;
	tools->open[rule->within] -= rule->closes;
	for (unsigned int i = 0; i < G_N_ELEMENTS(rule->fields); i++)
		TRY(take_field(scraper, &rule->fields[i], match.group[i]));
	return rule->then ? rule->then(scraper, &match) : 0;
}

static int give_held(struct scraper *scraper)
{
	TRY(tool_give_usemem(scraper));
	return tool_give_cases(scraper);
}

static void init(struct scraper *scraper)
{
	scraper->tools = NEW(struct tools, 1);
	scraper->tools->began_ns = clock_ns();
	scraper->tools->cases = ARRAY_OF(struct tool_case);
}

static void clear(struct scraper *scraper)
{
	tool_drop_cases(scraper->tools);
	g_array_unref(scraper->tools->cases);
	g_strfreev(scraper->tools->memtier_columns);
	g_free(scraper->tools);
}

const struct benchmark tools_benchmark = { (struct rule[]){ {} },
					   init,
					   clear,
					   take_line,
					   .end_phase = give_held,
					   .end_output = give_held,
					   .json = hyperfine_report };
