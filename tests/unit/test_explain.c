// SPDX-License-Identifier: GPL-2.0-or-later
/* The account of a change, on made-up runs of 100 s whose every wait is known. */
#include "compare_fixture.h"

#include "analyse/account/steps.h"
#include "analyse/metrics.h"
#include "base/lists.h"
#include "collect/workload/series.h"

#define SECONDS 100.0

/* So many threads' time, in a stack such as "main;commit;fsync". A kernel frame begins with "_". */
struct part {
	enum cause cause;
	double threads;
	const char *stack;
	const char *role; /* "command" if NULL */
	double spread;	  /* threads more in the last run, and fewer in the first */
};

static void put_ns(int64_t run, const char *name, const char *scope, const char *label,
		   double threads)
{
	put_series(run, &(struct series){ metric_declaration(name), scope, NO_NODE, label }, 10,
		   110, threads * SECONDS * NS_PER_S);
}

static void add_stack(struct profile *profile, const struct part *part, double threads)
{
	g_auto(GStrv) names = g_strsplit(part->stack ?: "main", ";", -1);
	const bool is_wait = profile->kind == PROFILE_WAITS;
	const struct frame *frames[16];
	const double ns = round(threads * SECONDS) * NS_PER_S;
	struct stack stack = { NULL,
			       "bench",
			       is_wait ? ns : ns / NS_PER_MS,
			       is_wait ? NAN : ns,
			       frames,
			       .cause = is_wait ? cause_names[part->cause] : "",
			       .role = part->role ?: "command" };

	for (char **name = names; *name; name++)
		frames[stack.depth++] =
			profile_frame(profile, streq(*name, "syscall") ? "libc.so.6" : "bench",
				      *name, **name == '_');
	if (is_wait)
		frames[stack.depth++] = profile_frame(profile, NULL, "wait_in_kernel", true);
	profile_add(profile, &stack);
}

/* Three runs, which differ by 1% in speed. */
static void add_side(const char *side, double tps, const struct part *parts)
{
	for (int i = -1; i <= 1; i++) {
		const int64_t run = add_run(side, tps * (1 + 0.01 * i));
		scoped(profile_free) struct profile *cpu = profile_new(), *waits = profile_new();
		double all[CAUSES] = {}, server[CAUSES] = {};

		assert_ok(store_tag_set(store, run, "round", format_text("%d", i).text));
		waits->kind = PROFILE_WAITS;
		waits->unit = WEIGHT_NS;
		cpu->seconds = waits->seconds = SECONDS;
		for (const struct part *part = parts; part->cause; part++) {
			const enum cause cause = g_str_has_suffix(part->role ?: "", ".idle")
							 ? CAUSE_IDLE
							 : part->cause;

			const double threads = part->threads + i * part->spread;

			all[cause] += threads;
			server[cause] += g_str_has_prefix(part->role ?: "", "server") ? threads : 0;
			add_stack(part->cause < CAUSE_RUNQUEUE ? cpu : waits, part, threads);
		}
		for_each_cause(cause) {
			put_ns(run, cause_metric(cause)->name, SCOPE_WORKLOAD, "", all[cause]);
			if (server[CAUSE_USER] > 0)
				put_ns(run, cause_metric(cause)->name, SCOPE_SERVER, "",
				       server[cause]);
		}
		put_ns(run, METRIC_WORKLOAD_CPU, SCOPE_WORKLOAD, "", all[CAUSE_USER]);
		put_ns(run, METRIC_WORKLOAD_CPU, SCOPE_WORKLOAD, "bench",
		       all[CAUSE_USER] - server[CAUSE_USER]);
		for (int labelled = 0; server[CAUSE_USER] > 0 && labelled < 2; labelled++)
			put_ns(run, METRIC_WORKLOAD_CPU, SCOPE_SERVER, labelled ? "postgres" : "",
			       server[CAUSE_USER]);
		assert_ok(store_profile_add(store, run, 2, 10 * NS_PER_S, cpu));
		assert_ok(store_profile_add(store, run, 2, 10 * NS_PER_S, waits));
	}
}

#define side(name, tps, ...) add_side(name, tps, (const struct part[]){ __VA_ARGS__, {} })
#define explained(...)                                                                             \
	compare(.phase = "measure", .accounts = ACCOUNTS_NEEDED, .is_for_people = true, __VA_ARGS__)

static const struct explanation *explanation(void)
{
	return ((const struct compare_account *)comparison->accounts->pdata[0])->explanation;
}

/* "sync more (commit more), user less" */
static const char *changes(enum account_block block)
{
	g_autoptr(GPtrArray) causes = strings_new();

	for_each(const struct account_row *, row, explanation()->blocks[block].rows) {
		g_autoptr(GPtrArray) details = strings_new();

		for_each(const struct account_row *, detail, row->details)
			if (account_row_changed(detail))
				strings_add(details, "%s %s", detail->detail,
					    diff_verdict_names[detail->verdict]);
		if (account_row_changed(row) || details->len)
			strings_add(causes, "%s %s (%s)", cause_names[row->cause],
				    diff_verdict_names[row->verdict], joined(details, ", "));
	}
	return joined(causes, ", ");
}

static void
the_rows_add_up_to_the_time_of_an_op_and_dozers_are_not_blamed(void **state G_GNUC_UNUSED)
{
	const struct part dozers = { CAUSE_SLEEP, 3, "doze;syscall", "command.idle" };

	side("a", 1000, { CAUSE_USER, 1 }, dozers);
	side("b", 250, { CAUSE_USER, 0.25 }, { CAUSE_SYNC, 0.75, "main;commit;syscall" }, dozers);

	const char *page = explained();

	assert_string_equal(changes(BLOCK_WORKLOAD), "sync more (commit more)");
	assert_near(((struct account_row *)explanation()->blocks[BLOCK_WORKLOAD].rows->pdata[0])
			    ->change.diff,
		    3000, 1);
	assert_near(explanation()->remainder, 0, 1);
	assert_says(
		page,
		"b is 4 times slower than a. An op takes bench 1.00 ms with a, and 4.00 ms with b. "
		"100% of the loss is more waiting for writes to reach the disk, in commit.");
}

static void a_small_clear_cause_does_not_hide_a_large_unclear_one(void **state G_GNUC_UNUSED)
{
	side("0", 1000, { CAUSE_USER, 1 }, { CAUSE_READ, 1, "main;fetch" });
	side("100", 500, { CAUSE_USER, 0.6 }, { CAUSE_READ, 1.4, "main;fetch", .spread = 1 });
	assert_says(explained(), "side=100 is 50.0% slower than side=0.");
	assert_says(explained(.paired = "round"), "read 1000 2787 +1787 -1000 to");
	assert_says(explained(), "10% of the loss is more time in user code, in main; a larger "
				 "change, of waiting for reads, is not told from noise.");
}

static void pairs_find_a_change_that_is_smaller_than_the_drift(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 }, { CAUSE_READ, 2, "main;fetch", .spread = 1 });
	side("b", 1000, { CAUSE_USER, 1 }, { CAUSE_READ, 3, "main;fetch", .spread = 1 });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "");
	assert_says(explained(.paired = "round"), "Causes are tested by the paired t-test");
	assert_string_equal(changes(BLOCK_WORKLOAD), "read more (fetch more)");
}

static void a_wait_is_named_by_the_caller_that_has_the_change_alone(void **state G_GNUC_UNUSED)
{
	const struct part background = { CAUSE_SLEEP, 5,
					 "WalWriterMain;WaitLatch;WaitEventSetWait;syscall",
					 "server.idle" };

	side("a", 1000, { CAUSE_USER, 2, .role = "server" },
	     { CAUSE_SLEEP, 2, "main;secure_read;WaitEventSetWait;syscall", "server" }, background,
	     { CAUSE_USER, 0.4 });
	side("b", 250, { CAUSE_USER, 0.5, .role = "server" },
	     { CAUSE_SLEEP, 0.5, "main;secure_read;WaitEventSetWait;syscall", "server" },
	     { CAUSE_SLEEP, 3, "main;LockAcquire;ProcSleep;WaitLatch;WaitEventSetWait;syscall",
	       "server" },
	     background, { CAUSE_USER, 0.1 }, { CAUSE_SLEEP, 0.9, "main;poll_server" });
	assert_says(explained(), "An op takes postgres 4.00 ms with a, and 16.0 ms with b");
	assert_string_equal(changes(BLOCK_WORKLOAD), "sleep more (ProcSleep more)");
	assert_string_equal(changes(BLOCK_CLIENT), "sleep more (poll_server more)");
}

static void two_functions_that_cancel_out_are_each_told(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 0.3, "main;parse" }, { CAUSE_USER, 0.7, "main;plan" });
	side("b", 1000, { CAUSE_USER, 0.6, "main;parse" }, { CAUSE_USER, 0.4, "main;plan" });
	explained();
	assert_says(changes(BLOCK_WORKLOAD), "user unclear (");
	assert_says(changes(BLOCK_WORKLOAD), "parse more");
	assert_says(changes(BLOCK_WORKLOAD), "plan less");
}

static void
the_unlock_on_which_the_samples_of_spinning_fall_is_not_blamed(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 0.1 }, { CAUSE_KERNEL, 0.8, "main;fetch;_copy" },
	     { CAUSE_KERNEL, 0.1, "main;scan;_raw_spin_unlock_irq" });
	side("b", 500, { CAUSE_USER, 0.05 }, { CAUSE_KERNEL, 0.4, "main;fetch;_copy" },
	     { CAUSE_KERNEL, 0.05, "main;scan;_raw_spin_unlock_irq" },
	     { CAUSE_LRU_LOCK, 0.5, "main;scan;_raw_spin_unlock_irq" });
	assert_says(explained(), "blurs the workload's stacks of kernel, so");
	assert_string_equal(changes(BLOCK_WORKLOAD), "lru_lock more ()");
}

static void a_few_stacks_that_end_in_libc_do_not_outrank_the_program(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 500, { CAUSE_USER, 0.5 }, { CAUSE_SLEEP, 0.45, "main;nap;__nanosleep;syscall" },
	     { CAUSE_SLEEP, 0.05, "__nanosleep;syscall" });
	assert_says(explained(), "more sleep, in nap.");
}

static void a_near_caller_stands_for_a_function_without_a_name(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 500, { CAUSE_USER, 0.5 },
	     { CAUSE_SYNC, 0.5, "main;XLogFlush;[unknown 44c007cf+0x1e84f0];syscall" });
	assert_says(explained(), "to reach the disk, in XLogFlush.");
}

static void a_function_behind_two_causes_gets_a_line(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 4, "main;execute" });
	side("b", 250, { CAUSE_USER, 1, "main;execute" },
	     { CAUSE_SYNC, 1, "main;Commit;XLogFlush;XLogWrite;syscall" },
	     { CAUSE_USER_LOCK, 2, "main;Commit;XLogFlush;LWLockWait;syscall" });
	assert_says(explained(), "XLogFlush is behind user_lock and sync");
	assert_near(explanation()->blocks[BLOCK_WORKLOAD].shared.change, 12000, 2);
}

static void a_thread_that_is_a_bystander_on_one_side_is_one_on_both(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 }, { CAUSE_SLEEP, 0.9, "writer;syscall", "command.idle" });
	side("b", 500, { CAUSE_USER, 1 }, { CAUSE_SLEEP, 0.9, "writer;syscall", "command.light" });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "user more (main more)");
}

static void a_background_thread_that_only_some_runs_have_is_idle(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 500, { CAUSE_USER, 1 },
	     { CAUSE_SLEEP, 0.3, "vacuum;syscall", "command.light", .spread = 0.3 },
	     { CAUSE_SLEEP, 0.01, "vacuum;syscall", "command.idle" });
	assert_says(explained(), "1.00 ms with a, and 2.00 ms with b");
	assert_says(explained(), "sleep for up to 0.60 s a second");
	assert_near(explanation()->remainder, 0, 1);
}

static void light_threads_that_sleep_in_all_runs_are_counted(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 1000, { CAUSE_USER, 1, .spread = 0.3 },
	     { CAUSE_SLEEP, 0.5, "main;nap;syscall", "command.light" });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "sleep more (nap more)");
}

static void and_those_that_sleep_in_place_of_working_in_some(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 2 });
	side("b", 500, { CAUSE_USER, 1.7, .spread = -0.3 },
	     { CAUSE_SLEEP, 0.3, "main;nap;syscall", "command.light", .spread = 0.3 });
	assert_says(explained(), "2.00 ms with a, and 4.00 ms with b");
}

static void a_small_surplus_does_not_pass_for_the_sleep_of_many_places(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 2 });
	side("b", 500, { CAUSE_USER, 1.8, .spread = -0.2 },
	     { CAUSE_SLEEP, 0.1, "main;nap;syscall", "command.light", .spread = 0.1 },
	     { CAUSE_SLEEP, 0.1, "main;rest;syscall", "command.light", .spread = 0.1 },
	     { CAUSE_SLEEP, 0.1, "main;pause;syscall", "command.light", .spread = 0.1 });
	assert_says(explained(), "2.00 ms with a, and 4.20 ms with b");
}

static void
dozers_stay_idle_beside_a_worker_that_gets_no_more_cpu_than_they(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 }, { CAUSE_SLEEP, 3, "doze;syscall", "command.idle" });
	side("b", 10, { CAUSE_USER, 0.01 }, { CAUSE_MEMORY_HIGH, 0.99, "main;touch" },
	     { CAUSE_SLEEP, 2, "doze;syscall" },
	     { CAUSE_SLEEP, 1, "doze;syscall", "command.idle" });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "memory_high more (touch more)");
}

static void and_so_they_do_if_all_of_them_pass_for_workers(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 }, { CAUSE_SLEEP, 3, "doze;syscall", "command.idle" });
	side("b", 10, { CAUSE_USER, 0.01 }, { CAUSE_MEMORY_HIGH, 0.99, "main;touch" },
	     { CAUSE_SLEEP, 3, "doze;syscall" });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "memory_high more (touch more)");
}

static void workers_that_sleep_where_spare_threads_do_are_counted(void **state G_GNUC_UNUSED)
{
	const struct part spare = { CAUSE_SLEEP, 8, "main;serve;receive;syscall", "command.idle" };

	side("a", 1000, { CAUSE_USER, 4 }, spare);
	side("b", 500, { CAUSE_USER, 2 }, { CAUSE_SLEEP, 2, spare.stack }, spare);
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "sleep more (receive more)");
}

static void so_are_workers_that_only_sleep_there_longer(void **state G_GNUC_UNUSED)
{
	const struct part spare = { CAUSE_SLEEP, 8, "main;serve;receive;syscall", "command.idle" };

	side("a", 1000, { CAUSE_USER, 3.2 }, { CAUSE_SLEEP, 0.8, spare.stack }, spare);
	side("b", 812.5, { CAUSE_USER, 2.6 }, { CAUSE_SLEEP, 1.4, spare.stack }, spare);
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "sleep more (receive more)");
}

/* R: t.test(c(10, 10, 10.1), c(0, 0, 3))$conf.int */
static void a_stray_burst_on_the_smaller_side_leaves_welchs_interval(void **state G_GNUC_UNUSED)
{
	const struct explainer explainer = { .explanation =
						     &(struct explanation){ .runs = { 3, 3 } },
					     .options = { .confidence = 0.95 } };
	double means[SIDES];
	const struct difference change =
		explain_test(&explainer, (const double[]){ 0, 0, 3, 10, 10, 10.1 }, true, means);

	assert_near(change.low, 4.737425, 0.01);
	assert_near(change.high, 13.329241, 0.01);
}

static void workers_that_starve_on_one_side_are_counted(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 3.6 }, { CAUSE_USER_LOCK, 0.4, "main;take;syscall" });
	side("b", 250, { CAUSE_USER, 0.9 }, { CAUSE_USER_LOCK, 0.1, "main;take;syscall" },
	     { CAUSE_USER_LOCK, 3, "main;take;syscall", "command.idle" });
	explained();
	assert_string_equal(changes(BLOCK_WORKLOAD), "user_lock more (take more)");
	assert_null(explanation()->why_costs);
}

static void rows_are_costs_where_the_benchmark_sets_the_pace(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 0.2 }, { CAUSE_SLEEP, 0.8, "main;pace" });
	side("b", 1000, { CAUSE_USER, 0.4 }, { CAUSE_SLEEP, 0.6, "main;pace" });
	assert_says(explained(), "sleep makes up for the other changes, so the rows are costs");
	assert_says(explained(), "change is more time in user code");
	set_by_side("command", "pgbench -T 60 -R 1000", "pgbench -T 60 -R 1000");
	assert_says(
		explained(),
		"the command sets its rate, so the rows are costs, and don't sum to the score.");
}

static void equal_sides_blame_nothing(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 0.5 }, { CAUSE_READ, 0.5, "main;fetch" });
	side("b", 1000, { CAUSE_USER, 0.5 }, { CAUSE_READ, 0.5, "main;fetch" });
	assert_says(explained(), "No cause changed beyond noise.");
	assert_string_equal(changes(BLOCK_WORKLOAD), "");
}

static void
neighbours_are_named_and_the_run_that_they_disturbed_is_flagged(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 1000, { CAUSE_USER, 1 });
	for (int64_t run = 1; run <= 6; run++) {
		put_ns(run, METRIC_KERNEL_THREADS_CPU, SCOPE_SYSTEM, "", 0);
		put_ns(run, METRIC_NEIGHBOURS_CPU, SCOPE_SYSTEM, "", run == 5 ? 3 : 0.01);
	}
	put_ns(5, METRIC_NEIGHBOURS_CPU, SCOPE_SYSTEM, "cc1", 2);
	put_ns(5, METRIC_NEIGHBOURS_CPU, SCOPE_SYSTEM, "xz", 1);
	assert_says(explained(),
		    "run 5 (b): other processes took 75% of the CPU time (cc1 50%, xz 25%)");
	assert_silent_on(explained(), "with a, other processes");
	assert_silent_on(explained(.exclude_flagged = true), "with b, other processes");
}

static void a_page_divides_only_the_workloads_figures_by_its_ops(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 500, { CAUSE_USER, 1 });
	for (int64_t run = 1; run <= 6; run++)
		put(run, &(struct metric){ "vmstat.pgfault", METRIC_COUNTER, "events" },
		    SCOPE_SYSTEM, 1e6);
	explained(.op.result = "tps");
	assert_string_equal(telemetry("workload.cpu_ns@measure")->quantity->unit, "ns/op");
	assert_near(telemetry("workload.cpu_ns@measure")->variant.mean, 2e6, 1e3);
	assert_near(telemetry("vmstat.pgfault@measure")->variant.mean, 1e4, 1);
	compare(.phase = "measure", .op.result = "tps");
	assert_near(telemetry("vmstat.pgfault@measure")->variant.mean, 20, 0.1);
}

static void rows_that_leave_much_of_the_change_get_no_share_of_it(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 1100, { CAUSE_USER, 1 }, { CAUSE_READ, 0.14, "main;fetch" });

	const char *page = explained();

	assert_says(page, "1.00 threads were at work on one side and 1.14 on the other");
	assert_silent_on(page, "of the gain");
	assert_near(explanation()->remainder, -140e3 / 1100, 0.1);
}

static void
runs_without_a_score_are_compared_by_their_totals_or_per_second(void **state G_GNUC_UNUSED)
{
	side("a", 0, { CAUSE_USER, 1 });
	side("b", 0, { CAUSE_USER, 0.5 }, { CAUSE_READ, 0.5, "main;fetch" });
	explained();
	assert_string_equal(explanation()->unit, "ms/s");
	for (int64_t run = 1; run <= 6; run++)
		assert_ok(store_result_add(store, run, LATEST_PHASE,
					   &(struct result){ RESULT_ELAPSED, 110, "s" }));
	explained();
	assert_string_equal(explanation()->unit, "ms/job");
	assert_near(explanation()->blocks[BLOCK_WORKLOAD].sum[SIDE_B], 100e3, 1);
	explained(.per_second = true);
	assert_near(explanation()->blocks[BLOCK_WORKLOAD].sum[SIDE_B], 1e3, 0.1);
	/* A timed run is no job, although its score is in another phase. */
	add_result(1, 1, "tps", 1000);
	explained();
	assert_string_equal(explanation()->unit, "ms/s");
}

static void a_rate_that_is_spread_over_several_phases_is_warned_of(void **state G_GNUC_UNUSED)
{
	side("a", 1000, { CAUSE_USER, 1 });
	side("b", 500, { CAUSE_USER, 1 });
	assert_says(compare(.accounts = ACCOUNTS_NEEDED),
		    "the time of all phases (warmup, measure)");
	assert_silent_on(explained(), "all phases");
}

/* Whether three runs a side call some cause changed. Each is log-normal, and B's first is `factor`
 * times A's. */
static bool blames(GRand *random, double factor, double noise)
{
	static const double sizes[] = { 40, 25, 15, 10, 6, 4 };
	g_autoptr(GArray) runs = ARRAY_OF(struct explained_run);
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	scoped(owner_free) struct owner *owner = owner_new();
	struct explanation made = { true, { 3, 3 }, .owner = owner };
	const struct explainer explainer = { .options.confidence = 0.95,
					     .explanation = &made,
					     .runs = runs };
	bool any = false;

	while (runs->len < 6)
		g_array_append_vals(runs, &(struct explained_run){ .factor = 1 }, 1);
	for (size_t cause = 0; cause < G_N_ELEMENTS(sizes); cause++) {
		double ns[6];

		for (size_t i = 0; i < 6; i++) {
			const double radius = sqrt(-2 * log(1 - g_rand_double(random)));

			ns[i] = sizes[cause] * (!cause && i >= 3 ? factor : 1) *
				exp(noise * radius * cos(2 * G_PI * g_rand_double(random)));
		}
		g_ptr_array_add(rows, account_row_new(&explainer, CAUSE_USER, NULL, ns, 0));
	}
	account_rows_judge(rows, 1);
	for_each(const struct account_row *, row, rows)
		any |= account_row_changed(row);
	return any;
}

static void
noise_alone_is_seldom_blamed_and_a_large_change_is_found_in_much_noise(void **state G_GNUC_UNUSED)
{
	static const double noises[] = { 0.02, 0.2, 0.5 };
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int found = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(noises); i++) {
		int alarms = 0;

		for (int trial = 0; trial < 2000; trial++)
			alarms += blames(random, 1, noises[i]);
		assert_in_range(alarms, 1, 110);
	}
	for (int trial = 0; trial < 2000; trial++)
		found += blames(random, 10, 0.3);
	assert_in_range(found, 1800, 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		COMPARE_TEST(the_rows_add_up_to_the_time_of_an_op_and_dozers_are_not_blamed),
		COMPARE_TEST(a_wait_is_named_by_the_caller_that_has_the_change_alone),
		COMPARE_TEST(two_functions_that_cancel_out_are_each_told),
		COMPARE_TEST(the_unlock_on_which_the_samples_of_spinning_fall_is_not_blamed),
		COMPARE_TEST(a_few_stacks_that_end_in_libc_do_not_outrank_the_program),
		COMPARE_TEST(a_near_caller_stands_for_a_function_without_a_name),
		COMPARE_TEST(a_function_behind_two_causes_gets_a_line),
		COMPARE_TEST(a_thread_that_is_a_bystander_on_one_side_is_one_on_both),
		COMPARE_TEST(a_background_thread_that_only_some_runs_have_is_idle),
		COMPARE_TEST(light_threads_that_sleep_in_all_runs_are_counted),
		COMPARE_TEST(and_those_that_sleep_in_place_of_working_in_some),
		COMPARE_TEST(a_small_surplus_does_not_pass_for_the_sleep_of_many_places),
		COMPARE_TEST(dozers_stay_idle_beside_a_worker_that_gets_no_more_cpu_than_they),
		COMPARE_TEST(and_so_they_do_if_all_of_them_pass_for_workers),
		COMPARE_TEST(workers_that_sleep_where_spare_threads_do_are_counted),
		COMPARE_TEST(so_are_workers_that_only_sleep_there_longer),
		COMPARE_TEST(a_stray_burst_on_the_smaller_side_leaves_welchs_interval),
		COMPARE_TEST(workers_that_starve_on_one_side_are_counted),
		COMPARE_TEST(rows_are_costs_where_the_benchmark_sets_the_pace),
		COMPARE_TEST(equal_sides_blame_nothing),
		COMPARE_TEST(pairs_find_a_change_that_is_smaller_than_the_drift),
		COMPARE_TEST(a_small_clear_cause_does_not_hide_a_large_unclear_one),
		COMPARE_TEST(rows_that_leave_much_of_the_change_get_no_share_of_it),
		COMPARE_TEST(runs_without_a_score_are_compared_by_their_totals_or_per_second),
		COMPARE_TEST(a_rate_that_is_spread_over_several_phases_is_warned_of),
		cmocka_unit_test(
			noise_alone_is_seldom_blamed_and_a_large_change_is_found_in_much_noise),
		COMPARE_TEST(neighbours_are_named_and_the_run_that_they_disturbed_is_flagged),
		COMPARE_TEST(a_page_divides_only_the_workloads_figures_by_its_ops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
