#!/usr/bin/env bats
# Building from source, as a new user and for another machine.

load ../cli/helper
load ../cli/make

@test "installed from a clone of the last commit, it records and compares with the clone gone" {
	git_here rev-parse HEAD || skip "this is not a git checkout"
	git_here clone -q "file://$TOP" "$PWD/clone"
	make_in clone -j"$(nproc)" install PREFIX="$PWD/prefix"
	rm -rf clone

	PATH=$PWD/prefix/bin:/usr/bin:/bin
	for side in old:10 old:11 new:20 new:21; do
		reclaimscope run --tag "build=${side%:*}" -- reclaimscope result tps "${side#*:}"
	done
	contains "$(reclaimscope show)" 'Page faults'
	contains "$(reclaimscope compare --by build --baseline old --metric tps --format csv)" better
	reclaimscope report -o report.html
	contains "$(head -c 100 report.html)" '<html'
}

@test "the source cross-compiles for arm64, and that program reads this machine's database alike" {
	need_program qemu-aarch64
	make_in "$TOP" arm64
	generate --runs 1 --oom 30 test.db
	arm64=(qemu-aarch64 -L "$TOP/build/arm64/.sysroot/root" "$TOP/build/arm64/reclaimscope")
	equal "$("${arm64[@]}" show)" "$(reclaimscope show)"
	equal "$("${arm64[@]}" export | sha256sum)" "$(reclaimscope export | sha256sum)"
	equal "$(qemu-aarch64 "$TOP/build/arm64/static/reclaimscope" show)" "$(reclaimscope show)"
}

@test "clang 14 and clang 19 each build all of it without a warning" {
	for clang in clang-14 clang-19; do
		need_program $clang
		make_in "$TOP" -j"$(nproc)" all static tools BUILD="$PWD/$clang" CC=$clang CLANG=$clang \
			CFLAGS=-O1 WERROR=1
		"$clang/reclaimscope" run --name $clang -- "$clang/tests/workloads/faults" anon 1000
		contains "$("$clang/static/reclaimscope" show)" "$clang (ok)"
	done
}
