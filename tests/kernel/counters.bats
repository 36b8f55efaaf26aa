#!/usr/bin/env bats
# Large folios, zswap, zram, zones and the user's counters against their files, read by hand; the
# reasons for keeping pages against ftrace; and swap-ins by source against the kernel's counters.
load helper

setup_file() {
	GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/counters_job.bash'
}

# The number in a column of each file whose path matches, added up.
# usage: reading SNAPSHOT PATH-REGEX [COLUMN]
reading() {
	awk -F: -v path="$2" -v column="${3:-1}" \
		'$1 ~ path "$" { split($2, row, " "); sum += row[column] } END { print sum + 0 }' "$1"
}

# usage: gain PHASE PATH-REGEX [COLUMN]
gain() {
	echo $(($(reading "$1.after" "${@:2}") - $(reading "$1.before" "${@:2}")))
}

# usage: labelled PHASE METRIC LABEL
labelled() {
	sql "SELECT CAST(value AS INTEGER) FROM totals WHERE phase = '$1' AND metric = '$2' AND label = '$3'"
}

# usage: figure PHASE NAME [LABEL]
figure() {
	reclaimscope show "1@$1" --format json |
		jq -r --arg name "$2" --arg text "${3:-}" '.[] | select(.figure == $name and (.label // "") == $text) | .value'
}

@test "each counter of each folio size equals its file" {
	local phase key
	for phase in split limited; do
		while read -r key; do
			echo "$phase $key"
			equal "$(labelled $phase "mthp.$key" 64kB)" "$(gain $phase "-64kB/stats/$key")"
		done < <(sed -n 's|.*-64kB/stats/\([a-z_]*\):.*|\1|p' $phase.after | grep -v ^nr_)
		equal "$(total $phase mthp.anon_fault_alloc)" "$(gain $phase /anon_fault_alloc)"
	done
	# 16 MiB, of which every fourth folio is split.
	between "$(labelled split mthp.anon_fault_alloc 64kB)" 256 400
	between "$(labelled split mthp.split 64kB)" 64 70
	positive "$(total limited 'mthp.swpout*')"
}

@test "show gives the fallback and split rates of a size in use, and no other size" {
	local made fell_back
	made=$(gain split -64kB/stats/anon_fault_alloc) fell_back=$(gain split -64kB/stats/anon_fault_fallback)
	near "$(figure split mthp.split_rate 64kB | cut -d. -f1)" \
		$((100 * $(gain split -64kB/stats/split) / (made + $(gain split -64kB/stats/collapse_alloc)))) 0
	near "$(figure split mthp.fallback_rate 64kB | cut -d. -f1)" $((100 * fell_back / (made + fell_back))) 0
	run -0 reclaimscope show 1@split
	contains "$output" "64kB fell back"
	lacks "$output" "128kB allocated"
	lacks "$output" zram
}

@test "zswap's counters equal those of debugfs" {
	local key
	keys=$(sed -n 's,.*/zswap/\(reject_[a-z_]*\|pool_limit_hit\|written_back_pages\):.*,\1,p' zswap.after)
	for key in $keys; do
		equal "$(total zswap "zswap.$key")" "$(gain zswap "/zswap/$key")"
	done
	positive "$(total zswap vmstat.zswpout)"
	# A page in 16 is noise, and the others are nearly empty.
	between "$(figure zswap zswap.ratio)" 4 80
}

@test "zram's traffic, rejects, writeback and ratio equal its files" {
	equal "$(total zram zram.read_sectors)" "$(gain zram zram0/stat 3)"
	equal "$(labelled zram zram.write_sectors zram0)" "$(gain zram zram0/stat 7)"
	positive "$(total zram zram.write_sectors)"
	equal "$(total zram zram.huge_pages_since)" "$(gain zram mm_stat 9)"
	positive "$(total zram zram.huge_pages_since)"
	equal "$(total writeback zram.bd_writes)" "$(gain writeback bd_stat 3)"
	positive "$(total writeback zram.bd_writes)"
	near "$(figure held zram.ratio | awk '{ printf "%d", 100 * $1 }')" \
		$((100 * $(reading held.after mm_stat 1) / $(reading held.after mm_stat 3))) 2
}

@test "the user's own readings of debugfs, sysfs and a command equal them too" {
	# shellcheck disable=SC2034 # exported already
	RECLAIMSCOPE_DB=users.db
	equal "$(total main user.f.hugepages-64kB)" "$(gain users -64kB/stats/anon_fault_alloc)"
	positive "$(total main user.f.hugepages-64kB)"
	equal "$(total main user.z.reject_compress_poor)" "$(gain users /reject_compress_poor)"
	positive "$(total main user.v.zswpout)"
	lacks "$(<users.err)" "has gaps"
}

@test "each major fault on swap has the source that the kernel read it from" {
	local source other
	for source in disk zram zswap zero; do
		echo "$source"
		positive "$(total $source "swapin.$source.count" /small)"
		between "$(total $source 'swapin.*.count')" $(($(total $source vmstat.pgmajfault) * 8 / 10)) \
			"$(total $source vmstat.pgmajfault)"
		between "$(total $source "swapin.$source.ns")" 1 "$(total $source fault.swap.ns)"
	done
	between "$(total zswap swapin.zswap.count)" 1 "$(total zswap vmstat.zswpin)"
	between "$(total zero swapin.zero.count)" 1 "$(total zero vmstat.swpin_zero)"
	between "$(total disk swapin.disk.count)" 1 "$(total disk vmstat.pswpin)"
	# Beside zswap, the disk has only the page in 16 that did not shrink.
	between "$(total zswap swapin.disk.count)" 0 $(($(total zswap swapin.zswap.count) / 4))
	between "$(total disk swapin.zero.count)" 0 "$(total disk vmstat.swpin_zero)"
	for other in disk:zram disk:zswap zram:disk zram:zswap zswap:zram; do
		equal "$other $(total "${other%:*}" "swapin.${other#*:}.count")" "$other 0"
	done
}

# usage: traced PHASE FIELD-REGEX
traced() {
	grep -oE " $2=[0-9]+" "$1.trace" | awk -F= '{ sum += $2 } END { print sum + 0 }'
}

@test "the pages that reclaim kept, and its priorities, equal ftrace's" {
	local phase key
	for phase in kept-{classic,mglru}; do
		for key in ref_keep unmap_fail dirty writeback immediate 'activate(_anon|_file)'; do
			echo "$phase $key"
			equal "$(total "$phase" "reclaim.stat.${key%(*}")" "$(traced "$phase" "nr_$key")"
		done
		equal "$(total "$phase" reclaim.priority.batches)" "$(grep -c priority= "$phase.trace")"
		equal "$(total "$phase" reclaim.priority.sum /small)" "$(traced "$phase" priority)"
		equal "$(figure "$phase" reclaim.priority.lowest)" \
			"$(grep -oP 'priority=\K\d+' "$phase.trace" | sort -n | head -1)"
	done
	contains "$(reclaimscope show 1@kept-mglru)" "lowest priority"
	positive "$(figure kept-classic pages.kept.dirty)"
	positive "$(figure kept-classic pages.kept.referenced)"
}

@test "each zone's watermarks equal zoneinfo's, and its free pages buddyinfo's" {
	local zone mark order9
	for zone in DMA DMA32; do
		for mark in min low high; do
			equal "$(labelled rest "zone.${mark}_pages" $zone)" "$(awk -v zone=$zone -v mark=$mark '
				$1 == "Node" { here = $4 == zone } here && $1 == "boost" { boost = $2 }
				here && $1 == mark { print $2 - boost }' zoneinfo)"
		done
		read -r free order9 < <(awk -v zone=$zone '$4 == zone {
			for (i = 5; i <= NF; i++) all += $i * 2 ^ (i - 5); print all, $14 * 512 }' buddyinfo)
		near "$(labelled rest zone.free_pages $zone)" "$free" 2
		near "$(labelled rest zone.free.order9 $zone)" "$order9" 0 1024
	done
}
