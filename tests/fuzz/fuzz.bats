#!/usr/bin/env bats
# Runs each fuzz target from its seeds in seeds/NAME. `make fuzz` builds them first.
# FUZZ_SECONDS is the time for each; FUZZ_SEED=0 picks other inputs every time.
# An input that fails is saved in build/fuzz/found/; `build/fuzz/fuzz_NAME FILE` repeats it.

load ../cli/helper

fuzz() {
	local seeds=$TOP/tests/fuzz/seeds/$1 found=$PLAIN_BUILD/fuzz/found
	mkdir -p corpus "$found"
	[ -d "$seeds" ] || seeds=corpus
	TMPDIR=$PWD run "$PLAIN_BUILD/fuzz/fuzz_$1" -seed="${FUZZ_SEED:-1}" \
		-max_total_time="${FUZZ_SECONDS:-5}" -timeout=20 -rss_limit_mb=1024 -max_len=16384 \
		-close_fd_mask=2 -verbosity=0 -print_final_stats=1 -artifact_prefix="$found/$1-" \
		corpus "$seeds/"
	equal "$status" 0
	contains "$output" number_of_executed_units
}

@test "foreign files are refused, or stored exactly once" {
	fuzz import
}

@test "a benchmark's output gives the same results wherever it is cut" {
	fuzz scrape
}

@test "a selector never picks time outside its phase" {
	fuzz selector
}

@test "any text in /proc, sysfs and cgroupfs is survived" {
	fuzz proc
}

@test "any request on the control socket is survived" {
	fuzz protocol
}

@test "a damaged ELF file is survived" {
	mkdir corpus
	echo 'int one(void) { return 1; }' |
		cc -x c - -shared -nostdlib -Wl,--build-id,-z,noseparate-code,-z,norelro -o corpus/full
	objcopy --strip-all --add-gnu-debuglink=corpus/full corpus/full corpus/stripped
	printf '10 8 one\n14 8 two\n' >corpus/jit
	printf _ZNSt6vectorIiSaIiEE9push_backERKi >corpus/cpp
	printf _RNvCs1234_7mycrate3foo >corpus/rust
	fuzz elf
}

@test "damaged unwind tables and compressed symbols are survived" {
	local small=(-O2 -shared -fPIC -nostdlib -s "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096")
	mkdir corpus
	cc "${small[@]}" -o corpus/nested "$TOP/tests/workloads/nested.c"
	echo 'void g(void *); void f(int n) { __attribute__((cleanup(g))) char a[n]; g(a); }' |
		cc -x c - -fexceptions "${small[@]}" -o corpus/cleanup
	xz -0 --check=none <corpus/cleanup >packed
	objcopy --add-section .gnu_debugdata=packed corpus/cleanup corpus/debugdata
	# The ELF reader has a limit on memory, so there too a huge allocation just fails.
	ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=128 fuzz unwind
}
