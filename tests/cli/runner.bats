#!/usr/bin/env bats
# tests/run and make lint notice what they are there to notice.

load helper
load make

# Makes the suite NAME, which prints the lines on stdin and exits with STATUS.
# usage: fake_suite NAME [STATUS]
fake_suite() {
	printf '#!/bin/sh\ncat "%s"\nexit %d\n' "$PWD/$1.tap" "${2:-0}" >"$1"
	chmod +x "$1"
	cat >"$1.tap"
}

# usage: bats_suite FILE TEST REASON      has one test that passes, and one that is skipped
bats_suite() {
	printf '@test "%s" { %s; }\n' passes true "$2" "skip '$3'" >"$1"
}

# usage: verdict STATUS LAST-LINE SUITE
verdict() {
	# Without the PATH and the variables of the bats that runs this file.
	run "-$1" env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" "$TOP/tests/run" "$BUILD" "$PWD/$3"
	equal "${lines[-1]}" "$2"
}

@test "a skip passes only with the file, the test and the reason that are on the list" {
	local name="Google's pprof reads the export with the same totals"
	bats_suite profile_diff.bats "$name" 'needs go'
	verdict 0 '1 passed, 0 failed, 1 skipped' profile_diff.bats
	mv profile_diff.bats other.bats
	verdict 1 '1 passed, 1 failed, 0 skipped' other.bats
	contains "$output" "other.bats: '$name' was skipped"
	for case in "another test:needs go" "$name:needs gold" "$name:"; do
		bats_suite profile_diff.bats "${case%:*}" "${case#*:}"
		verdict 1 '1 passed, 1 failed, 0 skipped' profile_diff.bats
	done
}

@test "a probe may be unavailable for lack of a hook, and never for a refused program" {
	local name='each kind of fault goes to its own metric'
	local lack='this kernel has no tracepoint rss_stat; this kernel refuses function probes'
	bats_suite faults.bats "$name" "$lack"
	verdict 0 '1 passed, 0 failed, 1 skipped' faults.bats
	bats_suite faults.bats "$name" "$lack; the kernel refuses the program: Permission denied"
	verdict 1 '1 passed, 1 failed, 0 skipped' faults.bats
}

@test "a unit test's reason is the line before its skip, and a skip hides no crash" {
	local skip=('ok 1 - a' 'needs root, or CAP_BPF and CAP_PERFMON' 'not ok 2 # SKIP b')
	printf '%s\n' "${skip[@]}" | fake_suite test_aggregates
	verdict 0 '1 passed, 0 failed, 1 skipped' test_aggregates
	printf '%s\n' "${skip[@]}" | fake_suite test_aggregates 99
	verdict 1 '1 passed, 1 failed, 1 skipped' test_aggregates
	printf '%s\n' "${skip[@]}" 'ok 3 # SKIP c' 'not ok 4 - d' | fake_suite test_aggregates 1
	verdict 1 '1 passed, 2 failed, 1 skipped' test_aggregates
}

@test "suites that run side by side are each run and counted once, however they end" {
	mkdir -p tests/{cli,unit} build/tests/unit
	cp "$TOP"/tests/{run,expected-skips} tests
	echo 'tests/cli/[abc].bats' >tests/side-by-side
	touch tests/unit/test_one.c
	echo 'ok 1 - one' | fake_suite build/tests/unit/test_one
	printf '@test "%s" { %s; }\n' passes true fails false >tests/cli/a.bats
	printf '@test "%s" { %s; }\n' passes true | tee tests/cli/{b,d}.bats
	echo 'not bash (' | cat tests/cli/b.bats - >tests/cli/c.bats
	run -1 env -i PATH="${PATH//"$BATS_LIBEXEC:"/}" tests/run build
	equal "${lines[-1]}" '4 passed, 2 failed, 0 skipped'
	equal "$(grep '^# started' <<<"$output" | sort | xargs -n 1 basename | grep bats | xargs)" "a.bats b.bats c.bats"
}

@test "new Python and JavaScript files are linted wherever they are, and the first release's are not" {
	mkdir -p mk scripts docs daemon/report/assets tests/cli
	cp "$TOP"/{Makefile,.eslintrc.json} .
	cp "$TOP/mk/test.mk" mk
	echo 'import os' >tests/cli/same_rows.py
	echo 'absent();' >daemon/report/assets/chart.js
	echo 'print(1)' >docs/good.py
	echo 'document.title ??= "good";' >docs/good.js
	make_in . BPFTOOL=none lint-python lint-js

	cp tests/cli/same_rows.py docs/new.py
	printf '#!/usr/bin/env python3\nimport os\n' >scripts/new
	chmod +x scripts/new
	cp daemon/report/assets/{chart,new}.js
	run -2 make_in . BPFTOOL=none --keep-going lint-python lint-js
	contains "$output" 'docs/new.py:1:1: F401'
	contains "$output" 'scripts/new:2:1: F401'
	contains "$output" "new.js:1:1: 'absent' is not defined"
}
