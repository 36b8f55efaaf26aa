# shellcheck shell=bash disable=SC2154 # the helper sets $series
# What the guest tests of the account share.

# A metric's sum over a side's timed phases, in the workload or else in the side's cgroup.
# usage: of_side SIDE METRIC-GLOB [SCOPE]
of_side() {
	sql "SELECT CAST(total(value) AS INTEGER) FROM totals JOIN runs USING (run_id)
		WHERE name = '$1' AND phase = 'measure' AND metric GLOB '$2' AND label = '' AND node IS NULL
		AND scope IN (${3:-"':workload', 'cgroup:/$1'"})"
}

# The microseconds that $THREADS threads (1) spend on an op, by the side's score.
op_us() {
	sql "SELECT ${THREADS:-1} * avg(1e6 / value) FROM results JOIN runs USING (run_id)
		WHERE runs.name = '$1' AND results.name = 'rate'"
}

# The side has the name of its cause. An emulated machine is too unsteady to demand a verdict.
# usage: leads CAUSE DETAIL|- BASELINE [CAUSE-THAT-MOVES-TOO]...
leads() {
	local rows causes change side blamed
	reclaimscope explain "$3" "$1" --phase measure
	rows=$(reclaimscope explain "$3" "$1" --phase measure --format json |
		jq '[.[] | select(.block == "workload" and .cause != "idle")]')
	causes=$(jq '[.[] | select(.detail == null)]' <<<"$rows")
	change=$(sql "SELECT $(op_us "$1") - $(op_us "$3")")
	equal "$(jq -r '.[0].cause' <<<"$causes")" "$1"
	[[ $series = 5.10 || $2 = - ]] || contains "$(jq -r ".[] | select(.cause == \"$1\") | .detail" <<<"$rows")" "$2"
	for side in a b; do
		between "$(jq "(.[] | select(.cause == \"unknown\") | .$side) / (map(.$side) | add)" <<<"$causes")" 0 0.1
	done
	between "$(jq "(map(.a) | add) / $(op_us "$3")" <<<"$causes")" 0.85 1.15
	between "$(jq "(map(.b) | add) / $(op_us "$1")" <<<"$causes")" 0.85 1.15
	between "$(jq "(map(.diff) | add) / $change" <<<"$causes")" 0.85 1.15
	blamed=$(jq -r "map(select((.verdict == \"more\" or .verdict == \"less\") and (.diff / $change | fabs) > 0.1)
		| .cause) - \$ARGS.positional | join(\" \")" --args "$1" "${@:4}" <<<"$causes")
	equal "$blamed" ""
}
