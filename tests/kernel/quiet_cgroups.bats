#!/usr/bin/env bats
# Two hundred real cgroups that hold a page or two, of which few do anything.

# shellcheck disable=SC2154 # helper.bash sets $series
load helper

setup_file() {
	GUEST_TIMEOUT=400 guest_once <<-'JOB'
		. /src/tests/kernel/job.bash
		[ ${#lrus[@]} = 1 ] || use_lru mglru
		mount -t debugfs none /sys/kernel/debug 2>/dev/null || true
		cd $CGROUPS
		mkdir tree /data/holes-tree
		echo +memory >tree/cgroup.subtree_control
		for i in {1..200}; do
			mkdir tree/$i
			(echo 0 >tree/$i/cgroup.procs && echo x >/dev/shm/$i)
		done
		read_holes tree/7 8
		sleep 3
		note() {
			awk -v name="$1 $2" -v key="$3" '$1 == key { print name, $2 }' "tree/$2/memory.stat" >>/mnt/notes
		}
		note before 50 pgfault
		note before 7 pgsteal
		start_recorder test --disable-probe '[!m]*' --disable-probe 'mm*' --disable-probe 'mglru_*'
		sleep 3
		mark burst
		sleep 3
		echo "from faults $EPOCHREALTIME" >>/mnt/notes
		within tree/50 faults anon 2000 >/dev/null
		echo "to faults $EPOCHREALTIME" >>/mnt/notes
		sleep 3
		echo "from reclaim $EPOCHREALTIME" >>/mnt/notes
		[ ! -e tree/7/memory.reclaim ] || echo 4M >tree/7/memory.reclaim
		echo "to reclaim $EPOCHREALTIME" >>/mnt/notes
		sleep 4
		note after 50 pgfault
		note after 7 pgsteal
		cat /sys/kernel/debug/lru_gen >/mnt/lru_gen 2>/dev/null || rm /mnt/lru_gen
		stop_recorders
	JOB
}

noted() {
	awk -v when="$1" -v what="$2" '$1 == when && $2 == what { print $3 }' notes
}

# The whole increase is recorded, and nine tenths in the samples that overlap the event. The rest
# may wait for the kernel's next flush.
# usage: kept_its_time EVENT CGROUP METRIC
kept_its_time() {
	local gained=$(($(noted after "$2") - $(noted before "$2")))
	between $gained 1000 10000
	equal "$(total burst "$3" "/tree/$2")" $gained
	between "$(sql "SELECT total(value) FROM samples WHERE metric = '$3' AND scope = 'cgroup:/tree/$2'
		AND time > $(noted from "$1") AND time - seconds < $(noted to "$1")")" $((gained * 9 / 10)) $gained
}

@test "a burst of faults in a quiet cgroup is exact, and keeps its time" {
	kept_its_time faults 50 memcg.pgfault
}

@test "so is reclaim from a cgroup that has no process" {
	[ "$series" != 5.10 ] || skip "this kernel has no memory.reclaim"
	kept_its_time reclaim 7 memcg.pgsteal
}

@test "every quiet cgroup has its values in every sample" {
	equal "$(sql "SELECT count(value) FROM samples WHERE metric = 'memcg.shmem' AND scope GLOB 'cgroup:/tree/*'")" \
		"$(sql "SELECT 200 * count(*) FROM samples WHERE metric = 'self.rss_bytes'")"
}

@test "a walk in parts finds the generations of each cgroup once, as debugfs has them" {
	[ -e lru_gen ] || skip "this kernel has no MGLRU"
	equal "$(sql -separator ' ' "SELECT substr(scope, 8), sum(value) FROM samples
		WHERE metric IN ('mglru.gen.anon', 'mglru.gen.file') AND label = '' AND scope GLOB 'cgroup:/tree/*'
		AND time = (SELECT max(time) FROM samples WHERE phase = 'burst') GROUP BY 1" | sort)" \
		"$(awk '$1 == "memcg" { name = $3 } NF == 4 && name ~ "^/tree/" { pages[name] += $3 + $4 }
			END { for (name in pages) if (pages[name]) print name, pages[name] }' lru_gen | sort)"
}
