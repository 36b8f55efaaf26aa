#!/usr/bin/env bats
# Under `run`, a result or marker is stored in its place, or the file says that it was not.
# shellcheck disable=SC2016 # the commands' own shells expand these

load helper
load recorder

OPS=(--result-regex 'ops=ops ([0-9.e+]+)')

without_sanitizers() {
	PATH=$PLAIN_BUILD:$PATH
}

# Prints a shell command that waits for a file.
await() {
	echo "until [ -e $1 ]; do sleep 0.02; done"
}

teardown() {
	touch release flood finish
	[ -z "${recorder:-}" ] || kill_recorder
}

late_events() {
	sql "SELECT detail ->> 'what', detail ->> 'name' FROM events WHERE kind = 'late' ORDER BY time"
}

@test "a flood of results holds up neither a marker nor the end of the run" {
	start_recorder "${LIGHT[@]}" --interval 1h
	# No result can be stored until both boundaries have fallen.
	reclaimscope run "${OPS[@]}" --mark-on 'measure=^GO' -- sh -c "touch started; $(await flood)
		seq -f 'ops %.0f' 100000; echo GO; $(await finish)" >/dev/null 3>&- &
	runner=$!
	eventually test -e started
	hold_database 'BEGIN IMMEDIATE;'
	touch flood
	eventually status_is phase measure
	touch finish
	eventually status_is name idle
	release_database
	wait $runner
	stop_recorder
	equal "$(sql "SELECT phase, count(*), sum(value) FROM results WHERE name = 'ops' GROUP BY 1")" \
		"main|100000|5000050000.0"
}

@test "1,200,000 results are all stored" {
	without_sanitizers
	alone "${OPS[@]}" -- seq -f 'ops %.0f' 1200000 >/dev/null
	equal "$(sql "SELECT count(*), sum(value) FROM results WHERE name = 'ops'")" \
		"1200000|720000600000.0"
	equal "$(sql "SELECT count(*) FROM events WHERE kind = 'lost'")" 0
}

@test "results that gather keep their order, and their side of a marker" {
	alone "${OPS[@]}" --result-regex 'lat=lat ([0-9]+)' --mark-on 'second=^GO' -- sh -c '
		printf "ops %d lat %d\n" 3 30 1 10 2 20; echo GO; printf "ops %d\n" 5 4
		reclaimscope mark third; echo ops 6' >/dev/null
	equal "$(sql "SELECT phase, name, group_concat(value) FROM results WHERE name != 'elapsed'
		GROUP BY phase_seq, name")" \
		$'main|lat|30.0,10.0,20.0\nmain|ops|3.0,1.0,2.0\nsecond|ops|5.0,4.0\nthird|ops|6.0'
}

@test "results that a stalled recorder had no room for are counted in the file" {
	without_sanitizers
	start_recorder "${LIGHT[@]}"
	reclaimscope run "${OPS[@]}" -- sh -c 'kill -STOP $1
		yes ops 1.2345678901234567e+100 | head -n 900000; kill -CONT $1' sh "$recorder" >/dev/null
	stop_recorder
	lost=$(sql "SELECT total(detail ->> 'count') FROM events
		WHERE kind = 'lost' AND detail ->> 'what' = 'results'")
	between "$lost" 1 899999
	equal "$(sql "SELECT count(*) + $lost FROM results WHERE name = 'ops'")" 900000.0
	contains "$(reclaimscope show sh)" "Lost data: results"
}

@test "a marker and an end that a stalled recorder takes late are events, and show tells of them" {
	start_recorder "${LIGHT[@]}"
	run -0 reclaimscope run --mark-on 'measure=^GO' -- sh -c '
		kill -STOP $1; echo GO; sleep 1; kill -CONT $1; reclaimscope result n 1
		kill -STOP $1; (while kill -0 $$; do sleep 0.02; done; sleep 1; kill -CONT $1) >/dev/null 2>&1 &
		' sh "$recorder"
	contains "$output" "2 of the run's boundaries fell late"
	stop_recorder
	equal "$(late_events)" $'marker|measure\nend|'
	between "$(sql "SELECT min(detail ->> 'seconds') FROM events WHERE kind = 'late'")" \
		0.7 $((SECONDS + 1))
	contains "$(reclaimscope show sh@main)" "late, so phases"
	contains "$(reclaimscope report sh -o -)" "fell up to"
}

@test "mark and end say when they were sent" {
	start_recorder "${LIGHT[@]}" --name job
	kill -STOP "$recorder"
	run -1 reclaimscope mark measure --timeout 400ms
	run -1 reclaimscope end --timeout 400ms
	kill -CONT "$recorder"
	reclaimscope begin next
	stop_recorder
	equal "$(sql "SELECT name, detail ->> 'what' FROM events JOIN runs USING (run_id)
		WHERE kind = 'late' AND name = 'job' ORDER BY time")" $'job|marker\njob|end'
}

@test "a line that waited while run was stopped, or while nobody read its output, makes a late marker" {
	alone --mark-on 'stopped=^GO' -- \
		sh -c 'kill -STOP $PPID; echo GO; sleep 1; kill -CONT $PPID; reclaimscope result n 1'
	contains "$(late_events)" 'marker|stopped'
	# The first head fills our pipe, and the second what run holds beyond that.
	{
		head -c 65536 /dev/zero
		alone --timeout 2m --mark-on 'blocked=^GO' -- \
			sh -c 'head -c 1048576 /dev/zero; sleep 1; printf "\nGO\n"; sleep 0.5; touch full'
	} | { eventually test -e full && cat >/dev/null; }
	contains "$(late_events)" 'marker|blocked'
}

@test "a marker whose line is finished later is late, from when the line first matched" {
	# Once a request is answered, run has read the output before it.
	alone --mark-on 'measure=^Measuring' --mark-on 'next=GO' -- sh -c '
		printf "Measuring... "; reclaimscope result n 1; sleep 1; echo done
		printf Loading...; reclaimscope result n 2; sleep 1; date +%s.%N >before
		reclaimscope result n 3; echo GO'
	between "$(sql "SELECT detail ->> 'seconds' FROM events WHERE kind = 'late'
		AND detail ->> 'name' = 'measure'")" 1 $((SECONDS + 1))
	# A busy machine makes the other one late too, but not from before it was written.
	equal "$(sql "SELECT count(*) FROM events WHERE kind = 'late' AND detail ->> 'name' = 'next'
		AND time - (detail ->> 'seconds') < $(<before) - 0.25")" 0
}

@test "processes that outlive a timeout make the end late" {
	cat >linger <<-'SCRIPT'
		trap 'trap "" TERM; sleep 1; exit' TERM
		touch ready
		while :; do sleep 0.02; done
	SCRIPT
	run_until_limit --duration -- sh -c 'sh linger & sleep 600'
	equal "$status" 0
	equal "$(late_events)" 'end|'
}

@test "a match that is no number, or is in a line that is too long, is counted as lost" {
	run -0 alone --result-regex 'ops=ops (\S+)' --mark-on 'measure=GO' --mark-on 'never=^ *x' --mark-on 'nor=z$' -- sh -c '
		printf "ops %s\n" 5 1,234 nan 7; printf "y%4092s ops 6 %5000s GO\n" . .; printf "y%9000s\n" x
		printf "%9000s\n" x | tr " " z'
	contains "$output" "longer than 4,096 bytes"
	equal "$(sql "SELECT group_concat(value) FROM results WHERE name = 'ops'")" 5.0,7.0
	equal "$(sql "SELECT detail ->> 'what', sum(detail ->> 'count') FROM events WHERE kind = 'lost'
		GROUP BY 1")" $'markers|1\nresults|3'
}

@test "results that wait for the disk are not overtaken by a marker from outside" {
	start_recorder "${LIGHT[@]}" --interval 1h
	mkfifo lines
	reclaimscope run "${OPS[@]}" -- sh -c 'touch started; cat lines' 3>&- &
	runner=$!
	eventually test -e started
	hold_database 'BEGIN IMMEDIATE;'
	queue_exceeds() { [ "$(status_of queued_bytes)" -gt "$1" ]; }
	{
		for value in 1 2 3; do
			queued=$(status_of queued_bytes)
			echo "ops $value" >&5
			eventually queue_exceeds "$queued"
		done
		run -1 reclaimscope mark second --timeout 300ms
		eventually status_is phase second
		release_database
	} 5>lines
	wait $runner
	stop_recorder
	equal "$(phase_list)" sh:main,second
	equal "$(sql "SELECT phase, count(*) FROM results WHERE name = 'ops' GROUP BY 1")" "main|3"
}

@test "a reader that pauses delays no marker while the output is short" {
	alone --timeout 2m --mark-on 'measure=^GO' -- sh -c 'seq 100000; echo GO
		until reclaimscope status | grep -q measure; do sleep 0.02; done; touch seen' |
		{ eventually test -e seen && cat >/dev/null; }
	equal "$(phase_list)" sh:main,measure
}

@test "a benchmark that says that it was aborted tags its run" {
	cat >log <<-'LOG'
		transaction type: <builtin: TPC-B (sort of)>
		number of transactions actually processed: 150
		tps = 750.5 (without initial connection time)
		pgbench: error: Run was aborted; the above results are incomplete.
	LOG
	alone -- cat log
	equal "$(sql 'SELECT key, value FROM tags')" "aborted|yes"
}

@test "a recorder of the first protocol level is sent only what it knows" {
	python3 "$BATS_TEST_DIRNAME/level_1_recorder.py" "$RECLAIMSCOPE_SOCKET" >requests 3>&- &
	recorder=$!
	eventually test -S "$RECLAIMSCOPE_SOCKET"
	unset RECLAIMSCOPE_DB
	reclaimscope mark direct
	local started=${EPOCHREALTIME//[.,]/}
	reclaimscope run "${OPS[@]}" --mark-on 'read=^GO' -- \
		sh -c 'reclaimscope mark sent; printf "ops 1\nops 2\nGO\n"'
	# A mark that took a second to come is no longer the command's first act.
	((${EPOCHREALTIME//[.,]/} - started < 1000000)) || sed -i 's/^mark sent$/& first=yes/' requests
	equal "$(grep -oE '^(mark .*|result ops [0-9]|release)' requests | paste -sd,)" \
		"mark direct,mark sent first=yes,result ops 1,result ops 2,mark read,release"
}

@test "thousands of markers are not packed after the command, nor in the next run, and show stays small" {
	without_sanitizers
	alone --repeat 2 --mark-on 'tick=.' -- \
		sh -c 'if [ "$RECLAIMSCOPE_REPETITION" = 1 ]; then seq 3000; else sleep 3; fi' >/dev/null
	equal "$(sql 'SELECT count(*) FROM phases WHERE run_id = 1')" 3001
	between "$(sql 'SELECT count(*) FROM block WHERE NOT sealed')" 2000 3000
	reclaimscope check
	(ulimit -d 40000 && reclaimscope show 1 --format csv >shown)
	equal "$(awk -F, '$6 == "faults" { sum += $8 } END { print sum }' shown)" \
		"$(sql "SELECT (SELECT value FROM vmstat WHERE run_id = 1 AND name = 'pgfault' ORDER BY time DESC)
			- (SELECT value FROM vmstat WHERE run_id = 1 AND name = 'pgfault' ORDER BY time)")"
}
