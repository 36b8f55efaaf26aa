# shellcheck shell=bash
# What the tests of CPU profiles share.

# usage: build_spin PROGRAM FUNCTION [CC-FLAG]...
build_spin() {
	cc -O1 -fno-omit-frame-pointer -DNAME="$2" -o "$1" "${@:3}" "$TOP/tests/workloads/spin.c"
}

# usage: build_nested PROGRAM [CC-FLAG]...
build_nested() {
	cc -O2 -fomit-frame-pointer -Wl,--build-id -pthread -o "$1" "${@:2}" "$TOP/tests/workloads/nested.c"
}

# The function with the most samples in the processes of one name, and their cgroup with `scope`.
# usage: busiest COMM [scope]
busiest() {
	sql "SELECT ${2:-stack} FROM stacks WHERE comm = '$1' GROUP BY 1 ORDER BY sum(samples) DESC
		LIMIT 1" | sed 's/.*;//'
}

# One figure of one row of `profile-diff --format json` in $output.
# usage: cell FUNCTION COLUMN
cell() {
	# shellcheck disable=SC2154 # bats sets it
	jq -r --arg name "$1" ".[] | select(.function == \$name) | .$2" <<<"$output"
}

# "function=verdict ..." for the rows of that output that changed, in their order.
changes() {
	jq -r 'map(select(.verdict | test("^un") | not) | "\(.function)=\(.verdict)") | join(" ")' \
		<<<"$output"
}

# usage: diff_json PROFILE-DIFF-ARGUMENT...
diff_json() {
	run -0 --separate-stderr reclaimscope profile-diff --format json "$@"
}

# Fails unless 95% of the samples in a function, and at least 20, have a stack like a pattern.
# The process is `nested`, unless $COMM names another.
# usage: stacks_are FUNCTION GLOB
stacks_are() {
	local samples="FROM stacks WHERE comm = '${COMM:-nested}' AND stack || ';' GLOB '*;$1;*'"
	sql "SELECT sum(samples), stack $samples GROUP BY 2 ORDER BY 1 DESC LIMIT 5"
	equal "$(sql "SELECT sum(samples) >= 20 AND sum(samples * (stack GLOB '$2')) >= 0.95 * sum(samples)
		$samples")" 1
}

# The paths that tests/workloads/nested.c takes by its source.
nested_stacks_are_whole() {
	stacks_are in_plain '_start;*;main;plain;middle;in_plain*'
	stacks_are in_callback '_start;*;main;callback;*qsort*;compare;in_callback*'
	stacks_are in_signal '_start;*;main;with_signal;interrupted;?signal frame?;handler;in_signal*'
	stacks_are in_alloca '_start;*;main;with_alloca;in_alloca*'
	stacks_are in_vdso '_start;*;main;in_vdso*'
	stacks_are in_thread '*;thread_main;in_thread*'
	stacks_are in_stub '_start;*;main;in_stub*'
	between "$(samples_of "stack GLOB '*;main;in_vdso;*clock_gettime;*'")" 20 1e9
	between "$(samples_of "stack GLOB '?cut short?*' AND stack NOT GLOB '*;deep*'
		AND stack NOT GLOB '*;hole*' AND stack NOT GLOB '*;in_assembly*'")" 0 $(($(samples_of 1) / 50))
}

# usage: samples_of SQL-CONDITION
samples_of() {
	sql "SELECT ifnull(sum(samples), 0) FROM stacks WHERE comm = '${COMM:-nested}' AND $1"
}
