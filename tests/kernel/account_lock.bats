#!/usr/bin/env bats
# Readtwice in a cgroup each, against all in one: explain must name lru_lock.
# Emulated CPUs queue for a lock only if there are many, and the hypervisor is hidden.
# One that spins gives up its turn on the emulator's thread. That slows the readers only if something
# else takes the turn, so a ninth CPU is kept busy.
# shellcheck disable=SC2154 # the helper sets $series

load helper
load account

setup_file() {
	GUEST_CPUS=9 GUEST_CPU=max,-hypervisor GUEST_MB=384 GUEST_TIMEOUT=400 guest_once <<'JOB'
. /src/tests/kernel/job.bash
cd /data
use_lru classic
mkdir $CGROUPS/{shared,apart{1..8}}
# The readers wait for the mark, since starting takes long, and a busy emulator marks late.
# The phase can still outlast their work by over a second, which must stay a small part of it.
cat >readers <<'END'
for cgroup; do
	(echo 0 >"$cgroup/cgroup.procs" && exec taskset --cpu-list 0-7 planted seconds=12 dozers=0 spin=0 twice=1024 stop=1) &
done >rates
until [ "$(pgrep --count --runstates T planted)" = $# ]; do sleep 0.2; done
reclaimscope mark measure
kill -CONT $(jobs -p)
wait
reclaimscope mark end
awk '{ rate += $2 } END { print "rate", rate }' rates
END
read_in() {
	reclaimscope run --socket /run/test --name "$1" --phase start --result-regex 'rate=rate ([0-9.]+)' \
		--result-unit rate=1/s -- bash readers "${@:2}"
}
reclaimscope record --socket /run/test &
await reclaimscope status --socket /run/test >/dev/null 2>&1
taskset --cpu-list 8 planted seconds=400 dozers=0 >/dev/null &
for _ in 1 2 3; do
	read_in apart $CGROUPS/apart?
	read_in lru_lock $CGROUPS/shared{,,,,,,,}
done
kill $(jobs -p)
wait
JOB
}

@test "spinning on lru_lock comes first" {
	# While they spin, all other work of the emulator's one thread takes another time.
	THREADS=8 leads lru_lock - apart kernel runqueue user fault
}

@test "its time is what the lock's probe timed" {
	positive "$(of_side lru_lock time.lru_lock.ns)"
	near "$(of_side lru_lock time.lru_lock.ns)" "$(of_side lru_lock lru_lock.wait_ns "'system'")" 15
}
