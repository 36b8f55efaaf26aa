# shellcheck shell=bash
# The job of lru_lock.bats: vm-scalability's readtwice, two readers of one sparse file in each of
# four cgroups, and then all of them in one. ftrace, set up by the caller, records the same waits.
# usage: . lru_lock_job.bash NAME

# shellcheck source=job.bash
. /src/tests/kernel/job.bash
name=$1

read_twice() {
	local cgroup file readers=()
	for cgroup in "$@"; do
		file=$(mktemp /data/holes.XXXX)
		truncate --size 48M "$file"
		for _ in 1 2; do
			within "$cgroup" cat "$file" >/dev/null &
			readers+=($!)
		done
	done
	wait "${readers[@]}"
}

# Leaves the function that wanted each contended spinlock in NAME-PHASE.callers.
# usage: traced PHASE COMMAND...
traced() {
	echo >trace
	mark "$1"
	echo 1 >tracing_on
	"${@:2}"
	echo 0 >tracing_on
	mark between
	# _raw_spin_lock*() may jump to the slow path, and then leaves no frame.
	awk '/<stack trace>/ { done = below = 0 } done || $1 != "=>" { next }
		$2 ~ /spin_lock/ { below = 1; next } below { print $2; done = 1 }' trace >"/mnt/$name-$1.callers"
}

echo 8192 >buffer_size_kb
mkdir "$CGROUPS"/{busy{1,2,3,4},shared,idle}
echo 16M | tee "$CGROUPS"/busy?/memory.max >/dev/null
echo 64M >"$CGROUPS/shared/memory.max"
within idle sleep 1000 &
disown
start_recorder "$name" --budget off --disable-probe={fault\*,reclaim\*,kswapd_time,slab,throttle,memory_high,compact,mglru\*,oom}
for lru in "${lrus[@]}"; do
	use_lru "$lru"
	traced "$lru-apart" read_twice busy1 busy2 busy3 busy4
	traced "$lru-shared" read_twice shared shared shared shared
done
# Without reclaim, nearly all who take a cgroup's lock call this helper, whose hits a kprobe counts.
if echo 'p:helper folio_lruvec_lock_irqsave' >kprobe_events 2>/dev/null; then
	mark counted
	within roomy bash -c 'echo 1 >events/kprobes/helper/enable
		for _ in 1 2 3 4; do truncate --size 64M /data/once; cat /data/once >/dev/null; rm /data/once; done
		echo 0 >events/kprobes/helper/enable'
	mark between
	awk '{ print $2 }' kprobe_profile >"/mnt/$name.hits"
fi
stop_recorders
