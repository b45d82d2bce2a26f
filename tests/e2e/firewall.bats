#!/usr/bin/env bats
# The host's nftables table: what starts as a confined account without PAM has no network.
# shellcheck disable=SC2016

load helpers

setup_file() {
	start_syslog
	make_ssh_keys
	policy ''
	warden setup
	warden add agent --key "$SSH_KEY.pub"
	make_account plain /bin/bash
	# A second machine, at the other end of a cable.
	ip netns add peer
	ip link add cable type veth peer name cable netns peer
	ip address add 192.0.2.1/24 dev cable
	ip -n peer address add 192.0.2.2/24 dev cable
	ip link set cable up
	ip -n peer link set cable up
	background socat TCP6-LISTEN:7000,ipv6only=0,fork,reuseaddr 'EXEC:echo hello'
	background ip netns exec peer socat TCP-LISTEN:7000,fork,reuseaddr 'EXEC:echo hello'
	wait_for listening 7000
	wait_for has_network plain 192.0.2.2
}

teardown() {
	put_back
	pkill -u plain || true
	warden unlock agent
	stop_sandbox
	policy ''
	wait_for no_update_runs
	warden firewall
}

no_update_runs() {
	! pgrep -x warden -r R,S,D
}

# daemon NAME PROGRAM [ARGUMENT...]: as an init script starts it.
daemon() {
	start-stop-daemon --start --pidfile /nonexistent --chuid "$1" --startas "$(command -v "$2")" -- "${@:3}"
}

# has_network NAME [ADDRESS]
has_network() {
	[[ $(daemon "$1" socat -u "TCP:${2:-127.0.0.1}:7000" -) == hello ]]
}

# is_blocked NAME [ADDRESS]
is_blocked() {
	local said
	said=$(daemon "$1" socat -u "TCP:${2:-127.0.0.1}:7000" - 2>&1) || true
	[[ $said == *'Connection refused' ]] || { echo "$1 got: $said" && false; }
}

# connects UID
connects() {
	setpriv --reuid "$1" socat -u TCP:127.0.0.1:7000 -
}

findings() {
	warden doctor --json | jq -r '.checks[] | select(.name == "firewall") | .findings[] |
		"\(.status) \(.account): \(.message); \(.remedy)"'
}

# It changes each time that the table is written.
table_handle() {
	nft -j list table inet warden | jq -e '.nftables[].table.handle // empty'
}

@test "start-stop-daemon gives the account no network, locked or not, and others keep theirs" {
	for address in 127.0.0.1 '[::1]' 192.0.2.2; do
		is_blocked agent "$address"
		has_network plain "$address"
		has_network root "$address"
		run -1 daemon agent socat -u EXEC:date "UDP-SENDTO:$address:7000"
		output_has 'Operation not permitted'
		daemon plain socat -u EXEC:date "UDP-SENDTO:$address:7000"
	done
	warden lock agent
	warden reload
	is_blocked agent
}

@test "nobody can connect to a server of the account's" {
	background setpriv --reuid agent socat TCP6-LISTEN:7001,ipv6only=0,fork 'EXEC:echo hello'
	background setpriv --reuid plain socat TCP6-LISTEN:7002,ipv6only=0,fork 'EXEC:echo hello'
	wait_for listening 7001
	wait_for listening 7002
	for address in 127.0.0.1 '[::1]' 192.0.2.1; do
		[[ $address != 192.* ]] || from=(ip netns exec peer)
		run -0 "${from[@]}" socat -u "TCP:$address:7002" -
		output_is hello
		run -1 "${from[@]}" socat -u "TCP:$address:7001,connect-timeout=0.5" -
		output_has 'timed out'
	done
}

@test "a connection that the account already has receives no more" {
	policy 'require_pam = false;'
	warden reload
	echo first >/srv/feed
	background ip netns exec peer socat -u OPEN:/srv/feed,ignoreeof TCP-LISTEN:7003
	background setpriv --reuid agent socat -u TCP:192.0.2.2:7003,retry=100,interval=0.1 CREATE:/tmp/received
	wait_for grep -x first /tmp/received
	policy ''
	warden reload
	echo second >>/srv/feed
	wait_for eval '[[ -z $(ss -N peer -Htn state established sport 7003) ]]'
	[[ $(</tmp/received) == first ]]
}

@test "ssh, the proxy and a published port still work" {
	policy 'network = { host_ports = [ 7000 ]; publish = [ 3000 ]; };'
	start_sshd
	run -0 ip netns exec peer ssh agent@192.0.2.1 'socat -u TCP:127.0.0.1:7000 -
		setsid -f socat TCP-LISTEN:3000,fork "EXEC:echo inside" </dev/null >/dev/null 2>&1'
	output_is hello
	wait_for eval '[[ $(socat -u TCP:127.0.0.1:3000 -) == inside ]]'
	is_blocked agent
}

@test "the account's own warden exec is no way out, and another's works" {
	local script='mkdir -p work; cd work; echo "network = { host_ports = [ 7000 ]; };" >../own.conf
		HOME=${PWD%/*} warden exec --config ../own.conf -- sh -c "socat -u TCP:127.0.0.1:7000 -; echo ran"'
	run -0 --separate-stderr daemon plain sh -c "cd ~plain; $script"
	output_is $'hello\nran'
	run -0 --separate-stderr daemon agent sh -c "cd ~agent; $script"
	output_is ran
}

@test "after a flush the doctor finds the gap, and setup, a reload or a first login closes it" {
	for command in 'warden setup' 'warden reload' 'warden reload agent' 'as_agent true'; do
		stop_sandbox
		nft flush ruleset
		has_network agent
		$command
		wait_for is_blocked agent
	done
	nft flush ruleset
	run -0 findings
	output_matches '^gap agent: .* is missing.*warden reload'
}

@test "a login that reloads a changed policy rebuilds it" {
	as_agent true
	wait_for no_update_runs
	nft flush ruleset
	policy 'network = { allow = [ "example.com" ]; };'
	as_agent true
	wait_for is_blocked agent
}

@test "an account that useradd made is blocked at anyone's first login" {
	make_account by-shell /usr/bin/wsh
	make_account by-group /bin/sh -G warden
	useradd -g warden by-gid
	has_network by-shell
	as_agent true
	for name in by-shell by-group by-gid; do
		wait_for is_blocked "$name"
	done
	wait_for no_update_runs
	for name in by-shell by-group by-gid; do
		userdel "$name"
	done
}

@test "a table that is right is not written, and one that was changed is mended" {
	nft add table inet other
	before=$(table_handle)
	warden reload
	[[ $(table_handle) == "$before" ]]
	for change in 'flush chain inet warden output' 'insert rule inet warden output accept' \
		'flush set inet warden blocked' 'add table inet warden { flags dormant; }'; do
		nft "$change"
		has_network agent
		warden reload
		is_blocked agent
	done
	nft list table inet other
}

@test "a ruleset that nft has saved can be loaded again" {
	nft list ruleset >/srv/saved
	grep -F "elements = { $(id -u agent) }" /srv/saved
	nft flush ruleset
	nft -f /srv/saved
	is_blocked agent
	has_network plain
	run -0 findings
	output_is ''
}

@test "the host's network and require_pam = false are exempt, and the doctor says so" {
	warden add other
	for setting in 'network = { mode = "host"; }' 'require_pam = false'; do
		policy "accounts = ( { name = \"agent\"; $setting; } );"
		warden reload
		has_network agent
		is_blocked other
		run -0 findings
		output_matches '^note agent: it is exempt by (network.mode = "host"|require_pam = false), so'
	done
	policy ''
	run -0 findings
	output_matches '^gap agent: it is not in the nftables table'
	is_blocked agent
	warden remove other
}

@test "the first login on the host's network waits until the table lets it out" {
	policy 'network = { mode = "host"; };'
	is_blocked agent
	# Holds the update up for longer than a start takes.
	background flock /run/warden sh -c 'touch /srv/held; until pgrep -x warden-helper; do sleep 0.02; done; sleep 1'
	wait_for test -e /srv/held
	run -0 as_agent 'socat -u TCP:127.0.0.1:7000 -'
	output_is hello
}

@test "a fault in policy leaves each account as it was, and blocks a new one" {
	make_account free /usr/bin/wsh
	policy 'accounts = ( { name = "free"; network = { mode = "host"; }; } );'
	warden reload
	policy 'netwrok = { };'
	make_account new /usr/bin/wsh
	run -1 warden reload
	has_network free
	is_blocked agent
	is_blocked new
	nft flush ruleset
	run -1 warden reload
	is_blocked free
	userdel free
	userdel new
}

@test "subordinate uids keep their network, since a directory's users may have them too" {
	connects "$(sed -n 's/^agent:\([0-9]*\):.*/\1/p' /etc/subuid)"
	run -1 connects agent
	output_has 'Connection refused'
}

@test "without the right to use nftables, logins work, and reload and the doctor say what is open" {
	local bare=(setpriv --bounding-set -net_admin)
	policy 'network = { mode = "none"; };'
	nft flush ruleset
	run -0 "${bare[@]}" warden reload
	output_has 'warning: a confined account may have the network outside its sandbox'
	run -1 "${bare[@]}" warden doctor
	output_matches 'GAP +firewall +agent: what starts without PAM.*Operation not permitted'
	stop_sandbox
	# As on a kernel without nftables.
	move_aside /usr/bin/warden
	printf '#!/bin/sh\nexec %s /usr/bin/warden.aside "$@"\n' "${bare[*]}" >/usr/bin/warden
	chmod 755 /usr/bin/warden
	as_agent true
	logged 'agent: a confined account may have the network outside its sandbox: cannot read'
}

@test "in a chroot the host's table is left alone" {
	mkdir /mnt/image
	nft flush ruleset
	run -1 unshare -m sh -c 'mount -t tmpfs image /mnt/image && cd /mnt/image && mkdir usr etc proc &&
		cp -P /lib* . && for dir in usr etc proc; do mount --rbind /$dir $dir; done && chroot . warden firewall'
	output_has 'this is a chroot'
	run -0 nft list tables
	output_is ''
}

@test "add blocks an account, remove releases it, and undoing setup deletes the table" {
	warden add second
	is_blocked second
	warden remove second
	has_network second
	is_blocked agent
	warden remove agent
	warden setup --undo
	run -0 nft list tables
	output_lacks warden
	warden setup
	warden add agent
	is_blocked agent
}
