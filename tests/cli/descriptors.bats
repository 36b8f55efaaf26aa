#!/usr/bin/env bats
# Standard input, output and error that are closed, blocked or have lost their reader.
# shellcheck disable=SC2016 # the commands' own shells expand these

load helper
load recorder

# usage: without FDS COMMAND...      runs it with the standard descriptors in FDS closed
without() {
	local closing=
	for fd in $1; do closing+=" $fd>&-"; done
	shift
	timeout -s KILL 120 bash -c "exec \"\$@\" $closing" bash "$@" || [ $? -eq 1 ]
}

@test "no command writes its messages into the database when standard descriptors are closed" {
	printf 'side,tps\na,1\nb,2\n' >scores.csv
	reclaimscope import scores.csv --result tps
	cp test.db other.db
	for fds in 1 2 "0 1" "0 2" "1 2" "0 1 2"; do
		without "$fds" reclaimscope tag 1 "closed=$fds"
		without "$fds" reclaimscope import scores.csv --result tps
		without "$fds" reclaimscope prune --older-than 900d
		without "$fds" reclaimscope merge other.db
		without "$fds" reclaimscope export -o "copy $fds.db"
		reclaimscope check
		reclaimscope check "copy $fds.db"
		equal "$(sql "SELECT value FROM tags WHERE key = 'closed'")" "$fds"
	done
}

@test "output to a closed descriptor is an error" {
	run -1 bash -c 'reclaimscope --version >&-'
	contains "$output" "cannot write the output"
}

@test "with descriptors closed, run ends, and takes no output for a request" {
	for fds in 1 "0 1" "1 2" "0 1 2"; do
		without "$fds" reclaimscope run "${LIGHT[@]}" -- sh -c 'echo mark oops; echo mark oops >&2'
	done
	equal "$(phase_list)" "sh:main sh:main sh:main sh:main"
	equal "$(sql 'SELECT DISTINCT status FROM runs')" ok
}

@test "a command on a pseudo-terminal gets SIGPIPE when our reader has gone" {
	timeout -s KILL 120 reclaimscope run "${LIGHT[@]}" --timeout 1m --mark-on x=never -- \
		sh -c 'while :; do echo y; done 2>/dev/null' | head -n 1
	equal "$(sql "SELECT detail ->> 'reason' FROM events WHERE kind = 'failed'")" "killed by signal 13"
}

@test "a command that writes no more outlives our reader" {
	alone --mark-on x=never -- sh -c 'until [ -e gone ]; do sleep 0.02; done; echo last; sleep 0.3' |
		{ exec <&- && touch gone; }
	equal "$(sql 'SELECT status FROM runs')" ok
}

# usage: unread COMMAND...      fails unless it ends while nobody reads its output; that is kept
unread() {
	rm -f ended
	{ "$@" || true; touch ended; } 2>&1 | { eventually test -e ended && cat >output; }
}

@test "a signal or a timeout ends run while nobody reads its output, and none of that is lost" {
	unread alone -- sh -c 'head -c 200000 /dev/zero; yes & sleep 0.5; kill $PPID; wait'
	for _ in 1 2 3 4; do
		unread alone --timeout 300ms -- sh -c 'yes >&2 & yes'
	done
	# The command has ended by the time of the signal.
	{ eventually sql_gives "SELECT status FROM runs WHERE name = 'seq'" ok && kill "$(<pid)"; } 3>&- &
	unread alone --name seq -- sh -c 'echo $PPID >pid; exec seq 30000'
	wait $!
	equal "$(grep -cE '^[0-9]+$' output)" 30000
	equal "$(sql 'SELECT group_concat(DISTINCT status) FROM runs')" interrupted,failed,ok
}
