#!/usr/bin/env bats
# `run` as a whole experiment. What changes the machine is tested in a guest.
# shellcheck disable=SC2016 # the commands' own shells expand these

load helper
load recorder

# The runs of one status, in their order, by the values of these tags.
# usage: cells STATUS KEY...
cells() {
	local key columns="''"
	for key in "${@:2}"; do
		columns+=" || (SELECT value FROM tags WHERE run_id = runs.run_id AND key = '$key')"
	done
	sql "SELECT $columns FROM runs WHERE status = '$1' AND name != 'idle' ORDER BY run_id"
}

# usage: scored FLAG... -- AWK-EXPRESSION
scored() {
	alone --result-regex 'ops=^score ([0-9.]+)' "${@:1:$#-1}" awk "BEGIN { print \"score\", ${*: -1} }"
}

@test "each round runs each cell once, with its values, and the comparison follows" {
	run -0 scored --vary base=100,200 --vary n=1,3 --rounds 3 -- '{base} * {n} + {round}'
	equal "$(cells ok round | uniq | xargs)" "1 2 3"
	equal "$(cells ok round base n | sort | xargs)" "$(echo {1,2,3}{100,200}{1,3})"
	equal "$(sql "SELECT sum(value) FROM results WHERE name = 'ops'")" 3624.0
	[[ $output == *"[1/12] round 1: "*" to go"*"[12/12] run 12 ok"*"200 against 100, by base: 12 runs"* ]]
	contains "$output" "paired by round"
	[[ $output =~ \ (experiment=[0-9a-f]+)\ --by\ base\ --group\ n ]]
	alone -- true
	equal "$(reclaimscope runs "${BASH_REMATCH[1]}" --format json | jq length)" 12
}

@test "with default settings it ends with the account" {
	need_root
	run -0 reclaimscope run --vary us=0,2000 --rounds 2 --result-regex 'rate=rate ([0-9.]+)' \
		--result-unit rate=1/s -- planted seconds=0.5 'sleep={us}'
	[[ $output == *Scores*"Where the time went"*"An op takes planted"* ]]
}

@test "a dry run lists the cells, and runs and stores nothing" {
	run -0 alone --dry-run --vary 'n=1,2\,5' --set sysctl.vm.swappiness=1 --setup 'touch ran' -- touch 'ran{n}'
	contains "$output" "touch ran2,5"
	contains "$output" "12 runs to go, of 2 cells in 6 rounds"
	equal "$(echo ran* test.db*)" "ran* test.db*"
}

@test "setup comes before each execution, and warm-ups are not recorded" {
	alone --vary n=1,2 --rounds 2 --warmup 1 --setup 'echo setup {n} $RECLAIMSCOPE_RUNS_THIS_BOOT >>log' \
		-- sh -c 'reclaimscope mark work; reclaimscope result x 1; echo work {n} >>log'
	equal "$(paste -sd ' ' log | sed -E 's/setup (.) (.) work \1/\2/g')" "0 0 1 1 2 3"
	equal "$(sql "SELECT count(*) FROM runs; SELECT count(*) FROM results WHERE name = 'x'" | xargs)" "4 4"
}

@test "a value is only text to the setup's shell, and one word to the command" {
	local value='a "b"; $(touch bad) `touch bad` '\''c *'
	alone --vary "v=$value" --setup "# don't
		printf '%s\n' {v} \"{v}\" '{v}' >log" -- sh -c 'echo "$1" >>log' sh '{v}'
	equal "$(uniq -c log | sed 's/^ *//')" "4 $value"
	[ ! -e bad ]
	run -2 alone --vary "v=$value" --setup $'cat <<END\n{v}\nEND' -- true
	contains "$output" "begin with v={v}"
	alone --vary "v=$value" --setup $'v={v}; cat >log <<END\n$v\nEND' -- true
	equal "$(<log)" "$value"
	contains "$(reclaimscope report --format text -o -)" "cat >log <<END"
}

@test "a failed run stays, is tried once more, and is given up after that" {
	run -7 scored --vary n=1,2 --rounds 3 --setup 'echo >>tries-{n}-{round}' -- '{n} + {round} / 10
		if ("{n}-{round}" == "2-3" || ("{n}-{round}" == "1-1" && !system("[ $(wc -l <tries-1-1) = 1 ]"))) exit 7'
	equal "$(cells failed round n | xargs)" "11 32 32"
	equal "$(cells ok round n | sort | xargs)" "11 12 21 22 31"
	contains "$output" "1 of 6 runs failed again and were given up"
	contains "$output" "no run to be paired with"
	equal "$(reclaimscope compare --by n --metric ops --format json | jq -c '.[] | [.n_baseline, .n_variant, (.diff * 100 | round)]')" "[2,2,100]"
}

@test "a side that mostly fails gets no verdict by its failed runs, whatever the test" {
	run -1 alone --vary s=old,new -- sh -c '[ {s} = old ] || [ {round} = 1 ] || exit 1; sleep 0.1'
	local row='.[0] | [.metric, .n_baseline, .n_variant, .verdict]'
	equal "$(reclaimscope compare --by s --format json | jq -c "$row")" '["elapsed",1,1,"unknown"]'
	equal "$(reclaimscope compare --by s --test welch --format json | jq -c "$row")" '["elapsed",6,1,"unknown"]'
	contains "$output" "(new):"
	lacks "$(grep -F '(new):' <<<"$output")" outlier
	run -3 reclaimscope compare --by s --fail-on-regression 5
	contains "$output" "so many runs of new failed"
	run -0 reclaimscope compare --by s --baseline new --fail-on-regression 5
}

@test "the gate fails for failed runs that were left out, and not for one that was made up for" {
	for _ in 1 2 3; do
		alone --tag s=old -- true
		run -1 alone --tag s=new -- false
	done
	run -3 reclaimscope compare --by s --baseline old --exclude-flagged --fail-on-regression 5
	alone --vary n=1,2 --rounds 1 -- sh -c '[ {n} = 1 ] || ! mkdir tried'
	equal "$(cells failed n | xargs)" 2
	run -0 reclaimscope compare --by n --fail-on-regression 5
}

@test "the runs that a command begins are compared name by name, and a run is no pair with itself" {
	run -0 alone --vary s=1,2 --rounds 2 -- sh -c 'reclaimscope result x {s}; reclaimscope begin second; reclaimscope result x 5'
	contains "$output" "--by s --group name"
	contains "$output" "paired by round"
	run -0 reclaimscope compare s=1,name=sh round=1,name=sh
	contains "$output" "not paired, as the sides overlap"
}

@test "of a command that begins two runs, only the last try counts, and --until goes by neither" {
	run -0 alone --vary s=1,2 --rounds 5 --until 2 -- sh -ec 'reclaimscope result x $((3 - {s}))00.{round}; reclaimscope begin second
		[ {s}{round} != 21 ] || [ -e tried ] || ! touch tried || exit 1; reclaimscope result x {s}00.{round}'
	equal "$(grep -c "the command begins runs of its own" <<<"$output")" 1
	lacks "$output" "stops after"
	contains "$output" "was tried again"
	equal "$(reclaimscope compare --by s --group name --metric x --format json | jq -c 'map(.n_variant)')" "[5,5]"
	lacks "$output" "not paired"
}

@test "the gate fails if the second try fails too, even before the run that is compared" {
	run -1 alone --vary s=1,2 --rounds 2 -- sh -ec 'mkdir tried-{s}-{round}; reclaimscope begin bench; [ {s} = 1 ]'
	run -3 reclaimscope compare name=bench --by s --fail-on-regression 5
	run -1 alone --vary n=1,2 --rounds 2 -- sh -ec 'mkdir n-{n}-{round}; reclaimscope begin first; reclaimscope begin second; [ {n} = 1 ]'
	run -3 reclaimscope compare name=first --by n --fail-on-regression 5
}

@test "a step that was only interrupted does not fail the gate, unless in three boots" {
	local plan=(--vary 's=1,2' --rounds 2 -- sh -c '[ {s}{round} != 22 ] || { kill $PPID; exec sleep 10; }')
	run alone "${plan[@]}"
	run alone --resume "${plan[@]}"
	run alone --resume "${plan[@]}"
	equal "$(cells interrupted s round | xargs)" "22 22 22"
	run -0 reclaimscope compare --by s --fail-on-regression 5
	sql "UPDATE run SET boot_id = 'boot ' || id WHERE status = 'interrupted'"
	run -3 reclaimscope compare --by s --fail-on-regression 5
}

@test "a run of a try that was repeated does not count, even if the selector leaves out the later try" {
	run -0 alone --vary s=1,2 --rounds 3 -- sh -ec '[ {s}{round} != 21 ] || [ ! -e tried ] || exit 0
		reclaimscope begin second; reclaimscope result x {s}.{round}; reclaimscope begin third; [ {s}{round} != 21 ] || ! touch tried'
	equal "$(reclaimscope compare name=second --by s --metric x --format json | jq -c 'map(.n_variant)')" "[2]"
}

@test "a setup that fails stops the experiment, and --resume goes on and adds rounds" {
	local flags=(--vary 'n=1,2' --setup '[ {round} = 1 ] || [ -e mended ]' --resume)
	run -1 alone "${flags[@]}" --rounds 2 -- true '{n}'
	contains "$output" "--setup failed (exit status 1)"
	contains "$output" "2 of 4 runs are left"
	touch mended
	alone "${flags[@]}" --rounds 2 -- true '{n}'
	alone "${flags[@]}" --rounds 2 -- true '{n}'
	equal "$(cells ok round n | sort | xargs)" "11 12 21 22"
	run -0 alone "${flags[@]}" --rounds 3 -- true '{n}'
	contains "$output" "by n: 6 runs"
	run -0 alone "${flags[@]}" --rounds 1 -- true '{n}' other
	contains "$output" "starts from the beginning"
}

begun_or_ended() {
	[ -e begun ] || ! kill -0 "$1"
}

# usage: kill_and_resume SIGNAL
kill_and_resume() {
	local command=(reclaimscope run "${LIGHT[@]}" --resume --vary 'side=a,b' --vary 'n=1,2' --rounds 8
		-- sh -c 'echo >>begun; sleep 0.1' '{side}{n}') pid try
	RANDOM=7
	for try in {1..10}; do
		rm -f begun
		"${command[@]}" >/dev/null 2>>log 3>&- &
		pid=$!
		# Every other kill may come during the start.
		[ $((try % 2)) = 0 ] || eventually begun_or_ended $pid
		sleep "0.$((RANDOM % 3))$((RANDOM % 10))"
		kill "-$1" $pid || true
		wait $pid || true
	done
	"${command[@]}" >/dev/null
	equal "$(cells ok round side n | sort | xargs)" "$(echo {1..8}{a,b}{1,2})"
	equal "$(sql "SELECT count(DISTINCT value) FROM environment WHERE key = 'experiment.id'")" 1
	equal "$(cells failed round)" ""
	between "$(cells interrupted round | wc -l)" 1 10
	reclaimscope check
}

@test "killed at ten random moments and resumed, each cell runs once in each round" {
	kill_and_resume KILL
}

@test "and so it does through the service" {
	start_recorder "${LIGHT[@]}"
	kill_and_resume KILL
}

@test "and after SIGTERM" {
	kill_and_resume TERM
}

@test "nothing that a database holds is run" {
	alone --vary n=1,2 --rounds 1 --setup true -- true '{n}'
	sql "SELECT 1 FROM environment WHERE key = 'setup' AND value = 'true'" | grep -q 1
	sql .dump | sed "s/'true\( .\)\?'/'touch bad'/g" | sqlite3 edited.db
	sqlite3 edited.db "PRAGMA application_id = $(sql 'PRAGMA application_id')" \
		"PRAGMA user_version = $(sql 'PRAGMA user_version')"
	export RECLAIMSCOPE_DB=edited.db
	equal "$(sql "SELECT count(*) FROM environment WHERE value = 'touch bad'")" 4
	alone --vary n=1,2 --rounds 2 --setup true --resume -- true '{n}'
	equal "$(cells ok round | xargs)" "1 1 2 2"
	[ ! -e bad ]
}

@test "a cell with a kernel tag runs on no other kernel" {
	run -1 alone --vary kernel=2.4,2.6 -- true
	contains "$output" "and this is $(uname -r); boot that kernel"
	run -1 alone --vary n=1,2 --tag kernel=2.4 -- true '{n}'
	equal "$(cells ok round)" ""
	alone --vary "kernel=$(uname -r)" -- true
}

@test "--until stops each group by itself, and compare keeps its method" {
	run -0 scored --vary side=0,1 --vary gain=0,50,2 --until 2 --rounds 8 -- \
		'1000 * (1 + {side} * ({gain} / 100 + ({gain} == 2 ? 0.1 : 0.001) * sin({round} * 2)))'
	contains "$output" "gain=50 stops after 4 rounds, by the sequential"
	contains "$output" "ops is better with 1"
	contains "$output" "ops is within 2% with 1"
	contains "$output" "gain=2: the answer is still open"
	contains "$(reclaimscope compare --by side --group gain --format csv 2>&1)" "tested by the sequential"
	equal "$(cells ok gain | sort -n | uniq -c | xargs)" "8 0 16 2 8 50"
	run -0 reclaimscope compare --by side --group gain
	contains "$(xargs -0 <<<"${output//$'\n'/ }")" "from the sequential"
	run -0 reclaimscope compare --by side --group gain --test welch
	contains "$output" "--until chose the number of runs"
}

@test "wrong flags are named before anything runs" {
	local flags
	while IFS='|' read -r flags message; do
		# shellcheck disable=SC2086 # several words
		run -2 alone --dry-run $flags -- touch ran
		contains "$output" "$message"
	done <<-CASES
		--vary n|is not KEY=VALUE,VALUE
		--vary n=1,1|has the value '1' twice
		--vary n=1 --vary N=2|is given twice
		--vary round=1,2|choose another
		--vary n=1,2 --repeat 2|takes --rounds
		--vary n=1,2 --tag n=3|sets the tag 'n' itself
		--vary n=$(seq -s , 65)|more than 64 values
		--vary a=$(seq -s , 64) --vary b=$(seq -s , 64)|more than 1024 cells
		--vary n=1 --until 2|needs sides
		--rounds 0|the least is 1
		--set colour=red|is no setting
		--set sysctl.vm.../kernel/hostname=x|is no setting
		--set cgroup:/../x/memory.max=1|is not a cgroup's path
		--set swap=maybe|swap is off, on, or paths
		--set memory.max=off,1G|is a limit, and no switch
		--set cgroup:/db/memory.swap.max=on|is a limit, and no switch
		--copies many|is not a number from 1
		--cgroups one|goes with --copies
	CASES
}

@test "phases' lengths are scores, which fail a gate only when named" {
	alone --vary s=0.05,1 --rounds 3 -- sh -c 'reclaimscope mark q1; reclaimscope mark q2; sleep {s}
		reclaimscope mark q3; reclaimscope result elapsed 1 --unit s --lower-is-better' >/dev/null
	equal "$(reclaimscope compare --by s --metric phase_seconds --format json |
		jq '.[] | select(.phase == "q2") | .mean_variant * 1000 | round')" \
		"$(sql "SELECT CAST(round(1000 * avg(seconds)) AS INTEGER) FROM phases JOIN tags USING (run_id)
			WHERE phase = 'q2' AND key = 's' AND value = '1'")"
	run -0 reclaimscope compare --by s --fail-on-regression 5
	run -3 reclaimscope compare --by s --fail-on-regression 5 --metric phase_seconds --confidence 80
}
