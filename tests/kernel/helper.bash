# shellcheck shell=bash
# What every guest test shares, on top of the CLI tests' helper. `boot` describes the guest.
#
# A test boots a guest with `guest`, then checks the database and files that came back. Booting is
# slow, so a file may instead boot once in setup_file(), with `guest_once`, for all of its tests.

# shellcheck source=../cli/helper.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/helper.bash"

# Runs the script on stdin in a guest whose /mnt is the current folder, and prints its output.
# usage: guest SERIES [KERNEL-ARGUMENT]... <<'JOB'
guest() {
	local status=0
	need_program qemu-system-x86_64
	cat >job.sh
	"$TOP/tests/kernel/boot" "$1" . "${@:2}" 3>&- || status=$?
	[ ! -e job.log ] || cat job.log
	return $status
}

# The same for setup_file(). Each test of the file then starts in the folder with the results.
guest_once() {
	export GUEST_RESULTS=$BATS_FILE_TMPDIR
	cd "$GUEST_RESULTS" || return
	guest "$@"
}

setup() {
	common_setup
	cd "${GUEST_RESULTS:-.}" || return
	export RECLAIMSCOPE_DB=$PWD/test.db
}

# The kernels of guest_on_each and on_each.
read -ra SERIES <<<"${GUEST_SERIES:-6.1 6.12}"

# For setup_file(): runs the job on stdin on each kernel, in a folder named after its series.
# usage: guest_on_each [KERNEL-ARGUMENT]... <<'JOB'
guest_on_each() {
	local job series
	job=$(cat)
	export GUEST_RESULTS=${GUEST_RESULTS:-$BATS_FILE_TMPDIR}
	for series in "${SERIES[@]}"; do
		mkdir -p "$GUEST_RESULTS/$series"
		(cd "$GUEST_RESULTS/$series" && guest "$series" "$@" <<<"$job") || return
	done
}

# Calls a function on the named databases of each kernel, with $series and $RECLAIMSCOPE_DB set.
# usage: on_each "NAME..." FUNCTION [ARGUMENT]...
on_each() {
	local series name
	for series in "${SERIES[@]}"; do
		for name in $1; do
			echo "in $series/$name.db: ${*:2}"
			RECLAIMSCOPE_DB=$GUEST_RESULTS/$series/$name.db "${@:2}"
		done
	done
}

# The sum of the metrics that match a glob, or nothing if none was measured.
# usage: total PHASE METRIC [CGROUP]
total() {
	sql "SELECT CAST(sum(value) AS INTEGER) FROM totals WHERE phase GLOB '$1' AND metric GLOB '$2'
		AND scope = '${3:+cgroup:}${3:-system}' AND node IS NULL AND label = ''"
}

# usage: near ACTUAL EXPECTED PERCENT [SLACK]
near() {
	between "$1" $(($2 - $2 * $3 / 100 - ${4:-0})) $(($2 + $2 * $3 / 100 + ${4:-0}))
}

positive() {
	between "$1" 1 1e18
}

probe_status() {
	sql "SELECT status || ' ' || ifnull(method, '-') FROM probes WHERE name = '$1'"
}
