// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/assets.h"
#include "cli/manual.h"

static void print_bash_cases(FILE *out, const struct command *command)
{
	g_autoptr(GPtrArray) flags = cli_flags(command->flags);

	fprintf(out, "\t%s) echo", command->name);
	for_each(const struct flag *, flag, flags)
		fprintf(out, " --%s", flag->name);
	fputs(" --help ;;\n", out);
	for_each(const struct flag *, flag, flags)
		if (flag->choices)
			fprintf(out, "\t'%s --%s') echo %s ;;\n", command->name, flag->name,
				flag_choices(flag, " "));
}

void manual_print_bash_completion(FILE *out, command_list list)
{
	g_auto(GStrv) halves =
		g_strsplit(asset_text("daemon/report/assets/completion.bash"), "\t# @CASES@\n", 2);

	fprintf(out, "%s\t'') echo", halves[0]);
	for (command_list command = list; *command; command++)
		fprintf(out, " %s", (*command)->name);
	fputs(" help --help --version ;;\n", out);
	for (command_list command = list; *command; command++)
		print_bash_cases(out, *command);
	fputs(halves[1], out);
}

/* Escapes what _arguments would take for its own syntax. */
static void append_zsh_text(GString *out, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (strchr("\\[]:", *at))
			g_string_append_c(out, '\\');
		g_string_append_c(out, *at);
	}
}

static void print_zsh_word(FILE *out, const GString *word)
{
	fprintf(out, " \\\n\t\t%s", text_keep(g_shell_quote(word->str)));
}

static void print_zsh_flag(FILE *out, const struct flag *flag, bool by_letter)
{
	g_autoptr(GString) word = g_string_new("*-");
	const char *choices = flag_choices(flag, " ");

	if (by_letter)
		g_string_append_printf(word, "%c[", flag->letter);
	else
		g_string_append_printf(word, "-%s%s[", flag->name, flag->value ? "=" : "");
	append_zsh_text(word, flag->help);
	g_string_append_c(word, ']');
	if (flag->value) {
		const bool is_path = strstr(flag->value, "FILE") || strstr(flag->value, "PATH") ||
				     strstr(flag->value, "DIR");

		g_string_append_c(word, ':');
		append_zsh_text(word, flag->value);
		if (choices)
			g_string_append_printf(word, ":(%s)", choices);
		else
			g_string_append(word, is_path ? ":_files" : ": ");
	}
	print_zsh_word(out, word);
}

static void print_zsh_case(FILE *out, const struct command *command)
{
	g_autoptr(GPtrArray) flags = cli_flags(command->flags);

	fprintf(out, "%s)\n\t_arguments -S '--help[show the help]'", command->name);
	for_each(const struct flag *, flag, flags) {
		print_zsh_flag(out, flag, false);
		if (flag->letter)
			print_zsh_flag(out, flag, true);
	}
	if (command->takes_command)
		fputs(" \\\n\t\t'*:::command:_normal'", out);
	else if (command->max_arguments)
		fputs(" \\\n\t\t'*:argument:_files'", out);
	fputs("\n\t;;\n", out);
}

void manual_print_zsh_completion(FILE *out, command_list list)
{
	fputs("#compdef reclaimscope\n\n"
	      "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
	      "\t_values command",
	      out);
	for (command_list command = list; *command; command++) {
		g_autoptr(GString) word = g_string_new((*command)->name);

		g_string_append_c(word, '[');
		append_zsh_text(word, (*command)->summary);
		g_string_append_c(word, ']');
		print_zsh_word(out, word);
	}
	fputs("\n\treturn\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in\n", out);
	for (command_list command = list; *command; command++)
		print_zsh_case(out, *command);
	fputs("esac\n", out);
}
