#!/usr/bin/env bats
# The studies of docs/studies.md that change the machine. An emulator is too unsteady for verdicts.
load helper
load reboots
load ../cli/studies

@test "1: MGLRU off and on, by swap and by clients" {
	study 1 >study.sh
	GUEST_TIMEOUT=500 guest 6.12 <<'JOB'
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
mkdir -m 1777 /data/tmp
mount --bind /data/tmp /var/tmp
swapon /dev/vda
server=/sys/fs/cgroup/system.slice/system-postgresql.slice
mkdir -p $server
echo +memory | tee /sys/fs/cgroup/{,system.slice/}cgroup.subtree_control >/dev/null
PGHOST=$(echo 0 >$server/cgroup.procs &&
	/src/tests/workloads/postgres start -c shared_buffers=4MB -c fsync=off -c autovacuum=off)
PGHOST=$PGHOST PGUSER=postgres bash -e study.sh
JOB
	equal "$(sql "SELECT count(*) FROM runs WHERE status = 'ok'")" 16
	[[ $(<job.log) == *"on against off, by mglru.enabled"*"mglru.enabled: off (0x0000) -> on (0x0007)"*"Where the time went"*postgres* ]]
	equal "$(reclaimscope compare --by mglru.enabled --group swap,clients --metric tps --metric pages.scanned --format json |
		jq '[.[] | select(.n_baseline == 2 and .mean_baseline > 0 and .mean_variant > 0)] | length')" 8
}

@test "2: readtwice in eight cgroups, on 5.10 and on 6.1" {
	study 2 >study.sh
	GUEST_TIMEOUT=300 boot_until_done 6.1 <<'JOB'
printf '#!/bin/sh\nsync; /busybox poweroff -f\n' >/usr/local/bin/systemctl
chmod +x /usr/local/bin/systemctl
bash -e /mnt/study.sh
JOB
	equal "$(sql "SELECT count(DISTINCT boot_id) FROM runs WHERE status = 'ok'")" 4
	[[ $(<job.log) == *"6.1 against 5.10, by kernel"*dd.mb_per_s*lru_lock.wait_ns* ]]
	equal "$(sql "SELECT count(*) FROM totals WHERE scope GLOB 'cgroup:/reclaimscope-run/*'
		AND metric = 'reclaim.memcg.count' AND label = '' AND value > 0")" 32
}

@test "5: the run that an OOM kill spoilt is named, and goes with its partner" {
	study 5 >study.sh
	GUEST_TIMEOUT=400 guest 6.12 <<<'bash -e study.sh'
	equal "$(sql "SELECT count(*) FROM runs WHERE status = 'ok'")" 12
	run -0 reclaimscope compare spoilt --by thp.enabled --group workers --exclude-flagged
	[[ $output == *"Left out:"*"OOM kill of tail"*"no run to be paired with"* ]]
	equal "$(reclaimscope compare spoilt --by thp.enabled --group workers --metric 'stress_ng.*' --format json |
		jq -c 'map(.n_variant)')" "[3,3]"
}
