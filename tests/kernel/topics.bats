#!/usr/bin/env bats
# What `compare` leads with, for 64 kB folios against none, and for zswap against a swap disk.
load helper

setup_file() {
	GUEST_TIMEOUT=600 guest_once <<'JOB'
. /src/tests/kernel/job.bash
echo never >/sys/kernel/mm/transparent_hugepage/enabled
swapon /dev/vda
mkdir "$CGROUPS/small"
echo 12M >"$CGROUPS/small/memory.high"
reclaimscope run --db /data/folios.db --rounds 3 --set thp.hugepages-64kB.enabled=never,always -- folios 64 1 4 >folios.out
echo never >/sys/kernel/mm/transparent_hugepage/hugepages-64kB/enabled
# A run may last under a second, and the ratio needs a sample while zswap holds its pages.
reclaimscope run --db /data/zswap.db --rounds 3 --set zswap.enabled=off,on --budget off --interval 200ms -- \
	sh -c "echo 0 >$CGROUPS/small/cgroup.procs; exec folios 20 2" >zswap.out
JOB
}

# The figures of the first table of telemetry, after its title.
leading() {
	sed -n '/^What moved/,$p' "$1" | awk 'NR == 3 { print } NR > 4 && !/^  / { exit } NR > 4 { print $1 }' | xargs
}

@test "folios of 64 kB lead with their allocations, fallbacks and splits, and the rates of both" {
	local figure
	[[ $(leading folios.out) == "Large folios: mthp.anon_fault_alloc:64kB "* ]]
	for figure in anon_fault_fallback fallback_rate split split_rate; do
		contains "$(leading folios.out) " "mthp.$figure:64kB "
	done
	lacks "$(<folios.out)" swapin.
}

@test "zswap leads with its traffic, writeback, rejects and ratio, the disk's traffic, and both latencies" {
	local figure
	[[ $(leading zswap.out) == "Swap, zswap and zram: "* ]]
	for figure in pages.zswapped_{in,out} zswap.{written_back,rejected,ratio} vmstat.pswp{in,out} swapin.{disk,zswap}.mean_ns; do
		contains "$(leading zswap.out) " " $figure "
	done
	lacks "$(<zswap.out)" "Large folios"
}
