#!/usr/bin/env bats
# Two NUMA nodes, and a third whose memory comes online in mid-run. The pressure is clean page cache.

load helper

setup_file() {
	GUEST_MB=384 GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/numa_job.bash'
}

use_late_recording() {
	export RECLAIMSCOPE_DB=late.db
}

# usage: on_node NODE[,NODE] PHASE METRIC
on_node() {
	sql "SELECT CAST(sum(value) AS INTEGER) FROM totals WHERE node IN ($1) AND phase = '$2'
		AND metric GLOB '$3' AND scope = 'system' AND label = ''"
}

# This kernel skips a hook for one task while another is preempted in it on the same
# CPU. Only a recording that reports this may fall short of the kernel's count.
# usage: all_counted ACTUAL EXPECTED
all_counted() {
	if [ "$(sql "SELECT total(value) > 0 FROM totals WHERE phase = 'global' AND label = 'missed_hooks'")" = 1 ]; then
		between "$1" $(($2 * 95 / 100)) "$2"
	else
		equal "$1" "$2"
	fi
}

@test "each node has a kswapd, and their runs and pages add up to vmstat's" {
	positive "$(on_node 0 global reclaim.kswapd.pages)"
	positive "$(on_node 1 global reclaim.kswapd.pages)"
	all_counted "$(on_node 0,1 global reclaim.kswapd.pages)" "$(total global vmstat.pgsteal_kswapd)"
	all_counted "$(on_node 0,1 global reclaim.kswapd.count)" "$(total global vmstat.pageoutrun)"
}

@test "a kswapd's pages equal those in its own node's vmstat" {
	for node in 0 1; do
		all_counted "$(on_node $node global reclaim.kswapd.pages)" "$(on_node $node global vmstat.pgsteal_kswapd)"
	done
}

@test "zone_reclaim_mode gives node reclaim, as often as vmstat says" {
	positive "$(total local reclaim.node.ns /local)"
	equal "$(total local reclaim.node.count)" "$(total local 'vmstat.zone_reclaim_*')"
	between "$(total local reclaim.node.pages)" "$(total local vmstat.pgsteal_direct)" 1e9
	positive "$(total local vmstat.pgsteal_direct)"
	equal "$(total global reclaim.node.count)" 0
}

@test "a node whose memory comes online later has its lock and its generations" {
	use_late_recording
	equal "$(on_node 2 hints lru_lock.acquired)" ""
	positive "$(on_node 2 late lru_lock.acquired)"
	last() {
		sql "SELECT sum(value) FROM samples WHERE node = 2 AND scope = 'system' AND metric GLOB '$1'
			AND time = (SELECT max(time) FROM samples WHERE phase = 'late')"
	}
	positive "$(last mglru.gen.file)"
	near "$(last mglru.gen.file)" "$(last 'vmstat.nr_[ai]*tive_file')" 2
}

@test "NUMA hinting faults on shared memory have no kind" {
	use_late_recording
	equal "$(probe_status fault_kinds)" "on fentry"
	between "$(total hints vmstat.numa_hint_faults)" 1000 1e9
	between "$(total hints fault.all.count /hints)" 3000 1e9
	near "$(total hints fault.shmem.count /hints)" 2000 1
}

@test "the audit finds no mismatch" {
	audit_is_clean
	use_late_recording
	audit_is_clean
}
