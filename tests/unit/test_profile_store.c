// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include <math.h>

#include "report/export/export.h"
#include "store/copy.h"
#include "store/profile.h"
#include "store/prune.h"
#include "store/runs.h"

#define PERIOD_NS 1e7

/* Frames are apart by `;`, and those that start with k are the kernel's. */
static const struct stack *add(struct profile *profile, const char *comm, const char *text,
			       double weight, double cpu_ns)
{
	g_auto(GStrv) names = g_strsplit(text, ";", -1);
	g_autoptr(GPtrArray) frames = g_ptr_array_new();

	for (char **name = names; *name; name++)
		g_ptr_array_add(frames, (void *)profile_frame(profile, **name == 'k' ? NULL : "app",
							      *name, **name == 'k'));
	return profile_add(profile, &(struct stack){ "cgroup:/a", comm, weight, cpu_ns,
						     (void *)frames->pdata, frames->len });
}

/* A store with one run, whose one phase lasts 100 s, and an open transaction. */
static struct store *store_with_run(void)
{
	struct store *store = scratch_store();
	int64_t id;

	assert_ok(store_begin(store, false));
	assert_ok(store_run_add(store, &(struct new_run){ .name = "r", .status = RUN_IMPORTED },
				&id));
	assert_ok(store_run_end(store, id, RUN_IMPORTED, 100 * NS_PER_S));
	assert_ok(store_commit(store));
	assert_ok(store_begin(store, false));
	return store;
}

/* With `to_s` 0, the whole run. */
static int load_kind(struct store *store, enum profile_kind kind, double from_s, double to_s,
		     struct profile **profile)
{
	const GPtrArray *runs;

	assert_ok(store_runs(store, &runs));

	scoped(pick_free) struct pick *pick = pick_whole_run(runs->pdata[0]);
	struct slice *slice = &g_array_index(pick->slices, struct slice, 0);

	if (to_s > 0)
		*slice = (struct slice){ slice->phase, true, from_s * 1e9, to_s * 1e9 };
	return store_profile_load_kind(store, pick, kind, profile);
}

static int load(struct store *store, double from_s, double to_s, struct profile **profile)
{
	return load_kind(store, PROFILE_CPU, from_s, to_s, profile);
}

static const char *folded(const struct profile *profile)
{
	g_autofree char *text = NULL;
	size_t bytes;
	FILE *out = open_memstream(&text, &bytes);

	assert_ok(folded_write(out, profile));
	fclose(out);
	return g_intern_string(text);
}

static const char *loaded(struct store *store, double from_s, double to_s)
{
	scoped(profile_free) struct profile *profile = NULL;

	assert_ok(load(store, from_s, to_s, &profile));
	return folded(profile);
}

static void assert_comes_back(struct store *store, const struct profile *expected)
{
	assert_string_equal(loaded(store, 0, 0), folded(expected));
	assert_string_equal(sql_rows(store,
				     "SELECT group_concat(line, '') FROM (SELECT comm || ';' "
				     "|| stack || ' ' || samples || char(10) AS line "
				     "FROM stacks ORDER BY comm || ';' || stack)"),
			    folded(expected));
}

static void random_stacks_come_back_in_c_and_in_sql(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *all = profile_new();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	double with_f1 = 0;

	for (int chunk = 0; chunk < 3; chunk++) {
		scoped(profile_free) struct profile *profile = profile_new();

		for (int i = 0; i < 1000; i++) {
			g_autoptr(GString) text = g_string_new("main;");
			const int weight = g_rand_int_range(random, 1, 300);

			for (int depth = g_rand_int_range(random, 0, 9); depth >= 0; depth--)
				g_string_append_printf(text, "%c%d;", depth > 2 ? 'f' : 'k',
						       g_rand_int_range(random, 0, 3 + chunk));
			with_f1 += strstr(text->str, ";f1;") ? weight : 0;
			add(profile, i % 3 ? "one" : "two",
			    g_string_truncate(text, text->len - 1)->str, weight,
			    weight * PERIOD_NS);
		}
		assert_ok(store_profile_add(store, 1, 1, 0, profile));
		profile_merge(all, profile);
	}
	assert_comes_back(store, all);
	assert_near(atof(sql_rows(store, "SELECT total_ns FROM functions WHERE function = 'f1'")),
		    with_f1 * PERIOD_NS, 0);
	assert_near(atof(sql_rows(store, "SELECT sum(self) FROM functions")), all->weight, 0);
}

static void recursion_counts_once_in_the_functions_view(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new();

	add(profile, "p", "main;f;g;f", 3, 30);
	add(profile, "p", "main;f;g", 2, 20);
	add(profile, "q", "main;f;f;kfault", 5, 50);
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_string_equal(sql_rows(store,
				     "SELECT object, function, self, total, self_ns, total_ns "
				     "FROM functions ORDER BY function"),
			    "app|f|3|10|30|100;app|g|2|5|20|50;[kernel]|kfault|5|5|50|50;"
			    "app|main|0|10|0|100");
}

static void fractions_are_kept_and_the_unknown_is_null(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new(), *back = NULL;

	profile->unit = WEIGHT_OTHER;
	profile->flat = true;
	add(profile, "p", "f", 274.321, NAN);
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_string_equal(sql_rows(store, "SELECT self, total, self_ns FROM functions"),
			    "274.321|NULL|NULL");
	assert_int_equal(load(store, 0, 0, &back), 1);
	assert_true(back->unit == WEIGHT_OTHER && back->flat && isnan(back->cpu_ns) &&
		    isnan(back->seconds));
	assert_near(back->weight, 274.321, 0);
	assert_fails_with(load(store, 1, 2, &back), "has no times");
}

static void odd_names_stay_one_frame_of_valid_text(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new();
	const struct frame *frame = profile_frame(profile, "app", "[u8; 4]\"\n", false);

	profile_add(profile, &(struct stack){ NULL, "a;b\nc\xc3", 1, NAN, &frame, 1 });
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_string_equal(loaded(store, 0, 0), "a:b c\uFFFD;[u8: 4]\"\\x0a 1\n");
	assert_string_equal(sql_rows(store, "SELECT scope, comm, stack FROM stacks"),
			    "system|a;b\nc\uFFFD|[u8: 4]\"\\x0a");
}

static void the_deepest_stack_and_ids_past_the_surrogates_come_back(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new();
	g_autoptr(GString) text = g_string_new("main");

	assert_ok(store_exec(
		store, "INSERT INTO profile_frame VALUES (1, 0xD700, 1, 0, 'x', NULL, NULL)", ""));
	for (int i = 1; i < STACK_MAX_DEPTH; i++)
		g_string_append_printf(text, ";f%d", i);
	add(profile, "p", text->str, 1, NAN);
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_comes_back(store, profile);
}

/* The views read the nodes of a row that come after its first 256 in another way. */
static void stacks_of_every_depth_come_back_after_shallow_ones(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *cpu = profile_new(), *waits = profile_new();
	g_autoptr(GString) text = g_string_new("main");

	waits->kind = PROFILE_WAITS;
	for (int depth = 2; depth < 400; depth++) {
		g_autofree char *comm = g_strdup_printf("p%03d", depth);

		g_string_append_printf(text, ";%c\"%d", depth > 300 ? 'k' : 'f', depth);
		for (struct profile *to = cpu; to; to = to == cpu ? waits : NULL) {
			add(to, comm, "main", 7, 7);
			add(to, comm, text->str, depth + 0.5, depth + 0.5);
		}
	}
	assert_ok(store_profile_add(store, 1, 1, 0, cpu));
	assert_ok(store_profile_add(store, 1, 1, 0, waits));
	assert_comes_back(store, cpu);
	assert_string_equal(sql_rows(store, "SELECT count(*) FROM waits w JOIN stacks s "
					    "USING (comm, stack) WHERE w.ns = s.cpu_ns"),
			    "796");
}

/* From 10 s to 30.5 s: in second s, s + 1 samples of `fs`, and one of `steady`. */
static struct store *store_with_timeline(void)
{
	struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new();

	for (uint32_t second = 0; second <= 20; second++) {
		g_autofree char *name = g_strdup_printf("f%u", second);

		profile_add_time(profile, add(profile, "p", "steady", 1, PERIOD_NS), second, 1);
		for (uint32_t i = 0; i <= second; i++)
			profile_add_time(profile, add(profile, "p", name, 1, PERIOD_NS), second, 1);
	}
	profile->seconds = 20.5;
	assert_ok(store_profile_add(store, 1, 1, 10 * NS_PER_S, profile));
	return store;
}

static void a_time_cut_takes_the_nearest_whole_seconds(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_timeline();
	scoped(profile_free) struct profile *middle = NULL, *end = NULL, *outside = NULL;

	assert_string_equal(loaded(store, 11.8, 14.2), "p;f2 3\np;f3 4\np;steady 2\n");
	assert_string_equal(loaded(store, 0, 11), "p;f0 1\np;steady 1\n");
	assert_string_equal(loaded(store, 29, 99), "p;f19 20\np;f20 21\np;steady 2\n");
	assert_int_equal(load(store, 11.8, 14.2, &middle), 1);
	assert_near(middle->seconds, 2, 0);
	assert_near(middle->cpu_ns, 9 * PERIOD_NS, 0);
	assert_int_equal(load(store, 29, 99, &end), 1);
	assert_near(end->seconds, 1.5, 0);
	assert_int_equal(load(store, 31, 99, &outside), 0);
}

static void an_empty_profile_is_measured_and_a_missing_one_is_not(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *empty = profile_new(), *before = NULL, *after = NULL;

	assert_int_equal(load(store, 0, 0, &before), 0);
	empty->seconds = 3;
	assert_ok(store_profile_add(store, 1, 1, 0, empty));
	assert_int_equal(load(store, 0, 0, &after), 1);
	assert_near(after->seconds, 3, 0);
}

static void a_write_can_be_repeated_after_a_rollback(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = profile_new();

	add(profile, "p", "main;f", 2, NAN);
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	store_rollback(store);
	assert_ok(store_begin(store, false));
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_comes_back(store, profile);
}

static void a_copy_keeps_times_and_outlives_its_original(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *from = store_with_timeline(), *to = scratch_store();
	const GPtrArray *runs;

	assert_ok(store_runs(from, &runs));
	assert_ok(store_copy_run(to, from, runs->pdata[0], NULL));
	assert_ok(store_run_delete(from, 1));
	assert_string_equal(loaded(to, 12, 13), "p;f2 3\np;steady 1\n");
	assert_string_equal(
		sql_rows(from, "SELECT sum(ncell) FROM dbstat WHERE name LIKE 'profile%'"), "0");
}

static struct profile *waits_new(void)
{
	struct profile *profile = profile_new();

	profile->kind = PROFILE_WAITS;
	profile->unit = WEIGHT_NS;
	return profile;
}

static void add_wait(struct profile *profile, const char *cause, uint32_t second, uint32_t ns)
{
	const struct frame *frames[] = { profile_frame(profile, "app", "main", false),
					 profile_frame(profile, "app", "f", false) };
	const struct stack wait = { NULL, "p", ns, NAN, frames, 2, .cause = cause };

	profile_add_time(profile, profile_add(profile, &wait), second, ns);
}

static void waits_keep_their_causes_and_times_apart_from_cpu_time(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *waits = waits_new(), *cpu = profile_new(), *cut = NULL;

	add_wait(waits, "sync", 0, 4000);
	add_wait(waits, "sync", 1, 2000);
	add_wait(waits, "sync", 1, 6000);
	add_wait(waits, "read", 2, 18000);
	waits->seconds = 3;
	add(cpu, "p", "main;g", 2, 20);
	assert_ok(store_profile_add(store, 1, 1, 0, waits));
	assert_ok(store_profile_add(store, 1, 1, 0, cpu));
	assert_comes_back(store, cpu);
	assert_string_equal(sql_rows(store, "SELECT function, total FROM functions ORDER BY 1"),
			    "g|2;main|2");
	assert_string_equal(sql_rows(store, "SELECT cause, ns, stack FROM waits ORDER BY cause"),
			    "read|18000|main;f;sync|12000|main;f");
	assert_int_equal(load_kind(store, PROFILE_WAITS, 1, 2, &cut), 1);
	assert_int_equal(cut->stacks->len, 1);
	assert_string_equal(((const struct stack *)cut->stacks->pdata[0])->cause, "sync");
	assert_true(cut->unit == WEIGHT_NS && isnan(cut->cpu_ns));
	assert_near(cut->weight, 8000, 0);
}

/*
 * The bytes of a minute of samples, each of 1 to `most_steps` steps. 0 ns stands for CPU samples.
 */
static double stored_bytes(uint32_t step_ns, int most_steps)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *profile = step_ns ? waits_new() : profile_new(),
					    *back = NULL;
	g_autoptr(GRand) paths = g_rand_new_with_seed(1), steps = g_rand_new_with_seed(2);

	for (uint32_t i = 0; i < 12000; i++) {
		const uint32_t weight =
			MAX(step_ns, 1) * g_rand_int_range(steps, 1, most_steps + 1);
		const int path = (int)pow(4096, g_rand_double(paths));
		g_autoptr(GString) text = g_string_new("main");

		for (int depth = 0; depth < 12; depth++)
			g_string_append_printf(text, ";f%d_%d", depth, (path >> depth / 2) % 61);
		profile_add_time(profile,
				 add(profile, "p", text->str, weight, step_ns ? NAN : PERIOD_NS),
				 i / 200, weight);
	}
	assert_ok(store_profile_add(store, 1, 1, 0, profile));
	assert_int_equal(load_kind(store, profile->kind, 0, 0, &back), 1);
	assert_string_equal(folded(back), folded(profile));
	return atof(sql_rows(store, "SELECT sum(payload) FROM dbstat WHERE name LIKE 'profile%'"));
}

static void waits_pack_as_well_as_cpu_samples(G_GNUC_UNUSED void **state)
{
	const double cpu = stored_bytes(0, 1);

	assert_near(stored_bytes(50 * NS_PER_MS, 1) / cpu, 0.95, 0.05);
	/* Lengths that differ take the room that their digits need, and are never rounded. */
	assert_near(stored_bytes(NS_PER_MS, 100) / cpu, 1.15, 0.05);
	assert_near(stored_bytes(1, 100000000) / cpu, 1.65, 0.05);
}

static void executables_add_up_and_come_busiest_first(G_GNUC_UNUSED void **state)
{
	scoped(store_free) struct store *store = store_with_run();
	scoped(profile_free) struct profile *first = profile_new(), *second = profile_new();
	g_autoptr(GPtrArray) executables = NULL;

	profile_add_executable(first, &(struct executable){ "/bin/a", "aa", 5 });
	profile_add_executable(first, &(struct executable){ "/bin/b", "bb", 3 });
	profile_add_executable(second, &(struct executable){ "/bin/b", "bb", 4 });
	assert_ok(store_profile_add(store, 1, 1, 0, first));
	assert_ok(store_profile_add(store, 1, 1, 0, second));
	assert_ok(store_profile_executables(store, 1, &executables));
	assert_int_equal(executables->len, 2);

	const struct executable *busiest = executables->pdata[0];

	assert_string_equal(busiest->build_id, "bb");
	assert_near(busiest->weight, 7, 0);
}

static void a_damaged_tree_is_an_error(G_GNUC_UNUSED void **state)
{
	static const char *const damage[] = {
		"links = char(99)", "links = char(1)", "frames = char(999)", "frames = x'f0'",
		"weights = '['",    "times = x'80'",   "frames = x'c2'",     "links = x'c2'",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(damage); i++) {
		scoped(store_free) struct store *store = store_with_timeline();
		g_autofree char *sql = g_strconcat("UPDATE profile_tree SET ", damage[i], NULL);
		struct profile *profile;

		assert_ok(store_exec(store, sql, ""));
		assert_fails_with(load(store, 12, 13, &profile), "is damaged");
	}
}

static unsigned int keep_root(G_GNUC_UNUSED const struct stack *stack,
			      G_GNUC_UNUSED const struct frame **frames,
			      G_GNUC_UNUSED const void *context)
{
	return 1;
}

static void shortened_stacks_merge_and_leave_no_frames_behind(G_GNUC_UNUSED void **state)
{
	scoped(profile_free) struct profile *profile = profile_new();

	add(profile, "p", "a;b", 1, PERIOD_NS);
	add(profile, "p", "c;b", 2, 2 * PERIOD_NS);
	add(profile, "p", "a", 4, 4 * PERIOD_NS);
	profile_shorten_stacks(profile, keep_root, NULL);
	assert_null(profile_find_frame(profile, "app", "b", false));
	assert_int_equal(profile_find_frame(profile, "app", "c", false)->index, 1);
	assert_int_equal(add(profile, "p", "c", 8, 8 * PERIOD_NS)->index, 1);
	assert_string_equal(folded(profile), "p;a 5\np;c 10\n");
	assert_near(add(profile, "p", "a", 0, 0)->cpu_ns, 5 * PERIOD_NS, 0);
	assert_near(profile->cpu_ns, 15 * PERIOD_NS, 0);
}

/* The shallow ones fill the queue by their number, and the deep ones by their frames. */
static void queued_samples_get_the_indexes_of_their_stacks(G_GNUC_UNUSED void **state)
{
	enum {
		DEPTHS = 100
	};
	scoped(profile_free) struct profile *profile = profile_new();
	const struct frame *frames[STACK_MAX_DEPTH];
	unsigned int indexes[3 * DEPTHS];

	for (size_t i = 0; i < G_N_ELEMENTS(frames); i++)
		frames[i] = profile_frame(profile, "app", "f", false);
	for (unsigned int i = 0; i < G_N_ELEMENTS(indexes); i++) {
		const unsigned int n = i % DEPTHS;
		struct stack sample = { NULL,	"p",
					1,	PERIOD_NS,
					frames, n < DEPTHS / 2 ? n + 1 : STACK_MAX_DEPTH - n };

		profile_queue(profile, &sample, &indexes[i]);
	}
	profile_flush(profile);
	for (unsigned int i = 0; i < G_N_ELEMENTS(indexes); i++)
		assert_int_equal(indexes[i], i % DEPTHS);
	for_each(const struct stack *, stack, profile->stacks)
		assert_near(stack->weight, 3, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_stacks_come_back_in_c_and_in_sql),
		cmocka_unit_test(recursion_counts_once_in_the_functions_view),
		cmocka_unit_test(fractions_are_kept_and_the_unknown_is_null),
		cmocka_unit_test(odd_names_stay_one_frame_of_valid_text),
		cmocka_unit_test(the_deepest_stack_and_ids_past_the_surrogates_come_back),
		cmocka_unit_test(stacks_of_every_depth_come_back_after_shallow_ones),
		cmocka_unit_test(a_time_cut_takes_the_nearest_whole_seconds),
		cmocka_unit_test(an_empty_profile_is_measured_and_a_missing_one_is_not),
		cmocka_unit_test(a_write_can_be_repeated_after_a_rollback),
		cmocka_unit_test(a_copy_keeps_times_and_outlives_its_original),
		cmocka_unit_test(waits_keep_their_causes_and_times_apart_from_cpu_time),
		cmocka_unit_test(waits_pack_as_well_as_cpu_samples),
		cmocka_unit_test(executables_add_up_and_come_busiest_first),
		cmocka_unit_test(a_damaged_tree_is_an_error),
		cmocka_unit_test(shortened_stacks_merge_and_leave_no_frames_behind),
		cmocka_unit_test(queued_samples_get_the_indexes_of_their_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
