#!/usr/bin/env bats
# What the first release promised, which tests/contract holds; and that its check notices a breach.

load helper

contract() {
	"$TOP/tests/contract/contract.py" --program "$BUILD/reclaimscope" "$@"
}

# usage: altered SED-SCRIPT ARGUMENT...
# Runs a copy of the contract, which may be changed, on a program whose output goes through sed.
altered() {
	[ -d contract ] || cp -r "$TOP/tests/contract" .
	cat >program <<-SH
		#!/bin/bash
		[ "\$1" != record ] || exec "$BUILD/reclaimscope" "\$@"
		set -o pipefail
		"$BUILD/reclaimscope" "\$@" | sed '$1'
	SH
	chmod +x program
	contract/contract.py --program program "${@:2}"
}

@test "the released commands, flags, columns, views, metrics and protocol are all still there" {
	contract interface
}

@test "the output on the released recordings differs only as allowed" {
	contract check
}

@test "it is the same once they are migrated" {
	contract migrated 'runs*' 'top*' 'show*' 'compare*' 'mail*' report report-run-long 'profile-diff*'
}

@test "a flag that is gone and a column that has moved break the contract" {
	run -1 altered '/^  --wide/d; s/^run_id,key,value/run_id,value,key/' interface
	contains "$output" 'no longer true: flag export --wide takes no value'
	contains "$output" 'no longer true: csv export 5 --view tags: column 02 is key'
}

@test "a difference passes only while it is exactly the one that was allowed" {
	local case=runs-long-table
	run -1 altered s/77.6/77.7/ check $case
	contains "$output" '+  1  long  2026-12-25 09:02:28  77.7 s'

	altered s/77.6/77.7/ allow 'Lengths are rounded up.' $case
	altered s/77.6/77.7/ check $case
	contains "$(altered s/77.6/77.7/ diff $case)" $'Reason: Lengths are rounded up.\n--- released'
	run -1 altered s/77.6/77.8/ check $case
	run -1 altered '' check $case
	contains "$output" 'no longer occurs'

	sed -i /^Reason/d contract/allowed/$case.diff
	run -1 altered s/77.6/77.7/ check $case
	contains "$output" "must hold lines of 'Reason"
	mv contract/allowed/{$case,absent}.diff
	run -1 altered '' check $case
	contains "$output" 'belongs to no case'
}
