# shellcheck shell=bash
# The job of account.bats: plants each memory cause in a cgroup of its own, with three runs a side.

# shellcheck source=job.bash
. /src/tests/kernel/job.bash

# The runs and their cgroup have the side's name. They run in that, or in its child $LEAF.
# usage: side NAME [FILE=LIMIT]... -- COMMAND...
side() {
	local name=$1
	mkdir -p "$CGROUPS/$name/${LEAF:-}"
	while shift && [ "$1" != -- ]; do
		echo "${1#*=}" >"$CGROUPS/$name/${1%%=*}"
	done
	# shellcheck disable=SC2016 # the inner shell expands them
	reclaimscope run --socket /run/test --name "$name" --repeat 3 --phase start \
		--mark-on measure=^ready --result-regex 'rate=rate ([0-9.]+)' --result-unit rate=1/s -- \
		sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$CGROUPS/$name/${LEAF:-}" "${@:2}"
}

cd /data || exit
echo +io +cpu >$CGROUPS/cgroup.subtree_control
use_lru classic
# Emulating arm64 makes passes so dear that too few would tell refaults from other reads.
budget=()
[ "$(uname -m)" != aarch64 ] || budget=(--budget 20%)
# Off the loop's CPU, since PSI counts a stalled thread's wait for one.
taskset 1 reclaimscope record --socket /run/test "${budget[@]}" &
await reclaimscope status --socket /run/test >/dev/null 2>&1
# On one CPU, since PSI is a mean over the CPUs that a cgroup has used.
loop=(taskset 2 planted seconds=2 mib=12)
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

# PSI counts the wait for a page only if that had been active before it was evicted.
"${loop[@]}" seconds=0 mapped=1 >/dev/null
dd if=planted.data iflag=nocache count=0 status=none
within read "${loop[@]}" mapped=64 >/dev/null
within read cat planted.data{,,} >/dev/null
# It also counts the CPU time of asking for that page, which the wait must dwarf.
side read memory.max=12M io.max="$disk riops=50" -- "${loop[@]}" mapped=4

# The holes of a file are read without a disk, so there is only the reclaim, and the faults. Reclaim
# takes longer than those if it must walk many empty cgroups, which lie too deep to have series.
rm planted.data
truncate --size 200M planted.data
for parent in "$CGROUPS"/reclaim{,/a,/a/b,/a/b/c}; do
	mkdir "$parent"
	echo +memory >"$parent/cgroup.subtree_control"
done
mkdir "$parent"/{1..600}
LEAF=work side reclaim memory.max=20M -- "${loop[@]}" mapped=4 mib=200
rmdir "$parent"/{1..600}
rm planted.data

# The first run makes the file, and teaches the kernel the disk's speed.
echo 2000000 >/proc/sys/vm/dirty_bytes
mkdir "$CGROUPS/dirty_throttle"
echo "$disk wbps=4000000" >"$CGROUPS/dirty_throttle/io.max"
within dirty_throttle "${loop[@]}" dirty=16 >/dev/null
side dirty_throttle -- "${loop[@]}" dirty=16

truncate --size 48M holes-1 holes-2 holes-3
# shellcheck disable=SC2016
read_twice=(sh -c 'echo ready; for file in holes-? holes-?; do cat $file >/dev/null & done; wait')
side lru_lock memory.max=32M -- "${read_twice[@]}"

kill $!
wait
