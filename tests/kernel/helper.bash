# shellcheck shell=bash
# What every guest test shares, on top of the CLI tests' helper. `boot` describes the guest.
#
# A test boots a guest with `guest`, then checks the database and files that came back. Booting is
# slow, so a file may instead boot once in setup_file(), with `guest_once`, for all of its tests.

# shellcheck source=../cli/helper.bash
source "$(dirname "${BASH_SOURCE[0]}")/../cli/helper.bash"

# The guest that this file is run on: NAME in `tests/run build FILE.bats@NAME`.
series=${GUEST_SERIES:-6.12}

# Runs the script on stdin in a guest whose /mnt is the current folder, and prints its output.
# usage: guest NAME [KERNEL-ARGUMENT]... <<'JOB'
guest() {
	local status=0
	need_program qemu-system-x86_64
	cat >job.sh
	"$TOP/tests/kernel/boot" "$1" . "${@:2}" 3>&- || status=$?
	[ ! -e job.log ] || cat job.log
	return $status
}

# The same for setup_file(), on this file's guest. Each test then starts in the folder with the results.
# usage: guest_once [KERNEL-ARGUMENT]... <<'JOB'
guest_once() {
	export GUEST_RESULTS=$BATS_FILE_TMPDIR
	cd "$GUEST_RESULTS" || return
	guest "$series" "$@"
}

setup() {
	common_setup
	cd "${GUEST_RESULTS:-.}" || return
	export RECLAIMSCOPE_DB=$PWD/test.db
}

# For setup_file(): runs the job on stdin on that guest, in a folder named after it.
# usage: guest_on_each [KERNEL-ARGUMENT]... <<'JOB'
guest_on_each() {
	export GUEST_RESULTS=${GUEST_RESULTS:-$BATS_FILE_TMPDIR}
	mkdir -p "$GUEST_RESULTS/$series"
	(cd "$GUEST_RESULTS/$series" && guest "$series" "$@")
}

# Calls a function on each of the named databases of that job, with $RECLAIMSCOPE_DB set.
# usage: on_each "NAME..." FUNCTION [ARGUMENT]...
on_each() {
	local name
	for name in $1; do
		echo "in $series/$name.db: ${*:2}"
		RECLAIMSCOPE_DB=$GUEST_RESULTS/$series/$name.db "${@:2}"
	done
}

has_mglru() {
	[ -e "$GUEST_RESULTS/$series/has-mglru" ]
}

need_mglru() {
	has_mglru || skip "this kernel has no MGLRU"
}

# The LRUs that the guest has, as `lrus` in job.bash names them.
lrus() {
	if has_mglru; then echo classic mglru; else echo classic; fi
}

# arm64 got them with Linux 6.4.
has_function_probes() {
	[ "$series" != 6.1-arm64 ]
}

need_function_probes() {
	has_function_probes || skip "this kernel has no function probes"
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
