#!/usr/bin/env bats
# pgbench reads a table that is larger than its server's memory limit, with MGLRU off and on.
load helper

setup_file() {
	compgen -G '/usr/lib/postgresql/*/bin/pgbench' >/dev/null || skip "needs PostgreSQL"
	GUEST_TIMEOUT=400 guest_once <<'JOB'
PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
mkdir -m 1777 /data/tmp
mount --bind /data/tmp /var/tmp
cd /sys/fs/cgroup
echo +memory >cgroup.subtree_control
mkdir db small
echo 8M >small/memory.max
PGHOST=$(echo 0 >db/cgroup.procs &&
	/src/tests/workloads/postgres start -c shared_buffers=4MB -c fsync=off -c autovacuum=off)
export PGHOST PGUSER=postgres
# Vacuumed, or the first reads would dirty every page, and the runs would measure writeback.
pgbench --initialize --init-steps dtGvp --scale 3 --unlogged-tables --quiet
psql --quiet --command checkpoint
sync
cd /mnt

reclaimscope record &
until reclaimscope status >/dev/null 2>&1; do kill -0 $!; sleep 0.2; done
# At memory.max, MGLRU now and then kills a backend while there is still page cache to reclaim.
echo 40M >/sys/fs/cgroup/db/memory.high
bench=(pgbench --select-only --no-vacuum --protocol prepared --time 3)
"${bench[@]}" >/dev/null
for state in n y y n n y; do
	echo $state >/sys/kernel/mm/lru_gen/enabled
	reclaimscope run --name pgbench --tag "mglru=$state" -- "${bench[@]}"
done
reclaimscope run --name killed -- \
	sh -c '(echo 0 >/sys/fs/cgroup/small/cgroup.procs && exec tail /dev/zero); true'
kill $!
wait
JOB
}

@test "MGLRU is the one difference, above the scores and the reclaim" {
	run -0 reclaimscope compare --by mglru pgbench --scope /db
	[[ $output == *"The sides differ in:
  mglru.enabled: off (0x0000) -> on (0x0007)"*Scores*tps*"What moved"*reclaim.memcg.ns* ]]
	lacks "$output" "Runs of one side differ"
	lacks "$output" "set of probes"
	lacks "$output" "lost data"
	lacks "$output" "was switched"
	equal "$(sed -n '/^The sides differ/,/^[^ ]/p' <<<"${output%%Scores*}" | grep -c '^ ')" 1
}

@test "both sides reclaim, by the probe and by the kernel's counters" {
	reclaimscope compare --by mglru pgbench --scope /db --format json >rows.json
	equal "$(jq -r '.[] | select(.n_baseline == 3 and .n_variant == 3 and .mean_baseline > 0 and
		.mean_variant > 0) | .metric' rows.json |
		grep -cxE 'tps|reclaim.memcg.(ns|p99_ns)|pages.(scanned|refaulted)|reclaim.efficiency')" 6
}

@test "a run with an OOM kill is flagged with the victim's name" {
	run -0 reclaimscope compare pgbench killed
	contains "$output" "(killed): OOM kill of tail"
}
