// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/prometheus/textfile.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"

struct textfile {
	char *path;
	pthread_t thread; /* 0 if it could not be started */
	GMutex mutex;	  /* guards the rest, and is never held during I/O */
	GCond changed;
	GString *waiting;
	bool posted;
	bool closing;
};

/* A reader sees the old text or the new. There is no fsync: the file is worthless after a crash. */
static int replace(const char *path, const GString *text)
{
	g_autofree char *temporary = g_strconcat(path, ".XXXXXX", NULL);
	scoped(close) const int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return fail_errno("cannot write %s", path);
	if (fchmod(fd, 0644) == 0 && dprintf(fd, "%s", text->str) >= 0 &&
	    rename(temporary, path) == 0)
		return 0;

	const int error = fail_errno("cannot write %s", path);

	unlink(temporary);
	return error;
}

static void swap_texts(GString **a, GString **b)
{
	GString *first = *a;

	*a = *b;
	*b = first;
}

/* False once there will be no more. */
static bool take(struct textfile *textfile, GString **text)
{
	scoped_lock(&textfile->mutex);

	while (!textfile->posted && !textfile->closing)
		g_cond_wait(&textfile->changed, &textfile->mutex);
	if (!textfile->posted)
		return false;
	swap_texts(&textfile->waiting, text);
	textfile->posted = false;
	return true;
}

static void *write_posts(void *context)
{
	struct textfile *textfile = context;
	g_autoptr(GString) text = g_string_new(NULL);

	for (bool failing = false; take(textfile, &text);) {
		const bool failed = replace(textfile->path, text) < 0;

		if (failed && !failing)
			log_warn("%s; recording goes on", error_text());
		failing = failed;
	}
	return NULL;
}

/* A slip of the hand must not cost a database, or a device node. */
static int check_replaceable(const char *path)
{
	struct stat status;
	char first = '#';

	if (lstat(path, &status) < 0)
		return 0;

	scoped(close) const int fd =
		S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0 || read(fd, &first, 1) < 0 || first != '#')
		return fail(-EEXIST, "%s exists and is no file of metrics; name another", path);
	return 0;
}

int textfile_open(const char *path, const GString *text, struct textfile **textfile)
{
	TRY(check_replaceable(path));
	TRY(replace(path, text));
	*textfile = NEW(struct textfile, 1);
	(*textfile)->path = g_strdup(path);
	(*textfile)->waiting = g_string_new(NULL);
	return thread_start(&(*textfile)->thread, "textfile", 0, write_posts, *textfile);
}

void textfile_post(struct textfile *textfile, GString **text)
{
	scoped_lock(&textfile->mutex);

	swap_texts(&textfile->waiting, text);
	textfile->posted = true;
	g_cond_signal(&textfile->changed);
}

void textfile_free(struct textfile *textfile)
{
	if (!textfile)
		return;
	g_mutex_lock(&textfile->mutex);
	textfile->closing = true;
	g_cond_signal(&textfile->changed);
	g_mutex_unlock(&textfile->mutex);
	if (textfile->thread)
		pthread_join(textfile->thread, NULL);
	g_string_free(textfile->waiting, true);
	g_free(textfile->path);
	g_free(textfile);
}
