#!/usr/bin/env bats
# CPU profiles where the kernel's state must change: cgroups, mounts, CPUs and sysctls.
load helper
load ../cli/profile

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	build_spin outer on_the_host
	build_spin inner in_the_container
	build_spin packaged by_build_id -Wl,--build-id=0xabcdef01
	objcopy --only-keep-debug packaged cdef01.debug
	strip packaged
	cat >workload.sh <<-'END'
		# The first touch of a page of the guest also faults on the host.
		for name in warmup:100000 few:10000 many:100000; do
			reclaimscope mark "${name%:*}"
			reclaimscope result rounds 1
			for _ in 1 2 3; do faults anon "${name#*:}"; done
		done
		reclaimscope mark cgroups
		mkdir -p /sys/fs/cgroup/brief/leaf
		sh -c 'echo $$ >/sys/fs/cgroup/brief/leaf/cgroup.procs; exec ./member 100'
		rmdir /sys/fs/cgroup/brief/leaf
		reclaimscope mark container
		unshare --mount sh -c 'mount --bind inner outer; ./outer 50; sleep 2'
		reclaimscope mark host
		./outer 50
		./packaged 50
		reclaimscope mark module
		dd if=/dev/zero of=written bs=512 count=10000
		reclaimscope mark hotplug
		echo 1 >/sys/devices/system/cpu/cpu1/online
		sleep 2
		taskset -c 1 ./late 100
		echo 0 >/sys/devices/system/cpu/cpu1/online
		echo 1 >/sys/devices/system/cpu/cpu1/online
		sleep 3
		taskset -c 1 ./back 100
	END
	guest_once <<-'JOB'
		cp outer inner packaged workload.sh /data
		install -D cdef01.debug /usr/lib/debug/.build-id/ab/cdef01.debug
		cd /data
		for name in member late back; do cp outer $name; done
		echo +memory >/sys/fs/cgroup/cgroup.subtree_control
		echo 0 >/sys/devices/system/cpu/cpu1/online
		reclaimscope run --name main --profile-hz 499 --budget off -- sh -e workload.sh
		echo 2 >/proc/sys/kernel/kptr_restrict
		reclaimscope run --name hidden --disable-probe '[!p]*' --profile-hz 499 -- \
			faults anon 10000 2>/mnt/hidden.log
		cat /proc/sys/kernel/kptr_restrict >/mnt/kptr_restrict
		grep -w do_anonymous_page /proc/kallsyms >/mnt/not-inlined || true
	JOB
}

@test "ten times the anonymous faults show in do_anonymous_page, or where it is inlined" {
	local function=handle_mm_fault
	[ ! -s not-inlined ] || function=do_anonymous_page
	diff_json main@few main@many --per rounds --comm faults --kernel --sort total
	equal "$(cell $function verdict)" more
	between "$(cell $function ratio)" 5 20
}

@test "a process that has gone, from a cgroup that has gone, is in its memory cgroup" {
	equal "$(busiest member scope)" cgroup:/brief
}

@test "a container's file at the host's path has its own names" {
	equal "$(sql "SELECT phase, function FROM functions WHERE object = 'outer'
		AND function GLOB '*_the_*' ORDER BY phase_seq" | xargs)" \
		"container|in_the_container host|on_the_host"
}

@test "a debug file is found by build id" {
	equal "$(busiest packaged)" by_build_id
}

@test "modules and BPF programs have their names" {
	between "$(sql "SELECT sum(total) FROM functions WHERE object = '[ext4]'
		AND function = 'ext4_buffered_write_iter'")" 1 1e9
	between "$(sql "SELECT sum(total) FROM functions WHERE object = '[bpf]'
		AND function GLOB 'bpf_prog_*'")" 1 1e9
}

@test "a CPU that comes online, or comes back, is profiled from then on" {
	equal "$(busiest late) $(busiest back)" "on_the_host on_the_host"
}

@test "with kernel addresses hidden there is one warning, and kernel frames are unknown" {
	equal "$(grep -c kptr_restrict hidden.log) $(cat kptr_restrict)" "1 2"
	equal "$(sql "SELECT DISTINCT function FROM functions WHERE run_id = 2 AND object = '[kernel]'")" \
		'[unknown]'
}
