// SPDX-License-Identifier: GPL-2.0-or-later
#include "support.h"

#include "collect/source.h"

static GString *calls;

static void note_call(void *word)
{
	g_string_append_printf(calls, "%s ", (const char *)word);
}

static void open_first(struct collector *collector)
{
	collector_own(collector, "maps", note_call);
	collector_add_step(collector, note_call, "1");
	collector_own(collector, "probe", note_call);
}

static void open_second(struct collector *collector)
{
	collector_add_step(collector, note_call, "2");
	collector_own(collector, "governor", note_call);
}

static struct collector *open_both(struct sampler *sampler)
{
	static const struct source first = { .open = open_first }, second = { .open = open_second };
	struct collect_options options = COLLECT_DEFAULTS;

	options.root = scratch_path("nothing");
	calls = calls ? g_string_truncate(calls, 0) : g_string_new(NULL);
	return collector_open((const struct source *[]){ &first, &second, NULL }, &options,
			      sampler);
}

static void steps_run_in_order_and_objects_are_released_in_reverse(void **state G_GNUC_UNUSED)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	struct collector *collector = open_both(sampler);

	collector_sample(collector);
	collector_sample(collector);
	collector_free(collector);
	assert_string_equal(calls->str, "1 2 1 2 governor probe maps ");
}

static void only_a_report_that_differs_counts_as_a_change(void **state G_GNUC_UNUSED)
{
	scoped(sampler_free) struct sampler *sampler = sampler_new();
	scoped(collector_free) struct collector *collector = open_both(sampler);
	struct probe_status status = { "oom", PROBE_ON, "tracepoint" };

	collector_report(collector, &status);
	collector->probes_changed = false;
	collector_report(collector, &status);
	assert_false(collector->probes_changed);
	status.reason = "a limit";
	collector_report(collector, &status);
	collector_report(collector, &status);
	assert_true(collector->probes_changed);
	assert_int_equal(collector->probes->len, 1);
	assert_string_equal(probe_list_find(collector->probes, "oom")->reason, "a limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_run_in_order_and_objects_are_released_in_reverse),
		cmocka_unit_test(only_a_report_that_differs_counts_as_a_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
