# shellcheck shell=bash
# A guest's job: ten cgroups take anonymous, copy-on-write and file faults without pause.
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
cd /data || exit
reclaimscope record --name busy --duration 630s --profile-hz 0 --socket /run/control &
recorder=$!
until reclaimscope status --socket /run/control >/dev/null 2>&1; do sleep 1; done
for i in {1..10}; do
	mkdir "/sys/fs/cgroup/busy$i"
	(
		echo $BASHPID >"/sys/fs/cgroup/busy$i/cgroup.procs"
		until [ -e /run/stop ]; do
			for kind in anon cow file; do
				faults $kind 300 >/dev/null
			done
		done
	) &
done
wait $recorder
touch /run/stop
wait
