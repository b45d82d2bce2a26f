#!/usr/bin/env bats
# The private host itself: what the other files rely on.

load helpers

@test "the host has loopback and no other interface that is up" {
	run -0 ip -br link show up
	[[ ${#lines[@]} == 1 && $output == lo\ * ]]
}

@test "the checkout is read-only" {
	run ! touch "$BATS_TEST_DIRNAME/new"
	output_has 'Read-only file system'
}

@test "an ordinary account logs in over ssh, is logged, and clones from the sample server" {
	start_syslog
	make_account plain /bin/bash
	start_sshd
	start_git_server
	run -0 ssh plain@localhost 'git clone -q http://git.example.com/sample.git && cat sample/README'
	output_has 'Hello'
	logged 'session opened for user plain'
	run -0 as_plain 'unshare -Ur id -u'
	output_is 0
}
