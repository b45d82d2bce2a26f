# For every end-to-end test: `load helpers`. Each file runs as root in a private host of its own,
# so it may change anything. wait_for, background, listening, start_sshd, start_syslog and
# start_git_server are in ../host/services.bash.
# shellcheck shell=bash disable=SC2154 # bats sets output and status

if [[ -z ${WARDEN_PRIVATE_HOST-} ]]; then
	echo "These tests change accounts and PAM. Run them with: sudo ./bootstrap check" >&2
	exit 1
fi
bats_require_minimum_version 1.8.0
# shellcheck source=tests/host/services.bash
. "$(dirname "${BASH_SOURCE[0]}")/../host/services.bash"

# The usual setup_file: syslog, `warden setup`, an empty policy, the confined account "agent" and
# the ordinary account "plain". Add start_sshd to log in over ssh.
setup_host() {
	start_syslog
	policy ''
	warden setup >/dev/null
	make_account agent /usr/bin/wsh
	make_account plain /bin/bash
}

# make_account NAME SHELL [USERADD-OPTION...]: root's ssh key may log in to it.
make_account() {
	make_ssh_keys
	userdel -f "$1" 2>/dev/null || true
	useradd -m -s "$2" "${@:3}" "$1"
	install -d -m 700 -o "$1" -g "$1" "/home/$1/.ssh"
	install -m 600 -o "$1" -g "$1" "$SSH_KEY.pub" "/home/$1/.ssh/authorized_keys"
}

# policy [TEXT]: replaces /etc/warden.conf with TEXT, or with standard input. A sandbox that is
# still busy keeps the old policy: see stop_sandbox.
policy() {
	if (($#)); then printf '%s\n' "$1"; else cat; fi >/etc/warden.conf.new
	mv /etc/warden.conf.new /etc/warden.conf
}

# stop_sandbox [NAME]
stop_sandbox() {
	warden stop "${1:-agent}" >/dev/null
}

# as_user NAME SCRIPT: runs SCRIPT through the account's shell, in its home, without ssh's cost.
as_user() {
	(cd "/home/$1" && runuser "$1" -c "$2")
}

as_agent() {
	as_user agent "$1"
}

as_plain() {
	as_user plain "$1"
}

# ssh_agent [SSH-OPTION...] [COMMAND]
ssh_agent() {
	# shellcheck disable=SC2029
	ssh agent@localhost "$@"
}

# logged REGEX: waits for a syslog message that matches.
logged() {
	wait_for grep -aqE -- "$1" "$SYSLOG" || { tail -n 20 "$SYSLOG" && false; }
}

clear_syslog() {
	: >"$SYSLOG"
}

# needs PROGRAM...: skips the test unless they are installed.
needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# The next three judge the output of the last `run`.
output_is() {
	[[ $output == "$1" ]] || { printf 'expected: %s\n' "$1" && false; }
}

output_has() {
	[[ $output == *"$1"* ]] || { printf 'expected to find: %s\n' "$1" && false; }
}

output_lacks() {
	[[ $output != *"$1"* ]] || { printf 'expected not to find: %s\n' "$1" && false; }
}
