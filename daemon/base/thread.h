/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The program's threads. Signals are left to the main one. */
#pragma once

#include <poll.h>
#include <pthread.h>

#include "base/base.h"

/*
 * Starts a thread that has every signal blocked. With a NULL name it keeps the program's, and with
 * 0 bytes it has the default stack. On failure, *thread is 0.
 */
int thread_start(pthread_t *thread, const char *name, size_t stack_bytes, void *(*run)(void *),
		 void *argument);

/*
 * Asks that the calling thread wake on time even on a busy CPU, as far as its privileges allow.
 * For one whose CPU time is bounded by other means. A priority that the user has set is kept.
 */
void thread_wake_promptly(void);

/* The calling thread's CPU time. */
uint64_t thread_cpu_ns(void);
/* poll() up to a time by clock_ns(), or with UINT64_MAX for ever. */
void thread_poll_until(struct pollfd *files, size_t count, uint64_t until_ns);
