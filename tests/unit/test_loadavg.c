// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a thread has a CPU that nobody else wants. */
#include "source_rig.h"

#include <sched.h>

#include "collect/proc/loadavg.h"

/* For a thread that may run on one CPU. `loadavg` is NULL for no such file. */
static bool exists_with(const char *loadavg)
{
	cpu_set_t one = {};

	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	if (loadavg)
		rig_write("proc/loadavg", loadavg);

	struct loadavg *spare = loadavg_new(&rig.options);
	const bool exists = loadavg_has_spare_cpu(spare);

	loadavg_free(spare);
	return exists;
}

static void only_the_cpus_that_the_thread_may_run_on_count(void **state G_GNUC_UNUSED)
{
	assert_true(exists_with("7.20 3.18 2.12 1/80 11206\n"));
	assert_false(exists_with("0.20 0.18 0.12 2/80 1\n"));
}

static void there_is_none_if_the_kernel_does_not_say(void **state G_GNUC_UNUSED)
{
	assert_false(exists_with(NULL));
	assert_false(exists_with("0.20 0.18 0.12\n"));
	assert_false(exists_with("0.00 0.00 0.00 0/0 0\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(only_the_cpus_that_the_thread_may_run_on_count),
		RIG_TEST(there_is_none_if_the_kernel_does_not_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
