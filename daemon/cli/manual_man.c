// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/assets.h"
#include "cli/manual.h"

/* One line of text. The \& keeps a leading dot or apostrophe from starting a request. */
static void print_text(FILE *out, const char *text)
{
	static const char *const escapes[] = {
		['\n'] = " ",	 ['-'] = "\\-",	  ['\\'] = "\\e",  ['\''] = "\\(aq",
		['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
	};

	fputs("\\&", out);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < G_N_ELEMENTS(escapes) && escapes[*at])
			fputs(escapes[*at], out);
		else
			fputc(*at, out);
	}
	fputc('\n', out);
}

static void print_title(FILE *out, const char *name, const char *summary)
{
	g_autofree char *capitals = g_ascii_strup(name, -1);

	fprintf(out, ".TH %s 1 \"\" \"reclaimscope " VERSION "\" \"User Commands\"\n", capitals);
	fprintf(out, ".nh\n.ad l\n.SH NAME\n%s \\- %s\n", name, summary);
}

void manual_print_main_page(FILE *out, command_list list)
{
	g_auto(GStrv) halves =
		g_strsplit(asset_text("daemon/report/assets/reclaimscope.man"), "@COMMANDS@\n", 2);

	print_title(out, "reclaimscope",
		    "record what memory management does during a benchmark, and compare runs");
	fputs(halves[0], out);
	for (command_list command = list; *command; command++) {
		fprintf(out, ".TP\n.BR reclaimscope\\-%s (1)\n", (*command)->name);
		print_text(out, (*command)->summary);
	}
	fputs(halves[1], out);
}

static void print_flag(FILE *out, const struct flag *flag)
{
	g_autoptr(GString) name = g_string_new(flag_names(flag));

	g_string_replace(name, "-", "\\-", 0);
	fprintf(out, ".TP\n\\fB%s\\fR%s\\fI%s\\fR\n", name->str, flag->value ? " " : "",
		flag->value ?: "");
	print_text(out, flag_help(flag));
}

void manual_print_command_page(FILE *out, const struct command *command)
{
	g_autofree char *name = g_strconcat("reclaimscope-", command->name, NULL);
	g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n\n", -1);
	g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
	g_autoptr(GPtrArray) flags = cli_flags(command->flags);

	print_title(out, name, command->summary);
	fprintf(out, ".SH SYNOPSIS\n.B reclaimscope %s\n[FLAG]...\n", command->name);
	if (command->arguments)
		print_text(out, command->arguments);
	fputs(".SH DESCRIPTION\n", out);
	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		fputs(paragraph == paragraphs ? "" : ".PP\n", out);
		print_text(out, *paragraph);
	}
	fputs(".SH OPTIONS\n", out);
	for_each(const struct flag *, flag, flags)
		print_flag(out, flag);
	print_flag(out, &(struct flag){ "help", .help = "show the help", .letter = 'h' });
	fputs(".SH EXAMPLES\n.EX\n", out);
	for (char **example = examples; *example; example++)
		print_text(out, *example);
	fputs(".EE\n.SH SEE ALSO\n.BR reclaimscope (1)\n", out);
}
