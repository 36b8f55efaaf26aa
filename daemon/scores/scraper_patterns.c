// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/scraper_patterns.h"

#include "scores/result_name.h"
#include "scores/result_unit.h"

struct user_pattern {
	char *name;
	char *unit; /* may be NULL */
	GRegex *regex;
	bool is_mark;
	bool higher_is_better;
	bool direction_given;
	bool warned;
	bool has_doubted; /* its direction, in a warning */
};

static void user_pattern_free(void *pointer)
{
	struct user_pattern *pattern = pointer;

	g_regex_unref(pattern->regex);
	g_free(pattern->name);
	g_free(pattern->unit);
	g_free(pattern);
}

GPtrArray *scraper_patterns_new(void)
{
	return g_ptr_array_new_with_free_func(user_pattern_free);
}

static int add_pattern(struct scraper *scraper, const struct user_pattern *pattern,
		       const char *text)
{
	g_autoptr(GError) error = NULL;
	GRegex *regex = g_regex_new(text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &error);

	if (!regex)
		return fail(-EUSAGE, "'%.200s' is not a regular expression: %s", text,
			    strrchr(error->message, ':') ? strrchr(error->message, ':') + 2
							 : error->message);

	struct user_pattern *copy = g_memdup2(pattern, sizeof(*pattern));

	copy->name = g_strdup(pattern->name);
	copy->regex = regex;
	g_ptr_array_add(scraper->patterns, copy);
	if (!copy->is_mark)
		g_hash_table_add(scraper->user_results, copy->name);
	return 0;
}

int scraper_add_result_pattern(struct scraper *scraper, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);

	if (g_strv_length(parts) != 2 || !*parts[1])
		return fail(-EUSAGE, "'%.200s' is not NAME=RE, such as 'score=Score: ([0-9.]+)'",
			    text);

	struct user_pattern pattern = { parts[0],
					.higher_is_better = !result_name_is_cost(parts[0]) };
	char *suffix = strrchr(parts[0], ':');

	if (suffix && (streq(suffix, ":lower") || streq(suffix, ":higher"))) {
		pattern.higher_is_better = streq(suffix, ":higher");
		pattern.direction_given = true;
		*suffix = '\0';
	}
	TRY(check_result(&(struct result){ .name = pattern.name }));
	return add_pattern(scraper, &pattern, parts[1]);
}

int scraper_add_result_unit(struct scraper *scraper, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);

	if (g_strv_length(parts) != 2 || !*parts[1])
		return fail(-EUSAGE, "'%.200s' is not NAME=UNIT, such as 'ops=1/s'", text);
	if (!g_hash_table_contains(scraper->user_results, parts[0]))
		return fail(-EUSAGE, "no --result-regex gives a result named '%.200s'", parts[0]);
	TRY(check_result(&(struct result){ parts[0], .unit = parts[1] }));
	for_each(struct user_pattern *, pattern, scraper->patterns) {
		if (pattern->is_mark || !streq(pattern->name, parts[0]))
			continue;
		g_free(pattern->unit);
		pattern->unit = g_strdup(parts[1]);
		if (!pattern->direction_given && result_unit_is_time(pattern->unit))
			pattern->higher_is_better = false;
	}
	return 0;
}

int scraper_add_mark_pattern(struct scraper *scraper, const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, "=", 2);

	if (g_strv_length(parts) != 2 || !*parts[1])
		return fail(-EUSAGE, "'%.200s' is not PHASE=RE, such as 'timed=^Warm-up done'",
			    text);
	TRY(check_phase_name(parts[0]));
	scraper->user_marks = true;
	return add_pattern(scraper, &(struct user_pattern){ parts[0], .is_mark = true }, parts[1]);
}

static void tell_dropped(const struct scraper *scraper, unsigned int finds)
{
	if (scraper->handlers.dropped)
		scraper->handlers.dropped(finds, scraper->handlers.context);
}

/* What the pattern itself matched beside its group, such as MB/s; or NULL. */
static const char *unit_in_match(const GMatchInfo *info)
{
	struct number_in_line number = { g_match_info_get_string(info) };

	if (!g_match_info_fetch_pos(info, 0, &number.from, &number.to) ||
	    !g_match_info_fetch_pos(info, 1, &number.start, &number.end) || number.start < 0)
		return NULL;
	return result_unit_beside(number);
}

/* A word beside the number, such as "min", is too weak a sign to turn a verdict round. */
static void doubt_direction(struct user_pattern *pattern, const struct result *result)
{
	if (pattern->direction_given || pattern->has_doubted || !result->higher_is_better ||
	    !result_unit_is_time(result->unit))
		return;
	pattern->has_doubted = true;
	log_warn(
		"'%s' looks like a time, but is stored as higher is better; say which with %s:lower= or %s:higher=",
		pattern->name, pattern->name, pattern->name);
}

/* Programs print a decimal point, so only "1,234" is in doubt. */
static int take_result(struct scraper *scraper, struct user_pattern *pattern,
		       const GMatchInfo *info)
{
	g_autofree char *found =
		g_match_info_fetch(info, g_regex_get_capture_count(pattern->regex) > 0);
	const char *text = found ? g_strstrip(found) : "";
	const double point = lex_number(text, DECIMAL_POINT);
	const double comma = lex_number(text, DECIMAL_COMMA);
	const bool in_doubt = !isnan(point) && !isnan(comma) && strchr(text, ',');
	const struct result result = { pattern->name, isnan(point) ? comma : point,
				       pattern->unit ?: unit_in_match(info),
				       pattern->higher_is_better };

	doubt_direction(pattern, &result);
	/* A script may print this in place of the benchmark's summary. */
	if (scraper->execution.state == EXECUTION_OPEN)
		TRY(benchmark_note_report(scraper));
	if (!isnan(result.value) && !in_doubt)
		return CALL_HANDLER(scraper, result, &result);
	if (!pattern->warned)
		log_warn(
			"no result '%s' is taken from '%.60s': %s", pattern->name, text,
			in_doubt
				? "it may be a fraction or thousands; run the program with LC_ALL=C"
				: "it is not a number; put the pattern's first group around one");
	pattern->warned = true;
	tell_dropped(scraper, SCRAPE_FIND_RESULT);
	return 0;
}

/* Programs that run side by side can print their results on one line. */
static int take_results(struct scraper *scraper, struct user_pattern *pattern, GMatchInfo *info)
{
	TRY(take_result(scraper, pattern, info));
	while (g_match_info_next(info, NULL)) {
		int start, end;

		/* "(.*)" matches once more, with nothing, at the end of the line. */
		if (g_match_info_fetch_pos(info, 0, &start, &end) && end > start)
			TRY(take_result(scraper, pattern, info));
	}
	return 0;
}

static int apply_patterns(struct scraper *scraper, const char *line, bool marks)
{
	for_each(struct user_pattern *, pattern, scraper->patterns) {
		g_autoptr(GMatchInfo) info = NULL;

		if (pattern->is_mark != marks || !g_regex_match(pattern->regex, line, 0, &info))
			continue;
		if (marks)
			TRY(scraper_end_phase(scraper));
		TRY(marks ? CALL_HANDLER(scraper, mark, pattern->name)
			  : take_results(scraper, pattern, info));
	}
	return 0;
}

int scraper_patterns_apply(struct scraper *scraper, const char *line)
{
	/* A line that gives both a result and a mark ends the phase that earned the result. */
	TRY(apply_patterns(scraper, line, false));
	return apply_patterns(scraper, line, true);
}

unsigned int scraper_patterns_find(const struct scraper *scraper, const char *part, bool is_start,
				   bool is_end)
{
	unsigned int finds = 0;

	for_each(const struct user_pattern *, pattern, scraper->patterns)
		if (g_regex_match(pattern->regex, part,
				  (is_start ? 0 : G_REGEX_MATCH_NOTBOL) |
					  (is_end ? 0 : G_REGEX_MATCH_NOTEOL),
				  NULL))
			finds |= pattern->is_mark ? SCRAPE_FIND_MARK : SCRAPE_FIND_RESULT;
	return finds;
}

void scraper_patterns_note_unread(struct scraper *scraper, unsigned int finds)
{
	if (!finds)
		return;
	benchmark_warn_once(
		scraper,
		"a line that a pattern matches is not read, since it is longer than 4,096 bytes; have the program end its line first");
	tell_dropped(scraper, finds);
}
