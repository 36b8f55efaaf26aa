#!/usr/bin/env bats
# Logs of benchmarks, and --into.

load import_helper

@test "pgbench: old and new wording, two runs in a file, and no figures of single scripts" {
	reclaimscope import "$FIXTURES/pgbench.log"
	equal "$(results 1)" \
		"failed_transactions=0(lower) latency_ms=26.667(lower) tps=100.034012 transactions=1500"
	equal "$(results 2)" \
		"latency_ms=50(lower) tps=160 tps_including_connections=158.5 transactions=800"
	equal "$(tags 1) $(tags 2)" "clients=4 scale=10 clients=8 scale=10"
	equal "$(rows 'SELECT seconds FROM phases ORDER BY run_id')" "15.0 "
}

@test "progress lines are a series, with no latency where nothing completed" {
	reclaimscope import "$FIXTURES/pgbench.log"
	equal "$(series progress.tps)" "100/5 0/5 200/5"
	equal "$(series progress.latency_ms)" "40/5 20/5"
	equal "$(total progress.tps)" 100
}

@test "a log gives the same through prefixes, colours and no-break spaces" {
	sed 's/^/\x1b[32mpg-1  |\x1b[0m /; s/tps = /tps\xc2\xa0= /' "$FIXTURES/pgbench.log" >compose.log
	reclaimscope import "$FIXTURES/pgbench.log" compose.log
	equal "$(results 3) $(results 4)" "$(results 1) $(results 2)"
}

@test "an aborted pgbench is tagged, and one that never finished has no score" {
	sed -n '1,18p' "$FIXTURES/pgbench.log" >aborted.log
	echo 'pgbench: error: Run was aborted; the above results are incomplete.' >>aborted.log
	head -4 "$FIXTURES/pgbench.log" >killed.log
	run -0 reclaimscope import aborted.log killed.log
	contains "$output" "killed.log:4: an execution of the benchmark ended without its results"
	contains "$(tags 1)" aborted=yes
	equal "$(results 2)" ""
}

@test "a log that has grown adds only its new run" {
	head -23 "$FIXTURES/pgbench.log" >all.log
	reclaimscope import all.log
	reclaimscope import "$FIXTURES/pgbench.log"
	equal "$(rows "SELECT value FROM results WHERE name = 'tps' ORDER BY run_id")" "100.034012 160.0"
}

@test "sysbench: prepare is no run, and a test without a rate gets one" {
	reclaimscope import "$FIXTURES/sysbench.log"
	equal "$(results 1)" \
		"ignored_errors=0(lower) latency_ms=13.33(lower) latency_p95_ms=18(lower) qps=12000 tps=600 transactions=12000"
	equal "$(results 2) $(tags 2)" "eps=450 latency_ms=4.44(lower) threads=2"
	equal "$(series progress.qps) $(series progress.eps)" "10000/10 14000/10 450/1"
}

@test "HammerDB: both wordings, with the results in the timed phase" {
	reclaimscope import "$FIXTURES/hammerdb.log"
	equal "$(results 1) $(tags 1)" "nopm=40000 tpm=92000 vu=16"
	equal "$(results 2) $(tags 2)" "nopm=50000 tpm=115000 vu=32"
	equal "$(rows 'SELECT phase, seconds FROM phases WHERE run_id = 2')" "rampup|60.0 timed|180.0"
	equal "$(sql 'SELECT DISTINCT phase FROM results')" timed
}

@test "progress lines without a time need --interval" {
	reclaimscope import "$FIXTURES/hammerdb.log"
	equal "$(series progress.tpm)" ""
	reclaimscope import --again --interval 10s "$FIXTURES/hammerdb.log" "$FIXTURES/fio.log"
	equal "$(series progress.tpm)" 90000/10
	equal "$(series progress.iops) $(series progress.mib_per_s)" "25856/10 101/10"
}

@test "fio: the jobs of a group add up, with the digits that 12.3k hides" {
	reclaimscope import "$FIXTURES/fio.log"
	# 12288 and 7584 reads of 80 us, and 128 writes of 2 ms.
	equal "$(results 1)" "iops=20000 latency_ms=0.092288(lower) mib_per_s=78.1 read_iops=19872 \
read_mib_per_s=77.6 write_iops=128 write_mib_per_s=0.5"
}

@test "fio: groups that ran one after another are not added up" {
	reclaimscope import "$FIXTURES/fio.log"
	equal "$(rows "SELECT name, value FROM results WHERE run_id = 2 AND name GLOB '*.iops'")" \
		"seq.iops|512.0 rand.iops|256.0"
	equal "$(sql 'SELECT seconds FROM phases WHERE run_id = 2')" 10.0
}

@test "fio: only the last of its status reports counts, in JSON and in text" {
	{ sed -n 1,16p "$FIXTURES/fio.log" | sed s/7584/1000/; sed -n 3,16p "$FIXTURES/fio.log"; } >text
	reclaimscope import "$FIXTURES/fio.json" text
	equal "$(results 1)" \
		"iops=1536 latency_ms=0.5(lower) mib_per_s=6 read_iops=1536 read_mib_per_s=6"
	equal "$(rows "SELECT run_id, value FROM results WHERE name = 'iops'")" "1|1536.0 2|20000.0"
}

@test "fio: a report in both JSON and text is one run, and damaged JSON none" {
	{ echo fio-3.33; tail -n +3 "$FIXTURES/fio.json"; sed -n 3,16p "$FIXTURES/fio.log"; } >both
	reclaimscope import both
	equal "$(rows "SELECT run_id, value FROM results WHERE name = 'iops'")" "1|1536.0"
	sed 's/512.0/null/' "$FIXTURES/fio.json" >damaged
	refused "a report of fio in JSON is damaged" damaged
}

@test "--result-regex reads any other log" {
	printf 'score 12,345.5\nbuild time 3.5\nscore 7\n' >log
	reclaimscope import --result-regex 'score=^score (.*)' --result-regex 'time=time (\S+)' log
	equal "$(results 1)" "score=12345.5 score=7 time=3.5(lower)"
	refused "no line that gives a number" --result-regex 'x=absent (\d+)' log
	run -2 reclaimscope import --result-regex 'x=(' log
}

@test "--result-unit gives a pattern its unit, in import and run alike, and --per goes by it" {
	local flags=(--result-regex 'dd=in (\S+) s' --result-regex 'ops=at (\d+)'
		--result-unit dd=s --result-unit ops=1/s)
	echo 'copied in 2.5 s at 40' >log
	reclaimscope import "${flags[@]}" log
	reclaimscope run --profile-hz 0 "${flags[@]}" -- cat log
	equal "$(sql "SELECT DISTINCT name, unit, higher_is_better FROM results
		WHERE name != 'elapsed' ORDER BY name")" $'dd|s|0\nops|1/s|1'
	run -0 reclaimscope compare 2 2 --per dd --format csv
	contains "$output" "As dd is a duration, figures are per job"
	contains "$output" ",events/job,"
	run -0 reclaimscope compare 2 2 --per ops
	contains "$(tr -s ' \n' ' ' <<<"$output")" "which is a rate (1/s)"
	run -2 reclaimscope import --result-regex 'dd=(.)' --result-unit other=s log
	contains "$output" "no --result-regex gives a result named 'other'"
	run -2 reclaimscope run --result-unit dd -- true
	contains "$output" "is not NAME=UNIT"
	run -2 reclaimscope compare 1 2 --per-unit count
}

@test "a pattern's own text gives the unit of a rate or a time" {
	printf '%s\n' 'copied, 2.5 s, 40 MB/s' 'Requests/sec:  9.5' 'did 7 ops' 'took 5 samples' \
		'3 requests per second' 'tps = 4' '8 kB/s later' '6 tps=2' >log
	reclaimscope import --result-regex 'a=copied, (\S+) s' --result-regex 'b=(\d+)\s*MB\/s' \
		--result-regex 'c=Requests/sec:\s+(\S+)' --result-regex 'd=did (\d+) ops' \
		--result-regex 'e=took (\d+) s' --result-regex 'f=(\d+) requests per second' \
		--result-regex 'g=^tps = (\d+)' --result-regex 'h=^(8)' --result-regex 'i=^(6) tps' \
		--result-regex 'j=(\d+) MB/s' --result-unit j=MiB/s --as log log
	equal "$(sql "SELECT name, unit FROM results ORDER BY name" | paste -sd,)" \
		'a|s,b|MB/s,c|Requests/sec,d|,e|,f|requests per second,g|tps,h|,i|,j|MiB/s'
}

@test "a time that a pattern's text shows gets a warning, unless the pattern gives a direction" {
	echo 'took 5.5 s at 40 MB/s' >log
	run -0 reclaimscope import --result-regex 'build=took (\S+) s' --result-regex 'lasted:higher=took (\S+) s' \
		--result-regex 'copy=at (\d+) MB/s' log
	equal "$(grep -o "'.*' looks like a time" <<<"$output")" "'build' looks like a time"
	equal "$(results 1)" "build=5.5 copy=40 lasted=5.5"
}

@test "an imported log of pgbench names a server of another version" {
	for server in 15.4 16.1; do
		printf '%s\n' "pgbench (17.2 (Debian 17.2-1), server $server (Debian))" \
			"tps = $server (without initial connection time)" >"$server.log"
	done
	reclaimscope import 15.4.log 16.1.log
	contains "$(reclaimscope compare 1 2)" "pgbench.server: 15.4 -> 16.1"
}

@test "--result-regex takes every match on a line" {
	printf 'copied, 1.5 s, 7 MB/scopied, 2.5 s, 4 MB/s\n' >log
	echo 9 >number
	reclaimscope import --result-regex 'dd:lower=copied, (\S+) s' log
	equal "$(results 1)" "dd=1.5(lower) dd=2.5(lower)"
	run -0 reclaimscope import --as log --result-regex 'n=(.*)' number
	lacks "$output" "no result"
	equal "$(results 2)" n=9
}

@test "the real sysbench and fio give the results that they print" {
	need_program sysbench
	need_program fio
	sysbench cpu --time=2 --report-interval=1 run >sysbench.log
	fio --name=job --ioengine=null --size=64m --output-format=json >fio.json
	fio --name=job --ioengine=null --size=64m >fio.log
	reclaimscope import sysbench.log fio.json fio.log
	equal "$(sql "SELECT printf('%.2f', value) FROM results WHERE name = 'eps'")" \
		"$(awk '/events per second/ { print $4 }' sysbench.log)"
	equal "$(sql "SELECT count(*) FROM samples WHERE metric = 'progress.eps'")" \
		"$(grep -c ' eps: ' sysbench.log)"
	equal "$(sql "SELECT round(value) FROM results WHERE name = 'iops' AND run_id = 2")" \
		"$(jq -r '.jobs[0].read.iops | round' fio.json).0"
	contains "$(results 3)" read_iops=
}

@test "--into adds a client's log to a phase, once, and keeps the run's own tags" {
	head -18 "$FIXTURES/pgbench.log" >client.log
	head -8 "$FIXTURES/hammerdb.log" | reclaimscope import --tag clients=99 -
	reclaimscope import --into 1@timed --tag client=remote client.log
	run -0 reclaimscope import --into last client.log
	contains "$output" "imported before"
	equal "$(rows "SELECT run_id, phase, value FROM results WHERE name = 'tps'")" "1|timed|100.034012"
	equal "$(rows "SELECT phase, time FROM samples WHERE metric = 'progress.tps'")" \
		"timed|65.0 timed|70.0 timed|75.0"
	equal "$(tags 1)" "client=remote clients=99 scale=10 vu=16"
}

@test "--into gives a run a profile, but no second one" {
	head -8 "$FIXTURES/hammerdb.log" | reclaimscope import -
	reclaimscope import --into 1@timed "$FIXTURES/stacks.folded"
	refused "has a profile there already" --into 1 "$FIXTURES/readprofile.txt"
	equal "$(sql 'SELECT phase, sum(samples) FROM stacks GROUP BY 1')" "timed|105"
}

@test "--into takes one run and no cut" {
	reclaimscope import "$FIXTURES/hammerdb.log"
	run -2 reclaimscope import --into hammerdb "$FIXTURES/pgbench.log"
	contains "$output" "selects 2 runs"
	run -2 reclaimscope import --into 1@timed+1s..2s "$FIXTURES/pgbench.log"
	contains "$output" "a whole run, or one phase"
}
