#!/usr/bin/env bats

load helper

# Prints what bash would offer for the last of these words.
complete_in_bash() {
	# shellcheck source=/dev/null
	source <(reclaimscope manual bash)
	COMP_WORDS=(reclaimscope "$@") COMP_CWORD=$#
	_reclaimscope
	echo "${COMPREPLY[*]}"
}

@test "docs/metrics.md is current; make docs brings it up to date" {
	reclaimscope manual metrics | diff -u "$TOP/docs/metrics.md" -
}

@test "every metric that this machine records is on the metrics page" {
	reclaimscope run --profile-hz 0 -- true
	# shellcheck disable=SC2016 # the backticks are Markdown's
	mapfile -t patterns < <(reclaimscope manual metrics | sed -n 's/^| `\([^`]*\)`.*/\1/p')
	pattern=$(IFS='|' && echo "@(${patterns[*]})")
	for metric in $(sql 'SELECT name FROM metrics'); do
		# shellcheck disable=SC2053 # it is a pattern
		[[ $metric == $pattern ]] || equal "$metric" 'on the page'
	done
}

@test "each man page renders without a warning, and has every flag of the help" {
	need_program man
	main=$(reclaimscope manual man | MANWIDTH=80 man --warnings -l - 2>>warnings)
	for command in $(reclaimscope manual commands); do
		contains "$main" "reclaimscope-$command(1)"
		page=$(reclaimscope manual man "$command" | MANWIDTH=80 man --warnings -l - 2>>warnings)
		for flag in $(reclaimscope "$command" --help | grep -oP '^  (-., )?\K--[a-z-]+'); do
			contains "$page" "$flag"
		done
	done
	equal "$(cat warnings)" ''
}

@test "bash completes commands, flags and their choices" {
	equal "$(complete_in_bash sho)" show
	equal "$(complete_in_bash show --sc)" --scope
	equal "$(complete_in_bash show --format m)" markdown
	equal "$(complete_in_bash show --format = j)" json
	equal "$(complete_in_bash show --db '')" ''
	equal "$(complete_in_bash run -- pgbench --na)" ''
}

@test "zsh completes commands, flags and their choices" {
	need_program zsh
	reclaimscope manual zsh >_reclaimscope
	cat >drive.zsh <<-'ZSH'
		zmodload zsh/zpty
		zpty shell zsh -f
		zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D'
		zpty -w shell 'reclaimscope() { print -r -- $@ >>typed; }'
		for line in 'sho\t' 'show --sc\t' 'show --format m\t' 'record --prom\t'; do
			zpty -w shell "reclaimscope ${(g::)line}"
		done
		zpty -w shell exit
		zpty -r shell >screen
	ZSH
	timeout 120 zsh -f drive.zsh || true
	equal "$(tr -d = <typed)" $'show\nshow --scope\nshow --format markdown\nrecord --prometheus-file'
}

@test "a wrong topic or command is named" {
	run -2 reclaimscope manual fish
	contains "$output" "'fish' is not a topic"
	run -2 reclaimscope manual man nothing
	contains "$output" "'nothing' is not a command"
}
