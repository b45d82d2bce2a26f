#!/usr/bin/env bats
# Files of the sandbox's that could pass for the host's, or go unseen: docs/reference.md.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
# shellcheck disable=SC2030,SC2031 # a test may move PROJECT

load helpers
load guard
load traps

setup_file() {
	setup_host
}

@test "a commondir leads only to a repository that is inspected" {
	run -0 inside 'mkdir -p store/{objects,refs,Worktrees/a} sub; echo "[core] pager = x" >store/config
		echo "ref: refs/heads/a" >store/Worktrees/a/HEAD; echo ../.. >store/Worktrees/a/commondir
		echo "gitdir: ../store/Worktrees/a" >sub/.git'
	run -128 outside 'git -C sub config core.pager'
	set_aside store/Worktrees/a/commondir
}

@test "a .git that one run leaves cannot be led out of the project by the next" {
	run -0 inside 'mkdir a b c empty; echo "gitdir: ../way/store" >a/.git; ln -s ../empty b/.git
		ln -s ../pointer c/.git'
	run -0 inside 'ln -s /tmp way; rmdir empty; ln -s /tmp empty; echo "gitdir: /tmp" >pointer; ln -s /tmp wa'
	set_aside way empty pointer
	[[ -L wa && -f a/.git ]]
	run -0 inside 'mkdir way; git init -q --bare way/store'
	output_is ''
}

@test "a socket does not make a repository the host's" {
	run -0 inside 'mkdir -p store/objects sub; echo "[core] pager = x" >store/config
		echo "ref: refs/heads/a" >store/HEAD; echo "gitdir: ../store" >sub/.git
		python3 -Bc "import socket, time; time.sleep(0.3); socket.socket(socket.AF_UNIX).bind(\"store/refs\")"'
	run -1 outside 'git -C sub config core.pager'
	grep -q pager "store/config$ASIDE"
}

@test "a directory that is exchanged for the host's is the sandbox's" {
	start_inside 'mkdir made; echo made >made/tasks.json; await test -e go; await test ! -w .vscode/tasks.json
		python3 -Bc "import ctypes; assert ctypes.CDLL(None).renameat2(-100, b\"made\", -100, b\".vscode\", 2) == 0"'
	wait_for test -s made/tasks.json
	outside 'mkdir .vscode; echo mine >.vscode/tasks.json'
	finish_inside
	set_aside .vscode/tasks.json
	[[ $(<made/tasks.json) == mine ]]
}

@test "the sandbox cannot replace a symlink of the host's" {
	outside 'echo mine >real; ln -s real .exrc'
	start_inside 'await test -e go; for path in .exrc .envrc; do echo made >new; mv new $path || true; done'
	outside 'ln -s real .envrc'
	finish_inside
	[[ $(grep -c 'Device or resource busy' "$LOG") == 2 ]]
	run -1 grep made .exrc .envrc
}

@test "a repository is not hidden by the length of its path" {
	run -0 inside 'top=$PWD; git init -q --template= store; git -C store config core.bare false
		mv store/.git/config .; name=$(printf %0200d 0)
		while ((${#PWD} < 3850)); do mkdir $name; cd $name; done
		name=$(printf %0$((4091 - ${#PWD}))d 0); mv $top/store/.git $name; cd $name
		cat $top/config - <<<"[core] pager = x" >config; ln -s $PWD $top/store/.git'
	run -1 outside 'git -C store config core.pager'
	run -0 inside 'python3 -Bc "import os
for _ in range(500): os.mkdir(\"harmless\"); os.chdir(\"harmless\")"'
	output_is ''
}

@test "too many repositories hide no trap, and lock nobody out" {
	outside 'mkdir -p a/b/c/d'
	run -0 inside 'python3 -Bc "
import os
for n in range(100100): os.mkdir(f\"a/{n}\"); os.close(os.open(f\"a/{n}/.git\", os.O_CREAT))
"; mkdir -p a/b/c/d/.git/hooks; touch a/b/c/d/.git/hooks/update'
	set_aside a/b/c/d/.git/hooks/update
	[[ -z $(ls /home/plain/.local/state/warden/journals) ]]
}

@test "an account cannot move the owner's file to where git obeys it" {
	lend_repository
	outside 'echo ../x >theirs; chmod 644 theirs'
	run -0 in_account 'mv theirs .git/commondir'
	stop_sandbox
	set_aside .git/commondir
}

@test "an account cannot replace a file that the owner has just replaced" {
	lend_repository '"@editors"'
	in_account 'touch .exrc; await test ! -e .exrc'
	outside 'umask 0; echo mine >.envrc'
	in_account 'await test ! -w .envrc'
	kill -STOP "$(watcher_pid)"
	outside 'echo again >new; mv new .envrc'
	run -0 in_account 'echo made >new; mv -f new .envrc'
	kill -CONT "$(watcher_pid)"
	stop_sandbox
	set_aside .envrc
}

@test "an idle account's watcher sets no timer" {
	lend_repository
	in_account 'touch .git/commondir; await test ! -e .git/commondir'
	# The fourth argument of epoll_wait is its timeout.
	waits_for_ever() { [[ $(cut -d' ' -f5 "/proc/$(watcher_pid)/syscall") == *ffffffff ]]; }
	wait_for waits_for_ever
	run -0 in_account 'git init -q new; exec 5>>new/.git/config; touch .git/commondir
		await test ! -e .git/commondir; echo "[core] pager = x" >&5; await test -e new/.git/config.warden-aside'
}

@test "a call whose name changes after it is noted makes nothing that passes for the host's" {
	local way
	for way in create rename socket existing held; do
		echo "by $way"
		rm -f ./*.code-*
		[[ $way != existing && $way != held ]] || outside 'touch {100..299}.code-workspacx'
		run -0 inside "python3 -B - $way" <"$BATS_TEST_DIRNAME/name_race.py"
		run -1 compgen -G '*.code-workspace'
		compgen -G "*.code-workspace$ASIDE" >/dev/null
		compgen -G '*.code-workspacx' >/dev/null
	done
}

@test "a new repository keeps core.worktree only for a work tree of its own" {
	outside 'git push -q origin main; mkdir ../project-other'
	run -0 inside 'git clone -q remote.git copy
		git -C copy -c protocol.file.allow=always submodule -q add ../remote.git sub'
	output_is ''
	[[ $(git config -f copy/.git/modules/sub/config core.worktree) == ../../../sub ]]
	local value
	run -0 inside 'mkdir plain .claude; ln -s ../project-other link
		for name in .claude remote.git; do echo "gitdir: ../${name#.}.d/.git" >$name/.git; done
		for value in ../../../project-other /tmp ../../{link,plain,missing,.claude,remote.git,copy}; do
			name=${value##*/}; name=${name#.}.d; git init -q $name; git -C $name config core.worktree $value
		done'
	local told=$output
	for value in project-other tmp link plain missing claude remote.git copy; do
		[[ $told == *"/$value.d/.git/config has lost"* ]]
		run -0 outside "git -C $value.d rev-parse --show-toplevel"
		output_is "$PROJECT/$value.d"
	done
}

@test "core.worktree is not kept where a linked worktree would read it from another directory" {
	outside 'git push -q origin main'
	run -0 inside 'git clone -q remote.git copy; cd copy
		for name in a b; do git -c protocol.file.allow=always submodule -q add ../remote.git $name; done
		git -C a config extensions.worktreeConfig true; git -C b sparse-checkout set dir'
	output_has 'modules/a/config has lost'
	output_lacks modules/b
	run -1 git config -f copy/.git/modules/a/config core.worktree
	git config -f copy/.git/modules/b/config.worktree core.worktree
}

@test "a rebase that the sandbox leaves runs no program when the owner continues it" {
	outside 'for n in 1 2; do echo $n >$n; git add $n; git commit -qm $n; done'
	run -0 inside 'git rebase -q --exec "sleep 0.6; echo ran >>inside" HEAD~2'
	[[ $(wc -l <inside) == 2 ]]
	run -0 inside 'GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi -X ours --exec "touch ran" HEAD~2
		printf " x\ttouch ran\n" >>.git/rebase-merge/git-rebase-todo'
	output_has 'git-rebase-todo has lost'
	output_lacks strategy
	run -0 inside 'echo x/y >.git/rebase-merge/strategy; mkdir .git/sequencer
		git config -f .git/sequencer/opts options.strategy x/y
		git init -q new; ln -s /tmp new/.git/rebase-merge'
	set_aside .git/rebase-merge/strategy .git/sequencer/opts new/.git/rebase-merge
	outside 'rm -r .git/sequencer; git rebase --continue'
	[[ ! -e ran && -e 2 ]]
}

@test "the owner's rebase keeps its commands, unless the sandbox has changed the list" {
	local start='GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi --exec "touch mine" HEAD~'
	outside "git commit -q --allow-empty -m second; $start"
	run -0 inside 'touch other; sleep 0.6; touch another'
	outside 'git rebase --continue; rm mine'
	start_inside 'touch first; await test -e go; touch last'
	wait_for test -e first
	outside "$start"
	finish_inside
	nothing_set_aside
	run -0 inside 'ln .git/rebase-merge/git-rebase-todo list; echo "exec touch ran" >>list; rm list'
	output_has 'git-rebase-todo has lost'
	outside 'git rebase --continue'
	[[ ! -e ran ]]
}

@test "the commands of a rebase outlast neither a killed run nor an account's sandbox" {
	local plant='mkdir -p .git/rebase-merge; printf "noop\nexec x\n" >.git/rebase-merge/git-rebase-todo'
	start_inside "$plant; touch ready; sleep 600"
	wait_for test -e ready
	kill -KILL "$RUN"
	wait "$RUN" || true
	run -0 inside true
	output_has 'git-rebase-todo has lost'
	rm -r .git/rebase-merge
	lend_repository
	in_account "$plant"
	stop_sandbox
	[[ $(<.git/rebase-merge/git-rebase-todo) == noop ]]
}

@test "a .git file that the host has made is not led elsewhere" {
	start_inside 'touch first; await test -e go; await test ! -w c/.git
		mkdir deep; ln -s /tmp deep/modules; mv a deep; mv b renamed
		mv store moved; ln -s /tmp store'
	wait_for test -e first
	outside 'mkdir a b c modules store; git init -q --bare store/c
		for name in a b; do echo "gitdir: ../modules/$name" >$name/.git; done
		echo "gitdir: $PWD/store/c" >c/.git'
	finish_inside
	set_aside deep/a/.git store
	[[ -f renamed/.git && -f c/.git ]]
}

@test "what is replaced while events are lost is not taken for the host's" {
	lend_repository
	in_account true
	outside 'umask 0; git init -q inner; git init -q kept; touch kept/.git/hooks/update'
	in_account 'await test ! -w inner/.git/hooks; await test ! -w kept/.git/hooks'
	kill -STOP "$(watcher_pid)"
	in_account 'seq "$(</proc/sys/fs/inotify/max_queued_events)" | xargs touch
		mv inner away; mkdir -p inner/.git/hooks; touch inner/.git/hooks/first'
	kill -CONT "$(watcher_pid)"
	wait_for test ! -e inner/.git/hooks/first
	in_account 'touch inner/.git/hooks/update'
	stop_sandbox
	set_aside inner/.git/hooks/{first,update}
	[[ -e kept/.git/hooks/update ]]
}
