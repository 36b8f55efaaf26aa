#!/usr/bin/env bats
# Planted memory causes: explain must name each, and their time must be what PSI counts.

load helper

setup_file() {
	GUEST_MB=384 GUEST_TIMEOUT=400 guest_once <<<'. /src/tests/kernel/account_job.bash'
}
