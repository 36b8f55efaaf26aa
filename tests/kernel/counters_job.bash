# shellcheck shell=bash
# The job of counters.bats. Each phase has the files that were read by hand at its two ends.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash
THP=/sys/kernel/mm/transparent_hugepage
ZRAM=/sys/block/zram0
TRACING=/sys/kernel/tracing

by_hand() {
	grep -H . $THP/hugepages-*/stats/* /sys/kernel/debug/zswap/* $ZRAM/{stat,mm_stat,bd_stat} >"$1" || true
}

# usage: phase NAME COMMAND...
phase() {
	by_hand "$1.before"
	mark "$1"
	"${@:2}"
	mark between
	by_hand "$1.after"
}

# usage: traced NAME COMMAND...
traced() {
	echo >$TRACING/trace
	echo 1 >$TRACING/tracing_on
	phase "$@"
	echo 0 >$TRACING/tracing_on
	cp $TRACING/trace "$1.trace"
}

# Or else the programs that read by hand, and that mark, would get large folios too.
with_folios() {
	echo always >$THP/hugepages-64kB/enabled
	"$@"
	echo never >$THP/hugepages-64kB/enabled
}

swap_under_limit() {
	within small folios 24 2
}

keep_pages() {
	within small dd if=/dev/zero of=/data/dirty bs=1M count=40 status=none
	rm /data/dirty
	within small folios 24 2
}

swap_zeros() {
	within small dd if=/dev/zero of=/dev/shm/zeros bs=1M count=20 status=none
	within small python3 -SIc 'import mmap; file = open("/dev/shm/zeros", "rb")
mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[::4096]'
	rm /dev/shm/zeros
}

write_back() {
	echo all >$ZRAM/idle
	echo idle >$ZRAM/writeback
}

for module in /zram/*.ko; do
	/busybox insmod "$module"
done
echo never >$THP/enabled
echo 0 >$TRACING/tracing_on
echo 4096 >$TRACING/buffer_size_kb
echo 1 >$TRACING/events/vmscan/mm_vmscan_lru_shrink_inactive/enable
mkdir "$CGROUPS/small"
echo 12M >"$CGROUPS/small/memory.high"
echo 1 >/sys/module/zswap/parameters/enabled
echo 0 >/sys/module/zswap/parameters/enabled
start_recorder test --budget off --disable-probe={lru_lock\*,zone_lock,mmap_lock,mglru_\*,slab,oom,account,memory_high}

swapon /dev/vda
phase split with_folios folios 16 1 4
phase limited with_folios swap_under_limit
phase disk swap_under_limit
phase zero swap_zeros
for lru in "${lrus[@]}"; do
	use_lru "$lru"
	traced "kept-$lru" keep_pages
done
echo 1 >/sys/module/zswap/parameters/enabled
# Long enough for samples to see the pool, which is empty again when the phase ends.
phase zswap within small folios 24 8
by_hand users.before
reclaimscope run --db /data/users.db --profile-hz 0 --disable-probe '*' --counter 'z=/sys/kernel/debug/zswap/*' \
	--counter "f=$THP/hugepages-*/stats/anon_fault_alloc" --sample 'v=grep zswp /proc/vmstat' -- bash -c \
	"$(declare -f with_folios); THP=$THP; echo 0 >$CGROUPS/small/cgroup.procs; with_folios folios 24 1" 2>users.err
by_hand users.after
echo 0 >/sys/module/zswap/parameters/enabled
swapoff /dev/vda

echo /dev/vda >$ZRAM/backing_dev
echo 64M >$ZRAM/disksize
mkswap /dev/zram0 >/dev/null
swapon /dev/zram0
phase zram swap_under_limit
within small dd if=/usr/bin/python3 of=/dev/shm/held status=none
echo 8M >"$CGROUPS/small/memory.reclaim" || true
phase held sleep 2
phase writeback write_back

cp /proc/zoneinfo zoneinfo
mark rest
sleep 4
cp /proc/buddyinfo buddyinfo
stop_recorders
