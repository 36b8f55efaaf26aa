// SPDX-License-Identifier: GPL-2.0-or-later
#include "scores/pattern.h"

#include <math.h>

static GRegex *compiled(struct pattern *pattern)
{
	if (g_once_init_enter(&pattern->regex))
		g_once_init_leave(
			&pattern->regex,
			g_regex_new(pattern->text, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL));
	return pattern->regex;
}

bool pattern_match(struct pattern *pattern, const char *line, struct match *match)
{
	g_autoptr(GMatchInfo) info = NULL;
	int start[MATCH_GROUPS + 1] = {}, end[MATCH_GROUPS + 1] = {};
	size_t bytes = MATCH_GROUPS;

	if (!g_regex_match(compiled(pattern), line, 0, &info))
		return false;
	for (int i = 0; i < MIN(g_match_info_get_match_count(info), MATCH_GROUPS + 1); i++) {
		g_match_info_fetch_pos(info, i, &start[i], &end[i]);
		bytes += end[i] - start[i];
	}

	char *text = NEW(char, bytes), *at = text;

	for (int i = 1; i <= MATCH_GROUPS; i++) {
		match->group[i - 1] = memcpy(at, line + MAX(start[i], 0), end[i] - start[i]);
		at += end[i] - start[i] + 1;
	}
	g_free(match->text);
	match->text = text;
	match->start = start[0];
	match->end = end[0];
	return true;
}

bool pattern_matches(struct pattern *pattern, const char *line)
{
	return g_regex_match(compiled(pattern), line, 0, NULL);
}

bool pattern_matches_any(struct pattern *pattern, const char *const *lines)
{
	while (*lines && !pattern_matches(pattern, *lines))
		lines++;
	return *lines;
}

void match_clear(struct match *match)
{
	g_clear_pointer(&match->text, g_free);
}

double match_number(const struct match *match, unsigned int index)
{
	const double number = g_ascii_strtod(match->group[index], NULL);

	return *match->group[index] && fabs(number) < 1e20 ? number : NAN;
}
