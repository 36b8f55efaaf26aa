# shellcheck shell=bash
# The job of account.bats: plants each memory cause in a cgroup of its own, with three runs a side.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# The cgroup has the side's name.
# usage: side NAME [FILE=LIMIT] [KEY=NUMBER]...
side() {
	mkdir -p "$CGROUPS/$1"
	[ -z "$2" ] || echo "${2#*=}" >"$CGROUPS/$1/${2%%=*}"
	# shellcheck disable=SC2016 # the inner shell expands them
	reclaimscope run --socket /run/test --name "$1" --repeat 3 --phase start --mark-on measure=^ready \
		--result-regex 'rate=rate ([0-9.]+)' --result-unit rate=1/s -- \
		sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$CGROUPS/$1" planted seconds=3 "${@:3}"
}

drop_file() {
	dd if=planted.data iflag=nocache count=0 status=none
}

cd /data || exit
echo +io +cpu >$CGROUPS/cgroup.subtree_control
reclaimscope record --socket /run/test --no-function-probes --disable-probe={fault\*,mglru\*} &
await reclaimscope status --socket /run/test >/dev/null 2>&1
truncate --size 0 planted.data

side plain "" memory=4 mib=24

# Without a limit on the disk's rate, an emulated one is done before an emulated CPU has gone to sleep.
slow_disks() {
	local device
	mkdir "$CGROUPS/$1"
	for device in /sys/block/vd?/dev; do
		echo "$(<"$device") ${2:-riops=100}" >"$CGROUPS/$1/io.max"
	done
}

swapon /dev/vda
echo 0 >/proc/sys/vm/page-cluster
slow_disks swap_in
side swap_in memory.max=16M memory=4 mib=24
swapoff /dev/vda

side memory_high memory.high=23M memory=4 mib=24 faults=16

planted seconds=0 mapped=1 mib=24 >/dev/null
drop_file
slow_disks read
side read memory.max=4M mapped=4 mib=24

slow_disks dirty_throttle wbps=2000000
echo 2000000 >/proc/sys/vm/dirty_bytes
side dirty_throttle "" dirty=16 mib=24

side runqueue "cpu.max=30000 100000" memory=4 mib=24

kill $!
wait
