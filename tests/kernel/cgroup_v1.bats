#!/usr/bin/env bats
# The probes' cgroups against the counters of cgroup v1. The pressure is clean page cache at a limit.

load helper

setup_file() {
	guest_once <<'JOB'
. /src/tests/kernel/job.bash
mkdir -p $CGROUPS/{limit/child,oom,idle,faults}
echo 16M | tee $CGROUPS/{limit,oom}/memory.limit_in_bytes >/dev/null
start_recorder test --budget off --disable-probe lru_lock
mark work
truncate --size 64M /data/holes
within limit/child cat /data/holes >/dev/null
rm /data/holes
within faults faults anon 10000
within oom dd if=/dev/zero of=/dev/null bs=32M count=1 || true
# The kernel folds its counters into memory.stat every 2 s.
sleep 2.5
grep -x 'total_pgfault .*' $CGROUPS/faults/memory.stat | cut -d' ' -f2 >pgfault
stop_recorders
JOB
}

@test "faults belong to the cgroup whose own counter has them" {
	equal "$(probe_status memcg)" "on cgroup v1"
	equal "$(total work memcg.pgfault /faults)" "$(<pgfault)"
	near "$(total work fault.all.count /faults)" "$(<pgfault)" 1
	near "$(total work fault.anon.count /faults)" 10000 1
	equal "$(total '*' 'fault.*' /idle)" ""
}

# The cgroup was charged for each page that was read, and all but 16 MiB of them had to go.
@test "reclaim belongs to the task's cgroup, and its pages to the one with the limit" {
	positive "$(total work memcg.failcnt /limit)"
	positive "$(total work reclaim.memcg.count /limit/child)"
	equal "$(total work reclaim.memcg.count /limit)" "$(total work reclaim.memcg.count /limit/child)"
	near "$(total work reclaim.reclaimed.file /limit)" $(($(total work memcg.pgpgin /limit) - 4096)) 3
	equal "$(total work 'reclaim.reclaimed.*')" "$(total work 'vmstat.pgsteal_[af]*')"
	equal "$(total '*' 'reclaim.*' /idle)" ""
}

@test "a kill is in the cgroup whose memory.oom_control counts it" {
	equal "$(total work oom.kills /oom) $(total work memcg.oom_kill /oom)" "1 1"
	equal "$(sql "SELECT detail ->> 'victim', detail ->> 'cgroup', detail ->> 'limit_cgroup'
		FROM events WHERE kind = 'oom'")" "dd|/oom|/oom"
}

@test "lru_lock belongs to the cgroup whose pages it guards" {
	between "$(total work lru_lock.acquired /limit/child)" $((64 * 256 / 31)) 1e6
	equal "$(total '*' lru_lock.acquired /idle)" ""
}

@test "the audit finds no mismatch" {
	audit_is_clean
}
