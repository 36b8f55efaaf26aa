#!/usr/bin/env bats
# The output of fio, imported and live.

load logs_helper

# It reads and writes no file.
null_fio() {
	fio --ioengine=null --size=64m --rate_iops=500 "$@"
}

# usage: json_report PRINTED-MS ETA ELAPSED RUNTIME-MS IOPS
json_report() {
	jq -n --argjson a "[$1, $2, $3, $4, $5]" '{"fio version": "fio-3.33", timestamp_ms: $a[0],
		jobs: [{jobname: "j", groupid: 0, eta: $a[1], elapsed: $a[2],
			read: {runtime: $a[3], iops: $a[4], bw: ($a[4] * 4)}}]}'
}

# usage: json_jobs ELAPSED JOB..., where a job is NAME,GROUP,RUNTIME-MS,IOPS,{FURTHER KEYS}
json_jobs() {
	printf '[%s]' "${@:2}" | jq -s --argjson elapsed "$1" '{"fio version": "fio-3.38",
		jobs: map({jobname: .[0], groupid: .[1], eta: 0, elapsed: $elapsed,
			read: {runtime: .[2], iops: .[3], bw: (.[3] * 4)}} + .[4])}'
}

@test "executions too short for an eta are runs of their own, also with equal results" {
	read_both "$LOGS/fio-short-json"
	equal "$(values iops)" "1|8000 2|8200 3|6400"
	forget_runs
	cat "$LOGS/fio-short-both" "$LOGS/fio-short-both" >twice
	read_both twice
	equal "$(values iops)" "1|2000 2|2000"
}

@test "status reports in JSON are told from executions by their times" {
	{
		json_report 1001000 2147483647 2 900 100
		json_report 1002000 2147483647 3 1900 110
		json_report 1002500 2147483647 3 2400 120
		json_report 1005400 2147483647 3 2600 200
		json_report 1010400 5 5 4800 300
		json_report 1015400 0 10 9800 310
		json_report 1015600 0 11 10000 312
	} >log
	read_both log
	equal "$(values iops) $(aborted_runs)" "1|120 2|200 3|312 "
}

@test "executions that ran side by side are not each other's status reports" {
	{ json_report 1010000 0 11 10000 100; json_report 1010005 0 11 10001 103; } >log
	read_both log
	equal "$(values iops)" "1|100 2|103"
	forget_runs
	# At a set rate, only their start times tell.
	jq '.jobs[0] |= (.read.iops = 100 | .read.bw = 400 | .job_start = .read.runtime + 990000)' \
		log >limited
	read_both limited
	equal "$(values iops)" "1|100 2|100"
}

@test "output that ends with a status report is kept, and tagged" {
	{ json_report 1005000 55 5 4800 100; json_report 1100000 0 61 60000 200; } >log
	read_both log
	equal "$(values iops) $(aborted_runs)" "1|100 2|200 1"
}

@test "a log of short executions that has grown adds only the new ones" {
	head -20 "$LOGS/fio-short-json" >log
	reclaimscope import log
	reclaimscope import "$LOGS/fio-short-json"
	equal "$(values iops)" "1|8000 2|8200 3|6400"
}

@test "the real fio gives one run an execution, in every mix of forms and with status reports" {
	need_program fio
	local form
	for form in json terse json,normal terse,json,normal; do
		null_fio --name=j --runtime=200ms --output-format=$form
	done >log
	null_fio --name=j --runtime=2500ms --status-interval=1 --output-format=json >status.json
	reclaimscope import log status.json
	equal "$(rows "SELECT run_id FROM results WHERE name = 'iops'")" "1 2 3 4 5"
	equal "$(sql "SELECT printf('%.6f', value) FROM results WHERE name = 'iops' AND run_id = 5")" \
		"$(awk '/"iops" : [1-9]/ { last = $3 } END { printf "%.6f", last }' status.json)"
}

@test "unified_rw_reporting gives the total, and never counts it twice" {
	read_both "$LOGS/fio-unified"
	equal "$(results 1)" "iops=1500 latency_ms=0.66667(lower) mib_per_s=5.859375"
	forget_runs
	sed '3i\  read: IOPS=1000, BW=4000KiB/s (4096kB/s)(40000KiB/10000msec)
		3i\     lat (usec): min=1, max=900, avg=100.00, stdev=1.00
		3i\  write: IOPS=500, BW=2000KiB/s (2048kB/s)(20000KiB/10000msec)
		3i\     lat (usec): min=1, max=900, avg=400.00, stdev=1.00' "$LOGS/fio-unified" >both
	# fio 3.33 prints this sum as zero.
	sed 's/mixed: .*/mixed: IOPS=0, BW=0 (0)(0B\/10000msec)/' both >zero
	reclaimscope import both zero
	equal "$(values iops) $(values latency_ms)" "1|1500 2|1500 1|0.2 2|0.2"
}

@test "the real fio's unified figures are read from JSON and from each terse version" {
	need_program fio
	local unified version
	for unified in none mixed both; do
		for version in 2 3 4 5; do
			null_fio --name='a b' --rw=randrw --runtime=50ms --unified_rw_reporting=$unified \
				--output-format=terse,json --terse-version=$version >log
			grep -m1 "^$version;" log >terse
			sed -n '/^{/,$p' log >json
			reclaimscope import terse json
			local iops
			iops=$(jq '.jobs[0] | .mixed.iops // .read.iops + .write.iops' json)
			equal "$(sql "SELECT count(*) FROM results WHERE name = 'iops'
				AND abs(value - $iops) < 2")" 2
			forget_runs
		done
	done
}

@test "a write and its verify pass are averaged over the time of both" {
	read_both "$LOGS/fio-serial"
	contains "$output" "wrote and read in turn"
	# 12000 writes in 30 s, and 12000 reads in 5 s.
	equal "$(values iops) $(lengths)" "1|685.7143 35"
	equal "$(values read_iops) $(values write_iops)" "1|2400 1|400"
}

@test "a group that may have verified its writes gets no total" {
	sed 's/jobs=1/jobs=4/' "$LOGS/fio-serial" >log
	read_both log
	contains "$output" "there is no total"
	equal "$(values iops)$(values read_iops)" "1|2400"
}

@test "the real fio's verify pass counts by the job's own runtime" {
	need_program fio
	fio --name=v --size=1m --rw=write --rate_iops=500 --verify=crc32c --output-format=json >log
	reclaimscope import log
	equal "$(sql "SELECT printf('%.2f', value) FROM results WHERE name = 'iops'")" \
		"$(printf %.2f "$(jq '.jobs[0] | 512000 / (.read.runtime + .write.runtime)' log)")"
}

@test "jobs that waited for each other are not added up" {
	json_jobs 31 '"a",0,10000,100,{}' '"b",0,20000,300,{"job options":{"wait_for":"a"}}' >waited
	json_jobs 41 '"a",0,10000,100,{"job_start":1000000}' '"b",0,20000,300,{"job_start":1020000}' \
		>delayed
	json_jobs 21 '"a",0,10000,100,{"job_start":1000000}' '"b",0,20000,300,{"job_start":1000003}' \
		>together
	run -0 reclaimscope import waited delayed together
	contains "$output" "ran in turn, so each has results of its own"
	equal "$(values a.iops) $(values b.iops) $(values iops)" "1|100 2|100 1|300 2|300 3|400"
	equal "$(lengths)" "30 40 20"
}

@test "text doesn't say whether jobs took turns, so their sum has a warning" {
	sed 's/groupid=1/groupid=0/' "$LOGS/fio-spaced-name" >log
	read_both log
	contains "$output" "wrong if they ran in turn"
	equal "$(values iops)" "1|2500"
}

@test "new_group doesn't make a run longer, and stonewall does" {
	json_jobs 99 '"a",0,10000,100,{}' '"b",1,20000,300,{"job options":{"new_group":""}}' >option
	json_jobs 21 '"a",0,10000,100,{}' '"b",1,20000,300,{}' >elapsed
	json_jobs 31 '"a",0,10000,100,{}' '"b",1,20000,300,{"job options":{"stonewall":""}}' >wall
	reclaimscope import option elapsed wall
	equal "$(lengths)" "20 20 30"
}

@test "results are named for the whole job name, also behind a logger's prefix" {
	read_both "$LOGS/fio-spaced-name"
	awk '{ printf "10:00:%02d box | %s\n", NR, $0 }' "$LOGS/fio-spaced-name" >timed
	sed 's/^/box:/' "$LOGS/fio-spaced-name" >glued
	reclaimscope import timed glued
	equal "$(values seq_read.iops)" "1|2000 2|2000 3|2000"
	equal "$(values rand_read.iops)" "1|500 2|500 3|500"
}

@test "terse output is read, and two equal lines are two executions" {
	cat "$LOGS/fio-terse" "$LOGS/fio-terse" >log
	read_both log
	equal "$(values iops) $(values mib_per_s) $(lengths)" "1|1200 2|1200 1|4.6875 2|4.6875 10 10"
}

@test "terse lines are one execution if their shares of the bandwidth say so" {
	# Two jobs of the same name, at 500 and 250 iops.
	sed 's/;b;/;a;/' "$LOGS/fio-terse-two-jobs" "$LOGS/fio-terse-two-jobs" >log
	read_both log
	equal "$(values iops)" "1|750 2|750"
}

@test "of terse status reports the last counts" {
	sed 's/;48000;4800;1200;10000;/;20000;4000;1000;5000;/' "$LOGS/fio-terse" >log
	cat "$LOGS/fio-terse" >>log
	read_both log
	contains "$output" --status-interval
	equal "$(values iops)" "1|1200"
}

@test "a terse line that is cut short is named" {
	cut -c 1-150 "$LOGS/fio-terse" >log
	refused "log:1: a line of fio's terse output is damaged" --as log log
}

@test "an execution that failed or was stopped is kept, and tagged" {
	sed 's/;scan;0;0;/;scan;0;28;/' "$LOGS/fio-terse" >error
	{ echo 'fio: terminating on signal 2'; cat "$LOGS/fio-short-json"; } >stopped
	printf '%s\n' fio-3.33 'fio: pid=9, err=2/file:filesetup.c:805, func=open(/x), error=No' \
		'Run status group 0 (all jobs):' >unopened
	reclaimscope import error stopped unopened
	equal "$(aborted_runs) / $(values iops)" "1 2 5 / 1|1200 2|8000 3|8200 4|6400"
}

@test "a mark in the output keeps a held result in the phase that earned it" {
	{ head -20 "$LOGS/fio-short-json"; echo NEXT; cat "$LOGS/fio-terse"; echo LAST; } >log
	alone --mark-on second=NEXT --mark-on third=LAST -- sh -c 'sleep 0.1; cat log'
	equal "$(rows "SELECT phase, value FROM results WHERE name = 'iops'")" \
		"main|8000.0 second|1200.0"
}

@test "under run, results that are held back stay in the phase that printed them" {
	# shellcheck disable=SC2016 # the command's shell expands it
	alone --phase a -- sh -c 'cat "$1"/fio-short-json; reclaimscope mark b
		cat "$1"/fio-terse; reclaimscope mark c' sh "$LOGS" >/dev/null
	equal "$(sql "SELECT phase, group_concat(value) FROM results WHERE name = 'iops' GROUP BY 1")" \
		$'a|8000.0,8200.0,6400.0\nb|1200.0'
}

@test "executions that overlap stay apart, whether they took the same time or did the same work" {
	{ json_report 1020000 0 21 20000 1300; json_report 1026000 0 27 26000 1100; } >long
	{ json_report 1020000 0 21 20000 1050; json_report 1021000 0 22 21000 1000; } >same-work
	{
		json_report 1001500 2147483647 2 1501 1000
		json_report 1002200 2147483647 2 1501 999
	} >same-time
	for log in long same-work same-time; do
		read_both $log
		equal "$(rows "SELECT run_id FROM results WHERE name = 'iops'")" "1 2"
		forget_runs
	done
	run -0 alone -- cat long
	lacks "$output" "status report"
}

@test "a status report during ramp_time is no execution, though the runtime starts anew" {
	{ json_report 1001000 2147483647 1 900 100; json_report 1002600 2147483647 3 900 110; } |
		jq '."global options".ramp_time = "1500ms"' >log
	read_both log
	equal "$(values iops)" "1|110"
}

# usage: terse_line RUNTIME-MS IOPS [DISK]
terse_line() {
	sed "s/;48000;4800;1200;10000;/;$(($1 * $2 / 250));$(($2 * 4));$2;$1;/; s/\$/${3:+;$3}/" \
		"$LOGS/fio-terse"
}

@test "terse executions after a shorter one are not all taken for its status reports" {
	{ terse_line 301 1000; terse_line 1001 999; terse_line 1001 999; terse_line 1002 1000; } >log
	read_both log
	equal "$(values iops)" "1|1000 2|999 3|999 4|1000"
	forget_runs
	{ terse_line 1000 900; terse_line 5001 999; terse_line 5001 999; terse_line 5002 1000; } >log
	read_both log
	contains "$output" --status-interval
	equal "$(values iops)" "1|999 2|999 3|1000"
}

@test "terse status reports are one execution, also after a slow start and with a late last one" {
	for ms in 300 1300 2300 2305 2305; do terse_line $ms 1000; done >log
	read_both log
	equal "$(values iops) $(lengths)" "1|1000 2.305"
}

@test "terse lines with the same disk statistics are one execution, unless the disk was idle" {
	for ios in 3859 3859 2043 2043; do terse_line 200 1000 "vda;$ios;1;0;0;144;1;144;35.63%"; done >log
	read_both log
	equal "$(values iops)" "1|2000 2|2000"
	forget_runs
	for iops in 1000 1100; do terse_line 200 $iops "vda;0;0;0;0;0;0;0;0.00%"; done >log
	read_both log
	equal "$(values iops)" "1|1000 2|1100"
}

@test "a group with a job that only reads keeps its total, and the next execution doesn't inherit it" {
	{
		printf '%s\n' 'check: (g=0): rw=randread, bs=4096B' 'w: (g=0): rw=randwrite, bs=4096B'
		sed 's/jobs=1/jobs=2/' "$LOGS/fio-serial"
		echo 'check: (g=0): rw=write, bs=4096B'
		sed 's/jobs=1/jobs=2/' "$LOGS/fio-serial"
	} >log
	read_both log
	equal "$(values iops) / $(values read_iops)" "1|2800 / 1|2400 2|2400"
}

@test "a job that waits for another doesn't put the rest of its group in turn" {
	json_jobs 99 '"a",0,10000,100,{}' '"b",0,12000,100,{}' \
		'"c",0,5000,100,{"job options":{"wait_for":"a"}}' \
		'"d",1,1000,100,{"job options":{"stonewall":""}}' >log
	reclaimscope import log
	equal "$(lengths)" 16
}

@test "the real fio is tagged in each form if its setup fails, and not if it only creates files" {
	need_program fio
	for form in normal json terse; do
		{
			fio --name=j --filename=absent --size=4k --allow_file_create=0 --output-format=$form || :
			fio --name=j --filename=$form --size=4k --create_only=1 --output-format=$form
			null_fio --name=j --runtime=50ms --output-format=$form
		} >log 2>&1
		read_both log
		equal "$(aborted_runs) / $(rows "SELECT run_id FROM results WHERE name = 'iops'")" "1 / 2"
		forget_runs
	done
}

@test "a setup that fails slowly is tagged too, as fio complained before its JSON" {
	{
		echo 'fio: file creation disallowed by allow_file_create=0'
		json_report 1000 2147483647 1 0 0
		json_report 9000 0 1 50 500
	} >log
	read_both log
	equal "$(aborted_runs) / $(values iops)" "1 / 2|500"
}

@test "a warning of a fio that only creates files tags nothing" {
	need_program fio
	fio --name=j --filename=made --size=4k --rw=randwrite --verify=crc32c --numjobs=2 --create_only=1 \
		--output-format=json >log 2>&1
	grep '^fio: multiple writers' log
	null_fio --name=j --runtime=50ms --output-format=json >>log
	read_both log
	equal "$(aborted_runs) / $(rows "SELECT run_id FROM results WHERE name = 'iops'")" " / 1"
}

@test "a failed setup is tagged although another job only creates files" {
	{
		echo 'fio: file creation disallowed by allow_file_create=0'
		json_jobs 1 '"a",0,0,0,{"job options":{"create_only":"1"}}' '"b",0,0,0,{}'
		json_report 9000 0 1 50 500
	} >log
	read_both log
	equal "$(aborted_runs)" 1
}

@test "a fio that was killed is kept and tagged, and one that printed its version is no run" {
	{
		printf '%s\n' fio-3.36 fio-3.36 'Starting 1 process'
		sed '1a Starting 1 process' "$LOGS/fio-serial"
	} >log
	read_both log
	equal "$(values read_iops) $(aborted_runs)" "2|2400 1"
}

@test "a log whose executions were once stored as one run doesn't add the last of them again" {
	stored_as "$LOGS/fio-short-json" 9999 iops=6400
	run -0 reclaimscope import "$LOGS/fio-short-json"
	contains "$output" "imported before, as run 1, and now reads differently"
	equal "$(values iops)" "1|6400"
}

@test "importing a log again brings back just the runs that were pruned" {
	reclaimscope import "$LOGS/fio-short-json"
	reclaimscope prune 2
	run -0 reclaimscope import "$LOGS/fio-short-json"
	lacks "$output" warning
	equal "$(values iops)" "1|8000 3|6400 4|8200"
}

@test "fio that --duration ends keeps its results, and has not failed" {
	need_program fio
	run_until_limit --duration -- fio --name=job --filename=ready --create_on_open=1 --rw=write --size=64k \
		--rate_iops=1000 --time_based --runtime=600 --thread
	equal "$status" 0
	contains "$output" "terminating on signal"
	equal "$(aborted_runs)" ""
	between "$(sql "SELECT value FROM results WHERE name = 'iops'")" 1 1e12
}
