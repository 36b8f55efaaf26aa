/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Puts values in the place of {KEY}. `values` are pairs with keys in lower case. Braces around any
 * other text stay, as does a shell's ${KEY}.
 */
#pragma once

#include "base/base.h"

/* Each gives a new copy. */
char *placeholders_fill(const char *text, const GPtrArray *values);
char **placeholders_fill_words(char *const *words, const GPtrArray *values);
/*
 * For a script of `sh`. A value that the shell could take for more than text is added to the pairs
 * `variables` instead, which the script then refers to. Fails with -EUSAGE where the quoting is
 * beyond it.
 */
int placeholders_fill_script(const char *script, const GPtrArray *values, GPtrArray *variables,
			     char **filled);

/* The text may be NULL. */
bool placeholders_have(const char *text, const char *key);
