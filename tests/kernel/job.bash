# shellcheck shell=bash
# What the jobs of the probes' tests share, inside the guest.

CGROUPS=/sys/fs/cgroup
recorders=()
if [ -d $CGROUPS/memory ]; then
	CGROUPS+=/memory
else
	echo +memory >$CGROUPS/cgroup.subtree_control
fi
lrus=(classic)
[ ! -e /sys/kernel/mm/lru_gen ] || lrus+=(mglru)

# Several recorders can watch the same work. Each writes NAME.db.
# usage: start_recorder NAME [FLAG]...
start_recorder() {
	reclaimscope record --db "/data/$1.db" --socket "/run/$1" --name "$1" --profile-hz 0 "${@:2}" &
	recorders+=("$1")
	until [ -S "/run/$1" ] && reclaimscope status --socket "/run/$1" >/dev/null 2>&1; do
		kill -0 $!
		sleep 0.5
	done
}

stop_recorders() {
	mark end
	# shellcheck disable=SC2046 # one word for each process
	kill $(jobs -p)
	wait
	recorders=()
}

mark() {
	local name
	for name in "${recorders[@]}"; do
		reclaimscope mark --timeout 2m --socket "/run/$name" "$1"
	done
}

# The kernel's own count of the hooks that it skipped.
# usage: recursion_misses RECORDER-PID
recursion_misses() {
	{ cat "/proc/$1"/fdinfo/* || true; } | awk '/^recursion_misses/ { sum += $2 } END { print sum }'
}

# Repeats a command until it succeeds. The limit only ends a hang.
await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "never succeeded: $*" >&2 && return 1; }
		sleep 0.2
	done
}

kswapd_sleeps() {
	! pgrep --runstates R,D '^kswapd' >/dev/null
}

# Runs a command in a cgroup, which is made if need be.
# usage: within CGROUP COMMAND...
within() {
	mkdir -p "$CGROUPS/$1"
	(echo 0 >"$CGROUPS/$1/cgroup.procs" && exec "${@:2}")
}

# usage: use_lru classic|mglru
use_lru() {
	[ ${#lrus[@]} != 1 ] || [ "$1" != classic ] || return 0
	if [ "$1" = mglru ]; then echo y; else echo n; fi >/sys/kernel/mm/lru_gen/enabled
}

# Fills the page cache without any disk I/O: the holes of a sparse file read as zeros.
# usage: read_holes CGROUP MEGABYTES [TIMES]
read_holes() {
	local file=/data/holes-$1-$BASHPID files=()
	truncate --size "$2M" "$file"
	while [ ${#files[@]} -lt "${3:-1}" ]; do
		files+=("$file")
	done
	within "$1" cat "${files[@]}" >/dev/null
}
