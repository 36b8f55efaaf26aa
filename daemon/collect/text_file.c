// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/text_file.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	READ_BYTES = 16 * 1024,
	/*
	 * The kernel returns whole records, up to a page at a time. A read of less than half a
	 * page is thus taken as the last, which saves a system call for each small file.
	 */
	LAST_READ_BYTES = 2048,
	FILE_MAX_BYTES = 16 * 1024 * 1024,
};

struct text_file text_file_at(const char *directory, const char *name, bool keep_open)
{
	return (struct text_file){ g_build_filename(*directory ? directory : "/", name, NULL), -1,
				   keep_open };
}

static void close_file(struct text_file *file)
{
	close_cleanup(&file->fd);
	file->fd = -1;
}

void text_file_clear(void *data)
{
	struct text_file *file = data;

	if (file->path)
		close_file(file);
	g_clear_pointer(&file->path, g_free);
}
#define text_file_clear_cleanup text_file_clear

static bool read_whole(int fd, GString *buffer)
{
	for (size_t length = 0; length < FILE_MAX_BYTES;) {
		g_string_set_size(buffer, length + READ_BYTES);

		ssize_t bytes = pread(fd, buffer->str + length, READ_BYTES, length);

		/* Many files of debugfs can't seek, and so must be opened for each read. */
		if (bytes < 0 && errno == ESPIPE)
			bytes = read(fd, buffer->str + length, READ_BYTES);
		if (bytes < 0 && errno == EINTR)
			continue;
		if (bytes < 0)
			return false;
		length += bytes;
		if (bytes < LAST_READ_BYTES) {
			g_string_truncate(buffer, length);
			return true;
		}
	}
	errno = EFBIG;
	return false;
}

const char *text_file_read(struct text_file *file, GString *buffer)
{
	if (file->fd < 0)
		file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0)
		return NULL;

	const bool good = read_whole(file->fd, buffer);

	if (!good || !file->keep_open)
		close_file(file);
	return good ? buffer->str : NULL;
}

struct followed_file {
	struct text_file file;
	GString *buffer;
	text_file_reader *read;
	void *state;
};

static void read_followed(void *data)
{
	struct followed_file *followed = data;

	followed->read(followed->state, text_file_read(&followed->file, followed->buffer));
}

void text_file_follow(struct collector *collector, const char *directory, const char *name,
		      text_file_reader *read, void *state)
{
	struct followed_file *followed = COLLECTOR_NEW(collector, struct followed_file);

	*followed = (struct followed_file){ text_file_at(directory, name, true), collector->buffer,
					    read, state };
	collector_own(collector, &followed->file, text_file_clear);
	collector_add_step(collector, read_followed, followed);
}

const char *text_file_read_once(struct collector *collector, const char *path)
{
	scoped(text_file_clear) struct text_file file =
		text_file_at(collector->options.root, path, false);

	return text_file_read(&file, collector->buffer);
}

bool text_file_probe(struct collector *collector, const char *probe, const char *path,
		     const char *hint)
{
	if (collector_switched_off(collector, probe))
		return false;

	g_autofree char *reason = NULL;

	if (!text_file_read_once(collector, path))
		reason = g_strdup_printf("cannot read %s: %s%s%s", path, g_strerror(errno),
					 hint ? "; " : "", hint ? hint : "");

	const struct probe_status status = { probe, reason ? PROBE_UNAVAILABLE : PROBE_ON,
					     reason ? NULL : "procfs", reason };

	collector_report(collector, &status);
	return !reason;
}
