#!/usr/bin/env bats
# A hard link in a share or a grant must not let the account change a file outside it.
# shellcheck disable=SC2016

load helpers
load share
load links

STORE=/home/plain/store

setup_file() {
	setup_shares
}

setup() {
	reset_shares
	share_in_policy
	rm -rf "$STORE"
	owner 'mkdir ../store && echo stored >../store/package && chmod 640 ../store/package'
}

@test "a link to a file outside becomes a copy before the account starts, and loses nothing" {
	owner 'mkdir lib && ln ../store/package lib/one && ln lib/one two
		truncate -s 1G ../store/sparse && echo end >>../store/sparse && ln ../store/sparse sparse'
	python3 -c "import os; os.setxattr('$STORE/package', 'user.note', b'kept')"
	local before
	before=$(cd "$APP" && stat -c '%a %U %G %y %s' two sparse)
	inside true
	[[ $(cd "$APP" && stat -c '%a %U %G %y %s' two sparse) == "$before" ]]
	python3 -c "import os; assert os.getxattr('$APP/two', 'user.note') == b'kept'"
	[[ $(tail -c 4 "$APP/sparse") == end && $(stat -c %b "$APP/sparse") -lt 1000 ]]

	run -0 inside 'echo more >>two && cat lib/one && chmod 666 two && truncate -s 0 sparse'
	output_is $'stored\nmore'
	[[ $(<"$STORE/package") == stored && $(stat -c %a "$STORE/package") == 640 && -s $STORE/sparse ]]
	[[ -z $(find "$APP" -name '.warden-*') ]]
	wait_for eval "warden log agent | grep copy-links.*$APP"
}

@test "a local clone's origin is safe" {
	owner 'git clone -q . ../origin && git clone -q ../origin lib'
	inside 'find lib/.git/objects .git/objects -type f -exec chmod +w {} + -exec truncate -s 0 {} +'
	owner 'git -C ../origin fsck --no-progress && rm -rf ../origin'
}

@test "links within the share stay links, the owner's and the account's" {
	owner 'ln file twin'
	inside 'echo text >own && ln own other && ln file third && echo more >>other && echo two >>third'
	stop_sandbox
	run -0 inside 'cat own twin'
	output_is $'text\nmore\none\ntwo'
	[[ $(stat -c %h "$APP/file" "$APP/own" | xargs) == '3 2' ]]
}

@test "a link that the owner makes later becomes a copy, and no write gets through meanwhile" {
	inside 'while [ ! -e /tmp/enough ]; do for name in late*; do [ -e "$name" ] && echo changed >>"$name"; done; done </dev/null >/dev/null 2>&1 &'
	owner 'for i in $(seq 20); do ln ../store/package late$i; done'
	inside 'touch /tmp/enough'
	wait_for is_alone "$STORE/package"
	inside 'echo changed >>late20'
	[[ $(<"$STORE/package") == stored ]]
}

@test "a link that cannot be copied can be read, and not written" {
	owner 'mkdir closed && ln ../store/package closed/package && chmod 555 closed'
	run -0 inside 'cat closed/package'
	output_is stored
	run -1 inside 'echo changed >>closed/package'
	output_has 'Operation not permitted'
	run -1 inside 'python3 -c "
import os
handle = os.open(\"closed/package\", os.O_PATH)
os.chmod(\"closed\", 0o755)
os.unlink(\"closed/package\")
open(f\"/proc/self/fd/{handle}\", \"a\")"'
	output_has 'Operation not permitted'
	[[ $(<"$STORE/package") == stored ]]
}

@test "a handle from before the copy cannot write the file outside, even once it is empty" {
	inside true
	owner 'mkdir ../closed && echo new >../store/new && ln ../store/new ../closed/new && chmod 555 ../closed'
	mv /home/plain/closed "$APP"
	run -1 inside 'python3 -c "
import os
path = \"/proc/self/fd/%d\" % os.open(\"closed/new\", os.O_PATH)
os.chmod(\"closed\", 0o755)
os.unlink(\"closed/new\")
os.truncate(path, 0)
open(path).read()
open(path, \"a\")"'
	output_has 'Operation not permitted'
}

@test "links that were all within the share are counted again" {
	inside 'mkdir closed && echo own >closed/first && ln closed/first second && echo more >>second && chmod 555 closed'
	owner 'ln closed/first ../store/later'
	run -1 inside 'rm second && echo changed >>closed/first'
	output_has 'Operation not permitted'
}

@test "a hidden or protected link is left as it is" {
	owner 'ln ../store/package .env && ln ../store/package .envrc'
	is_masked .env
	is_read_only .envrc
	[[ $(stat -c %h "$STORE/package") == 3 ]]
}

@test "a copy does not pass for a new file of the owner's" {
	inside 'echo {} >made && mkdir closed && ln made closed/made && chmod 0 closed'
	local before
	before=$(stat -c %i "$APP/made")
	inside "while [ \$(stat -c %i made) = $before ]; do :; done </dev/null >/dev/null 2>&1 && mv made .mcp.json &"
	owner 'ln ../store/package package'
	wait_for test -e "$APP/.mcp.json.warden-aside"
}

@test "a file that the owner links from outside becomes a copy, whether or not the account has read it" {
	inside 'cat file && echo own >made'
	wait_for has_link_marks "$APP/made" "$APP/file"
	owner 'git clone -q . ../clone && ln made file ../store'
	wait_for is_alone "$STORE/made"
	wait_for is_alone "$STORE/file"
	wait_for eval '[[ -z $(find /home/plain/clone -type f -links +1) ]]'
	inside 'echo changed | tee -a file made && chmod 666 file
		find .git/objects -type f -exec chmod +w {} + -exec truncate -s 0 {} +'
	[[ $(cat "$STORE"/{file,made} | xargs) == 'one own' && $(stat -c %a "$STORE/file") == 600 ]]
	owner 'git -C ../clone fsck --no-progress && rm -rf ../clone'
}

@test "a file that is linked from outside and cannot be copied is refused, though it was read before" {
	owner 'mkdir closed && echo kept >closed/kept && chmod 555 closed && touch -d yesterday closed/kept'
	inside 'cat closed/kept && echo more >>closed/kept && cat closed/kept'
	wait_for has_link_marks "$APP/closed/kept"
	owner 'ln closed/kept file ../store'
	wait_for is_alone "$STORE/file"
	wait_for eval '! inside ": >>closed/kept"'
	run -1 inside 'echo changed >>closed/kept'
	output_has 'Operation not permitted'
}

@test "links in a tree that policy grants become copies too, at the start and later" {
	local tree=/srv/granted
	install -d -o agent "$tree" /srv/origin
	echo first | tee /srv/origin/{early,late} >/dev/null
	chown agent /srv/origin/*
	ln /srv/origin/early "$tree"
	policy "filesystem = { write = [ \"$tree\" ]; };"
	as_agent "echo own >$tree/one && ln $tree/one $tree/two"
	wait_for is_alone /srv/origin/early
	ln /srv/origin/late "$tree"
	wait_for is_alone /srv/origin/late
	as_agent "cd $tree && echo changed | tee -a early late one"
	[[ $(cat /srv/origin/* "$tree/two" | xargs) == 'first first own changed' ]]
}

@test "a hidden link that the owner renames is not copied, so it stays hidden" {
	owner 'echo secret >../store/early && echo secret >../store/late && ln ../store/early .env'
	inside true
	owner 'ln ../store/late .env.local'
	wait_for is_masked .env.local
	owner 'mv .env early && mv .env.local late && ln ../store/package zzz'
	wait_for is_alone "$STORE/package"
	is_masked early
	is_masked late
}

@test "a link that is open for writing is copied once it is closed, and gets no default ACL" {
	local log
	inside true
	owner 'mkdir lib && echo log >../store/log'
	python3 -c "import os, struct
entries = (1, 7, 0), (2, 6, 65534), (4, 5, 0), (16, 7, 0), (32, 0, 0)
os.setxattr('$APP/lib', 'system.posix_acl_default', b'\2\0\0\0' + b''.join(struct.pack('<HHI', *e) for e in entries))"
	exec {log}>>"$STORE/log"
	for name in first second; do
		owner "ln -f ../store/log lib && ln ../store/package lib/$name"
		wait_for is_alone "$STORE/package"
	done
	[[ $(stat -c %h "$STORE/log") == 2 && $(ls -l "$APP/lib/first") == '-rw-r----- '* ]]
	exec {log}>&-
	wait_for is_alone "$STORE/log"
}
