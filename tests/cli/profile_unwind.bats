#!/usr/bin/env bats
# Stacks of real processes without frame pointers. The expected paths are those of nested.c.
load helper
load profile

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/test.db RECLAIMSCOPE_SOCKET=$PWD/control
	build_nested framed -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
	build_nested static -static
	build_nested tableless -fno-asynchronous-unwind-tables -fno-unwind-tables
	build_nested only_framed -fno-asynchronous-unwind-tables -fno-unwind-tables -O0 \
		-fno-omit-frame-pointer
	reclaimscope run --disable-probe '[!p]*' --profile-hz 397 --profile-stack 32 -- sh -ec '
		nested 150; ./framed 150 plain deep callback; ./static 150 plain signal stub
		./tableless 150 plain; ./only_framed 150 plain callback'
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	need_probe profile
}

@test "stacks are whole through the C library, a signal, the vdso and a frame of varying size" {
	nested_stacks_are_whole
}

@test "assembly without a table is cut short, and not joined to an outer caller's frame pointer" {
	stacks_are in_assembly '?cut short?;in_assembly*'
}

@test "a stub that the linker gave no table keeps its caller" {
	COMM=static stacks_are in_stub '_start;*;main;in_stub*'
	between "$(COMM=static samples_of "stack GLOB '?cut short?*' AND stack NOT GLOB '*_?k?'")" 0 2
}

@test "a static program's stacks are whole" {
	COMM=static stacks_are in_plain '_start;*;main;plain;middle;in_plain*'
	COMM=static stacks_are in_signal '_start;*;main;with_signal;interrupted;*;handler;in_signal*'
}

@test "a stack that is larger than the copy says that it is cut short" {
	stacks_are in_deep '?cut short?;*deep;below_large_frame;in_deep*'
}

@test "frame pointers lead on past the copy" {
	COMM=framed stacks_are in_deep '*;main;deep;below_large_frame;in_deep*'
}

@test "a page of the stack that is not in memory stays out, and cuts the stack short" {
	# The workload fails if the page has come back.
	equal "$(sql "SELECT status FROM runs")" ok
	stacks_are in_hole '?cut short?;*hole;in_hole*'
}

@test "code without tables is followed by its frame pointers, into and out of code with them" {
	COMM=only_framed stacks_are in_plain '_start;*;main;plain;middle;in_plain*'
	COMM=only_framed stacks_are in_callback '_start;*;main;callback;*qsort*;compare;in_callback*'
}

@test "code with neither is cut short, and the diff says what to do" {
	equal "$(sql "SELECT DISTINCT stack GLOB '?cut short?;*' FROM stacks WHERE comm = 'tableless'
		AND stack GLOB '*in_plain'")" 1
	run -0 reclaimscope profile-diff last last --comm tableless
	contains "$(xargs <<<"${output//\'/}")" "are [cut short], so totals there are too low"
}

@test "what is on a stack is not stored" {
	run -1 grep -c "only ever on the stack" test.db
	equal "$output" 0
}

@test "--profile-stack sets how far stacks are unwound" {
	RECLAIMSCOPE_DB=$BATS_TEST_TMPDIR/test.db
	reclaimscope run --disable-probe '[!p]*' --profile-hz 397 --profile-stack 60 -- nested 150 deep
	stacks_are in_deep '_start;*;main;deep;below_large_frame;in_deep*'
	contains "$(sql "SELECT method FROM probes WHERE name = 'profile'")" "unwinding 60 KiB"
	run -2 reclaimscope run --profile-stack 61 -- true
	contains "$output" "61 is not between 1 and 60"
}

@test "one program with and without frame pointers has the same callers, and no verdict" {
	RECLAIMSCOPE_DB=$BATS_TEST_TMPDIR/test.db
	mkdir "$BATS_TEST_TMPDIR/with" && cp framed "$BATS_TEST_TMPDIR/with/nested"
	for side in "$BATS_TEST_TMPDIR/with/nested" nested; do
		reclaimscope run --name "side$((++sides))" --repeat 5 --disable-probe '[!p]*' --profile-hz 397 -- \
			"$side" 60 plain callback
	done
	diff_json side1 side2 --comm nested --user --sort total --shares
	equal "$(changes)" ""
	for function in middle callback compare; do
		equal "$(cell $function verdict)" unclear
		between "$(cell $function a_pct)" 40 60
		between "$(cell $function b_pct)" 40 60
	done
}
