// SPDX-License-Identifier: GPL-2.0-or-later
/* Brief windows in the running kernel, during storms of the test's own faults. */
#include "ebpf_rig.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "base/units.h"

#define PATIENCE_NS (60 * NS_PER_S)

enum {
	FAULTS_PER_STEP = 16,
	WINDOWS = 14
};

extern const struct source fault_source;

/* The test keeps the kernel's counters, so that this machine's swap and nodes don't matter. */
static int vmstat;

static void write_vmstat(uint64_t faults, const char *other_line)
{
	g_autofree char *text = g_strdup_printf("nr_free_pages 1\npgfault %012" PRIu64 "\n%s\n",
						faults, other_line);

	assert_int_equal(pwrite(vmstat, text, strlen(text), 0), strlen(text));
}

static void open_faults(const char *vmstat_line)
{
	rig_write("proc/vmstat", "");
	vmstat = open(rig_path("proc/vmstat"), O_WRONLY | O_CLOEXEC);
	write_vmstat(1, vmstat_line);
	rig_open_context();
	open_with_btf(&fault_source);

	const struct probe_status *probe = probe_list_find(rig.collector->probes, "fault");

	if (!streq(probe->method ?: "", "tracepoint")) {
		print_message("this kernel has no tracepoint at the end of a fault\n");
		skip();
	}
	if (kernel_has(rig.collector->ebpf->types, BTF_KIND_FUNC, "__count_memcg_events")) {
		print_message("this kernel ends a fault with interrupts off\n");
		skip();
	}
	rig_sample();
}

/* A few faults of other processes are enough to keep windows from being brief. */
static void give_up(void)
{
	const struct ebpf_context *ebpf = rig.collector->ebpf;
	uint64_t told = 0, failed = 0;

	for (unsigned int cpu = 0; cpu < ebpf->cpu_count; cpu++) {
		told += LOAD(ebpf->cpus[cpu].mappings_told);
		failed += LOAD(ebpf->cpus[cpu].mappings_failed);
	}
	assert_true(LOAD(ebpf->shared->opening) >= WINDOWS);
	assert_in_range(failed, 1, told / 20);
	print_message("other processes took faults that their mappings don't tell\n");
	skip();
}

/* Faults on one page, until so many windows have opened. Returns how many of them were brief. */
static unsigned int storm(int fd, bool writes, const char *vmstat_line, bool counts_brief_only)
{
	open_faults(vmstat_line);

	const struct shared *shared = rig.collector->ebpf->shared;
	const uint64_t until_ns = clock_ns() + PATIENCE_NS;
	volatile char *page = mmap(NULL, 1, PROT_READ | (writes ? PROT_WRITE : 0),
				   MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	uint32_t last_brief = 0, brief = 0;

	assert_true(page != MAP_FAILED);
	for (uint64_t faults = 1; (counts_brief_only ? brief : LOAD(shared->opening)) < WINDOWS;
	     faults++) {
		if (writes)
			*page = 1;
		else
			(void)*page;
		madvise((void *)page, 1, MADV_DONTNEED);

		const uint32_t opening = LOAD(shared->opening);

		if (LOAD(shared->gates[GROUP_FAULTS]) >= GATE_SAMPLED &&
		    LOAD(shared->window_is_brief) && opening != last_brief) {
			last_brief = opening;
			brief++;
		}
		if (faults % FAULTS_PER_STEP == 0)
			write_vmstat(faults, vmstat_line);
		if (clock_ns() > until_ns)
			give_up();
	}
	rig_sample();
	munmap((void *)page, 1);
	close(vmstat);
	return brief;
}

/* The percentage of the kinds that match, in a storm whose windows are mostly brief. */
static unsigned int percent_of(const char *kind, int fd, bool writes)
{
	g_autofree char *sql = g_strdup_printf(
		"SELECT 100 * total(value * (metric GLOB 'fault.%s.count' AND metric != 'fault.all.count')) / "
		"total(value * (metric = 'fault.all.count')) FROM samples WHERE scope = 'system'",
		kind);

	storm(fd, writes, "nr_swapcached 0", true);
	if (fd >= 0)
		close(fd);
	return g_strtod(sql_rows(rig.store, sql), NULL);
}

static void a_write_to_anonymous_memory_is_anon(void **state G_GNUC_UNUSED)
{
	assert_in_range(percent_of("anon", -1, true), 70, 100);
}

static void a_read_of_the_zero_page_has_no_kind(void **state G_GNUC_UNUSED)
{
	assert_in_range(percent_of("*", -1, false), 0, 30);
}

static void shared_memory_is_shmem(void **state G_GNUC_UNUSED)
{
	const int fd = memfd_create("shared", MFD_CLOEXEC);

	assert_int_equal(write(fd, "x", 1), 1);
	assert_in_range(percent_of("shmem", fd, false), 70, 100);
}

static void a_write_to_a_private_copy_of_a_file_is_file(void **state G_GNUC_UNUSED)
{
	const int fd = open("/bin/sh", O_RDONLY | O_CLOEXEC);
	struct statfs system;

	assert_int_equal(fstatfs(fd, &system), 0);
	if (system.f_type == TMPFS_MAGIC) {
		print_message("the system's programs are on tmpfs\n");
		skip();
	}
	assert_in_range(percent_of("file", fd, true), 70, 100);
}

static void no_window_is_brief_with_pages_in_the_swap_cache(void **state G_GNUC_UNUSED)
{
	assert_int_equal(storm(-1, true, "nr_swapcached 1", false), 0);
}

static void no_window_is_brief_once_nodes_are_balanced(void **state G_GNUC_UNUSED)
{
	assert_int_equal(storm(-1, true, "numa_pte_updates 1", false), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_write_to_anonymous_memory_is_anon),
		RIG_TEST(a_read_of_the_zero_page_has_no_kind),
		RIG_TEST(shared_memory_is_shmem),
		RIG_TEST(a_write_to_a_private_copy_of_a_file_is_file),
		RIG_TEST(no_window_is_brief_with_pages_in_the_swap_cache),
		RIG_TEST(no_window_is_brief_once_nodes_are_balanced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
