#!/usr/bin/env bats
# docs/matrix/run-matrix, on a machine whose reboots are played by the file `boot`.
load helper

setup() {
	common_setup
	echo 0 >boot
	cat >settings <<'SETTINGS'
rounds=2
boot_id() { cat boot; }
cells() { printf '%s\n' kernel={old,new}; }
reboot_into() { echo "$kernel" >next; }
prepare() { [ "$(cat running)" = "$kernel" ]; true; }
benchmark() { echo "$(cat boot) $*" >>calls; }
SETTINGS
}

# Starts the script, and again after each reboot that it asks for or crash that it has.
boot_until_finished() {
	local boot
	for boot in {1..20}; do
		run "$TOP/docs/matrix/run-matrix" "$PWD/settings"
		[[ $output != *finished* ]] || return 0
		echo "$boot" >boot
		[ ! -e next ] || mv next running
	done
	false
}

@test "each run of a matrix gets a boot of its own, round by round" {
	boot_until_finished
	equal "$status" 0
	equal "$(cat calls)" "1 --tag kernel=old --tag round=1
2 --tag kernel=new --tag round=1
3 --tag kernel=old --tag round=2
4 --tag kernel=new --tag round=2"

	rm -f next
	run -0 "$TOP/docs/matrix/run-matrix" settings
	[ ! -e next ]
}

@test "nothing runs until the machine has really rebooted" {
	"$TOP/docs/matrix/run-matrix" settings
	echo old >running
	"$TOP/docs/matrix/run-matrix" settings
	[ ! -e calls ]
}

@test "a run that takes the machine down is tried again, then given up" {
	cat >>settings <<'SETTINGS'
benchmark() { echo "$kernel$round" >>calls; [ "$kernel$round" != new1 ] || kill -KILL $$; }
SETTINGS
	boot_until_finished
	equal "$status" 1
	contains "$output" "1 of 4 runs were given up"
	equal "$(xargs <calls)" "old1 new1 new1 old2 new2"
}

@test "nothing is recorded under the tags of a kernel that did not boot" {
	echo 'reboot_into() { echo old >next; }' >>settings
	boot_until_finished
	contains "$output" "2 of 4 runs were given up"
	lacks "$(cat calls)" kernel=new
}

@test "the example records its first cell, given a pgbench" {
	mkdir bin
	printf '#!/bin/sh\necho "tps = 5.5 (without initial connection time)"\n' >bin/runuser
	chmod +x bin/runuser
	sed 's|--watch /etc/postgresql|--disable-probe "*" --profile-hz 0|' \
		"$TOP/docs/matrix/example.conf" >example.conf
	echo 'boot_id() { cat boot; }; prepare() { true; }; reboot_into() { true; }' >>example.conf
	"$TOP/docs/matrix/run-matrix" example.conf
	echo 1 >boot
	PATH=$PWD/bin:$PATH "$TOP/docs/matrix/run-matrix" example.conf
	export RECLAIMSCOPE_DB=matrix.db
	equal "$(sql "SELECT value FROM tags ORDER BY key" | xargs)" "4 6.12.0 1 off"
	equal "$(sql "SELECT phase, value FROM results WHERE name = 'tps'")" "measure|5.5"
}

@test "the runs of a matrix compare as fair" {
	cat >>settings <<'SETTINGS'
benchmark() {
	reclaimscope run "$@" --disable-probe '*' --profile-hz 0 --watch settings \
		--result-regex 'score=([0-9]+)' -- cat running boot
}
SETTINGS
	boot_until_finished
	run -0 reclaimscope compare --by kernel --metric score
	contains "$output" "new against old, by kernel: 4 runs"
	contains "$output" "The recorded settings agree"
}
