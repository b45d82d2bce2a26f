#!/usr/bin/env bats
# Nothing slow stalls anything else. Each test blocks one part for good, and sees the rest go on.
# shellcheck disable=SC2016 # the agent's shell expands these

load helpers
load files
load network
load routes

HOME_DIR=/home/agent
GATE=/root/gate

setup_file() {
	setup_host
	install_can
	start_api
}

# A sandbox with a route, a hidden file, an open stream, and a shell that takes orders.
setup() {
	STOPPED='' BLOCKER=''
	rm -f $GATE* $HOME_DIR/{orders,answers,stream}
	use_routes "$API_ROUTE" 'allow = [ "*.example.com" ];' \
		"command = [ \"sh\", \"-c\", \"if [ -p $GATE ]; then touch $GATE.met; cat $GATE; fi; cat /srv/keys/api\" ];"
	echo 'filesystem = { hide = [ "~/hidden" ]; };' >>/etc/warden.conf
	install -o agent /dev/stdin $HOME_DIR/hidden <<<old
	mkfifo -m 666 $HOME_DIR/{orders,answers}
	background runuser agent -c 'cd; curl -sN http://stream.example.com/stream >stream &
		while read -r order <orders; do (eval "$order") >answers 2>&1; done'
	wait_for grep -q first $HOME_DIR/stream
}

teardown() {
	[[ -z $STOPPED ]] || kill -CONT "$STOPPED" 2>/dev/null || true
	[[ -z $BLOCKER ]] || kill "$BLOCKER" 2>/dev/null || true
	warden unlock agent
	stop_sandbox
}

promptly() {
	timeout "${WAIT_SECONDS:-5}" "$@"
}

# inside COMMAND: runs it in the sandbox without a login, and prints its output.
inside() {
	promptly tee $HOME_DIR/orders <<<"$1" >/dev/null && promptly cat $HOME_DIR/answers
}

# fetches NAME: a new connection gets through.
fetches() {
	run -0 inside "curl -sS http://$1.example.com/"
	output_is "hello from $1.example.com"
}

stream_goes_on() {
	curl -sf http://127.0.0.2/release
	WAIT_SECONDS=5 wait_for grep -q second $HOME_DIR/stream
}

is_hidden() {
	[[ $(inside 'stat -c %s:%a hidden') == 0:444 ]]
}

# Saving by a rename takes the mask away.
mask_is_repaired() {
	install -o agent /dev/stdin $HOME_DIR/hidden.new <<<new
	mv $HOME_DIR/hidden.new $HOME_DIR/hidden
	WAIT_SECONDS=5 wait_for is_hidden
}

login_answers() {
	run -0 promptly runuser agent -c 'echo in'
	output_is in
}

status_answers() {
	run -0 promptly warden status agent --json
	jq -e '.[0].sandbox.processes > 0' <<<"$output"
}

all_goes_on() {
	fetches "$1"
	stream_goes_on
	mask_is_repaired
	status_answers
}

sandbox_has_ended() {
	! pgrep -r R,S,D,T -u agent
}

# suspend_process PID: until teardown, at the latest.
suspend_process() {
	STOPPED=$1
	kill -STOP "$1"
	wait_for grep -q '^State:.T' "/proc/$1/status"
}

broker_pid() {
	pgrep -r R,S,D,T -x warden-broker
}

# Starts a reload, and waits until the secret's command is at the gate.
block_reload() {
	mkfifo $GATE
	background sh -c "warden reload agent >$GATE.said 2>&1; echo \$? >$GATE.status"
	wait_for test -e $GATE.met
}

reload_ends_with() {
	wait_for test -s $GATE.status
	run cat $GATE.said
	[[ $(<$GATE.status) == "$1" ]]
	output_has "$2"
}

block_log() {
	audited '.host == "stream.example.com"'
	background python3 "$BATS_TEST_DIRNAME/blocked_file.py" "$AUDIT" $GATE.log
	BLOCKER=$!
	wait_for test -s $GATE.log
}

inside_log_has() {
	[[ $(inside 'warden log') == *"$1"* ]]
}

# For a moment, the proxy can still dial with what the broker last told it.
dials_wait() {
	[[ $(inside 'curl -sm 0.5 http://early.example.com/; echo $?') == 28 ]]
}

@test "a secret's command that blocks a reload holds up no connection, stream, mask or login" {
	block_reload
	all_goes_on during
	login_answers
	run -0 inside "curl -fsS $API/v1/"
	output_is 'right key'
	set_key api sk-test-changed-0123456789
	[[ ! -e $GATE.status ]]
	promptly tee $GATE </dev/null
	reload_ends_with 0 'agent: reloaded'
	key_is_sent
}

@test "warden stop cuts short a reload that waits for a secret's command" {
	block_reload
	promptly warden stop agent
	sandbox_has_ended
	reload_ends_with 1 'the sandbox was ended in the midst of the reload'
	WAIT_SECONDS=5 wait_for sh -c "! pgrep -fx 'cat $GATE'"
}

# A login is not tried: PAM's own modules wait for syslog.
@test "a syslog daemon that stops reading holds up nothing, and the audit log has every denial" {
	suspend_process "$(pgrep -f "syslogd.py $SYSLOG")"
	run -1 python3 -c 'if True:
		import socket
		while True:
			socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", socket.MSG_DONTWAIT, "/dev/log")'
	output_has BlockingIOError
	run -0 inside 'curl -s -o /dev/null -w "%{http_code}\n" "http://denied[1-40].example.net/" | grep -c 403'
	output_is 40
	all_goes_on after
	audited '.host == "denied40.example.net" and .verdict == "deny"'
	promptly warden reload agent
	kill -CONT "$STOPPED"
	wait_for grep -qx x "$SYSLOG"
	inside 'curl -s http://later.example.net/'
	logged '"host":"later.example.net"'
}

@test "a log disk that does not answer holds up nothing, and gets every record later" {
	block_log
	fetches first
	wait_for grep -q waiting $GATE.log
	WAIT_SECONDS=60 run -0 inside 'curl -s "http://host[1-400].example.com/" | grep -c hello'
	output_is 400
	all_goes_on during
	login_answers
	kill "$BLOCKER"
	audited '.host == "during.example.com"'
	run -0 jq -s '[.[].host // empty | select(startswith("host"))] | unique | length' "$AUDIT"
	output_is 400
	wait_for jq -es 'map(select(.event == "login")) | length == 2' "$AUDIT"
}

@test "an agent that asks for its denials while the log disk does not answer is told so, and holds up nothing" {
	inside 'curl -s http://denied.example.net/'
	audited '.host == "denied.example.net"'
	block_log
	run -0 inside 'for _ in {1..10}; do warden log; done 2>&1 | grep -c "the audit log did not answer"'
	output_is 10
	all_goes_on during
	login_answers
	kill "$BLOCKER"
	wait_for inside_log_has denied.example.net
}

@test "warden lock ends the sandbox while the log disk does not answer" {
	block_log
	background warden lock agent
	WAIT_SECONDS=5 wait_for sandbox_has_ended
	kill "$BLOCKER"
	audited '.event == "sandbox" and .action == "stop"'
	audited '.event == "admin" and .action == "lock"'
}

@test "with the broker stopped nothing new gets out, and streams, masks and logins go on" {
	suspend_process "$(broker_pid)"
	wait_for dials_wait
	: >"$SERVED"
	run -0 inside 'curl -sm 0.5 http://new.example.com/; echo $?'
	output_is 28
	nothing_was_served
	stream_goes_on
	mask_is_repaired
	login_answers
	kill -CONT "$STOPPED"
	fetches new
	audited '.host == "new.example.com" and .verdict == "allow"'
	wait_for jq -es 'map(select(.event == "login")) | length == 2' "$AUDIT"
}

@test "with the broker stopped, warden stop answers, and all that got out is in the log" {
	suspend_process "$(broker_pid)"
	inside 'curl -sm 0.5 http://early.example.com/; true'
	promptly warden stop agent
	sandbox_has_ended
	audited '.event == "sandbox" and .action == "stop"'
	while read -r _ host _; do
		audited ".host == \"$host\""
	done < <(grep ^GET "$SERVED")
	login_answers
}

@test "with the broker stopped, warden lock answers" {
	suspend_process "$(broker_pid)"
	promptly warden lock agent
	sandbox_has_ended
	run -1 promptly runuser agent -c true
	output_has 'an administrator has locked the account'
	warden unlock agent
	login_answers
}

@test "a killed broker ends the sandbox and its proxy, and logins, warden stop and warden lock answer" {
	local proxy
	proxy=$(proxy_pid)
	kill -KILL "$(broker_pid)"
	WAIT_SECONDS=5 wait_for sandbox_has_ended
	[[ ! -e /proc/$proxy/exe ]]
	audited '.action == "stop" and .verdict == "deny" and .reason == "warden-broker has ended"'
	for command in stop lock; do
		run -0 promptly runuser agent -c 'curl -sS http://again.example.com/'
		output_is 'hello from again.example.com'
		audited '.host == "again.example.com"'
		kill -KILL "$(broker_pid)"
		promptly warden $command agent
	done
}

@test "a killed log writer ends the sandbox" {
	kill -KILL "$(pgrep -r R,S,D -x warden-log)"
	WAIT_SECONDS=5 wait_for sandbox_has_ended
	logged 'agent: warden-log has ended'
	login_answers
}
