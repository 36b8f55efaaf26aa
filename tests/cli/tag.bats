#!/usr/bin/env bats
load helper

setup() {
	common_setup
	generate test.db --runs 4 --samples 4
}

tags() {
	sql "SELECT run_id || ':' || key || '=' || value FROM tags ORDER BY run_id, key" | xargs
}

@test "tag mends every run of a selector, also by the tag that it changes" {
	run -0 reclaimscope tag variant=b variant=patched Swap=on
	contains "$output" "2 runs"
	equal "$(tags)" "1:variant=a 2:swap=on 2:variant=patched 3:variant=a 4:swap=on 4:variant=patched"
}

@test "tag removes a tag" {
	reclaimscope tag last --remove VARIANT
	equal "$(tags)" "1:variant=a 2:variant=b 3:variant=a"
}

@test "a wrong tag command changes nothing" {
	local before
	before=$(tags)
	run -2 reclaimscope tag 1
	run -2 reclaimscope tag 1 good=1 bad
	run -2 reclaimscope tag 1@measure a=1
	run -2 reclaimscope tag "" a=1
	run -2 reclaimscope tag 1 variant=c --remove variant
	run -1 reclaimscope tag 9 a=1
	run -1 reclaimscope tag 1 a=1 --remove typo
	contains "$output" "'typo'"
	run -1 reclaimscope tag 1 key{1..64}=1
	contains "$output" "more than 64 tags"
	equal "$(tags)" "$before"
}
