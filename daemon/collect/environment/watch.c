// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that --watch names, as a part of a run's environment. */
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "collect/environment/environment.h"

struct watch {
	const char *path;
	GPtrArray *pairs;
	unsigned int files;
	uint64_t bytes;
	size_t text_bytes;
};

DEFINE_CLEANUP(FTS *, fts_close);

static void add(struct watch *watch, const char *prefix, const char *path, const char *value)
{
	g_autofree char *key =
		g_strconcat(prefix, g_str_has_prefix(path, "./") ? path + 2 : path, NULL);

	pairs_set(watch->pairs, key, value);
}

static int check_bytes(const struct watch *watch, uint64_t coming)
{
	if (watch->bytes + coming <= WATCH_BYTES_MAX)
		return 0;
	return fail(-EFBIG,
		    "%s holds more than %d MiB; watch the scripts and settings, not the data",
		    watch->path, WATCH_BYTES_MAX >> 20);
}

static int add_file(struct watch *watch, const char *path)
{
	scoped(close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autoptr(GString) text = g_string_new(NULL);
	char buffer[16384];
	ssize_t bytes;

	if (fd < 0)
		return fail_errno("can't watch %s", path);
	while ((bytes = read(fd, buffer, sizeof(buffer))) > 0) {
		TRY(check_bytes(watch, bytes));
		watch->bytes += bytes;
		g_checksum_update(sum, (const unsigned char *)buffer, bytes);
		if (text->len <= WATCH_TEXT_BYTES_MAX)
			g_string_append_len(text, buffer, bytes);
	}
	if (bytes < 0)
		return fail_errno("can't watch %s", path);
	add(watch, ENVIRONMENT_WATCH_HASH, path, g_checksum_get_string(sum));
	if (text->len <= WATCH_TEXT_BYTES_MAX &&
	    watch->text_bytes + text->len <= WATCH_ALL_TEXT_BYTES_MAX &&
	    g_utf8_validate_len(text->str, text->len, NULL)) {
		watch->text_bytes += text->len;
		add(watch, ENVIRONMENT_WATCH_TEXT, path, text->str);
	}
	return 0;
}

/*
 * .git and databases change with every run. A database is known by its name and never opened,
 * since closing one that this process has open would drop SQLite's locks on it.
 */
static bool is_passed_over(const FTSENT *entry)
{
	return entry->fts_level > FTS_ROOTLEVEL &&
	       g_regex_match_simple("^\\.git$|\\.db(-wal|-shm|-journal|-lock|\\.lock)?$",
				    entry->fts_name, G_REGEX_RAW, 0);
}

static int add_entry(struct watch *watch, const FTSENT *entry)
{
	struct stat status;

	if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
		return fail(-entry->fts_errno, "can't watch %s: %s", entry->fts_path,
			    strerror(entry->fts_errno));
	if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
		return 0;
	if (++watch->files > WATCH_FILES_MAX)
		return fail(-EFBIG, "%s holds more than %d files; watch a smaller folder",
			    watch->path, WATCH_FILES_MAX);
	/* A link to a file stands for the file. Links to folders are not followed. */
	if (stat(entry->fts_path, &status) == 0 && S_ISREG(status.st_mode)) {
		TRY(check_bytes(watch, status.st_size));
		return add_file(watch, entry->fts_path);
	}

	g_autofree char *target = g_file_read_link(entry->fts_path, NULL);
	g_autofree char *link = g_strconcat("link to ", target, NULL);

	if (target)
		add(watch, ENVIRONMENT_WATCH_HASH, entry->fts_path, link);
	return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

int environment_watch(const char *path, GPtrArray *pairs)
{
	g_autofree char *top = g_strdup(path);
	struct watch watch = { .path = path, .pairs = pairs };
	struct stat status;

	if (stat(path, &status) < 0)
		return fail_errno("can't watch %s", path);
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return fail(-EINVAL, "can't watch %s: it is neither a file nor a folder", path);
	for (size_t length = strlen(top); length > 1 && top[length - 1] == '/'; length--)
		top[length - 1] = '\0';

	scoped(fts_close) FTS *tree = fts_open((char *[]){ top, NULL },
					       FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	if (!tree)
		return fail_errno("can't watch %s", path);
	add(&watch, ENVIRONMENT_WATCH, top, S_ISDIR(status.st_mode) ? "folder" : "file");
	for (FTSENT *entry; (entry = fts_read(tree));)
		if (is_passed_over(entry))
			fts_set(tree, entry, FTS_SKIP);
		else
			TRY(add_entry(&watch, entry));
	return 0;
}
