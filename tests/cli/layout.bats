#!/usr/bin/env bats
# The check of daemon/'s layout, on a small tree with one violation planted at a time.

load helper

# usage: plant FILE LINE...
plant() {
	mkdir -p "daemon/$(dirname "$1")" "objects/daemon/$(dirname "$1")"
	printf '%s\n' "${@:2}" >"daemon/$1"
	[[ $1 == *.h ]] || cc -Idaemon -c -o "objects/daemon/${1%.c}.o" "daemon/$1"
}

# usage: plant_call FILE FUNCTION CALLEE
plant_call() {
	plant "$1" "void $3(void);" "void $2(void) { $3(); }"
}

# usage: finds OUTPUT
finds() {
	run -1 "$TOP/scripts/check_layout.py" objects
	equal "$output" "$1"
}

setup() {
	common_setup
	plant base/text.h 'void text(void);'
	plant base/text.c 'void text(void) {}'
	plant store/runs.h 'void runs(void);'
	plant store/runs.c '#include "base/text.h"' 'const char *query = "SELECT 1";' \
		'void runs(void) { text(); }'
	plant report/export/rows.c '#include <stdio.h>' 'void rows(void) { puts("SELECT 1"); }'
	plant_call cli/export.c export rows
}

@test "a tree that keeps the rules passes" {
	run -0 "$TOP/scripts/check_layout.py" objects
	equal "$output" ''
}

@test "a header from a higher folder is found, by either path" {
	plant base/units.h '#include "store/runs.h"' '#include "../store/runs.h"'
	finds "daemon/base/units.h:1: includes store/runs.h, from a folder above its own
daemon/base/units.h:2: includes ../store/runs.h, from a folder above its own"
}

@test "a call to a higher folder is found without an include" {
	plant_call collect/proc/cpu.c cpu rows
	finds 'daemon/collect/proc/cpu.c: uses rows of daemon/report/export/rows.c, from a folder above its own'
}

@test "a circle is found, also a long one and one through data" {
	plant_call store/a.c a b
	plant_call store/b.c b c
	plant store/c.c 'extern int d;' 'int c(void) { return d; }'
	plant store/d.c 'int d;' 'void a(void);' 'void (*hook)(void) = a;'
	finds "daemon/store/a.c: is in a circle: it uses b of daemon/store/b.c, which uses c of \
daemon/store/c.c, which uses d of daemon/store/d.c, which uses a of daemon/store/a.c"
}

@test "SQL is found outside the store and the exports" {
	plant report/show.c 'const char *show = "SELECT 1";'
	finds 'daemon/report/show.c:1: has SQL, which belongs in store/ or report/export/'
}

@test "printing is found outside cli and report" {
	plant analyse/stats.c '#include <stdio.h>' 'void stats(void) { fputs("x", stdout); }'
	finds 'daemon/analyse/stats.c: uses stdout, but only cli/ and report/ print'
}

@test "a folder without a place in the order is found" {
	plant extras/more.c 'void more(void) {}'
	finds 'daemon/extras: has no place in FOLDERS of scripts/check_layout.py'
}
