// SPDX-License-Identifier: GPL-2.0-or-later
#include "collect/workload/roles.h"

#include "base/units.h"

#define BYSTANDERS_SHARE 0.1

static const char *const names[ROLES][GRADES] = {
	[ROLE_COMMAND] = { "command", "command.light", "command.idle" },
	[ROLE_SERVER] = { "server", "server.light", "server.idle" },
	[ROLE_CHOSEN] = { "chosen", "chosen.light", "chosen.idle" },
};

const char *role_name(enum role role, enum grade grade)
{
	return names[role][grade] ?: "";
}

enum role role_named(const char *name, enum grade *grade)
{
	for (enum role role = FIRST_WORKLOAD_ROLE; role < ROLES; role++)
		for (*grade = 0; *grade < GRADES; (*grade)++)
			if (streq(name, names[role][*grade]))
				return role;
	*grade = GRADE_WORKER;
	return ROLE_NEIGHBOUR;
}

static double busy_share(const struct graded_thread *thread)
{
	return thread->cpu_ns / fmax(thread->wall_ns, 1);
}

static int by_busy_share(const void *a, const void *b)
{
	return order_of(busy_share(a), busy_share(b));
}

void roles_grade(GArray *threads)
{
	double all_ns = 0, below_ns = 0, median = 0;

	g_array_sort(threads, by_busy_share);
	for_each_value(const struct graded_thread, thread, threads)
		all_ns += thread->cpu_ns;
	for_each_value(const struct graded_thread, thread, threads) {
		if (below_ns < all_ns / 2)
			median = busy_share(thread);
		below_ns += thread->cpu_ns;
	}
	below_ns = 0;
	for_each_value(const struct graded_thread, thread, threads) {
		below_ns += thread->cpu_ns;
		if (busy_share(thread) >= median / 2)
			*thread->grade = GRADE_WORKER;
		else
			*thread->grade = below_ns <= BYSTANDERS_SHARE * all_ns ? GRADE_BYSTANDER
									       : GRADE_LIGHT;
	}
}
