// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"

enum {
	HELP_WIDTH = 80,
	FLAG_COLUMN = 28
};

void cli_print_help(FILE *out, const struct command *command)
{
	g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n\n", -1);
	g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
	g_autoptr(GPtrArray) flags = cli_flags(command->flags);

	print_wrapped(out, HELP_WIDTH, FLAG_COLUMN, "usage: reclaimscope %s [FLAG]... %s",
		      command->name, command->arguments ?: "");
	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		fputc('\n', out);
		print_wrapped(out, HELP_WIDTH, 0, "%s", g_strdelimit(*paragraph, "\n", ' '));
	}
	fputs("\nFlags:\n", out);
	for_each(const struct flag *, flag, flags)
		print_wrapped(out, HELP_WIDTH, FLAG_COLUMN, "%-*s %s", FLAG_COLUMN - 1,
			      text_phrase("  %s %s", flag_names(flag), flag->value ?: ""),
			      flag_help(flag));
	fprintf(out, "%-*s%s\n\nExamples:\n", FLAG_COLUMN, "  -h, --help", "show this help");
	for (char **example = examples; *example; example++)
		if (**example)
			fprintf(out, "  %s\n", *example);
}
