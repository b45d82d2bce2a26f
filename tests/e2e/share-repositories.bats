#!/usr/bin/env bats
# Directories in a share that become git directories after their parts were made.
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

@test "an undo mends the git directories that were emptied before a restart, and spares their parts" {
	owner 'git init -q ~/hooks && git -C ~/hooks commit -q --allow-empty -m lib
		git -c protocol.file.allow=always submodule -q add ~/hooks lib && git commit -qm lib && git clone -q --bare . bare'
	warden share agent "$APP"
	inside true
	owner 'echo true | tee script bare/hooks/update >.git/modules/lib/hooks/pre-commit
		ln -s ../../script bare/hooks/post-update
		git -C lib config core.sshCommand ssh && git -C bare config core.pager less'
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

@test "the account cannot make whole a git directory of the owner's whose hooks it has since planted" {
	owner 'for name in one two; do git clone -q --bare . $name && git -C $name config core.fsmonitor "$PWD/$name.sh"; done'
	share_in_policy
	inside 'rm {one,two}/HEAD'
	stop_sandbox
	inside 'echo planted >one.sh && cp .git/HEAD one && cp .git/HEAD two'
	settle
	inside 'echo planted >two.sh'
	settle
	[[ $(set_aside) == 'one one/config.warden-aside two.sh' ]]
}

@test "the owner's git completes no repository for the account, even while no sandbox runs" {
	owner 'git branch hooks/form && git branch config && git remote add origin . && git fetch -q origin'
	share_in_policy
	inside 'git push -q . hooks/form:refs/remotes/origin/hooks/list && cd .git && rm -r logs
		mkdir -p {logs,refs/remotes/up}/objects lfs/refs && cp HEAD lfs
		for dir in logs lfs refs/remotes/up; do git config -f $dir/config core.fsmonitor planted; done'
	stop_sandbox
	[[ $(set_aside) == '.git/lfs/config .git/logs/config .git/refs/remotes/up/config' ]]
}

@test "a repository that the account completes before the first scan is judged as its own" {
	share_in_policy
	hold 'for dir in bare .git/modules/x renamed; do
			mkdir -p $dir/hooks && ln -s /bin/sh $dir/hooks/update && git config -f $dir/config core.pager planted
		done; mkdir sub {bare,.git/modules/x}/{objects,refs}' \
		'mv renamed sub/.git; cp .git/HEAD bare; cp .git/HEAD .git/modules/x'
	sleep 0.1
	before_first_scan release
	[[ $(set_aside) == "$(echo {.git/modules/x,bare,sub/.git}/{config,hooks/update})" ]]
}

forget_and_release() {
	rm /var/lib/warden/agent/journals/.protected
	release
}

@test "the owner's repository that the account empties before the first scan is still known" {
	owner 'git clone -q --bare . bare && git -C bare config core.pager less'
	share_in_policy
	hold : 'rm bare/HEAD'
	before_first_scan forget_and_release
	owner 'cp .git/HEAD bare'
	settle
	[[ -z $(set_aside) ]]
	is_read_only bare/config
}
