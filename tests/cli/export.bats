#!/usr/bin/env bats
load helper

setup() {
	common_setup
	generate test.db --runs 2 --samples 12 --oom 5
}

# usage: same_rows SQL EXPORT-ARGUMENT...
same_rows() {
	reclaimscope export "${@:2}" >out.csv
	python3 "$BATS_TEST_DIRNAME/same_rows.py" test.db "$1" <out.csv
}

@test "each view exports the columns and rows that SQL gives" {
	generate test.db --samples 9 --leave-open
	reclaimscope runs
	for view in samples totals vmstat histograms events results phases runs tags environment \
		probes metrics; do
		same_rows "SELECT * FROM $view" --view $view
	done
}

@test "a phase, a time cut and patterns choose the rows" {
	same_rows "SELECT * FROM samples WHERE run_id = 2 AND phase = 'measure'
		AND metric GLOB 'fault.*' AND scope <> 'system'" \
		last@measure --metric 'fault.*' --scope 'cgroup:*'
	same_rows "SELECT s.* FROM samples s JOIN runs USING (run_id) WHERE run_id = 1
		AND time - started BETWEEN 6 AND 8" 1@measure+2s..5s
	same_rows "SELECT * FROM vmstat WHERE name = 'pgfault'" --view vmstat --metric pgfault
}

@test "the totals of a time cut add up its samples alone" {
	run -0 reclaimscope export 1@+4s..9s --view totals --metric vmstat.pgfault --format json
	equal "$(jq -r '.[] | "\(.seconds)|\(.value)"' <<<"$output")" \
		"$(sql "SELECT count(*), sum(value) FROM samples JOIN runs USING (run_id)
			WHERE run_id = 1 AND metric = 'vmstat.pgfault' AND time - started BETWEEN 5 AND 9")"
}

@test "the wide form has a row for each sample and a column for each series" {
	same_rows "SELECT run_id, phase, time, seconds, phase_seq,
		max(iif(scope = 'system', value, NULL)) AS 'fault.all.ns',
		max(iif(scope = 'system', NULL, value)) AS 'fault.all.ns[cgroup:/bench0]'
		FROM samples WHERE metric = 'fault.all.ns' GROUP BY run_id, time" \
		--wide --metric fault.all.ns
}

@test "a series that one run lacks is empty there in the wide form, not zero" {
	generate test.db --samples 4 --cgroups 2
	run -0 reclaimscope export --wide --metric memcg.quiet_0 --format json
	equal "$(jq -c '[.[] | [.run_id, .["memcg.quiet_0[cgroup:/bench1]"]]] | unique' <<<"$output")" \
		'[[1,null],[2,null],[3,0]]'
}

@test "a .gz file holds the same bytes" {
	reclaimscope export -o out.csv.gz
	reclaimscope export | cmp - <(gzip -dc out.csv.gz)
}

@test "the time zone and the locale change no byte" {
	localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8" || skip "needs the package locales"
	for command in export runs; do
		TZ=UTC LC_ALL=C reclaimscope $command >plain
		TZ=Asia/Kathmandu LOCPATH=$PWD LC_ALL=de_DE.UTF-8 reclaimscope $command | cmp - plain
	done
}

@test "a full device fails the export" {
	run -1 reclaimscope export -o /dev/full
	contains "$output" "No space left"
	run -1 bash -c 'reclaimscope runs >/dev/full'
}

@test "a failed export leaves the old file, and no export replaces a database" {
	echo old >out.csv
	run -1 reclaimscope export --metric 'vmstat.nothing' -o out.csv
	contains "$output" "vmstat.nothing"
	contains "$output" "lru_lock.*"
	equal "$(cat out.csv*)" old
	run -1 reclaimscope export -o test.db
	contains "$output" "is a database"
	reclaimscope check
}

@test "users' text stays text in a spreadsheet, in JSON and in the terminal" {
	generate test.db --samples 4 --tag 'a==1+1' --tag 'b=@SUM(A1)' --tag 'c=-5' --tag 'd=-cmd' \
		--tag $'e=x,"y"\nz' --tag $'f=\e[2J\xff'
	reclaimscope export last --view tags >out.csv
	run -0 python3 -c 'import csv; print([r[2] for r in csv.reader(open("out.csv", newline=""))][1:])'
	equal "$output" "[\"'=1+1\", \"'@SUM(A1)\", '-5', \"'-cmd\", 'x,\"y\"\\nz', '\\\\x1b[2J\\\\xff']"
	equal "$(reclaimscope export last --view tags --format json | jq -r '.[0].value, .[4].value')" \
		$'=1+1\nx,"y"\nz'
	lacks "$(reclaimscope runs)" $'\e'
}

@test "--redact leaves out hosts, command lines and watched text, and says so otherwise" {
	generate test.db --samples 4 --host secret-host
	sql "INSERT INTO setting VALUES (3, 'command', 'secret-command'),
		(3, 'watch.text:/kit', 'secret-text')"
	for what in "--view runs" "--view environment" "--format db"; do
		# shellcheck disable=SC2086 # two words
		reclaimscope export $what >plain 2>said && reclaimscope export $what --redact >redacted
		grep -aq secret- plain
		contains "$(cat said)" --redact
		run -1 grep -aq secret- redacted
	done
}

@test "a wrong view or a flag that does not fit is named" {
	run -2 reclaimscope export --view sample
	contains "$output" "'sample'"
	contains "$output" "totals, vmstat"
	run -2 reclaimscope export --view tags --wide
	run -2 reclaimscope export --view tags --metric x
	run -2 reclaimscope export 1@+1s..2s --view stacks
	run -2 reclaimscope export 1@measure -o part.db
	run -1 reclaimscope export --format folded
	contains "$output" "no CPU profile"
}

@test "the wide form has a benchmark's progress on the row of the nearest sample, in order of time" {
	rm test.db
	generate test.db --samples 11
	# Values of another series: with the first tps, just after the second, and twice in one sample.
	sql "INSERT INTO metric (name, kind) SELECT 'progress.latency_ms', kind FROM metric WHERE name = 'progress.tps';
		INSERT INTO series (metric_id, scope_id, node, label, low_ns, high_ns)
			SELECT (SELECT max(id) FROM metric), scope_id, node, label, low_ns, high_ns FROM series
			WHERE id = (SELECT series_id FROM point);
		INSERT INTO point (run_id, phase_seq, series_id, at_ns, length_ns, value)
			SELECT 1, 2, (SELECT max(id) FROM series), value * 1e6, 5e9, value
			FROM json_each('[5000, 7020, 7700, 8100]')"
	run -0 reclaimscope export --wide --scope system --format json
	equal "$(jq -r '.[] | select(.time >= 1767225605 and .time <= 1767225610) | [((.time - 1767225600) * 10 | round),
		.["progress.tps"] != null, .["progress.latency_ms"], .["vmstat.pgfault"] != null] | join(":")' <<<"$output" | xargs)" \
		"50:true:5000:true 60:false::true 70:false:7020:true 77:false:7700:false 80:false:8100:true 90:false::true 100:true::true"
	run -0 reclaimscope export --wide --metric 'progress.*' --format json
	equal "$(jq -c 'map([(.time - 1767225600) * 100 | round] + [.[] | values][5:] | [.[0], length - 1])' <<<"$output")" \
		'[[500,2],[702,1],[770,1],[810,1],[1000,1]]'
	# Most of the time of this run's first tps lies in the warm-up, which ends at 3 s.
	generate test.db --samples 12
	equal "$(reclaimscope export 2 --wide --format json | jq -r '.[2:7][] | "\(.phase):\(.seconds)"' | xargs)" \
		"warmup:1 measure:1 warmup:5 measure:1 measure:1"
}
