#!/usr/bin/env bats
# top, on a terminal of tmux and into a pipe.

load helper

teardown() {
	[ ! -S tmux ] || terminal kill-server || true
	[ -z "${recorder:-}" ] || { kill "$recorder" && wait "$recorder"; } || true
}

terminal() {
	tmux -u -f /dev/null -S tmux "$@"
}

# usage: start_top LOCALE. The shell stays, to show what top leaves behind.
start_top() {
	need_program tmux
	terminal new-session -d -x 80 -y 24 \
		"trap : INT; echo before; LC_ALL=$1 reclaimscope top; echo exit \$?; stty -a; read -r _"
}

shows() {
	terminal capture-pane -p >screen
	grep -qE -- "$1" screen
}

start_recorder() {
	reclaimscope record --interval 100ms --profile-hz 0 --disable-probe 'fault*' --name live 2>recorder.log 3>&- &
	recorder=$!
	eventually reclaimscope status >/dev/null 2>&1
}

@test "at 80x24 it shows the run, the phase, sparklines and the cgroup that suffers most" {
	odd_runs test.db
	start_top C.UTF-8
	eventually shows '^/outer +- +40.0 ms'
	shows '^run 6 <script>.*ended'
	shows '^phase <script>.*12.0 s long'
	shows '^swap out +5.00k/s +(▁){8}(█){12} +5.00k/s$'
	shows '^pages scanned +2.00k/s .*▅\?▆.* 2.00k/s$'
	shows '^stall time +- not measured$'
	contains "$(grep -A1 '^cgroups' screen | tail -1)" '\x1b[31m'
}

@test "it redraws to the size of the terminal, in ASCII outside UTF-8" {
	generate test.db --samples 200 --cgroups 30
	start_top C
	eventually shows 'last 44.0 s'
	terminal resize-window -x 120 -y 30
	eventually shows 'last 84.0 s'
	eventually shows '^faults .* [-_.:=+*#]{84} '
	terminal resize-window -x 40 -y 8
	eventually shows '^pages scanned +[^ ]+ [-_.:=+*#]{4} +[^ ]+$'
	equal "$(head -c 5 screen)" 'run 1'
}

@test "q and Ctrl-C give the terminal back as it was" {
	generate test.db
	for key in q C-c; do
		start_top C
		eventually shows '^faults'
		terminal send-keys $key
		eventually shows 'iexten echo '
		shows '^before'
		shows '^exit 0'
		shows ' icanon '
		terminal kill-server
		rm tmux
	done
}

@test "it follows a live recording into its next phase" {
	start_recorder
	start_top C
	eventually shows '^run 1 live, recording'
	reclaimscope mark second
	eventually shows '^phase second'
}

@test "under a name that the recorder's log never comes to, it waits and warns only once" {
	start_recorder
	ln test.db linked.db
	need_program tmux
	terminal new-session -d 'reclaimscope top --db linked.db --refresh 100ms 2>warnings; echo ended; read -r _'
	eventually shows '^Not up to date'
	sleep 1
	shows '^Not up to date'
	terminal send-keys q
	eventually shows '^ended'
	equal "$(wc -l <warnings)" 1
}

@test "into a pipe it prints each sample once, until the recording ends" {
	start_recorder
	reclaimscope mark first
	timeout 120 reclaimscope top --refresh 100ms >lines 3>&- &
	follower=$!
	eventually grep -q . lines
	reclaimscope mark second
	eventually grep -q ' second$' lines
	kill "$recorder"
	wait "$recorder" "$follower"
	recorder=
	equal "$(grep -c ' second$' lines)" \
		"$(sql "SELECT count(*) FROM samples WHERE metric = 'vmstat.pgfault' AND phase = 'second'
			AND node IS NULL")"
	lacks "$(cat lines)" $'\033'
}

@test "plain lines have the latest sample's values, and a dash for what is not measured" {
	odd_runs test.db
	run -0 reclaimscope top --count 1
	equal "$(tr -s ' ' <<<"${lines[1]}" | cut -d ' ' -f 1-13)" \
		'2026-01-01 00:05:20 6 2000 - - 4 0 - 2000 5000 - -'
}

@test "without a database it says which one it looked for" {
	run -1 reclaimscope top
	contains "$output" test.db
}
