// SPDX-License-Identifier: GPL-2.0-or-later
/* Saving the runs of a displaced database as a new file. */
#include "store/rescue.h"

#include <fcntl.h>
#include <unistd.h>

#include "store/internal.h"

static int save_as(struct store *store, char *template)
{
	scoped(close) const int fd = g_mkstemp_full(template, O_WRONLY | O_CLOEXEC, 0640);
	struct stat original;

	if (fd < 0)
		return fail_errno("cannot make %s", template);
	if (fstat(store->fd, &original) < 0 || fchown(fd, original.st_uid, original.st_gid) < 0)
		log_warn("%s has another owner than %s had", template, store->path);
	if (store_exec(store, "VACUUM INTO ?", "s", template) == 0 && fsync(fd) == 0)
		return 0;
	unlink(template);
	return -EIO;
}

/* Another program may have written to the original through a log of its own. */
static int check_saved(const char *path)
{
	scoped(store_free) struct store *saved = NULL;

	TRY(store_open(path, STORE_READ, &saved));

	scoped(query_end) struct query q = store_query(saved, "PRAGMA integrity_check(1)", "");

	if (query_next(&q) && !streq(query_text(&q, 0), "ok"))
		return fail(-EBADMSG, "what is left of them, in %s, is damaged", path);
	return q.error;
}

int store_rescue(struct store *store, char **path)
{
	g_autofree char *name =
		g_strconcat(store->moved_to ?: store->path, ".rescued-XXXXXX", NULL);

	if (!g_strcmp0(store->displacement, WAS_OVERWRITTEN))
		return fail(-ESTALE, "a part of them was in that file");
	if (save_as(store, name) < 0) {
		g_autofree char *base = g_path_get_basename(store->path);

		g_free(name);
		name = g_strconcat("/var/tmp/", base, ".rescued-XXXXXX", NULL);
		TRY(save_as(store, name));
	}
	TRY(check_saved(name));
	*path = g_steal_pointer(&name);
	return 0;
}
