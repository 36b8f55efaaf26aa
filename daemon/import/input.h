/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The lines of a foreign file, however it was saved: gzipped or not, in UTF-8, UTF-16 or
 * Windows-1252, with any line ends. They come as UTF-8 without colour codes, no-break spaces or
 * trailing spaces, and blank ones are passed over.
 */
#pragma once

#include "scores/lex.h"

enum {
	INPUT_LINE_MAX_BYTES = 1 << 20,
	INPUT_HEAD_LINES = 1000,
};

struct input;

/* "-" is standard input. */
int input_open(const char *path, struct input **input);
void input_free(struct input *input);
DEFINE_CLEANUP(struct input *, input_free);

/* For messages: the path, or "standard input". */
const char *input_name(const struct input *input);
/* The name without its folder. */
const char *input_base_name(const struct input *input);
/* The first lines, at least one, up to NULL. Looking at them doesn't use them up. */
const char *const *input_head(const struct input *input);

/* Returns 1 and a line that the caller may change and use until the next call, or 0 at the end. */
int input_next(struct input *input, char **line);
/* Calls `take` for each remaining line, and puts "FILE:LINE: " before its failure. */
int input_each(struct input *input, int (*take)(char *line, void *context), void *context);
/* Of the latest line, from 1. */
uint64_t input_line_number(const struct input *input);
/* Returns `code`. If that is a failure, it puts "FILE:LINE: " before the message. */
int input_error_at(const struct input *input, uint64_t line_number, int code);
/* The same for the latest line. */
int input_error(const struct input *input, int code);

/* Of the lines given out so far. */
struct digest input_digest(const struct input *input);
/* Of any text, as to combine those of several files. */
struct digest input_digest_of(const char *format, ...) G_GNUC_PRINTF(1, 2);
