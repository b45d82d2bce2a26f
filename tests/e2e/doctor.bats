#!/usr/bin/env bats
# warden doctor: each test starts from a healthy host, and opens one gap.

load helpers

setup_file() {
	start_syslog
	make_ssh_keys
	policy ''
	warden setup
	warden add agent --key "$SSH_KEY.pub"
	make_account plain /bin/bash
	mkdir -p /etc/systemd/system /var/lib/systemd/linger
	tar -C /etc -cf /root/healthy.tar pam.d ssh sudoers.d systemd/system group gshadow
}

teardown() {
	local pid
	put_back
	for pid in ${started-}; do
		kill "$pid" || true
		wait_for test ! -e "/proc/$pid"
	done
	warden unlock agent 2>/dev/null || true
	stop_sandbox
	policy ''
	rm -rf /etc/{pam.d,ssh,sudoers.d,systemd/system} /srv/* /var/lib/systemd/linger/*
	tar -C /etc -xf /root/healthy.tar
	warden firewall
}

healthy() {
	run -0 warden doctor
	output_has ' 0 gaps.'
}

# finds STATUS CHECK MESSAGE [REMEDY]: the doctor fails, with such a finding.
finds() {
	run -1 --separate-stderr "${wrapper[@]}" warden doctor --json
	jq -e --arg status "$1" --arg name "$2" --arg message "$3" --arg remedy "${4-}" '
		.healthy == false and any(.checks[] | select(.name == $name and .status == $status) |
			.findings[]; .status == $status and (.message | contains($message)) and
			(.remedy // "" | contains($remedy)))' <<<"$output" || { echo "$output" && false; }
}

status_of() {
	warden doctor --json | jq -r --arg name "$1" '.checks[] | select(.name == $name) | .status'
}

# outside COMMAND...: starts a process of the agent's that no login has confined.
outside() {
	background setpriv --reuid agent --regid agent --clear-groups "$@"
	started+=" $!"
	wait_for grep -q "^Uid:.$(id -u agent)" "/proc/$!/status"
}

no_helper() {
	! pgrep -x warden-helper
}

unit() {
	mkdir -p "$(dirname "/etc/systemd/system/$1")"
	printf '%s\n' '[Service]' "${@:2}" >"/etc/systemd/system/$1"
}

@test "a host is healthy straight after setup and add, and no check is left out" {
	healthy
	run -0 warden doctor --json
	[[ $(jq -c '[.healthy, .accounts, ([.checks[].status] | unique)]' <<<"$output") == '[true,["agent"],["ok"]]' ]]
	[[ $(jq -r '[.checks[].name] | join(" ")' <<<"$output") == 'kernel selinux bubblewrap module pam policy grants firewall sandbox sshd ssh-servers sudo-session sudo-rights groups units linger processes' ]]
}

@test "it logs in for real, and leaves no sandbox behind" {
	: >/var/log/warden/agent.jsonl
	healthy
	jq -se 'any(.event == "login" and .service == "warden-doctor")' /var/log/warden/agent.jsonl
	wait_for no_helper
}

@test "it leaves a standing sandbox as it is, idle or busy" {
	as_agent 'echo kept >/tmp/mark'
	healthy
	start_sshd
	started=$(</run/sshd.pid)
	background ssh agent@localhost 'unshare -Urpf sleep 600 || sleep 600'
	wait_for pgrep -u agent -x sleep
	healthy
	pgrep -u agent -x sleep
	run -0 as_agent 'cat /tmp/mark'
	output_is kept
}

@test "it needs root, and a valid option" {
	run -1 setpriv --reuid nobody warden doctor
	run -2 warden doctor --fix
}

@test "a missing module" {
	move_aside "$(realpath /usr/lib/*/security/pam_warden.so)"
	finds gap module pam_warden.so install
	finds gap sandbox 'no login can start'
}

@test "a module that confines nothing" {
	module=$(realpath /usr/lib/*/security/pam_warden.so)
	move_aside "$module"
	cp "${module%/*}/pam_permit.so" "$module"
	finds gap sandbox "not confined: it has the host's mnt namespace"
}

@test "a sandbox that cannot start" {
	move_aside /usr/libexec/warden/warden-helper
	finds gap sandbox warden-helper install
}

@test "a join that is missing or not last, which setup mends" {
	echo 'session optional pam_umask.so' >>/etc/pam.d/sshd
	sed -i '/pam_warden.so join/d' /etc/pam.d/cron
	finds gap pam 'last session line, in: cron, sshd' 'warden setup'
	warden setup
	healthy
}

@test "a line that can skip the join" {
	sed -i '/^@include common-session/a session sufficient pam_permit.so' /etc/pam.d/cron
	finds gap pam 'can skip the join, in: cron' optional
}

@test "a service with neither gate nor join, or with a gate that is skipped" {
	echo 'auth required pam_permit.so' >/etc/pam.d/no-session
	healthy
	echo 'session required pam_permit.so' >/etc/pam.d/bare
	printf '%s\n' 'session sufficient pam_permit.so' '@include common-session' >/etc/pam.d/early
	pamtester early agent open_session
	finds gap pam 'nor the join always runs, in: bare, early' 'warden setup'
	warden setup
	run ! pamtester early agent open_session
	output_has 'does not end with "pam_warden.so join"'
	healthy
}

@test "a session error that sudo would ignore" {
	sed -i '1a session optional pam_deny.so' /etc/pam.d/sudo
	healthy
	sed -i '2s/optional/requisite/' /etc/pam.d/sudo
	run -1 sudo -u agent warden inside
	finds gap sudo-session PAM_SESSION_ERR /etc/pam.d/sudo
}

@test "UsePAM no, in a file or on the daemon's command line" {
	echo 'UsePAM no' >/etc/ssh/sshd_config.d/local.conf
	finds gap sshd 'UsePAM no' 'UsePAM yes'
	rm /etc/ssh/sshd_config.d/local.conf
	start_sshd -o 'UsePAM no'
	started=$(</run/sshd.pid)
	finds gap sshd 'UsePAM no'
}

@test "Dropbear is a gap while it runs" {
	needs dropbear
	healthy
	output_has 'Dropbear is installed, but not running'
	dropbearkey -t ed25519 -f /srv/key
	background dropbear -F -r /srv/key -p 127.0.0.1:2222
	started=$!
	wait_for listening 2222
	finds gap ssh-servers "Dropbear is running (pid $started)" OpenSSH
}

# Debian has no Tailscale, so these stand in for its daemon and its command.
@test "Tailscale is a gap only with its ssh server on" {
	prefs() {
		printf '#!/bin/sh\n[ "$*" = "debug prefs" ] && echo %q\n' "$1" >/usr/local/bin/tailscale
		chmod 755 /usr/local/bin/tailscale
	}
	cp /bin/sleep /srv/tailscaled
	background /srv/tailscaled 600
	started=$!
	wait_for pgrep -x tailscaled
	finds unknown ssh-servers 'cannot ask whether Tailscale SSH is on'
	prefs '{ "RouteAll": true, "RunSSH": false }'
	healthy
	prefs '{ "RouteAll": false, "RunSSH": true }'
	finds gap ssh-servers 'Tailscale SSH is on' 'tailscale set --ssh=false'
	prefs 'not JSON'
	finds unknown ssh-servers 'does not say'
}

@test "require_pam = false needs its own lines in the drop-in, and no PAM" {
	policy 'require_pam = false;'
	echo 'UsePAM no' >/etc/ssh/sshd_config.d/local.conf
	finds gap sshd ForceCommand 'warden setup'
	warden setup
	healthy
}

@test "an account that the drop-in misses" {
	gpasswd --delete agent warden
	finds gap sshd 'PermitListen none' 'warden setup'
	output_has 'does not read the keys'
	warden add agent
	healthy
}

@test "a setting that overrides the drop-in" {
	printf '%s\n' 'Match User agent' 'AllowAgentForwarding yes' >/etc/ssh/sshd_config.d/00-a.conf
	finds gap sshd 'does not get "AllowAgentForwarding no"' overrides
}

@test "a check that cannot run is no pass, and one with nothing to check is no gap" {
	echo 'NoSuchOption yes' >>/etc/ssh/sshd_config
	finds unknown sshd 'could not check'
	run -1 warden doctor
	output_has 'and 1 unknown'
	move_aside /usr/sbin/sshd
	move_aside /usr/bin/sudo
	healthy
	[[ $(status_of sshd) == skipped && $(status_of sudo-rights) == skipped ]]
}

@test "sudoers !pam_session, for any caller, unless it is for another target" {
	printf '%s\n' '# Defaults !pam_session' 'Defaults>plain,daemon !pam_session' >/etc/sudoers.d/test
	healthy
	for scope in '' :plain '>plain,agent' '>%warden' '>ALL' '!/bin/sh'; do
		echo "Defaults$scope env_reset, ! pam_session" >/etc/sudoers.d/test
		finds gap sudo-session '!pam_session' visudo
	done
}

@test "sudo rights of the account, and not rights to become it" {
	echo 'plain ALL=(agent) NOPASSWD: ALL' >/etc/sudoers.d/test
	healthy
	echo '%warden ALL=(root) /usr/bin/apt' >/etc/sudoers.d/test
	finds gap sudo-rights /usr/bin/apt visudo
}

@test "membership of docker or sudo" {
	groupadd -f docker
	usermod -aG docker,sudo plain
	usermod -aG users agent
	healthy
	usermod -aG docker,sudo agent
	finds gap groups 'group docker' 'gpasswd --delete agent docker'
	output_has 'group sudo'
}

@test "a unit with User=, by name, uid, drop-in or instance" {
	unit name.service ' User = agent'
	unit uid.service "User=$(id -u agent)"
	unit extra.service User=plain
	unit extra.service.d/user.conf User=agent
	unit each@.service User=%i
	mkdir -p /etc/systemd/system/multi-user.target.wants
	ln -s ../each@.service /etc/systemd/system/multi-user.target.wants/each@agent.service
	unit joins.service User=agent PAMName=login
	finds gap units name.service 'warden enter agent'
	for name in uid extra each@agent joins; do
		output_has "unit $name.service"
	done
}

@test "a unit that is another's, overridden, masked or refused by the gate is no gap" {
	unit other.service User=plain '#User=agent'
	unit reset.service User=agent
	unit reset.service.d/user.conf User=
	unit gated.service User=agent PAMName=other
	unit masked.service.d/user.conf User=agent
	ln -s /dev/null /etc/systemd/system/masked.service
	healthy
}

@test "a transient unit that has failed is no gap, unless something starts it again" {
	local state
	# The private host has no systemd to ask.
	move_aside /usr/bin/systemctl
	printf '#!/bin/sh\ncat /srv/shown\n' >/usr/bin/systemctl
	chmod +x /usr/bin/systemctl
	mkdir -p /run/systemd/{system,transient}
	printf '[Service]\nUser=agent\n' >/run/systemd/transient/run-0.service
	local -i number=0
	for state in 'yes failed' 'yes active' 'no failed' 'yes failed run-3.timer'; do
		# shellcheck disable=SC2086
		printf 'Id=run-%s.service\nUser=agent\nTransient=%s\nActiveState=%s\nTriggeredBy=%s\n\n' $((number++)) $state
	done >/srv/shown
	run warden doctor
	rm -r /run/systemd/{system,transient}
	[[ $(grep -o 'run-[0-9]' <<<"$output" | xargs) == 'run-1 run-2 run-3' ]]
}

@test "lingering" {
	touch /var/lib/systemd/linger/plain
	healthy
	touch /var/lib/systemd/linger/agent
	finds gap linger lingers 'loginctl disable-linger agent'
}

@test "a process outside, even in namespaces of its own" {
	as_agent 'setsid -f sleep 600 >/dev/null 2>&1'
	healthy
	outside sleep 600
	finds gap processes "1 process runs outside the sandbox: $! (sleep)" kill
	outside unshare -Urmpf --kill-child sleep 600
	wait_for pgrep -P $! sleep
	finds gap processes '3 processes'
	kill -KILL $!
}

@test "a hostile process name stays text" {
	name=$'\e[2J\nUid:\t0\xff'
	cp /bin/sleep "/srv/$name"
	outside "/srv/$name" 600
	wait_for grep -q 2J "/proc/$!/comm"
	finds gap processes '[2J'
	run -1 warden doctor
	output_lacks $'\e'
}

@test "a grant that Unix permissions defeat" {
	mkdir -p /srv/project /srv/closed/docs
	chmod 700 /srv/closed
	policy 'filesystem = { write = [ "/srv/project" ]; read = [ "/srv/closed/docs" ]; };'
	finds gap grants '/etc/warden.conf:1: /srv/project is granted to write' owner
	output_has 'grants nothing: Unix permissions'
	chown agent /srv/project /srv/closed
	healthy
}

@test "a fault in policy is a gap, and a warning is a note" {
	policy 'filesystem = { write = [ "/srv/missing" ]; };'
	healthy
	output_has 'skipped /srv/missing'
	policy 'filesystme = { };'
	finds gap policy /etc/warden.conf:1
	finds unknown sandbox 'policy has a fault'
}

@test "an old, strange or missing bwrap" {
	says() {
		printf '#!/bin/sh\n[ "$*" = --version ] && exec echo %s\nexec /usr/bin/bwrap.aside "$@"\n' "$1" >/usr/bin/bwrap
		chmod 755 /usr/bin/bwrap
	}
	move_aside /usr/bin/bwrap
	finds gap bubblewrap 'there is no' install
	says 'bubblewrap 0.4.1'
	finds gap bubblewrap 0.4.1 upgrade
	says 'something else'
	finds unknown bubblewrap 'something else'
	says 'bubblewrap 0.11.0'
	healthy
}

@test "a missing kernel feature" {
	for call in mount_setattr seccomp; do
		wrapper=(strace -o /dev/null -e "trace=$call" -e "inject=$call:error=ENOSYS")
		finds gap kernel "$call"
	done
}

@test "a locked or frozen account is no gap, and stays so" {
	warden lock agent
	healthy
	output_has 'is locked'
	[[ $(status_of sandbox) == skipped ]]
	run ! as_agent true
	output_has 'has locked the account'
	warden unlock agent
	as_agent 'setsid -f sleep 600 >/dev/null 2>&1'
	warden freeze agent
	healthy
	output_has 'is frozen'
	warden thaw agent
}

@test "with no account it tries a one-shot sandbox, and before setup it says to run that" {
	usermod --shell /bin/bash --groups '' agent
	finds gap firewall 'still blocks' 'warden reload'
	warden reload
	healthy
	output_has one-shot
	[[ $(status_of sandbox) == ok && $(status_of sshd) == skipped && -z $(compgen -G '/tmp/warden-doctor-*') ]]
	move_aside /usr/libexec/warden/warden-init
	finds gap sandbox 'did not start'
	put_back
	warden setup --undo
	finds gap module 'group warden' 'warden setup'
	finds gap pam ' sshd,' 'warden setup'
}
