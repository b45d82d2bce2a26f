#!/usr/bin/env bats
# What the caller of su or runuser passes on: descriptors, environment, working directory.
# shellcheck disable=SC2016

load helpers

setup_file() {
	setup_host
	install_where
}

# lend KIND ACCOUNT: runs `where` as ACCOUNT with that kind of descriptor as standard input.
lend() {
	python3 - "$@" <<-'EOF'
		import os, socket, subprocess, sys

		def connected_tcp():
		    server = socket.create_server(("127.0.0.1", 0))
		    return socket.create_connection(server.getsockname())

		lent = {
		    "directory": lambda: os.open("/srv", os.O_RDONLY),
		    "path": lambda: os.open("/srv/secret", os.O_PATH),
		    "tcp": connected_tcp,
		    "udp": lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
		    "unconnected": lambda: socket.socket(socket.AF_UNIX),
		    "datagram": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0],
		    "pidfd": lambda: os.pidfd_open(os.getpid()),
		    "stream": lambda: socket.socketpair()[0],
		    "file": lambda: os.open("/etc/passwd", os.O_RDONLY),
		    "pipe": lambda: os.pipe()[0],
		}[sys.argv[1]]()
		sys.exit(subprocess.call(["runuser", "-u", sys.argv[2], "where"], stdin=lent))
	EOF
}

@test "a directory on a high descriptor does not arrive" {
	for way in 'su -s /bin/sh %s -c' 'runuser -u %s -- sh -c' 'su - %s -c'; do
		# shellcheck disable=SC2059,SC2046
		run -0 $(printf "$way" plain) 'cat /proc/self/fd/7/secret' 7</srv
		output_is 'host secret'
		# shellcheck disable=SC2059,SC2046
		run -1 $(printf "$way" agent) 'cat /proc/self/fd/7/secret' 7</srv
		output_has 'No such file'
	done
}

@test "a command has its three streams and no other descriptor" {
	run -0 runuser -u agent -- ls /proc/self/fd 7</srv 200</etc/passwd
	# The fourth is the directory that ls is reading.
	output_is $'0\n1\n2\n3'
}

@test "a standard stream that leads out of the sandbox refuses the login" {
	for kind in directory path tcp udp unconnected datagram pidfd; do
		run -0 lend "$kind" plain
		run ! lend "$kind" agent
		output_has "descriptor 0"
		output_lacks inside
	done
}

@test "a file, a pipe and a connected Unix stream are accepted" {
	for kind in file pipe stream; do
		run -0 lend "$kind" agent
		output_is inside
	done
}

@test "a file on standard input cannot be opened again to change it" {
	install -o agent /etc/hostname /srv/lent
	run ! runuser -u agent -- sh -c 'echo changed >>/proc/self/fd/0' </srv/lent
	output_has 'Read-only file system'
	run -0 runuser -u agent -- cat /dev/stdin </srv/lent
	output_is "$(</etc/hostname)"
}

# on_terminal SCRIPT: runs it from a shell that has a terminal.
on_terminal() {
	script -qec "$1; exit \$?" /dev/null </dev/null
}

@test "su and runuser from a terminal are refused, and name warden enter" {
	for way in 'su - agent -c' 'su -s /bin/sh agent -c' 'runuser agent -c' 'sudo -u#0 su agent -c'; do
		run ! on_terminal "$way 'echo ran-\$((1 + 1))'"
		output_has 'run "warden enter agent"'
		output_lacks ran-2
		run -0 on_terminal "${way//agent/plain} 'echo ran-\$((1 + 1))'"
		output_has ran-2
	done
}

@test "with a pty of its own such a login goes ahead, and does not have the caller's" {
	local probe="'stat -Lc inside=%d:%i /proc/self/fd/[012]'"
	for way in 'su --pty - agent -c' 'runuser -P agent -c' 'sudo -u agent sh -c'; do
		run -0 on_terminal "stat -Lc outside=%d:%i /proc/self/fd/0; $way $probe"
		output_has inside=
		output_lacks "inside=${lines[0]#outside=}"
	done
}

@test "su from a terminal goes ahead only if it makes a pty, however its options are spelled" {
	local probe="-c 'stat -Lc inside=%d:%i /proc/self/fd/[012]'"
	for way in 'su -lP agent' 'su agent --pty' 'su --pt agent' 'runuser -s /bin/sh -mP agent'; do
		run -0 on_terminal "stat -Lc outside=%d:%i /proc/self/fd/0; $way $probe"
		output_has inside=
		output_lacks "inside=${lines[0]#outside=}"
	done
	# In each, what looks like the option is something else.
	for way in "su -w -P agent $probe" "su --whitelist-environment --pty agent $probe" \
		"runuser -wP agent $probe" "su -p agent $probe" "su agent $probe -- -P" \
		"POSIXLY_CORRECT=1 su $probe agent --pty"; do
		clear_syslog
		run -1 on_terminal "$way"
		output_has 'run "warden enter agent"'
		output_lacks inside=
		logged 'would lend the sandbox this terminal'
		run -0 on_terminal "${way//agent/plain}"
		output_has inside=
	done
}

@test "sudo in the background is refused a terminal, which newer ones would pass on" {
	run on_terminal "bash -mc 'sudo -u agent where & wait \$!'"
	# With a pty, sudo 1.9.16 crashes after any module has refused the session.
	((status == 1 || status == 139))
	output_has 'in the foreground'
	output_has 'policy plugin failed session initialization'
	output_lacks inside
	run -0 on_terminal "bash -mc 'sudo -u plain where & wait \$!'"
	output_has outside
	on_terminal "bash -mc 'sudo -u agent where </dev/null >/tmp/where.out 2>&1 & wait \$!'"
	grep -x inside /tmp/where.out
}

@test "sudo without use_pty is refused from a terminal" {
	echo 'Defaults !use_pty' >/etc/sudoers.d/no-pty
	run on_terminal 'sudo -u agent true 9<>/dev/ptmx'
	rm /etc/sudoers.d/no-pty
	output_has 'warden enter'
}

@test "with its streams redirected, the login cannot open the caller's terminal" {
	for name in agent plain; do
		on_terminal "runuser -u $name -- sh -c 'true </dev/tty && echo opened' </dev/null >/tmp/$name.out 2>&1" || true
	done
	grep -q opened /tmp/plain.out
	grep -q 'No such device' /tmp/agent.out
}

@test "the caller's variables stay outside, but for the safe ones and those that policy passes" {
	policy 'environment = { pass = [ "EDITOR" ]; set = [ "CI=1" ]; };'
	stop_sandbox
	export TOKEN=hunter2 EDITOR=ed LC_TIME=C
	run -0 runuser -u plain -- env
	output_has TOKEN=hunter2
	for way in 'runuser -u agent -- env' 'su -s /bin/sh agent -c env' 'su -m agent -c env' \
		'su agent -c env' 'sudo --preserve-env=EDITOR -u agent env'; do
		run -0 sh -c "$way"
		output_lacks hunter2
		output_has EDITOR=ed
		output_has LC_TIME=C
		output_has CI=1
		output_has https_proxy=http://127.0.0.1:3128
	done
}

@test "cron's jobs get the sandbox's variables" {
	run_cron agent 'env >env.new && mv env.new env.out'
	wait_for grep -q '^https_proxy=' /home/agent/env.out
}

@test "the working directory is kept where the sandbox has it, and else is the home" {
	cd /usr/share
	run -0 runuser -u agent -- pwd
	output_is /usr/share
	mkdir /srv/private && cd /srv/private
	run -0 runuser -u plain -- cat ../secret
	run -0 runuser -u agent -- sh -c 'pwd; ! cat ../secret'
	output_has 'No such file'
	[[ ${lines[0]} == /home/agent ]]
}

@test "a link planted as the working directory leads nowhere that the account cannot go" {
	install -d -m 700 /usr/local/closed
	install -d /usr/local/closed/open
	echo 'behind a closed door' >/usr/local/closed/open/file
	mkdir /tmp/work && cd /tmp/work
	as_agent 'ln -s /usr/local/closed/open /tmp/work; setsid sleep 60 >/dev/null 2>&1 3>&- &'
	run -1 runuser -u agent -- cat file
	stop_sandbox
}

@test "the helper takes nothing from the first login" {
	stop_sandbox
	(umask 077 && ulimit -Sf 1000 && TOKEN=hunter2 as_agent 'setsid sleep 60 >/dev/null 2>&1 &') 7</srv
	helper=$(pgrep -ox warden-helper)
	run -1 grep -a hunter2 "/proc/$helper/environ"
	grep -q 'Max file size *unlimited' "/proc/$helper/limits"
	run readlink "/proc/$helper/fd/"*
	output_has socket:
	output_lacks /srv
	stop_sandbox
}

@test "the module leaves its service no descriptor, child or change to its signals" {
	echo 'session requisite pam_warden.so join' >/etc/pam.d/guest
	for sigchld in SIG_DFL SIG_IGN; do
		stop_sandbox
		run -0 python3 "$BATS_TEST_DIRNAME/guest.py" guest agent "$sigchld"
		output_is inside
	done
}
