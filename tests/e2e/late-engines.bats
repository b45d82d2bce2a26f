# An engine cannot add a mask, so a match that appears later ends its sandbox.
# shellcheck disable=SC2016 # the sandbox's shell expands the scripts
load helpers
load ../host/engines

PROJECT=/home/dev/project

setup_file() {
	policy ''
	useradd -m -s /bin/bash dev
	prepare_podman && start_docker dev && command -v runsc srt >/dev/null && touch /run/engines
	true
}

setup() {
	[[ -e /run/engines ]] || skip "Podman, Docker's daemon, runsc or srt does not run here"
	rm -rf "$PROJECT"
	install -d -o dev -g dev "$PROJECT"
	cd "$PROJECT" || return
}

teardown() {
	[[ ! -d $PROJECT ]] || touch "$PROJECT/stop"
}

as_dev() {
	setpriv --reuid dev --regid dev --init-groups env HOME=/home/dev USER=dev "$@"
}

# start_on BACKEND: starts a sandbox that runs each script that `ask` gives it.
start_on() {
	rm -rf "${PROJECT:?}"/{*,.env} /tmp/status
	{
		as_dev warden exec --backend "$1" --hide '**/.env' --hide private --read '**/*.lock' -- \
			sh -c 'until [ -e stop ]; do [ -e job ] && sh job && rm job; sleep 0.05; done' \
			</dev/null >/dev/null 2>/tmp/errors && echo 0 || echo $?
	} >/tmp/status 3>&- &
	ask true
}

# ask SCRIPT: waits for it to succeed inside.
ask() {
	as_dev sh -c 'echo "$0" >next; mv next job' "$1"
	WAIT_SECONDS=90 wait_for test ! -e job
}

# ends_for PATH RULE
ends_for() {
	WAIT_SECONDS=90 wait_for test -s /tmp/status
	run cat /tmp/status /tmp/errors
	output_matches '^125'
	output_has "$PROJECT/$1 has appeared, and this backend cannot apply to it: $2"
}

# ends_on_matches BACKEND [SCRIPT]: the sandbox outlasts other files, and SCRIPT.
ends_on_matches() {
	start_on "$1"
	as_dev sh -c 'mkdir -p a/b; echo plain >a/b/env'
	ask "grep -q plain a/b/env && ${2-true}"
	ask true
	as_dev sh -c 'echo SECRET >a/b/.env'
	ends_for a/b/.env hide

	start_on "$1"
	as_dev mkdir private
	ends_for private hide

	start_on "$1"
	as_dev touch yarn.lock
	ends_for yarn.lock read
}

OWN='echo mine >.env && grep -q mine .env'

@test "on Podman a later match ends the sandbox, but not its own, or another file" {
	ends_on_matches podman "$OWN"
}

@test "on Docker a later match ends the sandbox, but not its own, or another file" {
	ends_on_matches docker "$OWN"
}

@test "on gVisor a later match ends the sandbox, and another file does not" {
	ends_on_matches gvisor
}

@test "on srt a later match ends the sandbox, but not its own, or another file" {
	ends_on_matches srt "$OWN"
}
