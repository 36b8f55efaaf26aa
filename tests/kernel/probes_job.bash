# shellcheck shell=bash
# shellcheck disable=SC2086 # $lru is one word
# The job of probes.bats. The pressure is one process at a time, and mostly clean page cache.
# Two recorders watch the same work: `functions`, and `tracepoints` with --no-function-probes.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# memory.stat lags until the kernel next flushes it. The root's then has all that vmstat has.
# A kernel without that flush holds some events back on each CPU for good.
counters_are_at_rest() {
	kswapd_sleeps || return
	[ ! -e /mnt/flushes-memory-stat ] ||
		awk '/^pg(scan|steal) / { lag -= $2 } /^pg(scan|steal)_(anon|file) / { lag += $2 }
			END { exit lag != 0 }' $CGROUPS/memory.stat /proc/vmstat
}

settle() {
	await counters_are_at_rest
	mark between
}

list_probes() {
	RECLAIMSCOPE_BPF_LOG=1 reclaimscope probes --format csv "$@" 2>>/mnt/bpf.log
}

record_reclaim() {
	use_lru classic
	no_hot_probes=(--disable-probe={fault\*,lru_lock\*})
	start_recorder tracepoints "${no_hot_probes[@]}" --no-function-probes
	start_recorder functions "${no_hot_probes[@]}" --interval 250ms

	# A kernel that preempts one reclaimer inside a program skips it for another on that CPU, and
	# then no count is exact. preempt.bats checks what is said of that.
	taskset --pid 1 "$(pgrep -x kswapd0)" >/dev/null
	taskset --pid 2 $$ >/dev/null
	for lru in "${lrus[@]}"; do
		use_lru "$lru"
		mkdir $CGROUPS/$lru-{limit,idle,oom,anon}
		echo 32M | tee $CGROUPS/$lru-{limit,oom,anon}/memory.max >/dev/null
		mark between

		mark $lru-limit
		read_holes $lru-limit 96
		swapon /dev/vda
		within $lru-anon dd if=/dev/zero of=/dev/null bs=40M count=1 status=none
		swapoff /dev/vda
		settle

		mark $lru-global
		read_holes $lru-global 560
		# With some room, kswapd stays asleep while the counters are read.
		truncate --size -32M /data/holes-$lru-global-*
		echo 1 >/proc/sys/vm/compact_memory
		settle

		if [ $lru = mglru ]; then
			mark generations
			cat /sys/kernel/debug/lru_gen >/mnt/lru_gen
			mark between
		fi

		rm /data/holes-*
		mark $lru-oom
		mkdir $CGROUPS/$lru-oom/child
		echo +memory >$CGROUPS/$lru-oom/cgroup.subtree_control
		within $lru-oom/child dd if=/dev/zero of=/dev/null bs=64M count=1 || true
		mark between
	done
	mark sysrq
	within sysrq choom -n 1000 sleep 100 &
	await pgrep -x sleep --cgroup /sysrq
	echo f >/proc/sysrq-trigger
	wait $! || true
	taskset --pid 3 $$ >/dev/null
	stop_recorders
}

# Page faults of known kinds, and cgroups that come and go. No memory pressure.
record_faults() {
	echo 1 | tee /proc/sys/vm/{drop_caches,compact_memory}
	# The kernel leaves huge pages off in so small a guest.
	echo always >/sys/kernel/mm/transparent_hugepage/enabled
	faults_only=(--disable-probe={reclaim\*,kswapd_time,slab,throttle,memory_high,compact,lru_lock\*,mglru\*,oom})
	swapon /dev/vda
	start_recorder fault-functions --budget off "${faults_only[@]}"
	start_recorder fault-tracepoints --budget off "${faults_only[@]}" --no-function-probes
	for lru in "${lrus[@]}"; do
		use_lru "$lru"
		mark $lru
		for kind in anon cow file shmem; do
			within $lru-$kind faults $kind 20000
		done
		within $lru-thp faults thp 100
		within $lru-swap faults swap 2048
		within $lru-shmem-swap faults shmem-swap 2048
	done
	stop_recorders

	start_recorder brief --budget off --interval 1h "${faults_only[@]}" \
		--cgroup '/again' --cgroup '/deep*' --cgroup-depth 2
	mark lives
	mkdir -p $CGROUPS/deep/er/est
	echo +memory | tee $CGROUPS/deep/{,er/}cgroup.subtree_control
	within deep/er/est faults shmem 500
	rmdir $CGROUPS/deep{/er/est,/er,}
	within unwanted faults shmem 11
	within again faults shmem 7
	rmdir $CGROUPS/again
	within again faults shmem 3
	stop_recorders
}

record_within_a_budget() {
	start_recorder burst "${faults_only[@]}"
	mark burst
	within burst faults anon 24000
	within burst faults repeat 20 major 200 sleep 100000
	stop_recorders

	start_recorder sampled "${faults_only[@]}" --budget 0.5%
	mark storm
	within storm faults anon 150000 &
	sleep 1
	within small faults shmem 300
	wait $!
	stop_recorders
}

cd /data || exit
! grep -qwm1 mem_cgroup_css_rstat_flush /proc/kallsyms || touch /mnt/flushes-memory-stat
use_lru "${lrus[-1]}"
list_probes >/mnt/functions.csv
list_probes --no-function-probes >/mnt/tracepoints.csv
record_reclaim
record_faults
record_within_a_budget
