#!/usr/bin/env bats
# Stacks without frame pointers where the kernel has a part: its registers, vdso and signal frames.
load helper
load ../cli/profile

setup_file() {
	guest_once <<-'JOB'
		reclaimscope run --disable-probe '[!p]*' --profile-hz 97 -- nested 1000
	JOB
}

@test "stacks are whole through the C library, a signal, the vdso and a frame of varying size" {
	nested_stacks_are_whole
}

@test "a stack that is larger than the copy, or has a page that is not in memory, is cut short" {
	equal "$(sql "SELECT status FROM runs")" ok
	stacks_are in_deep '?cut short?;*deep;below_large_frame;in_deep*'
	stacks_are in_hole '?cut short?;*hole;in_hole*'
}
