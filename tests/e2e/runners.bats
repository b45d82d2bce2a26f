#!/usr/bin/env bats
# The scripts that judge the rest can fail: tests/host/check and tests/host/lint.

load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p tests/host
	cp "$BATS_TEST_DIRNAME"/../host/{check,common.bash,lint,lint-exempt} tests/host
	# If a test ends before bats has set up its timer, bats waits for the whole timeout.
	sed -i 's/BATS_TEST_TIMEOUT=[0-9]*//' tests/host/check
	# This is a private host already.
	printf '%s\n' '#!/bin/sh' 'shift; exec "$@"' >tests/host/enter
	chmod +x tests/host/enter
	printf '@test "%s" { %s; }\n' passes true >passes.bats
	printf '@test "%s" { %s; }\n' fails false >fails.bats
	printf '@test "%s" { %s; }\n' skips skip explains 'skip "no tool"' >skips.bats
}

check() {
	env -i PATH=/usr/bin:/bin tests/host/check "$@" 3>&-
}

@test "check fails when every test is skipped, or none is chosen" {
	run -1 check skips.bats
	output_has $'0 passed, 0 failed, 2 skipped\nFAILED: no test ran'
	run -1 check passes.bats -f misspelt
	output_has $'0 passed, 0 failed, 0 skipped\nFAILED: no test ran'
	run -0 check skips.bats passes.bats
	output_has '1 passed, 0 failed, 2 skipped'
}

@test "check fails when one test does" {
	run -1 check passes.bats fails.bats
	output_has '1 passed, 1 failed, 0 skipped'
}

@test "lint finds a fault in new Python, by its name or its first line, and leaves the exempt alone" {
	local file
	for file in new.py script; do
		printf '%s\n' '#!/usr/bin/python3' 'print(1)' >"$file"
		run -0 tests/host/lint "$file"
		echo 'print(misspelt)' >>"$file"
		run -1 tests/host/lint "$file"
		output_has "$file:3:7: F821 undefined name 'misspelt'"
	done
	cp new.py tests/host/syslogd.py
	run -0 tests/host/lint tests/host/syslogd.py
	run -1 tests/host/lint
	output_has 'new.py:3:7: F821'
	output_lacks syslogd.py
}
