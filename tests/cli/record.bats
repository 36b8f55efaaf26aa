#!/usr/bin/env bats
# The daemon, and the commands that talk to it.
# shellcheck disable=SC2154 # start_recorder sets $recorder

load helper
load recorder

@test "record samples on a fixed grid for its duration, and leaves one private file" {
	reclaimscope record "${LIGHT[@]}" --interval 50ms --duration 600ms --tag Kernel=a
	equal "$(sql 'SELECT name, status, key, value FROM runs JOIN tags USING (run_id)')" \
		"record|ok|kernel|a"
	between "$(sql 'SELECT seconds FROM phases')" 0.6 $((SECONDS + 1))
	# However late they are, samples never outnumber the duration's grid, and they tile the run.
	between "$(sql "SELECT count(*) FROM samples WHERE metric = 'vmstat.pgfault'")" 1 13
	equal "$(sql "SELECT round(sum(seconds) - (SELECT seconds FROM phases), 6) + 0
		FROM samples WHERE metric = 'vmstat.pgfault'")" 0.0
	equal "$(sql "SELECT value FROM environment WHERE key = 'recorder.interval'")" 0.05s
	equal "$(ls)" test.db
	equal "$(($(stat -c 0%a test.db) & 7))" 0
}

@test "SIGTERM and SIGINT end a named run cleanly, with a last sample" {
	for signal in TERM INT; do
		start_recorder "${LIGHT[@]}" --interval 1h --name "by-$signal"
		stop_recorder $signal
	done
	equal "$(sql "SELECT name, status, count(*) FROM runs JOIN samples USING (run_id)
		WHERE metric = 'vmstat.pgfault' GROUP BY run_id")" $'by-TERM|ok|1\nby-INT|ok|1'
}

@test "each phase's total is the difference of its boundary snapshots, and holds its own work" {
	start_recorder "${LIGHT[@]}" --interval 100ms
	reclaimscope begin job --tag vu=4 --phase small
	faults anon 5000
	reclaimscope mark large
	faults anon 50000
	reclaimscope result tps 12.5 --unit 1/s
	reclaimscope result p99 -3 --lower-is-better
	reclaimscope end

	equal "$(phase_list)" job:small,large
	equal "$(sql 'SELECT phase, name, value, unit, higher_is_better FROM results')" \
		$'large|tps|12.5|1/s|1\nlarge|p99|-3.0||0'
	equal "$(sql "SELECT t.phase, t.value = (SELECT max(value) FROM vmstat v WHERE name = 'pgfault'
			AND run_id = 2 AND v.phase_seq = t.phase_seq) - (SELECT iif(t.phase_seq = 1,
			min(value), max(value)) FROM vmstat WHERE name = 'pgfault' AND run_id = 2
			AND phase_seq = 1), t.value >= iif(t.phase = 'small', 5000, 50000)
		FROM totals t WHERE run_id = 2 AND metric = 'vmstat.pgfault' AND node IS NULL
		ORDER BY phase_seq")" $'small|1|1\nlarge|1|1'
	equal "$(sql 'SELECT group_concat(status) FROM runs WHERE run_id <= 2')" ok,ok
	stop_recorder
}

@test "end returns only once the CPU profile of every phase is stored" {
	need_root
	start_recorder --disable-probe '[!vp]*' --require-probe profile --profile-hz 999
	reclaimscope begin job --phase one
	faults anon 20000
	reclaimscope mark two
	faults anon 20000
	reclaimscope end
	kill_recorder
	equal "$(sql "SELECT DISTINCT phase FROM stacks WHERE run_id = 2 AND comm = 'faults'
		ORDER BY phase_seq")" $'one\ntwo'
}

@test "a mark while idle begins a run, and a result or an end while idle is refused" {
	start_recorder "${LIGHT[@]}" --tag rack=7
	run -1 reclaimscope result tps 1
	contains "$output" "no run is open"
	run -1 reclaimscope end
	reclaimscope mark load
	run -0 reclaimscope begin next
	contains "$output" "run 2 (unnamed) was still open"
	reclaimscope end --failed
	stop_recorder
	equal "$(phase_list)" "unnamed:load next:main"
	equal "$(sql 'SELECT name, status, value FROM runs JOIN tags USING (run_id)')" \
		$'idle|ok|7\nunnamed|ok|7\nnext|failed|7\nidle|ok|7'
}

@test "status shows the run and phase, and other commands find the service's database" {
	start_recorder "${LIGHT[@]}"
	reclaimscope begin job --phase $'odd\e[31m'
	run -0 reclaimscope status
	contains "$output" 'odd\x1b[31m'
	equal "$(reclaimscope status --format json | jq -c '.[0] | [.pid, .run_id, .name, .trouble]')" \
		"[$recorder,2,\"job\",null]"
	contains "$(cd / && env -u RECLAIMSCOPE_DB reclaimscope runs)" job
	stop_recorder
	run -1 reclaimscope status
	contains "$output" "no recorder is listening on $RECLAIMSCOPE_SOCKET"
}

@test "probes lists the recorder's probes, and a required one that is off stops the start" {
	run -1 reclaimscope record "${LIGHT[@]}" --require-probe profile
	contains "$output" "the required probe profile is off"
	run -2 reclaimscope record "${LIGHT[@]}" --disable-probe vmstatt
	contains "$output" "no probe is named 'vmstatt'. The probes are: vmstat"
	[ ! -e control ]

	start_recorder "${LIGHT[@]}" --require-probe vmstat
	contains "$(reclaimscope probes --format csv)" "meminfo,off,,switched off"
	eventually sql_gives "SELECT status FROM probes WHERE name = 'meminfo'" off
	contains "$(reclaimscope probes --local --disable-probe '[!m]*' --format csv)" "meminfo,on,"
	stop_recorder
}

@test "flags out of range are refused by name" {
	for flag in "--interval 9ms" "--interval 61m" "--budget 0" "--budget lots" "--keep-idle 0" \
		"--profile-hz 10001" "--buffer-mib 0" "--root missing"; do
		# shellcheck disable=SC2086 # a flag and its value
		run -2 reclaimscope record $flag
		contains "$output" "${flag% *}:"
	done
	run -2 reclaimscope record --name last
	run -2 reclaimscope mark a@b
	run -2 reclaimscope result tps nan
	[ ! -e test.db ]
}

@test "result --run mends one stored run, in the phase that is named" {
	reclaimscope run "${LIGHT[@]}" --name twice --repeat 2 --phase a -- reclaimscope mark b
	reclaimscope result nopm 7 --run 1@a
	reclaimscope result nopm 8 --run last
	run -2 reclaimscope result nopm 9 --run twice
	contains "$output" "selects 2 runs"
	equal "$(sql "SELECT run_id, phase, value FROM results WHERE name = 'nopm'")" \
		$'1|a|7.0\n2|b|8.0'
}

@test "the protocol answers lines that were sent ahead, in order, and survives bad ones" {
	start_recorder "${LIGHT[@]}"
	run -0 talk <<-'LINES'
		begin by%20hand tag=note=50%25
		frobnicate
		mark two words
		mark x
		progress progress.tps 250 length_ns=1000
		result tps 1e3 unit=1/s
		release
		end
	LINES
	equal "$(cut -d' ' -f1 <<<"$output" | xargs)" "ok error error ok ok ok error ok"
	equal "${lines[0]}" "ok run_id=2"
	contains "${lines[2]}" "usage: mark PHASE"
	equal "$(phase_list)" "by hand:main,x"
	equal "$(sql 'SELECT value FROM tags')" 50%
	equal "$(sql "SELECT value + 0.0 FROM samples WHERE metric = 'progress.tps'")" 250.0
	contains "$(printf 'mark cut-sho' | talk)" "no newline"
	stop_recorder
	equal "$(phase_list)" "by hand:main,x"
}

@test "idle runs are deleted after --keep-idle, and named runs stay" {
	start_recorder "${LIGHT[@]}" --interval 100ms --keep-idle 1s
	reclaimscope begin kept
	reclaimscope end
	eventually sql_gives "SELECT group_concat(name) FROM runs WHERE run_id <= 3" kept
	stop_recorder
}

@test "without privileges it records the counters, and says what root would add" {
	need_root
	folder=$(mktemp -d)
	chmod 777 "$folder"
	cp "$BUILD/reclaimscope" "$folder"
	run setpriv --reuid 65534 --regid 65534 --clear-groups "$folder/reclaimscope" record \
		--db "$folder/test.db" --socket "$folder/control" --duration 50ms
	cp "$folder/test.db" .
	rm -r "$folder"
	equal "$status" 0
	contains "$output" "root adds"
	equal "$(sql "SELECT count(*) > 0 FROM samples WHERE metric = 'vmstat.pgfault'")" 1
	equal "$(sql "SELECT status FROM probes WHERE name = 'profile'")" unavailable
}

@test "the recorder raises its file limit, locks only memory in use, and samples without writing" {
	need_root
	ulimit -Sn 256
	PATH=$PLAIN_BUILD:$PATH start_recorder --interval 10ms
	equal "$(awk '/open files/ { print $4 }' "/proc/$recorder/limits")" "$(ulimit -Hn)"
	before=$(grep ^write_bytes "/proc/$recorder/task/$recorder/io")
	reclaimscope mark a
	reclaimscope mark b
	equal "$(grep ^write_bytes "/proc/$recorder/task/$recorder/io")" "$before"
	read -r locked resident < <(awk '/^(VmLck|VmRSS):/ { printf "%s ", $2 } END { print "" }' \
		"/proc/$recorder/status")
	[ "$locked" -gt "$resident" ]
	between "$resident" 1 65536
	stop_recorder
}

@test "the unit is valid, and scores under 4.0 in systemd's security analysis" {
	need_program systemd-analyze
	sed -e "s|/usr/bin/reclaimscope|$BUILD/reclaimscope|" "$TOP/systemd/reclaimscope.service" \
		>reclaimscope.service
	run -0 systemd-analyze verify --man=no ./reclaimscope.service
	equal "$output" ""
	systemd-analyze security --offline=true --threshold=39 reclaimscope.service
}
