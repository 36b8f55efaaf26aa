#!/usr/bin/env bats
# zone->lock and mmap_lock on four CPUs, against ftrace. lru_lock.bats explains the two guests.
# shellcheck disable=SC2317,SC2154 # on_each calls the checks, and sets $series
load helper

setup_file() {
	export GUEST_CPUS=4 GUEST_TIMEOUT=400
	GUEST_CPU=max,-hypervisor guest_on_each <<'JOB'
cd /sys/kernel/tracing
echo 0 >tracing_on
echo 'flags == 1 || flags == 2 || flags == 4' >events/lock/contention_begin/filter
echo 1 | tee options/stacktrace events/lock/contention_begin/enable >/dev/null
. /src/tests/kernel/mm_locks_job.bash queued --no-function-probes
JOB
	guest_on_each <<'JOB'
cd /sys/kernel/tracing
echo 0 >tracing_on
echo native_queued_spin_lock_slowpath rwsem_down_{read,write}_slowpath >set_ftrace_filter
echo function >current_tracer
echo 1 >options/func_stack_trace
. /src/tests/kernel/mm_locks_job.bash guest
JOB
}

ZONE_TAKERS='^spin (rmqueue|__rmqueue_pcplist|get_page_from_freelist|free_pcppages_bulk|free_one_page|__free_pages_ok|frag_show|zoneinfo_show|walk_zones)'
MMAP_TAKERS='^rwsem (vm_mmap_pgoff|__vm_munmap|__mm_populate|lock_mm_and_find_vma|do_mprotect_pkey|do_madvise|madvise_lock)'

# usage: traced REGEX
traced() {
	grep -cE "$1" "${RECLAIMSCOPE_DB%.db}.callers"
}

# usage: agrees_with_ftrace LOCK METHOD TAKERS
agrees_with_ftrace() {
	near "$(total fight "$1.contended")" "$(traced "$3")" 1 3
	between "$(traced "$3")" 5 1e9
	equal "$(probe_status "$1")" "on $2"
	positive "$(total fight "$1.wait_ns" /busy)"
}

@test "waits for zone->lock agree with ftrace, by tracepoint and by function probe" {
	on_each queued agrees_with_ftrace zone_lock tracepoint "$ZONE_TAKERS"
	on_each guest agrees_with_ftrace zone_lock fentry "$ZONE_TAKERS"
}

@test "waits for mmap_lock agree with ftrace, by tracepoint and by function probe" {
	on_each queued agrees_with_ftrace mmap_lock tracepoint "$MMAP_TAKERS"
	on_each guest agrees_with_ftrace mmap_lock fentry "$MMAP_TAKERS"
}

# usage: by_caller METRIC CALLER-GLOB
by_caller() {
	sql "SELECT CAST(total(value) AS INTEGER) FROM totals WHERE phase = 'fight' AND metric = '$1' AND label GLOB '$2'"
}

@test "the callers are ftrace's, and add up to the whole" {
	check() {
		local caller metric
		for caller in vm_mmap_pgoff __vm_munmap __mm_populate; do
			near "$(by_caller mmap_lock.contended "$caller")" "$(traced "^rwsem $caller")" 1 3
		done
		near "$(by_caller zone_lock.contended 'free_pcppages_bulk*')" "$(traced '^spin free_pcppages_bulk')" 1 3
		for metric in {zone,mmap}_lock.{contended,wait_ns}; do
			equal "$(by_caller "$metric" '?*')" "$(total fight "$metric")"
		done
		contains "$(reclaimscope show 1@fight)" "mmap_lock waits by caller"
	}
	on_each "queued guest" check
}

@test "with the default budget, the count is still exact, and the callers' shares are near" {
	check() {
		local caller
		near "$(total fight mmap_lock.contended)" "$(grep -cE "$MMAP_TAKERS" "$series/guest.callers")" 1 3
		equal "$(by_caller mmap_lock.contended '?*')" "$(total fight mmap_lock.contended)"
		for caller in vm_mmap_pgoff __vm_munmap __mm_populate; do
			near "$(by_caller mmap_lock.contended "$caller")" "$(grep -c "^rwsem $caller" "$series/guest.callers")" 25 30
		done
	}
	on_each budgeted check
}
