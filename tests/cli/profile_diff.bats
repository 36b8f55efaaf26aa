#!/usr/bin/env bats
# profile-diff on profiles whose every sample is known.
load helper
load profile

# usage: folded FILE LINE...
folded() {
	printf '%s\n' "${@:2}" >"$1"
}

# usage: import_run NAME LINE...
import_run() {
	folded run.folded "${@:2}"
	reclaimscope import --again --name "$1" run.folded
}

# usage: perf_script COMM OBJECT FUNCTION SAMPLES
perf_script() {
	for i in $(seq "$4"); do
		printf '%s 7 %d.0: 1000000 cpu-clock:\n\t 1000 %s+0x1 (/usr/lib/%s)\n\n' "$1" "$i" "$3" "$2"
	done
}

@test "one run a side gets R's binomial test, and a line on what that covers" {
	folded a 'main;dearer 100' 'main;same 1000' 'main;rare 50'
	folded b 'main;dearer 160' 'main;same 1000' 'main;rare 55'
	diff_json a b
	equal "$(changes)" dearer=more
	# binom.test(160, 260), and p.adjust(..., "BH") over the three
	between "$(cell dearer p)" 0.00023894190 0.00023894191
	between "$(cell dearer q)" 0.00071682570 0.00071682571
	equal "$(cell dearer ratio) $(cell same ratio)" "1.6 1"
	run -0 reclaimscope profile-diff a b
	contains "$output" "covers sampling noise only"
	contains "$output" "2 other functions, together 1050 in A and 1055 in B: no change beyond noise"
	lacks "$output" rare
	run -0 --separate-stderr reclaimscope profile-diff a b --format csv
	contains "${lines[0]}" function,object,a_samples,b_samples,a_pct,b_pct,a_cost,b_cost,ratio,p,q,verdict
}

@test "repeated runs get R's Welch test, so noise between runs is no finding" {
	for n in 1000 900 1050; do import_run a "main;noisy $n" "main;steady $((5000 + n % 7))"; done
	for n in 1100 1250 1180; do import_run b "main;noisy $n" "main;steady $((5500 + n % 7))"; done
	diff_json a b
	# t.test(c(1100, 1250, 1180), c(1000, 900, 1050))
	between "$(cell noisy p)" 0.0352967 0.0352968
	import_run b 'main;noisy 700' 'main;steady 5500'
	diff_json a b
	equal "$(changes)" steady=more
}

@test "a few samples that are equal in every run by chance are no finding" {
	for _ in 1 2 3 4 5; do
		import_run a 'main;rare 1'
		import_run b 'main;rare 2'
	done
	diff_json a b
	equal "$(cell rare verdict)" unclear
}

@test "weights that aren't sample counts get no test" {
	folded a 'main;f 10.5'
	folded b 'main;f 1050.5'
	diff_json a b
	equal "$(cell f verdict) $(cell f p)" "unknown null"
	run -0 reclaimscope profile-diff a b
	contains "$output" "Nothing is tested"
	contains "$output" " f"
}

@test "--shares compares files of unequal length" {
	folded a 'main;f 100' 'main;g 300'
	folded b 'main;f 1000' 'main;g 3000'
	run -0 reclaimscope profile-diff a b
	contains "$output" "use --shares"
	diff_json a b --shares
	equal "$(changes)|$(cell f b_cost)" "|25"
}

@test "totals count recursion once, and callers that only pass a change on are folded" {
	folded a 'main;wrapper;f;g;f 100' 'main;wrapper;f;h 100'
	folded b 'main;wrapper;f;g;f 400' 'main;wrapper;f;h 400'
	diff_json a b --sort total
	equal "$(cell f a_samples) $(cell f b_samples) $(cell g b_samples)" "200 800 400"
	run -0 reclaimscope profile-diff a b
	contains "$output" "Total cost"
	lacks "$output" wrapper
}

@test "clones of a function and versions of a library match across builds" {
	{ perf_script p libz.so.1.2.11 inflate.isra.0 30 && perf_script p libz.so.1.2.11 inflate.cold 20; } >a
	perf_script p libz.so.1.3 inflate.constprop.7 50 >b
	diff_json a b
	equal "$(jq -r '.[] | [.function, .object, .a_samples, .b_samples] | join(" ")' <<<"$output")" \
		"inflate libz.so 50 50"
}

@test "a renamed program's functions match, and one name in two libraries stays two rows" {
	{ perf_script p old work 9 && perf_script p liba.so init 1 && perf_script p libb.so init 2; } >a
	{ perf_script p new work 9 && perf_script p liba.so init 1 && perf_script p libb.so init 2; } >b
	diff_json a b
	equal "$(cell work object)" "old -> new"
	equal "$(cell init a_samples | sort | xargs)" "1 2"
}

@test "a profile and its own folded stacks don't differ" {
	perf_script db libc.so memcpy 50 >script
	folded stacks 'db;memcpy 50'
	diff_json script stacks --sort total
	equal "$(jq -r '.[] | "\(.function) \(.ratio)"' <<<"$output")" "memcpy 1"
}

@test "a function that is gone while its caller's total holds is marked as inlined" {
	folded a 'main;keeps;inlined 300' 'main;keeps 100' 'main;loses;removed 200' 'main;loses 100'
	folded b 'main;keeps 405' 'main;loses 100' 'main;loses;added 20'
	diff_json a b
	equal "$(changes)" "keeps=more inlined=gone removed=gone added=new"
	equal "$(cell inlined note)" "probably inlined or renamed"
	equal "$(cell removed note) $(cell added note)" "null null"
}

@test "a function that a thin profile may just have missed is not called new" {
	folded a 'main;f 10'
	folded b 'main;f 900' 'main;g 100'
	diff_json a b
	equal "$(cell g verdict)" more
}

@test "--callers shows which path brought a change" {
	folded a 'main;read;alloc;zero 100' 'main;write;alloc 100' 'other;write;alloc 10'
	folded b 'main;read;alloc;zero 100' 'main;write;alloc 300' 'other;write;alloc 10'
	diff_json a b --callers alloc
	equal "$(changes) $(cell 'main;read;alloc' b_samples)" "main;write;alloc=more 100"
	diff_json a b --callers alloc --depth 1
	equal "$(cell 'write;alloc' b_samples)" 310
	run -0 reclaimscope profile-diff a b --callers alloc
	contains "$output" "< write < main"
	run -1 reclaimscope profile-diff a b --callers nothing
	contains "$output" "no sample has a function named 'nothing'"
}

@test "filters choose processes and kernel or user time, and idle time must be asked for" {
	folded a 'db;query 1' 'db;query;read_[k] 2' 'cron;job 4' 'swapper;do_idle_[k] 8' \
		'swapper;do_idle_[k];handle_softirqs_[k] 16'
	total() {
		reclaimscope profile-diff a a --format json "$@" 2>/dev/null | jq 'map(.a_samples) | add'
	}
	equal "$(total) $(total --idle) $(total --comm 'd?') $(total --kernel) $(total --user)" "23 31 3 18 5"
	diff_json a a --kernel --sort total
	equal "$(cell query function)" ""
	run -1 reclaimscope profile-diff a a --comm mysqld
	contains "$output" "no sample is in a process named 'mysqld'; there are: cron, db"
}

@test "the share of unknown code is given, with the way to mend it" {
	folded a 'main;f 70' 'main;[unknown] 20' 'main;[unknown]_[k] 10'
	run -0 reclaimscope profile-diff a a
	contains "$output" "20.0% of A and 20.0% of B are in unknown functions"
	contains "$output" "10.0% of A and 10.0% of B are in unknown kernel functions"
	contains "$output" kptr_restrict
}

@test "a file with two counts a line stands for both sides, and the graph shows what is gone" {
	folded both 'main;vanished 200 0' 'main;<kept> 100 100'
	diff_json both --svg diff.svg
	equal "$(changes)" vanished=gone
	python3 -c 'import sys, xml.dom.minidom as x; x.parse(sys.argv[1])' diff.svg
	grep -q vanished diff.svg
}

@test "wrong arguments are named" {
	folded a.folded 'main;f 1'
	run -2 reclaimscope profile-diff a.folded
	contains "$output" "B is missing"
	run -1 reclaimscope profile-diff a.folded missing.folded
	contains "$output" "'missing.folded' is not a file"
	run -2 reclaimscope profile-diff a.folded a.folded --per tps
	contains "$output" "no result 'tps'"
	generate test.db --runs 1 --samples 3
	run -1 reclaimscope profile-diff 1 a.folded
	contains "$output" "run 1 has no CPU profile"
}

@test "a run without a profile is left out, and a failed one counts, each with a note" {
	for _ in 1 2 3; do import_run all 'main;f 7'; done
	sql "DELETE FROM profile_chunk WHERE run_id = 1;
		UPDATE run SET status = 'failed' WHERE id = 2"
	run -0 reclaimscope profile-diff all 3
	contains "$output" "A: all (2 runs"
	contains "$output" "In A, left out for lack of a profile: run 1."
	contains "$output" "In A, counted although it failed or was interrupted: run 2."
}

@test "a run's name wins over a program of that name in the folder" {
	import_run bench 'main;f 7'
	cp /bin/true bench
	diff_json bench bench
	equal "$(cell f a_samples)" 7
}

@test "folded stacks come out as they went in" {
	folded in 'a b;c_[k] 0.25' 'a b;d 3' 'e 100000000000000000'
	reclaimscope import in
	reclaimscope export last --format folded | diff - in
}

@test "Google's pprof reads the export with the same totals" {
	need_program go
	{ perf_script db libc.so memcpy 30 && perf_script cron libz.so inflate 12; } >script
	reclaimscope import script
	reclaimscope export last --format pprof -o out.pb.gz
	run -0 env HOME="$PWD" go tool pprof -top -sample_index=samples out.pb.gz
	contains "$output" "100% of 42 total"
	equal "$(awk '/memcpy/ { print $1 }' <<<"$output")" 30
	run -0 env HOME="$PWD" go tool pprof -top -tagfocus=comm=cron out.pb.gz
	contains "$output" "accounting for 12ms, 28.57% of 42ms total"
}

@test "flags that cannot act are refused or warned of" {
	printf 'a;b 100\n' >a.folded
	reclaimscope import a.folded
	run -2 reclaimscope profile-diff a.folded a.folded --shares --per second
	contains "$output" "--shares and --per exclude each other"
	run -2 reclaimscope profile-diff a.folded 1 --redact
	contains "$output" "--redact works on a database, and a.folded is a file"
	run -0 reclaimscope profile-diff a.folded a.folded --reduce sum
	contains "$output" "--reduce changes nothing here"
}

@test "a mail keeps to 72 columns with wide names, and says if --comm matches nothing" {
	printf 'db;%s 100\n' "$(printf '日%.0s' {1..40})" >wide.folded
	reclaimscope import wide.folded
	contains "$(reclaimscope report --format text)" "  $(printf '日%.0s' {1..13}).."
	contains "$(reclaimscope report --format text --comm none)" "No CPU sample is of such a process."
	contains "$(reclaimscope report --comm none)" "No CPU sample is of such a process."
}
