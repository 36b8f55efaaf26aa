// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets up what the probes share, and records what they cost and what they lost. */
#include "collect/probes/tracer.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/cgroup/cgroups.h"
#include "collect/probes/lineage.h"
#include "collect/probes/metrics.h"
#include "collect/probes/probe.h"
#include "tracer.skel.h"

/* docs/probes.md works out what these come to. */
enum {
	TALLIES_MIN = 4096,
	TALLIES_MAX = 131072,
	TALLIES_PER_CPU = 256,
	TALLIES_PER_CGROUP = 16,
	LRUVECS_MIN = 4096,
	LRUVECS_PER_CGROUP = 2, /* on each node; leaves room for removed ones, and for growth */
	EVENT_RING_BYTES = 64 * 1024,
};

static const char *const loss_names[LOSSES] = {
	[LOST_TALLY] = "cgroup_detail",	     [LOST_TIMER] = "timers",
	[LOST_UNPAIRED] = "unpaired_events", [LOST_SLOW_FAULT] = "slow_faults",
	[LOST_STALL_EVENT] = "stall_events", [LOST_OOM_EVENT] = "oom_events",
	[LOST_GENERATIONS] = "generations",
};

bool kernel_has(const struct tracer *tracer, int kind, const char *name)
{
	return tracer->btf && btf__find_by_name_kind(tracer->btf, name, kind) > 0;
}

bool kernel_has_member(const struct tracer *tracer, int kind, const char *type, const char *member)
{
	const int id = tracer->btf ? btf__find_by_name_kind(tracer->btf, type, kind) : 0;
	const struct btf_type *found = id > 0 ? btf__type_by_id(tracer->btf, id) : NULL;

	for (int i = 0; found && i < btf_vlen(found); i++) {
		const uint32_t name = btf_is_enum(found) ? btf_enum(found)[i].name_off
							 : btf_members(found)[i].name_off;

		if (streq(btf__name_by_offset(tracer->btf, name), member))
			return true;
	}
	return false;
}

void *tracer_memory(struct tracer *tracer, enum shared_map which)
{
	struct map *map = &tracer->maps[which];

	if (map->memory)
		return map->memory;

	void *memory = mmap(NULL, map->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, map->fd, 0);

	return map->memory = memory == MAP_FAILED ? NULL : memory;
}

const char *tracer_symbol(struct tracer *tracer, uint64_t address)
{
	char *name = g_hash_table_lookup(tracer->symbols, GSIZE_TO_POINTER(address));

	if (name)
		return name;
	/* The kernel writes "function [module]". */
	if (probe_run(tracer->helpers, "name_address", address) < 0)
		name = g_strdup_printf("0x%" PRIx64, address);
	else
		name = g_strndup(tracer->shared->symbol, strcspn(tracer->shared->symbol, " "));
	g_hash_table_insert(tracer->symbols, GSIZE_TO_POINTER(address), name);
	return name;
}

/* A ring buffer has no element size, and its entries are bytes. */
static int make_map(struct tracer *tracer, enum shared_map which, const char *name,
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
	tracer->maps[which] = (struct map){ name, fd, entries, element_bytes * entries };
	return 0;
}

static int make_maps(struct tracer *tracer)
{
	const uint32_t cgroups = cgroups_all(tracer->collector->cgroups)->len;
	const uint32_t wanted = TALLIES_PER_CPU * tracer->cpu_count + TALLIES_PER_CGROUP * cgroups;
	const uint32_t places = 1u << g_bit_storage(CLAMP(wanted, TALLIES_MIN, TALLIES_MAX) - 1);
	const uint32_t sets = places / WAYS;

	tracer->settings.set_mask = sets - 1;
	TRY(make_map(tracer, MAP_STATE, "shared", sizeof(struct shared), 1));
	TRY(make_map(tracer, MAP_CPUS, "cpus", sizeof(struct cpu_state), tracer->cpu_count));
	TRY(make_map(tracer, MAP_TALLY_TAGS, "tally_tags", sizeof(struct tag_set), sets));
	TRY(make_map(tracer, MAP_TALLIES, "tallies", sizeof(struct tally), SPARE_TALLIES + places));
	TRY(make_map(tracer, MAP_TIMER_TAGS, "timer_tags", sizeof(struct tag_set), sets));
	TRY(make_map(tracer, MAP_TIMERS, "timers", sizeof(struct timer), places));
	TRY(make_map(tracer, MAP_FAULT_SLOTS, "fault_slots", sizeof(struct fault_slot),
		     FAULT_SLOTS));
	TRY(make_map(tracer, MAP_BELL, "bell", 0, getpagesize()));
	TRY(make_map(tracer, MAP_STALL_EVENTS, "stall_events", 0, EVENT_RING_BYTES));
	TRY(make_map(tracer, MAP_OOM_EVENTS, "oom_events", 0, EVENT_RING_BYTES));
	for (enum shared_map map = 0; map <= MAP_TIMERS; map++)
		if (!tracer_memory(tracer, map))
			return fail_errno("cannot map the BPF map %s", tracer->maps[map].name);
	tracer->shared = tracer->maps[MAP_STATE].memory;
	tracer->cpus = tracer->maps[MAP_CPUS].memory;
	return 0;
}

/* Only a kernel that lists its data symbols gives this. */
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
static void find_nodes(struct tracer *tracer)
{
	probe_run(tracer->helpers, "find_nodes", 0);
	if (!tracer->shared->nodes)
		probe_run(tracer->helpers, "find_nodes", node_data_address());
}

const char *tracer_lruvec_trouble(const struct tracer *tracer)
{
	if (tracer->unusable || tracer->shared->nodes)
		return NULL;
	return "cannot find the memory nodes: there may be at most 64, and without memory cgroups "
	       "it takes CONFIG_KALLSYMS_ALL";
}

static int load_btf(struct tracer *tracer)
{
	g_autofree char *path =
		g_strconcat(tracer->collector->options.root, "/sys/kernel/btf/vmlinux", NULL);

	tracer->btf = btf__parse_raw(path);
	if (!tracer->btf)
		return fail(-ENOENT, "needs a kernel with BTF (CONFIG_DEBUG_INFO_BTF)");
	return 0;
}

static int set_up(struct tracer *tracer)
{
	static const struct method helpers = {
		.programs = "name_address find_nodes ?cgroup_made ?cgroup_removed"
	};
	const int cpus = libbpf_num_possible_cpus();

	if (cpus <= 0)
		return fail(-ENOENT, "cannot read /sys/devices/system/cpu/possible");
	tracer->cpu_count = cpus;
	TRY(make_maps(tracer));
	TRY(load_btf(tracer));

	const int result = probe_load(tracer, tracer_bpf__elf_bytes, &helpers, &tracer->helpers);

	if (result == -EPERM)
		return fail(result, "needs root, or CAP_BPF and CAP_PERFMON");
	if (result < 0)
		return fail_within(result, "needs Linux 5.13 or later (5.18 on arm64)");
	find_nodes(tracer);

	const uint32_t cgroups = cgroups_all(tracer->collector->cgroups)->len;

	return make_map(tracer, MAP_GENERATIONS, "generations", sizeof(struct generations),
			LRUVECS_MIN + LRUVECS_PER_CGROUP * cgroups * tracer->shared->nodes);
}

/* libbpf explains at length; a probe's status has the gist. */
G_GNUC_PRINTF(2, 0)
static int log_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	if (level != LIBBPF_WARN || !getenv("RECLAIMSCOPE_BPF_LOG"))
		return 0;

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	log_warn("%s", g_strchomp(text));
	return 0;
}

static void *tracer_open(struct collector *collector)
{
	struct tracer *tracer = collector->tracer = NEW(struct tracer, 1);

	libbpf_set_print(log_libbpf);
	tracer->collector = collector;
	tracer->settings.stall_threshold_ns = collector->options.stall_threshold_ns;
	tracer->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (collector->options.no_function_probes)
		tracer->no_functions = g_strdup("switched off by --no-function-probes");
	if (set_up(tracer) < 0) {
		tracer->unusable = g_strdup(error_text());
		return tracer;
	}
	tracer->lineage =
		lineage_new(collector->cgroups, probe_map(tracer->helpers, "cgroup_names"));
	tracer->cost = sampler_track_whole(
		collector->sampler, metric_named(tracer_metrics, "self.probe_ns"), SCOPE_SYSTEM);
	return tracer;
}

static void put_lost(struct tracer *tracer, size_t loss, uint64_t count)
{
	const struct series series = { metric_named(tracer_metrics, "self.lost"), SCOPE_SYSTEM,
				       NO_NODE, loss < LOSSES ? loss_names[loss] : "" };

	if (!tracer->lost[loss] && (count || loss == LOSSES))
		tracer->lost[loss] = sampler_track(tracer->collector->sampler, &series);
	if (tracer->lost[loss])
		track_put(tracer->lost[loss], count);
}

static void sample_losses(struct tracer *tracer)
{
	for (enum loss loss = 0; loss < LOSSES; loss++) {
		const uint64_t count = TAKE(tracer->shared->lost[loss]);
		char detail[96];

		put_lost(tracer, loss, count);
		put_lost(tracer, LOSSES, count);
		if (!count)
			continue;
		snprintf(detail, sizeof(detail), "{\"what\":\"%s\",\"count\":%" PRIu64 "}",
			 loss_names[loss], count);
		sampler_event(tracer->collector->sampler,
			      &(struct event){ "lost", .detail = detail });
	}
}

static void tracer_sample(void *state)
{
	struct tracer *tracer = state;
	uint64_t cost_ns = LOAD(tracer->switch_ns);

	/* Every probe has loaded by now, and that left megabytes of freed memory behind. */
	if (tracer->btf) {
		g_clear_pointer(&tracer->btf, btf__free);
		malloc_trim(0);
	}
	if (tracer->unusable)
		return;
	for (unsigned int cpu = 0; cpu < tracer->cpu_count; cpu++)
		for (enum account account = 0; account < ACCOUNTS; account++)
			cost_ns += LOAD(tracer->cpus[cpu].cost_ns[account]);
	track_put_reading(tracer->cost, cost_ns);
	sample_losses(tracer);
}

static void tracer_close(void *state)
{
	struct tracer *tracer = state;

	sampler_drop(tracer->cost);
	for (size_t i = 0; i < G_N_ELEMENTS(tracer->lost); i++)
		sampler_drop(tracer->lost[i]);
	lineage_free(tracer->lineage);
	probe_free(tracer->helpers);
	for (const struct map *map = tracer->maps; map < tracer->maps + SHARED_MAPS; map++) {
		if (map->memory)
			munmap(map->memory, map->bytes);
		if (map->name)
			close(map->fd);
	}
	btf__free(tracer->btf);
	g_hash_table_unref(tracer->symbols);
	g_free(tracer->unusable);
	g_free(tracer->no_functions);
	g_free(tracer);
}

const struct source tracer_source = {
	.name = "tracer",
	.metrics = tracer_metrics,
	.open = tracer_open,
	.sample = tracer_sample,
	.close = tracer_close,
};
