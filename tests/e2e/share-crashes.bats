#!/usr/bin/env bats
# The clean-up after a killed watcher, when the account's shares have changed since.
# shellcheck disable=SC2016

load helpers
load share

OTHER=/home/plain/another

setup_file() {
	setup_shares
}

# Leaves the account's .mcp.json in both shares.
setup() {
	reset_shares
	rm -rf "$OTHER" /var/lib/warden/agent/journals/*
	as_plain 'mkdir another && touch another/file'
	share_only "$OTHER" "$APP"
	settle
	hold : "mv file .mcp.json; mv $OTHER/{file,.mcp.json}"
	kill -STOP "$(pgrep -x warden-watcher)"
	as_agent 'echo >/tmp/go'
	wait_for test -e "$OTHER/.mcp.json"
	kill_watcher
}

share_only() {
	local path list=
	for path; do list+=,\"$path\"; done
	policy "filesystem = { share = [ ${list#,} ]; };"
}

stop_warns() {
	run -0 warden stop agent
	[[ $output == *'its watcher did not finish'* ]]
}

@test "each project is cleaned once, when the account next starts with it, and a stop warns until then" {
	stop_warns
	share_only "$APP"
	as_agent true
	[[ $(set_aside) == .mcp.json && -e $OTHER/.mcp.json ]]
	stop_warns
	owner 'mv .mcp.json{.warden-aside,}'
	share_only "$APP" "$OTHER"
	as_agent true
	[[ -z $(set_aside) && -e $OTHER/.mcp.json.warden-aside ]]
	run -0 warden stop agent
	output_lacks watcher
}

@test "what the owner makes after the crash stays, whichever sandboxes have run since" {
	sleep 1.2
	owner 'echo mine >.envrc'
	sleep 1.2
	share_only
	as_agent true
	stop_sandbox
	as_agent true
	share_only "$OTHER"
	warden reload agent
	stop_sandbox
	share_only "$APP"
	as_agent true
	[[ $(set_aside) == .mcp.json ]]
}

@test "a stop that cannot read the journals fails, and does not call the projects clean" {
	local journals=/var/lib/warden/agent/journals
	mv $journals{,.away}
	run -0 warden stop agent
	touch $journals
	run warden stop agent
	rm $journals
	mv $journals{.away,}
	((status == 1))
	output_has "may not be clean: cannot open $journals"
}
