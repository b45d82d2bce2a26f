#!/usr/bin/env bats
# Checkpoints, diff and undo under `warden exec`: docs/reference.md.
# shellcheck disable=SC2016 # the scripts are for another shell

load helpers
load guard
load traps
load checkpoints
load ../host/engines

STORES=/home/plain/.local/state/warden/checkpoints

setup_file() {
	setup_host
}

@test "after find -delete, undo brings back every kind of file, and can itself be undone" {
	outside "$ODD_FILES"
	before=$(state .)
	run -0 inside --checkpoint 'find . -delete 2>/dev/null || true; echo left >new'
	after=$(state .)
	[[ ! -e notes.txt && ! -e .git/objects ]]
	run -0 outside 'warden undo --yes'
	output_has 'To get them back: warden undo --to 2'
	diff <(echo "$before") <(state .)
	outside 'git fsck --strict; test twin -ef src/deep/a.c'
	[[ $(stat -c %b sparse) -lt 100 && $(dd if=sparse skip=1000000 bs=4096 count=1 | head -n 1) == middle ]]
	run -0 outside 'warden diff'
	output_has 'No changes.'
	outside 'warden undo --to 2 --yes'
	diff <(echo "$after") <(state .)
	run -0 outside 'warden log'
	output_matches 'checkpoint.*action=take id=1.*checkpoint.*action=undo id=1'
}

@test "each backend takes one, and a hidden file is not in it" {
	prepare_podman
	outside 'echo private-text >.env'
	for BACKEND in bubblewrap podman gvisor srt; do
		run inside true
		((status == 0)) || continue
		run -0 inside --checkpoint --hide .env 'rm file'
		outside 'warden undo --yes'
		[[ $(<file) == one ]]
		tried+=" $BACKEND"
	done
	run -1 grep -r private-text "$STORES"
	grep -rqx one "$STORES"
	[[ $tried == *gvisor* ]] || skip "only these backends run here:$tried"
}

@test "diff puts first what tools will run, and folds noise" {
	outside 'echo old >gone'
	run -0 inside --checkpoint 'echo two >>file; rm gone; echo all: >Makefile
		mkdir -p .github/workflows node_modules/x; touch .github/workflows/ci.yml node_modules/x/{{1..30},package.json}
		git init -q nested; touch tool; chmod +x tool; git add file; git commit -qm two'
	run -0 outside 'warden diff'
	output_matches 'read them first.*ci.yml  \(CI file\).*Makefile  \(build script\).*nested/.git/  \(new repository\).*tool  \(executable\).*Other changes'
	output_matches 'Other changes.*changed  \.git/objects/  \(in it.*changed  file.*deleted  gone.*added    node_modules/  \(in it: 32 added\)'
	output_lacks package.json
	run -0 outside 'cd node_modules; warden diff -- x'
	output_has 'node_modules/x/package.json'
	output_lacks Makefile
	run -0 outside "warden diff --json | jq -r '.changes[] | select(.runs or .change == \"deleted\") | .path'"
	output_has "$PROJECT/Makefile"$'\n'"$PROJECT/gone"
}

@test "a patch applies, and what the agent wrote stays text" {
	outside 'echo old >gone; printf "dos\r\n" >dos; cp -a . ../project-copy'
	run -0 inside --checkpoint 'echo two >>file; rm gone; echo new >"a name"; chmod +x .gitignore
		printf "more\r\n" >>dos; ln -s file link; touch void; git add -A; git commit -qm two'
	outside 'warden diff --patch | git -C ../project-copy apply'
	diff -r --no-dereference -x .git . ../project-copy
	[[ -x ../project-copy/.gitignore ]]
	run -0 inside 'printf "\033]0;title\a\302\233\n" >"$(printf "a\033[2J\nb")"; printf "\0" >binary'
	for option in '' --patch --json; do
		run -0 outside "warden diff $option"
		output_lacks $'\033'
		output_lacks $'\302\233'
		output_matches 'a\\(033|u001B)\[2J'
	done
	run -0 outside "TERM=xterm PAGER='sed s/^/paged:/' script -qec 'warden diff --patch' /dev/null" </dev/null
	output_has $'paged:\033[32m+two'
	output_has '# Binary file differs: binary'
}

@test "undo asks first, and takes only the named paths" {
	outside 'mkdir -p src/deep; echo a >src/deep/a; echo b >src/b'
	run -0 inside --checkpoint 'rm -r src; echo two >file; touch new'
	run -1 outside 'warden undo' <<<n
	output_matches 'deleted  src/b.*Undo 6 changes\? .*nothing was undone'
	run -1 outside 'warden undo' </dev/null
	run -2 outside 'warden undo --yes --'
	run -1 outside 'warden undo --yes -- /etc'
	output_has '"/etc" is not in'
	run -1 outside 'warden undo --yes -- new scr'
	output_has "$PROJECT/scr does not exist"
	[[ ! -e src && -e new ]]
	outside 'warden undo -- src/deep/a ./new' <<<$'Y\r'
	[[ $(<src/deep/a) == a && ! -e src/b && ! -e new && $(<file) == two ]]
}

@test "undo keeps what is read-only inside, and never touches what was or is hidden" {
	outside 'echo then >was-hidden; echo then >is-hidden; echo then >.envrc'
	run -0 inside --checkpoint --hide was-hidden 'echo agent >file; git init -q nested'
	outside 'for name in was-hidden is-hidden .envrc new-hidden; do echo now >$name; done; git config a.b c'
	outside 'rm .git/hooks/pre-push.sample'
	own_policy "filesystem = { hide = [ \"$PROJECT/is-hidden\", \"$PROJECT/new-*\" ]; };"
	run -0 outside 'warden undo --yes'
	output_has 'Kept: .envrc  (read-only in the sandbox)'
	output_has 'Kept: .git/config  (read-only in the sandbox)'
	output_has 'Left deleted: .git/hooks/pre-push.sample  (read-only in the sandbox)'
	output_has 'Kept: is-hidden  (hidden from the sandbox)'
	[[ $(cat was-hidden is-hidden new-hidden .envrc file | xargs) == 'now now now now one' && ! -e nested ]]
	rm /home/plain/.config/warden/warden.conf
	outside 'warden undo --yes'
	[[ $(cat was-hidden is-hidden | xargs) == 'now then' && ! -e new-hidden ]]
}

@test "a hidden file that its owner has renamed is neither copied nor deleted" {
	outside 'echo private-text >.env'
	run -0 inside --checkpoint --hide .env 'touch new'
	outside 'mv .env env.off'
	run -0 outside 'warden undo --yes'
	output_has 'Kept: env.off  (hidden from the sandbox)'
	[[ $(<env.off) == private-text && ! -e new ]]
	run -1 grep -r private-text "$STORES"
}

@test "a new worktree, clone or submodule goes whole, and comes back whole" {
	before=$(state .)
	run -0 inside --checkpoint 'git worktree add -q linked'
	outside 'git clone -q --no-hardlinks . lib; echo mine >lib/.git/hooks/pre-push
		mkdir .git/modules; git clone -q --no-hardlinks --separate-git-dir .git/modules/sub . sub'
	after=$(state .)
	outside 'warden undo --yes; git fsck --strict'
	diff <(echo "$before") <(state .)
	outside 'warden undo --yes --to 2'
	diff <(echo "$after") <(state .)
	outside 'git -C linked status; git -C sub status'
}

@test "closed directories and files hide no change, and stop no undo" {
	outside 'mkdir -p a/b; echo mine >a/b/c'
	before=$(state .)
	run -0 inside --checkpoint 'echo agent >a/b/c; mkdir -p d/f/g/h; touch d/e; chmod 0 a/b/c a/b d/e d/f/g d/f; chmod 500 a d
		python3 -c "import socket, os; os.remove(\"file\"); socket.socket(socket.AF_UNIX).bind(\"file\")"'
	closed=$(state .)
	run -0 outside 'warden diff --patch'
	output_has '+agent'
	diff <(echo "$closed") <(state .)
	outside 'warden undo --yes'
	diff <(echo "$before") <(state .)
}

@test "a whiteout in the place of a file hides no change" {
	run -0 inside --checkpoint 'rm file; mknod file c 0 0; mknod new c 0 0'
	run -0 outside 'warden diff'
	output_has 'changed  file  (was a file)'
	outside 'warden undo --yes'
	[[ $(<file) == one && ! -e new ]]
}

@test "an undo that cannot put a file back fails" {
	own_policy "filesystem = { hide = [ \"$PROJECT/**/secret\" ]; };"
	run -0 inside --checkpoint 'rm file; mkdir file; touch file/secret'
	run -1 outside 'warden undo --yes'
	output_has 'Not restored: file  (it holds something that is kept)'
	outside 'mv file ../in-the-way; warden undo --yes; rm -r ../in-the-way; grep -x one file'
}

@test "undo links no file to one that is hidden now" {
	outside 'echo same >a; ln a b'
	run -0 inside --checkpoint 'rm b'
	own_policy "filesystem = { hide = [ \"$PROJECT/a\" ]; };"
	outside 'warden undo --yes'
	[[ $(<b) == same && ! a -ef b ]]
}

@test "a control of one byte is escaped, and UTF-8 is not" {
	run -0 inside --checkpoint 'printf "a\233b \342\233 \342\233\204\n" >"$(printf "c\233d")"'
	run -0 outside 'warden diff --patch | cat -v'
	output_has '"b/c\233d"'
	output_has '+a\233b M-b\233 M-bM-^[M-^D'
}

@test "the sandbox can neither read nor change the store" {
	outside 'warden checkpoint'
	run -0 inside --write '~' "find $STORES -type f 2>&1 || true; rm -rf $STORES || true; touch ~/granted"
	output_lacks objects
	[[ -e /home/plain/granted ]]
	run -0 outside 'warden checkpoint --list --json | jq -r ".[] | [.id, .label] | @tsv"'
	output_is $'1\t'
}

@test "a tree past max_mb is refused before the command, but can be undone" {
	own_policy 'checkpoints = { max_mb = 2; };'
	run -0 inside --checkpoint 'head -c 3M /dev/urandom >big'
	run -125 inside --checkpoint 'touch ran'
	output_has 'past checkpoints.max_mb, which is 2'
	[[ ! -e ran && $(du -sm "$STORES" | cut -f1) == 1 ]]
	own_policy 'checkpoints = { max_mb = 2; skip = [ "**/bi?" ]; };'
	run -0 inside --checkpoint 'touch ran'
	outside 'warden undo --yes; test -e big; test ! -e ran'
	own_policy 'checkpoints = { max_mb = 2; };'
	outside 'warden undo --to 1 --yes; test ! -e big; warden checkpoint --remove 4'
	[[ $(du -sm "$STORES" | cut -f1) == 1 ]]
}

@test "a full disk leaves the earlier checkpoint whole, and an undo then changes nothing" {
	outside "mkdir -p $STORES"
	mount -t tmpfs -o size=1M,uid=plain tmpfs "$STORES"
	run inside --checkpoint 'head -c 2M /dev/urandom >big; rm file'
	run outside 'warden checkpoint || warden undo --yes || { ls; rm big; warden undo --yes; }'
	umount "$STORES"
	output_matches 'No space left on device; make room.*No space left on device; make room.*big.*Undid'
	[[ $(<file) == one ]]
}

@test "damage is reported and not restored, and a later format is refused" {
	run -0 inside --checkpoint 'echo agent >file'
	echo bad >"$(grep -rlx one "$STORES")"
	run -1 outside 'warden undo --yes'
	output_has 'Not restored: file  (a copy of it in the store is damaged)'
	[[ $(<file) == agent ]]
	echo '{' >"$STORES$PROJECT/_/1.json"
	run -1 outside 'warden diff'
	output_has 'checkpoint 1 is damaged'
	echo 2 >"$STORES$PROJECT/_/version"
	run -1 outside 'warden checkpoint'
	output_has 'later format'
}

@test "a run takes timed ones, which undo passes over, and undo waits for its end" {
	own_policy 'checkpoints = { every = "1s"; };'
	start_inside --checkpoint 'echo two >file; await test -e go'
	wait_for outside 'warden checkpoint --list | grep -q timed'
	run -1 outside 'warden undo --yes'
	output_has 'is running in'
	finish_inside
	outside 'warden undo --yes; grep -x one file; warden undo --to 2 --yes; grep -x two file'
}

@test "mistakes are named" {
	run -1 outside 'warden diff'
	output_has "$PROJECT has no checkpoint; take one with"
	outside 'warden checkpoint --label "first $(printf "\033")"'
	run -0 outside 'warden checkpoint --list'
	output_matches '1  20.*manual   "first \\033"'
	run -1 outside 'warden diff --since yesterday'
	output_has 'is no id or time'
	run -1 outside 'warden undo --to 1h'
	output_has 'no checkpoint from that time'
	run -0 outside 'warden diff --since 1h'
	run -1 outside 'warden diff file'
	output_has 'put "--" before a path'
	run -1 outside 'warden diff agent'
	output_has sudo
	run -125 as_plain 'warden exec --checkpoint -- true'
	output_has 'cannot have checkpoints'
	for value in 'every = "10"' 'keep = "0d"' 'max_mb = 0' 'skip = [ "**" ]' 'skip = [ "../x" ]'; do
		own_policy "checkpoints = { $value; };"
		run -125 inside true
		output_has 'warden.conf:1'
	done
}

@test "a socket is no change, unless it is in the way of a file" {
	local bind='python3 -c "import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])"'
	outside "$bind old; echo mine >second"
	run -0 inside --checkpoint "rm old; $bind live"
	run -0 outside 'warden diff'
	output_has 'No changes.'
	run -0 inside --checkpoint "rm file second; $bind file; mkdir second; $bind second/inner; $bind later"
	outside 'warden undo --yes'
	[[ -f file && $(<second) == mine && -S live && -S later ]]
}

@test "in a linked worktree, diff says that the repository is not in the checkpoint" {
	outside 'git worktree add -q ~/side'
	outside 'cd ~/side; warden exec --checkpoint -- git commit -q --allow-empty -m agent'
	run -0 outside 'cd ~/side; warden diff'
	output_has "The repository $PROJECT/.git is not in the checkpoint, so its commits stay."
	rm -rf /home/plain/side
	inside --checkpoint true
	run -0 outside 'warden diff'
	[[ $output != *'is not in the checkpoint'* ]]
}
