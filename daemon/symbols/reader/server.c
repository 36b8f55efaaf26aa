// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/reader/server.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sandbox.h"
#include "symbols/reader/debugdata.h"
#include "symbols/reader/eh_frame.h"
#include "symbols/reader/messages.h"

#define MEMORY_BYTES ((size_t)1 << 30)

enum {
	SOCKET = STDIN_FILENO,
	/* Before Linux 5.9 descriptors are closed one by one. Our own close at exec. */
	INHERITED_MOST = 1024,
};

/* False once the other end has gone. */
static bool receive(struct reader_request *request, int files[REQUEST_MOST_FILES])
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(REQUEST_MOST_FILES * sizeof(int))];
	} control = {};
	struct msghdr message = { .msg_iov = &(struct iovec){ request, sizeof(*request) },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };

	if (recvmsg(SOCKET, &message, 0) != sizeof(*request))
		return false;
	if (CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
		memcpy(files, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return true;
}

static int start(void)
{
	prctl(PR_SET_NAME, READER_COMM);
	if (syscall(SYS_close_range, SOCKET + 1, ~0U, 0) < 0)
		for (int fd = SOCKET + 1; fd < INHERITED_MOST; fd++)
			close(fd);
	return sandbox_enter(MEMORY_BYTES);
}

static int64_t answer(GHashTable *tables, const struct reader_request *request, const int *files,
		      struct unwind_row *row)
{
	void *key = GUINT_TO_POINTER(request->table);
	struct eh_frame *table = g_hash_table_lookup(tables, key);

	switch (request->kind) {
	case REQUEST_START:
		return start();
	case REQUEST_OPEN:
		table = eh_frame_read(files[0]);
		if (table)
			g_hash_table_insert(tables, key, table);
		return table ? (int64_t)eh_frame_bytes(table) : -ENOENT;
	case REQUEST_ROW:
		if (table)
			eh_frame_row(table, request->address, row);
		return table ? 0 : -ENOENT;
	case REQUEST_CLOSE:
		return g_hash_table_remove(tables, key);
	case REQUEST_UNPACK:
		return debugdata_unpack(files[0], files[1]) ? 0 : -ENOENT;
	default:
		return -EINVAL;
	}
}

void reader_serve_if_asked(int argc, char **argv)
{
	if (argc != 2 || !streq(argv[1], READER_ARGUMENT))
		return;

	GHashTable *tables = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)eh_frame_free);

	for (;;) {
		int files[REQUEST_MOST_FILES] = { -1, -1 };
		struct reader_request request;
		struct reader_reply reply = {};

		if (!receive(&request, files))
			_exit(EXIT_SUCCESS);
		reply.result = answer(tables, &request, files, &reply.row);
		for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
			close_cleanup(&files[i]);
		if (write(SOCKET, &reply, sizeof(reply)) < 0)
			_exit(EXIT_FAILURE);
	}
}
