#!/usr/bin/env bats
# --split on `compare` and `show`. tests/tools/parted_runs.c has the figures of its runs.
# shellcheck disable=SC2154 # bats sets $stderr

load helper

ODD=$'=<b>a"b\',|\e[31m'

# usage: parts BY METRIC [FLAG]...      "PART A B" for each row of `compare`, apart by commas
parts() {
	reclaimscope compare --by side --split "$1" --metric "$2" --format json "${@:3}" 2>/dev/null |
		jq -r 'map("\(.part // "all") \(.mean_baseline) \(.mean_variant)") | join(", ")'
}

@test "each cgroup's lock waits are those of the view, with R's test" {
	need_program Rscript
	recording readtwice
	reclaimscope compare --by layout --split cgroup --metric lru_lock.wait_ns --format csv >ours.csv
	sql -csv -header "SELECT t.value AS layout, s.scope, coalesce((SELECT sum(value) FROM totals
			WHERE run_id = r.run_id AND scope = s.scope AND metric = 'lru_lock.wait_ns' AND node IS NULL
			AND label = ''), 0) / (SELECT sum(seconds) FROM phases WHERE run_id = r.run_id) AS rate
		FROM runs r JOIN tags t USING (run_id), (SELECT DISTINCT scope FROM totals) s" >theirs.csv
	# shellcheck disable=SC2016 # it is R
	run -0 Rscript - <<<'ours <- read.csv("ours.csv"); theirs <- read.csv("theirs.csv")
		for (i in seq_len(nrow(ours))) {
			rates <- theirs[theirs$scope == ours$scope[i], ]
			test <- t.test(rate ~ layout, rates)
			stopifnot(all.equal(unname(c(test$estimate, test$p.value)),
				c(ours$mean_baseline[i], ours$mean_variant[i], ours$p[i]), tolerance = 1e-4))
		}
		stopifnot(all.equal(ours$q, p.adjust(ours$p, "BH"))); cat(ours$part)'
	equal "$output" " /rt /rt/all /rt/c3 /rt/c4 /rt/c1 /rt/c2"
	run -0 reclaimscope compare --by layout --split cgroup
	contains "$(squeezed "$output")" "lru_lock.wait_ns shared split change q verdict in all 12.7 ms/s 2.64 ms/s -79.2%"
	contains "$(squeezed "$output")" "don't add up the rows"
}

@test "a part that a run lacks had no events, and one that starts late is spread over the whole run" {
	parted_runs test.db
	equal "$(parts node lru_lock.wait_ns)" "all 2000 2000, 0 1200 2000, 1 800 0"
	equal "$(parts caller lru_lock.wait_ns)" \
		"all 2000 2000, evict_folios 2000 1400, $ODD 0 200, (remainder) 0 400"
	equal "$(parts size mthp.anon_fault_alloc)" "all 180 180, 64kB 0 20, 2048kB 180 160"
}

@test "a figure of several metrics is added up for each process, whatever its name" {
	parted_runs test.db
	equal "$(parts comm stall.ns)" "all 700 700, system 640 640, dd 60 60"
}

@test "a process holds no memory before it starts" {
	parted_runs test.db
	equal "$(parts comm workload.rss_bytes)" "all 2000 2000, late 800 800"
}

@test "a cgroup that a side lacks has no value there" {
	parted_runs test.db
	equal "$(parts cgroup memcg.pgfault)" "/late 14 14, /$ODD null 10"
	equal "$(parts cgroup memcg.pgfault --scope /late)" "all 14 14, /late 14 14"
	run -0 reclaimscope compare --by side --split cgroup --metric memcg.pgfault
	contains "$(squeezed "$output")" '\x1b[31m - 10/s - - unknown'
	lacks "$output" $'\e'
	contains "$(reclaimscope compare --by side --split caller --format csv)" ",\"'=<b>a"
}

@test "a figure is not split if only some of its terms have parts" {
	parted_runs test.db
	run -1 reclaimscope compare --by side --split node --metric pages.scanned
	contains "$output" "not recorded by node"
	run -1 reclaimscope compare --by side --split node --metric pages.swapped_in.all
	equal "$(parts node vmstat.pgscan_anon)" "all 80 80, 0 80 80"
}

@test "show has the parts of each phase, as the view does" {
	recording long
	equal "$(reclaimscope show --split comm --format json |
		jq -r '.[] | select(.figure == "stall.ns" and .label and .value > 0) | "\(.phase)|\(.label)|\(.value)"' | sort)" \
		"$(sql "SELECT phase, label, CAST(value AS INTEGER) FROM totals
			WHERE metric = 'reclaim.memcg.ns' AND label <> '' AND value > 0" | sort)"
	run -0 reclaimscope show --split comm
	contains "$(squeezed "$output")" "comm proactive high mthp in all 2.69 s 276 ms 906 ms wl 0 0% 276 ms 100%"
	rm test.db
	parted_runs test.db
	run -0 reclaimscope show 4 --split caller --per second
	contains "$(squeezed "$output")" "in all 1.00 us evict_folios 700 ns 70.0%"
}

@test "--split refuses what it can't do, and says what it can" {
	parted_runs test.db
	run -2 reclaimscope show --split task
	contains "$output" "cgroup, node, comm, caller, size"
	run -1 reclaimscope show --split size --metric stall.ns --format csv
	contains "$output" "That is done for mthp.*"
	run -2 reclaimscope show --metric stall.ns
	contains "$output" "add --split"
	run -2 reclaimscope compare --by side --split comm --scope /late
	contains "$output" "leave out --scope"
	run -1 reclaimscope compare --by side --split caller --metric lru_lock.wait_ns --metric stall.ns
	contains "$output" "--metric 'stall.ns' matches no score, and no figure that has parts by caller"
}
