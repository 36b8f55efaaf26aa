#!/usr/bin/env bats
# What profile-diff makes of sides that differ in their names, or in what they lack.
load helper
load profile

# Samples as `perf script` prints them. A frame is FUNCTION:OBJECT, the innermost first.
# usage: samples COUNT COMM FRAME...
samples() {
	awk -v count="$1" -v comm="$2" -v list="${*:3}" 'BEGIN {
		frames = split(list, frame)
		for (i = 0; i < count; i++) {
			print comm " 7 1.0: 1000000 cpu-clock:"
			for (j = 1; j <= frames; j++) {
				split(frame[j], part, ":")
				if (part[2] == "kernel") print "\tffffffff81000000 " part[1] " ([kernel.kallsyms])"
				else print "\t 1000 " part[1] " (/usr/lib/" part[2] ")"
			}
			print ""
		}
	}'
}

# usage: with_callers COMM, without_callers COMM
with_callers() {
	samples 300 "$1" work:db serve:db main:db
	samples 100 "$1" read:kernel sys:kernel work:db serve:db main:db
	samples 100 other step:other main:other
}

without_callers() {
	samples 300 "$1" work:db
	samples 200 "$1" read:kernel sys:kernel work:db
	samples 200 other step:other main:other
}

@test "totals get no verdict in a process that lacks callers on one side, and all else does" {
	for name in db renamed; do
		with_callers db >a
		without_callers $name >b
		diff_json a b --shares --sort total
		equal "$(cell serve verdict) $(cell work verdict) $(cell serve p)" "unknown unclear null"
		equal "$(changes | tr ' ' '\n' | sort | xargs)" "main=more read=more step=more sys=more"
		diff_json a b --shares
		equal "$(cell work verdict)" less
	done
	run -0 reclaimscope profile-diff a b --shares --sort total --svg diff.svg
	contains "$(tr -s ' \n' ' ' <<<"$output")" "2 whose change may be due to missing names or callers"
	lacks "$output" serve
	equal "$(grep -c 'class="[^"]*gone' diff.svg)" "$(
		reclaimscope profile-diff a a --svg - | grep -c 'class="[^"]*gone'
	)"
}

@test "so too in folded files, and where a stack ends at an address that is in no file" {
	echo 'db;main;serve;work 400' >a
	echo 'db;work 400' >b
	diff_json a b --sort total
	equal "$(changes)|$(cell serve verdict)" "|unknown"
	samples 400 db work:db serve:db main:db >a
	printf 'db 7 1.0: 1000000 cpu-clock:\n\t 1000 work (/usr/lib/db)\n\t 1 [unknown] ([unknown])\n\n%.0s' {1..400} >b
	diff_json a b --shares --sort total
	equal "$(changes)|$(cell serve verdict)" "|unknown"
}

@test "a total keeps its verdict if what lacks callers can't cover its change" {
	{ samples 300 db work:db serve:db && samples 100 db copy:libc.so && samples 900 other step:other main:other; } >a
	{ samples 900 db work:db serve:db && samples 110 db copy:libc.so && samples 900 other step:other main:other; } >b
	diff_json a b --shares --sort total
	equal "$(cell serve verdict)" more
}

@test "a function that got cheaper, or a new process beside a kernel thread, keeps its verdict" {
	printf '%s\n' 'main;parse 1200' 'main;eval;hash 1000' >a
	printf '%s\n' 'main;parse 1200' 'main;eval;hash 100' >b
	diff_json a b --sort total
	equal "$(cell eval verdict)" less
	printf '%s\n' 'db;main;work 400' 'db;main;[libz.so] 100' >a
	printf '%s\n' 'db;main;work 100' 'db;main;[libz.so] 900' >b
	diff_json a b --callers work
	equal "$(changes)" "db;main;work=less"
	samples 400 kswapd0 shrink:kernel kswapd:kernel >a
	samples 400 backup pack:backup main:backup >b
	diff_json a b --shares --sort total
	equal "$(cell pack verdict)" new
}

@test "a path gets no verdict where it reaches into such a process" {
	with_callers db >a
	without_callers db >b
	diff_json a b --shares --callers read
	equal "$(changes)" ""
	equal "$(cell 'main;serve;work;sys;read' verdict)" unknown
}

@test "the functions of a file that one side has stripped are not gone, and [unknown] is not new" {
	{ samples 300 db work:db main:libc.so && samples 100 db exported:db main:libc.so; } >a
	{ samples 300 db '[unknown]:db' main:libc.so && samples 300 db exported:db main:libc.so; } >b
	diff_json a b --shares
	equal "$(changes)" exported=more
	equal "$(cell work verdict) $(cell '[unknown]' verdict)" "unknown unknown"

	samples 300 old copy:libc.so serve:old start:libc.so >a
	samples 300 new copy:libc.so '[unknown]:new' start:libc.so >b
	for flags in "--sort total" "--callers copy"; do
		# shellcheck disable=SC2086 # they are two words
		diff_json a b --shares $flags
		equal "$(changes)" ""
	done
}

@test "_noprof folds, and --callers takes either name" {
	echo 'fault_[k];__alloc_pages_[k] 100' >a
	echo 'fault_[k];__alloc_pages_noprof_[k] 200' >b
	diff_json a b
	equal "$(changes)" __alloc_pages=more
	diff_json a b --callers __alloc_pages_noprof
	equal "$(changes)" "fault;__alloc_pages=more"
}

@test "a likely rename is shown as a pair, and --rename settles it" {
	printf '%s\n' 'main;shrink;page_list;unmap 400' 'main;shrink;page_list 100' 'main;shrink;small 40' 'main;shrink;zero 90' >a
	printf '%s\n' 'main;shrink;folio_list;unmap 400' 'main;shrink;folio_list 110' 'main;shrink;large 200' 'main;shrink;read 90' >b
	diff_json a b --sort total
	equal "$(cell page_list note)" "perhaps renamed to folio_list"
	equal "$(cell folio_list note)" "perhaps renamed from page_list"
	equal "$(grep -c 'perhaps renamed' <<<"$output")" 2
	run -0 reclaimscope profile-diff a b
	contains "$output" page_list=folio_list
	diff_json a b --sort total --rename page_list=folio_list --rename small=large
	equal "$(cell folio_list verdict) $(cell large verdict) $(cell page_list verdict)" "unclear more "
}

@test "--rename takes operators, refuses what is no pair, and says when it changes nothing" {
	echo 'main;A::operator== 100' >a
	echo 'main;same 100' >b
	diff_json a b --rename 'A::operator===same'
	equal "$(cell same a_samples)" 100
	for text in same =same same=; do
		run -2 reclaimscope profile-diff a b --rename $text
		contains "$output" "is not OLD=NEW"
	done
	run -2 reclaimscope profile-diff a b --rename f=g --rename g=h
	contains "$output" overlap
	run -0 reclaimscope profile-diff a b --rename typo=same
	contains "$output" "--rename changes nothing for typo"
}
