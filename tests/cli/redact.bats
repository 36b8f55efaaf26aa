#!/usr/bin/env bats
# --redact: no host name is left in any output of any command, and no figure changes.

load helper

# usage: plant LONG SHORT OTHER. Puts host names wherever a user or a workload can put text.
plant() {
	zcat "$TOP/tests/contract/recordings/readtwice.db.gz" >test.db
	sql "UPDATE run SET host = CASE WHEN id < 4 THEN '$1' ELSE '$3' END, kernel = '6.12-$2';
		UPDATE run SET name = 'on-$2' WHERE id < 4;
		UPDATE setting SET value = (SELECT host FROM run WHERE id = run_id) WHERE key = 'host';
		UPDATE setting SET value = 'ssh $2 secret-' || (run_id < 4) WHERE key = 'command';
		INSERT INTO setting SELECT id, 'mount:/net/$2', 'nfs $1:/' || (id < 4) FROM run;
		INSERT INTO tag SELECT id, 'machine', CASE WHEN id < 4 THEN '$2' ELSE '$3' END FROM run;
		INSERT INTO tag SELECT id, '$2', 'me@' || upper('$1') FROM run;
		UPDATE phase SET name = 'at_$2';
		UPDATE result SET name = 'dd.$2', unit = '$2/s' WHERE name = 'dd';
		UPDATE probe SET status = 'off', reason = 'ask $2' WHERE name = 'oom';
		UPDATE scope SET name = replace(name, '/rt', '/$2.slice');
		UPDATE profile_word SET text = replace(replace(text, '/rt', '/$2.slice'), 'libc', 'lib$2');
		UPDATE series SET label = 'dd-$2' WHERE label = 'dd';
		UPDATE profile_tree SET comm = 'dd-$2' WHERE comm = 'dd';
		UPDATE profile_frame SET function = 'write_to_$2' WHERE function = 'write' AND NOT kernel;
		UPDATE profile_executable SET path = '/home/$2/bin/dd-$2', build_id = (run_id < 4) || build_id
			WHERE path GLOB '*/dd';
		UPDATE event SET detail = replace(replace(detail, '/rt', '/$2.slice'), '\"dd\"', '\"dd-$2\"');
		INSERT INTO event VALUES (5, 1, 1000000000, 'oom', '{\"victim\":\"$2\",\"cgroup\":\"/$2\"}')"
}

# usage: every_output SHORT [FLAG]. Both streams, and every file, unpacked.
every_output() {
	local short=$1 format view by
	shift
	for format in table csv json markdown; do
		reclaimscope runs --format $format "$@"
		reclaimscope show 5 --format $format "$@"
		reclaimscope show "machine=$short@at_$short" --scope "/$short.slice" --format $format "$@"
		for by in machine host name; do
			reclaimscope compare --by $by --all --format $format "$@"
		done
		reclaimscope compare "on-$short" 5 --exclude 1 --scope "$short.slice" --per "dd.$short" --format $format "$@"
		reclaimscope profile-diff "machine=$short" 5 --all --comm "dd-$short" --format $format "$@"
	done
	reclaimscope compare --by layout --group "$short" --style mmtests --fail-on-regression 99 "$@"
	reclaimscope profile-diff --by machine --baseline "$short" --svg - "$@"
	for format in text html; do
		reclaimscope report "on-$short" --format $format "$@"
		reclaimscope report 5 --format $format "$@"
		reclaimscope report --by machine --format $format "$@"
		reclaimscope report --by layout --group host --phase "at_$short" --format $format "$@"
	done
	for view in samples totals vmstat histograms events stacks functions results phases runs tags \
		environment probes metrics; do
		reclaimscope export 5 --view $view "$@"
	done
	reclaimscope top --count 1 "$@"
	reclaimscope export 5 --wide "$@"
	for format in folded svg openmetrics db; do
		reclaimscope export "on-$short" --format $format "$@"
	done
	reclaimscope export 5 --format pprof "$@" | gzip -dcf
	! reclaimscope show absent "$@"
}

@test "no output has a planted host name, long or short, or a command line" {
	plant zork.example.org zork quux.example.org
	every_output zork >plain 2>&1
	between "$(grep -aci zork plain)" 1000 1e9
	every_output zork --redact >packed 2>&1
	python3 "$TOP/tests/cli/unpack_page.py" <packed >redacted
	equal "$(grep -aiE -m5 'zork|quux|example\.org|secret-' redacted | cut -c1-300)" ""
	between "$(grep -ac '^{"samples":' redacted)" 1 1e9

	reclaimscope tag 1 migrated=yes
	equal "$(sql 'PRAGMA user_version')" 2
	every_output zork --redact >packed 2>&1
	python3 "$TOP/tests/cli/unpack_page.py" <packed >redacted
	equal "$(grep -aiE -m5 'zork|quux|example\.org|secret-|checksum, so' redacted | cut -c1-300)" ""
}

@test "hosts that are named like stand-ins get other ones" {
	plant host1.example.org host1 host2
	run -0 reclaimscope report --by machine --format text --redact
	lacks "$output" host1
	lacks "$output" host2
	contains "$output" 'machine2 against machine3'
}

@test "figures stay as they are, also if hosts are named like the program's own words" {
	zcat "$TOP/tests/contract/recordings/readtwice.db.gz" >test.db
	numbers() {
		reclaimscope show 5 --format csv "$@" | cut -d, -f6,8-
		reclaimscope compare --by layout --format csv "$@" | cut -d, -f1,4,7-
		reclaimscope profile-diff --by layout --kernel --format csv "$@" | cut -d, -f3,5-
		reclaimscope show 5 "$@" | grep -A4 '^Long stalls'
	}
	numbers >expected 2>/dev/null
	for names in system:cgroup cpu:ns vmstat:count kernel:reclaim; do
		sql "UPDATE run SET host = CASE WHEN id < 4 THEN '${names%:*}' ELSE '${names#*:}' END"
		numbers --redact 2>/dev/null | diff expected -
	done
}

@test "a redacted database is whole, and the original is left as it was" {
	plant zork.example.org zork quux.example.org
	reclaimscope tag 1 migrated=yes
	before=$(sha256sum test.db)
	reclaimscope export --redact -o public.db
	equal "$(sha256sum test.db)" "$before"
	reclaimscope check public.db
	equal "$(reclaimscope compare --db public.db --by layout --format csv)" \
		"$(reclaimscope compare --by layout --format csv --redact)"
}

@test "this machine's name is hidden in an import, which has no host" {
	echo "main;work 10" >stacks.folded
	reclaimscope import --name imported --tag "note=made on $(hostname)" stacks.folded
	run -0 reclaimscope export --view tags --redact
	contains "$output" 'made on '
	lacks "$output" "made on $(hostname)"
}

@test "an escape in an event's JSON neither hides a host name nor is taken for one" {
	plant db.example.org db ntest
	sql "INSERT INTO event VALUES (5, 1, 2000000000, 'gap',
		json_object('seconds', 1, 'reason', 'on' || char(10) || 'db' || char(10) || 'testing'))"
	reclaimscope export --db test.db --view events --redact >events.csv
	grep -qF 'on\nhost3\ntesting' events.csv
}

@test "an import's column of machines is hidden too" {
	printf 'machine,tps\nzork.example.org,1\nzork.example.org,2\nquux,3\nquux,5\n' >results.csv
	reclaimscope import results.csv --result tps
	run -0 reclaimscope report --by machine --format text --redact
	contains "$output" 'host2 against host1'
	lacks "$output" zork
	lacks "$output" quux
}

@test "a machine that is tagged with a number or a common word changes no other text" {
	plant zork.example.org zork quux.example.org
	sql "UPDATE run SET host = '1.example.org' WHERE id = 6"
	texts() {
		reclaimscope export 1 --view environment --redact
		reclaimscope export 2 --view functions --redact
	}
	texts >expected
	grep -qF '[unknown]' expected
	grep -q '^1,cpu.online,0-1' expected
	reclaimscope tag 4 machine=1 hostname=unknown
	reclaimscope tag 5 machine=0-1 hostname=x86_64
	texts | diff expected -
	reclaimscope tag 5 machine=192.0.2.7 hostname=192.0.2.8,192.0.2.9
	run -0 reclaimscope runs --redact --format csv
	contains "$output" hostname=host
	lacks "$output" 192.0.2
}
