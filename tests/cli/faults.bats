#!/usr/bin/env bats
# The fault probe on the machine at hand, which these tests only observe.

load helper

setup() {
	common_setup
	need_root
}

# Records a shell command with the fault probes and the counters that they scale by.
# usage: record_faults COMMAND [FLAG]...
record_faults() {
	run reclaimscope run --phase main --profile-hz 0 "${@:2}" \
		--disable-probe={reclaim\*,kswapd_time,slab,throttle,compact,lru_lock\*,mglru\*,oom} \
		-- sh -ec "$1"
	need_probe fault
	[ "$status" != 77 ] || skip "needs userfaultfd"
	equal "$status" 0
}

# usage: total PHASE METRIC [COLUMN]
total() {
	sql "SELECT ${3:-value} FROM totals WHERE phase = '$1' AND metric = '$2' AND scope = 'system'
		AND node IS NULL"
}

# Other processes fault between a sample's readings of vmstat and of the probe. So the phase lies
# between two brief ones, called edge, and each one's count of it is bounded by the other's of all three.
# usage: fenced PHASE COMMAND      prints a shell command
fenced() {
	local mark="socat -t 120 - UNIX-CONNECT:\$RECLAIMSCOPE_SOCKET"
	echo "{ echo mark edge; echo mark $1; } | $mark; $2; { echo mark edge; echo mark rest; } | $mark"
}

agrees_with_vmstat() {
	local ours theirs
	ours=$(total "$1" fault.all.count) theirs=$(total "$1" vmstat.pgfault)
	between "$ours" 0 $(((theirs + $(total edge vmstat.pgfault 'sum(value)')) * 102 / 100))
	between $((ours + $(total edge fault.all.count 'sum(value)'))) $((theirs * 98 / 100)) 1e18
}

@test "with the budget off, every fault is counted and timed" {
	record_faults "$(fenced work 'faults anon 200000')" --budget off
	between "$(total work fault.all.count)" 200000 1e9
	agrees_with_vmstat work
	equal "$(total work fault.all.ns coverage)" 1.0
	between "$(sql "SELECT sum(count) FROM histograms WHERE metric = 'fault.all'
		AND scope = 'system' AND phase = 'work'")" 200000 "$(total work fault.all.count)"
}

@test "each kind of fault goes to its own metric" {
	# shellcheck disable=SC2016 # the inner shell expands it
	record_faults 'cd /var/tmp; for kind in anon cow file shmem; do
		reclaimscope mark $kind; faults $kind 30000; done' --budget off
	need_probe fault_kinds
	for kind in anon cow shmem; do
		between "$(total $kind fault.$kind.count)" 30000 "$(total $kind fault.all.count)"
	done
	[ "$(stat -f -c %T /var/tmp)" = tmpfs ] || between "$(total file fault.file.count)" 30000 1e9
}

@test "a storm is sampled by default, and its count still agrees with vmstat" {
	# With a small share of a CPU it would be no storm.
	record_faults "$(fenced storm 'sleep 0.4; nice -n -20 faults anon 400000')"
	between "$(total storm fault.all.count)" 400000 1e9
	agrees_with_vmstat storm
	between "$(total storm fault.all.ns coverage)" 0 0.6
	between "$(total storm self.probe_ns)" 1 1e9
	equal "$(sql "SELECT status FROM probes WHERE name = 'fault'")" sampled
}

# Other processes fault too, so the truth lies between the workload's count and that plus theirs.
# On a busy machine a storm may get too few windows for a lower bound. Then another must have one.
@test "the intervals of a storm that changes kind hold its counts" {
	# A busy host leaves room for so few windows that some tries read "unknown". Each must hold.
	for _ in {1..8}; do
		rm -f "$RECLAIMSCOPE_DB"*
		record_faults 'nice -n -20 faults anon 600000 shmem 600000'
		need_probe fault_kinds
		reclaimscope show --format csv | tr -d "\r" >show.csv
		others=$(($(total main vmstat.pgfault) - 1200000)) bounded=0
		for kind in anon shmem; do
			IFS=, read -r value _ _ low high < <(grep ",system,fault.$kind.count," show.csv | cut -d, -f8-12)
			between "$low" 0 $((600000 + others))
			between "$high" 600000 "$(total main fault.all.count)"
			if [ "$low" = 0 ]; then equal "$value" ""; else bounded=$((bounded + 1)); fi
		done
		equal "$(grep ",system,faults," show.csv | cut -d, -f11,12)" "$((others + 1200000)),$((others + 1200000))"
		[ "$bounded" != 2 ] || break
	done
	equal "$bounded" 2
}

@test "the series behind intervals stay out of what Prometheus gets" {
	record_faults 'nice -n -20 faults anon 200000'
	between "$(total main estimate.unseen.faults 'count(*)')" 1 1
	reclaimscope export --format openmetrics >run.om
	contains "$(<run.om)" reclaimscope_fault_all
	equal "$(grep -c estimate_ run.om)" 0
}

@test "a fault that outlasts its window is still timed" {
	record_faults 'nice -n -20 faults anon 1000000000 & trap "kill $!" EXIT
		sleep 0.5; reclaimscope mark slow; slow_faults 3' --budget 5%
	between "$(sql "SELECT sum(count) FROM histograms WHERE metric = 'fault.all' AND scope = 'system'
		AND phase = 'slow' AND low_ns > 60e6
		AND time > (SELECT started + 1 FROM phases WHERE phase = 'slow')")" 1 1e9
}

@test "without privileges, each probe says what it needs and no fault metric is made up" {
	need_program setpriv
	setpriv --bounding-set -all --inh-caps -all reclaimscope run --profile-hz 0 -- true
	equal "$(sql "SELECT DISTINCT status, reason FROM probes WHERE name IN ('fault', 'reclaim', 'oom')")" \
		"unavailable|needs root, or CAP_BPF and CAP_PERFMON"
	equal "$(sql "SELECT count(*) FROM samples WHERE metric GLOB 'fault.*'")" 0
}
