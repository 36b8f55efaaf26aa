// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, const char *name, size_t stack_bytes, void *(*run)(void *),
		 void *argument)
{
	pthread_attr_t attributes;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	if (stack_bytes)
		pthread_attr_setstacksize(&attributes, stack_bytes);

	const int error = pthread_create(thread, &attributes, run, argument);

	pthread_attr_destroy(&attributes);
	if (error) {
		*thread = 0;
		return fail(-error, "cannot start a thread: %s", g_strerror(error));
	}
	if (name)
		pthread_setname_np(*thread, name);
	return 0;
}
