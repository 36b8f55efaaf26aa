#!/usr/bin/env bats
# A user's file that vanishes or is malformed, and a command that hangs, beside a sound file.
load helper

setup_file() {
	guest_once <<'JOB'
. /src/tests/kernel/job.bash
mkdir /data/sources
cd /data/sources
echo 1 | tee sound gone bad >/dev/null
reclaimscope run --db /data/test.db --phase whole --interval 250ms --profile-hz 0 --disable-probe '*' \
	--counter sound=sound --counter gone=gone --counter bad=bad \
	--sample 'hangs=[ ! -e hang ] || exec sleep 1000; read -r n <sound; echo $n' -- \
	bash -c 'reclaimscope mark broken; rm gone; echo oops >bad; : >hang; sleep 1; echo 8 >new; mv new sound; sleep 3' 2>/mnt/run.err
JOB
}

@test "each of the three gives a gap and one warning, and the sound file neither" {
	local name
	for name in gone bad hangs; do
		equal "$(grep -c " $name has gaps" run.err)" 1
		between "$(sql "SELECT count(*) FROM samples WHERE metric = 'user.$name.value' AND value IS NULL")" 8 100
	done
	equal "$(grep -c "has gaps" run.err)" 3
	equal "$(sql "SELECT CAST(value AS INTEGER) FROM totals WHERE metric = 'user.sound.value' AND phase = 'broken'")" 7
}

@test "no sample waits for the command, which is given a second" {
	between "$(sql "SELECT max(seconds) FROM samples WHERE metric = 'user.sound.value' AND phase = 'broken'")" 0.2 0.9
}
