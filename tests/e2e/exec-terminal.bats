#!/usr/bin/env bats
# `warden exec` from an interactive shell, typed into through tmux.
# shellcheck disable=SC2016 # the terminal's shell expands these

load helpers
load files

setup_file() {
	make_account plain /bin/bash
	tree plain /srv/project/
}

setup() {
	cd /srv/project || return
	rm -f ./*
	background tmux -L "test$BATS_TEST_NUMBER" -D
	wait_for term new-session -d -x 80 -y 24 -c /srv/project \
		'setpriv --reuid plain --regid plain --init-groups env HOME=/home/plain PS1=OUTER: bash --norc'
	shows OUTER:
}

teardown() {
	term capture-pane -p
	term kill-server
}

term() {
	tmux -N -L "test$BATS_TEST_NUMBER" "$@"
}

enter() {
	term send-keys -l "$1"
	term send-keys Enter
}

on_screen() {
	term capture-pane -p | grep -qE -- "$1"
}

shows() {
	wait_for on_screen "$1"
}

@test "the command has a terminal of its own, which follows the size" {
	enter "warden exec -- sh -c 'trap \"stty size\" WINCH; tty; stty size; while :; do sleep 0.05; done'"
	shows '^/dev/pts/0$'
	shows '^24 80$'
	term resize-window -x 100 -y 30
	shows '^30 100$'
}

@test "Ctrl-C ends the command and the script that ran it, and the modes come back" {
	enter 'before=$(stty -g); sh -c "warden exec -- sh -c \"echo READY\$((1)); sleep 600\"; touch went-on"'
	shows READY1
	term send-keys C-c
	shows '^OUTER:$'
	enter 'echo "status $? $([ "$before" = "$(stty -g)" ] && echo same)"'
	shows '^status 130 same'
	[[ ! -e went-on ]]
}

@test "Ctrl-Z stops the job, and fg continues it" {
	enter "warden exec -- sh -c 'echo READY\$((1)); read -r line; echo got \$line'"
	shows READY1
	term send-keys C-z
	shows Stopped
	pgrep -u plain -r T -x sh
	enter fg
	wait_for sh -c '! pgrep -u plain -r T'
	enter words
	shows '^got words'
}

@test "a shell inside has job control of its own" {
	enter 'warden exec -- env PS1=INNER: bash --norc'
	shows ^INNER:
	enter 'sleep 600'
	wait_for pgrep -u plain -x sleep
	term send-keys C-z
	shows 'Stopped +sleep'
	enter 'warden inside && echo still-$((1 + 1))'
	shows still-2
}

@test "in the background it reads nothing that is typed, until it is brought forward" {
	enter "warden exec -- sh -c 'trap \"\" TTIN TTOU; touch ready; head -n 1 >stolen' &"
	wait_for test -e ready
	enter 'echo private-$((1 + 1))'
	shows private-2
	[[ ! -s stolen ]]
	enter fg
	shows '^warden exec'
	enter offered
	wait_for grep -q offered stolen
}

@test "in a pipeline, lines and Ctrl-D still reach it" {
	enter "warden exec -- sh -c 'touch ready; cat' | tr a-z A-Z"
	wait_for test -e ready
	enter quiet
	term send-keys C-d
	shows '^QUIET$'
}
