#!/usr/bin/env bats
load helper

@test "every command has help with an example, within 80 columns" {
	commands=$(reclaimscope --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
	for wanted in record run begin end mark result status probes runs show export profile-diff \
		compare import report top merge prune check tag explain symbolize manual; do
		grep -qx "$wanted" <<<"$commands"
	done
	for command in $commands; do
		run -0 reclaimscope "$command" --help
		contains "${output#*Examples:}" "reclaimscope $command"
		equal "$(awk '/^Examples:/ { exit } length > 80' <<<"$output")" ""
	done
}

@test "--version names the program and its version" {
	run -0 reclaimscope --version
	[[ $output =~ ^reclaimscope\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a wrong command, flag, value or argument is named, with what exists" {
	run -2 reclaimscope shwo
	contains "$output" "'shwo'"
	contains "$output" "runs, show"
	run -2 reclaimscope runs --formt csv
	contains "$output" "'--formt'"
	contains "$output" "--db, --format"
	run -2 reclaimscope runs --format=xml
	contains "$output" "'xml' is not one of: table, csv, json, markdown"
	run -2 reclaimscope runs --db
	contains "$output" "--db needs a value"
	run -2 reclaimscope runs 1 2
	contains "$output" "'2'"
	run -2 reclaimscope prune --older-than 3weeks
	contains "$output" "'3weeks' is not a duration"
}

@test "--db comes before RECLAIMSCOPE_DB, and a reader makes no file" {
	generate 'odd ?#%41.db' --samples 4 --name odd
	contains "$(reclaimscope runs --db 'odd ?#%41.db')" odd
	run -1 reclaimscope runs
	contains "$output" "no database at $PWD/test.db"
	[ ! -e test.db ]
}
