#!/usr/bin/env bats
# Under full preemption, the kernel skips a program while another task is preempted inside it.
# Four readers share a CPU and a cgroup's limit, and a real-time task keeps preempting them.
# Then processes that take a known number of page faults share one.
# shellcheck disable=SC2030,SC2031 # each test sets its own database

load helper

setup_file() {
	GUEST_TIMEOUT=400 guest_once <<'JOB'
. /src/tests/kernel/job.bash
cp /sys/kernel/debug/sched/preempt .
mkdir $CGROUPS/limit
echo 16M >$CGROUPS/limit/memory.max
start_recorder test --disable-probe={fault\*,lru_lock\*}
# The audit allows more at the edge of a run.
sleep 0.2
mark work
(
	taskset -pc 1 $BASHPID >/dev/null
	chrt --fifo 1 python3 -S -c 'import time
while True: time.sleep(0.0003)' &
	waker=$! readers=()
	for _ in 1 2 3 4; do
		read_holes limit 48 &
		readers+=($!)
	done
	wait "${readers[@]}"
	awk '/^voluntary_ctxt/ { print $2 }' /proc/$waker/status >preemptions
	kill $waker
)
mark between
sleep 1
mark rest
sleep 2
stop_recorders

others=(--disable-probe={reclaim\*,kswapd_time,memory_high,lru_lock,mglru\*,slab,throttle,compact,oom,account})
start_recorder faults --budget off "${others[@]}" --disable-probe=lru_lock_acquire
for kind in anon cow; do
	mark $kind
	taskset 1 faults $kind 30000 &
	taskset 1 faults $kind 30000
	wait $!
done
stop_recorders

# The lock is mostly taken with preemption off, so its program is seldom skipped.
interrupt_the_lock() {
	local before
	before=$(recursion_misses "$1")
	taskset 1 faults anon 100000 &
	chrt --fifo 1 taskset 1 faults repeat 1000 anon 32 sleep 500
	wait $!
	[ "$(recursion_misses "$1")" -gt "$before" ]
}
start_recorder lock --budget off "${others[@]}" --disable-probe=fault\*
recorder=$!
mark work
await interrupt_the_lock $recorder
stop_recorders
JOB
}

# usage: missed [PHASE]
missed() {
	sql "SELECT CAST(total(value) AS INTEGER) FROM totals WHERE phase GLOB '${1:-*}'
		AND metric = 'self.lost' AND label = 'missed_hooks'"
}

@test "no time is counted once the work has ended" {
	contains "$(<preempt)" "(full)"
	between "$(<preemptions)" 500 1e9
	for metric in reclaim.memcg.ns reclaim.slab.ns mglru.evict.ns mglru.aging.ns; do
		equal "$metric $(total rest $metric)" "$metric 0"
	done
}

@test "four tasks stall for no longer than four times the phase" {
	between "$(total work reclaim.memcg.ns)" 1 "$(sql "SELECT 4e9 * seconds FROM phases WHERE phase = 'work'")"
}

@test "few pages go uncounted, and then hooks are reported as missed and the audit says so" {
	local stolen counted
	stolen=$(total work 'vmstat.pgsteal_[af]*') counted=$(total work 'reclaim.reclaimed.*')
	positive "$stolen"
	between "$counted" $((stolen * 80 / 100)) "$stolen"
	[ "$counted" = "$stolen" ] || positive "$(missed)"
	echo "# $counted of $stolen pages were counted" >&3
	# The audit allows 2%, 1,024 pages that are under way, and 250 that each of two CPUs holds back.
	[ "$counted" -ge $(((stolen - 1524) * 98 / 100)) ] || contains "$(mismatches)" "work pages_reclaimed"
}

@test "a start and an end that don't belong together add no pages or objects" {
	between "$(total work reclaim.slab.scanned)" 0 "$(total work vmstat.slabs_scanned)"
	between "$(total work mglru.evict.pages)" 1 "$(total work 'vmstat.pgsteal_[af]*')"
}

# Prints a figure's low and high.
# usage: interval PHASE FIGURE
interval() {
	reclaimscope show "1@$1" --format csv | tr -d '\r' | grep ",system,$2," | cut -d, -f11,12
}

@test "the intervals of faults hold those whose hooks were skipped" {
	local kind low high
	export RECLAIMSCOPE_DB=faults.db
	positive "$(missed)"
	for kind in anon cow; do
		IFS=, read -r low high < <(interval $kind fault.$kind.count)
		echo "# $kind: $(total $kind fault.$kind.count) of 60000, from $low to $high" >&3
		between "$low" 40000 "$(total $kind vmstat.pgfault)"
		between "$high" 60000 80000
	done
}

@test "acquisitions of lru_lock have room for those that the kernel skipped" {
	local low high skipped
	export RECLAIMSCOPE_DB=lock.db
	IFS=, read -r low high < <(interval work lru_lock.acquired)
	skipped=$(missed work)
	echo "# from $low to $high, with $skipped skipped" >&3
	positive "$skipped"
	equal $((high - low)) "$skipped"
}
