#!/usr/bin/env bats
# The file while others have their hands on it: made twice at once, read, deleted or replaced.
# shellcheck disable=SC2016 # the commands' own shells expand these
# shellcheck disable=SC2030,SC2031 # each test sets its own recorder, and teardown runs in its shell

load helper
load recorder

teardown() {
	touch go
	[ -z "${recorder:-}" ] || kill_recorder
}

rescued_phases() {
	reclaimscope check "$1" >/dev/null && RECLAIMSCOPE_DB=$1 phase_list
}

@test "run fails when its database is deleted, and saves the runs as a new file" {
	alone --name earlier -- true
	run -1 alone -- sh -c 'rm test.db*; reclaimscope mark after || echo refused'
	contains "$output" refused
	lacks "$output" " ok after"
	contains "$output" "test.db was deleted or replaced while it was being written; its runs are saved in $PWD/test.db.rescued-"
	equal "$(rescued_phases test.db.rescued-*)" "earlier:main sh:main,after"
	equal "$(sqlite3 test.db.rescued-* 'SELECT DISTINCT status FROM runs')" ok
}

@test "a database that takes the name of one being recorded into stays as it is" {
	generate other.db --samples 20
	cp other.db copy
	run -1 alone --phase main -- sh -c 'reclaimscope mark one; mv other.db test.db'
	equal "$(echo test.db-*)" "test.db-*"
	cmp test.db copy
	equal "$(rescued_phases test.db.rescued-*)" sh:main,one
}

@test "a database that is copied over one being recorded into stays as it is" {
	generate other.db --samples 20
	run -1 alone --phase main -- sh -c 'reclaimscope mark one; cp other.db test.db; reclaimscope mark two'
	contains "$output" "was overwritten while it was being written, and its runs could not be saved"
	equal "$(echo test.db*)" test.db
	cmp test.db other.db
}

@test "a database that is moved stays whole, also beside a reader, and so does one whose folder is" {
	generate test.db --samples 100
	run -0 alone --phase main -- sh -ec 'reclaimscope mark one
		{ echo "BEGIN; SELECT count(*) FROM runs;"; echo ".system touch held"
		  until [ -e go ]; do sleep 0.02; done; } | sqlite3 test.db >/dev/null &
		until [ -e held ]; do sleep 0.02; done
		for _ in 1 2 3; do reclaimscope mark more; done
		sleep 0.7; mv test.db moved.db; reclaimscope mark two; touch go; wait'
	contains "$output" "was moved to $PWD/moved.db"
	contains "$(rescued_phases moved.db)" sh:main,one,more,more,more,two
	equal "$(echo test.db*)" "test.db*"
	mkdir folder
	alone --db folder/x.db --phase main -- sh -ec 'reclaimscope mark one; mv folder renamed; reclaimscope mark two'
	equal "$(rescued_phases renamed/x.db)" sh:main,one,two
}

@test "a command that writes to a moved database waits for the recorder's log" {
	generate test.db --samples 100
	alone --phase main -- sh -ec 'reclaimscope mark one; mv test.db moved.db
		reclaimscope tag --db moved.db 1 seen=yes; reclaimscope mark two'
	contains "$(rescued_phases moved.db)" sh:main,one,two
	equal "$(sqlite3 moved.db "SELECT value FROM tags WHERE key = 'seen'")" yes
}

@test "it waits too beside another program's reader of the moved database" {
	generate test.db --samples 100
	alone --phase main -- sh -ec 'reclaimscope mark one; mv test.db moved.db
		{ echo "SELECT count(*) FROM runs;"; echo ".system touch held"
		  until [ -e go ]; do sleep 0.02; done; } | sqlite3 -readonly moved.db >/dev/null &
		until [ -e held ]; do sleep 0.02; done
		reclaimscope tag --db moved.db 1 seen=yes; reclaimscope mark two; touch go; wait'
	contains "$(rescued_phases moved.db)" sh:main,one,two
	equal "$(sqlite3 moved.db "SELECT value FROM tags WHERE key = 'seen'")" yes
}

@test "a command that reads a moved database sees the open run" {
	alone --name open -- sh -ec 'reclaimscope mark one; mv test.db moved.db
		reclaimscope runs --db moved.db --format csv >listed'
	contains "$(<listed)" ,open,
}

@test "under a name that the recorder's log never comes to, a writer fails and a reader warns" {
	start_recorder "${LIGHT[@]}" --name job
	ln test.db linked.db
	reclaimscope runs --db linked.db 2>warning 3>&- &
	run -1 reclaimscope tag --db linked.db 1 seen=yes
	contains "$output" "is being recorded into under another name"
	wait $!
	contains "$(<warning)" "the latest data may be missing"
	stop_recorder
	equal "$(sql 'SELECT count(*) FROM tags')" 0
}

@test "beside a recorder of the first release, a log that a reader has left lets no writer in" {
	need_program python3
	generate test.db
	# It holds the recorder's lock and a log, and does not say which.
	python3 - 3>&- <<-'EOF' &
		import fcntl, sqlite3, struct, time
		file = open("test.db", "r+b")
		fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 1 << 50, 1, 0))
		db = sqlite3.connect("test.db")
		db.executescript("PRAGMA journal_mode = WAL; UPDATE run SET name = 'renamed'")
		open("ready", "w").close()
		time.sleep(600)
	EOF
	recorder=$!
	eventually test -e ready
	reclaimscope tag 1 here=yes
	mv test.db moved.db
	sqlite3 -readonly moved.db 'SELECT count(*) FROM runs'
	test -e moved.db-shm
	run -1 reclaimscope tag --db moved.db 1 there=yes
	contains "$output" "is being recorded into under another name"
}

@test "a database that loses its log is rescued" {
	run -1 alone --phase main -- sh -c 'reclaimscope mark two; rm test.db-wal'
	contains "$output" "lost its -wal"
	equal "$(rescued_phases test.db.rescued-*)" sh:main,two
}

@test "a recorder without its database refuses markers, sees the run through, and stops" {
	start_recorder "${LIGHT[@]}"
	reclaimscope begin job
	rm test.db*
	run -1 reclaimscope mark measure
	contains "$output" "was deleted"
	contains "$(reclaimscope status)" FAILING
	run -1 reclaimscope end
	eventually test ! -e "$RECLAIMSCOPE_SOCKET"
	status=0
	wait "$recorder" || status=$?
	recorder=
	equal "$status" 1
	equal "$(rescued_phases test.db.rescued-*)" job:main,measure
}

@test "imports that make one file at the same time all succeed" {
	for number in {1..8}; do
		printf 'side,tps\n%s,1\n' "$number" >"$number.csv"
	done
	for _ in {1..10}; do
		rm -f test.db
		printf '%s\n' ?.csv | xargs -P 8 -n 1 "$PLAIN_BUILD/reclaimscope" import --result tps
		equal "$(sql 'SELECT count(*) FROM runs')" 8
	done
	equal "$(sql 'PRAGMA auto_vacuum')" 2
}

@test "an import that is killed at any write leaves a new file usable" {
	need_program strace
	printf 'side,tps\na,1\n' >scores.csv
	for call in fdatasync:when={1..5} pwrite64:when={1,2,3,5,9,20} unlink:when=1; do
		rm -f test.db*
		strace -f -o /dev/null -e "inject=$call:signal=KILL" \
			"$PLAIN_BUILD/reclaimscope" import scores.csv --result tps || true
		reclaimscope import scores.csv --result tps
		equal "$(sql 'SELECT count(*) FROM runs')" 1
	done
	# What the first release left.
	rm test.db
	sql 'PRAGMA auto_vacuum = INCREMENTAL'
	reclaimscope import scores.csv --result tps
}

@test "a reader whose output nobody takes blocks no writer, and still reads one snapshot" {
	generate test.db --samples 600
	reclaimscope export >expected
	mkdir scratch
	TMPDIR=scratch reclaimscope export 3>&- |
		{ dd bs=1 count=1 status=none && touch reading && eventually test -e go && cat; } >actual 3>&- &
	eventually test -e reading
	alone --name beside -- true
	reclaimscope prune 1
	equal "$(ls scratch)" ""
	touch go
	wait $!
	cmp expected actual
	equal "$(echo test.db*)" test.db
	reclaimscope check
}

@test "another program that locks the file is named" {
	generate test.db --samples 20
	{ echo 'BEGIN; SELECT count(*) FROM runs;' && echo '.system touch held' && eventually test -e go; } 3>&- |
		sql >/dev/null 3>&- &
	eventually test -e held
	run -1 reclaimscope tag 1 a=b
	contains "$output" "locked by another program (sqlite3, process "
}

@test "recording onto a network file system gets a warning" {
	cat >nfs.c <<-'C'
		#include <linux/magic.h>
		#include <sys/vfs.h>
		int fstatfs(int fd, struct statfs *system)
		{
			*system = (struct statfs){ .f_type = NFS_SUPER_MAGIC };
			return 0;
		}
	C
	cc -shared -fPIC -o nfs.so nfs.c
	run -0 env LD_PRELOAD="$PWD/nfs.so" "$PLAIN_BUILD/reclaimscope" run "${LIGHT[@]}" -- true
	contains "$output" "test.db is on a network file system (NFS)"
	run -0 alone -- true
	lacks "$output" network
}
