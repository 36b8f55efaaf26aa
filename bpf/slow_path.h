/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

/* Two programs around a lock's slow path, which call their file's wait_begin() and wait_end(). */
#define SLOW_PATH(name, function)                                                                  \
	SEC("fentry/" function) int name##_enter(uint64_t *args)                                   \
	{                                                                                          \
		return wait_begin(args);                                                           \
	}                                                                                          \
	SEC("fexit/" function) int name##_exit(uint64_t *args)                                     \
	{                                                                                          \
		return wait_end(args);                                                             \
	}
