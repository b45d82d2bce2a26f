# For the tests of shares. "plain" owns the checkout, in a home of mode 700.
# shellcheck shell=bash disable=SC2016

APP=/home/plain/app

setup_shares() {
	setup_host
	git config --system user.name Someone
	git config --system user.email someone@example.com
	chmod 700 /home/plain
	as_plain 'echo private >diary'
}

# A new checkout, no share and no sandbox.
reset_shares() {
	stop_sandbox
	policy ''
	rm -rf /etc/warden.d/* "$APP"
	as_plain 'umask 077; git init -q app && cd app && echo one >file && git add . && git commit -qm first'
}

# share_in_policy [TEXT]: with more keys of `filesystem`.
share_in_policy() {
	policy "filesystem = { share = [ \"$APP\" ]; ${1-} };"
}

inside() {
	as_agent "cd $APP && { $1
}"
}

owner() {
	as_plain "cd $APP && { $1
}"
}

is_read_only() {
	inside "findmnt -no OPTIONS -T $1" | tail -n 1 | grep -q '^ro,'
}

is_masked() {
	[[ $(inside "stat -c %u:%s $1") == 0:0 ]]
}

# Returns once the watcher has dealt with all that has happened so far.
settle() {
	inside 'echo {} >opencode.json'
	wait_for rm "$APP/opencode.json.warden-aside"
}

set_aside() {
	(cd "$APP" && find . -name '*.warden-aside*' | sed 's/^..//; s/.warden-aside//' | sort | xargs)
}

# hold SCRIPT1 SCRIPT2: runs the first inside, and in the same shell the second at `release`.
hold() {
	inside "rm -f /tmp/held /tmp/go /tmp/gone; mkfifo /tmp/go
		{ $1; touch /tmp/held; read -r </tmp/go; $2; touch /tmp/gone; } </dev/null >/dev/null 2>&1 &"
	wait_for inside 'test -e /tmp/held'
}

release() {
	inside 'echo >/tmp/go'
	wait_for inside 'test -e /tmp/gone'
}

cannot_write() {
	for name; do
		run -1 inside "echo planted >>$name"
		output_has "$name: Read-only file system"
	done
}

# The sandbox ends with it.
kill_watcher() {
	local watcher
	watcher=$(pgrep -x warden-watcher)
	kill -KILL "$watcher"
	wait_for test ! -e "/proc/$watcher"
	stop_sandbox
}

two_watchers() {
	[[ $(pgrep -xc warden-watcher) == 2 ]]
}

# Reloads, and runs COMMAND after the plan is made and before its watcher has looked.
before_first_scan() {
	local old new
	settle
	old=$(pgrep -x warden-watcher)
	kill -STOP "$old"
	warden reload agent 3>&- &
	wait_for two_watchers
	new=$(pgrep -x warden-watcher | grep -vx "$old")
	kill -STOP "$new"
	kill -CONT "$old"
	wait $!
	"$@"
	kill -CONT "$new"
	settle
}
