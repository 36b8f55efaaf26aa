// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of an experiment that do no I/O: its design, placeholders, copies and read-backs. */
#include "support.h"

#include <unistd.h>

#include "base/lists.h"
#include "runner/experiment/design.h"
#include "runner/experiment/placeholders.h"
#include "runner/pooling.h"

static const char *order_of_round(const struct design *design, uint32_t seed, unsigned int round)
{
	g_autoptr(GPtrArray) order = design_order(design, seed, round), labels = strings_new();

	for_each(const struct cell *, cell, order)
		strings_add(labels, "%s%s%s", pairs_get(cell->values, "side"),
			    pairs_get(cell->values, "x"), pairs_get(cell->values, "y"));
	return joined(labels, " ");
}

static void a_round_has_each_cell_once_and_the_sides_of_a_group_together(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) factors = NULL;
	g_autoptr(GHashTable) orders = g_hash_table_new(NULL, NULL);
	scoped(design_clear) struct design design = {};
	unsigned int a_first = 0;

	assert_ok(factors_add(&factors, "fixed=1", false));
	assert_ok(factors_add(&factors, "side=a,b", false));
	assert_ok(factors_add(&factors, "x=1,2,3", false));
	assert_ok(factors_add(&factors, "y=p,q", false));
	assert_ok(design_make(factors, &design));
	assert_string_equal(design.sides->key, "side");
	for (unsigned int round = 1; round <= 1000; round++) {
		const char *order = order_of_round(&design, 7, round);

		assert_true(
			g_regex_match_simple("^(?:(?:a(..) b\\1|b(..) a\\2) ?){6}$", order, 0, 0));
		assert_false(g_regex_match_simple("(\\w{3}).*\\1", order, 0, 0));
		assert_ptr_equal(order, order_of_round(&design, 7, round));
		g_hash_table_add(orders, (void *)order);
		a_first += *order == 'a';
	}
	assert_in_range(a_first, 450, 550);
	assert_in_range(g_hash_table_size(orders), 970, 1000);
	assert_ptr_not_equal(order_of_round(&design, 7, 1), order_of_round(&design, 8, 1));
}

static void a_kernel_tag_is_the_release_or_its_part_before_a_dot(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) factors = NULL;
	scoped(design_clear) struct design design = {};

	assert_ok(factors_add(&factors, "kernel=6.1,6.12,6.12.1-patched", false));
	assert_ok(design_make(factors, &design));
	assert_true(design_fits_kernel(&design, "6.1", "6.1.0-59-amd64"));
	assert_true(design_fits_kernel(&design, "6.12", "6.12.1"));
	assert_true(design_fits_kernel(&design, "6.12.1-patched", "6.12.1-patched"));
	assert_false(design_fits_kernel(&design, "6.1", "6.12.1"));
	assert_false(design_fits_kernel(&design, "6.12", "6.12.1-patched"));
	assert_false(design_fits_kernel(&design, "6.12.1", "6.12.1-other"));
}

static void only_the_keys_in_braces_are_filled_in_and_only_once(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) values = pairs_new();

	pairs_add(values, "a", "{b}");
	pairs_add(values, "b", "2");
	assert_string_equal(text_keep(placeholders_fill("{a} {B} ${b} {c} {{b}} {b", values)),
			    "{b} 2 ${b} {c} {2} {b");
}

static GString *pooled;

static void note_result(const struct result *result, void *context G_GNUC_UNUSED)
{
	g_string_append_printf(pooled, "%s=%g ", result->name, result->value);
}

static void note_mark(const char *phase, uint64_t due_ns, void *context G_GNUC_UNUSED)
{
	g_string_append_printf(pooled, "@%s:%" PRIu64 " ", phase, due_ns);
}

static void note_loss(const char *result, void *context G_GNUC_UNUSED)
{
	g_string_append_printf(pooled, "lost:%s ", result ?: "mark");
}

static struct pooling *two_copies(void)
{
	pooled = g_string_truncate(pooled ?: g_string_new(NULL), 0);
	return pooling_new(2, &(struct pooling_handlers){ note_result, note_mark, note_loss });
}

static void copies_add_up_rates_and_counts_and_average_times(void **state G_GNUC_UNUSED)
{
	scoped(pooling_free) struct pooling *pooling = two_copies();

	for (unsigned int i = 0; i < 3; i++) {
		const double value = 10 * (i + 1);

		pooling_result(pooling, i / 2, &(struct result){ "speed", value, "MB/s", true });
		pooling_result(pooling, i / 2, &(struct result){ "rows", value, "rows", true });
		pooling_result(pooling, i / 2, &(struct result){ "wait", value, "ms" });
	}
	pooling_result(pooling, 0, &(struct result){ "lone", 1, "1/s", true });
	pooling_finish(pooling);
	assert_string_equal(pooled->str, "speed=45 rows=60 wait=22.5 lost:lone ");
}

static void a_phase_starts_with_the_last_copy_and_has_its_own_results(void **state G_GNUC_UNUSED)
{
	scoped(pooling_free) struct pooling *pooling = two_copies();

	pooling_result(pooling, 0, &(struct result){ "tps", 1, "1/s", true });
	pooling_mark(pooling, 0, "measure", 5);
	pooling_result(pooling, 0, &(struct result){ "tps", 100, "1/s", true });
	pooling_result(pooling, 1, &(struct result){ "tps", 2, "1/s", true });
	pooling_mark(pooling, 1, "other", 6);
	pooling_mark(pooling, 1, "measure", 9);
	pooling_result(pooling, 1, &(struct result){ "tps", 200, "1/s", true });
	pooling_finish(pooling);
	assert_string_equal(pooled->str, "lost:mark tps=3 @measure:9 tps=300 ");
}

static void a_setting_reads_back_as_the_kernel_shows_it(void **state G_GNUC_UNUSED)
{
	assert_true(setting_agrees("/enabled", "on", "0x0007"));
	assert_true(setting_agrees("/enabled", "off", "N"));
	assert_true(setting_agrees("/cpu.max", "5000", "5000 100000"));
	assert_true(setting_agrees("/memory.max", "1G", "1073741824"));
	assert_true(setting_agrees("/memory.max", text_phrase("%d", getpagesize() + 1),
				   text_phrase("%d", getpagesize())));
	assert_true(setting_agrees("/memory.limit_in_bytes", "-1", "9223372036854771712"));
	assert_false(setting_agrees("/enabled", "on", "0x0006"));
	assert_false(setting_agrees("/enabled", "7", "0x0003"));
	assert_false(setting_agrees("/swappiness", "10", "100"));
	assert_false(setting_agrees("/compressor", "lz4", "lz4hc"));
	assert_false(setting_agrees("/memory.max", "1G", "max"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_round_has_each_cell_once_and_the_sides_of_a_group_together),
		cmocka_unit_test(a_kernel_tag_is_the_release_or_its_part_before_a_dot),
		cmocka_unit_test(only_the_keys_in_braces_are_filled_in_and_only_once),
		cmocka_unit_test(copies_add_up_rates_and_counts_and_average_times),
		cmocka_unit_test(a_phase_starts_with_the_last_copy_and_has_its_own_results),
		cmocka_unit_test(a_setting_reads_back_as_the_kernel_shows_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
