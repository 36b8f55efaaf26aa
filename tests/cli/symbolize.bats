#!/usr/bin/env bats
# Stripped programs: their rows, and naming them afterwards. Run 1 is of the program with its
# symbols, and run 2 of the same build without.
load helper
load profile

CASES="plain callback signal thread alloca overload stub"

record() {
	# shellcheck disable=SC2086 # one word for each case
	reclaimscope run --disable-probe '[!p]*' --profile-hz 397 -- "$1" 150 ${2:-$CASES}
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/recorded.db RECLAIMSCOPE_SOCKET=$PWD/control
	unset DEBUGINFOD_URLS
	mkdir full stripped rebuilt debug
	build_nested full/nested -g
	build_nested rebuilt/nested -O1
	objcopy --only-keep-debug full/nested debug/any.name
	strip -o stripped/nested full/nested
	record full/nested
	record stripped/nested
	# Its own path must not give the names away.
	mv full moved
}

setup() {
	FILES=$BATS_FILE_TMPDIR
	cd "$BATS_TEST_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/test.db
	cp "$FILES/recorded.db" test.db
	need_probe profile
}

# The program's own functions that have a fair part of one case's time. Its stubs have no name.
own_functions() {
	sql "SELECT function FROM functions WHERE run_id = $1 AND object = 'nested'
		AND function != '[unknown]' GROUP BY 1 HAVING sum(total) > 20 ORDER BY 1"
}

# The stacks that are more than chance.
main_stacks() {
	sql "SELECT stack FROM stacks WHERE run_id = $1 AND comm = 'nested' AND stack NOT GLOB '*in_stub*'
		GROUP BY 1 HAVING sum(samples) > 20 ORDER BY 1"
}

is_named() {
	equal "$(own_functions "${1:-2}" | xargs)" "_start callback compare handler in_alloca in_callback \
in_overload in_plain in_signal in_stub in_thread interrupted main middle overload plain thread_main \
with_alloca with_signal"
	reclaimscope check
}

@test "each stripped function is one row, by its build id and its start as nm gives it" {
	id=$(readelf -n "$FILES/stripped/nested" | sed -n 's/.*Build ID: //p')
	for function in in_plain middle main handler; do
		start=$(nm "$FILES/moved/nested" | sed -n "s/^0*\(.*\) . $function$/\1/p")
		contains "$(own_functions 2)" "[unknown ${id:0:8}+0x$start]"
	done
	run -0 reclaimscope profile-diff 2 2 --comm nested
	contains "$(tr -s ' \n' ' ' <<<"$output")" "most in nested: install its debug package, and run"
}

@test "a stripped recording, symbolized, has the table of one made with symbols" {
	before=$(sql "SELECT sum(self), max(total) FROM functions WHERE run_id = 2 AND object = 'nested'")
	run -0 --separate-stderr reclaimscope symbolize --symbols "$FILES/debug" --format csv
	contains "$output" "object,build_id,named,unnamed,source"
	contains "$output" "$FILES/debug/any.name"
	is_named
	equal "$(sql "SELECT sum(self), max(total) FROM functions WHERE run_id = 2 AND object = 'nested'")" \
		"$before"
	is_named 1
	equal "$(main_stacks 2)" "$(main_stacks 1)"
	equal "$(sql "SELECT count(*) FROM functions WHERE object = 'nested' AND function GLOB '?unknown *'")" 0
	diff_json 1 2 --comm nested --user --sort total --shares
	equal "$(changes) $(cell middle verdict)" " unclear"
}

@test "two functions that turn out to have one name count once in a total" {
	reclaimscope symbolize --symbols "$FILES/moved/nested"
	equal "$(sql "SELECT sum(total) FROM functions WHERE run_id = 2 AND function = 'overload'")" \
		"$(sql "SELECT sum(samples) FROM stacks WHERE run_id = 2 AND stack GLOB '*;overload*'")"
}

@test "another build gives no names, and a second try still can" {
	unnamed=$(own_functions 2)
	run -0 reclaimscope symbolize --symbols "$FILES/rebuilt"
	contains "$output" "no symbols were found for"
	equal "$(own_functions 2)" "$unnamed"
	reclaimscope symbolize 1 --symbols "$FILES/debug"
	equal "$(own_functions 2)" "$unnamed"
	reclaimscope symbolize 2 --symbols "$FILES/rebuilt" --symbols "$FILES/stripped" --symbols "$FILES/debug"
	is_named
}

@test "a debug file that has turned up beside the program is found without a flag" {
	cp "$FILES/debug/any.name" nested.debug
	objcopy --add-gnu-debuglink=nested.debug "$FILES/stripped/nested" nested
	mv nested.debug later
	record ./nested
	mv later nested.debug
	reclaimscope symbolize 3
	is_named 3
}

@test "rows by address get verdicts against the same build, and none against another or its names" {
	strip -o nested "$FILES/rebuilt/nested"
	record ./nested
	record "$FILES/stripped/nested" "plain"
	for other in 1 3; do
		diff_json $other 2 --comm nested --user --shares
		equal "$(changes)" ""
	done
	diff_json 2 4 --comm nested --user --shares
	[[ $(changes) =~ ^\[unknown\ [0-9a-f]{8}\+0x[0-9a-f]+\]=more ]]
}

@test "a run that is still being recorded is left alone" {
	# shellcheck disable=SC2016 # the inner shell expands it
	run -0 reclaimscope run --disable-probe '[!p]*' --profile-hz 397 -- sh -ec '"$1/stripped/nested" 150 plain
		reclaimscope mark second; reclaimscope symbolize --symbols "$1/debug"' - "$FILES"
	contains "$output" "run 3 is still being recorded"
	lacks "$(own_functions 3)" in_plain
	is_named
}

@test "the names in .gnu_debugdata are read while recording, and a damaged one is passed over" {
	objcopy --strip-debug "$FILES/debug/any.name" mini
	xz mini
	head -c 500 mini.xz >torn.xz
	head -c 70M /dev/zero | xz -0 >huge.xz
	for section in mini torn huge; do
		objcopy --add-section .gnu_debugdata=$section.xz "$FILES/stripped/nested" $section
		record ./$section plain
	done
	COMM=mini stacks_are in_plain '_start;*;main;plain;middle;in_plain*'
	[[ "$(busiest torn) $(busiest huge)" = "[unknown "*"] [unknown "*"]" ]]
}

# In a network namespace of its own, the server has only loopback to listen on.
with_server() {
	ip link set lo up
	debuginfod -d :memory: -p 8002 -F "$FILES/debug" >server.log 2>&1 3>&- &
	trap 'kill $!' EXIT
	export DEBUGINFOD_URLS=http://127.0.0.1:8002 DEBUGINFOD_CACHE_PATH=$PWD/cache
	id=$(readelf -n "$FILES/stripped/nested" | sed -n 's/.*Build ID: //p')
	for _ in $(seq 300); do
		DEBUGINFOD_CACHE_PATH=$(mktemp -d -p .) debuginfod-find debuginfo "$id" >/dev/null 2>&1 && break
		sleep 0.1
	done
	reclaimscope run --disable-probe '[!p]*' --profile-hz 397 -- "$FILES/stripped/nested" 150 plain
	[ ! -e cache ]
	DEBUGINFOD_URLS='' reclaimscope symbolize
	[ ! -e cache ]
	reclaimscope symbolize --format csv
}

@test "debuginfod is asked by symbolize alone, and only if DEBUGINFOD_URLS is set" {
	need_root
	unshare --net true || skip "needs a network namespace"
	export FILES && export -f with_server
	run -0 unshare --net bash -ec with_server
	contains "$output" ",debuginfod"
	is_named
}

@test "without its client, DEBUGINFOD_URLS gets one warning that names the package" {
	run -0 env PATH=/nonexistent DEBUGINFOD_URLS=http://127.0.0.1:1 "$BUILD/reclaimscope" symbolize
	equal "$(grep -c "install debuginfod" <<<"$output")" 1
}

@test "bad arguments are named, and change nothing" {
	run -1 reclaimscope symbolize --symbols absent
	contains "$output" "cannot read absent"
	run -2 reclaimscope symbolize 2@main
	contains "$output" "only whole runs"
	cmp test.db "$FILES/recorded.db"
	mkfifo fifo && echo text >package.deb
	run -0 reclaimscope symbolize --symbols fifo --symbols package.deb
	contains "$output" "package.deb has no ELF file with a build id"
}
