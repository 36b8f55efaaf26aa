/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads all of the user's sources for the samples that the recorder announces, and makes `readings`
 * requests of that. A source that fails or is late is left out, and gets one warning.
 */
#pragma once

#include "runner/readings/spec.h"

struct readers;

/* Starts a worker for each `struct reading_spec`. For a process with one thread. */
int readers_start(const GArray *specs, struct readers **readers);
/* Accepts NULL. */
void readers_free(struct readers *readers);
DEFINE_CLEANUP(struct readers *, readers_free);

/* Reads for the first sample of a hold, which is about to be asked for. A new request. */
char *readers_open_hold(struct readers *readers);
/* Notes a sample that the recorder has announced. */
void readers_ask(struct readers *readers, uint64_t sample);
/* Whether a sample still lacks its request. */
bool readers_are_busy(const struct readers *readers);

/* A descriptor that polls readable while readers_advance() has work. */
int readers_fd(const struct readers *readers);
/* Never blocks. Returns a new request once one is complete, and else NULL. */
char *readers_advance(struct readers *readers);
/* The same, but waits for the request, for a second at most. They must be busy. */
char *readers_await(struct readers *readers);
