// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies the tools' rules, and holds back the results that later lines may add to. */
#include "scores/tools.h"

#include "base/lists.h"

static int give(struct scraper *scraper, struct result result, const char *subject,
		const GPtrArray *tags)
{
	g_autoptr(GString) name = g_string_new(result.name);

	g_string_replace(name, *subject ? "*" : "*.", subject, 1);
	if (scraper->tools->ycsb_loads && g_str_has_prefix(name->str, "ycsb."))
		g_string_insert(name, strlen("ycsb."), "load.");
	result.name = name->str;
	if (!scraper->handlers.tool_result)
		return benchmark_result(scraper, &result);
	return isfinite(result.value) ? CALL_HANDLER(scraper, tool_result, &result, tags) : 0;
}

int tool_result(struct scraper *scraper, const struct result *result)
{
	return give(scraper, *result, scraper->tools->subject, NULL);
}

struct tool_case *tool_add_case(struct scraper *scraper, const char *label)
{
	GArray *cases = scraper->tools->cases;

	if (cases->len >= TOOL_CASES_MAX) {
		benchmark_warn_once(scraper, "a report has too many rows to read them all");
		return NULL;
	}

	struct tool_case added = { .tags = pairs_new(), .position = benchmark_position(scraper) };

	g_strlcpy(added.label, label, sizeof(added.label));
	g_array_append_val(cases, added);
	return &g_array_index(cases, struct tool_case, cases->len - 1);
}

void tool_drop_cases(struct tools *tools)
{
	for_each_value(struct tool_case, each, tools->cases)
		g_ptr_array_unref(each->tags);
	g_array_set_size(tools->cases, 0);
}

static int give_case(struct scraper *scraper, const struct tool_case *each, const char *label,
		     const GPtrArray *tags)
{
	int result = 0;

	scraper->held_since = each->position;
	for (size_t i = 0; !result && i < G_N_ELEMENTS(each->results) && each->results[i].name; i++)
		result = give(scraper, each->results[i], label, tags);
	scraper->held_since = (struct file_position){};
	return result;
}

/* Cases that go into one run share only the tag that any has failed. */
int tool_give_cases(struct scraper *scraper)
{
	const GArray *cases = scraper->tools->cases;
	const bool is_apart = scraper->parts_cases || cases->len == 1;
	g_autoptr(GPtrArray) shared = pairs_new();

	for_each_value(const struct tool_case, each, cases)
		if (pairs_get(each->tags, TAG_ABORTED))
			pairs_set(shared, TAG_ABORTED, "yes");
	if (shared->len && !scraper->handlers.tool_result)
		TRY(CALL_HANDLER(scraper, tag, TAG_ABORTED, "yes"));
	for_each_value(const struct tool_case, each, cases)
		TRY(give_case(scraper, each, is_apart ? "" : each->label,
			      is_apart ? each->tags : shared));
	tool_drop_cases(scraper->tools);
	return 0;
}

int tool_give_usemem(struct scraper *scraper)
{
	const struct usemem_workers workers = scraper->tools->usemem;

	scraper->tools->usemem = (struct usemem_workers){};
	if (!workers.count)
		return 0;
	if (workers.count > 1 && workers.is_untimed)
		benchmark_warn_once(scraper,
				    "lines of usemem in a row are added up, as the workers of one "
				    "execution; in an import, any other line parts two executions");

	const struct tool_case sums = {
		.results = { { "usemem.kib_per_s", workers.kib_per_s, "KiB/s", true },
			     { "usemem.read_again_kib_per_s", workers.again_kib_per_s ?: NAN,
			       "KiB/s", true },
			     { "usemem.free_s", workers.free_seconds ?: NAN, "s" } },
		.position = workers.position,
	};

	return give_case(scraper, &sums, "", NULL);
}

/* "LRANGE_100 (first 100 elements)" gives "lrange_100". */
static void set_subject(struct tools *tools, const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, (gssize)strcspn(text, "("));

	g_strlcpy(tools->subject, g_strstrip(lower), sizeof(tools->subject));
	g_strcanon(tools->subject, G_CSET_a_2_z G_CSET_DIGITS "-", '_');
}

double tool_seconds(const char *text)
{
	g_autofree char *with_point = g_strdelimit(g_strdup(text), ",", '.');
	g_auto(GStrv) parts = g_strsplit_set(with_point, ":m", -1);
	double seconds = 0;

	for (char **part = parts; *part; part++)
		seconds = 60 * seconds + g_ascii_strtod(*part, NULL);
	return seconds;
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
