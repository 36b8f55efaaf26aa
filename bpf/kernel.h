/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The few kernel types that the programs read, with only the fields that they use. libbpf finds the
 * real offsets and enum values in the running kernel's BTF. A suffix after ___ marks a variant.
 *
 * No struct may be empty, so one whose fields don't matter has a field `unused`. clang 19 and
 * later can crash when they are asked for the offset of an empty member.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint8_t __u8;
typedef uint16_t __u16, __be16;
typedef int32_t __s32;
typedef uint32_t __u32, __be32, __wsum;
typedef long long __s64;
typedef unsigned long long __u64;

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* From the kernel's stable interface. */
enum {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
	BPF_NOEXIST = 1,
	BPF_F_MMAPABLE = 1 << 10,
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
	SIGKILL = 9,
	NO_SUCH_ENTRY = 2, /* ENOENT */
	TMPFS_MAGIC = 0x01021994,
};

/* Macros, which BTF lacks. None has changed since Linux 5.4. */
enum {
	PF_MEMALLOC = 0x800,
	PF_KSWAPD = 0x20000,
	PF_KTHREAD = 0x200000,
	GFP_MOVABLE = 0x8,
	SEND_SIG_PRIV = 1,
	LCB_F_SPIN = 1,
	LCB_F_READ = 2,
	LCB_F_WRITE = 4,
	X86_PF_WRITE = 2,
	X86_PF_PRESENT_AND_WRITE = 3,
	VM_FAULT_MAJOR = 0x4,
	VM_FAULT_RETRY = 0x400,
	VM_FAULT_FALLBACK = 0x800,
	LRU_INACTIVE_ANON = 0,
	LRU_INACTIVE_FILE = 2,
	MM_FILEPAGES = 0,
	MM_ANONPAGES = 1,
	MM_SWAPENTS = 2,
	MM_SHMEMPAGES = 3,
};

enum bpf_func_id {
	BPF_FUNC_get_current_task_btf
};

enum cgroup_subsys_id {
	memory_cgrp_id
};

enum memcg_stat_item {
	MEMCG_SWAP
};

enum vm_event_item {
	PGFAULT,
	PGMAJFAULT,
	PGSCAN_ANON,
	PGSCAN_FILE,
	THP_FAULT_ALLOC
};

enum pageflags {
	PG_head
};

enum zone_type {
	__MAX_NR_ZONES
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct kernfs_node {
	const char *name;
	uint64_t id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct list_head sibling;
	struct list_head children;
	struct cgroup_subsys_state *parent;
};

struct cgroup_root {
	unsigned int subsys_mask;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup_subsys_state *subsys[1];
};

struct lruvec {
	struct spinlock {
		char unused;
	} lru_lock;
	struct pglist_data *pgdat;
};

struct mem_cgroup_per_node {
	struct lruvec lruvec;
	struct mem_cgroup *memcg;
};

struct mem_cgroup {
	struct cgroup_subsys_state css;
	struct mem_cgroup_per_node *nodeinfo[];
};

struct zone {
	struct pglist_data *zone_pgdat;
	struct spinlock lock;
};

struct zoneref {
	struct zone *zone;
};

struct pglist_data {
	struct zone node_zones[1];
	struct zonelist {
		struct zoneref _zonerefs[1];
	} node_zonelists[1];
	int node_id;
	struct spinlock lru_lock; /* until Linux 5.11 */
	struct lruvec __lruvec;
};

struct scan_control {
	struct mem_cgroup *target_mem_cgroup;
	unsigned long nr_reclaimed;
	struct reclaim_state {
		char unused;
	} reclaim_state;
};

struct reclaim_stat {
	unsigned int nr_dirty;
	unsigned int nr_unqueued_dirty;
	unsigned int nr_writeback;
	unsigned int nr_immediate;
	unsigned int nr_activate[2];
	unsigned int nr_ref_keep;
	unsigned int nr_unmap_fail;
};

/* Its first word holds its flags. */
struct folio {
	void *private; /* in the swap cache, its entry */
};

struct gendisk {
	char disk_name[4];
};

struct block_device {
	struct gendisk *bd_disk;
};

struct swap_info_struct {
	struct block_device *bdev;
};

struct shrinker {
	unsigned long (*scan_objects)(void);
};

struct compact_control {
	int order;
};

struct capture_control {
	struct compact_control *cc;
};

struct super_block {
	unsigned long s_magic;
};

struct inode {
	struct super_block *i_sb;
};

struct file {
	struct inode *f_inode;
};

struct vm_operations_struct {
	void *map_pages;
};

struct vm_area_struct {
	const struct vm_operations_struct *vm_ops;
	struct file *vm_file;
};

struct percpu_counter {
	int64_t count;
};

struct mm_struct {
	struct percpu_counter rss_stat[1];
	struct rw_semaphore {
		char unused;
	} mmap_lock;
	struct task_struct *owner;
};

struct mm_struct___atomic {
	struct mm_rss_stat {
		char unused;
	} rss_stat;
};

struct task_struct {
	unsigned int flags;
	int pid;
	int tgid;
	int pagefault_disabled;
	char comm[16];
	struct mm_struct *mm;
	struct task_struct *group_leader;
	struct css_set *cgroups;
	struct reclaim_state *reclaim_state;
	struct capture_control *capture_control;
};

struct trace_event_raw_mm_vmscan_lru_isolate___with_mode {
	unsigned int isolate_mode;
};

struct vm_event_state {
	unsigned long event[1];
};

#pragma clang attribute pop

#define EVENT(name) bpf_core_enum_value(enum vm_event_item, name)
#define OFFSET(type, field) bpf_core_field_offset(struct type, field)

/* A word of kernel memory; 0 if it can't be read. */
static __always_inline uint64_t peek(uint64_t address)
{
	uint64_t word;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

/* The verifier allows little arithmetic on a typed argument, so this reads it as a number. */
static __always_inline uint64_t address_in(const uint64_t *argument)
{
	return peek((uint64_t)argument);
}

/* Before Linux 5.11 the current task is only a number to the verifier. */
static __always_inline bool has_typed_task(void)
{
	return bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf);
}

/* Read its fields with FIELD(), never with ->. */
static __always_inline const struct task_struct *current_task(void)
{
	return has_typed_task() ? bpf_get_current_task_btf() : (void *)bpf_get_current_task();
}

/* A field of a task, or of what it points to. Where the kernel allows, that is a plain load. */
#define FIELD(pointer, field) (has_typed_task() ? (pointer)->field : BPF_CORE_READ(pointer, field))

/* The id of the cgroup that a memcg, or any other controller's state, belongs to; 0 for NULL. */
static __always_inline uint64_t css_id(uint64_t css)
{
	const uint64_t cgroup = peek(css + OFFSET(cgroup_subsys_state, cgroup));

	return peek(peek(cgroup + OFFSET(cgroup, kn)) + OFFSET(kernfs_node, id));
}

static __always_inline bool has_memcg(void)
{
	return bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id);
}

static __always_inline struct cgroup_subsys_state *task_memcg(const struct task_struct *task)
{
	const uint32_t index = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
	struct cgroup_subsys_state **subsys = FIELD(task, cgroups)->subsys;

	barrier_var(subsys);
	return has_typed_task() ? subsys[index] : (void *)peek((uint64_t)&subsys[index]);
}

/* Plain loads through typed pointers, which cost a third of what css_id() does. */
static __always_inline uint64_t task_memcg_id(const struct task_struct *task)
{
	if (!has_memcg())
		return 0;
	return has_typed_task() ? task_memcg(task)->cgroup->kn->id
				: css_id((uint64_t)task_memcg(task));
}

/* One of a process's MM_* counts, but for what each CPU has yet to add. */
static __always_inline uint64_t mm_pages(uint64_t mm, uint32_t counter)
{
	int64_t pages;

	if (bpf_core_type_exists(struct mm_rss_stat))
		pages = peek(mm + OFFSET(mm_struct___atomic, rss_stat) + counter * sizeof(long));
	else
		pages = peek(mm + OFFSET(mm_struct, rss_stat) + OFFSET(percpu_counter, count) +
			     counter * bpf_core_type_size(struct percpu_counter));
	return pages > 0 ? pages : 0;
}

/* The cgroup for whose limit the task is reclaiming; 0 if it reclaims for the whole machine. */
static __always_inline uint64_t reclaim_target_id(const struct task_struct *task)
{
	const uint64_t state = (uint64_t)BPF_CORE_READ(task, reclaim_state);
	const uint64_t control = state - OFFSET(scan_control, reclaim_state);

	return state ? css_id(peek(control + OFFSET(scan_control, target_mem_cgroup))) : 0;
}
