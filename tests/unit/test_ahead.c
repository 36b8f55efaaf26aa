// SPDX-License-Identifier: GPL-2.0-or-later
/* Results that are made ahead on several threads, and queries from those. */
#include "support.h"

#include "base/ahead.h"

enum {
	COUNT = 200,
	THREADS = 4,
	FAILING = 7
};

static int made, cleared;

static int reset(void **state G_GNUC_UNUSED)
{
	made = cleared = 0;
	return 0;
}

static int make_number(const void *context G_GNUC_UNUSED, unsigned int index, void *result)
{
	*(unsigned int *)result = index;
	g_atomic_int_inc(&made);
	return index == FAILING ? fail(-EIO, "number %u is lost", index) : (int)index;
}

static void count_cleared(void *result G_GNUC_UNUSED)
{
	g_atomic_int_inc(&cleared);
}

static const struct ahead_job numbers = { COUNT, sizeof(unsigned int), make_number, count_cleared };

static void await_made(int count)
{
	while (g_atomic_int_get(&made) < count)
		g_thread_yield();
}

static void results_and_failures_come_in_order(void **state G_GNUC_UNUSED)
{
	for (unsigned int threads = 1; threads <= THREADS; threads++) {
		scoped(ahead_free) struct ahead *ahead = ahead_start(numbers, threads);

		for (unsigned int i = 0; i < COUNT; i++) {
			void *result;

			assert_int_equal(ahead_next(ahead, &result), i == FAILING ? -EIO : (int)i);
			assert_int_equal(*(unsigned int *)result, i);
		}
	}
	assert_int_equal(made, THREADS * COUNT);
	assert_int_equal(cleared, made);
}

static void the_message_of_another_thread_reaches_the_caller(void **state G_GNUC_UNUSED)
{
	scoped(ahead_free) struct ahead *ahead = ahead_start(numbers, THREADS);
	void *result;

	for (int i = 0; i < FAILING; i++) {
		await_made(i + 1);
		assert_ok(ahead_next(ahead, &result));
	}
	await_made(FAILING + 1);
	error_set("an earlier failure");
	assert_fails_with(ahead_next(ahead, &result), "number 7 is lost");
}

static void few_are_made_ahead_and_an_early_end_clears_them(void **state G_GNUC_UNUSED)
{
	struct ahead *ahead = ahead_start(numbers, THREADS);
	void *result;

	assert_ok(ahead_next(ahead, &result));
	await_made(2 * THREADS);
	g_usleep(20 * G_TIME_SPAN_MILLISECOND);
	ahead_free(ahead);
	assert_int_equal(made, 2 * THREADS);
	assert_int_equal(cleared, made);
}

static void one_thread_makes_nothing_before_it_is_asked(void **state G_GNUC_UNUSED)
{
	scoped(ahead_free) struct ahead *ahead = ahead_start(numbers, 1);
	void *result;

	for (int i = 0; i < FAILING; i++) {
		assert_int_equal(made, i);
		assert_ok(ahead_next(ahead, &result));
	}
}

/* Every other index first has a statement that cannot be prepared. */
static int sum_up_to(const void *store, unsigned int index, void *result)
{
	if (index % 2 && store_exec((struct store *)store, "SELECT nothing", "") == 0)
		return 0;
	return store_get_int((struct store *)store, result,
			     "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n "
			     "WHERE i < ?) SELECT sum(i) FROM n",
			     "i", (int)index);
}

static void threads_take_turns_on_one_connection(void **state G_GNUC_UNUSED)
{
	scoped(store_free) struct store *store = scratch_store();
	const struct ahead_job job = { 10 * COUNT, sizeof(int64_t), sum_up_to, count_cleared,
				       store };
	scoped(ahead_free) struct ahead *ahead = ahead_start(job, THREADS);

	for (int64_t i = 0; i < job.count; i++) {
		void *sum;

		assert_int_equal(ahead_next(ahead, &sum), 1);
		assert_int_equal(*(int64_t *)sum, i * (i + 1) / 2);
	}
}

static int query_and_count(const void *store, unsigned int index, void *result)
{
	const int found = sum_up_to(store, index, result);

	g_atomic_int_inc(&made);
	return found;
}

static void a_query_waits_until_that_of_another_thread_has_ended(void **state G_GNUC_UNUSED)
{
	scoped(store_free) struct store *store = scratch_store();
	const struct ahead_job job = { 2, sizeof(int64_t), query_and_count, count_cleared, store };
	struct query q = store_query(store, "SELECT 1", "");
	scoped(ahead_free) struct ahead *ahead = ahead_start(job, 2);

	g_usleep(50 * G_TIME_SPAN_MILLISECOND);

	const int made_meanwhile = g_atomic_int_get(&made);

	query_end(&q);
	await_made(2);
	assert_int_equal(made_meanwhile, 0);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(results_and_failures_come_in_order),
		TEST(the_message_of_another_thread_reaches_the_caller),
		TEST(few_are_made_ahead_and_an_early_end_clears_them),
		TEST(one_thread_makes_nothing_before_it_is_asked),
		TEST(threads_take_turns_on_one_connection),
		TEST(a_query_waits_until_that_of_another_thread_has_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
