#!/usr/bin/env bats
# --set, --copies and --drop-caches, by what the command itself sees and what is left afterwards.
load helper

setup_file() {
	GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/experiment_job.bash'
}

# What a part's commands saw, sorted and apart by semicolons.
seen() {
	sed -n 's/^seen //p' "$1.log" | sort | paste -sd ';'
}

# usage: ended PART STATUS      and left all as it was
ended() {
	cat "$1.log"
	equal "$(tail -n 1 "$1.log")" "status $2"
	diff /dev/null "$1.changed"
}

@test "each setting holds during its run, and is put back" {
	ended settings 0
	local others="0x0000 Y 7 9000000 52428800 0 [never] [always]"
	equal "$(seen settings)" "10 10 $others;100 100 $others"
	contains "$(<settings.log)" "The sides differ in:
  sysctl.vm.swappiness: 10 -> 100"
	equal "$(sql "SELECT count(*) FROM events JOIN runs USING (run_id) WHERE name = 'settings' AND kind = 'setting'")" 0
}

@test "swap is off, as it was, or on another area" {
	ended swap 0
	equal "$(seen swap)" "/data/swapfile /data/swapfile;off;on /dev/vda"
}

@test "a value that the kernel refuses or alters stops the experiment before any run" {
	ended refused 1
	contains "$(<refused.log)" "cannot write 'sometimes'"
	ended altered 1
	contains "$(<altered.log)" "took '255', but then reads"
	ended no_switch 1
	contains "$(<no_switch.log)" "cannot write 'on'"
	ended undone 1
	contains "$(<undone.log)" "has undone that of sysctl.vm.dirty_bytes"
	equal "$(sql "SELECT count(*) FROM runs WHERE name IN ('refused', 'altered', 'no_switch', 'undone')")" 0
}

@test "limits go on a cgroup of the command's own, which goes with what is left in it" {
	ended limits 0
	local folder=/sys/fs/cgroup/reclaimscope-run
	equal "$(seen limits)" "32M $folder 33554432 50000 100000;64M $folder 67108864 50000 100000"
	contains "$(<limits.log)" "killed 1 process that the command had left"
}

@test "a command that its limit kills is tried twice" {
	ended oom 137
	equal "$(sql "SELECT status FROM runs WHERE name = 'oom'" | xargs)" "failed failed"
}

@test "copies run at once, in a cgroup each or in one, with their rates summed" {
	ended each 0
	ended one 0
	equal "$(seen each)" "1 1 0::/reclaimscope-run/1;2 2 0::/reclaimscope-run/2;3 3 0::/reclaimscope-run/3"
	equal "$(seen one)" "1 1 0::/reclaimscope-run;2 2 0::/reclaimscope-run;3 3 0::/reclaimscope-run"
	equal "$(sql "SELECT phase, results.name, value FROM results JOIN runs USING (run_id)
		WHERE runs.name IN ('each', 'one') AND results.name != 'elapsed' ORDER BY 2" | xargs)" \
		"work|dd.mb_per_s|12.0 work|dd.mb_per_s|12.0 work|wait|2.0 work|wait|2.0"
}

@test "a copy that fails fails the run, and a result of no copy is refused" {
	ended one_fails 1
	ended fails_early 3
	ended orphan 0
	contains "$(<orphan.log)" "is below none of the copies"
	equal "$(sql "SELECT count(*) FROM results WHERE name = 'stray'")" 0
}

@test "caches are dropped after the setup, and only if asked" {
	ended caches 0
	equal "$(seen caches) $(seen kept)" "0 4194304"
}

@test "a second run may change nothing meanwhile, and neither may a user" {
	contains "$(<second.log)" "is changing this machine's settings"
	contains "$(<user.log)" "takes root; use sudo"
}

@test "all is put back after a signal, and after a kill by the next run" {
	diff /dev/null TERM.changed
	contains "$(<KILL.changed)" swappiness
	ended next 1
	contains "$(<next.log)" "putting back the settings"
	grep -qx 0 next.log
}

@test "killed at ten random moments and resumed, each cell runs once in each round, and all is as it began" {
	diff /dev/null resumed.changed
	equal "$(reclaimscope runs --wide resumed --format json |
		jq -r '.[] | select(.status != "interrupted") | "\(.status)-\(.["tag.round"])-\(.["tag.sysctl.vm.swappiness"])"' |
		sort | xargs)" "$(echo ok-{1..8}-{10,100})"
	between "$(grep -c 'putting back' resumed.log)" 3 10
}

@test "with cgroup v1, copies get cgroups and limits too" {
	cd "$BATS_TEST_TMPDIR"
	guest 6.1-v1 <<'JOB'
reclaimscope run --disable-probe '*' --profile-hz 0 --copies 2 --set memory.limit_in_bytes=32M -- sh -c \
	'cd /sys/fs/cgroup/memory$(grep :memory: /proc/self/cgroup | cut -d: -f3); echo seen ${PWD##*/} $(cat memory.limit_in_bytes)'
[ ! -e /sys/fs/cgroup/memory/reclaimscope-run ]
JOB
	equal "$(seen job)" "1 33554432;2 33554432"
}
