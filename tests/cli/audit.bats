#!/usr/bin/env bats
# The audit of the fault probe on the machine at hand, which these tests only observe, and what
# counters mean in an import.

load helper

# Records anonymous faults, with these hooks left out. The phase lies well inside its run.
# usage: record_without HOOKS [BUDGET [FAULTS]]
record_without() {
	need_root
	run env RECLAIMSCOPE_SKIP_HOOKS="$1" reclaimscope run --profile-hz 0 --budget "${2:-off}" \
		--disable-probe={reclaim\*,memory_high,kswapd_time,slab,throttle,compact,lru_lock\*,mglru\*,oom} \
		-- sh -ec "sleep 0.1; reclaimscope mark work; faults anon ${3:-50000}; reclaimscope mark rest; sleep 0.1"
	need_probe fault
	need_probe fault_kinds
	equal "$status" 0
}

@test "a whole probe passes" {
	record_without ""
	lacks "$(mismatches)" "work faults"
	lacks "$(mismatches)" "work anonymous_faults"
}

@test "without the hook that ends a fault, every output names it and both numbers" {
	record_without "count_memcg_events handle_mm_fault minor-faults"
	contains "$(mismatches)" "work faults"
	local rows output
	rows=$(reclaimscope show --format csv | grep ',work,2,system,mismatch')
	equal "$(grep ',mismatch.against,faults,' <<<"$rows" | cut -d, -f8)" \
		"$(sql "SELECT value FROM totals WHERE phase = 'work' AND metric = 'vmstat.pgfault'")"
	contains "$rows" "Don't trust fault.*"
	reclaimscope report -o report.html
	for output in "$(reclaimscope show)" "$(reclaimscope show --scope system)" \
		"$(reclaimscope report --format text)" "$(<report.html)"; do
		[[ $(tr -s ' \n' ' ' <<<"$output") =~ In\ phase\ work[^,]*,\ the\ probe\ fault\ has\ [0-9.k]+\ page\ faults,\ against\ [0-9.k]+\ in\ pgfault.*(count_memcg_events|handle_mm_fault|minor-faults) ]]
	done
}

@test "without the hook that marks a new page, the kinds are doubted" {
	record_without "rss_stat *_add_new_anon_rmap"
	contains "$(mismatches)" "work anonymous_faults"
	lacks "$(mismatches)" "work faults"
}

# A storm without windows reads unknown, and gives the audit nothing to check. This one is long
# enough, and its budget large enough, to have windows even after a slow start.
@test "without that hook, the kinds of a sampled storm are doubted too" {
	record_without "rss_stat *_add_new_anon_rmap" 5% 3000000
	between "$(sql "SELECT coverage FROM totals WHERE phase = 'work' AND scope = 'system'
		AND metric = 'fault.all.ns'")" 0 0.9
	contains "$(mismatches)" "work anonymous_faults"
	lacks "$(mismatches)" "work faults"
}

@test "dumps of a kernel whose direct reclaim has the limits are divided rightly" {
	local pages
	for pages in 0 5000; do
		printf '%s\n' "nr_free_pages 1" "pgscan_kswapd 0" "pgscan_direct $pages" "pgscan_anon 0" \
			"pgscan_file $pages" "nr_dirty_threshold 1" "pgpgin 0" "allocstall_normal 0" "pgfault 0"
	done >dumps.txt
	reclaimscope import --interval 1s dumps.txt
	equal "$(reclaimscope show --format csv | grep -E ',pages.scanned.(direct|limit),' | cut -d, -f6,8 | xargs)" \
		"pages.scanned.direct,0 pages.scanned.limit,5000"
	grep -v nr_dirty dumps.txt >own_order.txt
	reclaimscope import --interval 1s own_order.txt
	contains "$(reclaimscope show --format csv)" ",pages.scanned.direct,,5000,"
}
