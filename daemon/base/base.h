/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file needs: GLib's containers, cleanup attributes, errors and logging. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* `DEFINE_CLEANUP(struct store *, store_free);` allows `scoped(store_free) struct store *s`. */
#define scoped(function) __attribute__((cleanup(function##_cleanup), unused))
#define DEFINE_CLEANUP(type, function)                                                             \
	__attribute__((unused)) static inline void function##_cleanup(__typeof__(type) *object)    \
	{                                                                                          \
		if (*object)                                                                       \
			function(*object);                                                         \
	}                                                                                          \
	struct needs_a_semicolon

/* `scoped(close) int fd` closes a descriptor unless it is negative, and keeps errno. */
void close_cleanup(const int *fd);
DEFINE_CLEANUP(FILE *, fclose);
/* Returns a descriptor and leaves -1 in its place. GLib has this only from 2.70 on. */
#define g_steal_fd(fd) __atomic_exchange_n(fd, -1, __ATOMIC_RELAXED)

/* Holds a GMutex until the end of the block. */
#define scoped_lock(mutex) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(mutex)

static inline void *first_pointer_slot(const GPtrArray *array)
{
	return array ? array->pdata : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared */
/* Visits the pointers of a GPtrArray, which may be NULL: `for_each(struct run *, run, runs)`. */
#define for_each(type, item, array)                                                                \
	for (__typeof__(type) item, *item##_next = first_pointer_slot(array);                      \
	     item##_next && item##_next < (__typeof__(type) *)(array)->pdata + (array)->len &&     \
	     ((item) = *item##_next, true);                                                        \
	     item##_next++)

/* Visits the elements of a GArray by pointer: `for_each_value(struct slice, slice, slices)`. */
#define for_each_value(type, item, array)                                                          \
	for (__typeof__(type) *item = (void *)(array)->data;                                       \
	     (item) && (item) < (__typeof__(type) *)(void *)(array)->data + (array)->len;          \
	     (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/*
 * A function that fails returns a negative errno, and leaves a message for this thread that names
 * the cause and the way out: `return fail(-ENOENT, "no run is named '%s'", name)`.
 */
#define fail(code, ...) (error_set(__VA_ARGS__), (code))
/* The same for a failed system call: returns -errno, and appends its text. */
#define fail_errno(...) error_negative(error_set_errno(__VA_ARGS__))
/* Puts "CONTEXT: " before the message that a callee left. */
#define fail_within(code, ...) (error_prefix(__VA_ARGS__), (code))
/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
	do {                                                                                       \
		const int try_result = (call);                                                     \
		if (try_result < 0)                                                                \
			return try_result;                                                         \
	} while (0)

/* The code for a wrong command line, which makes the program exit with 2. */
#define EUSAGE EBADRQC
#define EXIT_USAGE 2

void error_set(const char *format, ...) G_GNUC_PRINTF(1, 2);
int error_set_errno(const char *format, ...) G_GNUC_PRINTF(1, 2);
void error_prefix(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* This thread's latest message; valid until its next failure. */
const char *error_text(void);

static inline int error_negative(int number)
{
	const int code = -number;

	return code < 0 ? code : -EIO;
}

/* One message on stderr, from any thread. Control characters other than newline are escaped. */
void log_info(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Logs this thread's latest message, and returns the exit status for the failure's code. */
int log_failure(int code);

/* In a function that takes `const char *format, ...`: a new string, as printf() would print it. */
#define FORMAT_ARGUMENTS(format)                                                                   \
	({                                                                                         \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		char *formatted = g_strdup_vprintf(format, args);                                  \
		va_end(args);                                                                      \
		formatted;                                                                         \
	})

/* Zeroed memory that g_free() releases; like GLib, it aborts when there is none. */
void *zalloc(size_t count, size_t size);
#define NEW(type, count) ((type *)zalloc((count), sizeof(type)))
