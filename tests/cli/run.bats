#!/usr/bin/env bats
# `run`, alone and through the service.
# shellcheck disable=SC2016 # the commands' own shells expand these

load helper
load recorder

@test "run passes input, output and the exit status through, and stores the elapsed time" {
	head -c 3000000 /dev/urandom >input
	status=0
	alone -- sh -c 'cat; echo complaint >&2; sleep 0.2; exit 7' <input >output 2>errors || status=$?
	equal "$status" 7
	cmp input output
	contains "$(<errors)" complaint
	equal "$(sql 'SELECT name, status FROM runs')" "sh|failed"
	equal "$(sql "SELECT kind, detail ->> 'reason' FROM events WHERE kind = 'failed'")" \
		"failed|exit status 7"
	equal "$(sql 'SELECT name, unit, higher_is_better, value BETWEEN 0.2 AND
		(SELECT seconds FROM phases) FROM results')" "elapsed|s|0|1"
	equal "$(echo test.db*)" test.db
}

@test "a command that is missing, or a wrong pattern or watched path, records nothing" {
	run -127 alone -- no-such-benchmark
	touch plain
	run -126 alone -- ./plain
	run -2 alone --result-regex 'ops=(' -- true
	contains "$output" --result-regex
	run -1 alone --watch missing -- true
	contains "$output" "cannot watch missing"
	[ ! -e test.db ]
}

@test "the command inherits nothing of the recorder's" {
	cat >describe <<-'SCRIPT'
		#!/bin/sh
		cat /proc/self/limits /proc/self/oom_score_adj
		nice
		ls /proc/self/fd
	SCRIPT
	chmod +x describe
	ulimit -Sn 512
	echo 100 >/proc/self/oom_score_adj
	equal "$(reclaimscope run -- ./describe)" "$(./describe)"
	# Not through a shell, which would clear the signal mask.
	signals=(grep -E '^(Sig(Blk|Ign)|VmLck)' /proc/self/status)
	equal "$(alone -- "${signals[@]}")" "$("${signals[@]}")"
}

@test "a mark that is the command's first act names the first phase; any other ends it" {
	# A command that takes a second to get that far has done something else first.
	mark_promptly() {
		rm -f test.db
		alone --name first -- sh -c 'reclaimscope mark load; reclaimscope mark measure; :'
		sql_gives "SELECT count(*) FROM phases WHERE phase = 'main' AND seconds > 1" 0
	}
	eventually mark_promptly
	alone --name later -- sh -c 'faults anon 10; reclaimscope mark measure; :'
	alone --name beside -- sh -c 'sleep 600 & reclaimscope mark measure; kill $!'
	equal "$(phase_list)" "first:load,measure later:main,measure beside:main,measure"
}

@test "scores and progress are read from the output, into the phase that printed them" {
	cat >log <<-'LOG'
		progress: 0.1 s, 700.0 tps, lat 2.500 ms stddev 1.000
		progress: 0.2 s, 800.0 tps, lat 2.400 ms stddev 1.000
		transaction type: <builtin: TPC-B (sort of)>
		number of transactions actually processed: 150
		tps = 750.5 (without initial connection time)
		did 42 ops
	LOG
	alone --phase bench --result-regex 'ops=did ([0-9]+) ops' -- \
		sh -c 'sleep 0.3; cat log; reclaimscope mark after'
	equal "$(sql "SELECT phase, name, value FROM results WHERE name IN ('tps', 'ops') ORDER BY 2")" \
		$'bench|ops|42.0\nbench|tps|750.5'
	# Both lines came at once, and are put back in their places by the benchmark's clock.
	equal "$(sql "SELECT phase, value + 0.0, round(time - min(time) OVER (), 3) FROM samples
		WHERE metric = 'progress.tps' ORDER BY time")" $'bench|700.0|0.0\nbench|800.0|0.1'
}

@test "--mark-on sees a line at once, also from a program that buffers its output in a pipe" {
	cat >bench.py <<-'PYTHON'
		import subprocess, time
		print("GO now")
		while b"timed" not in subprocess.check_output(["reclaimscope", "status"]):
		    time.sleep(0.01)
		print("done")
	PYTHON
	unset PYTHONUNBUFFERED
	alone --timeout 2m --mark-on 'timed=^GO' -- python3 bench.py >output
	equal "$(<output)" $'GO now\ndone'
	equal "$(phase_list)" python3:main,timed
}

@test "--repeat makes a run of each, goes on after a failure, and watches files anew" {
	echo 0 >kit
	run -3 alone --repeat 3 --watch kit --tag side=a -- \
		sh -c 'echo $RECLAIMSCOPE_REPETITION >kit; [ $RECLAIMSCOPE_REPETITION != 2 ] || exit 3'
	contains "$output" "[2/3] run 2 failed"
	contains "$output" "to go"
	equal "$(sql "SELECT status, t.value, trim(e.value, char(10)) FROM runs JOIN tags t USING (run_id)
		JOIN environment e USING (run_id) WHERE e.key GLOB 'watch.text:*' ORDER BY run_id")" \
		$'ok|a|0\nfailed|a|1\nok|a|2'
}

@test "begin inside run starts runs that inherit the tags, each with its own elapsed time" {
	alone --name outer --tag side=a -- sh -ec 'sleep 0.5; reclaimscope begin one --tag n=1
		reclaimscope end; reclaimscope begin two'
	equal "$(sql "SELECT name, status, group_concat(key || '=' || value) FROM runs
		JOIN tags USING (run_id) GROUP BY run_id")" \
		$'outer|ok|side=a\none|ok|n=1,side=a\ntwo|ok|side=a'
	equal "$(sql "SELECT count(*) FROM results JOIN phases USING (run_id)
		WHERE name = 'elapsed' AND abs(value - seconds) < 1e-6")" 3
}

@test "--timeout ends the command and all that it started; --duration counts that as success" {
	run_until_limit --timeout -- sh -c '(setsid sleep 600 & echo $! >orphan); touch ready; sleep 600'
	equal "$status" 124
	run ! kill -0 "$(<orphan)"
	run -0 alone --duration 100ms -- sleep 600
	equal "$(sql 'SELECT group_concat(status) FROM runs')" failed,ok
	contains "$(sql "SELECT detail FROM events WHERE kind = 'failed'")" "timed out"
}

@test "SIGTERM reaches the command, interrupts the run, and ends the repeats" {
	reclaimscope run "${LIGHT[@]}" --repeat 5 -- sh -c 'touch started; sleep 600' 3>&- &
	eventually test -e started
	kill $!
	status=0
	wait $! || status=$?
	equal "$status" 143
	equal "$(sql 'SELECT status, (SELECT count(*) FROM results) FROM runs')" "interrupted|0"
}

@test "Ctrl-C also ends the shell loop around run" {
	cat >press.py <<-'PYTHON'
		import os, pty, sys, time
		pid, terminal = pty.fork()
		if not pid:
		    os.execvp("bash", ["bash", "-c", 'for i in 1 2; do "$@"; done', "bash", *sys.argv[1:]])
		while not os.path.exists("started"):
		    time.sleep(0.02)
		os.write(terminal, b"\x03")
		os.waitpid(pid, 0)
	PYTHON
	timeout 120 env --default-signal=INT python3 press.py reclaimscope run "${LIGHT[@]}" -- \
		sh -c '[ -e started ] || { : >started; exec sleep 600; }'
	equal "$(sql 'SELECT group_concat(status) FROM runs')" interrupted
}

@test "a run that is killed reads interrupted, alone and through the service, and is not resumed" {
	kill_a_run() {
		rm -f pid
		reclaimscope run "$@" -- sh -c 'reclaimscope mark a; echo $$ >pid; exec sleep 600' 3>&- &
		eventually test -s pid
		kill -KILL $! "$(<pid)"
		wait $! || true
	}
	kill_a_run "${LIGHT[@]}"
	eventually sql_gives "SELECT status FROM runs" interrupted
	start_recorder "${LIGHT[@]}"
	kill_a_run
	eventually sql_gives "SELECT group_concat(name || ':' || status) FROM runs" \
		sh:interrupted,idle:ok,sh:interrupted,idle:recording
	stop_recorder
}

@test "a mark that outlives its run reaches no other" {
	start_recorder "${LIGHT[@]}"
	cat >bench <<-'SCRIPT'
		if [ "$RECLAIMSCOPE_REPETITION" = 1 ]; then
			(until [ -e second ]; do sleep 0.02; done
			 "$1" mark late 2>refusal
			 env -u RECLAIMSCOPE_SOCKET "$1" mark late 2>>refusal
			 touch tried) &
			sleep 0.05
		else
			touch second
			until [ -e tried ]; do sleep 0.02; done
		fi
	SCRIPT
	reclaimscope run --repeat 2 --timeout 2m -- sh bench "$BUILD/reclaimscope"
	contains "$(<refusal)" "has ended"
	contains "$(<refusal)" "is recording now"
	equal "$(phase_list)" "sh:main sh:main"
	stop_recorder
}

@test "a process that the command leaves behind can go on writing" {
	alone -- sh -c '(until [ -e go ]; do sleep 0.02; done; echo later) & echo now' >output 3>&-
	touch go
	eventually grep -q later output
}

@test "a marker gets through while nobody reads our output" {
	alone -- sh -c 'head -c 1000000 /dev/zero & sleep 0.2; reclaimscope mark a && touch marked; wait' |
		{ eventually test -e marked && wc -c >count; }
	equal "$(<count)" 1000000
}

@test "through the service, run names the flags that have no effect, and is refused beside another" {
	start_recorder "${LIGHT[@]}" --interval 500ms
	run -0 reclaimscope run --interval 0.5 --profile-hz 99 -- \
		sh -c 'RECLAIMSCOPE_SOCKET=$1 reclaimscope run -- true; reclaimscope run -- true; :' \
		sh "$RECLAIMSCOPE_SOCKET"
	contains "$output" "--profile-hz has no effect"
	lacks "$output" "--interval"
	contains "$output" "is recording 'sh' through this recorder"
	contains "$output" "inside \`reclaimscope run\` already"
	run -1 reclaimscope run --require-probe profile -- true
	alone --db other.db --name apart -- true
	stop_recorder
	equal "$(phase_list)" sh:main
	equal "$(sqlite3 other.db 'SELECT name FROM runs')" apart
}

@test "when the service dies the command goes on, and run fails" {
	start_recorder "${LIGHT[@]}"
	run -1 reclaimscope run -- sh -c "kill -KILL $recorder; reclaimscope mark a || echo finished"
	contains "$output" finished
	contains "$output" "recorder"
	wait "$recorder" || recorder=
}

@test "a command that drops its privileges and its environment can still mark, and strangers cannot" {
	need_root
	folder=$(mktemp -d)
	chmod 755 "$folder"
	cp "$BUILD/reclaimscope" "$folder"
	nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups env -i "$folder/reclaimscope")
	SUDO_UID=1234 SUDO_GID=1234 alone --phase root -- sh -ec '"$@" mark theirs
		echo "$RECLAIMSCOPE_SOCKET" >socket; until [ -e tried ]; do sleep 0.02; done' \
		sh "${nobody[@]}" 3>&- &
	eventually test -s socket
	run "${nobody[@]}" mark stranger --socket "$(<socket)"
	touch tried
	wait $!
	rm -r "$folder"
	equal "$status" 1
	equal "$(phase_list)" sh:root,theirs
	equal "$(stat -c %u:%g test.db)" 1234:1234
	[ ! -e "$(dirname "$(<socket)")" ]
}

@test "result warns of a name or unit that sounds like a cost, unless a flag gives the direction" {
	run -0 alone -- reclaimscope result latency 4
	contains "$output" "'latency' sounds like a cost"
	run -0 alone --db other.db -- reclaimscope result build 4 --unit s
	contains "$output" "'build' sounds like a cost"
	run -0 alone -- sh -ec 'reclaimscope result latency 4 --lower-is-better
		reclaimscope result faults 5 --higher-is-better; reclaimscope result tps 6'
	lacks "$output" "sounds like"
	equal "$(sql "SELECT group_concat(higher_is_better) FROM (SELECT * FROM results
		WHERE name != 'elapsed' ORDER BY run_id, value)")" 1,0,1,1
}
