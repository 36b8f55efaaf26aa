#!/usr/bin/env bats
# --time-function against ftrace, and against a workload of known size where it is sampled.
load helper

setup_file() {
	GUEST_TIMEOUT=400 guest_once <<'JOB'
. /src/tests/kernel/job.bash
cd /sys/kernel/tracing
functions=(do_wp_page shrink_node ext4_file_read_iter hrtimer_nanosleep __handle_mm_fault)
others=(--disable-probe={[g-z]\*,fault\*,compact,account})
echo never >/sys/kernel/mm/transparent_hugepage/enabled
mkdir "$CGROUPS/small"
echo 28M >"$CGROUPS/small/memory.max"

echo 0 >tracing_on
echo 8192 >buffer_size_kb
echo "${functions[@]}" >set_ftrace_filter
echo function >current_tracer
start_recorder exact --budget off "${others[@]}" "${functions[@]/#/--time-function=}"
# It stands still at both markers, so that ftrace and the cgroup have the very same calls.
within small bash -c 'echo $$ >/run/pid; kill -STOP $$; faults cow 2000; truncate --size 60M /data/holes
	cat /data/holes >/dev/null; faults repeat 5 sleep 200000; touch /run/done; kill -STOP $$' &
is_stopped() {
	[ -s /run/pid ] && grep -q '^State:.T' "/proc/$(</run/pid)/status"
}
await is_stopped
cat /run/pid >set_ftrace_pid
echo 1 >options/function-fork
mark work
echo 1 >tracing_on
kill -CONT "$(</run/pid)"
await test -e /run/done
await is_stopped
echo 0 >tracing_on
mark between
kill -CONT "$(</run/pid)"
wait $!
cp trace /mnt/trace
echo nop >current_tracer
stop_recorders

start_recorder sampled --budget 10% "${others[@]}" --time-function={__handle_mm_fault,hrtimer_nanosleep}
mark storm
within small faults repeat 30 anon 20000 sleep 1000
stop_recorders
cd /mnt
reclaimscope record --db /data/refused.db --time-function __memcpy --duration 1s "${others[@]}" 2>refused || echo "status $?" >>refused
JOB
}

traced() {
	grep -c ": $1 <-" trace
}

@test "each function's count equals ftrace's, also in a module" {
	local function
	RECLAIMSCOPE_DB=exact.db
	for function in do_wp_page __handle_mm_fault shrink_node ext4_file_read_iter hrtimer_nanosleep; do
		equal "$function $(total work "function.$function.count" /small)" "$function $(traced $function)"
		positive "$(traced $function)"
		equal "$(sql "SELECT sum(count) FROM histograms WHERE metric = 'function.$function'
			AND phase = 'work' AND scope = 'cgroup:/small'")" "$(traced $function)"
	done
}

@test "a sleeping function's time is what its caller asked for" {
	RECLAIMSCOPE_DB=exact.db
	equal "$(total work function.hrtimer_nanosleep.count /small)" 5
	between "$(total work function.hrtimer_nanosleep.ns /small)" 1e9 1.2e9
	contains "$(reclaimscope show 1@work)" hrtimer_nanosleep
}

@test "a hot function is sampled, with the truth in its interval, and a rare one stays exact" {
	# shellcheck disable=SC2034 # exported already
	RECLAIMSCOPE_DB=sampled.db
	local low high coverage
	read -r low high coverage < <(reclaimscope show 1@storm --scope /small --per second --format json |
		jq -r '(.[] | select(.figure == "length") | .value) as $seconds | .[] |
		select(.figure == "function.__handle_mm_fault.count") | "\(.low * $seconds) \(.high * $seconds) \(.coverage)"')
	echo "$low to $high, from $coverage"
	between 600000 "$low" "$high"
	between "$coverage" 0.0001 0.9
	equal "$(total storm function.hrtimer_nanosleep.count /small)" 30
}

@test "a function that the kernel will not have probed is refused, with near names" {
	contains "$(<refused)" "Near names"
	contains "$(<refused)" "status 2"
}
