#!/usr/bin/env bats
# The oldest SQLite that the build accepts: 3.34, as on RHEL 9. It comes from Debian 11.

load helper

setup_file() {
	export OLD=$BATS_FILE_TMPDIR
	fetch_debian11 "$OLD/debian11"
	mkdir "$OLD/lib" "$OLD/build"
	cp "$OLD"/debian11/usr/lib/*/libsqlite3.so.0 "$OLD/lib/"
	ln -s libsqlite3.so.0 "$OLD/lib/libsqlite3.so"
	ln -s "$PLAIN_BUILD/tests" "$OLD/build/"
	make_here all PROGRAM="$OLD/build/reclaimscope" LDFLAGS="-L$OLD/lib -Wl,-rpath,$OLD/lib"
}

old_sqlite3() {
	chroot "$OLD/debian11" sqlite3 "$@"
}

@test "SQLite 3.34 has every function that the program calls" {
	contains "$(old_sqlite3 --version)" 3.34.
	run -0 ldd -r "$OLD/build/reclaimscope"
	contains "$output" "$OLD/lib/libsqlite3.so.0"
	lacks "$output" 'undefined symbol'
}

@test "with SQLite 3.34 the program passes the tests of every command that uses a database" {
	mapfile -t suites < <(printf '%s\n' "$TOP"/tests/cli/*.bats |
		grep -vE '/(build|install|manual|notify|postgres|report_page|studies|usage)\.bats$')
	# Without the variables of this bats, which would mislead the inner one.
	env -i PATH="${PATH//$BATS_LIBEXEC:/}" HOME="$HOME" PLAIN_BUILD="$PLAIN_BUILD" \
		SHARED_DATA="$SHARED_DATA" "$TOP/tests/run" "$OLD/build" "${suites[@]}" >log 3>&- ||
		{ grep -av '^ok ' log; false; }
	echo "# with SQLite 3.34: $(tail -n 1 log)" >&3
}

@test "the shell of SQLite 3.34 reads every view as this machine's does" {
	generate --runs 2 --samples 20 --cgroups 2 --oom 10 test.db
	reclaimscope run --profile-hz 499 -- faults anon 20000
	sql "VACUUM INTO '$OLD/debian11/test.db'"
	views=$(sql "SELECT name FROM sqlite_master WHERE type = 'view'")
	contains "$views" stacks
	for view in $views; do
		query="SELECT '$view', count(*) FROM (SELECT DISTINCT * FROM $view)"
		equal "$(old_sqlite3 /test.db "$query")" "$(sql "$query")"
	done
}
