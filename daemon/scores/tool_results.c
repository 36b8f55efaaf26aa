// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the tools' results, and holds back those that later lines may add to. */
#include "base/lists.h"
#include "scores/tools.h"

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

/* A log's run gets the tag with a result, by `tags`. */
static int note_abort(struct scraper *scraper, GPtrArray *tags)
{
	pairs_set(tags, TAG_ABORTED, "yes");
	return scraper->handlers.tool_result ? 0 : CALL_HANDLER(scraper, tag, TAG_ABORTED, "yes");
}

int tool_failures(struct scraper *scraper, const struct result *result)
{
	g_autoptr(GPtrArray) tags = pairs_new();

	TRY(note_abort(scraper, tags));
	return give(scraper, *result, scraper->tools->subject, tags);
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
		if (pairs_get(each->tags, TAG_ABORTED) && !shared->len)
			TRY(note_abort(scraper, shared));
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

double tool_seconds(const char *text)
{
	g_autofree char *with_point = g_strdelimit(g_strdup(text), ",", '.');
	g_auto(GStrv) parts = g_strsplit_set(with_point, ":m", -1);
	double seconds = 0;

	for (char **part = parts; *part; part++)
		seconds = 60 * seconds + g_ascii_strtod(*part, NULL);
	return seconds;
}
