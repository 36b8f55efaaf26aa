#!/usr/bin/env bats
# The brief style, and the scores that a page leaves out because they only repeat another.
# shellcheck disable=SC2154 # bats sets $stderr

load helper

# Imports runs of pgbench from lines of "SIDE TPS SECONDS ELAPSED".
timed_runs() {
	awk 'BEGIN { print "side,tps,transactions,elapsed" } { print $1 "," $2 "," $2 * $3 "," $4 }' >runs.csv
	reclaimscope import --result tps --result transactions --result elapsed runs.csv
}

# The scores that have a row on a page.
rows() {
	reclaimscope compare --by side "$@" | awk '/^  [a-z]+ .*(better|worse|unclear|unknown)$/ { print $1 }' | xargs
}

@test "the brief style has the published MGLRU results, a line for each group, and the mail leads with it" {
	need_shared_data
	reclaimscope import --result tpm "$SHARED_DATA/published/mglru-postgres-tpm.csv"
	run -0 reclaimscope compare --by kernel --group swap,vu --style brief
	equal "$(grep -c '^  o[nf]' <<<"$output")" 6
	contains "$(squeezed "$output")" "off 400 453871 +1.3% -0.17..+2.7 off 600 443015 +4.1%* +1.8..+6.4"
	contains "$(squeezed "$output")" "on 400 388245 +15.8%* +12.8..+18.7 on 600 157107 +34.8%* +22.7..+46.9"
	equal "$(reclaimscope report --by kernel --group swap,vu --format text | head -9)" "$(head -9 <<<"$output")"
}

@test "the brief style fits any number of scores and variants to the page, and points to doubts" {
	printf 'side,first_score,second_score,third_score,fourth_score\n' >runs.csv
	printf '%s,10%s,20%s,30%s,40%s\n' a 1{,,,} a 2{,,,} b 5{,,,} b 6{,,,} c 1{,,,} c 3{,,,} >>runs.csv
	reclaimscope import --result={first,second,third,fourth}_score runs.csv
	reclaimscope tag 1 extra=1
	run -0 reclaimscope compare --by side --style brief
	run -1 grep '.\{81\}' <<<"$output"
	run -0 reclaimscope compare --by side --style brief
	equal "$(grep -o '[a-z]*_score' <<<"$output" | xargs)" "first_score second_score third_score fourth_score"
	equal "$(grep -c '^  [bc] ' <<<"$output")" 4
	contains "$(squeezed "$output")" "differences within a side"
	run -2 reclaimscope compare --by side --style brief --format csv
}

@test "a timed run's transactions and elapsed are off the page, but in CSV and in the gate" {
	timed_runs <<<$'a 1000 60 60.1\na 1010 60 60.2\na 990 60 60.1\nb 900 60 60.2\nb 910 60 60.1\nb 890 60 60.2'
	equal "$(rows)" tps
	contains "$(reclaimscope compare --by side)" "--all adds transactions and elapsed"
	equal "$(rows --all)" "tps transactions elapsed"
	equal "$(rows --metric elapsed)" elapsed
	equal "$(reclaimscope compare --by side --format json | jq -r '.[].metric' | xargs)" "tps transactions elapsed"
	run -3 --separate-stderr reclaimscope compare --by side --fail-on-regression 5
	contains "$stderr" "regression: transactions of b is worse (-10.00%"
	lacks "$(reclaimscope report --by side)" "<b>transactions"
	contains "$(reclaimscope report --by side --all)" "<b>transactions"
	# pgbench's rate leaves out the time to connect, which grows on a slow side.
	rm test.db
	timed_runs <<<$'a 1300 7.9 9.3\na 1320 7.9 9.2\na 1310 7.9 9.4\nb 700 7.4 9.2\nb 710 7.7 9.9\nb 690 7.5 9.3'
	equal "$(rows)" tps
}

@test "they stay where the sides ran for different times" {
	timed_runs <<<$'a 1000 60 60.1\na 1010 60 60.2\na 990 60 60.1\nb 1000 30 30.2\nb 1010 30 30.1\nb 990 30 30.2'
	equal "$(rows)" "tps transactions elapsed"
	rm test.db
	timed_runs <<<$'a 1000 60 60.1\na 1010 60 60.2\nb 1000 60 130\nb 1010 60 170'
	equal "$(rows)" "tps elapsed"
	rm test.db
	timed_runs <<<$'a 1000 60 60\nb 1000 55 55'
	equal "$(rows)" "tps transactions elapsed"
}

@test "elapsed stays where it changed beside a steady benchmark, and where there is no rate" {
	timed_runs <<<$'a 1000 60 60.1\na 1010 60 60.2\na 990 60 60.1\nb 900 60 62.2\nb 910 60 62.1\nb 890 60 62.2'
	equal "$(rows)" "tps elapsed"
	rm test.db
	reclaimscope import --result transactions --result elapsed <(cut -d , -f 1,3,4 runs.csv | sed s/62/60/)
	equal "$(rows)" "transactions elapsed"
}

@test "a list that is cut short says how many names it leaves out" {
	for name in a b; do
		reclaimscope run --name $name --interval 50ms --no-function-probes \
			--result-regex 'rate=rate ([0-9.]+)' --result-unit rate=1/s -- \
			sh -c 'seq -f p%g 19 | xargs -n 1 reclaimscope mark; sleep 0.2; echo rate 100'
	done
	contains "$(squeezed "$(reclaimscope compare a b)")" "p6, p7 and 12 more)"
	seq 1500 | awk 'BEGIN { print "k,score" } { print $1 ",1" }' >many.csv
	reclaimscope import --db many.db --result score many.csv
	run -1 reclaimscope show --db many.db missing
	contains "$output" "k=24 and 1476 more"
}
