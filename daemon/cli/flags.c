// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/cli.h"

int flag_switch(const struct flag *flag, const char *text G_GNUC_UNUSED)
{
	*(bool *)flag->target = true;
	return 0;
}

int flag_text(const struct flag *flag, const char *text)
{
	if (!*text)
		return fail(-EUSAGE, "the value is empty");
	*(const char **)flag->target = text;
	return 0;
}

int flag_list(const struct flag *flag, const char *text)
{
	GPtrArray **list = flag->target;

	if (!*list)
		*list = g_ptr_array_new();
	g_ptr_array_add(*list, (void *)text);
	return 0;
}

int flag_tag(const struct flag *flag, const char *text)
{
	GPtrArray **tags = flag->target;

	if (!*tags)
		*tags = pairs_new();
	return tags_parse(*tags, text);
}

int flag_uint(const struct flag *flag, const char *text)
{
	uint64_t value;

	TRY(parse_u64(text, &value));
	if (value > INT32_MAX)
		return fail(-EUSAGE, "%s is too large", text);
	*(unsigned int *)flag->target = (unsigned int)value;
	return 0;
}

int flag_duration(const struct flag *flag, const char *text)
{
	return parse_duration(text, flag->target);
}

const char *flag_choices(const struct flag *flag, const char *separator)
{
	return flag->choices ? text_keep(g_strjoinv(separator, (char **)flag->choices)) : NULL;
}

const char *flag_names(const struct flag *flag)
{
	return flag->letter ? text_phrase("-%c, --%s", flag->letter, flag->name)
			    : text_phrase("--%s", flag->name);
}

const char *flag_help(const struct flag *flag)
{
	const bool value_lists_them = !g_strcmp0(flag->value, flag_choices(flag, "|"));

	return value_lists_them ? flag->help
				: text_both(flag->help, ": ", flag_choices(flag, ", "));
}

int flag_choice(const struct flag *flag, const char *text)
{
	for (unsigned int i = 0; flag->choices[i]; i++)
		if (streq(flag->choices[i], text)) {
			*(unsigned int *)flag->target = i;
			return 0;
		}
	return fail(-EUSAGE, "'%s' is not one of: %s", text, flag_choices(flag, ", "));
}

/* NOLINTNEXTLINE(misc-no-recursion): lists include each other only a few deep */
GPtrArray *cli_flags(const struct flag *list)
{
	GPtrArray *flags = g_ptr_array_new();

	for (const struct flag *flag = list; flag->include || flag->name; flag++)
		if (flag->include)
			g_ptr_array_extend_and_steal(flags, cli_flags(flag->include));
		else
			g_ptr_array_add(flags, (void *)flag);
	return flags;
}

/* Negative numbers and a lone dash are arguments. */
static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1] && word[1] != '.' && !g_ascii_isdigit(word[1]);
}

/* Finds the flag of "--name", "--name=value", "-x" or "-xvalue"; *value is NULL if it has none. */
static int find_flag(const struct command *command, const char *word, const struct flag **found,
		     const char **value)
{
	g_autoptr(GPtrArray) flags = cli_flags(command->flags);
	g_autoptr(GString) known = g_string_new(NULL);
	const bool is_long = word[1] == '-';
	g_autofree char *name = g_strndup(word, is_long ? strcspn(word, "=") : 2);
	const char *rest = word + strlen(name);

	*value = *rest ? rest + is_long : NULL;
	for_each(const struct flag *, flag, flags) {
		*found = flag;
		if (is_long ? streq(flag->name, name + 2) : flag->letter == name[1])
			return 0;
		g_string_append_printf(known, "--%s, ", flag->name);
	}
	return fail(-EUSAGE, "%s has no flag '%s'. Its flags are: %s--help", command->name,
		    is_long ? name : word, known->str);
}

/* Applies the flag at words[0], and returns how many words it took. */
static int take_flag(const struct command *command, char **words)
{
	const struct flag *flag = NULL;
	const char *value;
	int taken = 1;

	TRY(find_flag(command, words[0], &flag, &value));
	if (!flag->value && value)
		return fail(-EUSAGE, "--%s takes no value", flag->name);
	if (flag->value && !value) {
		value = words[taken++];
		if (!value)
			return fail(-EUSAGE, "--%s needs a value: --%s %s", flag->name, flag->name,
				    flag->value);
	}
	if (flag->parse(flag, value) < 0)
		return fail_within(-EUSAGE, "--%s", flag->name);
	return taken;
}

static int check_argument_count(const struct command *command, const GPtrArray *arguments)
{
	g_autofree char *usage =
		g_strdup_printf("usage: reclaimscope %s [FLAG]... %s\nsee: reclaimscope %s --help",
				command->name, command->arguments ?: "", command->name);

	if ((int)arguments->len < command->min_arguments)
		return fail(-EUSAGE, "%s needs more arguments\n%s", command->name, usage);
	if (command->max_arguments != ANY_NUMBER && (int)arguments->len > command->max_arguments)
		return fail(-EUSAGE, "%s did not expect the argument '%s'\n%s", command->name,
			    (const char *)arguments->pdata[command->max_arguments], usage);
	return 0;
}

int cli_parse(const struct command *command, char **words, GPtrArray *arguments)
{
	bool flags_ended = false;

	while (*words) {
		int taken = 1;

		if (flags_ended || !is_flag(*words)) {
			g_ptr_array_add(arguments, *words);
			flags_ended |= command->takes_command;
		} else if (streq(*words, "--")) {
			flags_ended = true;
		} else if (streq(*words, "--help") || streq(*words, "-h")) {
			return 1;
		} else {
			taken = take_flag(command, words);
			TRY(taken);
		}
		words += taken;
	}
	TRY(check_argument_count(command, arguments));
	g_ptr_array_add(arguments, NULL);
	return 0;
}
