# shellcheck shell=bash
# The job of audit.bats. Two whole recorders watch the same work as several that each lack one hook,
# after which they are named.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# Starts a recorder with one probe of eBPF, and leaves a hook out of it.
# usage: start_without HOOK PROBE-GLOB
start_without() {
	local probe off=()
	for probe in fault{,_kinds} reclaim{,_pages,_wait} kswapd_time slab throttle compact oom \
		lru_lock{,_acquire} mglru{,_aging,_evict} memory_high; do
		# shellcheck disable=SC2053 # it is a glob
		[[ $probe = $2 ]] || off+=(--disable-probe "$probe")
	done
	RECLAIMSCOPE_SKIP_HOOKS="*$1*" start_recorder "$1" --budget off --interval 1h "${off[@]}"
}

cd /data || exit
use_lru classic
mkdir $CGROUPS/{limit,small}
echo 16M >$CGROUPS/limit/memory.max
echo 4M >$CGROUPS/small/memory.high

# Those that time faults come last, as they slow the others' start.
start_without lru_isolate reclaim_pages
start_without direct_reclaim_end reclaim
start_without memcg_reclaim_begin reclaim
start_without balance_pgdat kswapd_time
start_without shrink_slab_end slab
start_without compaction_begin compact
start_without mark_victim oom
start_recorder functions
start_recorder tracepoints --no-function-probes --interval 250ms
start_without new_anon_rmap 'fault*'
start_without do_huge_pmd_anonymous_page 'fault*'
start_without swap 'fault*'

mark faults
faults anon 5000
# The kernel leaves huge pages off in so small a guest.
echo madvise >/sys/kernel/mm/transparent_hugepage/enabled
faults thp 20
# Without a limit, the pages would wait in the swap cache, and the kernel would count none.
swapon /dev/vda
within small faults swap 3072
swapoff /dev/vda

mark limit
read_holes limit 48
within limit dd if=/dev/zero of=/dev/null bs=32M count=1 || true

mark global
read_holes a 400
# Now kswapd is kept short of CPU time, so that the readers have to reclaim too.
renice -n 19 -p "$(pgrep -x kswapd0)" >/dev/null
readers=()
for name in a b c d; do
	read_holes $name 30 &
	readers+=($!)
done
wait "${readers[@]}"
stat /data/missing-{1..8000} >/dev/null 2>&1 || true
echo 2 >/proc/sys/vm/drop_caches
echo 1 >/proc/sys/vm/compact_memory
stop_recorders
