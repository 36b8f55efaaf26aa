#!/usr/bin/env bats
# The workload and its account, recorded on this machine, against what the workload says of itself.
load helper
load nobody

SCORE=(--result-regex 'rate=rate ([0-9.]+)' --result-unit rate=1/s)

teardown() {
	[ -z "${public:-}" ] || rm -rf "$public"
	[ -z "${neighbour:-}" ] || kill "$neighbour" 2>/dev/null || true
	[ -z "${PGHOST:-}" ] || "$TOP/tests/workloads/postgres" stop "$PGHOST"
	[ -z "${recorder:-}" ] || kill "$recorder" 2>/dev/null || true
}

# usage: record NAME [FLAG]... -- COMMAND...
record() {
	need_root
	reclaimscope run "${SCORE[@]}" --name "$@" >"$1.out" 2>"$1.err"
	equal "$(sql "SELECT DISTINCT method FROM probes WHERE name = 'account'")" "task iterator"
}

# usage: of_workload METRIC-GLOB [LABEL] [SCOPE]
of_workload() {
	sql "SELECT total(value) FROM totals WHERE metric GLOB '$1' AND label = '${2:-}'
		AND scope = '${3:-:workload}'"
}

ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { print a / b }'
}

# usage: rows JQ-FILTER EXPLAIN-ARGUMENT...
rows() {
	reclaimscope explain --format json "${@:2}" 2>/dev/null | jq -r "$1"
}

# One side's wait in `doze`, in ms/s, in a comparison of the runs a and b.
# usage: dozing a|b [FLAG]...
dozing() {
	reclaimscope profile-diff a b --waits --all --format json "${@:2}" 2>/dev/null |
		jq --arg cost "$1_cost" 'map(select(.function == "doze") | .[$cost]) | add // 0'
}

@test "processes too short for any sample have the CPU time and faults that their shell was told" {
	# shellcheck disable=SC2016 # the inner shell expands them
	record short -- bash -c 'for i in {1..100}; do faults anon 1000 >/dev/null; done; cat /proc/$$/stat'
	read -r faults user system < <(cut -d' ' -f11,16,17 short.out)
	between "$(ratio "$(of_workload workload.minor_faults)" "$faults")" 1 1.05
	between "$(of_workload workload.minor_faults faults)" 100000 "$faults"
	between "$(ratio "$(of_workload workload.cpu_ns)" $(((user + system) * 10000000)))" 0.95 1.4
}

@test "threads that end before a timer tick have the CPU time that their process was told" {
	record threads -- python3 -c 'if True:
		import threading, time
		def work():
			sum(range(50000))
		for _ in range(500):
			thread = threading.Thread(target=work)
			thread.start()
			thread.join()
		time.sleep(0.5)
		print(time.process_time_ns())'
	between "$(ratio "$(of_workload workload.cpu_ns python3)" "$(<threads.out)")" 0.95 1.1
}

@test "time in faults is found with the profile's clock, and with its own where that won't do" {
	cpus=$(getconf _NPROCESSORS_ONLN)
	local -A own_clocks=([0]=$cpus [1]=$cpus [49]=0 [100]=$cpus [499]=0)
	need_root
	for hz in "${!own_clocks[@]}"; do
		reclaimscope record --profile-hz "$hz" --disable-probe 'fault*' 2>/dev/null 3>&- &
		recorder=$!
		eventually reclaimscope status >/dev/null 2>&1
		record "at-$hz" -- sh -c "planted seconds=1.5 spin=0 faults=4096
			cat /proc/$recorder/fdinfo/* >descriptors || true"
		kill "$recorder"
		wait "$recorder"
		equal "$(grep -c '^link_type:.perf' descriptors)" "${own_clocks[$hz]}"
		between "$(rows '.[] | select(.cause == "fault" and .detail == null) | .share' "at-$hz")" 0.3 0.95
	done
}

@test "a thread's causes add up to its life, and its sleep is what it timed itself" {
	record nap -- planted seconds=2 sleep=5000 spin=1000 dozers=2
	between "$(ratio "$(sql "SELECT sum(value) FROM totals WHERE metric GLOB 'time.*'")" 8e9)" 0.98 1.15
	between "$(ratio "$(sql "SELECT sum(value) FROM totals WHERE metric IN ('time.sleep.ns',
		'time.runqueue.ns', 'time.stolen.ns')")" "$(awk '/^rate/ { print $6 }' nap.out)")" 0.9 1.4
	contains "$(rows '.[] | select(.cause == "sleep") | .detail')" take_a_nap
	contains "$(sql "SELECT stack FROM waits WHERE role = 'command.idle'")" ";doze;"
}

@test "among thousands of sleeping threads, short processes keep their waits and a neighbour its burst" {
	steady sleepers 4000 >crowd 3>&- &
	neighbour=$!
	eventually grep -q ready crowd
	mkfifo go
	cp "$(command -v bash)" dormant
	# shellcheck disable=SC2016
	./dormant -c 'read -r <go; read -r before _ </proc/$$/schedstat; for ((i = 0; i < 100000; i++)); do :; done
		read -r after _ </proc/$$/schedstat; echo $((after - before)) >burst' 3>&- &
	record crowded --interval 400ms -- sh -c 'sleep 1.3; echo >go; until [ -s burst ]; do sleep 0.1; done'
	between "$(ratio "$(of_workload neighbours.cpu_ns dormant system)" "$(<burst)")" 0.95 1.2
	record brief --interval 1h -- sh -c 'sleep 0.1; planted seconds=1 sleep=5000'
	contains "$(rows '.[] | select(.cause == "sleep") | .detail' brief)" take_a_nap
}

@test "no sample gives a phase the wait of the one before or after it" {
	local work='planted seconds=0.5 dozers=0'
	# With next to no CPU time, the worker would be a bystander beside the start of `mark`.
	record three --phase before -- sh -c "$work; reclaimscope mark napping; $work spin=1500 sleep=20000
		reclaimscope mark after; $work"
	equal "$(rows '.[0].cause' three@napping)" sleep
	equal "$(sql "SELECT DISTINCT phase FROM waits WHERE stack GLOB '*take_a_nap*'")" napping
}

@test "a short phase gets stacks of its waits under a budget that would pay for none" {
	record frugal --budget 0.00001% -- sh -c 'sleep 0.5; reclaimscope mark napping
		planted seconds=0.15 dozers=0; planted seconds=0.7 dozers=0 spin=1 sleep=20000'
	equal "$(rows '.[0].cause' frugal@napping)" sleep
	contains "$(rows '.[].detail' frugal@napping)" take_a_nap
}

@test "a planted sleep is named by explain, compare, both reports, profile-diff, export, show and top" {
	record a --repeat 3 -- planted seconds=2 spin=1000
	record b --repeat 3 -- planted seconds=2 spin=1000 sleep=10000
	equal "$(reclaimscope explain a b --format csv 2>/dev/null | head -1 | tr -d '\r')" \
		block,cause,detail,unit,baseline,variant,a,b,diff,diff_low,diff_high,share,q,verdict
	equal "$(rows '.[0:2][] | "\(.cause) \(.detail) \(.unit) \(.verdict)"' --by name)" \
		$'sleep null us/op more\nsleep take_a_nap us/op more'
	between "$(rows '.[0].diff' a b)" 9500 15000
	for command in explain compare "report --format text"; do
		# shellcheck disable=SC2086 # one word for each
		run -0 reclaimscope $command a b
		contains "$output" "of the loss is more sleep, in take_a_nap."
		equal "$(awk 'length > 80' <<<"$output")" ""
	done
	contains "$(reclaimscope report a b)" '<span>sleep</span><div><i class="more"'
	contains "$(reclaimscope report last)" "The workload's time by cause"
	contains "$(reclaimscope show)" "Where the time went"
	run -0 reclaimscope profile-diff a b --waits --svg waits.svg --all
	contains "$output" take_a_nap
	# Three threads doze throughout. Beside b's light worker, they and main are not always
	# recorded as bystanders.
	equal "$(dozing a) $(dozing b)" "0 0"
	equal "$(reclaimscope profile-diff a b --waits --all --format json 2>/dev/null |
		jq 'map(select(.function == "main") | .b_cost) | max // 0 | . < 100')" true
	between "$(dozing a --idle)" 2500 3100
	between "$(dozing b --idle)" 2500 3100
	contains "$(<waits.svg)" take_a_nap
	napped=$(reclaimscope export b --waits --format folded | awk '/take_a_nap/ { ns += $NF } END { print ns }')
	between "$(ratio "$napped" "$(awk '/^rate/ { ns += $6 } END { print ns }' b.out)")" 0.7 1.12
	contains "$(reclaimscope export b --waits --format pprof | tr -d '\0')" nanoseconds
	contains "$(reclaimscope report a b)" "The time of planted, in"
	contains "$( (sleep 3 && echo q) | TERM=xterm script -qec 'stty cols 80 rows 24; reclaimscope top' /dev/null)" "workload, last"
	for command in "compare a b" show; do
		# shellcheck disable=SC2086
		run -0 reclaimscope $command --format csv
		lacks "$output" workload
	done
	contains "$(reclaimscope compare a b --format csv --scope :workload)" workload.cpu_ns
}

@test "a neighbour is named under fairness, and its faults are not the workload's" {
	record a --repeat 2 -- planted seconds=0.5
	cp "$BUILD/tests/workloads/planted" "<b>'x"
	"./<b>'x" seconds=100 spin=0 faults=256 >/dev/null 3>&- &
	neighbour=$!
	record b --repeat 2 -- planted seconds=0.5
	contains "$(reclaimscope explain a b | tr -s ' \n' ' ')" "with b, other processes took"
	contains "$(reclaimscope report a b)" "&lt;b&gt;"
	between "$(of_workload workload.minor_faults)" 1 2000
	run -0 reclaimscope profile-diff a b --all
	lacks "$output" touch_new_pages
	contains "$(reclaimscope profile-diff a b --all --scope system)" touch_new_pages
}

@test "--workload chooses processes by name, also through the service, and begin alone has none" {
	need_root
	cp "$BUILD/tests/workloads/planted" a-name-of-over-15-bytes
	./a-name-of-over-15-bytes seconds=100 sleep=1000 >/dev/null 3>&- &
	neighbour=$!
	reclaimscope record 2>/dev/null 3>&- &
	recorder=$!
	eventually reclaimscope status >/dev/null 2>&1
	for glob in a-name-of-over-15-bytes 'a-n*'; do
		reclaimscope run --name "${#glob}-bytes" --workload "$glob" -- faults anon 50000
		equal "$(sql "SELECT DISTINCT label FROM totals JOIN runs USING (run_id)
			WHERE name = '${#glob}-bytes' AND metric = 'workload.cpu_ns' AND label != ''")" a-name-of-over-
	done
	reclaimscope run --name own -- faults anon 50000
	between "$(of_workload workload.minor_faults faults)" 50000 51000
	reclaimscope begin bare
	reclaimscope end
	run -1 reclaimscope explain bare
	contains "$output" "name the processes with --workload"
	run -2 reclaimscope begin wrong --workload ""
}

@test "a process that matches a glob is found between samples, and has the causes of its waits" {
	cp "$BUILD/tests/workloads/planted" latecomer
	record late --interval 60s --workload 'latec*' -- sh -c 'sleep 0.3; ./latecomer seconds=3 sleep=5000'
	# Its worker sleeps for most of 3 s. Its four other threads are idle, unless the machine is busy.
	between "$(ratio "$(of_workload time.sleep.ns)" 1e9)" 1.5 16
}

@test "PostgreSQL is found over both kinds of socket, and a hot row's wait is what the server says" {
	need_root
	export PGUSER=postgres PGHOST PGPORT=$((20000 + RANDOM % 10000))
	PGHOST=$("$TOP/tests/workloads/postgres" start -c listen_addresses=127.0.0.1 -c synchronous_commit=off)
	pgbench -i -q 2>/dev/null
	record tcp -- pgbench -n -S -T 1 -h 127.0.0.1
	contains "$(reclaimscope explain tcp)" "An op takes postgres"
	printf '%s\n' 'BEGIN;' 'UPDATE pgbench_branches SET bbalance = 0;' 'SELECT pg_sleep(0.005);' 'END;' >hot.sql
	(sleep 2 && yes "SELECT avg((wait_event_type IS NOT DISTINCT FROM 'Lock')::int) FROM pg_stat_activity
		WHERE application_name = 'pgbench'; SELECT FROM pg_sleep(0.013);" | head -n 100 | psql -Atq >locked) &
	record hot -- pgbench -n -c 4 -T 5 -f hot.sql
	wait $!
	between "$(ratio "$(rows '.[] | select(.detail == "ProcSleep") | .share' hot)" \
		"$(awk 'NF { sum += $1; n++ } END { print sum / n }' locked)")" 0.75 1.25
	equal "$(rows '[.[].block] | unique | join(" ")' hot)" "client kernel workload"
	record paced -- pgbench -n -S -T 1 -R 200
	contains "$(reclaimscope explain paced | tr -s ' \n' ' ')" "the rows are costs, and don't sum to the score"
}

@test "without root there are CPU time and the run queue, also of processes too short to be read" {
	publish "$BUILD/tests/workloads/faults"
	chown 65534 "$public"
	cd "$public"
	# shellcheck disable=SC2016 # the inner shell expands them
	RECLAIMSCOPE_DB=$public/test.db RECLAIMSCOPE_SOCKET=$public/control \
		setpriv --reuid 65534 --regid 65534 --clear-groups ./reclaimscope run -- \
		bash -c 'for i in {1..100}; do ./faults anon 1000 >/dev/null; done; cat /proc/$$/stat' >out
	export RECLAIMSCOPE_DB=$public/test.db
	equal "$(sql "SELECT method FROM probes WHERE name = 'account'")" /proc
	equal "$(rows '[.[] | select(.detail == null) | .cause] | sort | join(" ")')" "idle kernel runqueue unknown user"
	between "$(ratio "$(of_workload workload.minor_faults)" "$(cut -d' ' -f11 out)")" 1 1.05
}

@test "runs without an account are refused with the reason" {
	reclaimscope run --name off --disable-probe account -- true
	run -1 reclaimscope explain off
	contains "$output" "switched off by --disable-probe"
	run -2 reclaimscope explain off --group clients
}
