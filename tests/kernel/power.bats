#!/usr/bin/env bats
# The machine sleeps, and later loses power. A second boot reads what is left on the disk.

load helper

setup_file() {
	# With a second CPU, a guest in QEMU 7.2 can hang as it wakes, whatever it runs.
	export GUEST_DISK=$BATS_FILE_TMPDIR/disk GUEST_CPUS=1
	# The shared folders don't outlive a suspend, so all that runs after it is copied to memory.
	guest_once <<-'JOB' 2>/dev/null || true
		mkdir -p /jail/{proc,sys,data,dev,run}
		cp /busybox /build/reclaimscope /jail
		ldd /build/reclaimscope | grep -o '/[^ ]*' | xargs cp --parents --dereference -t /jail
		for folder in proc sys data dev; do mount --rbind /$folder /jail/$folder; done
		cd /
		exec chroot /jail /busybox sh -ec '
			export RECLAIMSCOPE_SOCKET=/run/control
			/reclaimscope record --interval 200ms --disable-probe "[!v]*" &
			until /reclaimscope begin job --phase awake; do sleep 0.2; done
			/reclaimscope mark asleep
			echo +4 >/sys/class/rtc/rtc0/wakealarm
			echo deep >/sys/power/mem_sleep
			echo mem >/sys/power/state
			sleep 1
			for number in 1 2 3 4 5; do
				/reclaimscope mark woken$number
				/reclaimscope result tps $number
			done
			echo b >/proc/sysrq-trigger' >/dev/console 2>&1
	JOB
	cp console.log first-console.log
	guest_once <<-'JOB'
		reclaimscope check
		export RECLAIMSCOPE_SOCKET=/run/control
		reclaimscope record --disable-probe '[!v]*' &
		until reclaimscope status; do sleep 0.2; done
		kill $!
		wait $!
	JOB
}

@test "what was acknowledged survives a loss of power, and the run is not resumed in the next boot" {
	cat first-console.log
	equal "$(sql 'PRAGMA integrity_check')" ok
	equal "$(sql "SELECT status, group_concat(phase) FROM runs JOIN phases USING (run_id)
		WHERE name = 'job'")" "interrupted|awake,asleep,woken1,woken2,woken3,woken4,woken5"
	equal "$(sql 'SELECT count(*), sum(value) FROM results')" "5|15.0"
	equal "$(sql 'SELECT group_concat(name) FROM runs')" idle,job,idle
}

@test "a suspend is one long sample with a gap, and no step of the clock" {
	equal "$(sql "SELECT phase FROM events WHERE detail ->> 'reason' = 'suspend'")" asleep
	between "$(sql "SELECT max(seconds) FROM samples
		WHERE metric = 'vmstat.pgfault' AND phase = 'asleep'")" 1.5 30
	equal "$(sql "SELECT count(*) FROM events WHERE kind = 'clock_step'")" 0
	equal "$(sql 'SELECT count(*) FROM samples WHERE value < 0')" 0
}
