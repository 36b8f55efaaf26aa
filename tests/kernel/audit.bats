#!/usr/bin/env bats
# The audit names a hook that was left out on purpose, and flags nothing when all are there.
# shellcheck disable=SC2317 # on_each calls the checks

load helper

setup_file() {
	GUEST_MB=512 GUEST_TIMEOUT=600 guest_on_each <<<'. /src/tests/kernel/audit_job.bash'
}

# The recorder that lacks the hook fails the check in that phase, and names the hook.
# usage: caught HOOK PHASE CHECK [OTHER-CHECKS-THAT-MAY-FAIL]
caught() {
	check() {
		contains "$(mismatches)" "$2 $3"
		equal "$(mismatches | grep -Ev " ($3|(direct_)?missed_ends|${4:-$3})\$")" ""
		contains "$(reclaimscope show --format markdown | grep '^- Audit: ')" "$1"
	}
	on_each "$1" check "$@"
}

@test "whole recorders are flagged for nothing" {
	on_each "functions tracepoints" audit_is_clean
}

@test "pages that go uncounted" {
	caught lru_isolate limit pages_scanned
}

@test "direct reclaim that never ends" {
	caught direct_reclaim_end global direct_reclaim pressure
}

@test "reclaim at a limit that never begins" {
	caught memcg_reclaim_begin limit limit_reclaim pressure
}

@test "runs of kswapd that never end" {
	caught balance_pgdat global kswapd_ends
}

@test "shrinkers that never end" {
	caught shrink_slab_end global slab
}

@test "compaction that never begins" {
	caught compaction_begin global compaction
}

@test "an OOM kill that is not seen" {
	caught mark_victim limit oom_kills
}

@test "anonymous faults that fall in no kind" {
	caught new_anon_rmap faults anonymous_faults
}

@test "huge page faults that pass for small ones" {
	caught do_huge_pmd_anonymous_page faults huge_faults
}

@test "swap faults that pass for others" {
	caught swap faults swap_faults major_faults
}
