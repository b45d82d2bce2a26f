#!/usr/bin/env bats
# An account's checkpoints: docs/reference.md.
# shellcheck disable=SC2016 # the scripts are for another shell

load helpers
load guard
load checkpoints

STORE=/var/lib/warden/agent/checkpoints

setup_file() {
	setup_host
	chmod 700 /home/plain
}

setup() {
	start_afresh
	wait_for is_settled
	rm -rf "$STORE" /etc/warden.d/* /srv/work
	make_repository
	cd /
}

teardown() {
	warden unlock agent
	stop_sandbox
}

is_settled() {
	! pgrep -r DRS -f 'warden timed-checkpoint'
}

# lend [CHECKPOINT-SETTINGS]
lend() {
	policy "checkpoints = { ${1-every = \"never\";} };"
	warden share agent "$PROJECT"
}

in_share() {
	as_agent "cd $PROJECT; $1"
}

kinds_are() {
	[[ $(warden checkpoint agent --list --json | jq -r '.[].kind' | xargs) == "$1" ]]
}

@test "share takes the first, and after find -delete all is back and the owner's" {
	outside "$ODD_FILES; echo private-text >.env"
	before=$(state "$PROJECT")
	run -0 script -qec "warden share agent $PROJECT" /dev/null </dev/null
	output_matches 'Checkpoint \[.*Took checkpoint 1'
	in_share 'find . -delete 2>/dev/null; echo all: >Makefile'
	[[ ! -e $PROJECT/notes.txt ]]
	run -0 warden diff agent
	output_has $'read them first:\n  added    Makefile'
	output_has 'deleted  notes.txt'
	output_lacks .env
	run -0 warden diff agent --patch -- notes.txt
	output_has $'\n-notes'
	warden undo agent <<<y
	diff <(echo "$before") <(state "$PROJECT")
	outside 'git fsck --strict'
	run -0 in_share 'cat notes.txt .env; git status --short -- notes.txt'
	output_is $'notes\n?? notes.txt'
	run -1 grep -r private-text "$STORE"
	audited '.event == "checkpoint" and .action == "undo" and .id == "1"'
}

@test "sharing again hides no change" {
	lend
	in_share 'rm file'
	warden share agent "$PROJECT"
	run -0 warden diff agent
	output_has 'deleted  file'
	warden unshare agent "$PROJECT"
	run -1 warden diff agent
	run -0 warden share agent "$PROJECT"
	output_has 'sudo warden diff agent --since 1'
	run -0 warden diff agent --since 1
	output_has 'deleted  file'
}

@test "a crowd of files with hidden names stops no undo" {
	lend
	rm "$PROJECT/file"
	outside 'seq -f %g.key 25100 | xargs touch'
	warden undo agent --yes >/dev/null
	[[ $(<"$PROJECT/file") == one ]]
}

@test "undo works on a stopped, a frozen and a locked account, and leaves it so" {
	lend
	for how in stop freeze lock; do
		in_share 'rm file'
		warden "$how" agent
		warden undo agent --yes
		[[ $(<"$PROJECT/file") == one ]]
		run as_agent true
		[[ $how == stop && $status == 0 || $how != stop && $status != 0 ]]
		[[ $how != freeze ]] || warden thaw agent
	done
}

@test "the agent is paused during an undo, and goes on after one that is interrupted" {
	lend
	in_share 'rm file; (for n in {1..3000}; do echo $n >~/count; sleep 0.01; done) &>/dev/null &'
	exec 7<"$STORE"
	flock 7
	warden undo agent --yes 3>&- 7<&- &
	undo=$!
	wait_for pgrep -P "$undo"
	run -0 warden status agent
	output_has frozen
	kill "$(pgrep -P "$undo")" "$undo"
	exec 7<&-
	run ! wait "$undo"
	in_share 'test ! -e file'
	warden undo agent --yes
	in_share 'test -e file'
}

@test "timed ones come only after a change, and diff and undo pass over them" {
	lend 'every = "1s";'
	# In one step, since the checkpoint at the sandbox's start could find it empty.
	in_share 'echo two 1<>file'
	wait_for kinds_are 'share timed'
	# A change of a file's times starts one, which finds nothing to keep.
	in_share ': >>file'
	sleep 1.5
	wait_for is_settled
	kinds_are 'share timed'
	in_share 'echo three >file'
	wait_for kinds_are 'share timed timed'
	run -0 warden diff agent --patch
	output_has $'-one\n+three'
	run -0 warden diff agent --patch --since 2
	output_has $'-two\n+three'
}

@test "no login waits for a checkpoint" {
	lend ''
	exec 7<"$STORE"
	flock 7
	in_share true 7<&-
	wait_for pgrep -f 'warden timed-checkpoint'
	in_share true 7<&-
	exec 7<&-
}

@test "a flood is logged, pushes nothing out, and is undone past max_mb" {
	lend 'every = "1s"; max_mb = 2;'
	in_share 'head -c 3M /dev/urandom >~/big; cp ~/big big; rm file'
	audited '.event == "checkpoint" and .action == "fail" and (.reason | test("max_mb"))'
	warden undo agent --yes
	[[ $(<"$PROJECT/file") == one && ! -e $PROJECT/big ]]
}

@test "a tree past max_mb is not shared, unless policy gives it no checkpoints" {
	outside 'head -c 3M /dev/urandom >big'
	run -1 lend 'max_mb = 2;'
	output_has 'past checkpoints.max_mb'
	run -1 as_agent "test -e $PROJECT/file"
	lend "max_mb = 2; paths = [ \"!$PROJECT\" ];"
	as_agent "test -e $PROJECT/file"
	kinds_are ''
}

@test "checkpoints.paths covers a grant, and a second share hides no change in the first" {
	install -d -o agent /srv/work
	policy 'filesystem = { write = [ "/srv/work" ]; }; checkpoints = { paths = [ "/srv/work" ]; };'
	as_agent true
	wait_for kinds_are timed
	run -1 warden diff agent
	output_has 'no checkpoint that a person took'
	warden checkpoint agent
	as_agent 'touch /srv/work/new'
	outside 'mkdir part'
	warden share agent "$PROJECT"
	in_share 'rm file'
	warden share agent "$PROJECT/part"
	run -0 warden diff agent
	output_has "deleted  $PROJECT/file"
	output_has 'added    /srv/work/new'
	warden undo agent --yes
	[[ -e $PROJECT/file && ! -e /srv/work/new ]]
}

@test "a directory that was closed at the checkpoint is named" {
	outside 'mkdir src; echo mine >src/a'
	lend
	in_share 'chmod 0 src'
	warden checkpoint agent
	outside 'chmod 755 src; echo other >src/a'
	for option in '' --patch; do
		run -0 warden diff agent $option
		output_has 'src  (hidden or unreadable at the checkpoint)'
		output_lacks 'No changes'
	done
}

@test "an undo fails while a symlink with a hidden name hides the agent's work" {
	outside 'mkdir src; echo mine >src/a'
	lend
	in_share 'echo agent >src/a; ln -s src .env'
	run -1 warden undo agent </dev/null
	output_matches '2 not compared.*some files were not restored'
	run -1 warden undo agent --yes
	output_has 'Not restored: src  (hidden from the sandbox: look for a new symlink'
	rm "$PROJECT/.env"
	warden undo agent --yes
	[[ $(<"$PROJECT/src/a") == mine ]]
}

@test "a checkpoint names what a symlink with a hidden name keeps out of it" {
	outside 'mkdir src; echo mine >src/a; echo secret >.env.local'
	lend
	run -0 warden checkpoint agent
	output_lacks 'lacks'
	in_share 'ln -s src .env'
	run -0 warden checkpoint agent
	output_has "the checkpoint lacks $PROJECT/src, which a symlink"
	[[ $output != *.env.local* ]]
}

@test "what such a symlink keeps out of a checkpoint is out of the agent's reach, also in a grant" {
	install -d -o agent /srv/kept /srv/kept/{src,other}
	as_agent true
	policy 'filesystem = { write = [ "/srv/kept" ]; hide = [ "/srv/kept/**/.env" ]; };
		checkpoints = { paths = [ "/srv/kept" ]; };'
	as_agent 'cd /srv/kept && echo work | tee src/a other/a && ln -s src .env'
	wait_for as_agent 'test ! -e /srv/kept/src/a'
	warden checkpoint agent
	run -1 as_agent 'cd /srv/kept && rm -rf .env src other'
	[[ $(</srv/kept/src/a) == work && ! -e /srv/kept/other ]]
}

@test "remove keeps the checkpoints, and a new account of that name has none" {
	outside 'echo mine >notes'
	warden add leaver >/dev/null
	warden share leaver "$PROJECT"
	runuser leaver -c "rm $PROJECT/notes"
	run -0 warden remove leaver
	output_has 'checkpoints are kept in /var/lib/warden/leaver/checkpoints'
	warden add leaver >/dev/null
	run -0 warden share leaver "$PROJECT"
	warden undo leaver --to 1 --yes
	[[ $(<"$PROJECT/notes") == mine ]]
	warden remove leaver
	userdel -r leaver
	warden add leaver
	[[ ! -e /var/lib/warden/leaver/checkpoints ]]
	warden remove leaver
}

@test "a share whose top is closed is undone" {
	lend
	before=$(state "$PROJECT")
	in_share 'echo two >file; chmod 0 .'
	warden undo agent --yes
	diff <(echo "$before") <(state "$PROJECT")
}

@test "an undo that a lease keeps from a file fails, until the account is stopped" {
	lend
	in_share 'echo two >file; python3 -c "import fcntl, os, signal, time
signal.signal(signal.SIGIO, signal.SIG_IGN)
while True:
	try: fcntl.fcntl(held := os.open(\"file\", os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK); break
	except OSError: os.close(held)
open(\"leased\", \"w\"); time.sleep(40)" &>/dev/null &'
	wait_for test -e "$PROJECT/leased"
	run -1 warden undo agent --yes
	output_has 'Not restored: file  (unreadable, leased or too deep)'
	warden stop agent
	warden undo agent --yes
	[[ $(<"$PROJECT/file") == one ]]
}

@test "the agent cannot reach the store, and root reads none of its files or the tree's" {
	lend
	run -0 as_agent 'find /var/lib/warden /proc/*/fd -name objects -o -lname "*checkpoints*" 2>&-; echo done'
	output_is 'done'
	[[ -d $STORE/objects ]]
	in_share 'ln -s /root/private link; echo two >file'
	echo root-text >/root/private
	install -m 600 /root/private "$PROJECT/roots"
	run -0 warden checkpoint agent
	output_has "cannot read: $PROJECT/roots"
	run -0 warden diff agent --patch --since 1
	output_has '+/root/private'
	output_lacks root-text
	run -1 grep -r root-text "$STORE"
	grep -rqx two "$STORE"
}
