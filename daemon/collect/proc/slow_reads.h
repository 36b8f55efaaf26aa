/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads files that are quick as a rule but can block, on a thread, so that no sample waits for
 * long. */
#pragma once

#include "collect/text_file.h"

struct slow_read {
	struct text_file file;
	GString *text;
	bool has_failed;
};

struct slow_reads;

/* The thread starts with the first read. */
struct slow_reads *slow_reads_new(void);
/* Waits for reads that are under way. */
void slow_reads_free(struct slow_reads *slow);

/*
 * Does each `struct slow_read` of the array. False if that takes too long: the array and its reads
 * must then be left alone while slow_reads_are_blocked().
 */
bool slow_reads_do(struct slow_reads *slow, const GPtrArray *reads);
bool slow_reads_are_blocked(struct slow_reads *slow);
