// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets up what the probes share, and records what they cost and what they lost. */
#include "collect/probes/ebpf.h"

#include <bpf/bpf.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "collect/cgroup/cgroups.h"
#include "collect/probes/cgroup_lookup.h"
#include "collect/probes/hook_kinds.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "lookups.skel.h"
#include "symbols/kallsyms.h"
#include "threads.h"
#include "timers.skel.h"

/* It takes a system call for each program. */
#define READ_MISSES_EVERY_NS (10 * NS_PER_S)

/*
 * The sizes of the maps. An aggregate with its timer takes 336 bytes, so the tables take 1.3 to
 * 42 MiB, and losses begin when about half are in use. Per-CPU hash maps would take 1.7 GiB for
 * the faults of 256 CPUs and 5,000 cgroups, and would be copied whole at each sample.
 */
enum {
	AGGREGATES_MIN = 4096,
	AGGREGATES_MAX = 131072,
	AGGREGATES_PER_CPU = 256,
	AGGREGATES_PER_CGROUP = 16,
	LRUVECS_MIN = 4096,
	LRUVECS_PER_CGROUP = 2, /* on each node; leaves room for removed ones, and for growth */
	EVENT_RING_BYTES = 64 * 1024,
};

enum {
	/* libbpf reads the kernel's BTF again for some objects. */
	KEPT_BYTES_WHILE_LOADING = 32 << 20,
	KEPT_BYTES = 512 << 10,
};

static const char *const loss_names[LOSSES] = {
	[LOST_AGGREGATE] = "cgroup_detail",  [LOST_TIMER] = "timers",
	[LOST_UNPAIRED] = "unpaired_events", [LOST_SLOW_FAULT] = "slow_faults",
	[LOST_STALL_EVENT] = "stall_events", [LOST_OOM_EVENT] = "oom_events",
	[LOST_GENERATIONS] = "generations",  [LOST_HOOK] = "missed_hooks",
	[LOST_END] = "missed_ends",
};

void *ebpf_memory(struct ebpf_context *ebpf, enum shared_map which)
{
	struct map *map = &ebpf->maps[which];

	if (map->memory)
		return map->memory;

	void *memory = mmap(NULL, map->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, map->fd, 0);

	return map->memory = memory == MAP_FAILED ? NULL : memory;
}

const char *ebpf_symbol(struct ebpf_context *ebpf, uint64_t address)
{
	char *name = g_hash_table_lookup(ebpf->symbols, GSIZE_TO_POINTER(address));

	if (name)
		return name;
	/* The kernel writes "function [module]". */
	if (!ebpf->kernel_names_addresses)
		name = g_strdup(kallsyms_name(address));
	else if (probe_run(ebpf->lookups, "name_address", address) >= 0)
		name = g_strndup(ebpf->shared->symbol, strcspn(ebpf->shared->symbol, " "));
	if (!name)
		name = g_strdup_printf("0x%" PRIx64, address);
	g_hash_table_insert(ebpf->symbols, GSIZE_TO_POINTER(address), name);
	return name;
}

/* A ring buffer has no element size, and its entries are bytes. */
static int make_map(struct ebpf_context *ebpf, enum shared_map which, const char *name,
		    size_t element_bytes, uint32_t entries)
{
	LIBBPF_OPTS(bpf_map_create_opts, mappable, .map_flags = BPF_F_MMAPABLE);
	const int fd = element_bytes
			       ? bpf_map_create(BPF_MAP_TYPE_ARRAY, name, sizeof(uint32_t),
						element_bytes, entries, &mappable)
			       : bpf_map_create(BPF_MAP_TYPE_RINGBUF, name, 0, 0, entries, NULL);

	if (fd == -EPERM)
		return fail(fd, "needs root, or CAP_BPF and CAP_PERFMON");
	if (fd < 0)
		return fail_errno("the kernel refuses the BPF map %s", name);
	ebpf->maps[which] = (struct map){ name, fd, entries, element_bytes * entries };
	return 0;
}

static int make_stall_map(struct ebpf_context *ebpf)
{
	static const char name[] = "stall_events";
	const int fd = bpf_map_create(BPF_MAP_TYPE_HASH, name, sizeof(uint64_t),
				      sizeof(struct stall_event), STALL_EVENTS_MAX, NULL);

	if (fd < 0)
		return fail_errno("the kernel refuses the BPF map %s", name);
	ebpf->maps[MAP_STALL_EVENTS] = (struct map){ name, fd, STALL_EVENTS_MAX };
	return 0;
}

static int make_maps(struct ebpf_context *ebpf)
{
	const uint32_t cgroups = cgroups_all(ebpf->collector->cgroups)->len;
	const uint32_t wanted =
		AGGREGATES_PER_CPU * ebpf->cpu_count + AGGREGATES_PER_CGROUP * cgroups;
	const uint32_t slots =
		1u << g_bit_storage(CLAMP(wanted, AGGREGATES_MIN, AGGREGATES_MAX) - 1);
	const uint32_t sets = slots / WAYS;

	ebpf->settings.set_mask = sets - 1;
	TRY(make_map(ebpf, MAP_STATE, "shared", sizeof(struct shared), 1));
	TRY(make_map(ebpf, MAP_CPUS, "cpus", sizeof(struct cpu_state), ebpf->cpu_count));
	TRY(make_map(ebpf, MAP_AGGREGATE_TAGS, "aggregate_tags", sizeof(struct tag_set), sets));
	TRY(make_map(ebpf, MAP_AGGREGATES, "aggregates", sizeof(struct aggregate),
		     OVERFLOW_AGGREGATES + slots));
	TRY(make_map(ebpf, MAP_TIMER_TAGS, "timer_tags", sizeof(struct tag_set), sets));
	TRY(make_map(ebpf, MAP_TIMERS, "timers", sizeof(struct timer), slots));
	TRY(make_map(ebpf, MAP_FAULT_SLOTS, "fault_slots", sizeof(struct fault_slot), FAULT_SLOTS));
	TRY(make_map(ebpf, MAP_LOCK_WAITS, "lock_waits", sizeof(struct lock_waits),
		     LOCK_WAIT_SLOTS));
	TRY(make_map(ebpf, MAP_MMAP_WAITS, "mmap_waits", sizeof(struct mmap_wait),
		     MMAP_WAIT_SLOTS));
	TRY(make_map(ebpf, MAP_WAKEUPS, "wakeups", 0, getpagesize()));
	TRY(make_stall_map(ebpf));
	TRY(make_map(ebpf, MAP_OOM_EVENTS, "oom_events", 0, EVENT_RING_BYTES));
	for (enum shared_map map = 0; map <= MAP_TIMERS; map++)
		if (!ebpf_memory(ebpf, map))
			return fail_errno("cannot map the BPF map %s", ebpf->maps[map].name);
	ebpf->shared = ebpf->maps[MAP_STATE].memory;
	ebpf->cpus = ebpf->maps[MAP_CPUS].memory;
	return 0;
}

/* 0 unless /proc/kallsyms lists data symbols, which takes CONFIG_KALLSYMS_ALL. */
static uint64_t node_data_address(void)
{
	scoped(fclose) FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[512];

	while (symbols && fgets(line, sizeof(line), symbols))
		if (g_str_has_suffix(line, " node_data\n"))
			return strtoull(line, NULL, 16);
	return 0;
}

/* Leaves shared->nodes at 0 if they can't be found. */
static void find_nodes(struct ebpf_context *ebpf)
{
	probe_run(ebpf->lookups, "find_nodes", 0);
	if (!ebpf->shared->nodes)
		probe_run(ebpf->lookups, "find_nodes", node_data_address());
}

const char *ebpf_why_no_lruvecs(const struct ebpf_context *ebpf)
{
	if (ebpf->unusable || ebpf->shared->nodes)
		return NULL;
	return "cannot find the memory nodes: there may be at most 64, and without memory cgroups "
	       "it takes CONFIG_KALLSYMS_ALL";
}

static int load_btf(struct ebpf_context *ebpf)
{
	g_autofree char *path =
		g_strconcat(ebpf->collector->options.root, "/sys/kernel/btf/vmlinux", NULL);

	ebpf->types = kernel_types_new(btf__parse_raw(path));
	if (!ebpf->types)
		return fail(-ENOENT, "needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF)");
	return 0;
}

/* Freed memory up to this size stays with the process, and so needs no new page faults. */
static void keep_freed_memory(int bytes)
{
	mallopt(M_MMAP_THRESHOLD, bytes);
	mallopt(M_TRIM_THRESHOLD, bytes);
}

static void end_loading(struct ebpf_context *ebpf)
{
	g_clear_pointer(&ebpf->types, kernel_types_free);
	keep_freed_memory(KEPT_BYTES);
	malloc_trim(0);
}

/* Both the verifier and this architecture's JIT compiler must know them, so this tries one. */
static bool has_atomic_swaps(void)
{
	static const struct bpf_insn swap[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -8 },
		{ BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_10, BPF_REG_0, -8, BPF_XCHG },
		{ BPF_JMP | BPF_EXIT },
	};
	const int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", swap,
				     G_N_ELEMENTS(swap), NULL);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static int load_lookups(struct ebpf_context *ebpf)
{
	ebpf->settings.has_atomic_swaps = has_atomic_swaps();
	ebpf->kernel_names_addresses =
		kernel_has_member(ebpf->types, BTF_KIND_ENUM, "bpf_func_id", "BPF_FUNC_snprintf");

	const struct method lookups = {
		.programs = ebpf->kernel_names_addresses
				    ? "find_nodes ?cgroup_made ?cgroup_removed name_address"
				    : "find_nodes ?cgroup_made ?cgroup_removed",
	};

	TRY(probe_load(ebpf, lookups_bpf__elf_bytes, &lookups, &ebpf->lookups));
#ifndef __x86_64__
	/* What stands in for them relies on the order of stores. */
	if (!ebpf->settings.has_atomic_swaps)
		return fail(-EOPNOTSUPP, "this kernel's BPF has no atomic swaps");
#endif
	/* The first lookup reads the table, which would take too long in a sample. */
	if (!ebpf->kernel_names_addresses)
		kallsyms_read();
	return 0;
}

static int load_timers(struct ebpf_context *ebpf)
{
	static const struct method timers = { .programs = "is_under_way own_process ?task_exits" };

	TRY(probe_load(ebpf, timers_bpf__elf_bytes, &timers, &ebpf->timers));
	ebpf->shared->recorder_pid = probe_run(ebpf->timers, "own_process", 0);
	return 0;
}

static int set_up(struct ebpf_context *ebpf)
{
	const int cpus = libbpf_num_possible_cpus();

	if (cpus <= 0)
		return fail(-ENOENT, "cannot read /sys/devices/system/cpu/possible");
	ebpf->cpu_count = cpus;
	TRY(make_maps(ebpf));
	TRY(load_btf(ebpf));
	TRY(hook_kinds_register());
	keep_freed_memory(KEPT_BYTES_WHILE_LOADING);

	const int result = load_lookups(ebpf) ?: load_timers(ebpf);

	if (result == -EPERM)
		return fail(result, "needs root, or CAP_BPF and CAP_PERFMON");
	if (result < 0)
		return fail_within(result, "needs Linux 5.10 or later (5.18 on arm64)");
	find_nodes(ebpf);

	const uint32_t cgroups = cgroups_all(ebpf->collector->cgroups)->len;

	return make_map(ebpf, MAP_GENERATIONS, "generations", sizeof(struct generations),
			LRUVECS_MIN + LRUVECS_PER_CGROUP * cgroups * ebpf->shared->nodes);
}

/* libbpf's long warnings are shown only on request: a probe's status says why it failed. */
G_GNUC_PRINTF(2, 0)
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level != LIBBPF_WARN || !getenv("RECLAIMSCOPE_BPF_LOG"))
		return 0;

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	log_warn("%s", g_strchomp(text));
	return 0;
}

static void put_lost(struct ebpf_context *ebpf, size_t loss, uint64_t count)
{
	const struct series series = { probe_metric(ebpf_metrics, "self.lost"), SCOPE_SYSTEM,
				       NO_NODE, loss < LOSSES ? loss_names[loss] : "" };

	if (!ebpf->lost[loss] && (count || loss == LOSSES))
		ebpf->lost[loss] = sampler_track(ebpf->collector->sampler, &series);
	if (ebpf->lost[loss])
		track_put(ebpf->lost[loss], count);
}

void ebpf_lose(const struct ebpf_context *ebpf, enum loss loss)
{
	__atomic_fetch_add(&ebpf->shared->lost[loss], 1, __ATOMIC_RELAXED);
}

static void read_missed_hooks(struct ebpf_context *ebpf)
{
	const uint64_t now_ns = clock_ns();
	uint64_t total = 0;

	if (!ebpf->collector->ends_phase && now_ns - ebpf->misses_read_ns < READ_MISSES_EVERY_NS)
		return;
	ebpf->misses_read_ns = now_ns;
	for_each(const struct probe *, probe, ebpf->probes)
		total += probe_missed_hooks(probe, NULL);
	if (total <= ebpf->missed_hooks)
		return;
	STORE(ebpf->shared->lost[LOST_HOOK], total - ebpf->missed_hooks);
	ebpf->missed_hooks = total;
}

/* After the probes' own steps, which may find losses too. */
static void sample_losses(void *state)
{
	struct ebpf_context *ebpf = state;

	read_missed_hooks(ebpf);
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		const uint64_t count = TAKE(ebpf->shared->lost[loss]);

		put_lost(ebpf, loss, count);
		put_lost(ebpf, LOSSES, count);
		collector_event_lost(ebpf->collector, loss_names[loss], count);
	}
}

static void ebpf_sample(void *state)
{
	struct ebpf_context *ebpf = state;
	uint64_t cost_ns = LOAD(ebpf->switch_ns);

	/* Every probe has loaded by now, and that left megabytes of freed memory behind. */
	if (ebpf->types)
		end_loading(ebpf);
	if (ebpf->unusable)
		return;
	/* A node's memory can come online at any time. */
	if (ebpf->shared->nodes)
		probe_run(ebpf->lookups, "find_nodes", 0);
	for (unsigned int cpu = 0; cpu < ebpf->cpu_count; cpu++)
		for (enum probe_group group = 0; group < PROBE_GROUPS; group++)
			cost_ns += LOAD(ebpf->cpus[cpu].cost_ns[group]);
	track_put_reading(ebpf->cost, cost_ns);
}

static void ebpf_free(void *state)
{
	struct ebpf_context *ebpf = state;

	for (const struct map *map = ebpf->maps; map < ebpf->maps + SHARED_MAPS; map++) {
		if (map->memory)
			munmap(map->memory, map->bytes);
		if (map->name)
			close(map->fd);
	}
	kernel_types_free(ebpf->types);
	g_hash_table_unref(ebpf->symbols);
	g_ptr_array_unref(ebpf->probes);
	g_free(ebpf->unusable);
	g_free(ebpf);
}

static void ebpf_open(struct collector *collector)
{
	struct ebpf_context *ebpf = collector->ebpf = NEW(struct ebpf_context, 1);

	collector_own(collector, ebpf, ebpf_free);
	collector_add_step(collector, ebpf_sample, ebpf);
	libbpf_set_print(log_libbpf);
	ebpf->collector = collector;
	ebpf->settings.stall_threshold_ns = collector->options.stall_threshold_ns;
	ebpf->settings.has_budget = collector->options.budget > 0;
	ebpf->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	ebpf->probes = g_ptr_array_new();
	if (collector->options.no_function_probes)
		ebpf->no_functions = "switched off by --no-function-probes";
	if (set_up(ebpf) < 0) {
		ebpf->unusable = g_strdup(error_text());
		return;
	}
	ebpf->cgroup_lookup =
		cgroup_lookup_new(collector, probe_map(ebpf->lookups, "cgroup_names"));
	ebpf->cost = sampler_track_whole(collector->sampler,
					 probe_metric(ebpf_metrics, "self.probe_ns"), SCOPE_SYSTEM);
	collector_add_last_step(collector, sample_losses, ebpf);
}

const struct source ebpf_source = { "ebpf", ebpf_metrics, ebpf_open };
