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
