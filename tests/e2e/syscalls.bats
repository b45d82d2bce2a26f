#!/usr/bin/env bats
# The syscall filter, on the real kernel. tests/unit/filter.c covers each call.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell

load helpers
load guard

setup_file() {
	setup_host
	start_sshd
}

setup() {
	start_afresh
}

# refused ERROR CALL...: the agent gets ERROR, and an ordinary account something else.
refused() {
	run as_agent "try-syscall ${*:2} 2>/dev/null"
	output_is "$1"
	run as_plain "try-syscall ${*:2}"
	output_matches '^(ok|E[A-Z]+)$'
	output_lacks "$1"
}

@test "dangerous calls are refused" {
	refused EPERM unshare 0x10000000
	refused EPERM clone 0x10000011
	refused EPERM keyctl 0 -3
	refused EPERM add_key
	refused EPERM io_uring_setup
	refused EPERM setns -1
	refused EPERM socket 38 0
	refused EPERM socket 40 0
	refused ENOSYS clone3
	refused EBUSY seccomp 1 8
}

@test "ordinary and recent calls pass" {
	run as_agent 'try-syscall socket 2 1; try-syscall socket 16 3; try-syscall unshare 0x200'
	output_is $'ok\nok\nok'
	run as_agent 'try-syscall fchmodat2'
	output_is "$(try-syscall fchmodat2)"
}

@test "typing into a terminal is refused, whatever the upper bits" {
	refused EPERM ioctl -1 0x5412
	refused EPERM ioctl -1 0xffffffff00005412
	refused EPERM ioctl -1 0x10000541c
	run as_agent 'try-syscall ioctl -1 0x5413'
	output_is EBADF
}

@test "i386 and x32 calls are no way round" {
	[[ $(as_plain 'try-syscall --i386 310 0x10000000') == ok ]] || skip "no i386 calls here"
	run as_agent 'try-syscall --i386 310 0x10000000; kill -l $?'
	output_has SYS
	output_lacks ok
	run as_agent 'try-syscall --x32 unshare 0x10000000'
	output_is ENOSYS
}

@test "refused calls are recorded by name, and a flood hides none" {
	as_agent 'python3 -c "
import socket
for _ in range(5000):
    try: socket.socket(socket.AF_PACKET)
    except PermissionError: pass"; try-syscall bpf'
	audited '.event == "syscall" and .syscall == "bpf" and .verdict == "deny"'
	run grep -c '"socket"' /var/log/warden/agent.jsonl
	((output >= 1 && output <= 2))
}

@test "allow and deny change the filter, and deny wins" {
	policy 'syscalls = { allow = [ "add_key", "keyctl" ]; deny = [ "keyctl", "SysInfo" ]; };'
	run as_agent 'try-syscall add_key; try-syscall keyctl; try-syscall sysinfo'
	output_has $'EFAULT\nEPERM\nEPERM'
	audited '.syscall == "sysinfo" and .rule == "syscalls.deny"'
}

@test "a name that is no call, or one that a login needs, is refused at its line" {
	policy $'\nsyscalls = { deny = [ "opne" ]; };'
	run -1 warden check
	output_has 'warden.conf:2: "opne" is not a system call'
	policy 'syscalls = { deny = [ "setresuid" ]; };'
	run -1 warden check
	output_has 'without setresuid'
}

@test "action log lets unlisted calls run and records them, but never dangerous ones" {
	refused EPERM quotactl
	stop_sandbox
	policy 'syscalls = { action = "log"; };'
	run as_agent 'try-syscall quotactl; try-syscall add_key'
	output_is "$(try-syscall quotactl)"$'\nEPERM'
	audited '.syscall == "quotactl" and .verdict == "allow"'
}

@test "action kill kills the caller, and no login service" {
	policy 'syscalls = { action = "kill"; };'
	run as_agent 'try-syscall bpf; kill -l $?'
	output_has SYS
	clear_syslog
	run -0 ssh_agent -tt 'tty; node -e 0'
	output_has /dev/pts/
	logged 'sshd.*session closed for user agent'
	# Debian 13 has last only with wtmpdb, which vm-logins.bats covers.
	[[ ! -x /usr/bin/last ]] || last agent | grep -q '^agent *pts/'
	run -0 su - agent -c true
	logged 'su.*session closed for user agent'
	run -0 sudo -u agent true
	logged 'sudo.*session closed for user agent'
	run_cron agent 'touch from-cron'
	wait_for test -e /home/agent/from-cron
	logged 'cron.*session closed for user agent'
}

@test "strict mode refuses tracing" {
	as_agent 'strace -o /dev/null true'
	stop_sandbox
	policy 'mode = "strict";'
	run ! as_agent 'strace -o /dev/null true'
	output_has 'Operation not permitted'
	refused EPERM process_vm_readv
}

@test "the account holds no capability, and no program gives it one" {
	# bwrap mounts the system directories, and Warden the home.
	for dir in /usr/local/bin /home/agent; do
		install -m 4755 /bin/cat $dir/setuid-cat
		install /bin/cat $dir/capable-cat
		setcap cap_net_raw+p $dir/capable-cat
	done
	chmod 755 /home/agent
	for program in cat {/usr/local/bin,/home/agent}/{setuid,capable}-cat; do
		script="$program /proc/self/status | grep -cE '^Cap(Inh|Prm|Eff|Amb):\s0+$|^Uid:(\s'\$UID'){4}$'"
		[[ $(as_agent "$script") == 5 && $(ssh_agent "$script") == 5 ]]
		[[ $(inside --read /home/agent "$script") == 5 ]]
		[[ $program == cat || $(as_plain "$script") -lt 5 ]]
	done
}

@test "an inner bwrap runs with nested, and the refusal names that key" {
	script='bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc echo nested'
	run ! inside "$script"
	output_has 'syscalls.nested = true'
	own_policy 'syscalls = { nested = true; };'
	run -0 inside "$script"
	output_is nested

	run ! as_agent "$script"
	output_has 'syscalls.nested = true'
	audited '.syscall == "clone" and .rule == "syscalls.nested"'
	stop_sandbox
	policy 'syscalls = { nested = true; };'
	run -0 as_agent "$script"
	output_is nested
}

@test "an inner warden exec says which network it can have" {
	stop_sandbox
	policy 'syscalls = { nested = true; };'
	run -125 as_agent 'mkdir -p ~/inner && cd ~/inner && warden exec -- true'
	output_has 'nftables is not available here; inside another sandbox, use --network host'
	run -0 as_agent 'cd ~/inner && warden exec --network host -- echo nested 2>/dev/null'
	output_is nested
}

@test "codex's own sandbox runs with nested, and the refusal names that key" {
	needs codex
	make_repository
	script='export CODEX_HOME=$PWD; codex sandbox -- git log --format=%s'
	run ! inside "$script"
	output_has 'syscalls.nested = true'
	own_policy 'syscalls = { nested = true; };'
	run -0 inside "$script"
	output_has first
}

@test "warden exec runs inside itself, and both filters hold" {
	own_policy 'syscalls = { nested = true; };'
	outside "echo 'syscalls = { nested = false; deny = [ \"sysinfo\" ]; };' >inner.conf"
	run -0 --separate-stderr inside 'warden exec --network none --config inner.conf -- try-syscall sysinfo; try-syscall sysinfo'
	output_is $'EPERM\nEFAULT'
}

@test "a caller whose standard error is full does not stall the supervisor" {
	run -0 inside 'timeout 60 python3 -c "
import ctypes, os
_, end = os.pipe2(os.O_NONBLOCK)
os.write(end, bytes(1 << 20)); os.set_blocking(end, True); os.dup2(end, 2)
print(ctypes.CDLL(None).unshare(0x10000000))"; try-syscall bpf'
	output_is $'-1\nEPERM'
}

@test "a caller that dies with a lingering socket as standard error does not stall the supervisor" {
	install -m 644 "$BATS_TEST_DIRNAME/lingering.py" /usr/local/share
	run -0 as_agent 'python3 /usr/local/share/lingering.py'
	output_is answered
}

@test "a project's file may only deny" {
	outside "echo 'syscalls = { deny = [ \"sysinfo\" ]; };' >.warden.conf"
	run -0 inside 'try-syscall sysinfo'
	output_is EPERM
	for text in 'syscalls = { nested = true; };' 'syscalls = { allow = [ "bpf" ]; };' \
		'syscalls = { action = "log"; };' 'syscalls = { deny = [ "!sysinfo" ]; };' 'debug = true;'; do
		echo "$text" >"$PROJECT/.warden.conf"
		WARDEN_ALLOW_DEBUG=1 run -125 inside true
		output_has .warden.conf:1
	done
}

@test "debug turns the filter off only under warden exec, and only with consent" {
	policy 'debug = true;'
	run -125 inside true
	output_has WARDEN_ALLOW_DEBUG=1
	WARDEN_ALLOW_DEBUG=1 run -0 inside 'try-syscall add_key'
	output_has EFAULT
	WARDEN_ALLOW_DEBUG=1 run ! as_agent 'echo ran'
	output_has 'only under `warden exec`'
}

# Tries each call that takes a mode. Prints the results that occur, and counts the set-ID files.
SET_ID_WAYS='cd "$(mktemp -dp .)"; for mode in 4755 2755; do
	for way in chmod fchmod lchmod fchmodat fchmodat2; do touch $way$mode; done
	for way in chmod fchmod lchmod fchmodat fchmodat2 open openat openat2 creat tmpfile mknod mknodat; do
		try-set-id $way $way$mode $mode
	done
done | sort -u | xargs; find . -type f -perm /6000 | wc -l'

@test "no call makes a set-user-ID or set-group-ID program" {
	run -0 as_agent "$SET_ID_WAYS"
	output_is $'ENOSYS EPERM\n0'
	audited '.event == "syscall" and .syscall == "fchmod" and .rule == "syscalls.set_id"'
	run -0 inside "$SET_ID_WAYS"
	output_is $'ENOSYS EPERM\n0'
	run -0 as_agent "${SET_ID_WAYS/4755 2755/1755}"
	output_is $'ENOSYS ok\n0'
	own_policy 'syscalls = { allow = [ "openat2" ]; };'
	run -0 inside "$SET_ID_WAYS; try-set-id openat2 plain 755"
	output_is $'EPERM\n0\nok'
	stop_sandbox
	policy 'syscalls = { allow = [ "openat2" ]; };'
	run -0 as_agent 'try-set-id openat2 made 4755; cat /bin/true >>made; stat -c %a made'
	output_is $'ok\n755'
	policy ''
	own_policy 'syscalls = { set_id = true; };'
	run -0 inside "$SET_ID_WAYS"
	output_matches $'^ENOSYS ok\n2[02]$'
}

# A symlink has no mode. glibc 2.36 says so itself, and a later one asks the kernel and is refused.
@test "set-group-ID directories work as on a plain account" {
	local script='cd "$(mktemp -dp .)"; mkdir a b c d e; ln -s "$PWD/c" link; touch file
		chmod g+s a; chmod 750 a; (cd a; chmod 2711 ../b); chmod 2775 link; chmod 2700 "$PWD/d/"
		for way in fchmod lchmod chmod; do try-set-id $way e 2755; done
		try-set-id chmod missing 2755; try-set-id lchmod link 2755 | sed s/EPERM/EOPNOTSUPP/
		cp -a a copy; tar c b | tar xp --transform s/b/untarred/
		git init -q --shared=group repo; git -C repo -c user.name=a -c user.email=a commit -q --allow-empty -m a
		stat -c "%a %n" a b c d e copy untarred repo/.git/refs
		find repo/.git/objects -type d -printf "%m\n" | sort -u'
	local expected
	expected=$(outside "umask 22; $script")
	[[ $expected == *'2750 copy'* ]]
	run -0 as_agent "umask 22; $script"
	output_is "$expected"
	run -0 inside "umask 22; $script"
	output_is "$expected"
	run -0 ssh_agent 'mkdir -p sent'
	run -0 sftp -b - agent@localhost <<<'chmod 2755 sent'
	[[ -g /home/agent/sent ]]
}

@test "a directory gets the bit only where the sandbox could change it" {
	install -d -o agent -g agent /srv/shown /srv/unseen
	install -d /home/agent/roots
	policy 'filesystem = { read = [ "/srv/shown" ]; };'
	run -0 as_agent 'ln -sf /srv/unseen link
		for path in /srv/shown /srv/unseen ../../../../srv/unseen link roots; do
			try-set-id chmod $path 2755
		done | xargs'
	output_is 'EROFS ENOENT ENOENT ENOENT EPERM'
	[[ ! -g /srv/shown && ! -g /srv/unseen && ! -g /home/agent/roots ]]
}
