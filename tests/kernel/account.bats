#!/usr/bin/env bats
# Planted memory causes: explain must name each, and their time must be what the kernel counts.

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

@test "reclaim at a limit comes first, against faults that cost as much without one" {
	leads reclaim read_mapped_file faulting fault kernel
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
