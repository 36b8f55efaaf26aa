#!/usr/bin/env bats
# lru_lock on four CPUs, against ftrace. The pressure is page cache in small cgroups.
# `queued` hides the hypervisor, which gives a real machine's spinlocks. `guest` doesn't.
# shellcheck disable=SC2317,SC2154 # on_each calls the checks, and sets $series

load helper

# Linux 5.10 has one lock for each node, and no tracepoint for waits.
has_cgroup_locks() {
	[ "$series" != 5.10 ]
}

need_cgroup_locks() {
	has_cgroup_locks || skip "this kernel has one lru_lock for each node"
}

setup_file() {
	export GUEST_CPUS=4 GUEST_TIMEOUT=400
	! has_cgroup_locks || GUEST_CPU=max,-hypervisor guest_on_each <<'JOB'
cd /sys/kernel/tracing
echo 0 >tracing_on
echo 'flags == 1' >events/lock/contention_begin/filter
echo 1 | tee options/stacktrace events/lock/contention_begin/enable >/dev/null
. /src/tests/kernel/lru_lock_job.bash queued
JOB
	# Five levels of page tables give kernel addresses another form.
	! has_function_probes || GUEST_LA57=+ guest_on_each <<'JOB'
cd /sys/kernel/tracing
echo 0 >tracing_on
echo native_queued_spin_lock_slowpath >set_ftrace_filter
echo function >current_tracer
echo 1 >options/func_stack_trace
. /src/tests/kernel/lru_lock_job.bash guest
reclaimscope run --db /data/blind.db --no-function-probes --profile-hz 0 --disable-probe '[!l]*' -- true
JOB
}

# The functions that take lru_lock, or into which those are inlined.
TAKERS='lruvec_lock|^shrink_(lruvec|inactive_list|active_list)|^lru_note_cost'
# On 7.3, what these two take is the lruvec's cost_lock.
[ "$series" = 7.3 ] || TAKERS+='|^shrink_node|^prepare_scan'
TAKERS+='|^move_folios_to_lru|^evict_folios|inc_max_seq|^walk_mm|^lru_gen_'
NODE_TAKERS='^pagevec_lru_move_fn|^release_pages|^__page_cache_release|^move_pages_to_lru|^isolate_lru_page'

# usage: agrees_with_ftrace METHOD TAKERS
agrees_with_ftrace() {
	local lru phase
	for lru in $(lrus); do
		for phase in "$lru"-{apart,shared}; do
			near "$(total "$phase" lru_lock.contended)" \
				"$(grep -cE "$2" "${RECLAIMSCOPE_DB%.db}-$phase.callers")" 1 3
		done
	done
	equal "$(probe_status lru_lock)" "on $1"
}

@test "waits by tracepoint agree with ftrace" {
	has_cgroup_locks || skip "this kernel has no contention tracepoint"
	on_each queued agrees_with_ftrace tracepoint "$TAKERS"
}

@test "waits by function probe agree with ftrace" {
	need_function_probes
	if has_cgroup_locks; then
		on_each guest agrees_with_ftrace fentry "$TAKERS"
	else
		on_each guest agrees_with_ftrace "fentry on node locks" "$TAKERS|$NODE_TAKERS"
	fi
}

@test "a node's lock has series for the node, and for no cgroup" {
	! has_cgroup_locks || skip "this kernel has one lru_lock for each cgroup"
	check() {
		local metric
		for metric in lru_lock.{contended,wait_ns,acquired}; do
			positive "$(total classic-apart "$metric")"
			equal "$(sql "SELECT CAST(value AS INTEGER) FROM totals WHERE phase = 'classic-apart'
				AND metric = '$metric' AND node = 0")" "$(total classic-apart "$metric")"
		done
		# Pages go on the LRU in batches of at most 15.
		between "$(total classic-apart lru_lock.acquired)" $((4 * 48 * 256 / 15)) 1e6
		equal "$(sql "SELECT count(*) FROM totals WHERE metric GLOB 'lru_lock*' AND scope != 'system'")" 0
	}
	on_each guest check
}

@test "waits go to the busy cgroups and their node, and none to an idle one" {
	need_cgroup_locks
	need_function_probes
	check() {
		positive "$(sql "SELECT sum(value) FROM totals WHERE metric = 'lru_lock.wait_ns'
			AND phase GLOB '*-apart' AND scope GLOB 'cgroup:/busy?' AND node = 0")"
		positive "$(total '*-shared' lru_lock.contended /shared)"
		equal "$(total '*-apart' lru_lock.contended /shared | tr -d 0)" ""
		equal "$(total '*' lru_lock.contended /idle)" ""
		equal "$(sql "SELECT sum(count) FROM histograms WHERE metric = 'lru_lock'
			AND scope = 'cgroup:/shared' AND node IS NULL")" "$(total '*' lru_lock.contended /shared)"
	}
	on_each guest check
}

@test "each wait is labelled with a caller outside the locking code" {
	need_function_probes
	check() {
		local callers="FROM totals WHERE metric = 'lru_lock.contended' AND label != ''"
		equal "$(sql "SELECT sum(value) $callers")" "$(total '*' lru_lock.contended)"
		equal "$(sql "SELECT count(*) $callers AND (label GLOB '*lock*' OR label = '(other)')")" 0
		positive "$(sql "SELECT sum(value) $callers AND label IN ('folio_batch_move_lru', 'pagevec_lru_move_fn')")"
	}
	on_each guest check
}

# Pages go on the LRU in batches of at most 31, and each batch takes the lock.
@test "acquisitions are counted for each cgroup" {
	need_cgroup_locks
	need_function_probes
	check() {
		local cgroup
		for cgroup in busy{1,2,3,4}; do
			between "$(total classic-apart lru_lock.acquired "/$cgroup")" $((48 * 256 / 31)) 1e6
		done
	}
	on_each "queued guest" check
}

@test "acquisitions agree with a kprobe on the function that makes them" {
	need_cgroup_locks
	need_function_probes
	check() {
		local hits
		hits=$(<"${RECLAIMSCOPE_DB%.db}.hits")
		between "$hits" 500 1e6
		# The markers' own processes take it too, while the kprobe is off.
		between "$(total counted lru_lock.acquired)" "$hits" $((hits + hits / 50 + 100))
		between "$(total counted lru_lock.acquired /roomy)" $((hits * 95 / 100)) $((hits + 100))
	}
	on_each "queued guest" check
}

@test "a guest that can't report waits says so, and gives no zero" {
	[[ $series != *-arm64 ]] || skip "only x86 guests lack queued spinlocks"
	check() {
		equal "$(probe_status lru_lock)" "unavailable -"
		contains "$(sql "SELECT reason FROM probes WHERE name = 'lru_lock'")" "paravirtual spinlocks"
		equal "$(total '*' lru_lock.contended)" ""
	}
	on_each blind check
}
