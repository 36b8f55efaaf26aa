#!/usr/bin/env bats
# What the environment says that counters mean, against how each kernel's counters behave.
load helper

setup_file() {
	guest_on_each <<'JOB'
source /src/tests/kernel/job.bash
counter() { awk -v key="$1" '$1 == key { print $2 }' /proc/vmstat; }
# Of the children that this shell has waited for. Every kernel counts these once for each fault.
taken() { read -ra stat </proc/$$/stat && echo $((stat[10] + stat[12])); }
mkdir $CGROUPS/small
echo 16M >$CGROUPS/small/memory.high

# A fault that has to read its page from a file is always retried.
truncate --size 8M /data/mapped
before=$(($(counter pgfault) - $(taken))) major=$(counter pgmajfault)
python3 -S -c 'import mmap, os
pages = mmap.mmap(os.open("/data/mapped", os.O_RDWR), 0)
pages.madvise(mmap.MADV_RANDOM)
pages[::mmap.PAGESIZE]'
major=$(($(counter pgmajfault) - major))
((major > 1000))
echo $((100 * ($(counter pgfault) - $(taken) - before) / major)) >retried_pct

before=$(counter pgscan_direct)
read_holes small 32
echo $(($(counter pgscan_direct) - before)) >direct_at_limit

if [ -e /sys/kernel/mm/lru_gen ]; then
	use_lru mglru
	# Each eviction of all that a cgroup has uses up its generations.
	for name in first second third; do
		truncate --size 8M /data/$name
		within aged cat /data/$name >/dev/null
		echo 8M >$CGROUPS/aged/memory.reclaim || true
	done
	before=$(counter workingset_refault_file)
	within aged cat /data/first >/dev/null
	echo $((100 * ($(counter workingset_refault_file) - before) / (8 * 256))) >refaulted_pct
fi

truncate --size 32M /data/holes
reclaimscope run --name reread --repeat 3 --profile-hz 0 -- sh -c "faults anon 1024 >/dev/null &&
	echo 0 >$CGROUPS/small/cgroup.procs && cat /data/holes /data/holes >/dev/null"
JOB
}

recorded() {
	sql "SELECT DISTINCT value FROM environment WHERE key = '$1'"
}

measured() {
	cat "$GUEST_RESULTS/$series/$1"
}

check_pgfault() {
	if (($(measured retried_pct) > 50)); then
		equal "$(recorded counter.pgfault)" attempts
	else
		between "$(measured retried_pct)" -25 25
		equal "$(recorded counter.pgfault)" faults
	fi
}

check_direct() {
	if (($(measured direct_at_limit) > 0)); then
		equal "$(recorded counter.pgscan_direct)" with_limits
	else
		equal "$(recorded counter.pgscan_direct)" global
	fi
}

check_refaults() {
	if [ ! -e "$GUEST_RESULTS/$series/refaulted_pct" ]; then
		equal "$(recorded counter.mglru_refault)" ""
	elif (($(measured refaulted_pct) > 70)); then
		equal "$(recorded counter.mglru_refault)" all
	else
		between "$(measured refaulted_pct)" 0 40
		equal "$(recorded counter.mglru_refault)" recent
	fi
}

@test "counter.pgfault says whether major faults are counted twice" {
	on_each test check_pgfault
}

@test "counter.pgscan_direct says whether reclaim at a limit counts as direct" {
	on_each test check_direct
}

@test "counter.mglru_refault says whether pages that were evicted long ago refault" {
	on_each test check_refaults
}

@test "compare withholds a counter exactly between the kernels that count it differently" {
	local first=${SERIES[0]} other pair key metric
	((${#SERIES[@]} > 1)) || skip "needs two kernels"
	for other in "${SERIES[@]:1}"; do
		export RECLAIMSCOPE_DB=$BATS_TEST_TMPDIR/$other.db
		reclaimscope merge "$first/test.db" "$other/test.db"
		for pair in pgfault=vmstat.pgfault pgscan_direct=vmstat.pgscan_direct; do
			key=counter.${pair%=*} metric=${pair#*=}
			reclaimscope compare --by kernel --metric "$metric" --format json >rows.json
			equal "$(jq --arg name "$metric" '.[] | select(.metric == $name) | .diff == null' rows.json)" \
				"$(sql "SELECT iif(count(DISTINCT value) > 1, 'true', 'false') FROM environment WHERE key = '$key'")"
		done
	done
}
