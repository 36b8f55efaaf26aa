/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file of /proc, sysfs or cgroupfs that is read whole at every sample. */
#pragma once

#include "collect/source.h"

struct text_file {
	char *path;
	int fd;		/* negative while it is closed */
	bool keep_open; /* else each read opens and closes it, which takes no lasting descriptor */
};

/* DIRECTORY/NAME, to be opened by the first read. */
struct text_file text_file_at(const char *directory, const char *name, bool keep_open);
/* Takes a `struct text_file`, which may be zeroed. */
void text_file_clear(void *data);

/* The file's text, held in `buffer`; or NULL with errno set, and the next read opens it anew. */
const char *text_file_read(struct text_file *file, GString *buffer);

/* Gets the text of a file, or NULL after a failed read. */
typedef void text_file_reader(void *state, const char *text);

/* Adds a step that reads DIRECTORY/NAME, and passes its text to `read`. */
void text_file_follow(struct collector *collector, const char *directory, const char *name,
		      text_file_reader *read, void *state);
/* One read of `path` below the options' root, into the collector's buffer. */
const char *text_file_read_once(struct collector *collector, const char *path);
/*
 * For the open() of a source that reads such a path. Returns whether the probe is switched on and
 * the file can be read, and reports it either way. `hint` says what provides the file, or is NULL.
 */
bool text_file_probe(struct collector *collector, const char *probe, const char *path,
		     const char *hint);
