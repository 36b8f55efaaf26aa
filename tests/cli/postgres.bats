#!/usr/bin/env bats
# One recording of a real PostgreSQL server, read by the commands, sqlite3 and Python.
load helper

setup_file() {
	# bats can only skip from a test or its setup.
	[ "$(id -u)" = 0 ] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/pg.db RECLAIMSCOPE_SOCKET=$PWD/control PGUSER=postgres PGHOST
	PGHOST=$("$TOP/tests/workloads/postgres" start -c fsync=off)
	reclaimscope run --name pg --phase load --profile-hz 299 -- sh -ec '
		pgbench -i -s 2
		reclaimscope mark warmup
		pgbench -c 2 -T 1
		reclaimscope mark measure
		pgbench -c 2 -T 4 -P 1' >pgbench.log 2>&1
}

teardown_file() {
	[ -z "${PGHOST:-}" ] || "$TOP/tests/workloads/postgres" stop "$PGHOST"
}

setup() {
	need_root
	cd "$BATS_FILE_TMPDIR" || return
}

@test "each phase has pgbench's own score, and show prints them" {
	equal "$(sql 'SELECT group_concat(phase) FROM phases')" load,warmup,measure
	equal "$(sql "SELECT printf('%s %.6f', phase, value) FROM results WHERE name = 'tps'")" \
		"$(awk '/^tps = / { print (n++ ? "measure" : "warmup"), $3 }' pgbench.log)"
	run -0 reclaimscope show
	for word in load warmup measure tps; do
		contains "$output" $word
	done
	equal "$(awk 'length > 80' <<<"$output")" ""
}

@test "every counter's total is exactly the difference between its phase's boundary snapshots" {
	equal "$(sql "WITH ends AS (SELECT name, phase_seq, max(time), value FROM vmstat GROUP BY 1, 2
			UNION ALL SELECT name, 0, min(time), value FROM vmstat GROUP BY 1),
		rises AS MATERIALIZED (SELECT 'vmstat.' || name AS metric, phase_seq,
			value - lag(value) OVER (PARTITION BY name ORDER BY phase_seq) AS rise FROM ends)
		SELECT count(*) > 300, sum(value IS NOT rise)
		FROM totals JOIN rises USING (metric, phase_seq) JOIN metrics ON name = metric
		WHERE kind = 'counter' AND scope = 'system' AND node IS NULL")" "1|0"
}

@test "the five queries of the manual each give rows in plain sqlite3" {
	awk '/^```sql/ { file = "query" ++n ".sql"; next } /^```/ { file = "" } file { print >file }' \
		"$TOP/docs/sql.md"
	equal "$(echo query*.sql | wc -w)" 5
	for query in query*.sql; do
		run -0 sqlite3 -bail -readonly pg.db <"$query"
		[ -n "$output" ]
	done
}

@test "Python loads the CSV, and finds the rows of the views" {
	for view in samples histograms vmstat stacks functions; do
		reclaimscope export --view $view >out.csv
		python3 "$BATS_TEST_DIRNAME/same_rows.py" pg.db "SELECT * FROM $view" <out.csv
	done
	# Export leaves an estimate empty that is too uncertain, which SQL cannot tell.
	reclaimscope export --view totals | grep -v ',fault\.\|,lru_lock\.acquired,' >out.csv
	python3 "$BATS_TEST_DIRNAME/same_rows.py" pg.db "SELECT * FROM totals
		WHERE metric NOT GLOB 'fault.*' AND metric != 'lru_lock.acquired'" <out.csv
}

@test "profile-diff names kernel functions and postgres functions" {
	reclaimscope profile-diff pg@load pg@measure --format json >diff.json
	for object in '[kernel]' postgres; do
		between "$(jq --arg object "$object" \
			'[.[] | select(.object == $object and .function != "[unknown]")] | length' diff.json)" 10 1e9
	done
}
