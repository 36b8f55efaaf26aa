#!/usr/bin/env bats
# `--paired`, on imported runs.
# shellcheck disable=SC2016 # that is R
load helper

# usage: table A-SCORES B-SCORES
table() {
	local side=a scores score round
	for scores in "$1" "$2"; do
		round=0
		for score in $scores; do
			echo "$side,$((++round)),$score"
		done
		side=b
	done | sed '1i side,round,tps' | reclaimscope import --result tps -
}

# usage: row FILTER FLAG...
row() {
	reclaimscope compare --by side --format json "${@:2}" | jq -c ".[0] | $1"
}

@test "random pairs agree with t.test, on logarithms where they can be taken" {
	need_program Rscript
	Rscript "$BATS_TEST_DIRNAME/paired_against.R" make cases.csv
	reclaimscope import --result score cases.csv
	reclaimscope compare --by side --baseline a --group case --paired round --confidence 99 --format csv >paired.csv
	Rscript "$BATS_TEST_DIRNAME/paired_against.R" check cases.csv paired.csv
}

@test "a tag named round pairs nothing by itself, and --test overrides --paired" {
	table "100 200 400 800" "103 207 411 826"
	equal "$(row .verdict)" '"unclear"'
	equal "$(row '[.verdict, (.pct | round)]' --paired round)" '["better",3]'
	equal "$(row .p --paired round --test welch)" "$(row .p)"
}

@test "the change in the score's unit lies in its interval, and means that disagree are named" {
	table "100 100 100 100 100 100 100 1000" "120 120 121 119 120 122 120 850"
	equal "$(row '.ci_low < .diff and .diff < .ci_high' --paired round)" true
	run -0 reclaimscope compare --by side --paired round
	contains "$output" "the means of tps differ by -0.47%"
}

@test "a run without a partner is left out and named, and twins are refused" {
	table "100 200 400 800" "103 207 411"
	run -0 reclaimscope compare --by side --paired round
	contains "$output" "run 4: no run to be paired with"
	equal "$(row '[.n_baseline, .n_variant]' --paired round)" "[3,3]"
	reclaimscope tag 4 round=3
	run -1 reclaimscope compare --by side --paired round
	contains "$output" "are on one side and have the same round"
	run -1 reclaimscope compare --by side --paired day
	contains "$output" "no run has the tag 'day'"
}

@test "profile-diff tests each function in pairs, as t.test does" {
	need_program Rscript
	local a=(2000 4000 6100) b=(2900 5000 7050) i
	for i in 0 1 2; do
		printf 'main;hot %s\nmain;rest %s\n' "${a[i]}" $((10000 - a[i])) | reclaimscope import --tag side=a --tag day=$i -
		printf 'main;hot %s\nmain;rest %s\n' "${b[2 - i]}" $((10000 - b[2 - i])) |
			reclaimscope import --tag side=b --tag day=$((2 - i)) -
	done
	local hot='.[] | select(.function == "hot") | .p'
	between "$(reclaimscope profile-diff --by side --format json | jq "$hot")" 0.5 1
	between "$(reclaimscope profile-diff --by side --paired day --format json |
		jq "$hot / $(Rscript -e 'cat(t.test(c(900, 1000, 950))$p.value)')")" 0.9999 1.0001
}

@test "no page shows a loss of more than 100%, and the rows keep Welch's interval" {
	table "100 900" "10 20"
	local page
	for page in compare "compare --format markdown" "report --format text -o -"; do
		# shellcheck disable=SC2086 # several words
		run -0 reclaimscope $page --by side
		contains "$output" "-100.00% to"
		equal "$(grep -E -- '-(10[1-9]|1[1-9][0-9]|[2-9][0-9]{2}|[0-9]{4,})(\.[0-9]+)?%' <<<"$output")" ""
	done
	equal "$(row '.pct_low < -1000')" true
}

@test "runs --wide has a column for each tag and score, and selectors take lists and ranges" {
	table "1 2 3" "4 5"
	equal "$(reclaimscope runs --wide 2,4-5 --format csv | tr -d '\r' | cut -d , -f 1,4- | xargs)" \
		"run_id,tag.round,tag.side,tps 2,2,a,2 4,1,b,4 5,2,b,5"
	equal "$(reclaimscope compare 1-3 4,5 --format json | jq -c '.[0] | [.mean_baseline, .mean_variant]')" "[2,4.5]"
	printf 'tps\n9\n' | reclaimscope import --name 1-3 --result tps -
	equal "$(reclaimscope runs 1-3 --format json | jq -c 'map(.run_id)')" "[6]"
	run -0 reclaimscope runs 1,77
	contains "$output" "names runs that are not there: 77"
}
