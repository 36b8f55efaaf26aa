// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/profile/flamegraph.h"

#include "report/document/template.h"
#include "report/profile/call_tree.h"

enum {
	ROW_PX = 18,
	FILE_MOST_FRAMES = 20000,
	NAME_WIDTH = 200,
	SHADES = 3,
};

#define HEADER_PX 128
/* Narrower frames than this part of the whole couldn't be placed by four decimals of a percent. */
#define LEAST_WIDTH 2e-5
/* A graph has thousands of frames, so the usual two standard errors would colour many by chance. */
#define NOISE_ERRORS 3
#define LEAST_CHANGE 1.05

/* One entry of the key: the colours of some classes in flamegraph.css, and what they mean. */
struct key_entry {
	const char *classes[SHADES + 1];
	const char *meaning;
};

static const struct key_entry plain_key[] = {
	{ { "task" }, "process" },
	{ { "user0" }, "user space" },
	{ { "kernel0" }, "kernel" },
	{},
};

static const struct key_entry diff_key[] = {
	{ { "gone" }, "gone" },	   { { "less2", "less1", "less0" }, "less" },
	{ { "same" }, "unclear" }, { { "more0", "more1", "more2" }, "more" },
	{ { "new" }, "new" },	   {},
};

struct drawing {
	struct call_tree *tree;
	const struct profile_diff *diff; /* NULL for one profile, which is side A */
	double cost_per_weight[SIDES];
	double ns_per_weight; /* of one profile; NAN if unknown */
	bool are_waits;
	bool counts;
	double cutoff;
	unsigned int rows;
	GString *graph;
	GString *key;
	GString *explanation; /* plain text */
};

static void drawing_clear(struct drawing *drawing)
{
	call_tree_free(drawing->tree);
	g_string_free(drawing->graph, true);
	g_string_free(drawing->key, true);
	g_string_free(drawing->explanation, true);
}
#define drawing_clear_cleanup drawing_clear

static double cost_of(const struct drawing *drawing, const struct call *call, enum diff_side side)
{
	return call->total[side] * drawing->cost_per_weight[side];
}

static const char *change_class(const struct drawing *drawing, const struct call *call)
{
	static const char *const shades[2][SHADES] = { { "less0", "less1", "less2" },
						       { "more0", "more1", "more2" } };
	const double a = cost_of(drawing, call, SIDE_A);
	const double b = cost_of(drawing, call, SIDE_B);
	const double variance =
		a * drawing->cost_per_weight[SIDE_A] + b * drawing->cost_per_weight[SIDE_B];
	const bool rose = call->verdict == DIFF_MORE || call->verdict == DIFF_NEW;

	if (call->verdict == DIFF_UNCLEAR || (call->verdict != DIFF_UNKNOWN && rose != (b > a)))
		return "same";
	if (drawing->counts && fabs(b - a) <= NOISE_ERRORS * sqrt(variance))
		return "same";
	if (a == 0 || b == 0)
		return a == 0 ? "new" : "gone";

	const double factor = MAX(a, b) / MIN(a, b);

	return factor < LEAST_CHANGE ? "same" : shades[b > a][(factor >= 1.25) + (factor >= 2)];
}

static const char *kind_class(const struct call *call)
{
	static const char *const shades[][SHADES] = {
		[CALL_TASK] = { "task", "task", "task" },
		[CALL_USER] = { "user0", "user1", "user2" },
		[CALL_KERNEL] = { "kernel0", "kernel1", "kernel2" },
	};

	return shades[call->kind][g_str_hash(call->name) % 7 % SHADES];
}

static void append_share(GString *out, const struct drawing *drawing, const struct call *call)
{
	const double weight = call->total[SIDE_A];

	g_string_append_printf(out, ": %.2f%%, %s%s", 100 * weight / drawing->tree->root->width,
			       format_number(weight).text, drawing->counts ? " samples" : "");
	if (isfinite(drawing->ns_per_weight))
		g_string_append_printf(out, ", about %s of %s",
				       format_ns(weight * drawing->ns_per_weight).text,
				       drawing->are_waits ? "waiting" : "CPU time");
}

static void append_change(GString *out, const struct drawing *drawing, const struct call *call)
{
	const double a = cost_of(drawing, call, SIDE_A);
	const double b = cost_of(drawing, call, SIDE_B);

	g_string_append_printf(out, ": A %s, B %s ", format_number(a).text, format_number(b).text);
	text_append_xml(out, drawing->diff->unit);
	if (a == 0 || b == 0)
		g_string_append_printf(out, " (only in %s)", a == 0 ? "B" : "A");
	else
		g_string_append_printf(out, " (%+.1f%%)", 100 * (b / a - 1));
}

/* A nested <svg> cuts off its own label, so the graph fits any width without measuring text. */
static void draw_call(struct drawing *drawing, const struct call *call, double left,
		      unsigned int row)
{
	/* Templates in C++ and Rust can make a name many kilobytes long. */
	g_autofree char *name = text_shorten(call->name, NAME_WIDTH, NAME_WIDTH, "...");
	const double percent = 100 / drawing->tree->root->width;
	GString *out = drawing->graph;

	g_string_append_printf(
		out,
		"<svg class=\"%s\" x=\"%.4f%%\" y=\"%u\" width=\"%.4f%%\" height=\"%d\"><title>",
		drawing->diff ? change_class(drawing, call) : kind_class(call), left * percent,
		row * ROW_PX, call->width * percent, ROW_PX);
	text_append_xml(out, name);
	(drawing->diff ? append_change : append_share)(out, drawing, call);
	g_string_append(out,
			"</title><rect width=\"100%\" height=\"100%\"/><text x=\"4\" y=\"13\">");
	text_append_xml(out, name);
	g_string_append(out, "</text></svg>\n");
	drawing->rows = MAX(drawing->rows, row + 1);
	for_each(const struct call *, callee, call->callees) {
		if (callee->width > drawing->cutoff || callee->is_needed)
			draw_call(drawing, callee, left, row + 1);
		left += callee->width;
	}
}

static void draw_key(GString *out, const struct key_entry *entries)
{
	size_t x = 0;

	g_string_append(out, "<svg class=\"flame-key\" width=\"400\" height=\"14\">");
	for (const struct key_entry *entry = entries; entry->meaning; entry++) {
		for (const char *const *name = entry->classes; *name; name++, x += 12)
			g_string_append_printf(out,
					       "<g class=\"%s\"><rect x=\"%zu\" y=\"1\" "
					       "width=\"12\" height=\"12\"/></g>",
					       *name, x);
		g_string_append_printf(out, "<text x=\"%zu\" y=\"11\">%s</text>", x + 4,
				       entry->meaning);
		x += 18 + 7 * strlen(entry->meaning);
	}
	g_string_append(out, "</svg>");
}

static void add_profile(struct drawing *drawing, const struct profile *profile)
{
	double idle = 0;

	drawing->cost_per_weight[SIDE_A] = 1;
	drawing->ns_per_weight = profile->cpu_ns / profile->weight;
	drawing->are_waits = profile->kind == PROFILE_WAITS;
	drawing->counts = profile->unit == WEIGHT_SAMPLES;
	for_each(const struct stack *, stack, profile->stacks) {
		if (stack_is_idle(stack))
			idle += stack->weight;
		else
			call_tree_add(drawing->tree, NULL, SIDE_A, stack);
	}
	g_string_printf(drawing->explanation, "Width is %s%s.",
			drawing->are_waits		  ? "time off a CPU"
			: profile->unit == WEIGHT_SAMPLES ? "the number of samples"
							  : "the profile's weight",
			profile->flat ? "; callers are not known" : ", callees included");
	if (idle > 0)
		g_string_append_printf(drawing->explanation, " Idle time (%.0f%%) is left out.",
				       100 * idle / profile->weight);
	if (profile->user_only)
		g_string_append(drawing->explanation, " The kernel was not measured.");
}

static void add_diff(struct drawing *drawing, const struct profile_diff *diff)
{
	drawing->counts = profile_diff_has_counts(diff);
	for (enum diff_side side = SIDE_A; side < SIDES; side++) {
		const struct diff_summary *summary = &diff->sides[side];

		drawing->cost_per_weight[side] =
			isfinite(summary->cost_per_weight) ? summary->cost_per_weight : 0;
		for_each(const struct stack *, stack, summary->profile->stacks)
			call_tree_add(drawing->tree, diff, side, stack);
	}
	g_string_printf(
		drawing->explanation,
		"Width is each stack's larger cost, in %s. Colour is the change from A to B; "
		"grey is under %g%%%s.",
		diff->unit_text, 100 * (LEAST_CHANGE - 1),
		diff->test == DIFF_TEST_NONE
			? ""
			: ", within sampling noise, or a function whose total over all callers is unclear");
}

static struct drawing draw(struct flame_subject subject, unsigned int most_frames)
{
	struct drawing drawing = { call_tree_new(), subject.diff, .graph = g_string_new(NULL),
				   .key = g_string_new(NULL), .explanation = g_string_new(NULL) };
	const struct call *root = drawing.tree->root;

	if (subject.diff)
		add_diff(&drawing, subject.diff);
	else
		add_profile(&drawing, subject.profile);
	call_tree_finish(drawing.tree, drawing.cost_per_weight);
	for_each(const struct frame *, frame, subject.needed)
		call_tree_need(drawing.tree, frame);

	const double cutoff = call_tree_cutoff(drawing.tree, most_frames);

	drawing.cutoff = MAX(cutoff, root->width * LEAST_WIDTH);
	draw_key(drawing.key, subject.diff ? diff_key : plain_key);
	if (root->width > 0)
		draw_call(&drawing, root, 0, 0);
	else
		g_string_assign(drawing.explanation, "The profile has no samples of busy CPUs.");
	if (cutoff > 0)
		g_string_append_printf(
			drawing.explanation, " Frames of %s%% or less are left out%s.",
			format_number(100 * cutoff / root->width).text,
			subject.needed ? ", but for one of each function in the tables" : "");
	g_string_prepend(drawing.graph,
			 text_phrase("<svg class=\"flames\" width=\"100%%\" height=\"%u\">\n",
				     drawing.rows * ROW_PX));
	g_string_append(drawing.graph, "</svg>");
	return drawing;
}

void flamegraph_write(FILE *out, struct flame_subject subject, const char *title)
{
	scoped(drawing_clear) struct drawing drawing = draw(subject, FILE_MOST_FRAMES);
	const struct blank blanks[] = {
		{ "title", .text = title },
		{ "explanation", .text = drawing.explanation->str },
		{ "top", .text = G_STRINGIFY(HEADER_PX) },
		{ "height", .text = text_phrase("%u", HEADER_PX + (drawing.rows + 1) * ROW_PX) },
		{ "key", .markup = drawing.key->str },
		{ "graph", .markup = drawing.graph->str },
		{ "style", .assets = "flamegraph.css" },
		{ "script", .assets = "dom.js flamegraph.js" },
		{},
	};

	template_write(out, "flamegraph.svg", blanks);
}

void flamegraph_embed(struct document *html, struct flame_subject subject, unsigned int most_frames)
{
	scoped(drawing_clear) struct drawing drawing = draw(subject, most_frames);

	document_add(html, drawing.rows ? BLOCK_LINE : BLOCK_ABSENCE, "%s",
		     drawing.explanation->str);
	if (drawing.rows)
		fprintf(html->out, "%s<div class=\"flame-box\">%s</div>\n", drawing.key->str,
			drawing.graph->str);
}
