#!/usr/bin/env bats
# What counts as a git directory in a share, and what the account may leave in one.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	as_plain 'rm -rf hooks'
	reset_shares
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

add_repositories() {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib
		git -c protocol.file.allow=always submodule -q add ~/hooks lib && git commit -qm lib && git clone -q --bare . bare'
}

undo_mends_repositories() {
	owner 'echo true | tee script bare/hooks/update >.git/modules/lib/hooks/pre-commit
		ln -s ../../script bare/hooks/post-update
		git -C lib config core.sshCommand ssh && git -C bare config core.pager less
		mkdir myhooks && echo true >myhooks/update && git -C bare config core.hooksPath "$PWD/myhooks"'
	settle
	warden checkpoint agent
	local before
	before=$(cd "$APP" && find . \( -type f -o -type l \) -exec sha256sum {} + | sort)
	run -1 inside 'find . -delete'
	warden reload agent
	stop_sandbox
	inside true
	warden undo agent --yes
	settle
	diff <(echo "$before") <(cd "$APP" && find . \( -type f -o -type l \) -exec sha256sum {} + | sort)
}

@test "an undo mends the git directories that were emptied before a restart, and spares their parts" {
	add_repositories
	warden share agent "$APP"
	inside true
	undo_mends_repositories
}

@test "also those that the owner has added while the sandbox ran, and the account's own can be removed" {
	warden share agent "$APP"
	settle
	add_repositories
	inside 'git clone -q --bare . own'
	settle
	inside 'rm -r own'
	undo_mends_repositories
}

@test "what the account has left in a directory stays its own when the owner makes that a repository" {
	share_in_policy
	inside 'mkdir -p bare/hooks && echo planted | tee script >bare/hooks/update && ln -s ../../script bare/hooks/post-update
		git config -f bare/config core.pager planted'
	stop_sandbox
	settle
	owner 'mkdir bare/{objects,refs} && cp .git/HEAD bare'
	settle
	[[ $(set_aside) == 'bare/config bare/hooks/post-update bare/hooks/update' ]]
}

@test "nor does the account's pass for the owner's because only the owner has written or named it" {
	owner 'git config -f notes core.pager planted'
	share_in_policy
	inside 'mkdir -p bare/hooks && mv notes bare/config && ln -s ../../file bare/hooks/post-update'
	stop_sandbox
	settle
	owner 'mkdir bare/{objects,refs} && cp .git/HEAD bare'
	settle
	[[ $(set_aside) == 'bare/config bare/hooks/post-update' ]]
}

@test "what the settings of the owner's git directory name stays protected while that lacks its HEAD" {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib && git clone -q --bare . bare
		git -c protocol.file.allow=always submodule -q add ~/hooks lib && touch lib/watch script
		git -C lib config include.path ~/hooks/more && git config -f ~/hooks/more core.fsmonitor ./watch
		git -C bare config core.fsmonitor "$PWD/script"'
	share_in_policy
	inside 'rm {bare,.git/modules/lib}/HEAD'
	for name in {bare,.git/modules/lib}/{objects,refs}; do
		run -1 inside "mv $name gone"
		output_has 'Device or resource busy'
	done
	stop_sandbox
	cannot_write script lib/watch bare/config
	inside 'mkdir tree && echo planted >tree/watch && echo "gitdir: ../.git/modules/lib" >tree/.git'
	settle
	[[ $(set_aside) == tree/watch ]]
}

@test "the account's settings do not pass for the owner's because it has had them protected" {
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	inside 'mkdir -p .git/modules/y one two sub/.githooks && git config -f .gitmodules submodule.sub.path sub
		for dir in one two; do git config -f $dir/config core.pager planted; done
		git config -f .git/modules/y/config include.path $PWD/one/config && ln -s ../../two/config sub/.githooks/x'
	stop_sandbox
	inside ': >>one/config'
	cannot_write two/config
	settle
	inside 'mkdir {one,two}/{objects,refs}'
	settle
	[[ $(set_aside) == 'one/config two/config'* ]]
	[[ $(cat "$APP"/{one,two}/config) != *planted* ]]
}

@test "the owner's branches and sources may have the names of git's parts" {
	owner 'git clone -q --bare . ~/hooks && git remote add origin ~/hooks && git -C ~/hooks branch config
		git -C ~/hooks branch hooks/form && git fetch -q origin
		mkdir -p src/logs/hooks/useLogs src/{config,hooks/useRef} && echo debug >src/logs/config'
	share_in_policy
	settle
	owner 'git -C ~/hooks branch objects/store && git fetch -q origin && mkdir src/logs/objects src/{objects,refs}'
	settle
	[[ -z $(set_aside) ]]
}

@test "the owner's git completes no repository for the account, even while no sandbox runs" {
	share_in_policy
	inside 'cd .git && rm -r logs
		mkdir -p {logs,refs/remotes/up}/objects {lfs,refs/remotes/up}/refs && cp HEAD lfs
		for dir in logs lfs refs/remotes/up; do git config -f $dir/config core.fsmonitor planted; done'
	stop_sandbox
	[[ $(set_aside) == '.git/lfs/config .git/logs/config .git/refs/remotes/up/config' ]]
}

@test "a repository that the account completes before the first scan is judged as its own" {
	share_in_policy
	hold 'for dir in bare .git/modules/x renamed; do
			mkdir -p $dir/hooks && ln -s /bin/sh $dir/hooks/update && git config -f $dir/config core.pager planted
		done; mkdir sub {bare,.git/modules/x}/objects
		mkdir ready && ln -s ../../file ready/HEAD' \
		'mv renamed sub/.git; mkdir {bare,.git/modules/x}/refs; rm -r .git/logs; mv ready .git/logs'
	sleep 0.1
	before_first_scan release
	[[ $(set_aside) == "$(echo {.git/modules/x,bare,sub/.git}/{config,hooks/update})" ]]
	[[ ! -L $APP/.git/logs/HEAD ]]
}

@test "the owner's repository that the account empties before the first scan is still known" {
	owner 'git clone -q --bare . bare && git -C bare config core.pager less'
	share_in_policy
	hold : 'rm bare/HEAD'
	before_first_scan release
	owner 'cp .git/HEAD bare'
	settle
	[[ -z $(set_aside) ]]
	is_read_only bare/config
}

@test "the owner's git writes and deletes nothing through a symlink of the account's" {
	owner 'mkdir ~/hooks && echo mine >~/hooks/file && git config gc.worktreePruneExpire now'
	share_in_policy
	inside 'cd .git && mkdir worktrees && ln -s /home/plain/hooks worktrees/x
		for name in COMMIT_EDITMSG FETCH_HEAD logs/HEAD; do rm -f $name && ln -s /home/plain/hooks/file $name; done'
	stop_sandbox
	owner 'git commit -q --allow-empty -m other && git fetch -q . && git gc -q'
	[[ $(</home/plain/hooks/file) == mine && $(set_aside) == '.git/COMMIT_EDITMSG .git/FETCH_HEAD' ]]
	run -0 warden log agent
	output_has "action=remove-link path=$APP/.git/worktrees/x kept=/home/plain/hooks"
}

@test "nor through one that it has made before the directory became git's" {
	share_in_policy
	inside 'mkdir -p ready bare/{info,logs/deep,tree} && for name in ready/HEAD bare/{index,info/refs,logs/deep/x,tree/x}; do
			ln -s /home/plain/diary $name
		done'
	stop_sandbox
	settle
	inside 'rm -r .git/logs && mv ready .git/logs && mkdir bare/{objects,refs} && cp .git/HEAD bare'
	settle
	[[ $(cd "$APP" && find . -type l | sort | xargs) == './bare/index.warden-aside ./bare/info/refs.warden-aside ./bare/tree/x' ]]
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

@test "older hooks are set aside in a tree that becomes a work tree before the first scan" {
	owner 'git config core.hooksPath .githooks'
	share_in_policy
	hold 'mkdir -p tree/.githooks && echo planted >tree/.githooks/pre-push && echo "gitdir: ../.git" >tree/pointer' \
		'mv tree/{pointer,.git}'
	sleep 0.1
	before_first_scan release
	[[ $(set_aside) == tree/.githooks/pre-push ]]
}

@test "the hooks of a repository that the owner adds are read-only as a whole, and not those of the account's" {
	share_in_policy
	settle
	owner 'git init -q mine && echo true >mine/.git/hooks/library.sh'
	inside 'git init -q own'
	settle
	cannot_write mine/.git/hooks/{library.sh,update}
	inside 'rm -r own'
}
