#!/usr/bin/env bats
# Clocks, CPUs, swap and disks change under a recorder.

load helper

setup_file() {
	guest_once <<-'JOB'
		export RECLAIMSCOPE_SOCKET=/run/control
		start() {
			reclaimscope record "$@" 2>>recorder.log &
			recorder=$!
			until reclaimscope status >/dev/null 2>&1; do kill -0 $recorder; sleep 0.2; done
		}

		start --name job --interval 200ms
		reclaimscope mark clock
		read -r before _ </proc/uptime
		sleep 1
		date --set '1 hour ago' >/dev/null
		sleep 1
		reclaimscope mark hotplug
		read -r after _ </proc/uptime
		echo "$before $after" | awk '{ print $2 - $1 }' >clock-seconds
		echo 0 >/sys/devices/system/cpu/cpu1/online
		sleep 1
		echo 1 >/sys/devices/system/cpu/cpu1/online
		sleep 1
		reclaimscope mark swap
		swapon /dev/vda
		faults swap 500
		sleep 0.5
		swapoff /dev/vda
		sleep 0.5

		reclaimscope mark slow-disk
		fsfreeze --freeze /data
		reclaimscope mark frozen --timeout 3s 2>frozen || true
		fsfreeze --unfreeze /data
		reclaimscope mark thawed

		chattr +i /data/test.db-wal
		reclaimscope mark broken 2>broken || true
		sleep 1
		chattr -i /data/test.db-wal
		reclaimscope mark mended
		kill $recorder
		wait $recorder

		mkdir /small
		mount -t tmpfs -o size=12m small /small
		start --db /small/full.db --name job --interval 20ms --buffer-mib 1 --disable-probe '[!v]*'
		cat /dev/zero >/small/filler 2>/dev/null || true
		while reclaimscope result room 1 2>/dev/null; do :; done
		reclaimscope mark no-room 2>full || true
		reclaimscope runs --db /small/full.db --format csv >read-while-full
		until [ "$(reclaimscope status --format json | jq '.[0].queued_bytes')" -ge 1048576 ]; do
			yes 'result filler 1' | head -n 300 | socat -t 9 - UNIX:/run/control >/dev/null || true
		done
		sleep 0.5
		rm /small/filler
		until sqlite3 /small/full.db 'SELECT phase FROM phases' | grep -q no-room; do sleep 0.5; done
		reclaimscope mark room
		cat /dev/zero >/small/filler 2>/dev/null || true
		while reclaimscope result room 1 2>/dev/null; do :; done
		kill $recorder
		wait $recorder || echo $? >full-exit
		rm /small/filler
		sqlite3 /small/full.db "VACUUM INTO '/data/full.db'"

		fallocate --length 16M /data/swapfile
		chmod 600 /data/swapfile
		mkswap --quiet /data/swapfile
		swapon /dev/vda
		light=(--db /data/alone.db --disable-probe '[!v]*')
		reclaimscope run "${light[@]}" -- true 2>swap-apart
		swapon /data/swapfile
		echo 100 >/proc/self/oom_score_adj
		reclaimscope run "${light[@]}" -- sh -c 'recorder=$(reclaimscope status --format json | jq .[0].pid)
			for pid in $recorder $PPID $$; do
				echo $(cat /proc/$pid/oom_score_adj) $(awk "/VmLck/ { print (\$2 > 0) }" /proc/$pid/status)
			done' >protection 2>swap-shared
	JOB
}

# usage: samples_of PHASE EXPRESSION
samples_of() {
	sql "SELECT $2 FROM samples WHERE metric = 'vmstat.pgfault' AND node IS NULL AND phase = '$1'"
}

@test "a wall clock that steps back an hour changes neither a phase's length nor the timer" {
	seconds=$(<clock-seconds)
	between "$(sql "SELECT seconds - $seconds FROM phases WHERE phase = 'clock'")" -1 1
	between "$(samples_of clock 'count(*)')" 6 100
	equal "$(sql "SELECT phase, round(detail ->> 'seconds' / 10) * 10 FROM events
		WHERE kind = 'clock_step'")" "clock|-3600.0"
	equal "$(sql "SELECT min(time > earlier) FROM (SELECT time, lag(time) OVER () AS earlier
		FROM samples WHERE metric = 'vmstat.pgfault' AND node IS NULL)")" 1
}

@test "CPU hotplug, swapon and swapoff give no negative value and no false spike" {
	equal "$(sql 'SELECT count(*) FROM samples WHERE value < 0')" 0
	# No counter of time runs faster than two CPUs, give or take a few ticks of their accounting.
	between "$(sql "SELECT max(value / 100.0 - 2 * seconds) FROM samples
		JOIN metrics ON name = metric WHERE metric GLOB 'cpu.*' AND unit = 'ticks'")" -2 0.3
	equal "$(sql "SELECT min(value), max(value) FROM samples WHERE metric = 'cpu.online'")" "1|2"
	equal "$(sql "SELECT min(value), max(value) > 1e6 FROM samples
		WHERE metric = 'meminfo.SwapTotal' AND node IS NULL")" "0|1"
	between "$(sql "SELECT value FROM totals WHERE metric = 'vmstat.pswpout' AND phase = 'swap'")" 400 5000
}

@test "a frozen disk delays commits, not samples" {
	contains "$(<frozen)" "stays queued"
	between "$(samples_of frozen 'sum(seconds)')" 2.5 60
	between "$(samples_of frozen 'max(seconds)')" 0 1.5
}

@test "I/O errors fail a marker loudly, and nothing is lost once they end" {
	contains "$(<broken)" "I/O error"
	equal "$(sql 'SELECT status, group_concat(phase) FROM runs JOIN phases USING (run_id)')" \
		"ok|main,clock,hotplug,swap,slow-disk,frozen,thawed,broken,mended"
}

@test "on a full disk earlier data stays readable, and writing resumes by itself with a gap" {
	export RECLAIMSCOPE_DB=full.db
	contains "$(<full)" "the disk is full"
	contains "$(<read-while-full)" recording
	equal "$(sql 'SELECT group_concat(phase) FROM phases')" main,no-room,room
	equal "$(sql "SELECT count(*) > 0 FROM events WHERE detail ->> 'reason' = 'buffer full'")" 1
}

@test "a recorder that stops on a full disk says what it lost, and exits with 1" {
	equal "$(<full-exit)" 1
	contains "$(<recorder.log)" "of the recording are lost"
}

@test "a run without the service is protected, and its command is not" {
	equal "$(<protection)" $'-1000 1\n-1000 1\n100 0'
}

@test "a database on the swap disk draws a warning, and one apart from it none" {
	contains "$(<swap-shared)" "same disk as the swap area /data/swapfile"
	lacks "$(<swap-apart)" swap
}
