# shellcheck shell=bash
# What every CLI test shares. Each test starts in an empty folder, with $RECLAIMSCOPE_DB in it and
# the program, tests/tools and tests/workloads of the build on its PATH.

bats_require_minimum_version 1.5.0

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
BUILD=${BUILD:-$TOP/build}
# The build without sanitizers, for tests of memory limits and for guests.
PLAIN_BUILD=${PLAIN_BUILD:-$TOP/build}
SHARED_DATA=${SHARED_DATA:-$TOP/../shared/data}
export TOP BUILD PLAIN_BUILD SHARED_DATA
export PATH=$BUILD:$BUILD/tests/tools:$BUILD/tests/workloads:$PATH

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export RECLAIMSCOPE_DB=$PWD/test.db RECLAIMSCOPE_SOCKET=$PWD/control
	unset SUDO_UID SUDO_GID
}

setup() {
	common_setup
}

# Git on this checkout. As root, git reads another user's only if SUDO_UID names that user.
git_here() {
	SUDO_UID=$(stat -Lc %u "$TOP") git -C "$TOP" "$@"
}

need_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

need_program() {
	command -v "$1" >/dev/null || skip "needs $1"
}

need_shared_data() {
	[ -d "$SHARED_DATA" ] || skip "the public sample files are absent; SHARED_DATA names them"
}

# Skips with the recorded reason, so that tests/expected-skips decides whether that is a good one.
need_probe() {
	local reason
	reason=$(sql "SELECT reason FROM probes WHERE name = '$1' AND status = 'unavailable'")
	[ -z "$reason" ] || skip "$reason"
}

# usage: recording global|long|readtwice [FILE]      one of those that the first release made in guests
recording() {
	zcat "$TOP/tests/contract/recordings/$1.db.gz" >"${2:-test.db}"
}

# Text with one space for each run of spaces and line ends.
squeezed() {
	tr -s ' \n' ' ' <<<"$1"
}

# Queries the test's database with plain sqlite3.
sql() {
	sqlite3 -cmd '.timeout 5000' "$RECLAIMSCOPE_DB" "$@"
}

# usage: equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2; return 1; }
}

# usage: contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] || { printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
}

# usage: lacks TEXT PART
lacks() {
	[[ $1 != *"$2"* ]] || { printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2; return 1; }
}

# usage: between ACTUAL LOW HIGH
between() {
	awk -v x="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(x ~ /^-?[0-9.]/ && x + 0 >= low && x + 0 <= high) }' ||
		{ printf 'expected %s to %s, got: %s\n' "$2" "$3" "$1" >&2; return 1; }
}

# Repeats a command until it succeeds. The limit of 2 minutes only ends a hang, and proves no speed.
eventually() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "never succeeded: $*" >&2; return 1; }
		sleep 0.05
	done
}

# The checks of the audit that the latest run fails, as "PHASE CHECK" lines.
mismatches() {
	reclaimscope show --format json | jq -r '.[] | select(.figure == "mismatch") | "\(.phase) \(.label)"'
}

# Fails, with the findings, unless every probe agrees with the kernel's counters.
audit_is_clean() {
	local run found
	for run in $(sql "SELECT run_id FROM runs"); do
		found=$(reclaimscope show "$run" --format markdown) || return
		equal "$(grep '^- Audit: ' <<<"$found")" "" || return
	done
}
