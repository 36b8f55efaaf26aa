#!/usr/bin/env bats
# Commands agree: on figures and findings, and on what a scope, a selector, an op and a score are.
# shellcheck disable=SC2154 # bats sets $stderr

load helper
load make

teardown() {
	[ ! -S tmux ] || tmux -S tmux kill-server || true
}

# The recording `long`, with its known samples of faults made exact: as estimates they read "unknown".
long_without_estimates() {
	recording long
	sql 'UPDATE tick SET fault_coverage = 1; UPDATE total SET missed_ns = unknown_ns'
}

# Makes one run of another file the only one of the test's.
take_run() {
	reclaimscope export --db "$1" "$2" -o test.db 2>/dev/null
}

top_shows_cgroups() {
	tmux -S tmux capture-pane -p >screen
	grep -q '^/' screen
}

# usage: import_runs SIDE SLOW-SAMPLES... Each run has a profile of 10 s and two clients of 50 tps.
import_runs() {
	local side=$1 slow
	shift
	for slow; do
		printf 'db;main;slow %s\ndb;main;steady 4000\nother;main;idler 1000\n' "$slow" >stacks.folded
		reclaimscope import --name "$side" --tag "side=$side" --tag "g=${group:-1}" stacks.folded 2>/dev/null
	done
}

@test "every output of one run has the same figures and the same worst cgroup" {
	need_program tmux
	recording readtwice all.db
	take_run all.db 5 # It is shorter than the 10 s for which top lists cgroups.
	tmux -u -f /dev/null -S tmux new-session -d -x 100 -y 30 'reclaimscope top'
	eventually top_shows_cgroups
	python3 "$TOP/tests/cli/agreement.py" figures
}

@test "every output words what went wrong with a run alike" {
	odd_runs all.db
	take_run all.db 1
	reclaimscope tag 1 aborted=yes
	python3 "$TOP/tests/cli/agreement.py" findings 4
}

@test "every output warns of a swap storm, high pressure, a mismatch and an old way to count alike" {
	recording long
	python3 "$TOP/tests/cli/agreement.py" cautions 4
}

@test "show and compare have the samples' rates and means, in a cut and where some are unknown" {
	recording global
	python3 "$TOP/tests/cli/agreement.py" rates 5@hog+5s..6.5s
	long_without_estimates
	python3 "$TOP/tests/cli/agreement.py" rates 1@proactive
}

@test "an estimate that major faults contradict is unknown in every output" {
	recording global
	IFS=, read -r value low < <(reclaimscope show 4 --format csv | grep ,system,fault.file.count, | cut -d, -f8,11)
	equal "$value" ""
	equal "$low" "$(sql "SELECT value FROM totals WHERE run_id = 4 AND metric = 'vmstat.pgmajfault' AND scope = 'system' AND node IS NULL")"
	equal "$(reclaimscope show 4 | awk '$1 == "file" { print $2 }')" unknown
	equal "$(reclaimscope show 3 | awk '$1 == "file" { print $2 }')" "~56.8k"
	contains "$(reclaimscope compare 3 4 --metric fault.file.count)" unknown
	contains "$(reclaimscope report 4)" "unknown where sampled: anonymous, shared, file"
	contains "$(reclaimscope report 4 | grep 'Unknown, as')" "Anonymous faults"
	equal "$(for id in 3 4; do
		reclaimscope export $id --view totals --metric fault.file.count --scope system
	done | awk -F, '/^[0-9]/ { print $1, $8 != "" }' | xargs)" "3 1 4 0"
	equal "$(reclaimscope export 5@hog --view totals --metric fault.swap.count --scope /hog | cut -d, -f8 | xargs)" value
	contains "$(reclaimscope export 4 --metric fault.file.count 2>&1 >/dev/null)" "too uncertain"
}

@test "a cgroup's rate counts the time before its first event" {
	long_without_estimates
	# Slot 914 is fault.thp.count of /bench, which begins within the phase. It gets 100 events.
	sql 'UPDATE total SET excess = 100 WHERE phase_seq = 4 AND slot = 914'
	expected=$(sql "SELECT printf('%.3f', 100 / (sum(seconds) - (SELECT sum(seconds) FROM samples
		WHERE phase_seq = 4 AND scope = 'cgroup:/bench' AND metric = 'fault.thp.count' AND value IS NULL)))
		FROM phases WHERE phase_seq = 4")
	between "$expected" 25 26
	equal "$(reclaimscope show 1@proactive --scope bench --per second --format csv |
		awk -F, '$6 == "fault.thp.count" { printf "%.3f", $8 }')" "$expected"
	equal "$(reclaimscope compare 1@proactive 1@proactive --scope bench --metric fault.thp.count --format csv |
		awk -F, 'NR == 2 { printf "%.3f", $9 }')" "$expected"
}

@test "a short-lived cgroup's estimate is the same in any pick that holds its life" {
	long_without_estimates
	# /bench lives for ticks 38 to 48 only, and has 100 events in the one of them that is known.
	sql "CREATE TEMP TABLE own AS SELECT e.id FROM series e JOIN scope s ON s.id = scope_id
			WHERE s.name = 'cgroup:/bench';
		UPDATE total SET excess = 100 WHERE phase_seq = 4 AND slot = 914;
		DELETE FROM span WHERE series_id IN own AND (first_tick > 48 OR last_tick < 38);
		UPDATE span SET first_tick = max(first_tick, 38), last_tick = 48 WHERE series_id IN own"
	events=$(sql "SELECT round(100 * sum(length_ns) * 1.0 / sum(length_ns * (n = 48))) FROM tick WHERE n BETWEEN 38 AND 48")
	for pick in 1@proactive=4 1=phase_seq; do
		seconds=$(sql "SELECT sum(seconds) FROM phases WHERE phase_seq = ${pick#*=}")
		equal "$(reclaimscope compare "${pick%=*}" "${pick%=*}" --scope bench --metric fault.thp.count --format csv |
			awk -F, -v seconds="$seconds" 'NR == 2 { printf "%.0f.0", $9 * seconds }')" "$events"
	done
}

@test "compare has a cgroup's totals where the runs have no times, as show does" {
	for faults in 30 70; do
		printf 'anon 4096\nfile 0\npgfault %s\n' 0 $faults >memory.stat
		reclaimscope import memory.stat
	done
	run -0 reclaimscope compare 1 2 --scope imported --format csv
	[[ $output =~ memcg\.pgfault,[^$'\n']*,30,70, ]]
	[[ $output =~ memory\.anon,[^$'\n']*,4096,4096, ]]
}

@test "show gives the totals of a run whose samples are damaged, and says so" {
	recording long
	sql "UPDATE chunk SET data = x'ff'"
	run -0 reclaimscope show
	contains "$output" 'pages scanned'
	contains "$(tr -s ' \n' ' ' <<<"$output")" "Their samples can't be read"
}

@test "a point of no series is refused as damage, and not read for ever" {
	recording long
	sql "INSERT INTO point SELECT max(id), 1, 1.5, 1, 1, 1 FROM run"
	run -1 timeout 20 reclaimscope export -o /dev/null
	contains "$output" 'a point belongs to no series'
}

@test "a new metric reaches every output through one declaration and one row of the catalogue" {
	need_program tmux
	mkdir -p tree/build
	cp -a "$TOP"/{Makefile,mk,scripts,daemon,bpf,include,schema,systemd} tree
	cp -a "$PLAIN_BUILD"/{daemon,bpf,skeletons,assets.o} tree/build
	sed -i '/^static const struct metric metrics\[\] = {/a\
{ "vmstat.pgfree", METRIC_COUNTER, "frames", "Frames that were thawed." },' tree/daemon/collect/proc/vmstat.c
	sed -i '/^const struct figure figure_rows\[\] = {/a\
{ "vmstat.pgfree", SHOW(RECLAIM, 9, "  thawed"), COMPARED, COLUMN(99, "Thawed"),\
CHART("Thawing", 1, "thawed"), MAIL(99, "thaw"), TOP(99, "thawed", "thaw/s") },' tree/daemon/analyse/catalogue.c
	make_in tree
	PATH=$PWD/tree/build:$PATH
	reclaimscope run --repeat 2 --profile-hz 0 -- python3 -c 'bytearray(50_000_000)'
	pages=$(sql "SELECT value FROM totals WHERE run_id = 2 AND metric = 'vmstat.pgfree'")
	between "$pages" 1000 1e12

	contains "$(reclaimscope show --format csv)" "system,vmstat.pgfree,,$pages,frames,"
	shown=$(reclaimscope show | awk '$1 == "thawed" { print $2 }')
	[ -n "$shown" ]
	reclaimscope compare 1 2 --format csv | grep '^vmstat.pgfree,,system,frames/s,'
	reclaimscope report -o run.html
	contains "$(cat run.html)" '>Thawed</th>'
	contains "$(cat run.html)" ">$shown</td></tr>"
	contains "$(cat run.html)" '"title":"Thawing","unit":"frames/s"'
	reclaimscope report --format text >mail
	grep -A1 -E '^ +time +thaw$' mail | grep -E '^ +[0-9:]+ +[0-9]'
	equal "$(awk 'length > 72' mail)" ""
	reclaimscope top --count 1 | awk 'NR == 1 && $(NF - 1) == "thaw/s" { named = 1 }
		NR == 2 { exit !(named && $(NF - 1) ~ /^[0-9]/) }'
}

@test "a cgroup goes by the same names in every command" {
	recording readtwice
	of_scope() {
		reclaimscope show 5 --scope "$1" --format csv
		reclaimscope export 5 --view totals --scope "$1"
		reclaimscope export 5 --view functions --scope "$1"
		reclaimscope export 5 --format folded --scope "$1"
		reclaimscope export 5 --format openmetrics --scope "$1"
		reclaimscope compare 4 5 --scope "$1" --format csv | cut -d, -f1,2,4-
		reclaimscope profile-diff 4 5 --scope "$1" --format csv
		reclaimscope profile-diff 4 5 --cgroup "$1" --format csv
	}
	of_scope cgroup:/rt >expected 2>/dev/null
	for name in /rt rt rt/ /rt/ cgroup:rt 'r?'; do
		of_scope "$name" 2>/dev/null | cmp - expected
	done
}

@test "a cgroup's profile has the samples of the cgroups below it" {
	recording readtwice
	expected=$(sql "SELECT CAST(sum(samples) AS INT) FROM stacks WHERE run_id = 5 AND scope GLOB 'cgroup:/rt/*'")
	between "$expected" 100 1e6
	equal "$(reclaimscope export 5 --format folded --scope 'rt/*' | awk '{ n += $NF } END { print n }')" "$expected"
	between "$(reclaimscope export 5 --format folded --scope rt | awk '{ n += $NF } END { print n }')" "$expected" 1e6
}

@test "the rows of a view are those of the scope that is named, and of no other" {
	recording global
	for view in stacks functions; do
		equal "$(reclaimscope export 5 --view $view --scope / --format json | jq -r '.[].scope' | sort -u)" cgroup:/
	done
}

@test "a tag's value may hold an @ in every command" {
	recording readtwice
	reclaimscope tag layout=split build=me@boxa
	for selector in build=me@boxa@main build=me@boxa@; do
		equal "$(reclaimscope runs "$selector" --format csv | cut -d, -f1 | xargs)" "run_id 4 5 6"
		reclaimscope compare layout=shared "$selector" --format csv | grep "^dd,.*,$selector,3,3,"
		contains "$(reclaimscope profile-diff layout=shared "$selector")" "$selector (3 runs"
		contains "$(reclaimscope report layout=shared "$selector" --format text)" "6 runs"
	done
	contains "$(reclaimscope compare --by name --group layout --exclude build=me@boxa@ 2>&1)" "readtwice"
}

@test "kswapd's time is not measured in a cgroup, where a probe's other counts are zero" {
	recording long
	run -0 reclaimscope show 1@main --scope /bench --format csv
	contains "$output" 'cgroup:/bench,reclaim.kswapd.ns,,,ns,0'
	contains "$output" 'cgroup:/bench,reclaim.direct.ns,,0,ns,1'
	run -0 reclaimscope compare 1@main 1@swap --scope /bench --format csv
	lacks "$output" reclaim.kswapd.ns
	contains "$output" reclaim.direct.ns
}

@test "an op is the same for the telemetry and for the profile" {
	recording readtwice
	for run in 1 2 3 4 5 6; do
		for tps in 10 20 90; do reclaimscope result tps $tps --run $run; done
	done
	for pair in mean=40 sum=120 median=20; do
		flags=(--by layout --per tps --reduce "${pair%=*}")
		per_second=$(reclaimscope compare --by layout --format csv | awk -F, '$1 == "pages.scanned" { print $9 }')
		per_op=$(reclaimscope compare "${flags[@]}" --format csv | awk -F, '$1 == "pages.scanned" { print $9 }')
		equal "$(awk "BEGIN { printf \"%.3f\", $per_second / $per_op }")" "${pair#*=}.000"
		ms=$(reclaimscope profile-diff --by layout --format csv | awk -F, '$3 == "clear_page_erms" { print $9 }')
		us=$(reclaimscope profile-diff "${flags[@]}" --format csv | awk -F, '$3 == "clear_page_erms" { print $9 }')
		equal "$(awk "BEGIN { printf \"%.3f\", 1000 * $ms / $us }")" "${pair#*=}.000"
		equal "$(reclaimscope report "${flags[@]}" --format text | awk '$1 == "clear_page_erms" { print $2; exit }')" \
			"$(printf %.0f "$us")"
	done
}

@test "the scores of two clients are their mean in run, show and compare, and each says so" {
	clients='echo tps 5; reclaimscope mark measure; echo tps 100; echo tps 200'
	run -0 reclaimscope run --repeat 2 --profile-hz 0 --result-regex 'tps=tps ([0-9]+)' -- sh -c "$clients"
	contains "$output" 'tps 150 (mean of 2)'
	reclaimscope show | grep -E '^  tps +150 +measure +2: 100\.\.200'
	run -0 reclaimscope compare 1 2 --phase measure
	[[ $output =~ tps@measure\ +150\ +150 ]]
	contains "$output" "A run's score is the mean of its values."
}

@test "the mean that run prints counts zeros and each value of a request" {
	# shellcheck disable=SC2016 # the command's shell expands it
	clients='reclaimscope result ignored_errors 0; reclaimscope result ignored_errors 6
		reclaimscope result failed_transactions 0
		echo result tps 10 more=20,60 | socat -t 120 - "UNIX-CONNECT:$RECLAIMSCOPE_SOCKET"'
	run -0 reclaimscope run --profile-hz 0 -- sh -c "$clients"
	contains "$output" 's, ignored_errors 3 (mean of 2), tps 30 (mean of 3)'
	reclaimscope show | grep -E '^  ignored_errors +3 '
	reclaimscope show | grep -E '^  tps +30 '
}

@test "the mean that run prints leaves out a result that ended the phase before" {
	# sysbench's last latency is given only when its phase ends.
	log=$BATS_TEST_DIRNAME/../fixtures/import/sysbench.log
	run -0 reclaimscope run --profile-hz 0 -- sh -c "cat '$log'; reclaimscope mark again; cat '$log'"
	contains "$output" 'latency_ms 8.88 (mean of 2)'
}

@test "a differential flame graph colours only what the table calls changed" {
	import_runs a 1000 2000 3000
	import_runs b 1500 2500 5000
	import_runs c 9000 9100 9200
	class_of_slow() {
		reclaimscope profile-diff "$@" --svg - | sed -n 's/^<svg class="\([a-z]*\)[0-9]*".*<title>slow: .*/\1/p'
	}
	reclaimscope profile-diff a b --sort total --format csv | grep '^slow,.*,unclear,'
	equal "$(class_of_slow a b)" same
	equal "$(class_of_slow a b --callers slow)" same
	reclaimscope profile-diff a c --sort total --format csv | grep '^slow,.*,more,'
	equal "$(class_of_slow a c)" more
	equal "$(class_of_slow a c --callers steady)" more
}

@test "every command that compares takes the same flags" {
	flags_of() {
		reclaimscope "$1" --help | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*' | sort
	}
	for command in compare profile-diff report; do
		equal "$(flags_of $command | grep -cxE -- '--(by|baseline|group|phase|per|metric|scope|comm|reduce|test|confidence|exclude|exclude-flagged|redact)')" 14
	done
	import_runs a 1
	import_runs b 2
	run -0 --separate-stderr reclaimscope compare a b --comm db
	contains "$stderr" '--comm changes nothing here'
}

@test "profile-diff takes the sides and groups that compare does" {
	import_runs a 1000 1010 1020 7000
	import_runs b 2000 2010 2020
	group=2 import_runs a 3000 3010
	group=2 import_runs b 2990 3030
	run -0 --separate-stderr reclaimscope profile-diff --by side --group g --exclude 4 --format csv
	contains "${lines[0]}" 'tag.g,baseline,variant,function,object,'
	contains "$output" '1,a,b,slow,,3030,6030,'
	contains "$output" '2,a,b,slow,,6010,6020,'
	contains "$stderr" 'run 4: --exclude 4'
	run -0 reclaimscope profile-diff --by side --group g --exclude 4
	[[ $output == *g=1*'A: a (3 runs'*more*slow*g=2*'A: a (2 runs'* ]]
	run -2 reclaimscope profile-diff --by side --group g --svg out.svg
	contains "$output" 'one pair of sides'
}

@test "a profile is tested by ranks if the scores are" {
	import_runs a 1000 1100 1200 1300
	import_runs b 2000 2100 2200 2300
	# R: wilcox.test(c(1000, 1100, 1200, 1300), c(2000, 2100, 2200, 2300))$p.value
	p=$(reclaimscope profile-diff a b --test mann-whitney --format csv | awk -F, '$1 == "slow" { print $10 }')
	between "$p" 0.028571 0.028572
	contains "$(reclaimscope report a b --test mann-whitney --format text)" 'Tested by the Mann-Whitney test'
}

@test "--comm narrows the profile of a report and of an export, and the mail names objects" {
	recording global
	equal "$(reclaimscope export 5 --format folded --comm wl | awk '{ n += $NF } END { print n }')" \
		"$(sql "SELECT CAST(sum(samples) AS INT) FROM stacks WHERE run_id = 5 AND comm = 'wl'")"
	equal "$(reclaimscope export 5 --view stacks --comm 'kswapd*' --format json | jq -r '.[].comm' | sort -u)" kswapd0
	reclaimscope report 5 --comm kswapd0 -o run.html
	contains "$(cat run.html)" '<title>kswapd0: 100.00%'
	lacks "$(reclaimscope report 5 --comm kswapd0 --format text)" ' pick '
	cost=$(reclaimscope profile-diff 3 4 --comm wl --format csv | awk -F, '$1 == "clear_page_erms" { printf "%.1f", $7 }')
	reclaimscope report 3 4 --comm wl --format text | grep -E "^  clear_page_erms +$cost .* \[kernel\]$"
	run -1 reclaimscope export 5 --format folded --comm absent
	contains "$output" "--comm 'absent'"
	run -2 reclaimscope export 5 --comm wl --view functions
}
