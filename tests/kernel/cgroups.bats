#!/usr/bin/env bats
# The counters of memory cgroups on a real cgroupfs, where cgroups come and go. No memory pressure.

load helper

# The kernel folds its counters into memory.stat every 2 s, hence the sleeps.
setup_file() {
	guest_once <<-'JOB'
		cat >work.sh <<'WORK'
		set -eu
		cd /sys/fs/cgroup
		touch_pages() {
			sh -c "echo \$\$ >$1/cgroup.procs; exec dd if=/dev/zero of=/dev/null bs=$2 count=1"
			sleep 2.5
			awk -v name=$1 '$1 == "pgfault" { print name, $2 }' $1/memory.stat >>/mnt/faults
		}
		mkdir bench && touch_pages bench 1M
		reclaimscope mark again
		rmdir bench && mkdir bench && touch_pages bench 1M

		mkdir -p outer/inner
		reclaimscope mark enabled
		echo +memory >outer/cgroup.subtree_control
		touch_pages outer/inner 1M
		reclaimscope mark disabled
		echo -memory >outer/cgroup.subtree_control

		reclaimscope mark churn
		ls /proc/$PPID/fd | wc -l >/mnt/descriptors
		for round in {1..10}; do
			mkdir short$round-{1..50}
			sleep 0.1
			rmdir short$round-*
		done
		# This stores the totals of 30,000 series, which takes long in an emulator.
		reclaimscope mark --timeout 2m after
		reclaimscope mark last
		ls /proc/$PPID/fd | wc -l >>/mnt/descriptors
		WORK
		echo +memory >/sys/fs/cgroup/cgroup.subtree_control
		reclaimscope run --interval 250ms --profile-hz 0 --disable-probe '[!m]*' -- bash work.sh
	JOB
}

recorded() {
	sql "SELECT sum(value) FROM totals WHERE metric = 'memcg.pgfault' AND scope = 'cgroup:/$1'"
}

counted() {
	awk -v name="$1" '$1 == name { sum += $2 } END { print sum }' faults
}

@test "a cgroup that is removed and made again has the faults of both, exactly" {
	between "$(counted bench)" 512 5000
	equal "$(recorded bench)" "$(counted bench)"
}

@test "a cgroup is recorded for as long as it has the memory controller" {
	equal "$(recorded outer/inner)" "$(counted outer/inner)"
	equal "$(sql "SELECT count(*) FROM totals WHERE scope = 'cgroup:/outer/inner'
		AND phase IN ('again', 'churn')")" 0
}

@test "short-lived cgroups leave no descriptors, series, resets or negative values behind" {
	between "$(tail -n 1 descriptors)" 1 $(($(head -n 1 descriptors) + 2))
	equal "$(sql "SELECT count(*) FROM totals WHERE scope GLOB '*short*' AND phase = 'last'")" 0
	equal "$(sql "SELECT count(*) FROM events WHERE kind = 'reset'")" 0
	equal "$(sql 'SELECT count(*) FROM samples WHERE value < 0')" 0
}
