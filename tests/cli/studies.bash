# shellcheck shell=bash
# What the tests of docs/studies.md share.

# Prints the lines of a study, and fails unless there are one to ten.
# usage: study NUMBER
study() {
	awk -v heading="## $1." '/^## / { inside = index($0, heading) == 1 }
		inside && /^```/ { code = !code; next }
		inside && code { print; lines++ }
		END { exit !(lines && lines <= 10) }' "$TOP/docs/studies.md"
}
