// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/tool_runs.h"

#include "base/lists.h"

int tool_runs_hold(struct import *import, GArray *figures, const struct result *result,
		   const GPtrArray *tags, struct file_position position)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	for_each(const struct pair *, tag, tags)
		g_string_append_printf(lines, "%s\n%s\n", tag->key, tag->value);

	const struct tool_figure figure = { { import_string(import, result->name), result->value,
					      result->unit, result->higher_is_better },
					    import_string(import, tags ? lines->str : NULL),
					    position };

	g_array_append_val(figures, figure);
	return import_hold(import, sizeof(figure) + strlen(result->name) + lines->len);
}

static int add_tags(struct import *import, struct draft *draft, const char *tags)
{
	g_auto(GStrv) lines = g_strsplit(tags, "\n", -1);

	for (char **line = lines; line[0] && line[1]; line += 2)
		TRY(draft_add_tag(import, draft, line[0], line[1]));
	return 0;
}

int tool_runs_add(struct import *import, const GArray *figures)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	struct draft *draft = NULL;
	const char *tags = NULL;

	for_each_value(const struct tool_figure, figure, figures) {
		if (!draft || g_hash_table_contains(names, figure->result.name) ||
		    (tags && figure->tags && tags != figure->tags)) {
			TRY(draft_add(import, &draft));
			g_hash_table_remove_all(names);
			tags = NULL;
		}
		if (figure->tags && !tags)
			TRY(add_tags(import, draft, tags = figure->tags));
		g_hash_table_add(names, (void *)figure->result.name);
		TRY(draft_add_result(import, draft, &figure->result));
		if (figure->position.line >= draft->last_line) {
			draft->digest = figure->position.digest;
			draft->last_line = figure->position.line;
		}
	}
	return 0;
}
