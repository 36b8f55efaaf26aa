#!/usr/bin/env bats
# The scores of dd, time, stress-ng and their like, and the percentiles of fio and pgbench.
# shellcheck disable=SC2016 # awk and the commands' own shells expand these

load logs_helper

teardown() {
	[ -z "${redis:-}" ] || kill "$redis"
	[ -z "${PGHOST:-}" ] || "$TOP/tests/workloads/postgres" stop "$PGHOST"
}

# usage: has NAME VALUE      in the only run, to seven digits
has() {
	equal "$(values "$1")" "1|$(awk "BEGIN { printf \"%.7g\", $2 }")"
}

@test "dd's rate is its bytes over its seconds, and its progress lines are no results" {
	(head -c 1000 /dev/zero && sleep 3 && head -c 2000 /dev/zero && sleep 0.1) |
		LC_ALL=C dd of=/dev/null status=progress 2>log
	[ "$(grep -o copied log | wc -l)" -ge 2 ]
	read_both log
	has dd.mb_per_s "3000 / 1e6 / $(tail -1 log | sed 's/.*copied, //; s/ s,.*//')"
}

@test "two dd at once each give their rate, also in whole seconds or as a last line alone" {
	printf '%s\n' '1+0 records out' '2+0 records out' '5000000 bytes (5.0 MB, 4.8 MiB) copied, 2 s, 2.5 MB/s' \
		'512 bytes copied, 5.12e-05 s, 10.0 MB/s' '9 bytes copied, 1 s, 0.0 kB/s' \
		'3000000 bytes (3,0 MB, 2,9 MiB) copied, 0,5 s, 6,0 MB/s' >log
	read_both log
	equal "$(values dd.mb_per_s)" "1|2.5 2|10 3|6"
}

@test "each shell's time and GNU's give the same three results" {
	local form
	for form in "bash -c 'time sleep 0.2'" "bash -c 'time -p sleep 0.2'" "zsh -c 'time sleep 0.2'" \
		"env time sleep 0.2" "env time -p sleep 0.2" "env time -v sleep 0.2"; do
		sh -c "$form" 2>log
		read_both log
		equal "$(rows "SELECT name FROM results WHERE unit = 's' AND NOT higher_is_better ORDER BY 1")" \
			"time.real_s time.sys_s time.user_s"
		between "$(sql "SELECT value FROM results WHERE name = 'time.real_s'")" 0.2 60
		[[ $form != *-v* ]] || has time.max_rss_kib "$(awk '/Maximum resident/ { print $NF }' log)"
		forget_runs
	done
}

@test "time's minutes, hours and decimal commas are read, and a lone 'user' is not" {
	printf '%s\n' 'user 3.00' 'fake to real 0.25' $'real\t61m2,500s' $'user\t0m 1.25s' $'sys\t1m0.000s' \
		'70.50user 2.00system 1:02:03elapsed 1%CPU (0avgtext+0avgdata 1664maxresident)k' \
		'make  1.00s user 0.50s system 2% cpu 1:10.25 total' >log
	read_both log
	equal "$(values time.real_s)" "1|3662.5 2|3723 3|70.25"
	equal "$(values time.user_s)" "1|1.25 2|70.5 3|1"
	equal "$(values time.sys_s)" "1|60 2|2 3|0.5"
}

@test "usemem's workers are added up, and its executions are not" {
	printf '%s\n' '2048 bytes / 5000000 usecs = 400 KB/s' '30000 usecs to free memory' \
		'read again 2048 bytes / 5 usecs = 9 KB/s' '2048 bytes / 5000000 usecs = 300 KB/s' '20000 usecs to free memory' >one
	read_both one
	contains "$output" "are added up, as the workers of one execution"
	equal "$(results 1)" "usemem.free_s=0.03(lower) usemem.kib_per_s=700 usemem.read_again_kib_per_s=9"
	forget_runs
	cat one <(echo again) one | reclaimscope import -
	equal "$(values usemem.kib_per_s)" "1|700 2|700"
	contains "$(alone -- cat one 2>&1)" "are added up"
	forget_runs
	alone -- sh -c 'for i in 1 2; do sleep 0.3; echo "1024 bytes / 1000 usecs = ${i}00 KB/s"; done'
	equal "$(values usemem.kib_per_s)" "1|100 1|200"
}

@test "will-it-scale's rows are runs of their own, or results of their own within one run" {
	printf '%s\n' tasks,processes,processes_idle,threads,threads_idle,linear 0,0,100,0,100,0 \
		1,500,75.0,450,75.1,500 4,1900,0.04,0,0.00,2000 >mmap1.csv
	reclaimscope import mmap1.csv
	equal "$(values will_it_scale.processes.ops_per_s) $(values will_it_scale.threads.ops_per_s)" "1|500 2|1900 1|450"
	equal "$(tags 1) $(tags 2)" "tasks=1 tasks=4"
	alone -- cat mmap1.csv
	equal "$(results 3 | cut -d ' ' -f 2-)" "will_it_scale.1.processes.ops_per_s=500 \
will_it_scale.1.threads.ops_per_s=450 will_it_scale.4.processes.ops_per_s=1900"
	reclaimscope import --result linear mmap1.csv --again
	equal "$(values linear)" "4|0 5|500 6|2000"
}

@test "will-it-scale's table goes on after a test that died, a message and a damaged row" {
	printf '%s\n' tasks,processes,processes_idle,threads,threads_idle,linear 1,500,75.0,-1,75.1,500 Killed \
		2,1,000,0.1,5,0.1,9 4,1900,0.04,0,0.00,2000 >log
	run -0 reclaimscope import log
	[[ $output == *"log:2: "*"has died"*"log:4: "*damaged* ]]
	equal "$(values will_it_scale.processes.ops_per_s) $(values will_it_scale.threads.ops_per_s)" "1|500 2|1900 "
	sed -i '4s/.*/2,200,8.0,19/' log
	run -0 reclaimscope import log
	[[ $output == *"log:4: "*damaged* ]]
}

@test "a program of will-it-scale gives its average" {
	printf '%s\n' average:1 testcase:Separate warmup 'min:5 max:6 total:11' measurement average:12 >log
	read_both log
	equal "$(results 1)" "will_it_scale.ops_per_s=12"
}

@test "stress-ng gives each stressor's rate by the clock, as its YAML has it" {
	stress-ng --cpu 1 --vm-rw 1 --vm-rw-bytes 1m --timeout 1 --metrics --timestamp --yaml out.yaml >log 2>&1
	read_both log
	local name rate
	equal "$(grep -c per-second-real-time out.yaml)" 2
	while read -r name rate; do
		between "$(sql "SELECT value - $rate FROM results WHERE name = 'stress_ng.$name.bogo_ops_per_s'")" -0.01 0.01
	done < <(awk '/- stressor:/ { name = $NF } /per-second-real-time/ { print name, $NF }' out.yaml)
	equal "$(sql 'SELECT count(*) FROM results')" 2
}

@test "redis-benchmark is read in its three forms" {
	redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null 3>&- &
	redis=$!
	eventually redis-cli -s redis.sock ping
	local benchmark=(redis-benchmark -s redis.sock -n 2000 -t 'set,mset,lrange_100')

	(echo '====== round 1 ======' && "${benchmark[@]}") >log
	read_both log
	equal "$(rows "SELECT name FROM results WHERE higher_is_better ORDER BY 1")" \
		"redis.lrange_100.requests_per_s redis.mset.requests_per_s redis.set.requests_per_s"
	has redis.set.requests_per_s "$(awk '/throughput summary/ { print $3; exit }' log)"
	has redis.set.p99_ms "$(awk '/ avg +min / { getline; print $5; exit }' log)"
	forget_runs

	(echo 'Error rate: 3 requests per second' && "${benchmark[@]}" -q) >log
	read_both log
	has redis.mset.requests_per_s "$(tr '\r' '\n' <log | awk '/^MSET.*per second/ { print $4 }')"
	equal "$(sql 'SELECT count(*) FROM results')" 6
	forget_runs

	redis-benchmark -s redis.sock -n 100 -q get a:b | reclaimscope import -
	contains "$(results 1)" redis.get_a_b.requests_per_s=
	forget_runs

	"${benchmark[@]}" --csv >log
	read_both log
	has redis.set.requests_per_s "$(awk -F '"' '$2 == "SET" { print $4 }' log)"
	has redis.set.p95_ms "$(awk -F '"' '$2 == "SET" { print $12 }' log)"
	equal "$(sql 'SELECT count(*) FROM results')" 15
}

@test "memtier's columns go by their headings, and its best and worst runs are passed over" {
	local title
	for title in 'BEST RUN RESULTS:9' 'WORST RUN RESULTS:1' 'AGGREGATED AVERAGE RESULTS (3 runs):5'; do
		printf '%s\n' "${title%:*}" 'Type  Ops/sec  Hits/sec  Misses/sec  Latency  KB/sec' \
			"Totals  ${title#*:}.00  ---  3.00  0.25000  77.00"
	done >log
	read_both log
	equal "$(results 1)" "memtier.mean_ms=0.25(lower) memtier.ops_per_s=5"
}

@test "YCSB's latencies are in milliseconds, but for those of its clean-up and its failures" {
	printf '[%s\n' 'OVERALL], RunTime(ms), 80' 'OVERALL], Throughput(ops/sec), 1.25E7' \
		'READ], AverageLatency(us), 40.5' 'READ], 95thPercentileLatency(ms), 2' \
		'READ], 99thPercentileLatency(us), 3500' 'READ], 99.9PercentileLatency(us), 4000' \
		'READ-FAILED], AverageLatency(us), 1' 'CLEANUP], AverageLatency(us), 1' \
		'SCAN], AverageLatency(us), NaN' >log
	read_both log
	equal "$(results 1)" "ycsb.ops_per_s=12500000 ycsb.read.mean_ms=0.0405(lower) \
ycsb.read.p95_ms=2(lower) ycsb.read.p99_9_ms=4(lower) ycsb.read.p99_ms=3.5(lower)"
}

@test "YCSB's load is named apart from its run, and failed operations are counted" {
	printf '%s\n' 'Command line: -db a -load -s' '[OVERALL], Throughput(ops/sec), 900' 'Command line: -threads 2 -t' \
		'[OVERALL], Throughput(ops/sec), 12500' '[READ], 99thPercentileLatency(ms), 0' '[READ-FAILED], Operations, 7' >log
	read_both log
	contains "$output" "operations of YCSB have failed"
	equal "$(aborted_runs)" 1
	equal "$(results 1)" "ycsb.load.ops_per_s=900 ycsb.ops_per_s=12500 ycsb.read-failed.operations=7(lower)"
}

@test "public logs of memtier, YCSB, will-it-scale and stress-ng give the figures that they print" {
	need_shared_data
	local public=$SHARED_DATA/other-tools
	read_both "$public/memtier.txt"
	equal "$(values memtier.ops_per_s)" "$(awk '/^Totals/ { printf "%s%d|%.7g", n ? " " : "", ++n, $2 }' "$public/memtier.txt")"
	equal "$(results 1)" "memtier.mean_ms=1.72693(lower) memtier.ops_per_s=108297.8 \
memtier.p50_ms=1.695(lower) memtier.p99_9_ms=4.319(lower) memtier.p99_ms=3.007(lower)"
	forget_runs
	read_both "$public/ycsb.txt"
	has ycsb.ops_per_s 12500
	has ycsb.update.mean_ms 0.0659774011299435
	forget_runs
	read_both "$public/will-it-scale.txt"
	equal "$(results 1) $(tags 1)" "will_it_scale.processes.ops_per_s=1200363 tasks=104"
	forget_runs
	read_both "$public/stress-ng-lkp.txt"
	has stress_ng.memrate.bogo_ops_per_s 43.58
	equal "$(sql 'SELECT count(*) FROM results')" "$(awk 'NF == 10 && $5 ~ /^[0-9]+$/' "$public/stress-ng-lkp.txt" | wc -l)"
}

@test "hyperfine's commands are runs of their own, or results of their own within one run" {
	hyperfine --runs 2 -N -L t 0.01,0.03 'sleep {t}' --export-json times.json >/dev/null
	reclaimscope import times.json
	between "$(sql "SELECT value / $(jq '.results[1].mean' times.json) FROM results
		WHERE name = 'hyperfine.mean_s' AND run_id = 2")" 0.999999 1.000001
	equal "$(tags 2)" "command=sleep 0.03 t=0.03"
	run -0 reclaimscope import times.json
	contains "$output" "nothing added"

	alone -- hyperfine --runs 2 -N --style none -L t 0.01,0.03 'sleep {t}' --export-json /dev/stdout
	reclaimscope import --into 1 times.json
	equal "$(rows "SELECT run_id, name FROM results WHERE name GLOB '*.[12].mean_s' ORDER BY 1, 2")" \
		"1|hyperfine.1.mean_s 1|hyperfine.2.mean_s 3|hyperfine.1.mean_s 3|hyperfine.2.mean_s"
}

@test "a command that failed under hyperfine is tagged as aborted" {
	hyperfine --runs 2 -N --ignore-failure true false --export-json times.json >/dev/null 2>&1
	run -0 reclaimscope import times.json
	contains "$output" "has failed at least once"
	alone -- cat times.json
	reclaimscope import --into 1 times.json
	equal "$(aborted_runs)" "1 2 3"
}

@test "in a log, a tool's lines count only without a benchmark's, and under run they part no execution" {
	sed '/^scaling factor/i 1+0 records out\n512 bytes copied, 0.5 s, 1 kB/s' "$FIXTURES/pgbench.log" >log
	reclaimscope import log
	equal "$(all_findings)" "$(export RECLAIMSCOPE_DB=plain.db && reclaimscope import "$FIXTURES/pgbench.log" && all_findings)"
	forget_runs
	alone -- cat log
	contains "$(values dd.mb_per_s)" "1|0.001024"
	equal "$(aborted_runs)" ""
}

@test "tools read each other's lines alike, whether in one log or apart" {
	alone -- cat "$LOGS/tools"
	local together
	together=$(all_findings)
	forget_runs
	csplit --quiet --prefix part "$LOGS/tools" 3 6 7 9 12 13 17 20 23
	for part in part*; do
		alone -- cat "$part"
	done
	equal "$(all_findings)" "$together"
	equal "$(sql "SELECT count(DISTINCT run_id), count(*) FROM results WHERE name != 'elapsed'")" "10|25"
}

@test "a tool's log that has grown adds only its new executions" {
	printf 'real 1.00\nuser 0.50\nsys 0.10\n' >log
	reclaimscope import log
	printf 'real 2.00\nuser 0.50\nsys 0.10\n' >>log
	reclaimscope import log
	equal "$(values time.real_s)" "1|1 2|2"
}

@test "fio's percentiles are the same in its three forms, and several jobs have them only as a group" {
	local job=(fio --name=a --ioengine=sync --rw=randwrite --size=256k --fsync=4 --sync=1) form
	"${job[@]}" --output-format=normal,json,terse >all
	sed -n '/^{/,/^}/p' all >json
	sed '/^{/,/^}/d; /^3;/d' all >text
	grep '^3;' all >terse
	local ms
	ms=$(jq '.jobs[0].write.clat_ns.percentile["99.000000"] / 1e6' json)
	for form in json text terse; do
		read_both $form
		equal "$(sql "SELECT count(*) FROM results WHERE name GLOB 'write_clat_p*_ms'")" 4
		between "$(sql "SELECT abs(value - $ms) / max($ms, 0.1) FROM results WHERE name = 'write_clat_p99_ms'")" 0 0.02
		forget_runs
	done
	"${job[@]}" --numjobs=2 --output-format=json | reclaimscope import -
	"${job[@]}" --numjobs=2 --output-format=json --group_reporting | reclaimscope import -
	equal "$(rows "SELECT run_id FROM results WHERE name = 'write_clat_p50_ms'")" 2
}

# usage: by_r FILE...      the mean and the percentiles of pgbench's logs
by_r() {
	cat "$@" | Rscript -e 'ms <- read.table("stdin")$V3 / 1000' \
		-e 'cat(sprintf("%.7g", c(mean(ms), quantile(ms, c(.5, .95, .999, .99), type = 1))))'
}

log_results() {
	rows "SELECT printf('%.7g', value) FROM results WHERE name GLOB 'pgbench_log.*' AND $1 ORDER BY name"
}

@test "the logs of pgbench's threads make one run, whose percentiles are R's, also under run" {
	need_root
	export PGUSER=postgres PGHOST
	PGHOST=$("$TOP/tests/workloads/postgres" start -c fsync=off)
	echo 'SELECT 1' >one.sql
	local pgbench='pgbench -n -f one.sql -c 4 -j 2 -t 777 --log'
	$pgbench
	mkdir old
	cp pgbench_log.* old

	alone --phase warmup -- sh -c "$pgbench --log-prefix=old/warm >/dev/null; reclaimscope mark measure
		$pgbench -t 776 --log-prefix=old/warm >/dev/null; $pgbench --log-prefix=$PWD/pgbench_log; reclaimscope mark end"
	(cd old && ls pgbench_log.*) | xargs rm
	equal "$(log_results "phase = 'measure'")" "$(by_r pgbench_log.*)"
	equal "$(log_results "phase != 'measure'")" ""
	echo "$pgbench -t 5 --log-prefix=old/x" >other.sh
	run -0 alone -- sh -c "$pgbench --log-prefix=old/x; sh other.sh >/dev/null; reclaimscope mark b; $pgbench --log-prefix old/y"
	contains "$output" "no score of this run goes with its 20 transactions"
	equal "$(log_results "run_id = 2 AND phase = 'b'")" "$(by_r old/y.*)"
	equal "$(sql "SELECT count(*) FROM results WHERE run_id = 2 AND name = 'pgbench_log.p50_ms'")" 2

	reclaimscope import old/pgbench_log.* pgbench_log.*
	equal "$(log_results "run_id = 3")" "$(by_r old/pgbench_log.*)"
	equal "$(log_results "run_id = 4")" "$(by_r pgbench_log.*)"
	run -0 reclaimscope import --into 1 pgbench_log.*
	contains "$output" "nothing added"

	mkdir old/inner
	ln -s old/inner link
	run -0 alone -- sh -c "$pgbench --log-prefix=link/../z; $pgbench --log-prefix=link/../z >/dev/null"
	equal "$(grep -c "old/z.* is left out" <<<"$output")" 2
	equal "$(log_results "run_id = 5")" ""
}

@test "pgbench's failed transactions have no latency, and a torn or aggregated log is refused" {
	cp "$LOGS/pgbench-transactions" log
	reclaimscope import log
	equal "$(results 1)" "pgbench_log.mean_ms=3(lower) pgbench_log.p50_ms=2(lower)"
	echo '0 1 1000 0 1700000001 5' >log.77
	echo '1 1 3000 0 1700000009 5' >log.77.1
	reclaimscope import log.77*
	equal "$(values pgbench_log.mean_ms)" "1|3 2|2"
	echo '0 4 17' >>log
	refused "log:4: this is no line of a transaction" log
	echo '1700000000 5601 1542744 483552416 61 2573' >sums
	refused "it has no percentiles" sums
	refused "has no percentiles" --as pgbench-log sums
}

@test "tools' scores fail --fail-on-regression only when --metric names them" {
	local side
	for side in 1.0{0,1,2} 2.0{0,1,2}; do
		printf '%s\n' "real $side" "[OVERALL], Throughput(ops/sec), $((9 - ${side%.*}))00.${side#*.}" |
			reclaimscope import --tag "side=${side%.*}" -
	done
	run -0 reclaimscope compare --by side --fail-on-regression 5
	contains "$output" worse
	run -3 reclaimscope compare --by side --fail-on-regression 5 --metric time.real_s
	run -3 reclaimscope compare --by side --fail-on-regression 5 --metric 'ycsb.*'
}
