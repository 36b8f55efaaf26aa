#!/usr/bin/env bats
# The reclaim, MGLRU, OOM and fault probes against the kernel's own counters, with each LRU.
# One boot serves all tests. CI runs them on 6.12.
# shellcheck disable=SC2317,SC2154 # on_each calls the checks, and sets $series

load helper

setup_file() {
	# CI shares its machine, so its guest has a clock of its own, at twice the cost.
	[ "$series" != 6.12 ] || export GUEST_ICOUNT=2
	GUEST_MB=512 GUEST_TIMEOUT=1200 guest_on_each \
		<<<'. /src/tests/kernel/probes_job.bash'
}

# usage: for_each_lru "DATABASE..." FUNCTION
for_each_lru() {
	local lru
	for lru in $(lrus); do
		on_each "$1" "$2" "$lru"
	done
}

# The same for checks of pages, which 6.1's MGLRU shows only to function probes.
for_each_lru_with_pages() {
	if has_function_probes; then for_each_lru "$@"; else on_each "$1" "$2" classic; fi
}

# By how much a counter of memory.stat may stay behind. Without a flush, two CPUs hold back 32 each.
memcg_lag() {
	if [ -e "$series/flushes-memory-stat" ]; then echo 0; else echo 64; fi
}

# usage: labelled PHASE METRIC LABEL
labelled() {
	sql "SELECT sum(value) FROM totals WHERE phase = '$1' AND metric = '$2' AND label = '$3'"
}

# A probe whose program is refused falls back on its next method, and only libbpf tells of that.
@test "every probe that the kernel can serve is available, and it refuses no program" {
	local missing='' best=fentry without_functions=perf_event
	case $series in
	5.10) missing="mglru mglru_aging mglru_evict mthp swap_source throttle" ;;
	6.1) missing="mthp reclaim_kept" ;;
	6.1-arm64)
		best=perf_event
		missing="fault_kinds kswapd_time lru_lock lru_lock_acquire mglru_aging mglru_evict mthp reclaim_kept"
		missing+=" reclaim_pages reclaim_wait swap_source zone_lock"
		;;
	7.3) best=tracepoint without_functions=tracepoint ;;
	esac
	equal "$(awk -F, '$2 ~ /^(off|unavailable)$/ { print $1 }' "$series/functions.csv" | sort | xargs)" "$missing"
	contains "$(<"$series/functions.csv")" "fault,sampled,$best"
	contains "$(<"$series/tracepoints.csv")" "fault,sampled,$without_functions"
	if has_function_probes; then
		equal "$(<"$series/bpf.log")" ""
	else
		equal "$(grep -v 'failed to attach: .*524' "$series/bpf.log")" ""
	fi
}

@test "reclaim at a cgroup's limit is put down to that cgroup and its process" {
	check() {
		positive "$(total "$1-limit" reclaim.memcg.count "/$1-limit")"
		positive "$(total "$1-limit" reclaim.memcg.ns "/$1-limit")"
		equal "$(labelled "$1-limit" reclaim.memcg.count cat)" \
			"$(total "$1-limit" reclaim.memcg.count "/$1-limit")"
		equal "$(total '*' reclaim.memcg.count "/$1-idle")" ""
		equal "$(total "$1-limit" reclaim.direct.count)" 0
	}
	for_each_lru "functions tracepoints" check
}

@test "a cgroup's reclaim returns at least what memory.stat says it took, and slab besides" {
	check() {
		local stolen
		stolen=$(total "$1-limit" memcg.pgsteal "/$1-limit")
		between "$(total "$1-limit" reclaim.memcg.pages "/$1-limit")" "$stolen" $((stolen * 102 / 100))
		near "$(total "$1-limit" 'reclaim.reclaimed.*' "/$1-limit")" "$stolen" 0 "$(memcg_lag)"
		near "$(total "$1-limit" 'reclaim.scanned.*' "/$1-limit")" \
			"$(total "$1-limit" memcg.pgscan "/$1-limit")" 0 "$(memcg_lag)"
	}
	for_each_lru_with_pages functions check
}

@test "pages scanned and reclaimed equal vmstat's, anon and file" {
	check() {
		local phase type
		for phase in "$1-limit" "$1-global"; do
			for type in anon file; do
				equal "$(total "$phase" "reclaim.scanned.$type")" "$(total "$phase" "vmstat.pgscan_$type")"
				equal "$(total "$phase" "reclaim.reclaimed.$type")" "$(total "$phase" "vmstat.pgsteal_$type")"
			done
		done
		positive "$(total "$1-limit" reclaim.reclaimed.anon)"
		positive "$(total "$1-global" reclaim.reclaimed.file)"
	}
	for_each_lru_with_pages functions check
}

@test "kswapd's runs and pages equal vmstat's, and are given by node" {
	check() {
		positive "$(total "$1-global" reclaim.kswapd.count)"
		! has_function_probes || positive "$(total "$1-global" reclaim.kswapd.ns)"
		equal "$(total "$1-global" reclaim.kswapd.count)" "$(total "$1-global" vmstat.pageoutrun)"
		equal "$(total "$1-global" reclaim.kswapd.pages)" "$(total "$1-global" vmstat.pgsteal_kswapd)"
		equal "$(sql "SELECT value FROM totals WHERE phase = '$1-global' AND node = 0
			AND metric = 'reclaim.kswapd.count'")" "$(total "$1-global" vmstat.pageoutrun)"
	}
	for_each_lru_with_pages functions check
}

# A pass that frees nothing is counted again by allocstall, up to three times in all.
@test "direct reclaim stays within allocstall, and frees at least pgsteal_direct" {
	check() {
		local stalls
		stalls=$(total "$1-global" 'vmstat.allocstall_*')
		between "$(total "$1-global" reclaim.direct.count)" $((stalls / 3 + 1)) "$stalls"
		between "$(total "$1-global" reclaim.direct.pages)" "$(total "$1-global" vmstat.pgsteal_direct)" 1e9
	}
	for_each_lru "functions tracepoints" check
}

@test "slab objects scanned equal vmstat's, and shrinkers have names" {
	check() {
		equal "$(total "$1-global" reclaim.slab.scanned)" "$(total "$1-global" vmstat.slabs_scanned)"
		positive "$(labelled "$1-global" reclaim.slab.count super_cache_scan)"
	}
	for_each_lru "functions tracepoints" check
}

@test "compaction is put down to the process that waited for it" {
	check() {
		positive "$(labelled "$1-global" compact.direct.ns bash)"
	}
	for_each_lru functions check
}

@test "without function probes, counts agree or are not measured" {
	compare() {
		equal "$(RECLAIMSCOPE_DB=$series/tracepoints.db total "$@")" "$(total "$@")"
	}
	check() {
		compare "$1-limit" reclaim.memcg.count
		compare "$1-global" reclaim.kswapd.count
		local -x RECLAIMSCOPE_DB=$series/tracepoints.db
		equal "$(total '*' mglru.evict.count)" ""
		if [ "$series" = 7.3 ]; then
			positive "$(total "$1-global" reclaim.kswapd.ns)"
		else
			equal "$(total '*' reclaim.kswapd.ns)" ""
		fi
		if [ "${series%-*} $1" = "6.1 mglru" ]; then
			equal "$(total "$1-limit" reclaim.scanned.file)" ""
		else
			equal "$(total "$1-limit" reclaim.scanned.file)" "$(total "$1-limit" vmstat.pgscan_file)"
		fi
	}
	for_each_lru functions check
}

@test "MGLRU's passes evict what vmstat says, in the cgroup that held the pages" {
	need_mglru
	need_function_probes
	check() {
		equal "$(total mglru-limit mglru.evict.pages)" "$(total mglru-limit 'vmstat.pgsteal_[af]*')"
		equal "$(total mglru-limit mglru.evict.pages /mglru-limit)" "$(total mglru-limit memcg.pgsteal /mglru-limit)"
		positive "$(total mglru-limit mglru.evict.ns /mglru-limit)"
		# Each new generation takes at least one aging pass.
		between "$(total '*' mglru.aging.count /mglru-anon)" \
			"$(sql "SELECT max(1, max(value) - 3) FROM samples WHERE metric = 'mglru.seq.max'
				AND scope = 'cgroup:/mglru-anon'")" 1e9
	}
	on_each functions check
}

@test "generations agree with debugfs" {
	need_mglru
	check() {
		local ours theirs
		ours=$(sql -separator ' ' "WITH last AS (SELECT * FROM samples WHERE phase = 'generations'
				AND scope = 'cgroup:/mglru-global' AND node = 0
				AND time = (SELECT max(time) FROM samples WHERE phase = 'generations'))
			SELECT (SELECT value FROM last WHERE metric = 'mglru.seq.max') - label,
				sum(value * (metric = 'mglru.gen.anon')), sum(value * (metric = 'mglru.gen.file')),
				sum(value * (metric = 'mglru.gen.age_ms'))
			FROM last WHERE label != '' GROUP BY label ORDER BY 1")
		theirs=$(awk '$1 == "memcg" { wanted = $3 == "/mglru-global" }
			wanted && NF == 4 { print $1, $3 + 0, $4 + 0, $2 }' "$series/lru_gen")
		equal "$(cut -d' ' -f1-3 <<<"$ours")" "$(cut -d' ' -f1-3 <<<"$theirs")"
		# Our snapshot is the later one, by no more than the phase and a jiffy.
		between $((${ours##* } - ${theirs##* })) 0 \
			"$(sql "SELECT 1000 * seconds + 10 FROM phases WHERE phase = 'generations'")"
		positive "$(total generations mglru.gen.file /mglru-global)"
	}
	on_each "functions tracepoints" check
}

@test "MGLRU is not measured while it is off, and switching it on is an event" {
	need_mglru
	check() {
		equal "$(total classic-global mglru.enabled)" 0
		equal "$(total 'classic-*' 'mglru.*.*')" ""
		equal "$(sql "SELECT detail FROM events WHERE kind = 'mglru'")" '{"enabled":true}'
	}
	on_each functions check
}

@test "a process killed at a cgroup's limit is named, in its phase" {
	check() {
		equal "$(sql "SELECT detail ->> 'victim', detail ->> 'cgroup', detail ->> 'constraint',
			detail ->> 'limit_cgroup' FROM events WHERE kind = 'oom' AND phase = '$1-oom'")" \
			"dd|/$1-oom/child|cgroup|/$1-oom"
		between "$(sql "SELECT detail ->> 'rss_bytes' FROM events WHERE kind = 'oom'
			AND phase = '$1-oom'")" 28e6 38e6
		equal "$(total '*' oom.kills)" "$(total '*' vmstat.oom_kill)"
		contains "$(reclaimscope show | head -n 12)" "dd"
	}
	for_each_lru "functions tracepoints" check
}

@test "a kill for the whole machine is global" {
	check() {
		equal "$(sql "SELECT detail ->> 'victim', detail ->> 'constraint', detail ->> 'limit_cgroup'
			FROM events WHERE kind = 'oom' AND phase = 'sysrq'")" "sleep|global|"
	}
	on_each functions check
}

# The process's own start adds about a hundred anonymous, file and copy-on-write faults.
check_kind() {
	local lru
	for lru in $(lrus); do
		near "$(total "$lru" "fault.$2.count" "/$lru-$1")" "$3" 1
	done
}

check_kinds() {
	check_kind anon anon 20000
	check_kind thp thp 100
	check_kind file file 20000
	check_kind shmem shmem 20000
	check_kind swap swap 2048
	# Each of the ten forks copies a few pages of stack and data too.
	check_kind cow cow 20100
}

@test "each kind of fault is counted within 1% in its own cgroup" {
	need_function_probes
	on_each fault-functions check_kinds
}

@test "swapped shared memory counts as swap" {
	need_function_probes
	on_each fault-functions check_kind shmem-swap swap 2048
}

@test "every fault is timed" {
	need_function_probes
	check() {
		equal "$(probe_status fault)" "on fentry"
		equal "$(total '*' fault.untimed.count /classic-swap)" ""
		equal "$(sql "SELECT sum(count) FROM histograms WHERE metric = 'fault.all'
			AND scope = 'cgroup:/classic-swap'")" "$(total '*' fault.all.count /classic-swap)"
		between "$(total classic fault.anon.ns /classic-anon)" \
			"$(sql "SELECT sum(count * low_ns) FROM histograms WHERE metric = 'fault.anon' AND scope = 'cgroup:/classic-anon'")" \
			"$(sql "SELECT sum(count * high_ns) FROM histograms WHERE metric = 'fault.anon' AND scope = 'cgroup:/classic-anon'")"
	}
	on_each fault-functions check
}

# execve() copies its arguments to a page of the new stack, for which the kernel takes a fault itself.
@test "the tracepoint method leaves only the kernel's own faults untimed, and knows swapped shared memory" {
	[ "$series" = 7.3 ] || skip "this kernel has no tracepoint at the end of a fault"
	check() {
		equal "$(probe_status fault)" "on tracepoint"
		between "$(total '*' fault.untimed.count /classic-swap)" 1 2
		check_kind shmem-swap swap 2048
	}
	on_each fault-tracepoints check
}

# 5.10 retries the first write to each shared page, and its pgfault counts that, so the workload
# that writes shared memory is checked against its own size: it fills 2,048 pages and swaps them in.
@test "all faults agree with pgfault, with and without function probes" {
	check() {
		local ours theirs
		ours=$(total '*' fault.all.count /classic-shmem-swap)
		theirs=$(total '*' memcg.pgfault /classic-shmem-swap)
		between "$ours" 4096 4296
		[ "$series" = 5.10 ] || ours=0 theirs=0
		near $(($(total classic fault.all.count) - ours)) $(($(total classic vmstat.pgfault) - theirs)) 2
		near "$(total '*' fault.all.count /classic-anon)" "$(total '*' memcg.pgfault /classic-anon)" 1
	}
	on_each "fault-functions fault-tracepoints" check
}

@test "tracepoints alone give the kinds from 6.12, and before that leave them unmeasured" {
	check() {
		if [[ ${series%-*} = @(5.10|6.1) ]]; then
			equal "$(probe_status fault_kinds)" "unavailable -"
			equal "$(total '*' fault.anon.count)" ""
		else
			check_kinds
		fi
	}
	on_each fault-tracepoints check
}

@test "a cgroup that lives between two samples keeps its counts, in its kept ancestors" {
	need_function_probes
	check() {
		equal "$(total lives fault.shmem.count /deep)" 500
		equal "$(total lives fault.shmem.count /deep/er)" 500
		equal "$(total lives fault.shmem.count /deep/er/est)" ""
		equal "$(total lives fault.shmem.count /unwanted)" ""
		equal "$(total lives fault.shmem.count)" 521
	}
	on_each brief check
}

@test "a cgroup that is removed and made again adds up under one path" {
	need_function_probes
	check() {
		equal "$(total lives fault.shmem.count /again)" 10
	}
	on_each brief check
}

# Prints the value, low and high of a kind of fault in the phase and cgroup of one name.
# usage: faults_of KIND NAME
faults_of() {
	reclaimscope show "@$2" --scope "/$2" --format csv |
		awk -F, -v OFS=, -v metric="fault.$1.count" '$6 == metric { print $8, $11, $12 }'
}

# Attaching is so dear in an emulator that the storm may get no window, and then reads as unknown.
check_estimate() {
	local value low high scaled
	IFS=, read -r value low high < <(faults_of anon storm)
	between "$high" $((150000 - $(memcg_lag))) 151500
	[ -z "$value" ] || near "$value" 150000 2
	scaled=$(total storm estimate.unseen.faults /storm)
	between "$low" $((scaled > 0)) 151500
}

# The end of the burst may get no kind. The intervals must then leave room for it, and the file
# faults may read as unknown.
@test "an anonymous burst does not stand in for the major faults after it" {
	need_function_probes
	check() {
		local value low high
		IFS=, read -r value low high < <(faults_of anon burst)
		between "$value" 12000 26400
		between "$low" 1 24200
		between "$high" $((24000 - $(memcg_lag))) 26400
		IFS=, read -r value low high < <(faults_of file burst)
		[ -z "$value" ] || near "$value" 4000 10
		near "$low" 4000 10
		between "$high" 4000 16400
	}
	on_each burst check
}

@test "a storm is sampled, and its counts and those of a small cgroup stay right" {
	check() {
		between "$(sql "SELECT min(value) FROM samples WHERE phase = 'storm'
			AND metric = 'self.coverage_ppm'")" 0 800000
		near "$(total storm fault.all.count)" "$(total storm vmstat.pgfault)" 2
		near "$(total storm fault.all.count /storm)" 150000 1
		! has_function_probes || check_estimate
		near "$(total '*' fault.all.count /small)" "$(total '*' memcg.pgfault /small)" 5 "$(memcg_lag)"
	}
	on_each sampled check
}

@test "the audit finds no mismatch" {
	on_each "functions tracepoints fault-functions fault-tracepoints brief burst sampled" audit_is_clean
}
