#!/usr/bin/env bats
# What wsh does on its way to the real shell.
# shellcheck disable=SC2016

load helpers

setup_file() {
	setup_host
	echo 'AcceptEnv TOKEN EDITOR' >>/etc/ssh/sshd_config
	start_sshd
	install -d -o agent /srv/project
}

teardown() {
	stop_sandbox
}

@test "it becomes the policy's shell" {
	policy 'shell = "/bin/dash";'
	run -0 ssh_agent 'echo $0 $SHELL'
	output_is 'dash /bin/dash'
	run -0 su - agent -c 'echo $0'
	output_is -dash
}

@test "a login starts in working_dir, but su keeps its caller's directory" {
	policy 'working_dir = "/srv/project"; filesystem = { write = [ "/srv/project" ]; };'
	[[ $(ssh_agent pwd) == /srv/project ]]
	[[ $(cd /usr && su - agent -c pwd) == /srv/project ]]
	[[ $(cd /usr && su agent -c pwd) == /usr ]]
}

@test "of the variables that sshd accepts, only those that policy passes arrive" {
	policy 'environment = { pass = [ "EDITOR" ]; };'
	send=(-o 'SetEnv TOKEN=hunter2 EDITOR=ed')
	[[ $(ssh "${send[@]}" plain@localhost 'echo $TOKEN/$EDITOR') == hunter2/ed ]]
	[[ $(ssh_agent "${send[@]}" 'echo $TOKEN/$EDITOR') == /ed ]]
}

@test "started by one of the account's programs, it keeps their variables and directory" {
	policy 'working_dir = "/usr";'
	run -0 ssh_agent 'cd; MINE=kept wsh -c "echo \$MINE \$PWD"; true'
	output_is 'kept /home/agent'
}

@test "it links libc alone, and the module only adds libpam" {
	run -0 objdump -p /usr/bin/wsh "$(find /usr/lib* -name pam_warden.so)"
	[[ $(awk '/NEEDED/ { print $2 }' <<<"$output" | sort -u | xargs) == 'libc.so.6 libpam.so.0' ]]
}
