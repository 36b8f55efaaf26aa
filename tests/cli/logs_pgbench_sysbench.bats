#!/usr/bin/env bats
# The output of pgbench and sysbench, imported and live.
# shellcheck disable=SC2030,SC2031 # each test has its own $status

load logs_helper

teardown() {
	[ -z "${SERVER:-}" ] || "$TOP/tests/workloads/postgres" stop "$SERVER"
}

# usage: summary TRANSACTIONS RATE IGNORED-ERRORS TOTAL-TIME AVG SUM
summary() {
	cat <<-LOG
		SQL statistics:
		    transactions:                        $1  ($2 per sec.)
		    ignored errors:                      $3      (0.10 per sec.)
		General statistics:
		    total time:                          $4s
		    total number of events:              $1
		Latency (ms):
		         avg:                                    $5
		         95th percentile:                        9.00
		         sum:                                    $6
	LOG
}

heading() {
	printf '%s\n' "sysbench ${1:-1.0.20} (using system LuaJIT 2.1.0-beta3)" \
		'Running the test with following options:'
}

@test "pgbench: failed transactions are a result, and flag the run" {
	read_both "$LOGS/pgbench-failures" --name b
	equal "$(results 1)" \
		"failed_transactions=12000(lower) latency_ms=7.5(lower) tps=200 transactions=4000"
	sed 's/12000 (75.000%)/0 (0.000%)/' "$LOGS/pgbench-failures" >clean
	cat clean clean >a
	reclaimscope import a
	reclaimscope import --name b clean
	run -0 reclaimscope compare a b
	contains "$(tr -s ' \n' ' ' <<<"$output")" \
		"run 1 (b): 75.0% of its transactions did not succeed (of 16000, 12000 failed)"
	lacks "$output" missing
	run -0 reclaimscope compare --exclude-flagged --format csv a b
	lacks "$output" failed_transactions
}

@test "pgbench: the real one's failed and skipped transactions are those of its summary" {
	need_program pgbench
	SERVER=$("$TOP/tests/workloads/postgres" start -c default_transaction_isolation=serializable)
	export PGHOST=$SERVER PGUSER=postgres
	psql -qc 'CREATE TABLE t AS SELECT 0 AS n'
	printf '%s\n' 'BEGIN;' 'UPDATE t SET n = n + 1;' '\sleep 20 ms' 'END;' >slow.sql
	alone -- pgbench -n -c 4 -T 2 -R 1000 -L 30 -f slow.sql -f slow.sql >log
	# Four clients can do 200 a second. On a busy machine, all may be skipped and none fail.
	between "$(sql "SELECT value FROM results WHERE name = 'skipped_transactions'")" 1 1e6
	equal "$(sql "SELECT printf('%d', value) FROM results WHERE name GLOB '*ed_transactions'
		ORDER BY name")" \
		"$(awk '/^number of (failed transactions|transactions skipped)/ { print $5 }' log)"
}

@test "pgbench: an old version's aborted client tags the execution that it comes before" {
	{
		tail -9 "$FIXTURES/pgbench.log" | sed '1i transaction type: TPC-B (sort of)'
		echo 'client 3 aborted in state 5: ERROR:  deadlock detected'
		tail -10 "$FIXTURES/pgbench.log"
	} >log
	read_both log
	equal "$(values tps) $(aborted_runs)" "1|160 2|160 2"
}

@test "pgbench: errors that were logged after the summary tag that execution" {
	cat "$LOGS/pgbench-failures" - >log <<-'LOG'
		pgbench: error: client 3 script 0 aborted in command 0 query 0: ERROR:  division by zero
	LOG
	read_both log
	equal "$(values tps) $(aborted_runs)" "1|200 1"
}

@test "sysbench: checkpoints without times are refused by name" {
	{
		heading 1.1.0
		echo '[ 10s ] Checkpoint report:'
		printf '         read:  IOPS=%s 1.00 MiB/s (1.05 MB/s)\n' 64.00 65.00
	} >log
	refused "without --report-checkpoints" log
}

@test "sysbench: checkpoints are one run, with the rate over all of it" {
	cat "$LOGS/sysbench-checkpoints" "$LOGS/sysbench-checkpoints" >log
	read_both log
	# 9000 and 100000 events in 60 s.
	equal "$(values eps) $(lengths)" "1|1816.667 2|1816.667 60 60"
	equal "$(values latency_p95_ms)" ""
}

@test "sysbench: the counts and latencies of checkpoints add up, whether or not time starts anew" {
	for version in 1.0.20:40 0.5:30; do
		heading "${version%:*}"
		echo '[ 10s ] Checkpoint report:'
		summary 1000 100.00 5 10.0000 8.00 8000.00
		summary 9000 300.00 0 "${version#*:}.0000" 2.00 18000.00
	done >log
	read_both log
	equal "$(results 1)" "ignored_errors=5(lower) latency_ms=2.6(lower) tps=250 transactions=10000"
	equal "$(results 2) $(lengths)" "$(results 1) 40 40"
}

@test "sysbench: the real one's checkpoints add up to its events" {
	need_program sysbench
	sysbench threads --time=2 --report-checkpoints=1 run >log
	read_both log
	equal "$(values eps)" "$(awk '/total number of events/ { events += $5 }
		/total time/ { time = $3 } END { printf "1|%.7g", events / time }' log)"
}

@test "sysbench: output that ends at a checkpoint or a fatal error is kept, and tagged" {
	{
		head -18 "$LOGS/sysbench-checkpoints"
		heading
		echo 'FATAL: mysql_stmt_execute() returned error 2013 (Lost connection)'
		heading
		summary 1000 100.00 0 10.0000 8.00 8000.00
		heading | head -1
		echo 'FATAL: error 1051: Unknown table'
	} >log
	read_both log
	equal "$(values eps) $(values tps) $(aborted_runs)" "1|900 3|100 1 2"
	equal "$(sql 'SELECT count(*) FROM runs')" 3
}

@test "sysbench: latency has the digits of its sum" {
	{
		heading
		summary 1000000 100000.00 0 10.0000 0.04 44900.00
		heading
		summary 1000000 100000.00 0 10.0000 0.00 432.10
		heading
		summary 0 0.00 0 10.0000 0.00 0.00
	} >log
	read_both log
	equal "$(values latency_ms)" "1|0.0449 2|0.0004321"
}

@test "sysbench: a log that has grown adds only its new run" {
	{ heading; summary 1000 100.00 0 10.0000 8.00 8001.00; } >log
	reclaimscope import log
	cat log log >grown
	reclaimscope import grown
	equal "$(values latency_ms)" "1|8.001 2|8.001"
}

@test "sysbench: ignored errors are a result, and a few of them flag nothing" {
	for errors in 0 0 0 1; do heading; summary 1000 100.00 $errors 10.0000 8.00 8000.00; done >a
	for errors in 0 0 0 11; do heading; summary 1000 100.00 $errors 10.0000 8.00 8000.00; done >b
	reclaimscope import a b
	equal "$(values ignored_errors)" "1|0 2|0 3|0 4|1 5|0 6|0 7|0 8|11"
	run -0 reclaimscope compare a b
	contains "$output" "run 8 (b): 1.1% of its transactions"
	lacks "$output" "(a):"
}

# usage: oltp_runs IGNORED-ERRORS..., each in 1000 transactions.
oltp_runs() {
	local errors
	for errors; do heading; summary 1000 100.00 "$errors" 10.0000 8.00 8000.00; done
}

@test "a count of failures that a run lacks is unknown, and flags nothing" {
	oltp_runs 5 6 7 >b
	sed '/ignored errors: *[56]/d' b >a
	reclaimscope import a b
	run -0 reclaimscope compare --format json --metric ignored_errors a b
	equal "$(jq -c '.[0] | [.n_baseline, .mean_baseline, .verdict]' <<<"$output")" '[1,7,"unknown"]'
	run -0 reclaimscope compare a b
	lacks "$output" missing
}

@test "counts of failures that are all zero are stored, and show on no page" {
	oltp_runs 0 0 0 >a
	oltp_runs 0 0 >b
	reclaimscope import a b
	equal "$(values ignored_errors)" "1|0 2|0 3|0 4|0 5|0"
	for command in "compare a b" "compare --style mmtests a b" "compare --format csv a b"; do
		# shellcheck disable=SC2086 # it is several words
		run -0 reclaimscope $command
		contains "$output" tps
		lacks "$output" ignored_errors
	done
	reclaimscope report -o both.html a b
	reclaimscope report -o one.html 1
	lacks "$(cat both.html one.html)" ignored_errors
	run -0 alone -- cat a
	contains "${lines[-1]}" "tps 100"
	lacks "${lines[-1]}" ignored_errors
}

@test "a count of failures is never the first score" {
	printf '%s\n' k,failed_transactions,tps a,1,10 a,2,11 b,1,12 b,2,13 >table.csv
	reclaimscope import --result failed_transactions --result tps table.csv
	equal "$(reclaimscope compare --by k --format json | jq -r '.[0].metric')" tps
}

@test "failures fail the regression gate only from 1% of the work, or when they are named" {
	oltp_runs 0 1 0 1 >base
	oltp_runs 7 8 7 8 >few
	oltp_runs 9 9 11 9 >many
	reclaimscope import base few many
	run -0 reclaimscope compare --fail-on-regression 5 base few
	run -0 reclaimscope compare --fail-on-regression 5 --metric '*' base few
	run -3 reclaimscope compare --fail-on-regression 5 --metric ignored_errors base few
	run -3 reclaimscope compare --fail-on-regression 5 base many
}

@test "an execution that was killed is kept and tagged, though a healthy one follows" {
	{ heading; echo 'Threads started!'; oltp_runs 0; } >sysbench
	{
		printf '%s\n' 'pgbench (16.4)' 'progress: 1.0 s, 100.0 tps, lat 1.0 ms stddev 1'
		cat "$LOGS/pgbench-failures"
	} >pgbench
	for log in sysbench pgbench; do
		read_both $log
		contains "$output" "$log:$(grep -n 'started\|^progress' $log | cut -d: -f1): an execution"
		equal "$(aborted_runs) / $(rows "SELECT run_id FROM results WHERE name = 'tps'")" "1 / 2"
		forget_runs
	done
	{ oltp_runs 0; heading; } >last
	reclaimscope import last
	equal "$(aborted_runs)" 2
}

@test "executions that run side by side are not taken to have died" {
	{ heading; heading; oltp_runs 0; oltp_runs 1 2 | grep '^ '; } >log
	read_both log
	lacks "$output" warning
	equal "$(values ignored_errors) $(aborted_runs)" "1|0 2|1 3|2 "
}

@test "run doesn't tag executions that --duration ends, nor a load in the background" {
	{ oltp_runs 0; heading; heading; } >log
	run_until_limit --duration -- sh -c 'cat log; touch ready; exec sleep 600'
	equal "$status" 0
	lacks "$output" "without its results"
	{ heading; cat "$LOGS/pgbench-failures"; } >log
	run -0 alone -- cat log
	contains "$output" "without its results"
	equal "$(aborted_runs)" ""
}

@test "run tags a last execution that died in a command that succeeded" {
	heading >log
	run -0 alone -- cat log
	equal "$(aborted_runs)" 1
}

@test "a script's result turns that tag into a warning, also for two loads" {
	heading >log
	for loads in log "log log"; do
		run -0 alone -- sh -c "cat $loads; reclaimscope result score 5"
		contains "$output" "without its results"
	done
	equal "$(aborted_runs)" ""
}

# Runs a command that prints `log`, and `farewell` when --duration ends it.
run_until_ended() {
	run_until_limit --duration -- sh -c 'trap "cat farewell; exit" TERM; cat log; touch ready; sleep 600 & wait'
	equal "$status" 0
}

@test "--duration does not hide an execution that died before it, though the next one complains" {
	{ heading; oltp_runs 0; heading; echo 'Threads started!'; } >log
	echo 'FATAL: mysql_stmt_execute() returned error 2013' >farewell
	run_until_ended
	equal "$(aborted_runs)" 1
}

@test "nor does it hide the warning of one that a script's result came after" {
	heading >first
	oltp_runs 0 >second
	run_until_limit --duration -- sh -c 'cat first; reclaimscope result x 1; cat second; touch ready; exec sleep 600'
	equal "$status" 0
	contains "$output" "without its results"
	equal "$(aborted_runs)" ""
}

@test "a summary that --duration brings about shows no death of the execution beside it" {
	{ heading; heading; } >log
	summary 100 10.00 0 10.0 1.00 100.00 >farewell
	run_until_ended
	equal "$(values tps) $(aborted_runs)" "1|10 "
}

@test "a result by --result-regex stands for a summary that a script has replaced" {
	{ heading; echo 'score 5'; heading; echo 'score 6'; } >log
	reclaimscope import --result-regex 'score=score (\d+)' log
	equal "$(values score) $(aborted_runs)" "1|5 2|6 "
}

@test "pgbench: one that could not connect is kept and tagged, unless it was to initialize" {
	local error='pgbench: error: could not create connection for'
	{
		printf '%s\n' "$error initialization" 'pgbench (16.4)' "$error client 97" "$error client 98"
		cat "$LOGS/pgbench-failures"
		echo "$error setup"
	} >log
	read_both log
	equal "$(values tps) $(aborted_runs)" "2|200 1 3"
}

@test "sysbench: another program's FATAL doesn't tag a test that completes, and its own does" {
	for message in 'modprobe: FATAL: Module msr not found' 'FATAL: Module msr not found' \
		'FATAL: The --max-time limit has expired, forcing shutdown...'; do
		oltp_runs 0 | sed "2a $message"
	done >log
	read_both log
	equal "$(values tps) $(aborted_runs)" "1|100 2|100 3|100 3"
}
