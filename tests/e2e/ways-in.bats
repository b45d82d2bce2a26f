#!/usr/bin/env bats
# Every way into a confined account ends in its sandbox, and the same way into a plain one does not.
# The sshd drop-in is removed, because confinement must not depend on it.
# shellcheck disable=SC2016,SC2029

load helpers

setup_file() {
	setup_host
	make_account member /bin/bash -G warden
	rm /etc/ssh/sshd_config.d/*warden*
	start_sshd
	install_where
	background socat -t 30 TCP-LISTEN:7000,bind=127.0.0.1,fork,reuseaddr SYSTEM:'echo host service'
	background socat -t 30 UNIX-LISTEN:/run/host.sock,fork,mode=666 SYSTEM:'echo host service'
	wait_for listening 7000
	wait_for test -S /run/host.sock
}

teardown() {
	stop_sandbox
}

# confines SCRIPT: SCRIPT must run `where` as the account $1.
confines() {
	local account
	for account in agent:inside member:inside plain:outside; do
		run -0 bash -c "$1" - "${account%:*}" </dev/null
		output_has "${account#*:}"
	done
}

# forward ACCOUNT PORT SSH-OPTION...: starts `ssh -N` and waits until it listens on PORT.
forward() {
	background ssh -N "${@:3}" "$1@localhost"
	wait_for listening "$2"
}

receive() {
	socat -u "$1" -
}

@test "ssh with a command" {
	confines 'ssh $1@localhost where'
}

@test "ssh -tt" {
	confines 'ssh -tt $1@localhost where'
}

@test "ssh with no command" {
	confines 'echo where | ssh -T $1@localhost'
}

@test "every session of a multiplexed connection" {
	confines 'ssh -fNM -S /tmp/mux $1@localhost >/dev/null 2>&1 3>&-
		ssh -S /tmp/mux -o ProxyCommand=false $1@localhost true &&
			ssh -S /tmp/mux -o ProxyCommand=false $1@localhost where
		status=$?
		ssh -S /tmp/mux -qO exit $1@localhost
		while [ -e /tmp/mux ]; do sleep 0.05; done
		exit $status'
}

@test "ssh -W does not reach the host's loopback" {
	run -0 ssh -W 127.0.0.1:7000 plain@localhost </dev/null
	output_is 'host service'
	run ! ssh -W 127.0.0.1:7000 agent@localhost </dev/null
	output_has 'forwarding failed'
}

@test "ssh -N -L reaches neither a port nor a socket of the host" {
	forward plain 7102 -L 7101:127.0.0.1:7000 -L 7102:/run/host.sock
	forward agent 7104 -o LogLevel=INFO -E /root/ssh.log -L 7103:127.0.0.1:7000 -L 7104:/run/host.sock
	[[ $(receive TCP:127.0.0.1:7101) == 'host service' ]]
	[[ $(receive TCP:127.0.0.1:7102) == 'host service' ]]
	clear_syslog
	run receive TCP:127.0.0.1:7103
	logged 'connect_to 127.0.0.1 port 7000: failed'
	output_lacks 'host service'
	run receive TCP:127.0.0.1:7104
	# sshd logs nothing for a socket, but answers this channel as it did the last.
	wait_for awk '/open failed: connect failed/ { n++ } END { exit n != 2 }' /root/ssh.log
	output_lacks 'host service'
}

@test "ssh -N -D does not reach the host's loopback" {
	forward plain 7201 -D 7201
	forward agent 7202 -D 7202
	run -0 receive SOCKS4:127.0.0.1:127.0.0.1:7000,socksport=7201
	output_is 'host service'
	clear_syslog
	run receive SOCKS4:127.0.0.1:127.0.0.1:7000,socksport=7202
	logged 'connect_to 127.0.0.1 port 7000: failed'
	output_lacks 'host service'
}

@test "ssh -R listens in the sandbox, not on the host" {
	background ssh -N -R 7301:127.0.0.1:7000 plain@localhost
	background ssh -N -R 7302:127.0.0.1:7000 agent@localhost
	wait_for listening 7301
	wait_for as_agent 'socat -u TCP:127.0.0.1:7302 - | grep "host service"'
	run ! listening 7302
}

# copies_only_inside COMMAND...: COMMAND takes a source and a destination, as scp does.
copies_only_inside() {
	cd "$BATS_TEST_TMPDIR" || return
	# rsync skips a file that has the size and, to the second, the time of the one that it sends.
	rm -f /home/agent/copy
	head -c 100000 /dev/urandom >sent
	"$@" sent agent@localhost:copy
	"$@" agent@localhost:copy received
	cmp sent received
	cmp sent /home/agent/copy
	"$@" plain@localhost:/srv/secret allowed
	run ! "$@" agent@localhost:/srv/secret stolen
	output_matches 'No such file|not found'
	[[ -s allowed && ! -e stolen ]]
}

sftp_copy() {
	if [[ $1 == *:* ]]; then
		sftp -b - "${1%:*}" <<<"get ${1#*:} $2"
	else
		sftp -b - "${2%:*}" <<<"put $1 ${2#*:}"
	fi
}

@test "scp" {
	copies_only_inside scp
}

@test "scp with the old protocol" {
	copies_only_inside scp -O
}

@test "rsync" {
	copies_only_inside rsync
}

@test "sftp" {
	copies_only_inside sftp_copy
}

@test "internal-sftp, which starts no shell" {
	sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
	start_sshd
	copies_only_inside sftp_copy
}

@test "login" {
	confines 'python3 -c "
import fcntl, os, pexpect, sys
login = pexpect.spawn(\"login\", [\"-f\", sys.argv[1]], timeout=60)
# login of util-linux closes and reopens its terminal, which pexpect would take for the end.
TIOCGPTPEER = 0x5441
held = fcntl.ioctl(login.child_fd, TIOCGPTPEER, os.O_RDWR | os.O_NOCTTY)
login.expect(r\"\\$ \")
os.close(held)
login.sendline(\"where; exit\")
print(login.read())" $1'
}

@test "the service remote, of util-linux's login -h, joins though it has no file of its own" {
	[[ ! -e /etc/pam.d/remote ]]
	pamtester remote agent open_session </dev/null
	wait_for grep '"login".*"remote"' /var/log/warden/agent.jsonl
	# Its other stacks are still those of "other".
	run -1 pamtester remote plain authenticate <<<wrong
	output_has 'Authentication failure'
	pamtester remote plain acct_mgmt
}

@test "the services of pkexec and run0 refuse, and name warden enter" {
	for service in polkit-1 systemd-run0; do
		pamtester "$service" plain open_session
		run -1 pamtester "$service" agent open_session
		output_has 'warden enter agent -- COMMAND'
	done
}

@test "su -" {
	confines 'su - $1 -c where'
}

@test "su -s /bin/sh, which skips wsh" {
	confines 'su -s /bin/sh $1 -c where'
}

@test "runuser" {
	confines 'runuser -u $1 -- where'
	confines 'runuser -l $1 -c where'
}

@test "sudo -u, with and without -i and a terminal" {
	confines 'sudo -u $1 where'
	confines 'sudo -iu $1 where'
	confines 'python3 -c "import pexpect; print(pexpect.run(\"sudo -u $1 where\"))"'
}

@test "sudo -u by an ordinary user" {
	make_account alice /bin/bash
	echo 'alice ALL=(agent,member,plain) NOPASSWD: ALL' >/etc/sudoers.d/alice
	confines 'runuser -u alice -- sudo -u $1 where'
}

@test "cron" {
	for account in agent plain; do
		run_cron "$account" '/usr/local/bin/where >cron.out'
		wait_for test -s "/home/$account/cron.out"
	done
	[[ $(</home/agent/cron.out) == inside && $(</home/plain/cron.out) == outside ]]
}

@test "at refuses a job" {
	rm -f /var/spool/cron/atjobs/*
	background atd -f
	for account in agent plain; do
		# setpriv opens no session: this is a job left from before the account was confined.
		(cd "/home/$account" && echo 'where >at.out' |
			setpriv --reuid "$account" --regid "$account" --init-groups \
				env -i PATH="$PATH" SHELL=/bin/sh at now)
	done
	wait_for test -s /var/run/atd.pid
	kill -HUP "$(</var/run/atd.pid)"
	wait_for test -s /home/plain/at.out
	logged 'refused agent: .* service atd'
	[[ ! -e /home/agent/at.out && $(</home/plain/at.out) == outside ]]
}

@test "root is never confined, even in the group" {
	usermod -aG warden root
	run -0 su root -c where
	output_is outside
}

@test "the account holds no capability and can gain none" {
	run -0 ssh_agent 'grep -c "^Cap.*0000000000000000$" /proc/self/status'
	output_is 5
	install -m 4755 /usr/bin/id /usr/local/bin/setuid-id
	[[ $(as_plain 'setuid-id -u') == 0 ]]
	[[ $(as_agent 'setuid-id -u') == "$(id -u agent)" ]]
}

@test "100 first logins at once build one sandbox" {
	seq 100 | xargs -P 100 -I{} ssh agent@localhost \
		'touch /tmp/{}; readlink /proc/self/ns/pid
		 timeout 200 sh -c "until [ \$(ls /tmp | wc -l) -ge 100 ]; do sleep 1; done"' \
		>"$BATS_TEST_TMPDIR/namespaces"
	[[ $(wc -l <"$BATS_TEST_TMPDIR/namespaces") == 100 ]]
	[[ $(sort -u "$BATS_TEST_TMPDIR/namespaces" | wc -l) == 1 ]]
	[[ $(pgrep -cu agent -x warden-init) == 1 ]]
}
