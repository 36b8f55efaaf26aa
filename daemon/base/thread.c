// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/thread.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

/* The first version of the kernel's struct sched_attr, which older C libraries lack. */
struct scheduling {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice_ns;
	uint64_t unused[2];
};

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

void thread_wake_promptly(void)
{
	/* On Linux, 0 names the calling thread. */
	for (int nice = PRIO_MIN; nice < 0 && getpriority(PRIO_PROCESS, 0) == 0; nice++)
		setpriority(PRIO_PROCESS, 0, nice);
	prctl(PR_SET_TIMERSLACK, 1);

	/* From Linux 6.12 on, a shorter slice lets a waking thread go first. */
	const struct scheduling scheduling = { sizeof(scheduling), SCHED_OTHER,
					       .nice = getpriority(PRIO_PROCESS, 0),
					       .slice_ns = 500 * NS_PER_US };

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

uint64_t thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * NS_PER_S + used.tv_nsec;
}

void thread_poll_until(struct pollfd *files, size_t count, uint64_t until_ns)
{
	const uint64_t now_ns = clock_ns(), wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
	const struct timespec timeout = { wait_ns / NS_PER_S, wait_ns % NS_PER_S };

	ppoll(files, count, until_ns == UINT64_MAX ? NULL : &timeout, NULL);
}
