# shellcheck shell=bash
# apt with a state of its own, for Debian's other architectures and suites. It needs no root, and
# leaves the machine's own apt and dpkg alone.

# Fetches the package lists into FOLDER: those of SUITE, or else of the suites that this machine has.
# usage: private_apt_open FOLDER ARCHITECTURE [SUITE]
private_apt_open() {
	# shellcheck disable=SC2016 # apt expands these
	local folder=$1 source='deb $(REPO_URI) '${3:-'$(RELEASE)'}' $(COMPONENT)'
	mkdir -p "$folder"/{lists,archives}/partial
	touch "$folder/status"
	apt-get indextargets --format "$source" 'Origin: Debian' ${3:+'Label: Debian'} \
		'Created-By: Packages' | sort -u >"$folder/sources.list"
	if [ ! -s "$folder/sources.list" ]; then
		echo "apt knows no Debian mirror here. On Debian, first run: sudo apt-get update" >&2
		return 1
	fi
	private_apt_options=(-o APT::Architecture="$2" -o APT::Architectures="$2"
		-o Dir::Etc::SourceList="$folder/sources.list" -o Dir::Etc::SourceParts=-
		-o Dir::State="$folder" -o Dir::State::status="$folder/status" -o Dir::Cache="$folder"
		-o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1)
	private_apt get -qq update
}

# usage: private_apt get|cache ARGUMENT...
private_apt() {
	"apt-$1" "${private_apt_options[@]}" "${@:2}"
}
