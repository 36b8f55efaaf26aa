/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reference text that is generated from the tables of commands and sources. */
#pragma once

#include "cli/cli.h"

/* Up to NULL. */
typedef const struct command *const *command_list;

/* Prints a topic of `reclaimscope manual`. `command` names a man page, or is NULL. */
int manual_print(command_list list, const char *name, const char *command);

/* reclaimscope(1), and reclaimscope-COMMAND(1). */
void manual_print_main_page(FILE *out, command_list list);
void manual_print_command_page(FILE *out, const struct command *command);

void manual_print_bash_completion(FILE *out, command_list list);
void manual_print_zsh_completion(FILE *out, command_list list);

/* docs/metrics.md */
void manual_print_metrics(FILE *out, command_list list);
