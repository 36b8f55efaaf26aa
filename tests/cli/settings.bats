#!/usr/bin/env bats
# Settings that change during a run, in a generated /proc and /sys.
# shellcheck disable=SC2016 # the commands' own shells expand these

load helper
load recorder

export THP=tree/sys/kernel/mm/transparent_hugepage VM=tree/proc/sys/vm ZSWAP=tree/sys/module/zswap/parameters
export CGROUPS=tree/sys/fs/cgroup

put() {
	mkdir -p "$(dirname "$1")"
	printf '%b\n' "$2" >"$1"
}

# usage: swaps [USED-KIB]      without an argument there is no swap
swaps() {
	put tree/proc/swaps "Filename\tType\tSize\tUsed\tPriority${1:+\n/dev/vdb\tpartition\t1048576\t\t$1\t\t-2}"
}

# usage: cgroup NAME BYTES-IN-USE
cgroup() {
	put "$CGROUPS/$1/memory.max" max
	put "$CGROUPS/$1/memory.high" max
	put "$CGROUPS/$1/memory.current" "$2"
	put "$CGROUPS/$1/memory.stat" "anon $2"
}

machine() {
	put tree/proc/self/mountinfo '30 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw'
	put "$CGROUPS/cgroup.controllers" memory
	put "$THP/enabled" '[always] madvise never'
	put "$THP/hugepages-64kB/enabled" 'always inherit madvise [never]'
	put "$THP/khugepaged/full_scans" 1
	put "$VM/swappiness" 60
	put "$VM/min_free_kbytes" 67584
	put "$ZSWAP/enabled" N
	swaps
}

# Runs a script that may use the functions above. There is no sample but for its markers.
script() {
	export -f put swaps cgroup
	reclaimscope run --root tree --profile-hz 0 --interval 1h --phase first -- bash -ec "$1"
}

changes() {
	sql "SELECT phase, detail ->> 'key', detail ->> 'from', detail ->> 'to' FROM events
	     WHERE kind = 'setting' ORDER BY run_id, phase_seq, 2"
}

@test "a setting that changes is an event of the phase in which it was written" {
	machine
	cgroup bench 4096
	script 'put $THP/enabled "always madvise [never]"
		reclaimscope mark second
		put $THP/hugepages-64kB/enabled "[always] inherit madvise never"
		put $ZSWAP/enabled Y
		reclaimscope mark quiet
		reclaimscope mark third
		swaps 0
		put $CGROUPS/bench/memory.high 8192
		reclaimscope mark last
		put $VM/swappiness 1
		put $CGROUPS/bench/memory.high max'
	equal "$(changes)" "first|thp.enabled|always|never
second|thp.hugepages-64kB.enabled|never|always
second|zswap.enabled|N|Y
third|cgroup:/bench/memory.high|max|8192
third|swap|$(sql "SELECT value FROM environment WHERE key = 'swap'")|vd 1024 MiB
last|cgroup:/bench/memory.high|8192|max
last|sysctl.vm.swappiness|60|1"
}

@test "a change is noticed without a marker" {
	machine
	start_recorder --root tree --profile-hz 0 --name watched
	put "$VM/swappiness" 10
	eventually sql_gives "SELECT detail ->> 'to' FROM events WHERE kind = 'setting' ORDER BY time DESC LIMIT 1" 10
	stop_recorder
}

@test "values that drift, or are written again as they were, leave no event" {
	machine
	swaps 0
	cgroup bench 4096
	script 'swaps 123456
		put $THP/khugepaged/full_scans 2
		put $VM/min_free_kbytes 67600
		put $VM/swappiness 60
		cgroup bench 8192'
	equal "$(changes)" ""
}

@test "settings whose reading has an effect are in the environment, and are not read again" {
	machine
	put "$VM/lowmem_reserve_ratio" '256\t32'
	script 'put $VM/lowmem_reserve_ratio 1; put $VM/swappiness 1'
	equal "$(changes)" "first|sysctl.vm.swappiness|60|1"
	equal "$(sql "SELECT value FROM environment WHERE key = 'sysctl.vm.lowmem_reserve_ratio'")" "256 32"
}

@test "a change between two runs belongs to neither" {
	machine
	cgroup bench 4096
	start_recorder --root tree --profile-hz 0 --interval 1h
	put "$VM/swappiness" 10
	put "$CGROUPS/bench/memory.max" 8192
	reclaimscope run --name after -- true
	stop_recorder
	equal "$(sql "SELECT name, count(*) FROM events JOIN runs USING (run_id) WHERE kind = 'setting' GROUP BY 1")" \
		"idle|2"
}

@test "the limits of a new cgroup are no change until it has held memory" {
	machine
	script 'cgroup new 0
		reclaimscope mark made
		put $CGROUPS/new/memory.max 8192
		put $CGROUPS/new/memory.current 4096
		reclaimscope mark used
		put $CGROUPS/new/memory.max 4096
		reclaimscope mark removed
		rm -r $CGROUPS/new'
	equal "$(changes)" "used|cgroup:/new/memory.max|8192|4096"
}
