// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <ftw.h>
#include <math.h>
#include <unistd.h>

#include "symbols/reader/server.h"

static char *scratch;

/* The ELF reader is the running program, started again. glibc passes the arguments here too. */
__attribute__((constructor)) static void serve_as_reader(int argc, char **argv)
{
	reader_serve_if_asked(argc, argv);
}

void check_ok(int result, const char *call, const char *file, int line)
{
	if (result >= 0)
		return;
	print_error("%s: %s\n", call, error_text());
	_fail(file, line);
}

void check_fails_with(int result, const char *part, const char *file, int line)
{
	if (result < 0 && strstr(error_text(), part))
		return;
	print_error("expected a failure with '%s', got %d: %s\n", part, result,
		    result < 0 ? error_text() : "");
	_fail(file, line);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
	if (fabs(actual - expected) <= tolerance)
		return;
	print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
	_fail(file, line);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
	if (!scratch) {
		scratch = g_dir_make_tmp("reclaimscope-test-XXXXXX", NULL);
		assert_non_null(scratch);
		atexit(remove_scratch);
	}

	g_autofree char *path = g_build_filename(scratch, name, NULL);

	return g_intern_string(path);
}

const char *scratch_write(const char *name, const char *text)
{
	const char *path = scratch_path(name);
	g_autofree char *folder = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
	/* GLib 2.74 leaves the end of a longer text behind. */
	assert_int_equal(truncate(path, (off_t)strlen(text)), 0);
	return path;
}

struct store *scratch_store(void)
{
	static unsigned int count;
	g_autofree char *name = g_strdup_printf("%u.db", count++);
	struct store *store = NULL;

	assert_ok(store_open(scratch_path(name), STORE_CREATE, &store));
	return store;
}

const char *sql_rows(struct store *store, const char *sql)
{
	scoped(query_end) struct query q = store_query(store, sql, "");
	g_autoptr(GString) rows = g_string_new(NULL);

	for (int row = 0; query_next(&q); row++)
		for (int i = 0; i < sqlite3_column_count(q.statement); i++) {
			const char *separator = i ? "|" : ";";

			g_string_append_printf(rows, "%s%s", i || row ? separator : "",
					       query_text(&q, i) ?: "NULL");
		}
	assert_ok(q.error);
	return g_intern_string(rows->str);
}
