# shellcheck shell=bash
# The job of mm_locks.bats. ftrace, set up by the caller, records the same waits as the recorder.
# usage: . mm_locks_job.bash NAME [RECORDER-FLAG]...

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# The kind of each contended lock, and the function that wanted it.
callers() {
	awk '/<stack trace>/ { done = 0; kind = "" } done || $1 != "=>" { next }
		$2 ~ /spin_lock/ { kind = "spin"; next }
		kind != "spin" && $2 ~ /^(rwsem_|down_|mmap_.*_lock)/ { kind = "rwsem"; next }
		kind { print kind, $2; done = 1 }' trace
}

echo 16384 >buffer_size_kb
echo never >/sys/kernel/mm/transparent_hugepage/enabled
# With short lists for each CPU, pages go to and from the zone all the time.
echo 2000 >/proc/sys/vm/percpu_pagelist_high_fraction
others=(--disable-probe={fault\*,reclaim\*,kswapd_time,slab,throttle,memory_high,compact,mglru\*,oom,lru_lock_acquire})
start_recorder "$1" --budget off "${@:2}" "${others[@]}"
[ "$1" != guest ] || start_recorder budgeted --disable-probe='[!m]*'
mark fight
echo 1 >tracing_on
within busy mappers 4 500 64
# Waits for zone->lock come by chance, so the load goes on until there are enough to compare.
for _ in {1..5}; do
	mappers=()
	for _ in 1 2 3 4; do
		within busy mappers 1 30 8192 &
		mappers+=($!)
	done
	wait "${mappers[@]}"
	[ "$(callers | grep -cE '^spin (rmqueue|free_pcppages_bulk)')" -lt 10 ] || break
done
echo 0 >tracing_on
stop_recorders
callers >"/mnt/$1.callers"
