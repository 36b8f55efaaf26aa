// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_search.h"

#include <fts.h>
#include <unistd.h>

#include "base/lists.h"
#include "symbols/rooted_file.h"

/* elfutils' own client, which has the cache, the proxies and the certificates that users set up. */
#define DEBUGINFOD_CLIENT "debuginfod-find"

struct debug_search {
	GHashTable *paths; /* arrays of them, by build id */
	bool lacks_client;
};

struct debug_search *debug_search_new(void)
{
	struct debug_search *search = NEW(struct debug_search, 1);

	search->paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)g_ptr_array_unref);
	return search;
}

void debug_search_free(struct debug_search *search)
{
	g_hash_table_unref(search->paths);
	g_free(search);
}

/* False if it is no ELF file with a build id. */
static bool add_file(struct debug_search *search, const char *path)
{
	scoped(close) int fd = rooted_file_open_link(path);
	g_autofree char *build_id = fd < 0 ? NULL : elf_file_build_id(fd);
	GPtrArray *paths;

	if (!build_id || !*build_id)
		return false;
	paths = g_hash_table_lookup(search->paths, build_id);
	if (!paths)
		g_hash_table_insert(search->paths, g_steal_pointer(&build_id),
				    paths = strings_new());
	g_ptr_array_add(paths, g_strdup(path));
	return true;
}

int debug_search_add(struct debug_search *search, const char *path)
{
	FTS *walk = access(path, R_OK) < 0
			    ? NULL
			    : fts_open((char *[]){ (char *)path, NULL },
				       FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	bool has_any = false;

	if (!walk)
		return fail_errno("cannot read %s", path);
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			has_any |= add_file(search, entry->fts_path);
	fts_close(walk);
	return has_any;
}

/* Returns whether the search is over. */
static bool try_file(const char *path, const char *build_id, const char *source,
		     struct found_symbols *found)
{
	scoped(close) int fd = path ? rooted_file_open_link(path) : -1, root = rooted_file_root(0);
	scoped(elf_file_free) struct elf_file *elf = fd < 0 ? NULL : elf_file_read(fd);
	g_autofree char *absolute = elf ? g_canonicalize_filename(path, NULL) : NULL;

	if (!elf || !streq(elf->build_id, build_id))
		return false;
	elf_file_find_debug(elf, root, absolute);
	if (elf->stripped || !elf->functions->len)
		return false;
	*found = (struct found_symbols){ g_steal_pointer(&elf), text_intern(source ?: path) };
	return true;
}

/* A new string: where the client has put the file. NULL if no server has it. */
static char *download(struct debug_search *search, const char *build_id)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	char *words[] = { DEBUGINFOD_CLIENT, "debuginfo", (char *)build_id, NULL };
	g_autofree char *path = NULL, *complaint = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (!servers || !servers[strspn(servers, " ")] || search->lacks_client)
		return NULL;
	search->lacks_client = !g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
					     &path, &complaint, &status, &error);
	if (search->lacks_client) {
		log_warn("DEBUGINFOD_URLS is set, but " DEBUGINFOD_CLIENT " can't be run; install "
			 "debuginfod (on Fedora, elfutils-debuginfod-client)");
		return NULL;
	}
	if (status && !strstr(complaint, g_strerror(ENOENT)))
		log_warn("debuginfod, for build %s: %s", build_id, g_strchomp(complaint));
	return status ? NULL : g_strchomp(g_steal_pointer(&path));
}

static bool is_build_id(const char *text)
{
	const size_t length = strspn(text, "0123456789abcdef");

	return !text[length] && length > 2 && length <= (size_t)2 * BUILD_ID_MAX_BYTES;
}

struct found_symbols debug_search_find(struct debug_search *search, const char *build_id)
{
	const GPtrArray *added = g_hash_table_lookup(search->paths, build_id);
	struct found_symbols found = {};

	if (!is_build_id(build_id))
		return found;
	for_each(const char *, path, added)
		if (try_file(path, build_id, NULL, &found))
			return found;

	g_autofree char *packaged = elf_debug_path(build_id);

	if (try_file(packaged, build_id, NULL, &found))
		return found;

	g_autofree char *downloaded = download(search, build_id);

	try_file(downloaded, build_id, "debuginfod", &found);
	return found;
}
