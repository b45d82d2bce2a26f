#!/usr/bin/env bats
# warden setup, and its undoing.

load helpers

setup_file() {
	make_ssh_keys
	mkdir -p /run/sshd
	install_where
	tar -C /etc -cf /root/before.tar pam.d ssh shells
}

setup() {
	rm -rf /etc/pam.d /etc/ssh
	tar -C /etc -xf /root/before.tar
	policy ''
}

teardown() {
	if id agent; then
		stop_sandbox
		userdel -rf agent
	fi
}

# Prints the names, modes and contents of all that setup edits.
snapshot() {
	find /etc/{pam.d,ssh,shells} -type f -printf '%p %m %u:%g\n' -exec sha256sum {} \; | sort
}

sshd_option() {
	sshd -T -C "user=$1,host=localhost,addr=127.0.0.1" | grep -i "^$2 "
}

@test "after setup, useradd with wsh is all that an account needs" {
	warden setup
	make_account agent /usr/bin/wsh
	start_sshd
	run -0 ssh_agent where
	output_is inside
	grep -x /usr/bin/wsh /etc/shells
	getent group warden
	[[ $(getent passwd warden-proxy) == */nologin ]]
}

@test "a second setup changes nothing" {
	warden setup
	before=$(snapshot && stat -c %i /etc/pam.d/*)
	warden setup
	[[ $(snapshot && stat -c %i /etc/pam.d/*) == "$before" ]]
}

@test "undo restores every file byte for byte, with or without a final newline" {
	truncate -s -1 /etc/pam.d/runuser /etc/shells
	chmod 640 /etc/pam.d/cron
	before=$(snapshot)
	warden setup
	[[ $(snapshot) != "$before" ]]
	warden setup --undo
	diff <(echo "$before") <(snapshot)
	warden setup --undo
	diff <(echo "$before") <(snapshot)
}

@test "undo keeps later edits" {
	truncate -s -1 /etc/pam.d/runuser
	expected=$(cat /etc/pam.d/runuser && printf '\n%s' '# later')
	warden setup
	echo '# later' >>/etc/pam.d/runuser
	warden setup --undo
	[[ $(</etc/pam.d/runuser) == "$expected" ]]
}

@test "undo refuses while an account is confined" {
	warden setup
	for confine in '/usr/bin/wsh' '/bin/bash -G warden'; do
		# shellcheck disable=SC2086
		make_account agent $confine
		before=$(snapshot)
		run -1 warden setup --undo
		output_has 'warden remove agent'
		[[ $(snapshot) == "$before" ]]
	done
	warden remove agent
	warden setup --undo
}

@test "setup moves the join back to the end after a line was added" {
	warden setup
	make_account agent /usr/bin/wsh
	echo 'session optional pam_umask.so' >>/etc/pam.d/runuser
	run ! as_agent where
	output_has 'warden setup'
	warden setup
	run -0 as_agent where
	output_is inside
	[[ $(grep -c '^session.*pam_warden.so join' /etc/pam.d/runuser) == 1 ]]
}

@test "setup gates a service that includes no common stack" {
	echo 'session required pam_permit.so' >/etc/pam.d/standalone
	warden setup
	make_account agent /usr/bin/wsh
	pamtester standalone root open_session
	run ! pamtester standalone agent open_session
	output_has 'does not end with "pam_warden.so join"'
}

@test "setup says when a service can skip the join" {
	echo 'session sufficient pam_permit.so' >>/etc/pam.d/cron
	run -0 warden setup
	output_has '/etc/pam.d/cron'
	output_has 'skip'
}

@test "the gate survives pam-auth-update" {
	warden setup
	DEBIAN_FRONTEND=noninteractive pam-auth-update --package --enable mkhomedir
	grep pam_mkhomedir /etc/pam.d/common-session
	grep 'pam_warden.so gate' /etc/pam.d/common-session
	grep 'pam_warden.so gate' /etc/pam.d/common-session-noninteractive
	warden setup --undo
	run -1 grep -ri warden /etc/pam.d
	grep pam_mkhomedir /etc/pam.d/common-session
}

@test "the sshd drop-in applies to confined accounts, and to nobody else" {
	echo 'AllowTcpForwarding no' >>/etc/ssh/sshd_config
	before=$(sshd -T -C user=root,host=localhost,addr=127.0.0.1)
	make_account agent /usr/bin/wsh
	warden setup
	[[ $(sshd -T -C user=root,host=localhost,addr=127.0.0.1) == "$before" ]]
	[[ $(sshd_option agent X11Forwarding) == *no ]]
	[[ $(sshd_option agent AllowAgentForwarding) == *no ]]
	[[ $(sshd_option agent AllowTcpForwarding) == *no ]]
}

@test "a running sshd takes up the drop-in, and refuses remote forwarding" {
	start_sshd
	make_account agent /usr/bin/wsh
	forward=(-o ExitOnForwardFailure=yes -R 7000:localhost:22)
	warden setup
	ssh_agent true
	run ! ssh_agent "${forward[@]}" true
	output_has 'remote port forwarding failed'
	run ! ssh_agent -o ExitOnForwardFailure=yes -R /tmp/socket:localhost:22 true
	output_has 'forwarding failed'
	make_account plain /bin/bash
	ssh "${forward[@]}" plain@localhost true
}

@test "a drop-in that sshd rejects is taken back" {
	move_aside /usr/share/warden/sshd/confined
	echo 'NoSuchOption yes' >/usr/share/warden/sshd/confined
	run -1 warden setup
	put_back
	output_has 'sshd'
	sshd -t
}

@test "with require_pam = false, sshd without PAM confines commands and sftp, and forwards nothing" {
	policy 'require_pam = false;'
	make_account agent /usr/bin/wsh -p '*'
	sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
	warden setup
	for pam in no yes; do
		start_sshd -o UsePAM=$pam
		run -0 ssh_agent where
		output_is inside
		run -0 ssh_agent -T <<<where
		output_has inside
		scp agent@localhost:/etc/passwd "$BATS_TEST_TMPDIR"
		run ! scp agent@localhost:/srv/secret "$BATS_TEST_TMPDIR"
		output_has 'No such file or directory'
		run ! ssh_agent -W localhost:22 </dev/null
		output_has 'forwarding failed'
	done
}

@test "setup needs root, and a valid option" {
	run -1 setpriv --reuid nobody warden setup
	output_has root
	run -2 warden setup --redo
}
