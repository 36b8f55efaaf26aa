#!/usr/bin/env bats
# Building on Debian 13, with clang 19, gcc 14 and newer libraries. Each test goes on from the last.

load helper

# Runs the script on stdin in the root's clone. Its mounts end with it, as does its namespace.
in_clone() {
	# shellcheck disable=SC2016 # the inner shell expands it
	unshare --mount --propagation private sh -ec '
		for folder in proc sys dev; do mount --rbind /$folder "$1/$folder"; done
		exec chroot "$1" env -i -C /clone PATH=/usr/sbin:/usr/bin WERROR=1 bash -euo pipefail -c "$2"
	' - "$ROOT" "$(cat)" </dev/null
}

setup_file() {
	export ROOT=$BATS_FILE_TMPDIR/debian13
	git_here rev-parse HEAD || skip "this is not a git checkout"
	fetch_root "$ROOT" trixie make sqlite3
	git_here clone -q "file://$TOP" "$ROOT/clone"
}

@test "make demo works from a clone of the last commit, on a system that had no compiler" {
	[ ! -e "$ROOT/usr/bin/gcc" ]
	run -0 in_clone <<<'make demo'
	contains "$output" 'Page faults'
	contains "$output" 'The recording is in build/demo.db'
	contains "$(in_clone <<<'clang --version')" 'version 19'
	equal "$(in_clone <<<"sqlite3 build/demo.db 'SELECT DISTINCT name FROM runs'")" $'light\nheavy'
}

@test "make static works there, and clang 19's probes all record, on Debian 11 with Linux 6.1" {
	in_clone <<<'make static'
	serve_on_debian11 6.1 "$ROOT/clone/build/static/reclaimscope"
	every_probe_recorded
}

@test "with bpftool where Ubuntu has it, behind a wrapper that fails, the build finds it" {
	run -0 in_clone <<-'SCRIPT'
		install -D /usr/sbin/bpftool /usr/lib/linux-tools/6.8.0-31-generic/bpftool
		ln -sf /bin/false /usr/sbin/bpftool
		make V=1 BUILD=build/ubuntu build/ubuntu/skeletons/lookups.skel.h
	SCRIPT
	contains "$output" '/usr/lib/linux-tools/6.8.0-31-generic/bpftool gen skeleton'
}
