#!/usr/bin/env bats
# The unit in docs/matrix under systemd, across real reboots and a crash, on two kernels.
# shellcheck disable=SC2154 # boot_until_done sets $boots
load helper
load reboots

# pgbench's stand-in takes the machine down once, in the second run.
start_unit() {
	cat <<'JOB'
swapon /dev/vda
ln -s /build/reclaimscope /usr/local/bin
cat >/usr/local/sbin/runuser <<'PGBENCH'
#!/bin/sh
case $* in *-i*) exit ;; esac
echo >>/mnt/calls
if [ "$(wc -l </mnt/calls)" = 2 ]; then
	uname -r | cut -d . -f 1,2 >/mnt/next
	sync
	echo b >/proc/sysrq-trigger
fi
echo "tps = 10$(grep -c ^/ /proc/swaps).5 (without initial connection time)"
PGBENCH
chmod +x /usr/local/sbin/runuser
mkdir -p /etc/postgresql
sed -e 's|/srv/matrix|/data|; s/matrix.db/test.db --disable-probe [!v]* --profile-hz 0/; s/--rounds 10/--rounds 2/' \
	-e 's/6.12.0,6.12.0-patched/6.1,6.12/; s/=off,on/=off/; s/4,16,64/4/' \
	-e '/^Type/a StandardOutput=append:/mnt/unit.log' -e '/^\[Unit/a DefaultDependencies=no\nConflicts=shutdown.target\nBefore=shutdown.target' \
	/src/docs/matrix/matrix.service >/etc/systemd/system/matrix.service
systemctl daemon-reload
systemctl start matrix
while systemctl --quiet is-active matrix; do sleep 1; done
[ ! -e /mnt/next ] || sleep infinity
grep -c ^/ /proc/swaps >/mnt/swaps
JOB
}

@test "each cell runs once in each round, on a fresh boot of its kernel" {
	start_unit >unit.sh
	boot_until_done 6.12 guest.systemd <unit.sh
	cat unit.log
	equal "$(sql "SELECT count(DISTINCT boot_id), group_concat(status) FROM runs")" "5|ok,interrupted,ok,ok,ok"
	equal "$(sql "SELECT count(*) FROM runs JOIN tags USING (run_id) WHERE key = 'kernel' AND kernel GLOB value || '.*'")" 5
	equal "$(reclaimscope runs --wide --format json |
		jq -r '.[] | select(.status == "ok") | "\(.["tag.round"])-\(.["tag.kernel"])-\(.tps)"' | sort | xargs)" \
		"$(echo {1,2}-{6.1,6.12}-100.5)"
	equal "$(<swaps)" 1
	contains "$(<unit.log)" "6.12 against 6.1, by kernel: 4 runs"
	lacks "$(<unit.log)" "Runs of one side differ"
	between "$boots" 5 6
}

@test "a kernel that does not come up is asked for only once" {
	boot_until_done 6.12 <<'JOB'
printf '#!/bin/sh\necho 6.12 >/mnt/next; sync; /busybox poweroff -f\n' >/usr/local/bin/systemctl
chmod +x /usr/local/bin/systemctl
reclaimscope run --resume --disable-probe '*' --vary kernel=6.1 --setup './boot-into {kernel}' -- true || true
JOB
	equal "$boots" 2
	contains "$(<job.log)" "came up in the place of 6.1"
	equal "$(sql 'SELECT count(*) FROM runs')" 0
}
