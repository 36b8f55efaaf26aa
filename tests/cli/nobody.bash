# shellcheck shell=bash
# Reading a database as a user without write access. A teardown must remove $public.

# Copies files and the program to a folder where the user nobody can read them, and write nothing.
publish() {
	need_root
	public=$(mktemp -d /tmp/reclaimscope-test.XXXXXX)
	cp "$PLAIN_BUILD/reclaimscope" "$@" "$public"
	chmod -R a+rX "$public"
}

as_nobody() {
	setpriv --reuid 65534 --regid 65534 --clear-groups "$public/reclaimscope" "$@" \
		--db "$public/test.db"
}
