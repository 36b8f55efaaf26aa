// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

static struct store *store;
static char *store_file;

void fuzz_check(int result)
{
	if (result >= 0)
		return;
	printf("%s\n", error_text());
	fflush(stdout);
	abort();
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd;

	if (!*path) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, size) < 0)
		fuzz_check(fail_errno("cannot write the input"));
	return path;
}

static void remove_store(void)
{
	store_free(store);
	unlink(store_file);
}

struct store *fuzz_store(void)
{
	if (store)
		return store;
	close(g_file_open_tmp("fuzz-XXXXXX.db", &store_file, NULL));
	fuzz_check(store_open(store_file, STORE_CREATE, &store));
	atexit(remove_store);
	return store;
}
