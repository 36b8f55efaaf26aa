// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/export/export.h"

static char *folded_stack(const struct stack *stack)
{
	GString *text = g_string_new(NULL);

	folded_append_name(text, stack->comm);
	for (unsigned int i = 0; i < stack->depth; i++) {
		if (text->len)
			g_string_append_c(text, ';');
		folded_append_name(text, stack->frames[i]->function);
		if (stack->frames[i]->kernel)
			g_string_append(text, KERNEL_SUFFIX);
	}
	return g_string_free(text, false);
}

struct line {
	char *stack;
	double weight;
};

static int compare_lines(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->stack, ((const struct line *)right)->stack);
}

static void print_line(FILE *out, const char *stack, double weight)
{
	g_autofree char *printable = text_printable(stack);

	/* flamegraph.pl doesn't read exponents. */
	if (strchr(format_exact(weight).text, 'e'))
		fprintf(out, "%s %.*f\n", printable, weight < 1 ? 20 : 0, weight);
	else
		fprintf(out, "%s %s\n", printable, format_exact(weight).text);
}

int folded_write(FILE *out, const struct profile *profile)
{
	const unsigned int count = profile->stacks->len;
	g_autofree struct line *lines = NEW(struct line, count + 1);

	for_each(const struct stack *, stack, profile->stacks)
		lines[stack->index] = (struct line){ folded_stack(stack), stack->weight };
	qsort(lines, count, sizeof(*lines), compare_lines);
	for (unsigned int i = 0; i < count; i++) {
		if (i + 1 < count && streq(lines[i].stack, lines[i + 1].stack))
			lines[i + 1].weight += lines[i].weight;
		else
			print_line(out, lines[i].stack, lines[i].weight);
		g_free(lines[i].stack);
	}
	return 0;
}
