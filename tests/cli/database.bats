#!/usr/bin/env bats
# The file itself: who may read it, what is refused, and merge, prune and check.
load helper
load nobody

teardown() {
	[ -z "${public:-}" ] || rm -rf "$public"
}

# Everything that a database says, by uuid, since run ids are local to a file.
contents() {
	for view in samples totals vmstat histograms events results phases tags environment probes \
		stacks functions runs; do
		sqlite3 "$1" "SELECT r.uuid, '$view', v.* FROM $view v JOIN runs r USING (run_id)"
	done | cut -d '|' -f 1,2,4- | sort
}

# usage: refused FILE MESSAGE-PART
refused() {
	local before
	before=$(sha256sum "$1")
	for command in runs check prune "record --duration 10ms" "merge good.db"; do
		# shellcheck disable=SC2086 # a command with its arguments
		run -1 reclaimscope $command --db "$1"
		contains "$output" "$1"
		contains "$output" "$2"
	done
	equal "$(sha256sum "$1"*)" "$before"
}

@test "a foreign, truncated or newer file is refused by name, untouched" {
	generate good.db --samples 20
	echo 'not a database' >text.db
	refused text.db "not a reclaimscope database"
	sqlite3 foreign.db 'CREATE TABLE t (x)'
	refused foreign.db "another program's SQLite file"
	head -c 40960 good.db >pages.db
	refused pages.db damaged
	head -c -100 good.db >bytes.db
	refused bytes.db damaged
	cp good.db newer.db
	sqlite3 newer.db 'PRAGMA user_version = 99'
	refused newer.db "format 99"
}

@test "a file with a damaged page is not recorded into, and check reports it" {
	generate test.db --samples 20
	page=$(sql "SELECT rootpage FROM sqlite_master WHERE name = 'tick'")
	dd if=/dev/zero of=test.db bs="$(sql 'PRAGMA page_size')" seek=$((page - 1)) count=1 conv=notrunc status=none
	before=$(sha256sum test.db)
	run -1 reclaimscope record --duration 10ms
	contains "$output" damaged
	run -1 reclaimscope check
	equal "$(sha256sum test.db*)" "$before"
}

@test "check finds what SQLite's own check cannot" {
	generate good.db --samples 20 --leave-open
	run -0 reclaimscope check good.db
	equal "$output" "good.db: ok, 1 run"
	while IFS='|' read -r harm problem; do
		cp good.db test.db
		sql "$harm"
		run -1 reclaimscope check
		contains "$output" "$problem"
	done <<-'EOF'
		UPDATE total SET excess = excess + 1 WHERE slot = 1|the total of vmstat.pgfault
		UPDATE chunk SET data = x'00' WHERE bits > 8|a block of samples is malformed
		UPDATE tail SET changes = 'junk'|a sample is malformed
		DELETE FROM tick WHERE n = 3|samples are missing
		DELETE FROM series WHERE id = 1|samples belong to no series
		UPDATE alphabet SET bytes = zeroblob(256)|the table alphabet is wrong
	EOF
}

@test "a reader that can write nothing sees a dead recorder's run as interrupted" {
	generate test.db --samples 8 --leave-open
	publish test.db
	equal "$(as_nobody runs --format json | jq -c '.[] | [.status, .ended - .started]')" \
		'["interrupted",8]'
	cmp test.db "$public/test.db"
}

@test "such a reader opens a WAL file that was copied without its index" {
	generate test.db --samples 8
	sql 'PRAGMA journal_mode = WAL'
	publish test.db
	contains "$(as_nobody runs)" generated
	sqlite3 test.db "INSERT INTO tag VALUES (1, 'only', 'in-the-wal')" ".shell cp test.db-wal $public"
	chmod a+r "$public"/*
	contains "$(as_nobody runs)" only=in-the-wal

	# Through a link too: the log lies beside the file that the link leads to.
	mv "$public/test.db" "$public/real.db"
	mv "$public/test.db-wal" "$public/real.db-wal"
	ln -s real.db "$public/test.db"
	contains "$(as_nobody runs)" only=in-the-wal
}

@test "a database is not world-readable, and under sudo it is the caller's" {
	need_root
	umask 000
	SUDO_UID=4242 SUDO_GID=4343 generate test.db --samples 4
	equal "$(stat -c '%a %u %g' test.db*)" "640 4242 4343"
}

@test "merge joins hosts whole, and twice changes nothing" {
	generate one.db --runs 2 --samples 8 --host one --oom 3
	generate two.db --runs 2 --samples 6 --host two --cgroups 2 --seed 2
	printf 'main;work 3\nmain;idle 1\n' >profile.folded
	reclaimscope import --db two.db profile.folded
	reclaimscope merge one.db two.db
	diff <(contents test.db) <(cat <(contents one.db) <(contents two.db) | sort)
	before=$(sha256sum test.db)
	run -0 reclaimscope merge two.db one.db
	contains "$output" "one.db: 0 added, 0 extended, 2 already there"
	equal "$(sha256sum test.db)" "$before"
	reclaimscope check
	run -0 reclaimscope compare --by host --format json --baseline one --exclude 5
}

@test "merge replaces an interrupted start with the whole run" {
	generate start.db --samples 4 --leave-open
	generate whole.db --samples 12
	sqlite3 start.db "UPDATE run SET uuid = '$(sqlite3 whole.db 'SELECT uuid FROM runs')'"
	reclaimscope merge start.db
	contains "$(reclaimscope merge whole.db)" "1 extended"
	contains "$(reclaimscope merge start.db)" "1 already there"
	diff <(contents test.db) <(contents whole.db)
	equal "$(sql 'SELECT run_id FROM runs')" 1
}

@test "merge stores nothing if one of its files is bad" {
	generate one.db --samples 4
	run -1 reclaimscope merge one.db missing.db
	[ ! -e test.db ]
	run -2 reclaimscope merge --db one.db ./one.db
}

@test "export cuts runs out into one file" {
	generate test.db --runs 3 --samples 8
	reclaimscope export variant=b -o one.db
	equal "$(echo one.db*) $(sqlite3 one.db 'PRAGMA journal_mode')" "one.db delete"
	diff <(contents one.db) <(contents test.db | grep "$(sql 'SELECT uuid FROM runs WHERE run_id = 2')")
}

@test "prune by itself deletes only idle runs that are a week old" {
	generate test.db --runs 2 --samples 4 --name idle
	generate test.db --samples 4
	sql "UPDATE run SET started = unixepoch() - 86400 * iif(id = 2, 6, 8)"
	reclaimscope prune
	equal "$(sql 'SELECT group_concat(run_id) FROM runs')" 2,3
	reclaimscope prune --older-than 7d
	equal "$(sql 'SELECT group_concat(run_id) FROM runs')" 2
}

@test "prune gives the room back, keeps the other runs whole, and reuses no id" {
	generate test.db --samples 8
	contents test.db >before
	bytes=$(stat -c %s test.db)
	generate test.db --samples 300 --cgroups 10 --name big
	sum=$(sha256sum test.db)
	contains "$(reclaimscope prune big --dry-run 2>&1)" "would delete 1 run"
	equal "$(sha256sum test.db)" "$sum"
	run -2 reclaimscope prune big@measure
	run -2 reclaimscope prune ''
	reclaimscope prune big
	contents test.db | diff - before
	between "$(stat -c %s test.db)" 1 $((bytes * 12 / 10))
	reclaimscope check
	generate test.db --samples 4
	equal "$(sql 'SELECT max(run_id) FROM runs')" 3
}
