// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for lru_lock, with their callers, and its acquisitions. */
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/file.h"
#include "collect/probes/lock_acquisitions.h"
#include "collect/probes/metrics.h"
#include "collect/probes/rollup.h"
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
	    !kernel_has(ebpf->btf, BTF_KIND_FUNC, "__pv_queued_spin_lock_slowpath"))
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
	if (kernel_has(ebpf->btf, BTF_KIND_FUNC, "rt_spin_lock"))
		return "on a real-time kernel, lru_lock is not a spinning lock";
	return ebpf_why_no_lruvecs(ebpf);
}

static bool has_node_locks(const struct ebpf_context *ebpf)
{
	return kernel_has_member(ebpf->btf, BTF_KIND_STRUCT, "pglist_data", "lru_lock");
}

/* A node's lock is another thing than a cgroup's, and the method's name keeps them apart. */
static const char *fentry_method(const struct ebpf_context *ebpf)
{
	return has_node_locks(ebpf) ? "fentry on node locks" : "fentry";
}

static struct probe *open_waits(struct ebpf_context *ebpf)
{
	const enum spinlocks spinlocks = spinlocks_in_use(ebpf);
	const char *unfit = why_unrecognisable(ebpf);
	const bool plain = kernel_has(ebpf->btf, BTF_KIND_FUNC, "queued_spin_lock_slowpath");
	const struct method methods[] = {
		{ "tracepoint", "contention_end contention_begin",
		  .limits = spinlocks == SPINLOCKS_QUEUED
				    ? "misses a wait when no other CPU is waiting too"
				    : NULL,
		  .unfit = unfit ?: tracepoint_blindness(spinlocks) },
		{ fentry_method(ebpf),
		  plain ? "plain_exit plain_enter"
			: "native_exit native_enter ?paravirt_exit ?paravirt_enter",
		  .limits = has_node_locks(ebpf) ? NO_CGROUPS : NULL, .unfit = unfit },
		{},
	};

	return probe_open(ebpf, "lru_lock", lru_lock_bpf__elf_bytes, methods);
}

static const char *acquisition_programs(const struct ebpf_context *ebpf)
{
	if (has_node_locks(ebpf))
		return "lock_irq lock_irqsave";
	if (kernel_has(ebpf->btf, BTF_KIND_FUNC, "lock_page_lruvec_irqsave"))
		return "lock_irq page_irqsave page_plain";
	return "lock_irq folio_irqsave folio_plain";
}

static struct probe *open_acquisitions(struct ebpf_context *ebpf)
{
	const struct method methods[] = {
		{ fentry_method(ebpf), NULL, acquisition_programs(ebpf),
		  has_node_locks(ebpf) ? NO_CGROUPS : "misses those by compaction",
		  why_unrecognisable(ebpf) },
		{},
	};

	return probe_open(ebpf, "lru_lock_acquire", lru_lock_bpf__elf_bytes, methods);
}

static bool is_locking_or_tracing(const char *function)
{
	static const char *const parts[] = {
		"bpf_", "trace", "spin_lock", "lruvec_lock", "lock_page_lruvec", "0x"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (strstr(function, parts[i]))
			return true;
	return false;
}

static const char *name_caller(struct ebpf_context *ebpf, const union label *label)
{
	for (size_t i = 0; i < CALLER_FRAMES && label->frames[i]; i++) {
		const char *function = ebpf_symbol(ebpf, label->frames[i] - 1);

		if (!is_locking_or_tracing(function))
			return function;
	}
	return "";
}

static void lru_lock_open(struct collector *collector)
{
	static const struct family_metrics families[] = {
		{ LOCK_WAIT,
		  { "lru_lock.contended", "lru_lock.wait_ns" },
		  "lru_lock",
		  name_caller },
		{},
	};
	const struct probe *waits = open_waits(collector->ebpf);
	struct probe *acquisitions = open_acquisitions(collector->ebpf);

	if (acquisitions)
		lock_acquisitions_follow(collector->ebpf, acquisitions);
	if (!waits)
		return;

	struct rollup *rollup = rollup_new(collector->ebpf, lru_lock_metrics, families);

	rollup_measure(rollup, LOCK_WAIT, true);
	collector_add_step(collector, rollup_sample, rollup);
}

const struct source lru_lock_source = { "lru_lock", lru_lock_metrics, lru_lock_open };
