// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks: "root;leaf 12", or with a count before and after, "root;leaf 12 15". */
#include "base/units.h"
#include "import/stacks.h"

enum {
	MAX_SIDES = 2,
	/* Weights this large on average are periods: perf's are 250,000 ns or so, and up. */
	PERIOD_FROM = 100000,
	/* This many counts, each unlike the one before, share a factor only if they are periods. */
	COMMON_FACTOR_LINES = 20,
	/* Detection overlooks this many remarks that end in a number. */
	USUAL_REMARKS = 3,
};

/* One of the profiles in the file. */
struct folded_side {
	struct stacks *stacks;
	uint64_t lines;
	uint64_t changes; /* lines whose weight is not that of the previous one */
	double previous;
	uint64_t common_factor;
};

/* A line that may be a stack or a remark, such as "Web Content 12" or "Profiling pid 4321". */
struct doubtful_line {
	const char *text;
	double weights[MAX_SIDES];
	uint64_t number;
};

/* Lines of one kind, for a warning. */
struct line_count {
	uint64_t count;
	uint64_t first;
};

struct folded {
	struct folded_side sides[MAX_SIDES];
	unsigned int side_count;
	struct import *import;
	GArray *doubtful; /* struct doubtful_line */
	bool has_callers;
	struct line_count remarks;
	struct line_count guesses; /* doubtful lines that are taken as stacks */
};

static void count_line(struct line_count *lines, uint64_t number)
{
	lines->first = lines->count++ ? MIN(lines->first, number) : number;
}

/* Cuts the last word off a line, if it is a count. */
static bool cut_count(char *line, double *count)
{
	char *word = g_strchomp(line) + strlen(line);

	while (word > line && !g_ascii_isspace(word[-1]))
		word--;
	if (parse_double(word, count) < 0 || *count < 0 || *count > 1e19)
		return false;
	*word = '\0';
	g_strchomp(line);
	return true;
}

/* Whether it surely has several frames; in prose, a space would follow the semicolon. */
static bool has_callers(const char *line)
{
	static struct pattern joined = { ";[^ ]" };

	return pattern_matches(&joined, line);
}

#define PROFILER_WORD                                                                              \
	"(?i:warning|error|[pt]ids?|sampl(?:es?|ed|ing)|profil(?:ed?|ing)|trac(?:es|ing)|stacks|"  \
	"total|lost|dropped|missed|hertz|hz|elapsed|duration|seconds|at|of|for|to|is|was)"

/* Whether what stands before a count reads like a profiler's remark. A lone "error" is a name. */
static bool is_prose(const char *text)
{
	static struct pattern prose = { "(?:^|; )" PROFILER_WORD ":? |[^;] " PROFILER_WORD
					"(?![^ :.,;])|[:=]$|^(?:Total|TOTAL|Samples|PID)$" };

	return !has_callers(text) && pattern_matches(&prose, text);
}

static bool has_spaced_name(const char *text)
{
	static struct pattern spaced = { "[^;]\\s" };

	return pattern_matches(&spaced, text);
}

static bool is_comment(const char *line)
{
	return g_str_has_prefix(line, "# ") || streq(line, "#") || g_str_has_prefix(line, "```");
}

static int add_stack(struct folded_side *side, const char *stack, double weight)
{
	g_autofree char *frames = g_strdup(stack);
	char *rest = *frames ? frames : NULL; /* without frames, the weight is lost */

	if (!weight)
		return 0;
	while (rest) {
		char *name = g_strchug(strsep(&rest, ";"));
		const bool kernel = g_str_has_suffix(name, KERNEL_SUFFIX);

		if (kernel)
			name[strlen(name) - strlen(KERNEL_SUFFIX)] = '\0';
		TRY(stacks_push(side->stacks, "", name, kernel));
	}
	side->lines++;
	side->changes += weight != side->previous;
	side->previous = weight;
	side->common_factor = greatest_common_divisor(side->common_factor, (uint64_t)weight);
	if (weight != floor(weight))
		side->stacks->profile->unit = WEIGHT_OTHER;
	return stacks_add(side->stacks, "", weight, NAN);
}

static int add_to_sides(struct folded *folded, const char *stack, const double *weights)
{
	folded->has_callers |= strchr(stack, ';') != NULL;
	for (unsigned int i = 0; i < folded->side_count; i++)
		TRY(add_stack(&folded->sides[i], stack, weights[i]));
	return 0;
}

static int take_line(char *line, void *context)
{
	struct folded *folded = context;
	struct doubtful_line taken = { .number = input_line_number(folded->import->input) };
	unsigned int missing = folded->side_count;

	if (is_comment(line))
		return 0;
	while (missing && cut_count(line, &taken.weights[missing - 1]))
		missing--;
	g_strchug(line);
	if (missing && !has_callers(line) && (missing == folded->side_count || is_prose(line))) {
		count_line(&folded->remarks, taken.number);
		return 0;
	}
	if (missing)
		return fail(-EINVAL, "the line doesn't end in %s, as in 'main;work %s'",
			    folded->side_count > 1 ? "two counts" : "a count",
			    folded->side_count > 1 ? "12 15" : "12");
	if (has_callers(line) || !(has_spaced_name(line) || is_prose(line)))
		return add_to_sides(folded, line, taken.weights);
	taken.text = import_string(folded->import, line);
	g_array_append_val(folded->doubtful, taken);
	return import_hold(folded->import, sizeof(taken) + strlen(line));
}

static bool has_known_root(const struct folded *folded, const char *stack)
{
	g_autofree char *root = g_strndup(stack, strcspn(stack, ";"));

	for (unsigned int i = 0; i < folded->side_count; i++)
		if (profile_find_frame(folded->sides[i].stacks->profile, "", root, false))
			return true;
	return false;
}

/* The other stacks may show that a line begins with a frame. If they don't, its words decide. */
static int settle_doubtful_lines(struct folded *folded)
{
	const bool expects_callers = folded->has_callers;

	for_each_value(const struct doubtful_line, line, folded->doubtful) {
		const bool known = has_known_root(folded, line->text);

		if (!known && is_prose(line->text)) {
			count_line(&folded->remarks, line->number);
			continue;
		}
		if (!known && expects_callers)
			count_line(&folded->guesses, line->number);
		TRY(input_error_at(folded->import->input, line->number,
				   add_to_sides(folded, line->text, line->weights)));
	}
	return 0;
}

static void warn_of(const struct import *import, const struct line_count *lines, const char *what)
{
	if (lines->count)
		import_warn_at(import, lines->first, "%s (%" PRIu64 " such in the file)", what,
			       lines->count);
}

/* Whether the weights seem to be samples. As such, periods would make any change significant. */
static bool looks_counted(const struct folded_side *side)
{
	return side->stacks->profile->weight < (double)side->lines * PERIOD_FROM &&
	       (side->common_factor == 1 || side->changes < COMMON_FACTOR_LINES);
}

static int read_sides(struct import *import, unsigned int side_count)
{
	scoped(stacks_free) struct stacks *before = stacks_new(import), *after = stacks_new(import);
	g_autoptr(GArray) doubtful = g_array_new(false, false, sizeof(struct doubtful_line));
	struct folded folded = { { { before }, { after } }, side_count, import, doubtful };
	bool counts = true;
	struct draft *draft;

	TRY(input_each(import->input, take_line, &folded));
	TRY(settle_doubtful_lines(&folded));
	warn_of(import, &folded.remarks, "this is no stack with a count, and is left out");
	warn_of(import, &folded.guesses,
		"this is taken as a stack; if it is a remark, put '# ' before it");
	for (unsigned int i = 0; i < side_count; i++)
		counts &= folded.sides[i].stacks->profile->unit == WEIGHT_SAMPLES &&
			  looks_counted(&folded.sides[i]);
	for (unsigned int i = 0; i < side_count; i++) {
		folded.sides[i].stacks->profile->unit = counts ? WEIGHT_SAMPLES : WEIGHT_OTHER;
		TRY(stacks_to_draft(folded.sides[i].stacks, &draft));
		if (side_count > 1)
			draft->side = i ? "after" : "before";
	}
	return 0;
}

static int read_folded(struct import *import)
{
	return read_sides(import, 1);
}

static int read_folded_diff(struct import *import)
{
	return read_sides(import, 2);
}

struct head_counts {
	unsigned int lines;
	unsigned int counted; /* lines that end in a count */
	unsigned int counted_twice;
	unsigned int stacks; /* lines with several frames */
	unsigned int words;  /* lines of one word and a count: a root frame alone, or a counter */
	bool leaves_differ;  /* before two counts */
};

static struct head_counts count_head_lines(const struct import *import)
{
	static struct pattern frames_alone = { "^[^\\s;\\d][^\\s;]*+(?:;[^\\s;\\d][^\\s;]*+)++$" };
	static struct pattern spaced_frames = { "; [^\\s\\d;][^;]*+$" };
	static struct pattern row_of_figures = { "(?:;[\\d.%=]++){10};" };
	struct head_counts seen = {};
	unsigned int remarks = 0;
	g_autofree char *first_leaf = NULL;
	double count;

	for (const char *const *head = input_head(import->input); *head; head++) {
		g_autofree char *line = g_strdup(*head);

		if (is_comment(line))
			continue;
		seen.lines++;
		if (pattern_matches(&row_of_figures, line))
			continue;
		if (!cut_count(line, &count)) {
			seen.stacks += pattern_matches(&frames_alone, line);
			continue;
		}
		if (is_prose(line)) {
			seen.lines -= remarks++ < USUAL_REMARKS;
			continue;
		}
		seen.counted++;
		seen.counted_twice += cut_count(line, &count);

		const char *leaf = strrchr(line, ';') ? strrchr(line, ';') + 1 : line;

		seen.stacks += has_callers(line) || pattern_matches(&spaced_frames, line);
		seen.words += !strpbrk(line, "; \t");
		first_leaf = first_leaf ?: g_strdup(leaf);
		seen.leaves_differ |= !streq(first_leaf, leaf);
	}
	return seen;
}

/* A list of counters also has a word and a count on each line, so some must have several frames. */
static bool is_folded(const struct import *import)
{
	static struct pattern named = { "folded|\\.collapsed" };
	const struct head_counts seen = count_head_lines(import);

	return !import->options->result_patterns &&
	       ((seen.stacks && 10 * seen.stacks >= seen.words &&
		 2 * (seen.stacks + seen.words) >= seen.lines) ||
		pattern_matches(&named, input_base_name(import->input)));
}

/* In "main;Worker 1 100" the 1 is part of a name, so leaves must differ, or the file say diff. */
static bool is_folded_diff(const struct import *import)
{
	const struct head_counts seen = count_head_lines(import);

	return is_folded(import) && seen.counted && seen.counted_twice == seen.counted &&
	       (seen.leaves_differ || strstr(input_base_name(import->input), "diff"));
}

const struct format folded_format = { "folded", is_folded, read_folded, true };
const struct format folded_diff_format = { "folded-diff", is_folded_diff, read_folded_diff, true };
