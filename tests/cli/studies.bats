#!/usr/bin/env bats
# The studies of docs/studies.md that change nothing on the machine. A guest runs the others.
load helper
load studies

setup() {
	common_setup
	need_root
	export PGUSER=postgres PGHOST
	PGHOST=$("$TOP/tests/workloads/postgres" start -c fsync=off)
}

teardown() {
	[ -z "${PGHOST:-}" ] || "$TOP/tests/workloads/postgres" stop "$PGHOST"
}

@test "3: with a generic plan, the planner gets cheaper at each number of clients" {
	study 3 >study.sh
	run -0 bash -e study.sh
	equal "$(sql "SELECT count(*) FROM runs WHERE status = 'ok'")" 16
	contains "$output" "paired by round"
	need_probe profile
	equal "$(reclaimscope profile-diff plans --by plan --group clients --per tps --sort total --format json |
		jq -c '[.[] | select(.function == "standard_planner" and .diff < 0) | .["tag.clients"]]')" '["1","4"]'
}

@test "4: marks alone find the query that regressed, below the edit" {
	study 4 >study.sh
	run -0 bash -e study.sh
	[[ $output == *"queries/q17"*"-SELECT pg_sleep(0.02)"*"+SELECT pg_sleep(0.2)"*Scores* ]]
	reclaimscope compare before after --metric phase_seconds --format json >rows.json
	equal "$(jq -r 'map(select(.phase | startswith("q"))) | length, max_by(.diff).phase' rows.json | xargs)" "22 q17"
}
