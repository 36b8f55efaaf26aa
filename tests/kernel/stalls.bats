#!/usr/bin/env bats
# Sleeps outside reclaim, reclaim that is no stall, stall events, missed hooks and changing settings,
# against the kernel's own counters. One boot serves all tests.
# shellcheck disable=SC2317,SC2154 # on_each calls the checks, and sets $series

load helper

BOTH="functions tracepoints"

setup_file() {
	GUEST_MB=384 GUEST_TIMEOUT=240 guest_on_each <<<'. /src/tests/kernel/stalls_job.bash'
}

# usage: labelled PHASE METRIC LABEL-GLOB
labelled() {
	sql "SELECT CAST(total(value) AS INTEGER) FROM totals WHERE phase GLOB '$1' AND metric = '$2'
		AND label GLOB '$3'"
}

# usage: stall_events PHASE COLUMNS [CONDITION]
stall_events() {
	sql "SELECT $2 FROM events WHERE kind = 'stall' AND phase = '$1' AND ${3:-true}"
}

# A kernel with lazy preemption skips a program now and then.
skipped_hooks() {
	labelled '*' self.lost missed_hooks
}

# The job leaves out a phase for which the kernel lacks the feature.
# usage: need_phase PHASE REASON
need_phase() {
	[ "$(sql "SELECT count(*) FROM phases WHERE phase = '$1'")" != 0 ] || skip "$2"
}

@test "under memory.high, reclaim and the penalty add up to the cgroup's pressure" {
	check() {
		local pressure=$(($(total 'high-*' psi.memory.some_us /high) * 1000))
		local reclaim penalty
		reclaim=$(total 'high-*' reclaim.memcg.ns /high)
		penalty=$(total 'high-*' memory_high.ns /high)
		echo "$reclaim + $penalty ns of $pressure"
		near $((reclaim + penalty)) "$pressure" 15
		near "$(total 'high-*' reclaim.memcg.count /high)" "$(total 'high-*' memcg.high /high)" 0 "$(skipped_hooks)"
		equal "$(labelled '*' memory_high.ns tail)" "$penalty"
		equal "$(probe_status memory_high)" "on $1"
	}
	on_each functions check fentry
	on_each tracepoints check tracepoint
}

@test "reclaim that keeps a cgroup under memory.high is no penalty" {
	check() {
		positive "$(total high-cache reclaim.memcg.count /high)"
		equal "$(total high-cache 'memory_high.*')" 0
	}
	on_each "$BOTH" check
}

@test "both methods see the same penalties, also one that SIGKILL cuts short" {
	check() {
		local other=${RECLAIMSCOPE_DB/functions.db/tracepoints.db} count
		count=$(total '*' memory_high.count)
		positive "$count"
		equal "$(RECLAIMSCOPE_DB=$other total '*' memory_high.count)" "$count"
	}
	on_each functions check
	all_ended() {
		between "$(labelled '*' self.lost missed_ends)" 0 "$(skipped_hooks)"
	}
	on_each "$BOTH" all_ended
}

@test "a long stall is an event with its stack, and shows in each sample that it spans" {
	check() {
		local stall="SELECT time AS ended, detail FROM events WHERE kind = 'stall'
			AND detail ->> 'reclaim' = 'memory_high' ORDER BY detail ->> 'ns' DESC LIMIT 1"
		equal "$(sql "SELECT detail ->> 'task', detail ->> 'cgroup', detail ->> 'order' FROM ($stall)")" \
			"tail|/high|"
		contains "$(sql "SELECT detail ->> 'stack' FROM ($stall)")" handle_over_high
		contains "$(stall_events limit "detail ->> 'stack'")" try_to_free_mem_cgroup_pages

		local inside="FROM samples, ($stall) WHERE metric = 'memory_high.ns' AND scope = 'system'
			AND label = '' AND time < ended - 0.1 AND time - seconds > ended - (detail ->> 'ns') / 1e9"
		positive "$(sql "SELECT min(value) $inside")"
		between "$(sql "SELECT sum(value) / sum(seconds) / 1e9 $inside")" 0.7 1.3
	}
	on_each functions check
}

@test "in each phase, the longest event of a kind lies in the top bucket of its histogram" {
	check() {
		local tops="SELECT phase_seq, metric, max(low_ns) AS low_ns, max(high_ns) AS high_ns FROM histograms
			WHERE scope = 'system' AND metric IN ('reclaim.memcg', 'reclaim.direct', 'reclaim.wait', 'memory_high')
			GROUP BY 1, 2"
		local longest="SELECT max(detail ->> 'ns') FROM events e WHERE kind = 'stall'
			AND e.phase_seq = top.phase_seq AND top.metric GLOB '*' || (detail ->> 'reclaim')"
		between "$(sql "SELECT count(*) FROM ($tops)")" 5 100
		equal "$(sql "SELECT * FROM ($tops) top WHERE (($longest) BETWEEN low_ns AND high_ns) IS NOT true")" ""
		positive "$(labelled '*' self.lost stall_events)"
	}
	on_each functions check
}

@test "each wait for kswapd is timed, and needs function probes" {
	check() {
		local throttled
		throttled=$(total '*' vmstat.pgscan_direct_throttle)
		between "$(total '*' reclaim.wait.count)" $(((throttled + 1) / 2)) "$throttled"
		positive "$(total '*' reclaim.wait.ns)"
		contains "$(stall_events reserves "detail ->> 'stack'" "detail ->> 'reclaim' = 'wait'")" try_to_free_pages
	}
	on_each functions check
	unavailable() {
		equal "$(probe_status reclaim_wait)" "unavailable -"
		equal "$(total '*' 'reclaim.wait.*')" ""
	}
	on_each tracepoints unavailable
}

# usage: is_no_stall PHASE [CGROUP]
is_no_stall() {
	local freed
	freed=$(total "$1" 'vmstat.pgsteal_[af]*')
	positive "$freed"
	equal "$(total "$1" 'reclaim.reclaimed.*' "${2:-}")" "$freed"
	between "$(total "$1" reclaim.proactive.pages "${2:-}")" "$freed" $((freed + 512))
	positive "$(labelled "$1" reclaim.proactive.ns bash)"
	equal "$(total "$1" 'reclaim.memcg.*') $(total "$1" 'reclaim.node.*') $(stall_events "$1" 'count(*)')" "0 0 0"
}

@test "a write to memory.reclaim is no stall, and not reclaim at a limit" {
	check() {
		need_phase requested "this kernel has no memory.reclaim"
		is_no_stall requested /cache
		equal "$(total requested 'reclaim.limit.*')" 0
	}
	on_each functions check
}

@test "a write to a node's reclaim file is no stall" {
	check() {
		need_phase node-requested "this kernel's nodes have no reclaim file"
		is_no_stall node-requested
	}
	on_each functions check
}

@test "lowering a limit is no stall" {
	check() {
		is_no_stall lowered /cache
		equal "$(total lowered reclaim.limit.reclaimed)" "$(total lowered 'vmstat.pgsteal_[af]*')"
		equal "$(total lowered reclaim.limit.scanned)" "$(total lowered 'vmstat.pgscan_[af]*')"
	}
	on_each functions check
}

@test "the worker of memory.high is no stall" {
	check() {
		positive "$(labelled worker reclaim.proactive.count 'kworker*')"
		equal "$(labelled worker reclaim.memcg.count 'kworker*')" 0
		equal "$(total worker 'reclaim.[mp]*.count' /socket)" "$(total worker memcg.high /socket)"
	}
	on_each "$BOTH" check
}

@test "the recorder knows its own stalls from a namesake's, also in a pid namespace" {
	check() {
		positive "$(labelled namesake reclaim.memcg.count reclaimscope)"
		positive "$(labelled recorder reclaim.memcg.count '(recorder)')"
		equal "$(labelled recorder reclaim.memcg.count reclaimscope)" 0
		equal "$(stall_events recorder "DISTINCT detail ->> 'task', detail ->> 'pid'")" \
			"(recorder)|$(<"$series/recorder.pid")"
	}
	on_each functions check
	another_recorder() {
		equal "$(labelled recorder reclaim.memcg.count '(recorder)')" 0
		positive "$(labelled recorder reclaim.memcg.count reclaimscope)"
	}
	on_each tracepoints another_recorder
}

@test "each missed end is counted, and adds no time once its stall is over" {
	check() {
		local seen=${RECLAIMSCOPE_DB/deaf.db/tracepoints.db} passes
		passes=$(RECLAIMSCOPE_DB=$seen total '*' 'reclaim.[mp]*.count')
		# A node's reclaim has an end of its own.
		passes=$((passes - $(total '*' reclaim.proactive.count)))
		contains "$(<"$series/deaf.log")" "leaves out tp_btf/mm_vmscan_memcg_reclaim_end"
		equal "$(probe_status reclaim)" "on tracepoint"
		near "$(labelled '*' self.lost missed_ends)" "$passes" 0 \
			$(($(skipped_hooks) + $(RECLAIMSCOPE_DB=$seen skipped_hooks)))
		positive "$(labelled rest self.lost missed_ends)"
		equal "$(total rest reclaim.memcg.ns)" 0
	}
	on_each deaf check
}

@test "hooks that the kernel skips under full preemption are counted" {
	check() {
		[ -e "$RECLAIMSCOPE_DB" ] || skip "this kernel can't switch to full preemption"
		positive "$(labelled race self.lost missed_hooks)"
		between "$(<"$series/misses")" "$(labelled race self.lost missed_hooks)" \
			"$(labelled '*' self.lost missed_hooks)"
	}
	on_each preempted check
}

@test "a changed setting is an event of its phase" {
	check() {
		equal "$(sql "SELECT phase, detail ->> 'key', detail ->> 'to' FROM events WHERE kind = 'setting'
			AND phase NOT IN ('listen', 'hang-up', 'reserves') ORDER BY phase_seq, 2")" "settings|swap|vd 1024 MiB
settings|sysctl.vm.swappiness|17
settings|thp.defrag|always
settings-again|cgroup:/high/memory.high|8388608
settings-again|swap|none
settings-again|zswap.max_pool_percent|7
lowered|cgroup:/cache/memory.max|33554432"
	}
	on_each "$BOTH" check
}

@test "the audit finds nothing" {
	on_each "$BOTH" audit_is_clean
}
