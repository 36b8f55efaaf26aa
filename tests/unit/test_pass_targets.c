// SPDX-License-Identifier: GPL-2.0-or-later
/* Which processes a pass visits, among 400 threads of which two processes are the workload. */
#include "source_rig.h"

#include "base/lists.h"
#include "collect/workload/pass_targets.h"

static const char *visited_after(const char *loadavg_before, const char *loadavg_now)
{
	scoped(thread_table_free) struct thread_table *table = thread_table_new(0);
	g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) names = strings_new();
	struct pass_targets *targets = pass_targets_new(rig.collector);

	for (int tid = 2; tid < 402; tid++) {
		const struct thread_report report = { .role = tid < 6 ? ROLE_SERVER
								      : ROLE_NEIGHBOUR,
						      .id = tid << 6,
						      .pid = tid / 2 };

		thread_table_read(table, &(struct thread_reading){ report, 1 });
	}
	rig_write("proc/loadavg", loadavg_before);
	pass_targets_note_reading(targets);
	rig_write("proc/loadavg", loadavg_now);
	if (!pass_targets_list(targets, table, pids))
		return "all";
	for (int pid = 0; pid < 2000; pid++)
		if (g_hash_table_contains(pids, GINT_TO_POINTER(pid)))
			strings_add(names, "%d", pid);
	return joined(names, " ");
}

#define LAST(pid) "0.20 0.18 0.12 1/400 " #pid "\n"

static void members_and_the_newly_born_are_visited(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	assert_string_equal(visited_after(LAST(900), LAST(900)), "1 2");
	assert_string_equal(visited_after(LAST(900), LAST(902)), "1 2 901 902");
}

static void all_are_if_many_were_born_or_it_is_not_known_which(void **state G_GNUC_UNUSED)
{
	rig_open("none");
	assert_string_equal(visited_after(LAST(900), LAST(1900)), "all");
	assert_string_equal(visited_after(LAST(900), LAST(301)), "all");
	assert_string_equal(visited_after("", LAST(3)), "all");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(members_and_the_newly_born_are_visited),
		RIG_TEST(all_are_if_many_were_born_or_it_is_not_known_which),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
