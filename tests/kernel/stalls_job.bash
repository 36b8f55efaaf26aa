# shellcheck shell=bash
# The job of stalls.bats. Three recorders watch: `functions`, in a pid namespace of its own;
# `tracepoints`, with --no-function-probes; and `deaf`, which misses each end of reclaim at a limit.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

NODE_RECLAIM=/sys/devices/system/node/node0/reclaim
PREEMPTION=/sys/kernel/debug/sched/preempt

start_recorders() {
	local only=(--disable-probe={fault\*,lru_lock\*,mglru_\*,oom,throttle,kswapd_time})

	RECLAIMSCOPE_SKIP_HOOKS=mm_vmscan_memcg_reclaim_end start_recorder deaf "${only[@]}" \
		--disable-probe={memory_high,reclaim_\*,compact,slab} --interval 500ms 2>/mnt/deaf.log
	start_recorder tracepoints "${only[@]}" --no-function-probes
	unshare --pid --fork reclaimscope record --db /data/functions.db --socket /run/functions \
		--name functions --profile-hz 0 "${only[@]}" --interval 250ms --stall-threshold 1us &
	until reclaimscope status --socket /run/functions >/dev/null 2>&1; do
		kill -0 $!
		sleep 0.5
	done
	recorders+=(functions)
	pgrep -P $! >/mnt/recorder.pid
}

# usage: limit CGROUP FILE VALUE
limit() {
	mkdir -p "$CGROUPS/$1"
	echo "$3" >"$CGROUPS/$1/$2"
}

# usage: has_stalled_for CGROUP MICROSECONDS
has_stalled_for() {
	[ "$(awk -F= 'NR == 1 { print $NF }' "$CGROUPS/$1/memory.pressure")" -gt "$2" ]
}

# usage: events_differ CGROUP EARLIER
events_differ() {
	[ "$(<"$CGROUPS/$1/memory.events")" != "$2" ]
}

change_settings() {
	mark settings
	echo 17 >/proc/sys/vm/swappiness
	echo always >/sys/kernel/mm/transparent_hugepage/defrag
	swapon /dev/vda
	mark settings-again
	swapoff /dev/vda
	echo 7 >/sys/module/zswap/parameters/max_pool_percent
	limit high memory.high 8M
}

# With no swap, reclaim takes the page cache and then fails. The last sleep is cut short by SIGKILL.
exceed_memory_high() {
	tail --version >/dev/null # so that its own pages are charged elsewhere
	mark high-cache
	read_holes high 24
	mark high-anon
	(echo 0 >$CGROUPS/high/cgroup.procs && exec tail /dev/zero) &
	await has_stalled_for high 3000000
	kill -KILL $!
	wait $! || true
}

# A socket's buffers are charged in an interrupt, which leaves the reclaim to a worker.
receive_over_memory_high() {
	local socket before
	mark listen
	mkdir $CGROUPS/socket
	(echo 0 >$CGROUPS/socket/cgroup.procs && exec /busybox nc -l -p 7000 -e /busybox sleep 100) &
	await grep -q ':1B58 ' /proc/net/tcp /proc/net/tcp6
	exec {socket}>/dev/tcp/127.0.0.1/7000
	sleep 0.5
	limit socket memory.high 4096
	mark worker
	before=$(<$CGROUPS/socket/memory.events)
	head -c 32K /dev/zero >&$socket
	await events_differ socket "$before"
	sleep 0.5
	mark hang-up
	limit socket memory.high max
	kill -KILL $!
	wait $! || true
	exec {socket}>&-
}

reclaim_on_request() {
	mark fill
	read_holes cache 48
	mark lowered
	limit cache memory.max 32M
	if [ -e $CGROUPS/cache/memory.reclaim ]; then
		mark requested
		echo 8M >$CGROUPS/cache/memory.reclaim
	fi
	if [ -e $NODE_RECLAIM ]; then
		mark node-requested
		echo 8M >$NODE_RECLAIM
	fi
}

# The reader lives on, so its last timer is neither started again nor freed.
reach_a_limit_and_rest() {
	mark limit
	limit limit memory.max 8M
	truncate --size 16M holes
	mkfifo wake
	(echo 0 >$CGROUPS/limit/cgroup.procs && exec cat holes wake >/dev/null) &
	exec {wake}>wake
	mark rest
	sleep 4
	mark woken
	exec {wake}>&-
	wait $!
}

# Its cgroup is full of page cache, from a process with the recorder's name.
make_the_recorder_reclaim() {
	local before
	mark namesake
	limit recorder memory.max 4M
	cp /usr/bin/cat /tmp/reclaimscope
	cat /mnt/recorder.pid >$CGROUPS/recorder/cgroup.procs
	truncate --size 8M more-holes
	within recorder /tmp/reclaimscope more-holes >/dev/null
	mark recorder
	before=$(<$CGROUPS/recorder/memory.events)
	until events_differ recorder "$before"; do
		reclaimscope mark --socket /run/functions recorder
	done
	cat /mnt/recorder.pid >$CGROUPS/cgroup.procs
}

# Raising the reserves leaves less than half of them free, which is when direct reclaim must wait.
# kswapd can't run before the task sleeps.
exhaust_the_reserves() {
	local reserves
	reserves=$(</proc/sys/vm/min_free_kbytes)
	mark fill
	read_holes global "$(awk '/^MemFree/ { print int($2 / 1024) }' /proc/meminfo)"
	mark reserves
	taskset --pid 1 "$(pgrep -x kswapd0)" >/dev/null
	# Should kswapd balance the DMA zone first, it rests, and the task waits for ever.
	timeout 5 chrt --fifo 1 taskset 1 \
		bash -c 'echo 80000 >/proc/sys/vm/min_free_kbytes; printf -v spaces %4000000s' ||
		[ $? = 124 ]
	echo "$reserves" >/proc/sys/vm/min_free_kbytes
	mark end
}

# Two processes on one CPU preempt each other. Succeeds if that happened within a probe's program.
# usage: race RECORDER-PID
race() {
	local before racers=()
	before=$(recursion_misses "$1")
	for _ in 1 2; do
		taskset 1 faults anon 20000 &
		racers+=($!)
	done
	wait "${racers[0]}" && wait "${racers[1]}" || exit
	[ "$(recursion_misses "$1")" -gt "$before" ]
}

preempt_the_probes() {
	start_recorder preempted --budget off --disable-probe={lru_lock\*,fault_kinds,mglru\*,slab,oom}
	local recorder=$!
	echo full >$PREEMPTION
	mark race
	await race $recorder
	mark rest
	recursion_misses $recorder >/mnt/misses
	stop_recorders
}

cd /data || exit
# Some kernels read ahead by more than these cgroups may hold.
echo 128 >/sys/block/vdb/queue/read_ahead_kb
mkdir $CGROUPS/high
start_recorders
change_settings
exceed_memory_high
receive_over_memory_high
reclaim_on_request
reach_a_limit_and_rest
make_the_recorder_reclaim
exhaust_the_reserves
kill "$(</mnt/recorder.pid)"
recorders=(deaf tracepoints)
stop_recorders
[ ! -e $PREEMPTION ] || preempt_the_probes
