#!/usr/bin/env bats
# Profiles of real processes. Each phase or process name is one case; they share one recording.
load helper
load profile

build_programs() {
	build_spin pie in_pie -fPIE -pie
	build_spin fixed in_fixed -no-pie
	build_spin exported in_dynsym -rdynamic -s
	build_spin stripped hidden -s
	build_spin mangled _ZN2db5Table4scanEv
	build_spin linked in_debuglink
	build_spin mislinked before_rebuild -Wl,--build-id=none
	for program in linked mislinked; do
		objcopy --only-keep-debug $program $program.debug
		objcopy --strip-all --add-gnu-debuglink=$program.debug $program
	done
	build_spin mislinked.debug after_rebuild -Wl,--build-id=none
	build_spin piped behind_fifo
	objcopy --strip-all --add-gnu-debuglink=linked.debug piped
	mkdir fifo && mv piped fifo && mkfifo fifo/linked.debug
	build_spin replaced before_replacing
	build_spin replacement after_replacing
	build_spin first first_build
	build_spin second second_build
	cp pie 'a;b'
	cp pie jit
	cp pie earlier
}

# A marker makes the recorder store what it has.
has_samples() {
	reclaimscope mark waiting
	[ "$(sql "SELECT sum(self) > 20 FROM functions WHERE $1")" = 1 ]
}

workload() {
	eventually has_samples "object = 'earlier'"
	kill "$EARLIER"
	./pie 50
	reclaimscope mark symbols
	for program in pie fixed exported stripped mangled linked mislinked fifo/piped 'a;b'; do
		"./$program" 50
	done
	./jit 50 jit >jit.pid
	# The process maps a file that has already lost its name to another.
	exec 7<replaced
	mv replacement replaced
	/dev/fd/7 20000 &
	eventually has_samples "function GLOB '*_replacing'"
	kill $!
	for program in first second; do
		cp $program overwritten
		./overwritten 50
		eventually has_samples "object = 'overwritten' AND function = '${program}_build'"
	done
	reclaimscope mark a
	three_functions 30 20000 10000 20000
	reclaimscope result operations 30
	reclaimscope result tpm 600
	reclaimscope mark b
	three_functions 20 10000 40000 20000
	reclaimscope result operations 20
	reclaimscope mark warmup
	faults anon 30000
	reclaimscope mark few
	reclaimscope result rounds 1
	faults anon 60000
	reclaimscope mark many
	reclaimscope result rounds 1
	faults anon 600000
	reclaimscope mark after
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/test.db RECLAIMSCOPE_SOCKET=$PWD/control
	reclaimscope record --duration 10ms --disable-probe '[!p]*'
	[ "$(sql "SELECT status FROM probes WHERE name = 'profile'")" != unavailable ] || return 0
	rm test.db
	build_programs
	./earlier 20000 3>&- &
	export EARLIER=$!
	export -f workload has_samples eventually sql
	reclaimscope run --profile-hz 1999 --timeout 10m -- bash -ec workload
	rm -f "/tmp/perf-$(cat jit.pid).map"
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
	need_probe profile
}

@test "a PIE program that lives for 50 ms has the same names each time" {
	equal "$(sql "SELECT count(*) FROM functions WHERE object = 'pie' AND function = 'in_pie'
		AND self > 20")" 2
	equal "$(busiest fixed)" in_fixed
}

@test "a stripped program has its exported names, and no nearest name for the rest" {
	equal "$(busiest exported)" in_dynsym
	[[ $(busiest stripped) = "[unknown "*"]" ]]
	run -0 reclaimscope profile-diff @symbols @symbols --comm stripped
	contains "$output" "most in stripped: install its debug"
}

@test "a debug link is followed, but not to another build or into a FIFO" {
	equal "$(busiest linked) $(busiest mislinked)" "in_debuglink [unknown]"
	[[ $(busiest piped) = "[unknown "*"]" ]]
}

@test "C++ and generated code have their names" {
	equal "$(busiest mangled)" db::Table::scan
	equal "$(busiest jit)" "generated code"
}

@test "a program that was replaced keeps its own names" {
	equal "$(sql "SELECT DISTINCT function FROM functions WHERE function GLOB '*_replacing'")" \
		before_replacing
}

@test "a program that is overwritten between two executions has the names of each" {
	equal "$(sql "SELECT function FROM functions WHERE object = 'overwritten'
		AND function GLOB '*_build' GROUP BY 1 ORDER BY min(phase_seq)" | xargs)" "first_build second_build"
}

@test "a process that started before the recorder has its names" {
	equal "$(busiest earlier)" in_pie
}

@test "a semicolon in a process name makes no second frame" {
	reclaimscope export last --format folded | grep -q '^a:b;.*in_pie [0-9]*$'
}

@test "a sample belongs to its memory cgroup" {
	path=$(grep -E '^[0-9]+:([^:]*,)?memory[,:]' /proc/self/cgroup | cut -d: -f3-)
	[ -n "$path" ] || skip "needs cgroup v1; a guest checks v2"
	equal "$(busiest pie scope)" "cgroup:$(cut -d/ -f1-5 <<<"$path")"
	diff_json @a @b --cgroup "$(cut -d/ -f1-2 <<<"$path")" --comm three_functions
	contains "$(changes)" second=more
	run -1 reclaimscope profile-diff @a @b --cgroup /no/such
}

@test "per unit of work, only the functions that changed are flagged, though every share moved" {
	diff_json @a @b --per operations --comm three_functions --user
	# A longer operation also reads the clock more often, which so few samples only sometimes show.
	output=$(jq 'map(select(.function | IN("first", "second", "third")))' <<<"$output")
	equal "$(changes)" "second=more first=less"
	equal "$(cell third verdict)" unclear
	between "$(cell first ratio)" 0.425 0.575
	between "$(cell second ratio)" 3.4 4.6
	between "$(cell third a_cost)" 17000 23000
	between "$(cell third a_pct)" 37 43
	between "$(cell third b_pct)" 26 31
}

@test "a rate gives the CPU time of one unit of its work" {
	diff_json @a @a --comm three_functions
	per_second_ms=$(cell third a_cost)
	diff_json @a @a --comm three_functions --per tpm
	between "$(jq -n "$(cell third a_cost) / $per_second_ms")" 99.999 100.001
	run -1 reclaimscope profile-diff @a @b --per tps
	contains "$output" "no result 'tps' above 0 in that selection; it has: "
	contains "$output" "tpm (in a)"
}

@test "ten times the faults put the fault path first, at about ten times the cost" {
	diff_json @few @many --per rounds --comm faults --kernel --sort total
	# The path's outer frames differ by a sample or two, so any of them may lead. el0 is arm64's.
	jq -r '.[0].function' <<<"$output" | grep -E 'fault|abort|el0'
	equal "$(cell handle_mm_fault verdict)" more
	between "$(cell handle_mm_fault ratio)" 4 25
}

@test "without privileges the command's user code is profiled, and not set against a whole profile" {
	need_root
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid 2"
	folder=$(mktemp -d) && chmod 777 "$folder" && cp "$BUILD/reclaimscope" pie "$folder"
	(cd "$folder" && setpriv --reuid 65534 --regid 65534 --clear-groups ./reclaimscope run \
		--db own.db --socket control --name own --profile-hz 999 -- ./pie 100)
	cp test.db "$BATS_TEST_TMPDIR" && RECLAIMSCOPE_DB=$BATS_TEST_TMPDIR/test.db
	reclaimscope merge "$folder/own.db"
	rm -r "$folder"
	contains "$(sql "SELECT reason FROM probes WHERE name = 'profile' AND run_id = 2")" CAP_PERFMON
	run -1 reclaimscope profile-diff 1@symbols own
	contains "$output" "B was recorded without privileges"
	diff_json 1@symbols own --user --comm pie
	between "$(cell in_pie b_samples)" 50 1000
}
