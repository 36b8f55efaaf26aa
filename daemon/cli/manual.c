// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/manual.h"

#include "base/assets.h"

#define PACKAGED_PROGRAM "/usr/bin/reclaimscope"
/* The characters that need no quoting in a unit's ExecStart. */
#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._-+~,=@"

/* The unit starts the file that this process was started from. */
static int print_unit(FILE *out)
{
	g_autofree char *program = realpath("/proc/self/exe", NULL);

	if (!program)
		return fail_errno("cannot find this program's own file");
	if (program[strspn(program, PLAIN_CHARACTERS)])
		return fail(-EINVAL,
			    "systemd might misread the path %s; copy the program to /usr/local/bin",
			    program);

	g_autoptr(GString) unit = g_string_new(asset_text("systemd/reclaimscope.service"));

	g_string_replace(unit, PACKAGED_PROGRAM, program, 0);
	fputs(unit->str, out);
	return 0;
}

static void print_command_names(FILE *out, command_list list)
{
	for (; *list; list++)
		fprintf(out, "%s\n", (*list)->name);
}

static const struct topic {
	const char *name;
	void (*print)(FILE *out, command_list list);
	const char *asset; /* printed as it is, if there is no function */
} topics[] = {
	{ "man", manual_print_main_page },
	{ "bash", manual_print_bash_completion },
	{ "zsh", manual_print_zsh_completion },
	{ "metrics", manual_print_metrics },
	{ "commands", print_command_names },
	{ "sysusers", .asset = "systemd/reclaimscope.sysusers" },
	{ "options", .asset = "systemd/reclaimscope.default" },
};

static int print_command_page(command_list list, const char *name)
{
	while (*list && !streq((*list)->name, name))
		list++;
	if (!*list)
		return fail(-EUSAGE,
			    "'%s' is not a command; `reclaimscope manual commands` lists them",
			    name);
	manual_print_command_page(stdout, *list);
	return 0;
}

int manual_print(command_list list, const char *name, const char *command)
{
	if (command && streq(name, "man"))
		return print_command_page(list, command);
	if (command)
		return fail(-EUSAGE, "only the topic 'man' takes a command's name");
	if (streq(name, "unit"))
		return print_unit(stdout);
	for (const struct topic *topic = topics; topic < topics + G_N_ELEMENTS(topics); topic++) {
		if (!streq(topic->name, name))
			continue;
		if (topic->print)
			topic->print(stdout, list);
		else
			fputs(asset_text(topic->asset), stdout);
		return 0;
	}
	return fail(-EUSAGE,
		    "'%s' is not a topic. The topics are: man, bash, zsh, metrics, commands, "
		    "unit, sysusers, options",
		    name);
}
