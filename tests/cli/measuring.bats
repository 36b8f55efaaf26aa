#!/usr/bin/env bats
# --counter, --gauge, --sample and the names that --time-function takes.
# shellcheck disable=SC2016 # the inner shells expand them
load helper
load recorder
load nobody

teardown() {
	[ -z "${recorder:-}" ] || kill_recorder
	[ -z "${old:-}" ] || kill "$old"
	[ -z "${public:-}" ] || rm -rf "$public"
	[ -z "${PGHOST:-}" ] || "$TOP/tests/workloads/postgres" stop "$PGHOST"
}

# A metric's total in each phase of the named runs, or ? for none that is known.
by_phase() {
	sql "SELECT group_concat(ifnull(value, '?'), ' ') FROM (SELECT value FROM totals JOIN runs USING (run_id)
		WHERE metric = '$1' AND name != 'idle' ORDER BY run_id, phase_seq)"
}

STEPS='echo 15 >n; reclaimscope mark two; echo 115 >n; reclaimscope mark three; echo 1115 >n'

@test "a counter's gain falls in the phase in which it was made, from a file and from a command" {
	echo 10 >n
	run -0 alone --phase one --counter file=n --sample 'command=sleep 0.1; cat n' -- sh -c "$STEPS"
	lacks "$output" "has gaps"
	equal "$(by_phase user.file.value)" "5 100 1000"
	equal "$(by_phase user.command.value)" "5 100 1000"
	reclaimscope check
}

@test "markers that the benchmark does not wait for are exact for a file, and a gap for a slow command" {
	echo 10 >n
	run -0 alone --phase one --mark-on two=^two --mark-on three=^three --counter file=n --sample 'slow=sleep 0.9; cat n' -- \
		sh -c 'echo 15 >n; echo two; sleep 0.3; echo 115 >n; echo three; sleep 0.3; echo 1115 >n'
	equal "$(by_phase user.file.value)" "5 100 1000"
	contains "$output" "--sample slow has gaps"
	equal "$(by_phase user.slow.value)" "? ? ?"
}

@test "a reading that is under way at such a marker brings nothing of the next phase into its own" {
	echo 10 >n
	# The second reading is the first sample's, and goes on until well into the next phase.
	cat >slow <<-'SH'
		echo >>readings
		[ "$(wc -l <readings)" != 2 ] || { touch reading; until [ -e gained ]; do sleep 0.01; done; sleep 0.4; }
		cat n
	SH
	run -0 alone --phase one --mark-on two=^two --sample 'slow=sh slow' -- \
		sh -c 'until [ -e reading ]; do sleep 0.01; done; echo two; sleep 0.1; echo 110 >n; touch gained; sleep 1'
	contains "$output" "--sample slow has gaps"
	equal "$(sql "SELECT count(*) FROM samples WHERE metric = 'user.slow.value' AND phase = 'one' AND value > 0")" 0
}

@test "a slow command is exact at a marker and at the end, also behind a score that is still being stored" {
	echo 10 >n
	run -0 alone --phase one --interval 100ms --result-regex 'score=^score ([0-9]+)' --sample 'slow=sleep 0.4; cat n' -- \
		sh -c 'echo 15 >n; echo score 1; sleep 0.2; reclaimscope mark two; echo 115 >n; sleep 0.2; echo score 2'
	lacks "$output" "has gaps"
	equal "$(by_phase user.slow.value)" "5 100"
}

@test "a run whose start has to wait for the database loses no reading" {
	echo 10 >n
	start_recorder "${LIGHT[@]}" --interval 100ms
	hold_database "BEGIN IMMEDIATE;"
	(sleep 1 && touch release) 3>&- &
	reclaimscope run --counter n=n -- sh -c 'echo 60 >n'
	stop_recorder
	equal "$(by_phase user.n.value)" 50
	equal "$(sql "SELECT count(*) FROM samples WHERE metric = 'user.n.value' AND value IS NULL")" 0
}

@test "through the service, no request names the file or the command, and other runs get nothing" {
	echo 10 >n
	start_recorder "${LIGHT[@]}" --prometheus-file out.prom
	strace -o requests -e trace=sendto -s 9999 "$PLAIN_BUILD/reclaimscope" run --phase one --counter "file=$PWD/./n" \
		--sample 'command=cat ././n' -- sh -c "$STEPS; reclaimscope begin again; echo 1116 >n"
	reclaimscope run -- true
	stop_recorder
	equal "$(by_phase user.file.value) / $(by_phase user.command.value)" "5 100 1000 1 / 5 100 1000 1"
	equal "$(sql "SELECT count(DISTINCT run_id) FROM samples WHERE metric GLOB 'user.*'")" 2
	contains "$(<requests)" "counters=file.value:115,command.value:115"
	lacks "$(<requests)" "./n"
	contains "$(grep '^reclaimscope_user_file_value' out.prom)" " 1106"
}

@test "keys come from lines, rows and globs, in the forms that kernels and psql print" {
	mkdir -p d/{a,b}/stats
	echo 1 >d/a/stats/n
	printf 'x 2\ny 3\n' >d/b/stats/n
	printf '\xef\xbb\xbfMemFree:   4 kB\r\nblks_hit|5\r\n# a remark\r\nsome avg10=0.25 total=6\r\nbig,18446744073709551615' >keys
	echo '  7  8   -9' >row
	run -0 alone --gauge 'glob=d/*/stats/n' --gauge keys=keys --gauge row=row --sample 'c:gauge=echo 10' -- true
	lacks "$output" "has gaps"
	equal "$(sql "SELECT group_concat(substr(metric, 6) || '=' || printf('%g', value), ' ')
		FROM (SELECT * FROM totals WHERE metric GLOB 'user.*' ORDER BY metric)")" \
		"c.value=10 glob.a=1 glob.b.x=2 glob.b.y=3 keys.MemFree=4 keys.big=1.84467e+19 keys.blks_hit=5 keys.some.avg10=0.25 keys.some.total=6 row.1=7 row.2=8 row.3=-9"
}

@test "empty files in a glob leave the others alone" {
	mkdir d
	touch d/{1..60}
	echo 5 >d/good
	run -0 alone --gauge 'g=d/*' -- true
	contains "$output" "d/1 is empty"
	equal "$(by_phase user.g.good)" 5.0
}

@test "hundreds of idle keys cost no figure its power, and take no room" {
	echo 0 >n
	seq -f 'k%.0f 0' 200 >idle
	alone --vary step=10,1000 --rounds 3 --counter idle=idle --gauge n=n -- sh -c 'echo $(({step} + {round})) >n' >page
	lacks "$(sed -n '/^Your measurements/,/^[A-Z]/p' page)" user.idle
	q() {
		reclaimscope compare --by step --format json "$@" | jq '.[] | select(.metric == "vmstat.pgfault") | .q'
	}
	between "$(q --metric vmstat.pgfault)" 0 1
	equal "$(q --metric vmstat.pgfault --metric 'user.*')" "$(q --metric vmstat.pgfault)"
}

@test "a counter may have a fraction, and one that falls is unknown there" {
	echo 0.5 >seconds
	echo 100 >n
	alone --phase one --counter t=seconds --counter n=n -- sh -c 'echo 2.75 >seconds; echo 3 >n; reclaimscope mark two; echo 7 >n'
	equal "$(by_phase user.t.value)" "2.25 0"
	equal "$(sql "SELECT count(*) FROM samples WHERE metric = 'user.n.value' AND value IS NULL")" 1
	equal "$(sql "SELECT value FROM totals WHERE metric = 'user.n.value' AND phase = 'two'")" 4
	contains "$(sql "SELECT detail FROM events WHERE kind = 'reset'")" user.n.value
}

@test "a number that could be read in two ways, or a key that comes twice, is left out with a warning" {
	local text
	for text in 'n 1,234' 'n;1 234' 'n 1.5 MB' 'n nan' $'n 1\nn 2' 'n 12:30' '10||500'; do
		printf 'good 1\n%s\n' "$text" >f
		run -0 alone --gauge f=f -- true
		contains "$output" "--gauge f has gaps: f, line "
	done
	equal "$(sql "SELECT DISTINCT metric FROM totals WHERE metric GLOB 'user.*'")" user.f.good
}

@test "a file that vanishes or is malformed gives a gap and one warning, and is read again later" {
	echo 1 | tee gone bad >/dev/null
	run -0 alone --phase one --interval 1h --counter gone=gone --counter bad=bad -- sh -c 'echo 2 | tee gone bad
		reclaimscope mark broken; rm gone; echo oops >bad; reclaimscope mark still; reclaimscope mark back
		echo 10 | tee gone bad; reclaimscope mark whole; echo 13 | tee gone bad'
	equal "$(grep -c 'counter gone has gaps: cannot open gone' <<<"$output")" 1
	equal "$(grep -c "counter bad has gaps: bad, line 1: 'oops' is no number" <<<"$output")" 1
	equal "$(by_phase user.gone.value) / $(by_phase user.bad.value)" "1 ? ? ? 3 / 1 ? ? ? 3"
}

@test "a command or a file that hangs gives a gap and one warning, takes no sample away, and is ended" {
	echo 1 | tee n pipe >/dev/null
	run -0 alone --phase one --interval 100ms --counter n=n --counter pipe=pipe \
		--sample 'hangs=[ ! -e hang ] || { echo $$ >pid; exec sleep 1000; }; cat n' -- \
		sh -c 'reclaimscope mark hung; touch hang; mkfifo fifo; mv fifo pipe; echo 8 >n; sleep 2.5'
	equal "$(grep -c 'has gaps: it did not answer within 1.00 s' <<<"$output")" 2
	equal "$(by_phase user.n.value)" "0 7"
	between "$(sql "SELECT count(*) FROM samples WHERE metric = 'user.hangs.value' AND value IS NULL")" 15 100
	# Had a sample waited for either, it would be a second long.
	between "$(sql "SELECT max(seconds) FROM samples WHERE metric = 'vmstat.pgfault'")" 0 0.9
	contains "$(reclaimscope show 1@hung)" "hangs.value"
	run ! kill -0 "$(<pid)"
}

@test "a command that fails or floods is named with its reason" {
	run -0 alone --sample 'a=echo 5; echo no server >&2; exit 2' --sample b=yes -- true
	contains "$output" "--sample a has gaps: the command failed with exit status 2: no server"
	contains "$output" "--sample b has gaps: the command prints more than 1 MiB"
	equal "$(sql "SELECT count(*) FROM totals WHERE metric GLOB 'user.*'")" 0
}

@test "while run is stopped the recorder goes on, and its series are unknown, not zero" {
	echo 1 >n
	start_recorder "${LIGHT[@]}" --interval 200ms
	"$PLAIN_BUILD/reclaimscope" run --counter n=n -- sh -c 'touch ready; until [ -e over ]; do sleep 0.1; done' 3>&- &
	eventually test -e ready
	kill -STOP $!
	eventually sql_gives "SELECT count(*) > 2 FROM samples WHERE metric = 'user.n.value' AND value IS NULL" 1
	kill -KILL $!
	touch over
	eventually sql_gives "SELECT status FROM runs WHERE name = 'sh'" interrupted
	equal "$(sql "SELECT value IS NULL FROM samples WHERE metric = 'user.n.value' ORDER BY time DESC LIMIT 1")" 1
	stop_recorder
}

@test "they reach show, compare, both reports and export, and their command is not the workload" {
	echo 0 >n
	run -0 reclaimscope run --disable-probe '[!av]*' --profile-hz 0 --vary step=10,1000 --rounds 3 \
		--sample 'mine=head -1 n' -- sh -c 'echo $(($(cat n) + {step})) >n; sleep 0.1'
	contains "$(sed -n '/^What moved/,$p' <<<"$output" | head -5)" "user.mine.value"
	contains "$(reclaimscope show step=10 | grep mine.value | xargs)" "mine.value 10 mine.value 10"
	contains "$(reclaimscope compare --by step --format csv)" user.mine.value
	contains "$(reclaimscope report last --format text)" user.mine.value
	contains "$(reclaimscope report last)" '"title":"user.mine.value"'
	contains "$(reclaimscope report --by step)" '"title":"user.mine.value"'
	contains "$(reclaimscope export last --metric 'user.*')" user.mine.value
	equal "$(sql "SELECT count(*) FROM totals WHERE scope = ':workload' AND label = 'head'")" 0
	contains "$(sql "SELECT group_concat(label) FROM totals WHERE scope = ':workload'")" sleep
}

@test "files are read with the rights of run's own user" {
	echo 5 >secret
	publish secret
	chmod 600 "$public/secret"
	chmod 777 "$public"
	run -0 setpriv --reuid 65534 --regid 65534 --clear-groups "$public/reclaimscope" run "${LIGHT[@]}" \
		--db "$public/own.db" --socket "$public/socket" --gauge "s=$public/secret" --sample 'id:gauge=id -u' -- true
	contains "$output" "Permission denied"
	equal "$(sqlite3 "$public/own.db" "SELECT metric, value FROM totals WHERE metric GLOB 'user.*'")" "user.id.value|65534.0"
}

@test "the manual's command for PostgreSQL counts what psql did" {
	export PGHOST
	PGHOST=$("$TOP/tests/workloads/postgres" start)
	export PGUSER=postgres
	local command
	command=$(sed -n "s/^pg='\(.*\)'$/\1/p" "$TOP/docs/measuring.md")
	run -0 alone --sample "pg=$command" -- sh -c 'for _ in 1 2 3; do psql -qc "SELECT 1/0"; done; sleep 1'
	lacks "$output" "has gaps"
	equal "$(by_phase user.pg.xact_rollback)" 3
}

@test "wrong flags, and a service that is too old for them, are refused before anything runs" {
	local flag
	for flag in --counter=n --counter='a b=n' --gauge=a=. --sample=a:level=true --counter=a=; do
		run -2 alone "$flag" -- touch ran
	done
	run -2 alone --counter a=n --gauge a=m -- touch ran
	contains "$output" "given twice"
	python3 "$TOP/tests/cli/level_1_recorder.py" "$RECLAIMSCOPE_SOCKET" >/dev/null 3>&- &
	old=$!
	eventually test -S "$RECLAIMSCOPE_SOCKET"
	RECLAIMSCOPE_DB='' run -1 reclaimscope run --counter a=n -- touch ran
	contains "$output" "too old"
	[ ! -e ran ]
}

@test "the service takes readings only from the holder that offered them" {
	start_recorder "${LIGHT[@]}"
	run talk <<<$'readings 1 counters=a:1\nhold x readings=yes\nreadings 1 counters=a/b:1\nreadings 9 counters=a:1\nreadings 1 counters=a:1'
	equal "$(grep -v '^sampled' <<<"$output" | cut -d' ' -f1 | xargs)" "error ok error error ok"
	contains "$output" "sampled 1"
	stop_recorder
}

@test "a function that is missing, a compiler's copy or unsafe is refused, with near names" {
	run -2 reclaimscope probes --time-function handle_mm_falt
	contains "$output" "is not in this kernel"
	contains "$output" "Near names: handle_mm_fault,"
	run -2 reclaimscope probes --time-function handle_mm_fault.cold
	contains "$output" "Near names: handle_mm_fault,"
	run -2 alone --time-function _raw_spin_lock_irqsave -- touch ran
	contains "$output" "not safe to probe"
	[ ! -e ran ]
}

@test "a function that can't be timed here is not measured, and the service's own setting holds" {
	run -0 reclaimscope run --disable-probe '[!vf]*' --no-function-probes --time-function handle_mm_fault -- true
	contains "$output" "handle_mm_fault is not timed"
	equal "$(sql "SELECT status FROM probes WHERE name = 'function.handle_mm_fault'")" unavailable
	equal "$(sql "SELECT count(*) FROM totals WHERE metric GLOB 'function.*'")" 0
	start_recorder "${LIGHT[@]}"
	run -0 reclaimscope run --time-function handle_mm_fault -- true
	contains "$output" "--time-function has no effect"
	stop_recorder
}
