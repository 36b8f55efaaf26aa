// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linked into the static program alone. To look up a user or a group, or to convert text, glibc
 * loads shared modules, and those of a machine with another glibc can crash a static program. The
 * linker sends each call of NAME, from our code or a library's, to __wrap_NAME here.
 */
#include <grp.h>
#include <iconv.h>
#include <pwd.h>
#include <search.h>

#include "base/base.h"

/* Only the linker refers to these functions. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Finds the groups of /etc/group, where systemd-sysusers and groupadd put them. */
struct group *__wrap_getgrnam(const char *name)
{
	scoped(fclose) FILE *file = fopen("/etc/group", "re");

	for (struct group *group; file && (group = fgetgrent(file));)
		if (streq(group->gr_name, name))
			return group;
	return NULL;
}

/* No user is found. GLib and glob() look one up only for a home folder, which we never ask for. */
struct passwd *__wrap_getpwuid(uid_t uid)
{
	return NULL;
}

int __wrap_getpwuid_r(uid_t uid, struct passwd *user, char *buffer, size_t bytes,
		      struct passwd **found)
{
	*found = NULL;
	return 0;
}

int __wrap_getpwnam_r(const char *name, struct passwd *user, char *buffer, size_t bytes,
		      struct passwd **found)
{
	*found = NULL;
	return 0;
}

/* For SQLite's extensions, which we never load. */
void *__wrap_dlopen(const char *path, int flags)
{
	return NULL;
}

/*
 * The program stays in the C locale, so g_strerror() has nothing to convert, whatever $CHARSET is.
 */
gboolean __wrap_g_get_console_charset(const char **charset)
{
	if (charset)
		*charset = "UTF-8";
	return true;
}

iconv_t __wrap_iconv_open(const char *to, const char *from)
{
	errno = EINVAL;
	return (iconv_t)-1;
}

/*
 * The libelf.a and libdw.a of elfutils 0.192, as in Debian 13, call these and lack them. They are
 * the C library's search trees with a lock, which we do without: no two threads share a file.
 */
struct locked_tree {
	void *root;
};

#define IF_MISSING __attribute__((weak))

IF_MISSING void *eu_tsearch(const void *key, struct locked_tree *tree, comparison_fn_t compare)
{
	return tsearch(key, &tree->root, compare);
}

IF_MISSING void *eu_tfind(const void *key, struct locked_tree *tree, comparison_fn_t compare)
{
	return tfind(key, &tree->root, compare);
}

IF_MISSING void *eu_tdelete(const void *key, struct locked_tree *tree, comparison_fn_t compare)
{
	return tdelete(key, &tree->root, compare);
}

IF_MISSING void eu_tdestroy(struct locked_tree *tree, void (*release)(void *))
{
	tdestroy(g_steal_pointer(&tree->root), release);
}

IF_MISSING void eu_search_tree_init(struct locked_tree *tree)
{
	tree->root = NULL;
}

IF_MISSING void eu_search_tree_fini(struct locked_tree *tree, void (*release)(void *))
{
	eu_tdestroy(tree, release);
}
