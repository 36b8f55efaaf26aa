#!/usr/bin/env bats
# The BPF programs on the machine at hand. tests/kernel/probes.bats checks what they count.

load helper

# A probe whose program is refused falls back on its next method, or reads as unavailable.
@test "the kernel takes every program that it is offered, unless it forbids its kind" {
	reclaimscope record --duration 10ms --profile-hz 0 --disable-probe '[!o]*'
	need_probe oom
	for flag in --local --no-function-probes; do
		RECLAIMSCOPE_BPF_LOG=1 run -0 reclaimscope probes $flag --format csv
		contains "$output" oom,on,tracepoint
		# A kernel that forbids function probes says so before its verifier runs, and leaves no log.
		lacks "$output" "PROG LOAD LOG"
		lacks "$output" "refuses the"
	done
}

# Each populating of 8 MiB holds the lock for milliseconds, and a CPU has hundreds of waits a second.
@test "long waits for mmap_lock keep their callers where they are too many for each to be owed a stack" {
	need_root
	reclaimscope run --profile-hz 0 --disable-probe '[!m]*' -- taskset -c 0,1 mappers 8 150 8192
	need_probe mmap_lock
	waits() {
		sql "SELECT CAST(total(value) AS INTEGER) FROM totals WHERE metric = 'mmap_lock.wait_ns'
			AND scope = 'system' AND label GLOB '$1'"
	}
	between "$(waits '')" 1e8 1e12
	equal "$(waits '?*')" "$(waits '')"
	between "$(waits '(other)')" 0 $(($(waits '') / 10))
}
