# shellcheck shell=bash
# The job of numa.bats. Each CPU is on a node of its own.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

settle() {
	await kswapd_sleeps
	mark between
}

# Maps 2,000 shared pages on one node, and uses them from the other until the kernel has noticed.
take_hinting_faults() {
	within hints python3 -S - <<'PYTHON'
import mmap, os, signal
signal.alarm(60)
os.sched_setaffinity(0, [0])
pages = mmap.mmap(-1, 2000 * mmap.PAGESIZE)
pages[::mmap.PAGESIZE] = bytes(2000)
os.sched_setaffinity(0, [1])
while int(dict(map(str.split, open("/proc/vmstat")))["numa_hint_faults"]) < 2000:
    for _ in range(200):
        pages[::mmap.PAGESIZE] = bytes(2000)
PYTHON
}

cd /data || exit
echo 0 >/proc/sys/kernel/numa_balancing

start_recorder test --disable-probe={fault\*,lru_lock\*,mglru_\*}
mark global
read_holes global 400
rm /data/holes-*
settle
# Under MGLRU, node reclaim frees nothing here.
use_lru classic
echo 1 >/proc/sys/vm/zone_reclaim_mode
mark local
(taskset -pc 1 $BASHPID >/dev/null && read_holes local 200)
echo 0 >/proc/sys/vm/zone_reclaim_mode
rm /data/holes-*
settle
stop_recorders

use_lru mglru
start_recorder late --budget off --disable-probe={reclaim\*,kswapd_time,slab,throttle,memory_high,compact,mglru_\*,oom,lru_lock}
mark hints
echo 1 >/proc/sys/kernel/numa_balancing
take_hinting_faults
echo 0 >/proc/sys/kernel/numa_balancing
mark between
for state in /sys/devices/system/node/node2/memory[0-9]*/state; do
	echo online_movable >"$state"
done
echo +cpuset >$CGROUPS/cgroup.subtree_control
mkdir $CGROUPS/late
echo 2 >$CGROUPS/late/cpuset.mems
mark late
read_holes late 32
cat /proc/sys/vm/stat_refresh
stop_recorders
