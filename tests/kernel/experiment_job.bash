# shellcheck shell=bash disable=SC2016 # the commands' own shells expand these
# The job of experiment.bats. Each part leaves NAME.log, and NAME.changed with what it left changed.

export CGROUPS=/sys/fs/cgroup MM=/sys/kernel/mm

state() {
	grep -rs . /proc/sys/vm/{swappiness,dirty_*,min_free_kbytes} $MM/lru_gen/enabled $MM/transparent_hugepage \
		/sys/module/zswap/parameters $CGROUPS/{cgroup.subtree_control,server/memory.high} \
		--exclude-dir={stats,khugepaged} || true
	awk '{ print $1, $5 }' /proc/swaps
	find $CGROUPS /run/reclaimscope.undo -maxdepth 1 \( -type d -o -name '*.undo' \) 2>/dev/null || true
}

note_changes() {
	state | diff before - >"/mnt/$1.changed" || true
}

# usage: part NAME ARGUMENT...
part() {
	local status=0
	reclaimscope run --name "$1" "${@:2}" >"/mnt/$1.log" 2>&1 || status=$?
	echo "status $status" >>"/mnt/$1.log"
	note_changes "$1"
}

await() {
	until "$@"; do sleep 0.1; done
}

cd /data || exit
swapon --priority 5 /dev/vda
(umask 077 && dd if=/dev/zero of=swapfile bs=1M count=4 status=none && mkswap swapfile >/dev/null)
reclaimscope record --disable-probe '[!vc]*' --profile-hz 0 &
recorder=$!
await reclaimscope status >/dev/null 2>&1
state >before

part limits --set memory.max=32M,64M --set cpu.max=50000 --rounds 1 -- sh -c \
	'cd $CGROUPS$(cut -d: -f3 /proc/self/cgroup); echo seen {memory.max} $PWD $(cat memory.max cpu.max); sleep 99 &'
for layout in each one; do
	part "$layout" --copies 3 --cgroups $layout -- sh -ec 'reclaimscope mark work
		echo seen {copy} $RECLAIMSCOPE_COPY $(cat /proc/self/cgroup)
		touch $0-{copy}; until [ -e $0-1 -a -e $0-2 -a -e $0-3 ]; do sleep 0.1; done
		echo "1+0 records out"; echo "{copy}000000 bytes copied, 0.5 s, 1 MB/s"
		reclaimscope result wait {copy} --unit ms --lower-is-better' $layout
done
part one_fails --copies 2 -- sh -c '[ {copy} = 1 ]'
part fails_early --copies 2 --duration 3s -- sh -c '[ {copy} = 1 ] || exit 3; exec sleep 99'
part orphan --copies 2 -- sh -c '( (sleep 1; reclaimscope result stray 1; touch sent-{copy}) &)
	until [ -e sent-{copy} ]; do sleep 0.1; done'

echo +memory >$CGROUPS/cgroup.subtree_control
mkdir $CGROUPS/server
state >before
settings=(--set 'sysctl.vm.swappiness=10,100' --set mglru.enabled=off --set thp.enabled=never
	--set thp.hugepages-64kB.enabled=always --set zswap.enabled=on --set zswap.max_pool_percent=7
	--set sysctl.vm.dirty_bytes=9000000 --set swap=off --set cgroup:/server/memory.high=50M)
part settings "${settings[@]}" --rounds 1 -- sh -c 'echo seen {sysctl.vm.swappiness} $(cat /proc/sys/vm/swappiness \
	$MM/lru_gen/enabled /sys/module/zswap/parameters/enabled /sys/module/zswap/parameters/max_pool_percent \
	/proc/sys/vm/dirty_bytes $CGROUPS/server/memory.high; grep -c ^/ /proc/swaps
	grep -oh "\[.*\]" $MM/transparent_hugepage/enabled $MM/transparent_hugepage/hugepages-64kB/enabled)'
part swap --set swap=off,on,/data/swapfile --rounds 1 -- sh -c 'echo seen {swap} $(grep -o "^/\S*" /proc/swaps)'
part refused --set mglru.enabled=off --set thp.enabled=sometimes -- true
part altered --set mglru.enabled=255 -- true
part no_switch --set sysctl.vm.swappiness=on -- true
part undone --set sysctl.vm.dirty_bytes=9000000 --set sysctl.vm.dirty_ratio=5 -- true
part caches --drop-caches --setup 'dd if=/dev/zero of=cached bs=1M count=4' -- sh -c 'echo seen $(fincore -nbo RES cached)'
part kept --setup 'dd if=/dev/zero of=cached bs=1M count=4' -- sh -c 'echo seen $(fincore -nbo RES cached)'
part oom --set memory.max=16M --set memory.swap.max=0 -- tail /dev/zero

for signal in TERM KILL; do
	rm -f began
	reclaimscope run "${settings[@]}" --copies 2 -- sh -c 'sleep 99 & touch began; wait' >/dev/null 2>&1 &
	await test -e began
	[ $signal = KILL ] || part second --drop-caches -- true
	kill -$signal $!
	wait $! || true
	note_changes $signal
done
part next -- pgrep -c -f '^sleep 99'

RANDOM=7
resumed=(reclaimscope run --name resumed --resume "${settings[@]}" --set memory.max=64M --rounds 8 --
	sh -c 'touch began; sleep 0.5; [ $(cat /proc/sys/vm/swappiness) = {sysctl.vm.swappiness} ]')
for try in {1..10}; do
	rm -f began
	"${resumed[@]}" >>/mnt/resumed.log 2>&1 &
	# Every other kill may come during the start.
	[ $((try % 2)) = 0 ] || await test -e began
	sleep "0.$((RANDOM % 100))"
	kill -KILL $! || true
	wait $! || true
done
"${resumed[@]}" >>/mnt/resumed.log 2>&1
note_changes resumed

setpriv --reuid 65534 reclaimscope run --db /tmp/user.db --set swap=off -- true 2>/mnt/user.log || true
kill $recorder
wait
