#!/usr/bin/env bats
# Faults that the recorder must outlast. Those that need a kernel of their own are in tests/kernel.

load helper
load recorder

teardown() {
	touch release stop
	[ -z "${recorder:-}" ] || kill_recorder
}

buffer_is_full() {
	[ "$(status_of queued_bytes)" -ge 1048576 ]
}

wal_is() {
	test "$(stat -c %s test.db-wal)" "$@"
}

# Whether the samples of each phase add up to its length, with no counter below zero.
samples_tile_phases() {
	equal "$(sql "SELECT count(*) FROM phases p WHERE abs(seconds - (SELECT total(seconds)
		FROM samples s WHERE metric = 'vmstat.pgfault' AND node IS NULL
		AND s.run_id = p.run_id AND s.phase_seq = p.phase_seq)) > 1e-6")" 0
	equal "$(sql 'SELECT count(*) FROM totals WHERE value < 0')" 0
}

@test "200 SIGKILLs lose nothing that was acknowledged, and the file stays whole" {
	mkdir -p tree/proc
	echo "pgfault 1" >tree/proc/vmstat
	run -0 python3 "$BATS_TEST_DIRNAME/kill_recorder.py" 200 \
		"$PLAIN_BUILD/reclaimscope" record "${LIGHT[@]}" --root tree --interval 10ms
	between "$output" 150 1000000
	contains "$(reclaimscope runs unnamed --format csv)" interrupted
	equal "$(sql "SELECT count(*) FROM runs WHERE name != 'idle'")" 1
	reclaimscope check
}

@test "samples reach the file unasked, and a restart goes on with the run and phase after a gap" {
	start_recorder "${LIGHT[@]}" --interval 100ms
	reclaimscope begin job --tag side=a
	reclaimscope mark measure
	# What one commit brings is what a kill just before it would have lost. A busy machine can only
	# add to that, so the shortest one tells the recorder's own delay.
	next_commit_is_prompt() {
		local length="SELECT seconds FROM phases WHERE phase = 'measure'" before
		before=$(sql "$length")
		eventually sql_gives "SELECT ($length) > $before + 1e-6" 1
		between "$(sql "SELECT ($length) - $before")" 0.05 5
	}
	eventually next_commit_is_prompt
	kill_recorder
	contains "$(reclaimscope runs job)" interrupted

	start_recorder "${LIGHT[@]}" --interval 100ms
	equal "$(status_of name):$(status_of phase)" job:measure
	stop_recorder
	start_recorder "${LIGHT[@]}"
	reclaimscope end
	stop_recorder
	equal "$(phase_list)" job:main,measure
	equal "$(sql "SELECT status FROM runs WHERE name = 'job'")" ok
	equal "$(sql "SELECT phase, count(*) FROM events WHERE kind = 'gap'
		AND detail ->> 'reason' = 'restart'")" "measure|2"
	equal "$(sql "SELECT count(*) FROM samples WHERE metric = 'vmstat.pgfault' AND value IS NULL")" 2
	samples_tile_phases
}

@test "under another program's write lock a mark times out, and lands where it was sent" {
	start_recorder "${LIGHT[@]}" --interval 100ms --name job
	hold_database 'BEGIN IMMEDIATE;'
	before=$(date +%s.%N)
	run -1 reclaimscope mark late --timeout 1500ms
	contains "$output" "stays queued"
	eventually status_is phase late
	after=$(date +%s.%N)
	eventually eval 'reclaimscope status | grep -q "FAILING.*locked by another program"'
	reclaimscope mark patient --timeout 2m 3>&- &
	release_database
	wait $!
	stop_recorder
	equal "$(phase_list)" job:main,late,patient
	between "$(sql "SELECT started FROM phases WHERE phase = 'late'")" "$before" "$after"
	contains "$(<recorder.log)" "works again"
	samples_tile_phases
}

@test "while writes fail markers fail loudly, the buffer is bounded, and writing resumes with a gap" {
	start_recorder "${LIGHT[@]}" --interval 10ms --buffer-mib 1 --name job
	prlimit --pid "$recorder" --fsize=4096:
	run -1 reclaimscope mark queued
	contains "$output" "test.db"
	contains "$output" "stays queued"
	yes 'result filler 1' | head -n 1000 | talk >/dev/null
	eventually buffer_is_full
	contains "$(yes 'result filler 1' | head -n 1000 | talk | tail -n 1)" "buffer is full"
	between "$(status_of queued_bytes)" 1048576 1700000
	prlimit --pid "$recorder" --fsize=unlimited:
	eventually sql_gives "SELECT count(*) FROM phases" 2
	eventually reclaimscope mark again
	stop_recorder
	equal "$(phase_list)" job:main,queued,again
	equal "$(sql "SELECT count(*) FROM events WHERE kind = 'gap'
		AND detail ->> 'reason' = 'buffer full'")" 1
	equal "$(sql "SELECT (SELECT count(*) FROM results) + total(detail ->> 'count') >= 2000
		FROM events WHERE kind = 'lost' AND detail ->> 'what' = 'requests'")" 1
	samples_tile_phases
}

@test "a reader that stays open blocks no marker, and the log shrinks after it" {
	start_recorder "${LIGHT[@]}" --name job
	hold_database 'BEGIN; SELECT count(*) FROM runs;'
	head -c 200000 /dev/zero | tr '\0' x >value
	for number in {1..40}; do
		echo "env key$number value=$(<value)"
	done >requests
	echo "begin large" >>requests
	equal "$(talk <requests | tail -n 1)" "ok run_id=2"
	reclaimscope mark beside
	wal_is -gt 8000000
	release_database
	eventually eval 'reclaimscope result n 1 && wal_is -le 4194304'
	stop_recorder
}

@test "SIGSTOP gives one long sample and a gap, and markers sent meanwhile keep their order" {
	start_recorder "${LIGHT[@]}" --interval 50ms --name job
	kill -STOP "$recorder"
	run -1 reclaimscope mark one --timeout 400ms
	run -1 reclaimscope mark two --timeout 400ms
	run -1 reclaimscope end --timeout 0
	kill -CONT "$recorder"
	reclaimscope begin next
	stop_recorder
	equal "$(phase_list)" "job:main,one,two next:main"
	between "$(sql "SELECT max(seconds) FROM samples WHERE metric = 'vmstat.pgfault'")" \
		0.4 $((SECONDS + 1))
	equal "$(sql "SELECT DISTINCT detail ->> 'reason' FROM events WHERE kind = 'gap'")" stalled
	samples_tile_phases
}

@test "a second recorder on the same socket or file is refused by name" {
	start_recorder "${LIGHT[@]}"
	run -1 reclaimscope record --db other.db
	contains "$output" "another recorder is listening on $RECLAIMSCOPE_SOCKET"
	[ ! -e other.db ]
	run -1 reclaimscope record --socket other
	contains "$output" "already recording into $RECLAIMSCOPE_DB"
	[ ! -e other ]
	reclaimscope mark still-there
	stop_recorder
}

@test "a file in the socket's place, or a foreign database, is refused and untouched" {
	echo precious >control
	run -1 reclaimscope record
	contains "$output" "is not a socket"
	equal "$(<control)" precious

	sqlite3 foreign.db 'CREATE TABLE t (x)'
	cp foreign.db copy
	run -1 reclaimscope run --db foreign.db -- touch ran
	contains "$output" "foreign.db is another program's"
	cmp foreign.db copy
	[ ! -e ran ]
}

@test "silent, slow, deaf and flooding clients stop neither samples nor markers" {
	start_recorder "${LIGHT[@]}" --interval 20ms --name job
	python3 "$BATS_TEST_DIRNAME/bad_clients.py" 3>&- &
	clients=$!
	eventually test -e ready
	reclaimscope mark beside
	eventually sql_gives "SELECT count(*) >= 5 FROM samples WHERE metric = 'vmstat.pgfault'
		AND phase = 'beside'" 1
	touch stop
	wait "$clients"
	stop_recorder
	equal "$(phase_list)" job:main,beside
}
