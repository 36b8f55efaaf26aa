#!/usr/bin/env bats
# docs/matrix/run-matrix across real reboots. The test starts the guest again where it asks for one.
# shellcheck disable=SC2154 # the helper sets $series
load helper

@test "a matrix survives reboots, and they make no difference to the environment" {
	cat >settings <<'SETTINGS'
rounds=2
cells() { printf '%s\n' swappiness={10,100}; }
reboot_into() { true; }
prepare() {
	swapon /dev/vda
	echo "$swappiness" >/proc/sys/vm/swappiness
}
benchmark() { reclaimscope run "$@" --disable-probe '*' --profile-hz 0 --watch settings -- true; }
SETTINGS
	for _ in 1 2 3 4 5; do
		GUEST_DISK=$PWD/disk guest "$series" <<'JOB'
cp -n settings /data
/src/docs/matrix/run-matrix /data/settings
JOB
	done
	contains "$(cat job.log)" "finished; 0 of 4"
	equal "$(sql "SELECT count(DISTINCT boot_id) FROM runs WHERE status = 'ok'")" 4
	run -0 reclaimscope compare --by swappiness
	contains "$output" "The sides differ in:
  sysctl.vm.swappiness: 10 -> 100

Scores"
}
