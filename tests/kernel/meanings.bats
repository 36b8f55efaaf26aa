#!/usr/bin/env bats
# What the environment says that counters mean, against how each kernel's counters behave.
load helper

KERNELS=(6.1 6.12 7.3)

setup_file() {
	local job kernel
	job=$(job)
	export GUEST_RESULTS=$BATS_FILE_TMPDIR
	for kernel in "${KERNELS[@]}"; do
		mkdir "$GUEST_RESULTS/$kernel"
		(cd "$GUEST_RESULTS/$kernel" && guest "$kernel" <<<"$job") || return
	done
}

job() {
	cat <<'JOB'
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

truncate --size 32M /data/holes
reclaimscope run --name reread --repeat 3 --profile-hz 0 -- sh -c "faults anon 1024 >/dev/null &&
	echo 0 >$CGROUPS/small/cgroup.procs && cat /data/holes /data/holes >/dev/null"
JOB
}

on_each_kernel() {
	for kernel in "${KERNELS[@]}"; do
		echo "on $kernel"
		RECLAIMSCOPE_DB=$PWD/$kernel/test.db "$1"
	done
}

recorded() {
	sql "SELECT DISTINCT value FROM environment WHERE key = '$1'"
}

measured() {
	cat "$kernel/$1"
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
	if (($(measured refaulted_pct) > 70)); then
		equal "$(recorded counter.mglru_refault)" all
	else
		between "$(measured refaulted_pct)" 0 40
		equal "$(recorded counter.mglru_refault)" recent
	fi
}

@test "counter.pgfault says whether major faults are counted twice" {
	on_each_kernel check_pgfault
}

@test "counter.pgscan_direct says whether reclaim at a limit counts as direct" {
	on_each_kernel check_direct
}

@test "counter.mglru_refault says whether pages that were evicted long ago refault" {
	on_each_kernel check_refaults
}

@test "compare withholds just the counters that two kernels count differently" {
	withheld() {
		reclaimscope merge --db "$1-$2.db" "$1/test.db" "$2/test.db" >/dev/null
		reclaimscope compare --db "$1-$2.db" --by kernel --format json --metric vmstat.pgfault \
			--metric vmstat.pgscan_direct --metric pages.refaulted --metric pages.scanned |
			jq -r 'map(select(.doubt) | .metric) | sort | join(" ")'
	}
	equal "$(withheld 6.1 6.12)" "pages.refaulted vmstat.pgfault"
	equal "$(withheld 6.12 7.3)" vmstat.pgscan_direct
}
