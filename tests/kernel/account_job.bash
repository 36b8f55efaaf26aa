# shellcheck shell=bash
# The job of account.bats: plants each memory cause in a cgroup of its own, with three runs a side.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# The runs and their cgroup have the side's name.
# usage: side NAME [FILE=LIMIT]... -- COMMAND...
side() {
	local name=$1
	mkdir "$CGROUPS/$name"
	while shift && [ "$1" != -- ]; do
		echo "${1#*=}" >"$CGROUPS/$name/${1%%=*}"
	done
	# shellcheck disable=SC2016 # the inner shell expands them
	reclaimscope run --socket /run/test --name "$name" --repeat "${RUNS:-3}" --phase start \
		--mark-on measure=^ready --result-regex 'rate=rate ([0-9.]+)' --result-unit rate=1/s -- \
		sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$CGROUPS/$name" "${@:2}"
}

drop_file() {
	dd if=planted.data iflag=nocache count=0 status=none
}

cd /data || exit
echo +io +cpu >$CGROUPS/cgroup.subtree_control
use_lru classic
reclaimscope record --socket /run/test --disable-probe={fault\*,mglru\*,lru_lock_acquire,slab} &
await reclaimscope status --socket /run/test >/dev/null 2>&1
loop=(planted seconds=2 mib=12)
swap=$(</sys/block/vda/dev)
disk=$(findmnt --noheadings --output MAJ:MIN /data | tr -d ' ')

side plain -- "${loop[@]}" memory=4
side runqueue cpu.max='30000 100000' -- "${loop[@]}" memory=4
side memory_high memory.high=46M -- "${loop[@]}" memory=4 faults=16 mib=48

# Unless it is slowed, an emulated disk is done before an emulated CPU has gone to sleep.
swapon /dev/vda
echo 0 >/proc/sys/vm/page-cluster
side swap_in memory.max=9M io.max="$swap riops=200" -- "${loop[@]}" memory=4
swapoff /dev/vda

"${loop[@]}" seconds=0 mapped=1 >/dev/null
drop_file
side read memory.max=2M io.max="$disk riops=200" -- "${loop[@]}" mapped=4 mib=2

# The holes of a file are read without a disk, so there is only the reclaim, and the faults.
side faulting -- "${loop[@]}" faults=10
mv planted.data written.data
truncate --size 12M planted.data
side reclaim memory.max=2M -- "${loop[@]}" mapped=4
mv written.data planted.data

# The first run fills what may be dirty, and teaches the kernel the disk's speed.
echo 2000000 >/proc/sys/vm/dirty_bytes
RUNS=4 side dirty_throttle io.max="$disk wbps=4000000" -- "${loop[@]}" dirty=16

truncate --size 48M holes-1 holes-2 holes-3
# shellcheck disable=SC2016
read_twice=(sh -c 'echo ready; for file in holes-? holes-?; do cat $file >/dev/null & done; wait')
side lru_lock memory.max=32M -- "${read_twice[@]}"

kill $!
wait
