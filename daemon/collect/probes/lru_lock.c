// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for lru_lock and zone->lock, with their callers, and the acquisitions of the first. */
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "collect/probes/governor.h"
#include "collect/probes/lock_callers.h"
#include "collect/probes/metrics.h"
#include "collect/probes/windowed.h"
#include "lru_lock.skel.h"

#define NO_CGROUPS "this kernel has one lru_lock for each node, so no cgroup has these series"

enum spinlocks {
	SPINLOCKS_QUEUED,
	SPINLOCKS_PARAVIRT,
	SPINLOCKS_TEST_AND_SET, /* or a hypervisor of which we can't tell */
};

#ifdef __x86_64__
/* Follows the kernel's kvm_spinlock_init(). */
static enum spinlocks spinlocks_in_use(const struct ebpf_context *ebpf)
{
	enum {
		HYPERVISOR_BIT = 31,
		HYPERVISOR_LEAF = 0x40000000,
		KVM_PV_UNHALT = 1 << 7,
		KVM_HINT_REALTIME = 1 << 0,
	};
	unsigned int eax, ebx, ecx, edx, vendor[3];
	g_autofree char *command_line = file_read("/proc/cmdline");

	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx >> HYPERVISOR_BIT))
		return SPINLOCKS_QUEUED;
	__cpuid(HYPERVISOR_LEAF, eax, vendor[0], vendor[1], vendor[2]);
	__cpuid(HYPERVISOR_LEAF + 1, eax, ebx, ecx, edx);
	if (memcmp(vendor, "KVMKVMKVM\0\0", sizeof(vendor)) != 0 || !(eax & KVM_PV_UNHALT) ||
	    !kernel_has(ebpf->types, BTF_KIND_FUNC, "__pv_queued_spin_lock_slowpath"))
		return SPINLOCKS_TEST_AND_SET;
	if (edx & KVM_HINT_REALTIME || (command_line && strstr(command_line, "nopvspin")))
		return SPINLOCKS_QUEUED;
	return SPINLOCKS_PARAVIRT;
}
#else
static enum spinlocks spinlocks_in_use(const struct ebpf_context *ebpf G_GNUC_UNUSED)
{
	return SPINLOCKS_QUEUED;
}
#endif

/* Why the tracepoint would stay silent however long the waits, or NULL. */
static const char *tracepoint_blindness(enum spinlocks spinlocks)
{
	if (spinlocks == SPINLOCKS_TEST_AND_SET)
		return "a guest without paravirtual spinlocks has no contention tracepoint";
	if (spinlocks == SPINLOCKS_QUEUED && sysconf(_SC_NPROCESSORS_ONLN) < 3)
		return "the contention tracepoint needs three CPUs";
	return NULL;
}

static const char *why_unrecognisable(const struct ebpf_context *ebpf)
{
	if (kernel_is_real_time(ebpf->types))
		return "on a real-time kernel, the lock does not spin";
	return ebpf_why_no_lruvecs(ebpf);
}

static bool has_node_locks(const struct ebpf_context *ebpf)
{
	return kernel_has_member(ebpf->types, BTF_KIND_STRUCT, "pglist_data", "lru_lock");
}

/* A node's lock is another thing than a cgroup's, and the method's name keeps them apart. */
static const char *fentry_method(const struct ebpf_context *ebpf)
{
	return has_node_locks(ebpf) ? "fentry on node locks" : "fentry";
}

/* One set of programs watches both locks. With `shared`, this only reports on those. */
static struct probe *open_waits(struct ebpf_context *ebpf, const char *name, struct probe *shared)
{
	const bool is_of_nodes = streq(name, "lru_lock") && has_node_locks(ebpf);
	const enum spinlocks spinlocks = spinlocks_in_use(ebpf);
	const char *unfit = why_unrecognisable(ebpf);
	const bool plain = kernel_has(ebpf->types, BTF_KIND_FUNC, "queued_spin_lock_slowpath");
	const struct method methods[] = {
		{ "tracepoint", "count_wait contention_end contention_begin",
		  .limits = spinlocks == SPINLOCKS_QUEUED
				    ? "misses a wait when no other CPU is waiting too"
				    : NULL,
		  .unfit = unfit ?: tracepoint_blindness(spinlocks) },
		{ is_of_nodes ? fentry_method(ebpf) : "fentry",
		  plain ? "count_wait plain_exit plain_enter"
			: "count_wait native_exit native_enter ?paravirt_exit ?paravirt_enter",
		  .limits = is_of_nodes ? NO_CGROUPS : NULL, .unfit = unfit },
		{},
	};

	if (!shared)
		return probe_open(ebpf, name, lru_lock_bpf__elf_bytes, methods);
	if (collector_switched_off(ebpf->collector, name))
		return NULL;

	const struct method *method = &methods[probe_method(shared)];

	collector_report(ebpf->collector,
			 &(struct probe_status){ name, PROBE_ON, method->name, method->limits });
	return shared;
}

static struct probe *open_acquisitions(struct ebpf_context *ebpf)
{
	const char *name = fentry_method(ebpf), *unfit = why_unrecognisable(ebpf);
	const char *limits = "misses those by compaction";
	const struct method on_nodes = { name, NULL, "lock_irq lock_irqsave", NO_CGROUPS, unfit };
	/* An entry counts the exits' notes, so it comes first. The plain helper is rare. */
	const struct method on_pages = { name, "count_acquired page_plain_enter page_plain_exit",
					 "lock_irq page_irqsave_enter page_irqsave_exit", limits,
					 unfit };
	const struct method on_folios = { name, "count_acquired folio_plain_enter folio_plain_exit",
					  "lock_irq folio_irqsave_enter folio_irqsave_exit", limits,
					  unfit };
	const bool has_pages = kernel_has(ebpf->types, BTF_KIND_FUNC, "lock_page_lruvec_irqsave");
	const struct method methods[] = { has_node_locks(ebpf) ? on_nodes
					  : has_pages	       ? on_pages
							       : on_folios,
					  {} };

	return probe_open(ebpf, "lru_lock_acquire", lru_lock_bpf__elf_bytes, methods);
}

/* Programs that note an event while they hold the lock, and count it at the CPU's next one. */
struct noting {
	const struct ebpf_context *ebpf;
	const struct probe *probe;
	bool (*has_note)(const struct cpu_state *cpu);
	const char *counter; /* the program that counts one CPU's notes now */
};

static void count_notes(void *state)
{
	const struct noting *noting = state;

	for (unsigned int cpu = 0; cpu < noting->ebpf->cpu_count; cpu++)
		if (noting->has_note(&noting->ebpf->cpus[cpu]))
			probe_run(noting->probe, noting->counter, cpu);
}

static void follow_notes(struct noting noting)
{
	struct collector *collector = noting.ebpf->collector;

	collector_add_step(collector, count_notes,
			   collector_own(collector, g_memdup2(&noting, sizeof(noting)), g_free));
}

static bool has_acquisition(const struct cpu_state *cpu)
{
	for (size_t i = 0; i < ACQUISITION_SLOTS; i++)
		if (LOAD(cpu->acquisitions[i].note))
			return true;
	return false;
}

static void follow_acquisitions(struct ebpf_context *ebpf, struct probe *probe)
{
	static const struct family_metrics family = { LOCK_ACQUIRE, { "lru_lock.acquired" } };
	struct governor *governor =
		governor_start(ebpf, &(struct governed){ GROUP_LOCK, BUDGET_LOCK, { probe } });

	follow_notes((struct noting){ ebpf, probe, has_acquisition, "count_acquired" });
	windowed_follow(windowed_new(ebpf, lru_lock_metrics, &family), probe, governor, NULL);
}

static bool has_wait(const struct cpu_state *cpu)
{
	return LOAD(cpu->wait.end_ns);
}

static void lru_lock_open(struct collector *collector)
{
	static const struct family_metrics families[] = {
		{ LOCK_WAIT,
		  { "lru_lock.contended", "lru_lock.wait_ns" },
		  "lru_lock",
		  lock_caller_name },
		{ ZONE_LOCK_WAIT,
		  { "zone_lock.contended", "zone_lock.wait_ns" },
		  "zone_lock",
		  lock_caller_name },
		{},
	};
	struct ebpf_context *ebpf = collector->ebpf;
	struct probe *of_lrus = open_waits(ebpf, "lru_lock", NULL);
	struct probe *acquisitions = open_acquisitions(ebpf);
	const struct probe *of_zones = open_waits(ebpf, "zone_lock", of_lrus);

	if (acquisitions)
		follow_acquisitions(ebpf, acquisitions);
	if (!of_lrus && !of_zones)
		return;

	struct rollup *rollup = rollup_new(ebpf, lru_lock_metrics, families);

	ebpf->shared->ignores_lru_lock = !of_lrus;
	ebpf->shared->ignores_zone_lock = !of_zones;
	rollup_measure(rollup, LOCK_WAIT, of_lrus);
	rollup_measure(rollup, ZONE_LOCK_WAIT, of_zones);
	follow_notes((struct noting){ ebpf, of_zones ?: of_lrus, has_wait, "count_wait" });
	collector_add_step(collector, rollup_sample, rollup);
}

const struct source lru_lock_source = { "lru_lock", lru_lock_metrics, lru_lock_open };
