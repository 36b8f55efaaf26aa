// SPDX-License-Identifier: GPL-2.0-or-later
/* Preloaded, it puts the gauge into pgbench, which sends once for each transaction of -S. */
#include <sys/socket.h>

#include "../workloads/gauge.h"

enum {
	SENDS_PER_STEP = 4
};

/*
 * NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are reserved
 */
ssize_t send(int fd, const void *data, size_t bytes, int flags)
{
	static struct gauge *gauge;
	static uint64_t sends;

	gauge = gauge ?: gauge_map();
	if (++sends % SENDS_PER_STEP == 0)
		gauge_step(gauge, SENDS_PER_STEP);
	return sendto(fd, data, bytes, flags, NULL, 0);
}
