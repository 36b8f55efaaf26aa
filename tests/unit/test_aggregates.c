// SPDX-License-Identifier: GPL-2.0-or-later
/* From BPF programs to the views, in the running kernel, with a generated cgroup tree. */
#include "ebpf_rig.h"

#include "collect/probes/metrics.h"
#include "collect/probes/rollup.h"
#include "test_aggregates.skel.h"

#define WAITS "lru_lock.contended"

/* The machine may have real kills meanwhile. */
#define EVENTS(kind)                                                                               \
	"SELECT detail FROM events WHERE kind = '" kind "' AND detail LIKE '%2147483647%'"

extern const struct source mglru_source, oom_source, reclaim_source;

static const char *name_number(struct ebpf_context *ebpf G_GNUC_UNUSED, const union label *label)
{
	static char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, label->number);
	return text;
}

static void open_ebpf(void)
{
	static const struct family_metrics families[] = {
		{ LOCK_WAIT, { WAITS, "lru_lock.wait_ns" }, "lru_lock", name_number },
		{},
	};

	rig_open_ebpf(test_aggregates_bpf__elf_bytes,
		      "wait_for wait_in_cgroup wait_with_label start_wait end_wait kill");

	struct rollup *rollup = rollup_new(rig.collector->ebpf, lru_lock_metrics, families);

	rollup_measure(rollup, LOCK_WAIT, true);
	collector_add_step(rig.collector, rollup_sample, rollup);
}

static void a_length_lands_in_the_bucket_that_holds_it(void **state G_GNUC_UNUSED)
{
	const uint64_t lengths[] = { 0, 63, 64, 127, 128, 1000000, UINT64_C(1) << 50 };

	open_ebpf();
	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
		happen("wait_for", lengths[i]);
	rig_sample();
	assert_rows("SELECT low_ns, high_ns, count FROM histograms ORDER BY 1",
		    "0|64|2;64|128|2;128|256|1;524288|1048576|1;1099511627776|2199023255552|1");
}

static void an_end_before_its_start_or_without_one_is_dropped(void **state G_GNUC_UNUSED)
{
	open_ebpf();
	happen("wait_for", -1);
	happen("end_wait", 0);
	rig_sample();
	assert_rows("SELECT count(*) FROM histograms", "0");
	assert_values("lru_lock.wait_ns", SCOPE_SYSTEM, "0");
	assert_rows(LOST("unpaired_events"), "2");
	assert_rows("SELECT detail FROM events WHERE kind = 'lost'",
		    "{\"what\":\"unpaired_events\",\"count\":2}");
}

static void a_running_timer_counts_in_each_sample_and_only_once(void **state G_GNUC_UNUSED)
{
	open_ebpf();
	happen("start_wait", 0);
	rig_sample();
	rig_sample();

	g_autofree char *length = g_strdup_printf("3|%d", happen("end_wait", 0));

	rig_sample();
	assert_values(WAITS, SCOPE_SYSTEM, "0;0;1");
	assert_rows("SELECT count(*), sum(value) FROM samples WHERE metric = 'lru_lock.wait_ns' "
		    "AND label = '' AND value > 0",
		    length);
}

static void counts_roll_up_and_end_with_their_cgroup(void **state G_GNUC_UNUSED)
{
	const uint64_t parent = make_cgroup("a"), child = make_cgroup("a/b");

	make_cgroup("idle");
	open_ebpf();
	happen("wait_in_cgroup", parent);
	happen("wait_in_cgroup", child);
	rig_sample();
	rig_sample();
	happen("wait_in_cgroup", child);
	unlink(rig_path("sys/fs/cgroup/a/b/memory.stat"));
	rmdir(rig_path("sys/fs/cgroup/a/b"));
	rig_sample();
	rig_sample();
	assert_values(WAITS, SCOPE_SYSTEM, "2;0;1;0");
	assert_values(WAITS, "cgroup:/a", "2;0;1;0");
	assert_values(WAITS, "cgroup:/a/b", "1;0;1");
	assert_values(WAITS, "cgroup:/idle", "");
	assert_rows("SELECT node, value FROM totals WHERE metric = '" WAITS "' AND "
		    "scope = 'cgroup:/a' ORDER BY 1",
		    "NULL|3;1|3");
}

static void a_full_table_keeps_the_total_and_says_so(void **state G_GNUC_UNUSED)
{
	open_ebpf();

	const uint64_t slots = (rig.collector->ebpf->settings.set_mask + 1) * WAYS;
	g_autofree char *total = g_strdup_printf("%" PRIu64, 3 * slots);
	g_autofree char *lost = g_strdup_printf("%" PRIu64, 2 * slots);

	for (uint64_t id = 0; id < 3 * slots; id++)
		happen("wait_in_cgroup", UINT64_MAX - id);
	rig_sample();
	assert_values(WAITS, SCOPE_SYSTEM, total);
	assert_rows(LOST("cgroup_detail"), lost);
}

static void slots_are_used_again_as_cgroups_come_and_go(void **state G_GNUC_UNUSED)
{
	open_ebpf();
	for (uint64_t id = 1; id <= 5000; id++) {
		happen("wait_in_cgroup", UINT64_MAX - id);
		if (id % 250)
			continue;
		g_usleep(100 * 1000);
		rig_sample();
	}
	assert_rows("SELECT value FROM totals WHERE metric = '" WAITS
		    "' AND label = '' AND node IS NULL",
		    "5000");
	assert_rows(LOST(""), "0");
}

static void labels_past_the_limit_add_up_as_other(void **state G_GNUC_UNUSED)
{
	open_ebpf();
	for (uint64_t label = 1; label <= 100; label++)
		happen("wait_with_label", label);
	rig_sample();
	assert_rows("SELECT count(*), sum(value), sum(value * (label = '(other)')) FROM samples "
		    "WHERE metric = '" WAITS "' AND label != ''",
		    "65|100|36");
}

static void a_missing_hook_leaves_its_probe_unavailable_with_the_reason(void **state G_GNUC_UNUSED)
{
	/* The first sample has freed the BTF, so the kernel now seems to have no hooks at all. */
	open_ebpf();
	oom_source.open(rig.collector);
	assert_int_equal(probe_list_find(rig.collector->probes, "oom")->state, PROBE_UNAVAILABLE);
	assert_string_equal(probe_list_find(rig.collector->probes, "oom")->reason,
			    "this kernel has no tracepoint mm_vmscan_direct_reclaim_end");
}

static void an_oom_event_has_each_field_with_its_type(void **state G_GNUC_UNUSED)
{
	const uint64_t cgroup = make_cgroup("a");
	const uint64_t rss_bytes = (UINT64_C(1) << 32) * getpagesize();
	g_autofree char *expected = g_strdup_printf(
		"{\"victim\":\"hog\",\"pid\":2147483647,\"rss_bytes\":%" PRIu64
		",\"cgroup\":\"/a\","
		"\"constraint\":\"cgroup\",\"limit_cgroup\":\"/a\"};"
		"{\"victim\":\"hog\",\"pid\":2147483647,\"rss_bytes\":%" PRIu64 ",\"cgroup\":null,"
		"\"constraint\":\"global\",\"limit_cgroup\":null}",
		rss_bytes, rss_bytes);

	open_ebpf();
	open_with_btf(&oom_source);
	happen("kill", cgroup);
	happen("kill", 0);
	rig_sample();
	assert_rows(EVENTS("oom"), expected);
}

static void add_struct(struct btf *btf, const char *name, const char *field)
{
	if (kernel_has_member(rig.collector->ebpf->types, BTF_KIND_STRUCT, name, field))
		return;

	const int type = btf__add_int(btf, "int", sizeof(int), 0);

	assert_true(btf__add_struct(btf, name, sizeof(int)) > 0);
	assert_int_equal(btf__add_field(btf, field, type, 0, 0), 0);
}

static void sample_with_mglru(const char *enabled, enum probe_state pages)
{
	rig_write("sys/kernel/mm/lru_gen/enabled", enabled);
	rig_sample();
	assert_int_equal(probe_list_find(rig.collector->probes, "reclaim_pages")->state, pages);
}

static void pages_are_not_measured_while_an_early_mglru_is_on(void **state G_GNUC_UNUSED)
{
	open_ebpf();

	struct btf *early = btf__load_vmlinux_btf();

	rig_use_btf(btf__load_vmlinux_btf());
	rig.collector->ebpf->no_functions = "for this test";
	add_struct(early, "lruvec", "lrugen");
	add_struct(early, "trace_event_raw_mm_vmscan_lru_isolate", "isolate_mode");
	rig_write("sys/kernel/mm/lru_gen/enabled", "0x0000\n");
	mglru_source.open(rig.collector);
	rig_use_btf(early);
	reclaim_source.open(rig.collector);
	sample_with_mglru("0x0006\n", PROBE_ON);
	sample_with_mglru("0x0007\n", PROBE_OFF);
	sample_with_mglru("0x0000\n", PROBE_ON);
	assert_values("mglru.enabled", SCOPE_SYSTEM, "0;1;0");
	assert_rows("SELECT time - 1000 FROM samples WHERE metric = 'reclaim.scanned.file' AND "
		    "scope = 'system' AND node IS NULL ORDER BY 1",
		    "1.0;3.0");
	assert_rows("SELECT detail FROM events WHERE kind = 'mglru'",
		    "{\"enabled\":true};{\"enabled\":false}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_length_lands_in_the_bucket_that_holds_it),
		RIG_TEST(an_end_before_its_start_or_without_one_is_dropped),
		RIG_TEST(a_running_timer_counts_in_each_sample_and_only_once),
		RIG_TEST(counts_roll_up_and_end_with_their_cgroup),
		RIG_TEST(a_full_table_keeps_the_total_and_says_so),
		RIG_TEST(slots_are_used_again_as_cgroups_come_and_go),
		RIG_TEST(labels_past_the_limit_add_up_as_other),
		RIG_TEST(a_missing_hook_leaves_its_probe_unavailable_with_the_reason),
		RIG_TEST(an_oom_event_has_each_field_with_its_type),
		RIG_TEST(pages_are_not_measured_while_an_early_mglru_is_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
