#!/usr/bin/env bats
# The symlinks and paths that the account leaves among git's own files in a share.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	as_plain 'rm -rf hooks; echo private >diary'
	reset_shares
}

links() {
	(cd "$APP" && find . -type l | sed 's/^..//' | sort | xargs)
}

# Prints a script that adds PATH to the index, though git itself would refuse it.
forge() {
	local allowed=${1//./-}
	echo "git update-index --add --cacheinfo 100755,\$(echo planted | git hash-object -w --stdin),$allowed
		python3 -c 'import sys; index = open(sys.argv[1], \"r+b\"); text = index.read(); index.seek(0)
index.write(text.replace(b\"$allowed\", b\"$1\"))' \$(git rev-parse --git-path index)"
}

@test "the owner's git writes and deletes nothing through a symlink of the account's" {
	owner 'mkdir ~/hooks && echo mine >~/hooks/file && git config gc.worktreePruneExpire now'
	share_in_policy
	inside 'cd .git && mkdir worktrees && ln -s /home/plain/hooks worktrees/x
		for name in COMMIT_EDITMSG FETCH_HEAD logs/HEAD; do rm -f $name && ln -s /home/plain/hooks/file $name; done'
	stop_sandbox
	owner 'git commit -q --allow-empty -m other && git fetch -q . && git gc -q'
	[[ $(</home/plain/hooks/file) == mine && $(set_aside) == '.git/COMMIT_EDITMSG .git/FETCH_HEAD .git/logs/.HEAD' ]]
	run -0 warden log agent
	output_has "action=remove-link path=$APP/.git/worktrees/x kept=/home/plain/hooks"
}

@test "nor through one that it has made before the directory became git's" {
	share_in_policy
	inside 'mkdir -p ready {top,deep,fine}/{objects,logs/deep,tree} && for name in ready/HEAD top/index deep/logs/deep/x fine/tree/x; do
			ln -s /home/plain/diary $name
		done; tee {top,deep,fine}/HEAD <.git/HEAD'
	stop_sandbox
	settle
	inside 'rm -r .git/logs && mv ready .git/logs && mkdir {top,deep,fine}/refs'
	settle
	[[ $(set_aside) == '.git/logs/.HEAD deep/refs top/refs' && ! -L $APP/.git/logs/HEAD ]]
}

@test "the owner's symlinks among git's files stay, and so do those of a work tree in a git directory" {
	owner 'ln -sf ../../file .git/info/exclude && ln -s file link && git add link && git commit -qm link'
	share_in_policy
	settle
	owner 'ln -s ../../file .git/info/attributes && ln -s HEAD .git/logs/mine'
	inside 'git clone -q --bare . own.git && git -C own.git worktree add -qd tree && git worktree add -qd .git/trees/x'
	settle
	stop_sandbox
	settle
	[[ -z $(set_aside) && -L $APP/.git/logs/mine && -L $APP/own.git/tree/link && -L $APP/.git/trees/x/link ]]
}

@test "the owner's commit message does not reach the account's settings by a hard link" {
	share_in_policy
	inside 'git init -q sub && ln -f sub/.git/config .git/COMMIT_EDITMSG'
	stop_sandbox
	owner 'git commit -q --allow-empty -m planted'
	run -1 grep planted "$APP/sub/.git/config"
	run -0 warden log agent
	output_has "action=copy-links path=$APP/sub/.git/config"
}

@test "no symlink of the account's stays where a submodule's name could lead" {
	share_in_policy
	inside 'mkdir -p .git/modules/{objects,refs,worktrees,hooks,libs,rebase-merge}'
	settle
	inside 'for name in x libs/x hooks/x config rebase-merge/strategy; do ln -s ~ .git/modules/$name; done'
	settle
	settle
	[[ -z $(links) && $(<"$APP/.git/modules/libs/.x.warden-aside") == /home/agent ]]
}

@test "the owner's symlinks among git's files last through a copy and an undo" {
	owner 'mkdir .git/lfs && ln -s /srv .git/lfs/objects && ln -s HEAD .git/logs/mine && cp -a . ~/hooks'
	warden share agent "$APP"
	settle
	inside 'rm -r .git/{lfs,logs}'
	warden undo agent --yes
	owner 'cp -a ~/hooks copy && cp -a ~/hooks/.git bare'
	settle
	[[ $(links) == "$(echo {.git,bare,copy/.git}/{lfs/objects,logs/mine})" ]]
}

@test "and when the owner runs git before the first scan, or makes a directory look like git's" {
	owner 'ln -sf ../../file .git/info/exclude && git clone -q --bare . ~/hooks
		mkdir -p tree/.git data/{objects,refs} && cp .git/HEAD tree/.git && ln -s ../../file data/refs/genome
		for name in config refs objects; do ln -s ~/hooks/$name tree/.git; done'
	local before
	before=$(links)
	rm -rf /var/lib/warden/agent/journals
	share_in_policy
	before_first_scan owner 'git gc -q && touch tree/.git/index'
	owner 'echo a=1 >data/config'
	settle
	[[ $(links) == "$before" ]]
}

@test "an index that leads out of the work tree or to the hooks is set aside, and git's own stay" {
	share_in_policy
	inside 'touch ..a .gitignore && for version in 2 4; do
			git add . && git update-index --index-version $version --split-index
			git -c index.threads=2 update-index --no-split-index --skip-worktree file
		done
		git init -q --object-format=sha256 long && cd long && touch {1..300} && git add .'
	stop_sandbox
	[[ -z $(set_aside) ]]
	for path in ../diary .git/hooks/post-checkout; do
		inside "rm .git/index; $(forge $path)"
		wait_for test ! -e "$APP/.git/index"
		run -1 owner 'git checkout -q .'
		owner 'git reset -q && rm .git/index.warden-aside'
	done
	[[ $(</home/plain/diary) == private && ! -e $APP/.git/hooks/post-checkout ]]
	inside "cd long && $(forge ../../diary)"
	wait_for test -e "$APP/long/.git/index.warden-aside"
}

@test "also one that is written by another name, or before its directory is git's" {
	share_in_policy
	inside "ln .git/index other; mkdir -p bare/objects; cp .git/HEAD bare"
	inside "export GIT_INDEX_FILE=bare/index; $(forge ../diary)"
	settle
	inside 'cat bare/index >other; rm other'
	wait_for test -e "$APP/.git/index.warden-aside"
	inside 'mkdir bare/refs'
	wait_for test -e "$APP/bare/index.warden-aside"
}

@test "a symbolic ref that leads out of refs is set aside, and others stay" {
	owner 'mkdir ~/hooks'
	share_in_policy
	inside 'mkdir .git/x && ln -s /home/plain/hooks .git/x/y && git symbolic-ref refs/heads/alias refs/heads/master
		git commit -q --allow-empty -m "ref: cleanup"
		echo "ref: x/y/made" | tee .git/ORIG_HEAD >.git/refs/heads/master'
	stop_sandbox
	owner 'git commit -qm mine && git reset -q'
	[[ -z $(ls /home/plain/hooks) && $(set_aside) == '.git/.ORIG_HEAD .git/refs/heads/.master' ]]
}

@test "the owner's commit copies no file that the account names as a conflict, and rerere works for both" {
	owner 'git config rerere.enabled true && git switch -qc other && echo two >file && git commit -qam two
		git switch -q master && echo three >file && git commit -qam three'
	share_in_policy
	settle
	run -1 owner 'git merge other'
	settle
	inside 'echo both >file && git commit -qam merged && git reset -q --hard HEAD^'
	run -1 inside 'git merge other'
	inside 'grep -x both file && git commit -qam again'
	inside 'id=$(git rev-parse HEAD) && mkdir .git/rr-cache/$id && touch .git/rr-cache/$id/preimage
		printf "$id\t/home/plain/diary\0" >.git/MERGE_RR'
	settle
	owner 'git commit -q --allow-empty -m mine'
	run -1 grep -r private "$APP/.git"
}

@test "nor does one lead out through a name that is no ref's, and the owner's texts are no refs" {
	owner 'mkdir ~/hooks && echo "ref: ticket 12" | tee .git/description >.git/EDIT_DESCRIPTION'
	share_in_policy
	inside 'mkdir .git/x && ln -s /home/plain/hooks .git/x/y'
	for name in .a .b.warden-aside; do
		inside "echo 'ref: x/y/made' >.git/refs/$name && echo 'ref: refs/$name' >.git/ORIG_HEAD"
		stop_sandbox
		owner 'git reset -q'
		[[ -z $(ls /home/plain/hooks) ]]
	done
	[[ $(set_aside) == '.git/.ORIG_HEAD .git/refs/..a .git/refs/.b' ]]
}

@test "an index is read with the hashes that git would take, and once its lease has ended" {
	share_in_policy
	inside 'git init -q sub && cd sub && git config core.x.repositoryformatversion 1 && git config extensions.x.objectformat sha256'
	inside "cd sub && export GIT_INDEX_FILE=.git/new && $(forge ../../diary)"
	# There is no lease to be had while the watcher looks at the file.
	wait_for inside 'cd sub/.git && python3 -c "import fcntl, os, signal, time
signal.signal(signal.SIGIO, signal.SIG_IGN)
fcntl.fcntl(os.open(\"new\", os.O_RDONLY), fcntl.F_SETLEASE, fcntl.F_WRLCK)
os.rename(\"new\", \"index\")
time.sleep(1.5)"'
	wait_for test -e "$APP/sub/.git/index.warden-aside"
}

@test "the owner's index stays when a copy brings it before the settings that say how to read it" {
	owner 'git init -q --object-format=sha256 ~/hooks && cd ~/hooks && seq 300 | xargs touch && git add .'
	share_in_policy
	settle
	owner 'for dir in {1..20}; do
			echo $dir >~/hooks/1 && git -C ~/hooks add . && mkdir -p $dir/.git && cp ~/hooks/.git/{HEAD,index} $dir/.git
		done
		sleep 0.7 && tee {1..20}/.git/config <~/hooks/.git/config'
	stop_sandbox
	[[ -z $(set_aside) ]]
}

@test "so does one whose copy pauses within a name, unless it then ends there" {
	owner 'touch .gitignore && git add .gitignore && cp .git/index ~/hooks'
	share_in_policy
	settle
	local start='rm .git/index && exec >.git/index && head -c 78 ~/hooks'
	owner "$start && sleep 1.2 && tail -c +79 ~/hooks"
	stop_sandbox
	[[ -z $(set_aside) ]]
	inside true
	settle
	owner "$start"
	wait_for test -e "$APP/.git/index.warden-aside"
}

@test "an index is read without settings too, though the owner has written its bytes" {
	share_in_policy
	inside "git init -q sub && cd sub && rm .git/config && export GIT_INDEX_FILE=../data.bin && $(forge ../../diary)"
	owner 'cp data.bin copy.bin'
	inside 'mv copy.bin sub/.git/index'
	wait_for test -e "$APP/sub/.git/index.warden-aside"
}

@test "long settings count toward the limit with each index that needs them" {
	share_in_policy
	inside 'git init -q sub && cd sub/.git && { echo "[user]"; yes name=a | head -n 100000; } >>config
		touch sharedindex.{1..100}'
	stop_sandbox
	local kept
	kept=$(find "$APP/sub/.git" -name 'sharedindex.*[0-9]' | wc -l)
	((kept > 0 && kept < 100))
}

@test "the account's git is told of a setting that it has lost, and not of one that the owner saves" {
	share_in_policy
	inside 'git -c alias.wait="!touch begun; until test -e go; do sleep 0.1; done" wait 2>said' 3>&- &
	wait_for test -e "$APP/begun"
	owner 'git config x.y 1 && touch go'
	wait $!
	[[ ! -s $APP/said ]]
	run inside 'git config x.y 2'
	output_has 'did not save'
}

@test "indexes past 2 GiB in all are set aside unread, and delay no other file" {
	share_in_policy
	inside 'rm .git/index && truncate -s 500M .git/sharedindex.{1..400} && echo planted >.envrc'
	warden stop agent
	[[ -e $APP/.envrc.warden-aside && $(find "$APP/.git" -name 'sharedindex.*[0-9]' | wc -l) == 4 ]]
}

@test "a file with the name of git's list of conflicts counts only in a git directory" {
	share_in_policy
	inside 'mkdir -p tools bare/objects && echo text | tee tools/merge_rr >bare/MERGE_RR && cp .git/HEAD bare'
	settle
	inside 'mkdir bare/refs'
	settle
	[[ $(set_aside) == bare/MERGE_RR ]]
}

@test "a stop says when the last look was cut short, and the next login makes up for it" {
	share_in_policy
	inside "export GIT_INDEX_FILE=.git/new; $(forge ../diary)"
	settle
	kill -STOP "$(pgrep -x warden-watcher)"
	inside 'mv .git/{new,index}'
	run -1 warden stop agent
	output_has 'its watcher did not finish'
	inside true
	[[ $(set_aside) == .git/index ]]
	warden stop agent
}
