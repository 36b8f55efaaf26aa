// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of commands, and running one. `manual` is here because it prints from the table. */
#include "cli/manual.h"

extern const struct command record_command;
extern const struct command run_command;
extern const struct command begin_command;
extern const struct command mark_command;
extern const struct command result_command;
extern const struct command end_command;
extern const struct command status_command;
extern const struct command probes_command;
extern const struct command runs_command;
extern const struct command show_command;
extern const struct command top_command;
extern const struct command export_command;
extern const struct command profile_diff_command;
extern const struct command compare_command;
extern const struct command explain_command;
extern const struct command report_command;
extern const struct command import_command;
extern const struct command tag_command;
extern const struct command symbolize_command;
extern const struct command merge_command;
extern const struct command prune_command;
extern const struct command check_command;

static int run_manual(char **arguments)
{
	return manual_print(commands, arguments[0], arguments[1]);
}

static const struct command manual_command = {
	.name = "manual",
	.arguments = "man [COMMAND] | bash | zsh | metrics | commands | unit | sysusers | options",
	.summary = "print man pages, shell completion, the metrics or the systemd unit",
	.description =
		"Prints reference text that always matches this build: the main man page or "
		"that of a command, a completion script for bash or zsh, every metric as "
		"Markdown, or the names of the commands.\n\n"
		"It also prints the service's files: the systemd unit, which starts this very "
		"file, the definition of the group for sysusers.d, and a template for "
		"/etc/default/reclaimscope.",
	.examples = "reclaimscope manual man compare | man -l -\n"
		    "source <(reclaimscope manual bash)\n"
		    "reclaimscope manual metrics | grep lru_lock\n"
		    "reclaimscope manual unit | sudo tee /etc/systemd/system/reclaimscope.service",
	.flags = (const struct flag[]){ {} },
	.min_arguments = 1,
	.max_arguments = 2,
	.run = run_manual,
};

const struct command *const commands[] = {
	&record_command,       &run_command,	 &begin_command,     &mark_command,
	&result_command,       &end_command,	 &status_command,    &probes_command,
	&runs_command,	       &show_command,	 &top_command,	     &export_command,
	&profile_diff_command, &compare_command, &explain_command,   &report_command,
	&import_command,       &tag_command,	 &symbolize_command, &merge_command,
	&prune_command,	       &check_command,	 &manual_command,    NULL,
};

int cli_run(const struct command *command, char **words)
{
	g_autoptr(GPtrArray) arguments = g_ptr_array_new();
	const int wants_help = cli_parse(command, words, arguments);

	TRY(wants_help);
	common.command = command;
	if (!wants_help)
		return command->run((char **)arguments->pdata);
	cli_print_help(stdout, command);
	return 0;
}
