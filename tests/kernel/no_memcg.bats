#!/usr/bin/env bats
# The probes with cgroup_disable=memory, where each node has one LRU. No memory pressure.
# shellcheck disable=SC2317,SC2154 # on_each calls the checks, and sets $series

load helper

setup_file() {
	# One CPU stays free: lazy preemption skips hooks while any task waits for a CPU inside one.
	GUEST_CPUS=3 guest_on_each cgroup_disable=memory <<'JOB'
[ ! -e has-mglru ] || echo y >/sys/kernel/mm/lru_gen/enabled
reclaimscope run --budget off --profile-hz 0 -- sh -ec 'reclaimscope mark work
	taskset 1 faults anon 30000 & taskset 2 faults anon 30000; wait
	[ ! -e has-mglru ] || cat /sys/kernel/debug/lru_gen >lru_gen; reclaimscope mark end'
JOB
}

@test "lru_lock is recognised by its node" {
	check() {
		contains "$(probe_status lru_lock)" "on fentry"
		between "$(sql "SELECT value FROM totals WHERE phase = 'work' AND node = 0
			AND metric = 'lru_lock.acquired'")" $((60000 / 31)) 1e6
	}
	on_each test check
}

@test "faults count for the system, and no cgroup has a series" {
	check() {
		sql "SELECT phase, label, value FROM totals WHERE metric = 'self.lost'"
		# The system's count has the other processes' faults too.
		between "$(total work fault.anon.count)" 59400 "$(total work vmstat.pgfault)"
		equal "$(sql "SELECT DISTINCT scope FROM totals WHERE scope != ':workload'")" system
	}
	on_each test check
}

@test "the node's generations agree with debugfs" {
	need_mglru
	check() {
		near "$(sql "SELECT value FROM samples WHERE phase = 'work' AND metric = 'mglru.gen.file'
			AND node IS NULL ORDER BY time DESC LIMIT 1")" \
			"$(awk 'NF == 4 { pages += $4 } END { print pages }' "$series/lru_gen")" 5
	}
	on_each test check
}
