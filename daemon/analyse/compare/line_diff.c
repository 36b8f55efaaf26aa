// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/compare/line_diff.h"

#include "base/text.h"

enum {
	TABLE_CELLS_MAX = 4 * 1024 * 1024
};

struct diff {
	char **old;
	char **new;
	size_t old_count; /* both without the lines that the texts end in alike */
	size_t new_count;
	size_t start; /* the lines that they begin with alike */
	/* For each pair of lines from there, how many lines the two rests can share; or NULL. */
	uint16_t *shared;
};

/* A last line without a line end says so, or it would look like the same line with one. */
static char **split_lines(const char *text)
{
	const bool ended = !*text || g_str_has_suffix(text, "\n");
	g_autofree char *whole = g_strconcat(text, ended ? "" : " (no newline at the end)\n", NULL);
	char **lines = g_strsplit(whole, "\n", -1);

	if (*lines)
		g_clear_pointer(&lines[g_strv_length(lines) - 1], g_free);
	return lines;
}

static uint16_t *shared_at(const struct diff *diff, size_t old, size_t new)
{
	return &diff->shared[(old - diff->start) * (diff->new_count - diff->start + 1) + new -
			     diff->start];
}

static void trim_like_ends(struct diff *diff)
{
	while (diff->start < MIN(diff->old_count, diff->new_count) &&
	       streq(diff->old[diff->start], diff->new[diff->start]))
		diff->start++;
	while (diff->start < MIN(diff->old_count, diff->new_count) &&
	       streq(diff->old[diff->old_count - 1], diff->new[diff->new_count - 1])) {
		diff->old_count--;
		diff->new_count--;
	}
}

static void count_shared(struct diff *diff)
{
	const size_t cells =
		(diff->old_count - diff->start + 1) * (diff->new_count - diff->start + 1);

	if (cells > TABLE_CELLS_MAX)
		return;
	diff->shared = NEW(uint16_t, cells);
	for (size_t old = diff->old_count; old-- > diff->start;)
		for (size_t new = diff->new_count; new -- > diff->start;)
			*shared_at(diff, old, new) =
				streq(diff->old[old], diff->new[new])
					? *shared_at(diff, old + 1, new + 1) + 1
					: MAX(*shared_at(diff, old + 1, new),
					      *shared_at(diff, old, new + 1));
}

/* ' ' if both lines stay, '-' if the old one goes, '+' if the new one comes. */
static char next_step(const struct diff *diff, size_t old, size_t new)
{
	if (old == diff->old_count)
		return '+';
	if (new == diff->new_count)
		return '-';
	if (streq(diff->old[old], diff->new[new]))
		return ' ';
	if (diff->shared && *shared_at(diff, old + 1, new) < *shared_at(diff, old, new + 1))
		return '+';
	return '-';
}

void line_diff(const char *old_text, const char *new_text, unsigned int most, GPtrArray *lines)
{
	g_auto(GStrv) old_lines = split_lines(old_text);
	g_auto(GStrv) new_lines = split_lines(new_text);
	struct diff diff = { old_lines, new_lines, g_strv_length(old_lines),
			     g_strv_length(new_lines) };
	unsigned int changed = 0;
	char previous = ' ';

	trim_like_ends(&diff);
	count_shared(&diff);
	for (size_t old = diff.start, new = old; old < diff.old_count || new < diff.new_count;) {
		const char step = next_step(&diff, old, new);

		if (step != ' ' && ++changed <= most) {
			if (previous == ' ')
				strings_add(lines, "@@ line %zu", old + 1);
			strings_add(lines, "%c%s", step,
				    step == '-' ? old_lines[old] : new_lines[new]);
		}
		old += step != '+';
		new += step != '-';
		previous = step;
	}
	if (changed > most)
		strings_add(lines, "... and %u more lines", changed - most);
	g_free(diff.shared);
}
