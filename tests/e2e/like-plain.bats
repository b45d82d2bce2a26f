#!/usr/bin/env bats
# A confined account, compared case by case with a plain one, over ssh.
# shellcheck disable=SC2016,SC2029

load helpers

setup_file() {
	setup_host
	echo 'Message of the day' >/etc/motd
	start_sshd
	for account in agent plain; do
		echo 'export FROM_PROFILE=yes' >>"/home/$account/.profile"
	done
}

teardown() {
	stop_sandbox
}

# same EXPECTED COMMAND...: runs COMMAND for each account, whose name replaces the word ACCOUNT.
# Status, output and errors must be equal byte for byte, and hold EXPECTED.
same() {
	local account seen=$BATS_TEST_TMPDIR command=("${@:2}") status
	for account in plain agent; do
		status=0
		"${command[@]/ACCOUNT/$account}" </dev/null >"$seen/out" 2>"$seen/err" || status=$?
		{ cat "$seen/out" && echo "-- status $status" && cat "$seen/err"; } |
			LC_ALL=C sed "s/\b$account\b/ACCOUNT/g" >"$seen/$account"
	done
	diff -a "$seen/plain" "$seen/agent"
	grep -aqF -- "$1" "$seen/agent" || { cat "$seen/agent" && false; }
}

same_over_ssh() {
	same "$1" ssh ACCOUNT@localhost "${@:2}"
}

@test "exit codes" {
	for code in 0 1 42 125 255; do
		same_over_ssh "status $code" "exit $code"
	done
	same_over_ssh 'status 127' no-such-command
	same_over_ssh 'status 126' /etc/passwd
}

@test "death by a signal" {
	same_over_ssh 'status 255' 'kill -TERM $$'
	same 'status 143' su ACCOUNT -c 'kill -TERM $$'
	same 'status 137' runuser ACCOUNT -c 'kill -KILL $$'
}

@test "signal dispositions, umask and limits" {
	same_over_ssh SigIgn 'grep -E "^Sig(Blk|Ign)" /proc/self/status; umask; ulimit -a; nice'
}

@test "quoting" {
	same_over_ssh '<a  b>' 'printf "<%s>" "a  b" '\''$HOME'\'' \* "$(echo "\"")" $'\''x\ny'\'
}

@test "empty, non-UTF-8 and very long arguments" {
	same '<><a><>' su ACCOUNT -- -c 'printf "<%s>" "$@"' zero '' a ''
	same 'status 0' su ACCOUNT -c ''
	same_over_ssh 'ff fe 80' $'printf %s \xff\xfe\x80 | od -An -tx1'
	same_over_ssh 100001 "echo $(printf '%0100000d' 0) | wc -c"
}

@test "a login shell reads the profile, and a command does not" {
	same '-bash yes' sh -c 'echo "echo \$0 \$FROM_PROFILE" | ssh -T ACCOUNT@localhost | tail -n 1'
	same '-bash yes' su - ACCOUNT -c 'echo $0 $FROM_PROFILE'
	same_over_ssh 'bash no' 'echo $0 ${FROM_PROFILE-no}'
}

@test "the shell's usual flags" {
	same yes su ACCOUNT -- -l -c 'echo $FROM_PROFILE'
	same '+ false' su ACCOUNT -- -exc 'false; echo not reached'
	same 'GNU bash' su ACCOUNT -- --version
	same 'status 0' su ACCOUNT -- --noprofile --norc -s one two
}

@test "identity and the usual variables" {
	same_over_ssh '/home/ACCOUNT ACCOUNT ACCOUNT /bin/bash' \
		'echo $HOME $USER $LOGNAME $SHELL ${PATH%:$HOME/.local/bin} $LANG; pwd; id -un; id -Gn; echo ${SSH_CLIENT%% *}'
}

@test "binary pipes" {
	head -c 5000000 /dev/urandom >"$BATS_TEST_TMPDIR/data"
	# shellcheck disable=SC2094
	ssh_agent cat <"$BATS_TEST_TMPDIR/data" | cmp - "$BATS_TEST_TMPDIR/data"
	same_over_ssh err 'echo out >/dev/stdout; echo err >/dev/stderr; cat <(echo sub); yes | head -n 1'
}

@test "job control, Ctrl-C, resize and the terminal's name" {
	for account in plain agent; do
		python3 "$BATS_TEST_DIRNAME/terminal.py" ssh "$account@localhost"
	done
}

@test "motd, and the last login" {
	for account in plain agent; do
		ssh -tt "$account@localhost" <<<exit
		run -0 ssh -tt "$account@localhost" <<<exit
		output_has 'Message of the day'
		output_has 'Last login:'
	done
}

@test "last and syslog show the login and its end" {
	needs last
	: >/var/log/wtmp
	clear_syslog
	for account in plain agent; do
		ssh -tt "$account@localhost" true </dev/null
		wait_for sh -c "last $account | grep -E '^$account +pts/.* - '"
		logged "session closed for user $account"
	done
}

@test "file owners" {
	# A login's umask is 022 on Debian 12, and 002 on Debian 13.
	mask=$(ssh plain@localhost umask)
	printf -v mode %o $((0666 & ~mask))
	same_over_ssh "ACCOUNT ACCOUNT $mode" 'touch owned; stat -c "%U %G %a" owned /etc/passwd /usr'
	[[ $(stat -c %U /home/agent/owned) == agent ]]
}

@test "temporary directories" {
	same_over_ssh 1777 'stat -c %a /tmp /var/tmp /dev/shm
		for dir in "" /var/tmp /dev/shm; do
			file=$(mktemp -p "$dir") && cp /bin/true $file && chmod +x $file && $file && dirname $file
		done'
}

@test "tmux outlives a logout" {
	ssh_agent 'tmux new -d -s work "echo started; sleep 300"'
	wait_for sh -c '! pgrep -f "^sshd(-session)?: agent"'
	wait_for sh -c 'ssh agent@localhost "tmux capture-pane -pt work" | grep started'
}

@test "a dev server is reachable from a second login and by ssh -L, and not from the host" {
	ssh_agent 'echo served >page; setsid python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &'
	wait_for ssh_agent 'curl -fs http://localhost:8000/page | grep served'
	background ssh -N -L 8001:localhost:8000 agent@localhost
	wait_for listening 8001
	[[ $(curl -fs http://localhost:8001/page) == served ]]
	run -7 curl -s http://localhost:8000/page
}

@test "gcc, make, gdb and strace" {
	same_over_ssh 'Breakpoint 1, main' 'echo "int main(void) { return 3; }" >hello.c
		make -s hello CFLAGS=-g; ./hello; echo $?
		gdb -q -batch -ex "break main" -ex run ./hello 2>&1 | grep ^Break
		strace -e trace=exit_group ./hello'
}

@test "git" {
	same_over_ssh first 'git init -q -b main repo && cd repo && touch file && git add file &&
		git -c user.name=A -c user.email=a@example.com commit -qm first && git log --format=%s'
}

@test "Python, with threads, processes and a pty" {
	same_over_ssh '[1, 2]' 'python3 -c "
import multiprocessing, os, pty
print(multiprocessing.Pool(2).map(abs, [-1, -2]), os.ttyname(pty.openpty()[1])[:9])"'
}

@test "Node, with a worker and a child" {
	same_over_ssh child 'node -e "
new (require(\"worker_threads\").Worker)(\`
  console.log(require(\"child_process\").execSync(\"echo child\").toString())\`, { eval: true })"'
}
