#!/usr/bin/env bats
# A run's checksum covers all that it holds, and follows each change that reclaimscope makes.
load helper
load recorder

MISMATCH='run 2: it does not match its checksum'

# Run 2 has rows in every table. Run 1 is imported, and shares no series with it.
setup() {
	common_setup
	printf 'tps\n5\n' | reclaimscope import --result tps -
	generate test.db --samples 8 --every-kind --oom 3 --leave-open
	cp test.db good.db
}

run_tables() {
	sql "SELECT name FROM sqlite_master WHERE type = 'table'
		AND name NOT IN ('metric', 'scope', 'series', 'alphabet', 'sqlite_sequence')"
}

counts() {
	local table
	for table in $(run_tables); do
		echo "$table $(sqlite3 "$1" "SELECT count(*) FROM $table")"
	done
}

# usage: flip SQL-FOR-HEX      Flips the lowest bit of the first of these bytes, wherever they are.
flip() {
	python3 - "$(sql "$1")" <<-'EOF'
		import sys
		old = bytes.fromhex(sys.argv[1])
		data = open("test.db", "rb").read()
		assert old and old in data
		open("test.db", "wb").write(data.replace(old, bytes([old[0] ^ 1]) + old[1:]))
	EOF
}

@test "one flipped bit in a result, a sample, a tag or a profile is found, and the run named" {
	reclaimscope result ops 1234.5 --run 2
	reclaimscope tag 2 kernel=patched
	mv test.db good.db
	while read -r bytes; do
		cp good.db test.db
		flip "SELECT $bytes"
		run -1 reclaimscope check
		contains "$output" "$MISMATCH"
		lacks "$output" "run 1"
	done <<-'EOF'
		'934a0000000000'
		hex(substr(changes, 5, 40)) FROM tail ORDER BY id DESC LIMIT 1
		hex(data) FROM chunk ORDER BY length(data) DESC LIMIT 1
		hex('patched')
		hex('7,7]')
		hex('fsync')
	EOF
}

@test "one flipped bit in a view's formula is found, and a user's own view is no damage" {
	sql 'CREATE VIEW mine AS SELECT 1'
	reclaimscope check
	flip "SELECT hex('* ns_per_weight) AS cpu_ns')"
	run -1 reclaimscope check
	contains "$output" "the view stacks has been changed"
	lacks "$output" "checksum"
}

@test "a view that is gone is found" {
	sql 'DROP VIEW tags'
	run -1 reclaimscope check
	contains "$output" "a view is missing"
}

@test "a change to any column of any table of a run is found" {
	for table in $(run_tables) metric scope series; do
		case $table in
		run) rows='id = 2' ;;
		metric | scope | series | chunk | tail) rows="id = (SELECT max(id) FROM $table)" ;;
		*) rows='run_id = 2' ;;
		esac
		for column in $(sql "SELECT name FROM pragma_table_info('$table')"); do
			[ "$table.$column" != run.id ] || continue
			cp good.db test.db
			sql "UPDATE $table SET \"$column\" = CASE typeof(\"$column\") WHEN 'null' THEN 1
				WHEN 'integer' THEN \"$column\" + 1000 WHEN 'real' THEN \"$column\" * 1.000001
				ELSE \"$column\" || 'x' END WHERE $rows"
			run -1 "$PLAIN_BUILD/reclaimscope" check
			[[ $output == *"a run has no phase"* ]] || contains "$table.$column: $output" "$MISMATCH"
		done
	done
}

@test "merge copies, and prune deletes, every table of a run" {
	lacks "$(counts test.db | xargs) " " 0 "
	reclaimscope merge --db copy.db test.db
	# The copy has ended the run, and so packed its tail.
	diff <(counts copy.db | grep -Ev '^(tail|chunk|total) ') <(counts test.db | grep -Ev '^(tail|chunk|total) ')
	reclaimscope check copy.db
	reclaimscope prune --older-than 0s
	reclaimscope prune 1
	equal "$(counts test.db | grep -v ' 0$')" ""
}

# Changes run 2 in each way that there is, and runs "$@" after each.
change_and() {
	reclaimscope runs # ends it
	"$@"
	reclaimscope tag 2 variant=c extra=1
	"$@"
	reclaimscope tag 2 --remove extra
	"$@"
	reclaimscope result ops 1 --run 2
	"$@"
	printf 'main;work 3\n' | reclaimscope import --into 2@warmup -
	"$@"
	generate test.db --samples 4 # packs its tail
	equal "$(sql 'SELECT count(*) FROM tail')" 0
	"$@"
	reclaimscope export --redact -o redacted.db
	mv redacted.db test.db
	"$@"
	reclaimscope merge --db merged.db test.db
	mv merged.db test.db
	"$@"
	reclaimscope prune 1
	"$@"
}

only_run_2_is_damaged() {
	equal "$(reclaimscope check 2>/dev/null || echo "exit $?")" "$MISMATCH"$'\nexit 1'
}

@test "every command that changes a run renews its checksum" {
	change_and reclaimscope check
}

@test "no command mends a checksum that was wrong" {
	sql "UPDATE result SET value = 617 WHERE run_id = 2"
	change_and only_run_2_is_damaged
}

@test "overwriting the damaged value does not hide the damage" {
	sql "UPDATE tag SET value = 'x' WHERE run_id = 2"
	reclaimscope tag 2 variant=a
	only_run_2_is_damaged
	run -0 reclaimscope merge --db copy.db test.db
	contains "$output" "run 2 of test.db does not match its checksum"
}

@test "a recorder keeps the checksum while it records, is killed, and resumes" {
	start_recorder --interval 20ms "${LIGHT[@]}"
	reclaimscope begin job
	for phase in before after; do
		reclaimscope mark $phase
		reclaimscope check
		kill_recorder
		reclaimscope check
		start_recorder --interval 20ms "${LIGHT[@]}"
	done
	stop_recorder
	reclaimscope check
	contains "$(phase_list)" job:main,before,after
}
