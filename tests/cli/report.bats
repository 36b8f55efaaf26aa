#!/usr/bin/env bats
# The report command: its findings, its mail, and what it leaves out.

load helper

# The mail of a report as one line, so that wrapping doesn't matter.
mail() {
	reclaimscope report --format text "$@" | tr -s '= \n' ' '
}

@test "findings give the kill, the swap storm, the lock's cgroup and what was not measured" {
	odd_runs test.db
	run -0 mail 1
	contains "$output" 'Findings - OOM kill of <script>'
	contains "$output" ', at 15.0 s: <script>'
	contains "$output" '(pid 7) with 1.00 MiB resident'
	contains "$output" '60.0k pages went out, at up to 5.00k a second, and 6.00k came in'
	contains "$output" 'For 3.00 s in all, first at 0:17,'
	contains "$output" 'Not measured: reclaim: needs root.'
	contains "$output" 'Lost data: cgroups (8).'
	lacks "$output" 'No task stalled'
}

@test "a comparison's page is the same on one CPU as on all, also under --redact" {
	(($(nproc) > 1)) || skip "needs two CPUs"
	generate test.db --runs 8 --samples 40 --gain 3 --pgbench
	local one flags
	one=$(awk -F '[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
	for flags in --format=html --redact; do
		reclaimscope report --by variant "$flags" >all.html
		taskset -c "$one" "$BUILD/reclaimscope" report --by variant "$flags" --db test.db |
			cmp - all.html
	done
	grep -q 'Differential flame graph' all.html
	reclaimscope profile-diff --by variant --waits --idle >all.txt
	taskset -c "$one" "$BUILD/reclaimscope" profile-diff --by variant --waits --idle --db test.db |
		cmp - all.txt
}

@test "a damaged profile of a later run is named, whichever thread reads it" {
	generate test.db --runs 8 --samples 40 --pgbench
	sqlite3 test.db "UPDATE profile_tree SET weights = 'x' WHERE run_id >= 7"
	run -1 reclaimscope explain --by variant
	contains "$output" 'the profile of run 7 in'
	contains "$output" 'is damaged'
}

@test "a workload without CPU time has its charts in a comparison's page, as in a run's" {
	generate test.db --runs 4 --samples 20 --gain 3 --pgbench
	sqlite3 test.db "UPDATE metric SET name = 'workload.other_ns' WHERE name = 'workload.cpu_ns'"
	reclaimscope report 1 >run.html
	reclaimscope report --by variant >comparison.html
	grep -q 'data-scope=":workload"' run.html
	grep -q 'data-scope=":workload"' comparison.html
}

@test "the cgroup that waited most is not the parent that only includes its wait" {
	odd_runs test.db
	run -0 mail 1
	contains "$output" 'CPUs waited 80.0 ms for it, most for the lock of /outer/<script>'
	contains "$output" '(60.0 ms)'
}

@test "stall time by phase is that of the totals view" {
	generate test.db --samples 40
	ms=$(sql "SELECT CAST(round(sum(value) / 1e6) AS INT) FROM totals WHERE phase = 'measure'
		AND scope = 'system' AND metric IN ('reclaim.direct.ns', 'reclaim.memcg.ns')")
	contains "$(mail)" "in reclaim: $ms ms in measure"
}

@test "a phase's report holds nothing of the other phases" {
	odd_runs test.db
	run -0 mail 1@main
	contains "$output" "only phase main: 4.00 s of the run's 20.0 s"
	lacks "$output" 'OOM'
	lacks "$output" 'Score'
}

@test "the vmstat trace has a row a minute, with the means of the samples view" {
	generate test.db --samples 240
	run -0 reclaimscope report --format text
	for minute in 1 2 3 4; do
		IFS='|' read -r low high < <(sql "SELECT avg(value) - 0.51, avg(value) + 0.51
			FROM samples JOIN runs USING (run_id) WHERE metric = 'vmstat.pswpout'
			AND CAST((time - started + 59.5) / 60 AS INT) = $minute")
		between "$(awk -v time=$minute:00 '$1 == time { print $8 }' <<<"$output")" "$low" "$high"
	done
}

@test "a comparison's mail is ASCII in 72 columns, with every part in order" {
	generate test.db --runs 6 --gain 10 --cgroups 30
	run -0 reclaimscope report --by variant --format text
	equal "$(LC_ALL=C grep -cE '.{73}|[^ -~]' <<<"$output")" 0
	[[ $output == *Hardware*Settings*better*'What moved'*'CPU profile'*'Of a: run'*'Of b: run'* ]]
}

@test "a mail has the top of the profile diff, and no control characters" {
	odd_runs test.db
	run -0 mail --by side --baseline old
	contains "$output" 'departed 100 0 0 gone'
	lacks "$output" $'\033'
}

@test "--redact leaves out hosts, command lines and watched text; without it that is said" {
	odd_runs test.db
	for format in html text; do
		for runs in 1 '--by side'; do
			read -ra choice <<<"$runs"
			plain=$(reclaimscope report "${choice[@]}" --format $format | tr -s ' \n' ' ')
			contains "$plain" secret-argument
			contains "$plain" 'are included; --redact leaves them out'
			equal "$(reclaimscope report "${choice[@]}" --format $format --redact |
				grep -c secret)" 0
		done
	done
}

@test "a run with nothing but a profile gets a page that says so" {
	echo 'main;work 10' >stacks.folded
	reclaimscope import --name stacks stacks.folded
	run -0 reclaimscope report stacks
	contains "$output" 'There are no samples to plot.'
	contains "$output" '<title>work: 100.00%'
	contains "$(mail stacks)" 'vmstat trace Not measured.'
}

@test "an import without times gets totals, no rates, and the way to get them" {
	printf 'nr_free_pages 9\npgfault 1\npswpin 0\npswpout %d\n' 100 >before
	printf 'nr_free_pages 9\npgfault 2\npswpin 0\npswpout %d\n' 350 >after
	cat before after >dumps
	reclaimscope import dumps
	run -0 reclaimscope report
	contains "$output" '250 pages went out'
	contains "$output" 'Import them with --interval'
	lacks "$output" 'data-charts="'
}

@test "a failed run says why, first of all" {
	run -3 reclaimscope run --profile-hz 0 --disable-probe '*' -- sh -c 'exit 3'
	[[ $(mail) =~ 'Findings - The run failed: '[^.]*3 ]]
}

@test "with no selector it takes the latest run, and an idle one only if there is no other" {
	generate test.db --name idle
	contains "$(mail)" 'idle (run 1)'
	generate test.db
	generate test.db --name idle
	contains "$(mail)" 'generated (run 2)'
}

@test "a miss, a misplaced flag or a full disk fails, and leaves an earlier report alone" {
	generate test.db
	echo earlier >run.html
	run -1 reclaimscope report nothing -o run.html
	contains "$output" generated
	run -2 reclaimscope report --phase measure -o run.html
	contains "$output" 'SEL@PHASE'
	equal "$(cat run.html)" earlier
	run -1 reclaimscope report -o /dev/full
}

@test "an import without a length is not said to have taken no time" {
	echo 'main;work 10' >stacks.folded
	reclaimscope import stacks.folded
	contains "$(mail)" 'one run of unknown length'
}
