#!/usr/bin/env bats
# Building with the compilers, tools and libraries of other systems.

load helper
load make

# Makes files of a build in the test's own folder.
# usage: build FILE... [VARIABLE=VALUE]...
build() {
	local word words=()
	for word; do
		[[ $word == *=* ]] || word=$PWD/build/$word
		words+=("$word")
	done
	make_in "$TOP" BUILD="$PWD/build" WERROR=1 "${words[@]}"
}

# Makes pkg-config report another version of a library.
pretend_version() {
	export PKG_CONFIG_PATH=$PWD
	printf 'Name: %s\nDescription: a stand-in\nVersion: %s\n' "$1" "$2" >"$1.pc"
}

@test "clang 19 compiles every BPF program" {
	need_program clang-19
	mapfile -t objects < <(cd "$TOP" && printf '%s\n' bpf/*.bpf.c | sed 's/c$/o/')
	build "${objects[@]}" CLANG=clang-19
}

@test "no BPF program uses an empty struct, which newer clangs can't place" {
	bpftool=$("$TOP/scripts/find-bpftool")
	types=$(for object in "$PLAIN_BUILD"/bpf/*.bpf.o; do "$bpftool" btf dump file "$object"; done)
	contains "$types" "STRUCT 'spinlock'"
	equal "$(grep -E '(STRUCT|UNION) .* vlen=0$' <<<"$types")" ''
}

@test "a bpftool that only says that it is missing, as Ubuntu's can, is passed over" {
	printf '#!/bin/sh\necho "WARNING: bpftool not found for kernel" >&2\nexit 2\n' >bpftool
	chmod +x bpftool
	PATH=$PWD:$PATH build skeletons/lookups.skel.h
	contains "$(<build/skeletons/lookups.skel.h)" lookups_bpf__open
}

@test "the demangler's header is found at the top of the include path, where Fedora has it" {
	[ -d /usr/include/libiberty ] || skip "this system has that layout, so the build has shown it"
	mkdir include
	ln -s /usr/include/* include/
	rm include/libiberty
	ln -sf /usr/include/libiberty/* include/
	folders=("$(cc -print-file-name=include)" "$PWD/include" "$PWD/include/$(cc -print-multiarch)")
	build daemon/symbols/demangle.o SKELETONS= CPPFLAGS="-nostdinc ${folders[*]/#/-isystem }"
	contains "$(nm --undefined-only build/daemon/symbols/demangle.o)" cplus_demangle_v3_callback
}

@test "make names a library that is too old, and the way out, before it compiles anything" {
	pretend_version libbpf 0.5.0
	pretend_version sqlite3 3.26.0
	pretend_version glib-2.0 2.56.4
	run -2 build reclaimscope
	contains "$output" 'needs libbpf 1.0 or later, and this machine has 0.5.0'
	contains "$output" 'needs sqlite3 3.34 or later, and this machine has 3.26.0'
	contains "$output" 'needs glib-2.0 2.68 or later, and this machine has 2.56.4'
	contains "$output" 'make static'
	[ ! -e build ]
}

@test "the libraries of RHEL 9 are new enough" {
	pretend_version libbpf 1.0.0
	pretend_version sqlite3 3.34.1
	pretend_version glib-2.0 2.68.4
	run -0 make_in "$TOP" prerequisites
	equal "$output" ''
}

@test "missing packages are named as the system's own installer knows them" {
	missing() {
		echo "$1" >os-release
		OS_RELEASE=$PWD/os-release PKG_CONFIG_LIBDIR=$PWD run -2 make_in "$TOP" prerequisites "${@:2}"
	}
	missing ID=debian BPFTOOL=absent
	contains "$output" 'sudo apt-get install bpftool libglib2.0-dev libsqlite3-dev libbpf-dev libelf-dev'
	missing 'ID_LIKE="rhel centos fedora"'
	contains "$output" 'sudo dnf install glib2-devel sqlite-devel libbpf-devel elfutils-libelf-devel'

	# An apt that has no package bpftool.
	ln -s /bin/true apt-cache
	PATH=$PWD:$PATH missing ID=ubuntu BPFTOOL=absent
	contains "$output" 'sudo apt-get install linux-tools-generic libglib2.0-dev'
}
