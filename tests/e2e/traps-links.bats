#!/usr/bin/env bats
# Hard links that the host makes while `warden exec` runs.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell

load helpers
load guard
load traps
load links

STORE=/home/plain/store

setup_file() {
	setup_host
}

fill_store() {
	rm -rf "$STORE"
	outside "mkdir $STORE && echo stored >$STORE/package"
}

@test "a link into the project becomes a copy, and is reported" {
	fill_store
	start_inside 'await test -e go; echo changed >>lib/package'
	# The first may be found by the search that follows every start.
	for name in first second package; do
		outside "mkdir -p lib && ln $STORE/package lib/$name"
		wait_for is_alone "$STORE/package"
	done
	finish_inside
	[[ $(<"$STORE/package") == stored && $(xargs <lib/package) == 'stored changed' ]]
	grep -q 'to files outside it are now copies' "$LOG"
	nothing_set_aside
}

@test "a file that is linked from outside becomes a copy, and links within the project stay" {
	fill_store
	outside 'echo old >old'
	start_inside 'echo own >own; echo own >one; ln one two; await test -e go; echo changed | tee -a old own one'
	wait_for test -e two
	wait_for has_link_marks old own
	for name in two old own; do
		outside "ln $name $STORE"
		wait_for is_alone "$STORE/$name"
	done
	finish_inside
	[[ $(cat "$STORE"/{old,own,two} two | xargs) == 'old own own own changed' ]]
}

@test "a copy of the sandbox's own settings does not pass for the host's" {
	start_inside 'git init -q sub; mkdir closed; was=$(stat -c %i sub/.git/config)
		ln sub/.git/config closed; chmod 0 closed
		is_copy() { [[ $(stat -c %i sub/.git/config) != "$was" ]]; }
		await is_copy; await test -e go; chmod 700 closed; echo "[core] pager = x" >>sub/.git/config'
	wait_for eval '[[ -e closed/config ]] && is_alone closed/config'
	finish_inside
	run -1 outside 'git -C sub config core.pager'
	grep -q pager "sub/.git/config$ASIDE"*
}

@test "the host's settings stay in place though they are linked outside, at the start or later" {
	fill_store
	outside "mkdir .claude && echo '{\"hooks\":{}}' >.claude/settings.local.json && ln .claude/* $STORE"
	start_inside 'touch begun; await test -e sub/.git/config; await test ! -w sub/.git/config; touch seen
		await test -e go; test ! -w .mcp.json'
	wait_for test -e begun
	outside 'echo {} >.mcp.json && git init -q new && git -C new config core.pager mine && mv new sub'
	wait_for test -e seen
	outside "cp -al . $STORE/backup"
	wait_for is_alone file
	wait_for is_alone sub/.git/HEAD
	finish_inside
	nothing_set_aside
}

@test "a tree that is mounted by a symlink is searched, and one in the project is a part of that" {
	fill_store
	outside "mkdir inner $STORE/real && ln file inner/twin && ln $STORE/package $STORE/real && ln -s real $STORE/way"
	policy "filesystem = { mounts = ( { host = \"$STORE/way\"; sandbox = \"/data\"; readonly = false; } ); };"
	run -0 inside --write inner 'echo changed | tee -a /data/package file'
	[[ $(<"$STORE/package") == stored && $(tail -n 1 inner/twin) == changed ]]
}
