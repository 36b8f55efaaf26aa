#!/usr/bin/env bats
# Planted memory causes: explain must name each, and their time must be what the kernel counts.
# shellcheck disable=SC2154 # the helper sets $series

load helper
load account

setup_file() {
	GUEST_MB=384 GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/account_job.bash'
}

@test "swap-in comes first, in the function that touches the pages" {
	leads swap_in touch_old_pages plain fault reclaim kernel runqueue
}

@test "reading a mapped file back comes first" {
	leads read read_mapped_file plain fault reclaim kernel runqueue
}

@test "reclaim at a limit comes first" {
	# After each flush, the emulator fills its TLB again in user time.
	leads reclaim read_mapped_file plain fault kernel runqueue user
}

@test "the penalty of memory.high comes first" {
	leads memory_high touch_new_pages plain
}

@test "dirty throttling comes first" {
	leads dirty_throttle dirty_pages plain kernel runqueue
}

@test "a CPU limit is time in the run queue, and is named" {
	leads runqueue "[cpu limit]" plain
}

# usage: stalled_ns SIDE      what PSI counts of the memory causes
stalled_ns() {
	local cause ns
	ns=$(sql "SELECT CAST(total(ns) AS INTEGER) FROM waits JOIN runs USING (run_id)
		WHERE name = '$1' AND phase = 'measure' AND instr(stack, '[refault]')")
	for cause in reclaim compaction lru_lock memory_high; do
		ns=$((ns + $(of_side "$1" time.$cause.ns)))
	done
	echo "$ns"
}

@test "the memory causes add up to the cgroup's pressure" {
	for side in swap_in read reclaim; do
		near "$(stalled_ns $side)" $(($(of_side $side psi.memory.some_us) * 1000)) 20 100000000
	done
	near "$(stalled_ns memory_high)" $(($(of_side memory_high psi.memory.some_us) * 1000)) 15
	between "$(stalled_ns read)" $(($(of_side read time.read.ns) / 10)) 1e18
	# With several CPUs, PSI is a mean over them, and counts a reclaimer's wait for a CPU too.
	near "$(stalled_ns lru_lock)" $(($(of_side lru_lock psi.memory.some_us) * 1000)) 35
}

@test "the time on lru_lock under readtwice is what its probe timed" {
	# With two CPUs, the lock's tracepoints see no wait.
	need_function_probes
	between "$(of_side lru_lock lru_lock.wait_ns "'system'")" 20000000 1e18
	# The threads are short-lived, so a loss of each one's last wait would show.
	near "$(of_side lru_lock time.lru_lock.ns)" "$(of_side lru_lock lru_lock.wait_ns "'system'")" 5 2000000
}

@test "the workload's CPU time and reads are its cgroup's" {
	for side in plain lru_lock; do
		near "$(of_side $side workload.cpu_ns)" $(($(of_side $side cgroup.cpu.usage_usec) * 1000)) 5
	done
	positive "$(of_side read workload.read_bytes)"
	near "$(of_side read workload.read_bytes)" "$(of_side read cgroup.io.rbytes)" 5
	positive "$(of_side runqueue psi.cpu.some_us)"
}
