# shellcheck shell=bash
# For tests that start a recorder in the background.

# Starts `reclaimscope record` with these flags, sets $recorder to its id, and waits until it is up.
start_recorder() {
	reclaimscope record "$@" 2>>recorder.log 3>&- &
	recorder=$!
	eventually reclaimscope status >/dev/null 2>&1 || { cat recorder.log >&2; return 1; }
}

# Fails unless it stops cleanly.
stop_recorder() {
	kill "-${1:-TERM}" "$recorder"
	wait "$recorder" || { cat recorder.log >&2; return 1; }
	recorder=
}

kill_recorder() {
	kill -KILL "$recorder"
	wait "$recorder" 2>/dev/null || true
	recorder=
}

teardown() {
	[ -z "${recorder:-}" ] || kill_recorder
}

# vmstat alone, for tests that are not about probes: it starts sooner.
LIGHT=(--disable-probe '[!v]*')

# `run` with a recorder of its own.
alone() {
	reclaimscope run "${LIGHT[@]}" "$@"
}

# `run alone LIMIT-FLAG TIME ARGUMENT...` on a new database, for a command that makes the file `ready`
# once it may be ended. On a machine too busy for that, the time is doubled.
# usage: run_until_limit --timeout|--duration ARGUMENT...
run_until_limit() {
	local seconds
	for seconds in 1 2 4 8 16 32 64; do
		rm -f ready "$RECLAIMSCOPE_DB"
		run alone "$1" "${seconds}s" "${@:2}"
		[ ! -e ready ] || return 0
	done
	return 1
}

# usage: sql_gives QUERY EXPECTED      for `eventually`
sql_gives() {
	[ "$(sql "$1")" = "$2" ]
}

# The phases of the runs that are not idle, as "run:phase,phase run:phase".
phase_list() {
	sql "SELECT group_concat(list, ' ') FROM (SELECT name || ':' || group_concat(phase) AS list
	     FROM (SELECT * FROM phases JOIN runs USING (run_id) WHERE name != 'idle'
	           ORDER BY run_id, phase_seq) GROUP BY run_id)"
}

status_of() {
	reclaimscope status --format json | jq -r ".[0].$1"
}

# usage: status_is KEY EXPECTED      for `eventually`
status_is() {
	[ "$(status_of "$1")" = "$2" ]
}

# Runs its SQL in a sqlite3 that stays open until release_database.
hold_database() {
	rm -f held release
	(echo "$1" && echo '.system touch held' && until [ -e release ]; do sleep 0.05; done) 3>&- |
		sql >/dev/null 3>&- &
	holder=$!
	eventually test -e held
}

release_database() {
	touch release
	wait "$holder"
}

# Sends its input to the control socket, and prints the answers.
talk() {
	socat -t 120 - "UNIX-CONNECT:$RECLAIMSCOPE_SOCKET"
}
