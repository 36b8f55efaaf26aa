#!/usr/bin/env bats
# The installed unit, with systemd as process 1.

load helper

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	make -s -C "$TOP" install BUILD="$(realpath --relative-to "$TOP" "$PLAIN_BUILD")" \
		PREFIX=/usr DESTDIR="$PWD/stage" >/dev/null
	GUEST_TIMEOUT=400 guest_once guest.systemd <<-'JOB'
		unset RECLAIMSCOPE_DB
		cp -r stage/usr stage/etc /
		PATH=/usr/bin:$PATH
		systemd-sysusers
		echo 'RECLAIMSCOPE_OPTIONS="--tag rack=7 --profile-hz 199"' >/etc/default/reclaimscope
		systemd-analyze verify --man=no reclaimscope.service >verify 2>&1
		systemctl start reclaimscope
		systemd-analyze security reclaimscope.service | tail -n 1 >security

		stranger=(setpriv --reuid 65534 --regid 65534 --clear-groups)
		member=(setpriv --reuid 65534 --regid 65534 --groups reclaimscope)
		property() { systemctl show --value --property "$1" reclaimscope; }
		pid=$(property MainPID)
		cat /proc/$pid/oom_score_adj >oom-score
		cgroup=$(property ControlGroup)
		while [ -n "$cgroup" ]; do
			cat "/sys/fs/cgroup$cgroup/memory.min"
			cgroup=${cgroup%/*}
		done >memory-min
		grep VmLck /proc/$pid/status >locked
		property WatchdogTimestampMonotonic >watchdog
		reclaimscope probes --format csv >confined.csv
		reclaimscope probes --local --profile-hz 199 --format csv >free.csv
		"${stranger[@]}" reclaimscope mark no >stranger 2>&1 || true
		"${stranger[@]}" reclaimscope runs >>stranger 2>&1 || true

		install -D -m 700 -o 65534 /build/tests/workloads/faults /home/private/faults
		chown 65534 /home/private && chmod 700 /home/private
		"${member[@]}" reclaimscope run --name symbols -- /home/private/faults anon 60000

		"${member[@]}" reclaimscope begin job --phase first
		"${member[@]}" reclaimscope mark before-restart
		systemctl restart reclaimscope
		"${member[@]}" reclaimscope mark before-kill
		systemctl kill --signal KILL reclaimscope
		until [ "$(property NRestarts)" = 1 ] && systemctl -q is-active reclaimscope; do sleep 0.2; done
		"${member[@]}" reclaimscope result tps 5
		systemctl stop reclaimscope
		property Result >stop-result
		"${member[@]}" sqlite3 /var/lib/reclaimscope/reclaimscope.db \
			"SELECT status FROM runs WHERE name = 'job'" >while-stopped
		systemctl start reclaimscope
		"${member[@]}" reclaimscope end
		"${member[@]}" reclaimscope runs job --format csv >runs.csv
		systemctl stop reclaimscope
		journalctl --unit reclaimscope --output cat >journal || true
		sqlite3 /var/lib/reclaimscope/reclaimscope.db "VACUUM INTO '/data/test.db'"
	JOB
}

@test "the installed unit is valid, confined, protected and watched" {
	equal "$(<verify)" ""
	between "$(grep -oE '[0-9]+\.[0-9]' security)" 0 3.9
	equal "$(<oom-score)" -1000
	between "$(awk '{ print $2 }' locked)" 1 1e9
	between "$(<watchdog)" 1 1e18
	equal "$(<stop-result)" success
}

@test "no cgroup above the service cancels the protection of its memory" {
	equal "$(sort -n memory-min | head -n 1)" 67108864
}

@test "every probe that works for root works in the unit" {
	contains "$(<confined.csv)" "profile,on"
	contains "$(<confined.csv)" "fentry"
	equal "$(cut -d, -f1-3 confined.csv)" "$(cut -d, -f1-3 free.csv)"
}

@test "the unit names kernel functions, and those of a program that only its user can read" {
	run -0 sql "SELECT stack FROM stacks JOIN runs USING (run_id)
		WHERE name = 'symbols' AND comm = 'faults'"
	contains "$output" "handle_mm_fault_[k]"
	equal "$(sql "SELECT count(*) > 0 FROM functions WHERE object = 'faults'
		AND function = 'main'")" 1
	equal "$(sql "SELECT count(*) > 0 FROM stacks WHERE comm = 'faults' AND stack GLOB '_start;*;main;*'")" 1
}

@test "a stranger can neither send markers nor read, and a member can do both" {
	contains "$(<stranger)" "join the group reclaimscope"
	contains "$(<stranger)" "no permission to read"
	contains "$(<runs.csv)" "rack=7"
	equal "$(<while-stopped)" interrupted
}

@test "a restart, a kill and a stop lose no marker, and the run goes on after each" {
	equal "$(sql "SELECT status, group_concat(phase) FROM runs JOIN phases USING (run_id)
		WHERE name = 'job' GROUP BY run_id")" "ok|first,before-restart,before-kill"
	equal "$(sql "SELECT phase, value FROM results WHERE name = 'tps'")" "before-kill|5.0"
	equal "$(sql "SELECT count(*) FROM events WHERE detail ->> 'reason' = 'restart'")" 3
}
