# shellcheck shell=bash
# Reads the table `configurations`.

CONFIGURATIONS=$(dirname "${BASH_SOURCE[0]}")/configurations

configuration_names() {
	awk '/^[^#]/ { print $1 }' "$CONFIGURATIONS"
}

# Sets series, architecture, suite, metapackage, argument and files.
# usage: read_configuration NAME
# shellcheck disable=SC2034 # they are for the caller
read_configuration() {
	local name
	while read -r name suite metapackage argument files; do
		[ "$name" = "$1" ] || continue
		series=${name%%-*} architecture=${metapackage##*-} suite=${suite#-} argument=${argument#-}
		return
	done < <(grep '^[^#]' "$CONFIGURATIONS")
	echo "There is no guest '$1'. These exist: $(configuration_names | xargs)" >&2
	return 1
}
