#!/usr/bin/env bats
# What the recorder tells systemd, heard by a socket of the test's own.

load helper
load recorder

# Records until the listener has heard a line that often, and prints each new line that it heard.
# usage: heard SOCKET LINE TIMES COMMAND...
heard() {
	python3 - "$@" <<-'PYTHON'
		import itertools, os, select, socket, subprocess, sys
		name, awaited, times, *command = sys.argv[1:]
		listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		listener.bind(name.replace("@", "\0", 1) if name[0] == "@" else name)
		listener.settimeout(120)
		recorder = subprocess.Popen(command, env=dict(os.environ, NOTIFY_SOCKET=name))
		lines = []
		try:
		    while lines.count(awaited) < int(times):
		        lines.append(listener.recv(4096).decode())
		    # The socket holds few lines, and a sender waits while it is full.
		    mark = subprocess.Popen(["reclaimscope", "mark", "looped"], stdout=sys.stderr)
		    while mark.poll() is None:
		        if select.select([listener], [], [], 0.02)[0]:
		            lines.append(listener.recv(4096).decode())
		    assert mark.returncode == 0
		finally:
		    recorder.terminate()
		while lines[-1] != "STOPPING=1":
		    lines.append(listener.recv(4096).decode())
		print(*(line for line, _ in itertools.groupby(lines)))
		sys.exit(recorder.wait())
	PYTHON
}

@test "systemd hears that the recorder is ready, alive and stopping, by a path or an abstract name" {
	for name in "$PWD/notify" "@reclaimscope-test-$$"; do
		equal "$(WATCHDOG_USEC=30000 heard "$name" WATCHDOG=1 3 reclaimscope record "${LIGHT[@]}")" \
			'READY=1 WATCHDOG=1 STOPPING=1'
	done
}

@test "the watchdog is fed when WATCHDOG_PID names the recorder" {
	# shellcheck disable=SC2016 # the inner shell's id
	equal "$(WATCHDOG_USEC=30000 heard "$PWD/notify" WATCHDOG=1 3 \
		sh -c 'WATCHDOG_PID=$$ exec "$@"' - reclaimscope record "${LIGHT[@]}")" \
		'READY=1 WATCHDOG=1 STOPPING=1'
}

@test "a watchdog that is another process's, or has no valid period, is not fed" {
	for variable in "WATCHDOG_PID=$$" WATCHDOG_PID=x WATCHDOG_USEC=0 WATCHDOG_USEC=30000x; do
		rm -f notify
		equal "$(WATCHDOG_USEC=30000 heard "$PWD/notify" READY=1 1 \
			env "$variable" reclaimscope record "${LIGHT[@]}")" 'READY=1 STOPPING=1'
	done
}

@test "when systemd can't be told, the recorder says so and records" {
	NOTIFY_SOCKET=$PWD/absent run -0 reclaimscope record "${LIGHT[@]}" --duration 100ms
	contains "$output" "cannot send READY=1 to systemd at $PWD/absent"
	NOTIFY_SOCKET=relative run -0 reclaimscope record "${LIGHT[@]}" --duration 100ms
	contains "$output" 'names no Unix socket'
}
