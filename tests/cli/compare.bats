#!/usr/bin/env bats
load helper

# usage: scores NAME SIDE:VALUE,VALUE...      one run for each value, tagged side=SIDE
scores() {
	local name=$1 cell value
	shift
	for cell; do
		for value in $(tr , ' ' <<<"${cell#*:}"); do
			echo "${cell%%:*},$value"
		done
	done | sed "1i side,$name" >scores.csv
	reclaimscope import --result "$name" scores.csv
}

# usage: field JQ-EXPRESSION COMPARE-ARGUMENT...      that of each row, apart by spaces
field() {
	reclaimscope compare --format json "${@:2}" | jq -r "map($1 | tostring) | join(\" \")"
}

fits_a_mail() {
	! LC_ALL=C grep -E '.{81}|[^ -~]|\b(nan|inf)\b' <<<"$1"
}

@test "the published MGLRU results come out to their printed digits" {
	need_shared_data
	reclaimscope import --result tpm "$SHARED_DATA/published/mglru-postgres-tpm.csv"
	run -0 reclaimscope compare --by kernel --baseline baseline --group swap,vu
	fits_a_mail "$output"
	contains "$output" "No counted run stands out"
	local page
	page=$(squeezed "$output")
	contains "$page" "off 200 466430.5 467521.1"
	contains "$page" "-6931.359 to 9112.559 p=0.7694 off 400 453871.1 459592.3"
	contains "$page" "-774.24 to 12216.64 p=0.08021 off 600 443014.9 461112.2"
	contains "$page" "+1.75% to +6.42% better"
	contains "$page" "7771.085 to 28423.515 p=0.001712 on 200 475060.6 475047.2"
	contains "$page" "-7431.894 to 7405.094 p=0.997 on 400 388245.0 449409.1"
	contains "$page" "+12.82% to +18.69% better"
	contains "$page" "49755.7 to 72572.5 p=7.301e-09 on 600 157106.9 211752.9"
	contains "$page" "+22.70% to +46.86% better"
	contains "$page" "35664.17 to 73627.83 p=1.97e-05"
}

@test "the published SLRU results, of one run a side, give the changes and no verdict" {
	need_shared_data
	reclaimscope import --result tps "$SHARED_DATA/published/slru-pgbench-tps.csv"
	equal "$(field '.pct * 100 | round' --by build --group workload)" "-314 -96 -272 -25"
	equal "$(field '[.verdict, .p, .ci_low]' --by build --group workload | xargs -n 1 | uniq)" \
		"[unknown,null,null]"
	fits_a_mail "$(reclaimscope compare --by build --group workload)"
}

@test "random cases agree with t.test, wilcox.test and p.adjust" {
	need_program Rscript
	Rscript "$BATS_TEST_DIRNAME/compare_against.R" make cases.csv
	reclaimscope import --result score cases.csv
	local flags=(--by side --group case --confidence 99 --format csv)
	reclaimscope compare "${flags[@]}" >welch.csv
	reclaimscope compare "${flags[@]}" --test mann-whitney >ranks.csv
	Rscript "$BATS_TEST_DIRNAME/compare_against.R" check cases.csv welch.csv ranks.csv
}

@test "CSV has its columns, groups in natural order, and a row for a missing cell" {
	printf '%s\n' side,vu,tps a,12,1 b,12,2 a,4,1 b,4,3 a,100,5 >cells.csv
	reclaimscope import --result tps cells.csv
	run -0 reclaimscope compare --by side --group vu --format csv
	equal "${output//$'\r'/}" "tag.vu,metric,phase,scope,unit,baseline,variant,n_baseline,n_variant,\
mean_baseline,mean_variant,diff,ci_low,ci_high,pct,pct_low,pct_high,p,q,verdict,doubt,note,instead
4,tps,,,,a,b,1,1,1,3,2,,,200,,,,,unknown,,,
12,tps,,,,a,b,1,1,1,2,1,,,100,,,,,unknown,,,
100,tps,,,,a,b,1,0,5,,,,,,,,,,unknown,,,"
	fits_a_mail "$(reclaimscope compare --by side --group vu --style mmtests)"
}

@test "each variant is set against the baseline, and lower can be better" {
	scores latency old:10,11,12 fast:5,6,7 slow:20,21,22
	equal "$(field '.variant + ":" + .verdict' --by side)" "fast:better slow:worse"
	equal "$(field '.variant + ":" + .verdict' --by side --baseline fast)" "old:worse slow:worse"
	equal "$(field .diff side=slow side=old side=fast)" "-10 -15"
}

@test "constant scores and a baseline of zero never print nan or inf" {
	scores tps a:0,0,0,0,0 same:0,0,0,0,0 up:3,3,3,3,3 noisy:1,2,3,4,5
	equal "$(field .verdict --by side)" "better unclear better"
	equal "$(field .pct --by side)" "null null null"
	local flags
	for flags in --style=plain --style=mmtests --test=mann-whitney; do
		fits_a_mail "$(reclaimscope compare --by side "$flags")"
	done
}

@test "ties get the exact rank test" {
	scores tps a:115,114,115,115,115 b:78.8,78.8,78.8,78.8,78.8
	equal "$(field '[(.p * 1e4 | round), .verdict]' --by side --test mann-whitney)" '[79,"worse"]'
}

@test "an unclear result says what the runs could have shown" {
	scores tps a:98,100,102 b:98,100,102
	run -0 reclaimscope compare --by side
	# power.t.test(n = 3, sd = 2, power = 0.8), and the same for delta = 1
	contains "$(squeezed "$output")" "a change of runs a side to show 1% tps 6.14% 64"
}

@test "the mmtests table has that tool's figures" {
	scores tps a:100,102,98,101,90 b:104,106,103,105,107
	run -0 reclaimscope compare --by side --style mmtests
	fits_a_mail "$output"
	contains "$output" "Hmean      tps   98.00 (   0.00%)  104.98 *   7.12%*"
	contains "$(squeezed "$output")" "Stddev tps 4.82 ( 0.00%) 1.58 ( 67.17%)"
	contains "$(squeezed "$output")" "CoeffVar tps 4.90 ( 0.00%) 1.51 ( 69.30%)"
	contains "$(squeezed "$output")" "BHmean-50 tps 101.50 ( 0.00%) 106.50 ( 4.93%)"
}

@test "the mmtests table says how its stars differ from that tool's, and the manual dates those" {
	scores tps vanilla:100,102,98,101,90 patched:104,106,103,105,107
	run -0 reclaimscope compare --by side --baseline vanilla --style mmtests
	contains "$(squeezed "$output")" "p < 0.05 by Welch's t-test, two-sided, where mmtests starred p < 0.1"
	contains "$(squeezed "$(<"$TOP/docs/compare.md")")" "Until November 2024, mmtests itself starred p < 0.1"
}

@test "where lower is better, mmtests gives arithmetic means and a fall is a gain" {
	scores latency a:10,20,30,40 b:8,16,24,32
	run -0 reclaimscope compare --by side --style mmtests
	contains "$(squeezed "$output")" "Amean latency 25.00 ( 0.00%) 20.00 ( 20.00%)"
	contains "$(squeezed "$output")" "BAmean-50 latency 15.00 ( 0.00%) 12.00 ( 20.00%)"
}

@test "only a significant loss past the limit exits with 3" {
	scores tps a:100,101,99 b:95,96,94 noisy:60,130,80
	run -3 reclaimscope compare side=a side=b --fail-on-regression 4
	contains "$output" "regression: tps of side=b is worse (-5.00%"
	run -0 reclaimscope compare side=a side=b --fail-on-regression 6%
	run -0 reclaimscope compare side=b side=a --fail-on-regression 0
	run -0 reclaimscope compare side=a side=noisy --fail-on-regression 1
	run -0 reclaimscope compare 1 4 --fail-on-regression 1
	contains "$output" "can't judge 1 of 1 scores"
}

@test "no run is dropped silently, in any format" {
	scores tps a:100,101,99,5 b:95,96,94
	reclaimscope tag 7 --remove side
	run -0 reclaimscope compare --by side --exclude 4
	contains "$(squeezed "$output")" "Left out: run 4: --exclude 4 run 7: no tag 'side'"
	run -0 --separate-stderr reclaimscope compare --by side --exclude-flagged --format json
	equal "$(jq '.[0].n_baseline' <<<"$output")" 3
	# shellcheck disable=SC2154 # set by run
	contains "$stderr" "Left out: run 4 (a): outlier"
}

# By R's qt(), the critical value for eight runs is 2.316 at a side's level of 0.5%, and 2.350 at
# half of that. A score of 90 lies 2.339 standard deviations from its mean, and 89 lies 2.361.
@test "the test for outliers is stricter than the textbook's, as the manual says" {
	local usual=100,101,99,100.5,99.5,102,98
	scores tps a:$usual,90 b:$usual,89
	run -0 reclaimscope compare --by side
	lacks "$(squeezed "$output")" "(a): outlier"
	contains "$(squeezed "$output")" "run 16 (b): outlier"
	contains "$(<"$TOP/docs/compare.md")" "stricter than the textbook's"
}

@test "an edited script is named before the gain that it brought" {
	mkdir kit
	local side
	for side in before:100 after:197; do
		# shellcheck disable=SC2016 # for the script to expand
		printf 'base=%s\necho $((base + $(wc -l <count)))\necho >>count\n' "${side#*:}" >kit/bench.sh
		: >count
		reclaimscope run --name "${side%:*}" --repeat 3 --watch kit --disable-probe '*' \
			--profile-hz 0 --result-regex 'score=([0-9]+)' -- sh kit/bench.sh
	done
	run -0 reclaimscope compare before after
	fits_a_mail "$output"
	[[ $(squeezed "$output") == *"differ in: watched file kit/bench.sh --- before +++ after @@ line 1 \
-base=100 +base=197 Scores"*"+96.04%"*better* ]]
}

@test "telemetry agrees with the totals view, and q with the verdict" {
	generate test.db --runs 8 --samples 40 --gain 50 --cgroups 2
	local expected
	expected=$(sql "SELECT round(avg(rate)) FROM (SELECT sum(value / seconds) AS rate FROM totals
		WHERE metric = 'lru_lock.wait_ns' AND phase = 'measure' AND scope LIKE 'cgroup:%'
		AND run_id % 2 GROUP BY run_id)")
	equal "$(field '.mean_baseline | round' --by variant --phase measure --scope '/bench*' \
		--metric lru_lock.wait_ns)" "${expected%.0}"
	equal "$(field 'select(.metric == "vmstat.pgfault") | [.unit, .verdict]' --by variant --per tps)" \
		'["events/op","lower"]'
	lacks "$(field '(.q < 0.05) == (.verdict != "unclear")' --by variant --metric 'vmstat.*')" false
	fits_a_mail "$(reclaimscope compare --by variant --all)"
}

@test "a figure that doesn't compare has its reason beside it in every output" {
	local side reason="the classic LRU in off, but MGLRU in on" command
	for side in off=0x0000 on=0x0007; do
		generate test.db --runs 3 --samples 20 --tag "lru=${side%=*}"
		sql "INSERT OR REPLACE INTO setting (run_id, key, value) SELECT run_id, 'mglru.enabled', '${side#*=}'
			FROM tags WHERE value = '${side%=*}'"
	done
	for command in compare "compare --format markdown" "compare --style mmtests" \
		"report --format text" "report --format html"; do
		# shellcheck disable=SC2086 # a command with its flags
		run -0 reclaimscope $command --by lru
		[[ $(squeezed "$output") == *"Not compared: pages.refaulted"*"$reason. Go by vmstat.pgmajfault"*pages.refaulted*"not compared"* ]]
	done
	equal "$(field 'select(.metric == "pages.refaulted") | [.diff, .pct, .q, .verdict, .doubt, .instead]' --by lru)" \
		'[null,null,null,"unknown","meaning","vmstat.pgmajfault"]'
	contains "$(reclaimscope compare --by lru --format csv | grep ^pages.refaulted,)" "$reason"
	contains "$(reclaimscope report --by lru --format text)" "These don't compare between the sides: \"refault\""
	fits_a_mail "$(reclaimscope compare --by lru)"
}

@test "a score that is not of the chosen part says so in every output" {
	generate test.db --runs 2 --samples 20 --every-kind
	local cut=(1 2 --phase measure+2s..5s) command
	for command in compare "compare --style mmtests" "report --format text" "report --format html"; do
		# shellcheck disable=SC2086 # a command with its flags
		run -0 reclaimscope $command "${cut[@]}"
		[[ $(squeezed "$output") == *"only @measure+2s..5s"*"tps"*" [whole run]"* ]]
	done
	equal "$(field 'select(.metric == "tps") | [.doubt, .note]' "${cut[@]}")" \
		'["extent","of the whole run, not of the chosen part"]'
	contains "$(reclaimscope show 1@measure+2s..5s --format csv 2>&1)" "tps is of the whole phase"
	contains "$(reclaimscope profile-diff 1@measure 2@measure)" "A is only part of a run"
}

@test "profile-diff takes the unit of B's result for A, which has none" {
	generate test.db --runs 2 --samples 20 --every-kind
	local diff=(profile-diff 1@measure 2@measure --format csv) expected
	expected=$(reclaimscope "${diff[@]}" --per tps 2>/dev/null)
	contains "$expected" ",us/op,"
	sql "UPDATE result SET name = 'ops', unit = iif(run_id = 2, 'ops/s', NULL) WHERE name = 'tps'"
	equal "$(reclaimscope "${diff[@]}" --per ops 2>/dev/null)" "$expected"
}

@test "two phases of one run compare without a false alarm" {
	generate test.db --samples 40
	run -0 reclaimscope compare 1@warmup 1@measure
	contains "$output" "Nothing differs"
	# The generator's warm-up has 0.3 of the load.
	between "$(field .pct 1@warmup 1@measure --metric vmstat.pgfault)" 180 290
}

@test "names stay text in the terminal and in Markdown" {
	generate test.db --runs 4 --samples 4
	reclaimscope tag variant=b 'variant=<b>|x' 'note=*x*'
	run -0 reclaimscope compare --by variant --format markdown
	contains "$output" '\<b\>\|x'
	lacks "$output" '<b>'
	lacks "$output" '*x*'
}

@test "a wrong choice is named, with what exists" {
	generate test.db --runs 4 --samples 4
	run -2 reclaimscope compare 1
	run -2 reclaimscope compare --by variant --confidence 100
	run -2 reclaimscope compare --by variant --group variant
	run -2 reclaimscope compare 1@warmup 2 --phase measure
	run -1 reclaimscope compare --by kernal
	contains "$output" "'kernal'. Their tags are: variant"
	run -1 reclaimscope compare --by variant --baseline c
	contains "$output" "a, b"
	run -1 reclaimscope compare --by variant --phase timed
	contains "$output" "measure, warmup"
	run -1 reclaimscope compare --by variant --per tpm
	contains "$output" "tps"
	run -1 reclaimscope compare --by variant --scope /db
	contains "$output" "cgroup:/bench0"
	run -1 reclaimscope compare --by variant --metric 'vmstats.*'
	contains "$output" "'vmstats.*'"
}
