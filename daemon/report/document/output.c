// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/document/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/scratch.h"
#include "store/store.h"

static const struct {
	const char *format;
	const char *suffixes;
} named_formats[] = {
	{ "csv", "csv" },
	{ "json", "json" },
	{ "markdown", "md" },
	{ "folded", "folded" },
	{ "pprof", "pprof pb" },
	{ "svg", "svg" },
	{ "openmetrics", "om" },
	{ "db", "db sqlite sqlite3" },
	{ "html", "html htm" },
	{ "text", "txt" },
	{ "PDF", "pdf" },
	{ "PostScript", "ps eps" },
	{ "a bitmap", "png jpg jpeg gif webp bmp tif tiff" },
	{ "an office document", "doc docx odt rtf ppt pptx odp xls xlsx ods" },
	{ "an archive", "zip tar tgz 7z" },
	{ "a compression other than gzip", "xz zst bz2 lz4" },
	{ "TSV", "tsv" },
	{ "XML", "xml" },
	{ "YAML", "yaml yml" },
	{ "JSON Lines", "jsonl ndjson" },
	{ "LaTeX", "tex" },
	{ "a data frame", "parquet feather arrow rds h5" },
};

const char *output_format_of(const char *path)
{
	g_autofree char *name = g_ascii_strdown(path ?: "", -1);

	if (g_str_has_suffix(name, ".gz"))
		name[strlen(name) - strlen(".gz")] = '\0';

	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < G_N_ELEMENTS(named_formats); i++) {
		g_auto(GStrv) suffixes = g_strsplit(named_formats[i].suffixes, " ", -1);

		if (g_strv_contains((const char *const *)suffixes, dot + 1))
			return named_formats[i].format;
	}
	return NULL;
}

int output_check_name(const char *path, const char *written, const char *remedy)
{
	const char *named = output_format_of(path);

	/* Any of our formats but the binary ones is text. */
	if (!named || streq(named, written) || streq(named, "text"))
		return 0;
	return fail(-EUSAGE, "the name %s stands for %s, but the file would hold %s; %s", path,
		    named, written, remedy);
}

static ssize_t write_compressed(void *file, const char *data, size_t bytes)
{
	return (ssize_t)gzfwrite(data, 1, bytes, file);
}

static int close_compressed(void *file)
{
	return gzclose(file) == Z_OK ? 0 : EOF;
}

static FILE *open_compressed(int fd)
{
	static const cookie_io_functions_t functions = {
		.write = write_compressed,
		.close = close_compressed,
	};
	gzFile file = gzdopen(fd, "wb4");

	return file ? fopencookie(file, "w", functions) : NULL;
}

static bool is_database(const char *path)
{
	static const char magic[] = SQLITE_MAGIC;
	char start[sizeof(magic)];
	/* Left open: closing any descriptor of a database drops this process's locks on it. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	if (read(fd, start, sizeof(start)) == sizeof(start) && !memcmp(start, magic, sizeof(magic)))
		return true;
	close(fd);
	return false;
}

/* Returns a descriptor. Devices, pipes and links are written in place. */
static int open_destination(struct output *output)
{
	const char *path = output->path;
	struct stat status;
	int fd;

	if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && is_database(path))
		return fail(-EEXIST, "%s is a database, so it is not replaced; name another file",
			    path);

	const bool exists = lstat(path, &status) == 0;

	if (exists && !S_ISREG(status.st_mode)) {
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	} else {
		output->temporary = g_strconcat(path, ".XXXXXX", NULL);
		fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC,
				    exists ? (int)status.st_mode & 0777 : 0666);
		if (fd >= 0)
			scratch_guard(output->temporary);
	}
	return fd < 0 ? fail_errno("cannot write %s", path) : fd;
}

int output_open(const char *path, struct output *output)
{
	*output = (struct output){ .file = stdout };
	if (!path || streq(path, "-"))
		return 0;
	*output = (struct output){ .path = g_strdup(path) };

	const int fd = open_destination(output);

	if (fd < 0) {
		g_clear_pointer(&output->temporary, g_free);
		return fd;
	}
	output->file = g_str_has_suffix(path, ".gz") ? open_compressed(fd) : fdopen(fd, "w");
	return output->file ? 0 : fail_errno("cannot write %s", path);
}

int output_finish(struct output *output)
{
	FILE *file = g_steal_pointer(&output->file);
	bool failed = fflush(file) || ferror(file);

	if (file != stdout)
		failed |= fclose(file) != 0;
	if (failed || (output->temporary && rename(output->temporary, output->path)))
		return fail_errno("cannot write %s", output->path ?: "the output");
	scratch_let_go(output->temporary);
	g_clear_pointer(&output->temporary, g_free);
	return 0;
}

void output_abandon(struct output *output)
{
	if (output->file && output->file != stdout)
		fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	scratch_let_go(output->temporary);
	g_free(output->temporary);
	g_free(output->path);
	*output = (struct output){};
}
