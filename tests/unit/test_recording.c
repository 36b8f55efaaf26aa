// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "base/units.h"
#include "record/recording.h"

enum {
	WARM_UP_SAMPLES = 50,
	COUNTED_SAMPLES = 50,
};

/* AddressSanitizer's, which is how the tests are usually built. */
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
					      void (*on_free)(const volatile void *))
	__attribute__((weak));

static _Thread_local unsigned int allocations;

static void count_malloc(const volatile void *memory G_GNUC_UNUSED, size_t bytes G_GNUC_UNUSED)
{
	allocations++;
}

static void ignore_free(const volatile void *memory G_GNUC_UNUSED)
{
}

/* Returns how often this thread allocated. The commit gives the tick back for the next sample. */
static unsigned int sample_and_commit(struct recording *recording)
{
	while (clock_ns() < recording_due_ns(recording))
		g_usleep(1000);

	const unsigned int before = allocations;

	recording_advance(recording);

	const unsigned int used = allocations - before;

	db_writer_push(recording->writer, job_new((struct job){ JOB_COMMIT }));
	db_writer_await_attempt(recording->writer);
	return used;
}

static void sampling_does_not_allocate_once_it_is_warm(void **state G_GNUC_UNUSED)
{
	struct record_options options = RECORD_DEFAULTS;
	scoped(recording_free) struct recording *recording = NULL;
	unsigned int allocating = 0;

	if (!__sanitizer_install_malloc_and_free_hooks) {
		print_message("# allocations are counted by AddressSanitizer\n");
		skip();
		return;
	}
	options.db = scratch_path("warm.db");
	options.collect.interval_ns = INTERVAL_LEAST_NS;
	options.profile_hz = 0;
	__sanitizer_install_malloc_and_free_hooks(count_malloc, ignore_free);
	assert_ok(recording_open(&options, &recording));
	assert_true(allocations > 0);
	for (int i = 0; i < WARM_UP_SAMPLES; i++)
		sample_and_commit(recording);
	for (int i = 0; i < COUNTED_SAMPLES; i++)
		allocating += sample_and_commit(recording) > 0;
	/*
	 * This is a live machine, on which a cgroup or a histogram bucket may appear at any time.
	 */
	assert_in_range(allocating, 0, COUNTED_SAMPLES / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sampling_does_not_allocate_once_it_is_warm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
