/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The keys and numbers in the lines of a user's file or command: "42", "hits 42", "some total=42",
 * or a row of numbers. These may have a sign and a fraction. A line that begins with # is passed
 * over, and in a key any byte that is not of READING_KEY_BYTES becomes _.
 */
#pragma once

#include "base/base.h"

struct numbers {
	GPtrArray *pairs;    /* each key, and its number as text */
	GHashTable *by_key;  /* the same pairs; NULL for a key that came twice, and so has none */
	char *first_trouble; /* or NULL */
};

struct numbers numbers_new(void);
void numbers_clear(struct numbers *numbers);
#define numbers_clear_cleanup numbers_clear

/*
 * Adds what a line holds, and may change the line. `prefix` comes before each key, or is "". If
 * this fails, the line's other keys still count.
 */
int numbers_add_line(struct numbers *numbers, const char *prefix, char *line);
/* Keeps this thread's latest message, unless there is an earlier one. */
void numbers_note_trouble(struct numbers *numbers);
