#!/usr/bin/env bats
# warden share and warden unshare.
# shellcheck disable=SC2016

load helpers
load share

FILE=/etc/warden.d/warden-agent.conf

setup_file() {
	setup_shares
}

setup() {
	reset_shares
}

@test "share reaches a running sandbox, says what it protects, and unshare takes it away" {
	owner 'echo secret >.env && mkdir .vscode && echo {} >.vscode/tasks.json && cp /bin/true set && chmod u+s set'
	install -d "$APP/built"
	install -m 644 /dev/null "$APP/built/object"
	as_agent 'touch /tmp/mark'
	cd /home/plain
	run -0 warden share agent ./app/
	output_has "Shared $APP with agent.
Hidden:
  .env
Read-only, because programs outside obey them:
  .git/config
  .git/hooks
  .vscode/tasks.json
Someone else's, which the account cannot change until you chown them:
  built
Read-only, because they are set-ID programs:
  set"
	inside 'test -e /tmp/mark && echo two >file && git commit -qam second'
	warden check

	inside 'sleep 1000 </dev/null >/dev/null 2>&1 &'
	run -0 warden unshare agent app
	output_has "$APP is no longer shared with agent."
	output_has 'ended 1 process that stood in a changed path'
	run -0 as_agent 'ls /tmp/mark; ls -A /home/plain'
	output_is /tmp/mark
	[[ ! -e $FILE ]]
	run -1 warden unshare agent app
	output_has 'is not one of the shares of agent'
}

@test "share names a hard link to a file outside, and not one within" {
	owner 'echo text >../stored && ln ../stored package && ln file twin'
	run -0 warden share agent "$APP"
	output_has $'which become copies before the account gets them:\n  package'
	[[ $output != *twin* && $output != *'  file'* ]]
}

@test "a share is read-only on request, whatever its name, and writable when shared again" {
	local dir='/home/plain/a "b" \n [x]*?; é #'
	install -d -o plain -g plain "$dir" '/home/plain/a "b" n x-; é #'
	for dir in "$APP" "$dir"; do
		echo secret >"$dir/.env"
		warden share agent "$dir" --read-only
		run -1 as_agent "cd ${dir@Q} && cat .env && touch new"
		output_is "touch: cannot touch 'new': Read-only file system"
		warden share agent "$dir"
		as_agent "cd ${dir@Q} && touch new"
		warden share --read-only agent "$dir"
		run -1 as_agent "cd ${dir@Q} && touch new"
		output_has 'Read-only file system'
	done
	run -0 as_agent 'ls /home/plain'
	((${#lines[@]} == 2))
	warden unshare agent "$dir"
	inside 'cat file'
	warden unshare agent "$APP"
	[[ ! -e $FILE ]]
}

@test "one project of a read-only share can be shared writable" {
	as_plain 'mkdir -p src/one src/two'
	warden share agent /home/plain/src/one
	warden share agent /home/plain/src --read-only
	run -1 as_agent 'cd /home/plain/src && touch one/file && touch two/file'
	output_is "touch: cannot touch 'two/file': Read-only file system"
	run -0 warden unshare agent /home/plain/src/one
	output_has 'The account is still granted it by read "/home/plain/src"'
	run -1 as_agent 'touch /home/plain/src/one/file'
	output_has 'Read-only file system'
}

# unchanged TEXT COMMAND...
unchanged() {
	local before
	before=$(tail /etc/warden.d/*)
	run -1 "${@:2}"
	output_has "$1"
	[[ $(tail /etc/warden.d/*) == "$before" ]]
}

@test "what cannot be shared is refused, and nothing changes" {
	warden share agent "$APP"
	mkdir -p /srv/roots
	as_plain 'mkdir -p .config .local/bin other "two
lines" && ln -sfn other link'
	unchanged 'it belongs to root' warden share agent /srv/roots
	unchanged 'is a system directory' warden share agent /etc
	unchanged 'commands of plain' warden share agent /home/plain/.local/bin
	unchanged 'the whole home of plain' warden share agent /home/plain
	unchanged 'is for the keys, settings or commands of plain' warden share agent /home/plain/.ssh
	as_plain 'mkdir -p .config/warden'
	unchanged 'is for the keys, settings or commands of plain' warden share agent /home/plain/.config/warden
	unchanged 'is for the keys, settings or commands of plain' warden share agent /home/plain/.config
	unchanged 'has a symlink; if you mean /home/plain/other, name that' warden share agent /home/plain/link
	unchanged 'No such file or directory' warden share agent /home/plain/none
	unchanged 'has a control character' warden share agent /home/plain/two*
	unchanged 'plain is not a confined account' warden share plain "$APP"
	policy 'filesystem = { hide = [ "/home/plain/other" ]; };'
	unchanged 'decided by hide "/home/plain/other" (/etc/warden.conf:1)' warden share agent /home/plain/other
	policy 'nonsense = 1;'
	unchanged /etc/warden.conf:1 warden share agent /home/plain/other
	share_in_policy
	unchanged "/etc/warden.conf:1 shares $APP; remove it there" warden unshare agent "$APP"
	policy ''
	warden share agent /home/plain/other
	sed -i 1d "$FILE"
	unchanged 'is not as Warden writes it' warden unshare agent "$APP"
}

@test "a reload that fails puts the policy back" {
	as_plain 'mkdir -p other'
	warden share agent "$APP"
	inside true
	policy 'network = { mode = "host"; };'
	unchanged 'only at a restart' warden share agent /home/plain/other
	unchanged 'only at a restart' warden unshare agent "$APP"
	stop_sandbox
	warden share agent /home/plain/other
	as_agent 'touch /home/plain/other/file'
}

@test "a share that has gone or become a symlink keeps nobody out for good" {
	warden share agent "$APP"
	inside true
	owner 'cd && rm -rf app && git init -q app && echo anew >app/file'
	wait_for inside 'grep anew file'
	stop_sandbox
	rm -r "$APP"
	as_agent true
	ln -s /etc "$APP"
	warden unshare agent "$APP"
	stop_sandbox
	as_agent true
}

@test "names that the account chose stay text, and a worktree's repository is named" {
	owner 'git worktree add -q ../tree && touch "../tree/$(printf "a\033[2J\nb.key")"'
	run -0 warden share agent /home/plain/tree
	output_has $'Hidden:\n  a?[2J?b.key\n'
	output_has "also share its repository, which holds $APP/.git/worktrees/tree"
	warden share agent "$APP"
	as_agent 'cd /home/plain/tree && echo two >file && git commit -qm second file'
}

@test "shares that are made at once are all kept, and go with their account" {
	make_account second /usr/bin/wsh
	local jobs=()
	for name in 1 2 3 4; do
		as_plain "mkdir -p many/$name"
		warden share second "/home/plain/many/$name" &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	run -0 as_user second 'ls /home/plain/many | xargs'
	output_is '1 2 3 4'
	warden remove second
	[[ -z $(ls /etc/warden.d) ]]
}

@test "diff by a time covers a share that began as one of its subdirectories" {
	owner 'mkdir src && touch src/{early,late}'
	rm -rf /var/lib/warden/agent/checkpoints
	warden share agent "$APP/src"
	inside 'echo one >src/early'
	warden share agent "$APP"
	inside 'echo two >src/late && rm file'
	run -0 warden diff agent --since 2h
	output_has "changed  $APP/src/early"
	output_has "deleted  $APP/file"
	output_has '2 changed, 1 deleted.'
	run -0 warden report agent
	output_has '0 added, 2 changed, 1 deleted'
}

@test "the way back from an undo of a path names the file that stood in its way" {
	owner 'mkdir docs && touch docs/page'
	warden share agent "$APP"
	inside 'rm -r docs && echo precious >docs'
	run -0 warden undo agent --yes -- docs/page
	eval "echo y | ${lines[-1]##*sudo }"
	[[ $(<"$APP/docs") == precious ]]
}

@test "the checkpoint of an undo of some paths covers those and no others" {
	local odd=$'caf\xe9'
	owner "mkdir src && touch src/{a,b} $odd"
	warden share agent "$APP"
	inside "echo bad | tee src/{a,b} $odd"
	warden undo agent --yes -- src src "$odd"
	local id
	id=$(warden checkpoint agent --list | awk '/of its paths only/ { id = $1 } END { print id }')
	owner 'echo mine >todo'
	run -0 warden diff agent --since "$id"
	output_has 'of its paths only'
	output_has '3 changed.'
	output_lacks todo
	run -1 warden undo agent --yes --to "$id" -- src todo
	output_has "holds only the paths of its undo, and not $APP/todo"
	run -0 warden undo agent --yes --to "$id" -- src/a
	[[ $(cat "$APP"/src/*) == bad ]]
	run -0 warden diff agent --since "$id" -- "$APP"
	output_has '2 changed.'
	run -0 warden undo agent --yes --to "$id"
	[[ $(cat "$APP"/{todo,src/b,"$odd"} | xargs) == 'mine bad bad' ]]
}

@test "with two shares it refuses a path that it lacks, and a share that has gone" {
	as_plain 'mkdir -p second'
	warden share agent "$APP"
	warden share agent /home/plain/second
	inside 'echo two | tee file new'
	run -1 warden undo agent --yes -- file "$(seq -s ' ' 2000)"
	output_has 'a path is longer than the system allows: 1 2 3'
	run -0 warden undo agent --yes -- "$APP/file"
	local id=${lines[-1]##* }
	run -1 warden diff agent --since "$id" -- file "$APP/new"
	output_has "and not $APP/new"
	run -0 warden diff agent --since "$id" -- file
	output_has '1 changed.'
	warden unshare agent "$APP"
	run -1 warden undo agent --yes --to "$id"
	output_has 'which the sandbox can no longer write'
}

@test "the way back from an undo of a path works when another of its paths has gone again" {
	owner 'touch other'
	warden share agent "$APP"
	inside 'rm other && echo two >file'
	run -0 warden undo agent --yes -- other file
	owner 'rm other'
	eval "echo y | ${lines[-1]##*sudo }"
	[[ $(<"$APP/file") == two ]]
}

@test "a branch or a tag with a secret's name is git's, and a key beside them is hidden" {
	owner 'git branch load.env && git tag v1.key && echo token >.git/deploy.key'
	run -0 warden share agent "$APP"
	output_has $'Hidden:\n  .git/deploy.key\nRead-only'
	inside 'git gc -q && git switch -qc chore/ignore-.env && git commit -q --allow-empty -m other'
	stop_sandbox
	inside 'git log --all && test ! -s .git/deploy.key'
	warden undo agent --yes
	owner 'git fsck'
	run -0 owner 'git for-each-ref --format="%(refname:short)" | xargs'
	output_is 'load.env master v1.key'
}

@test "a directory that is only named like a repository keeps its secrets" {
	local secrets='site.git/logs/a.key {site,}.git/worktrees/fix/.env {docs/,logs/,}refs/tags/.env'
	local refs='{site.git,.bare,.git/{,worktrees/a/}modules/a/b}/{logs/,}refs/heads/load.env'
	owner "dirname $secrets $refs | xargs mkdir -p && echo token | tee $secrets && echo ref | tee $refs"
	share_in_policy
	run -0 inside "cat $secrets $refs | xargs"
	output_is 'ref ref ref ref ref ref ref ref'
}

@test "a bare repository that is shared itself shows such a branch, and hides a key" {
	for dir in /home/plain/{lent.git,.bare}; do
		owner "git init -q --bare $dir && git push -q $dir master:load.env && echo token >$dir/deploy.key"
		policy "filesystem = { share = [ \"$dir\" ]; };"
		run -0 as_agent "cd $dir && cat deploy.key && git log --format=%s load.env"
		output_is first
	done
}

@test "a change deep in the account's directory with a hidden name is named too" {
	warden share agent "$APP"
	inside 'mkdir -p .env/bin && echo one >.env/bin/activate'
	warden checkpoint agent
	run -0 warden diff agent
	output_has 'No changes.'
	inside 'echo two >.env/bin/activate'
	run -0 warden diff agent
	output_has '.env  (hidden or unreadable at the checkpoint)'
}

@test "so is one past the longest path, and none that a symlink in it leads to" {
	local descend='cd .env && for _ in {1..20}; do mkdir -p $(printf %0250d 0) && cd 0*; done'
	warden share agent "$APP"
	inside 'mkdir .env && ln -s ../file .env/link'
	owner "$descend && echo one >file"
	warden checkpoint agent
	owner 'touch file'
	run -0 warden diff agent
	output_has 'No changes.'
	owner "$descend && echo two >file"
	run -0 warden diff agent
	output_has '.env  (hidden or unreadable at the checkpoint)'
}

@test "a hidden file that has changed or gone is named, and one that has not is no change" {
	owner 'echo token | tee .env old.key same.key'
	warden share agent "$APP"
	inside 'echo a=1 >.npmrc'
	warden checkpoint agent
	run -0 warden diff agent
	output_has 'No changes.'
	inside 'touch -r .npmrc /tmp/then && echo a=2 >.npmrc && touch -r /tmp/then .npmrc'
	owner 'echo other >.env && rm old.key'
	run -0 warden diff agent --json
	[[ $(jq -r '.not_compared[].path' <<<"$output" | xargs) == "$APP/.env $APP/.npmrc $APP/old.key" ]]
	run -0 warden undo agent --yes -- old.key
	output_has 'old.key  (hidden or unreadable at the checkpoint)'
	run -0 warden report agent
	output_has 'not compared'
}

@test "an undo brings back no lock of git's, but a project's lock files" {
	owner 'touch Cargo.lock .git/{index,refs/heads/master}.lock'
	warden share agent "$APP"
	owner 'find . -name "*.lock" -delete'
	warden undo agent --yes
	owner 'git add Cargo.lock && git commit -qm second'
}

@test "a refusal points at no line of a file that was never written" {
	run -1 warden share agent /home/plain
	output_matches '^warden: cannot share /home/plain: it holds the whole home'
}
