#!/usr/bin/env bats
# Planted memory causes: explain must name each, and their time must be what the kernel counts.
# shellcheck disable=SC2154 # the helper sets $series

load helper

setup_file() {
	GUEST_MB=384 GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/account_job.bash'
}

# A metric's sum over a side's timed phases, in the workload or else in the side's cgroup.
# usage: of_side SIDE METRIC-GLOB [SCOPE]
of_side() {
	sql "SELECT CAST(total(value) AS INTEGER) FROM totals JOIN runs USING (run_id)
		WHERE name = '$1' AND phase = 'measure' AND metric GLOB '$2' AND label = '' AND node IS NULL
		AND scope IN (${3:-"':workload', 'cgroup:/$1'"})"
}

# The side has the name of its cause. An emulated machine is too unsteady to demand a verdict.
# usage: leads CAUSE DETAIL [BASELINE]
leads() {
	local rows
	reclaimscope explain "${3:-plain}" "$1" --phase measure
	rows=$(reclaimscope explain "${3:-plain}" "$1" --phase measure --format json |
		jq '[.[] | select(.block == "workload" and .cause != "idle")]')
	equal "$(jq -r '.[0].cause' <<<"$rows")" "$1"
	[ "$series" = 5.10 ] || contains "$(jq -r ".[] | select(.cause == \"$1\") | .detail" <<<"$rows")" "$2"
	between "$(jq '[.[] | select(.detail == null)] | (.[] | select(.cause == "unknown") | .b) / (map(.b) | add)' <<<"$rows")" 0 0.1
	# The rows of one thread add up to the time of its op.
	between "$(sql "SELECT $(jq '[.[] | select(.detail == null) | .b] | add' <<<"$rows") / avg(1e6 / value)
		FROM results JOIN runs USING (run_id) WHERE runs.name = '$1' AND results.name = 'rate'")" 0.85 1.15
}

@test "swap-in comes first, in the function that touches the pages" {
	leads swap_in touch_old_pages
}

@test "reading a mapped file back comes first" {
	leads read read_mapped_file
}

@test "reclaim at a limit comes first, against as many faults without one" {
	leads reclaim read_mapped_file faulting
}

@test "the penalty of memory.high comes first" {
	leads memory_high touch_new_pages
}

@test "dirty throttling comes first" {
	leads dirty_throttle dirty_pages
}

@test "a CPU limit is time in the run queue, and is named" {
	leads runqueue "[cpu limit]"
}

@test "where PSI counts all of the memory causes, they add up to the cgroup's pressure" {
	for side in reclaim lru_lock; do
		near $(($(of_side $side time.reclaim.ns) + $(of_side $side time.lru_lock.ns))) \
			$(($(of_side $side psi.memory.some_us) * 1000)) 35
	done
	# PSI counts two threads that are stalled at once only once.
	between "$(of_side memory_high time.memory_high.ns)" \
		$(($(of_side memory_high psi.memory.some_us) * 850)) $(($(of_side memory_high psi.memory.some_us) * 1500))
}

@test "the time on lru_lock under readtwice is what its probe timed" {
	near "$(of_side lru_lock time.lru_lock.ns)" "$(of_side lru_lock lru_lock.wait_ns "'system'")" 15 5000000
}

@test "the workload's CPU time and reads are its cgroup's" {
	for side in plain lru_lock; do
		near "$(of_side $side workload.cpu_ns)" $(($(of_side $side cgroup.cpu.usage_usec) * 1000)) 5
	done
	near "$(of_side read workload.read_bytes)" "$(of_side read cgroup.io.rbytes)" 5
	positive "$(of_side runqueue psi.cpu.some_us)"
}
