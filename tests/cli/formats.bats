#!/usr/bin/env bats
# A database from any release opens whole. tests/fixtures has one for each format. Readers leave
# an older file as it is, and writers migrate it.
load helper
load make
load nobody

RELEASE=1d162d5
RECORDINGS=$TOP/tests/contract/recordings

teardown() {
	[ -z "${background:-}" ] || kill "$background" 2>/dev/null || true
	[ -z "${public:-}" ] || rm -rf "$public"
}

# Format 1, with a run that its recorder left open.
old_file() {
	gzip -dc "$TOP/tests/fixtures/format-1.db.gz" >"${1:-test.db}"
	sqlite3 "${1:-test.db}" "UPDATE run SET status = 'recording' WHERE id = 3"
}

format() {
	sql 'PRAGMA user_version'
}

# usage: rows DB VIEW...      Real numbers with all of their digits.
rows() {
	local view
	for view in "${@:2}"; do
		sqlite3 -readonly -quote "$1" "SELECT '$view', * FROM $view"
	done | LC_ALL=C sort
}

public_views() {
	sqlite3 -readonly "$1" "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB 'private_*'"
}

# Sets RELEASED to the program of the first release, which is built once from the history.
need_released() {
	RELEASED=${RELEASED:-$PLAIN_BUILD/reclaimscope-$RELEASE}
	[ ! -x "$RELEASED" ] || return 0
	git_here cat-file -e "$RELEASE^{commit}" ||
		skip "needs the git history of the first release, or its program in RELEASED"
	mkdir released
	git_here archive "$RELEASE" | tar -x -C released
	make_in released -j"$(nproc)" CFLAGS=-O0 BPFTOOL="$("$TOP/scripts/find-bpftool")"
	cp released/build/reclaimscope "$RELEASED"
}

schema() {
	sqlite3 "$1" 'SELECT sql FROM sqlite_master ORDER BY name'
}

@test "each format's fixture opens with all of its rows, and can be recorded into" {
	for fixture in "$TOP"/tests/fixtures/format-*.db.gz; do
		gzip -dc "$fixture" >test.db
		reclaimscope check
		"$TOP/tests/fixtures/describe" test.db | diff - "${fixture%.db.gz}.txt"
		for view in samples histograms totals vmstat; do
			reclaimscope export --view $view >out.csv
			python3 "$BATS_TEST_DIRNAME/same_rows.py" test.db "SELECT * FROM $view" <out.csv
		done
		contains "$(reclaimscope show fixture)" "12.5"
		reclaimscope record --name later --duration 50ms --disable-probe '*' --profile-hz 0
		reclaimscope check
	done
}

@test "the manual's lines of R read every value as sqlite3 does, fractions included" {
	Rscript -e 'library(RSQLite)' || skip "needs R with RSQLite"
	gzip -dc "$TOP/tests/fixtures/format-1.db.gz" >reclaimscope.db
	awk '/^```r/ { on = 1; next } /^```/ { on = 0 } on' "$TOP/docs/sql.md" >read.R
	echo 'writeLines(sprintf("%.3f", na.omit(samples[["value"]])))' >>read.R
	Rscript read.R | sort >got
	sqlite3 reclaimscope.db \
		"SELECT printf('%.3f', value) FROM samples WHERE value IS NOT NULL" | sort | diff - got
	contains "$(<got)" 1103.438
}

@test "the tables and views are those of the current format's fixture" {
	generate new.db --samples 4
	gzip -dc "$TOP/tests/fixtures/format-$(sqlite3 new.db 'PRAGMA user_version').db.gz" >old.db
	diff <(schema old.db) <(schema new.db)
}

@test "the recordings give the same rows in every view before and after migration" {
	for recording in "$RECORDINGS"/*.db.gz; do
		gzip -dc "$recording" | tee old.db >test.db
		reclaimscope prune
		equal "$(format)" 2
		mapfile -t views < <(public_views old.db)
		equal "${#views[@]}" 14
		cmp <(rows old.db "${views[@]}") <(rows test.db "${views[@]}")
		for view in "${views[@]}"; do
			cmp <(reclaimscope export --db old.db --view "$view") <(reclaimscope export --view "$view")
		done
		run -0 reclaimscope check
		lacks "$output" "without checksums"
	done
}

@test "no reader changes a format 1 file, and each sees a dead recorder's run as interrupted" {
	old_file
	cp test.db before
	contains "$(reclaimscope runs 3)" interrupted
	contains "$(reclaimscope export 3 --view runs)" interrupted
	contains "$(reclaimscope check 2>&1)" "has format 1, without checksums"
	reclaimscope show 1
	reclaimscope compare 1 3
	reclaimscope profile-diff 1@first 1@second
	reclaimscope report 1 -o report.html
	reclaimscope export -o copy.db
	reclaimscope top --count 1
	reclaimscope prune 1 --dry-run
	cmp before test.db
	equal "$(echo test.db*)" test.db
}

@test "a format 1 file is read by a user who can write nothing" {
	old_file
	publish test.db
	contains "$(as_nobody runs 3)" interrupted
	cmp <(as_nobody export --view totals) <(reclaimscope export --view totals)
	cmp <(as_nobody export --format folded) <(reclaimscope export --format folded)
	run -1 as_nobody tag 1 a=b
	contains "$output" "no permission to write"
}

@test "merge takes both formats, into either, and leaves its sources alone" {
	old_file one.db
	generate two.db --every-kind --samples 8 --leave-open
	gzip -dc "$RECORDINGS/long.db.gz" >test.db
	sha256sum one.db two.db >sums
	reclaimscope merge one.db two.db
	sha256sum --check sums
	equal "$(format) $(reclaimscope check 2>&1)" "2 $PWD/test.db: ok, 5 runs"
	for view in samples totals stacks; do
		cmp <(reclaimscope export fixture --view $view | cut -d , -f 2-) \
			<(reclaimscope export --db one.db fixture --view $view | cut -d , -f 2-)
	done
	equal "$(sql 'SELECT run_id, cause, ns FROM waits')" "5|sync|35000000"
}

@test "a file is not migrated under a recorder, and is as soon as that has gone" {
	old_file
	cp test.db before
	python3 -c 'import fcntl, signal
file = open("test.db", "r+")
fcntl.lockf(file, fcntl.LOCK_EX, 1, 1 << 50)
open("locked", "w").close()
signal.pause()' 3>&- &
	background=$!
	eventually test -e locked
	run -1 reclaimscope tag 1 a=b
	contains "$output" "test.db has format 1, and an older reclaimscope is recording into it"
	contains "$(reclaimscope runs 3)" recording
	cmp before test.db
	kill "$background"
	reclaimscope tag 1 a=b
	equal "$(format)" 2
}

@test "writers that find a format 1 file at the same moment all succeed" {
	old_file
	for i in {1..8}; do
		reclaimscope tag 1 "key$i=1" &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do wait "$writer"; done
	equal "$(sql "SELECT count(*) FROM tags WHERE key GLOB 'key*'")" 8
	reclaimscope check
}

# usage: killed_at SYSTEM-CALL N       Fails if the migration makes fewer calls than that.
killed_at() {
	! strace -o /dev/null -e "inject=$1:signal=KILL:when=$2" "$PLAIN_BUILD/reclaimscope" prune 2>/dev/null
}

@test "a migration that is killed, at any of many points, leaves one format or the other, whole" {
	need_program strace
	old_file whole.db
	sqlite3 whole.db "UPDATE run SET status = 'interrupted' WHERE id = 3"
	contents() { "$PLAIN_BUILD/reclaimscope" export --view totals "$@"; }
	contents --db whole.db >expected
	for journal in delete wal; do
		sqlite3 whole.db "PRAGMA journal_mode = $journal"
		for call in pwrite64 write fdatasync fsync ftruncate unlink; do
			# Most writes are pages of one commit, and alike.
			step=$([[ $call == *write* ]] && echo 4 || echo 1)
			for ((n = 1; ; n += step)); do
				rm -f test.db*
				cp whole.db test.db
				killed_at $call $n || break
				contents | cmp - expected
				"$PLAIN_BUILD/reclaimscope" check &>/dev/null
				format >>"formats-$journal"
				"$PLAIN_BUILD/reclaimscope" prune 2>/dev/null
				equal "$("$PLAIN_BUILD/reclaimscope" check 2>&1)" "$PWD/test.db: ok, 3 runs"
			done
		done
		between "$(wc -l <"formats-$journal")" 15 1000
	done
	equal "$(sort -u formats-* | xargs)" "1 2"
}

@test "a user who cannot undo a killed migration is told so, and reads no half of it" {
	need_program strace
	old_file
	killed_at unlink 1
	publish test.db test.db-journal
	run -1 as_nobody runs
	contains "$output" "a program was killed while it changed"
}

@test "a migration keeps a user's views, and one that fails changes nothing" {
	old_file
	sql 'CREATE VIEW mine AS SELECT count(*) FROM samples; CREATE TABLE old_profile_chunk (x)'
	cp test.db before
	run -1 reclaimscope tag 1 a=b
	contains "$output" old_profile_chunk
	cmp before test.db
	sql 'DROP TABLE old_profile_chunk'
	reclaimscope tag 1 a=b
	equal "$(format) $(sql 'SELECT * FROM mine')" "2 7410"
}

@test "the first release refuses a format 2 file by name, and leaves it untouched" {
	need_released
	generate test.db --samples 8 --leave-open
	old_file old.db
	printf 'main;work 3\n' >profile.folded
	before=$(sha256sum test.db)
	for command in runs check "show 1" export "tag 1 a=b" "prune 1" "import profile.folded" \
		"merge old.db" "merge --db old.db test.db" "record --duration 10ms"; do
		# shellcheck disable=SC2086 # a command with its arguments
		run -1 "$RELEASED" $command
		contains "$output" "test.db has format 2, newer than the 1"
	done
	equal "$(sha256sum test.db*)" "$before"
}

@test "a recorder of the first release is read from, and keeps its format" {
	need_released
	"$RELEASED" record --name old --interval 50ms --disable-probe '*' --profile-hz 0 3>&- &
	background=$!
	eventually reclaimscope mark second
	reclaimscope result tps 1234.5
	contains "$(reclaimscope runs old)" recording
	contains "$(reclaimscope show old)" 1234
	contains "$(reclaimscope merge --db copy.db test.db 2>&1)" "1 added"
	run -1 reclaimscope tag old a=b
	contains "$output" "older reclaimscope"
	reclaimscope mark third
	kill "$background"
	wait "$background"
	equal "$(format)" 1
	"$RELEASED" check
}

@test "--redact hides the host also where a dead recorder's run is only shown as interrupted" {
	old_file
	sql "UPDATE run SET host = 'plantedhost', kernel = '6.12-plantedhost'"
	run -0 reclaimscope export --view runs --redact
	contains "$output" interrupted
	lacks "$output" plantedhost
}
