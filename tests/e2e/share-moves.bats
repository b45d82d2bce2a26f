#!/usr/bin/env bats
# Symlinks and moves in a share open no file. The watcher must still tell whose they are.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	as_plain 'rm -rf lib'
	reset_shares
	share_in_policy
}

@test "the owner's symlinks stay, and they and their targets become read-only" {
	owner 'mkdir .vscode nix && touch nix/envrc tasks'
	inside true
	settle
	owner 'ln -s nix/envrc .envrc && ln -s ../tasks .vscode/tasks.json && ln -s later.key .exrc'
	wait_for is_read_only nix/envrc
	settle
	[[ -z $(set_aside) ]]
	is_read_only tasks
	run -1 inside 'rm .envrc'
	output_has 'Device or resource busy'
	inside 'touch nix/other && echo planted >later.key && ln -s nix/other .mcp.json
		mv nix old && mkdir nix && echo planted >nix/envrc'
	settle
	[[ $(set_aside) == '.mcp.json later.key nix/envrc' ]]
}

@test "git switch to a branch with protected symlinks leaves a clean tree" {
	owner 'git switch -qc links && mkdir .cursor agents config && echo {} | tee config/mcp.json >agents/settings.json
		ln -s config/mcp.json .mcp.json && ln -s ../.mcp.json .cursor/mcp.json && ln -s agents .claude
		git add . && git commit -qm links && git switch -q -'
	inside true
	settle
	for _ in 1 2 3; do
		owner 'git switch -q links'
		wait_for is_read_only config/mcp.json
		wait_for is_read_only agents/settings.json
		settle
		[[ -z $(owner 'git status --porcelain') ]]
		owner 'git switch -q -'
		settle
	done
	owner 'git switch -q links'
	settle
	inside 'mkdir agents/hooks && echo planted | tee agents/hooks/start >agents/notes.md'
	settle
	[[ $(set_aside) == agents/hooks ]]
}

@test "the owner's older files and repositories can be moved in, and the account's cannot" {
	as_plain 'git init -q lib && git -C lib config core.pager less && echo true >lib/.git/hooks/pre-push
		touch lib/script && ln -s ../../script lib/.git/hooks/pre-commit'
	owner 'echo text | tee one two three held && mkdir prepared && ln -s ../one prepared/tasks.json'
	# Past the moment in which the account could have changed it after the move.
	sleep 0.3
	inside 'echo mine >>three'
	hold 'exec 3>>held' :
	owner 'mv ~/lib . && mv one .envrc && mv three .exrc && mv held .nvim.lua'
	inside 'mv two .mcp.json && mv prepared .vscode'
	settle
	release
	[[ $(set_aside) == '.exrc .mcp.json .nvim.lua .vscode/tasks.json' ]]
	for name in .envrc lib/.git/config lib/.git/hooks/pre-push lib/script; do
		is_read_only "$name"
	done
	[[ $(owner 'git -C lib config core.pager') == less ]]
}

@test "a symlink that the owner has made does not pass for the owner's once the account has moved it" {
	inside 'mkdir -p sub/.vscode'
	settle
	owner 'ln -s file link && ln -s ../file sub/.vscode/tasks.json'
	inside 'mv link .envrc && mv sub/.vscode .'
	settle
	[[ $(set_aside) == '.envrc .vscode/tasks.json' ]]
}

# The watcher is late, so it cannot tell who has made these.
@test "a symlink in the owner's new directory stays only if it leads to nothing of the account's" {
	owner 'echo text >earlier'
	inside 'echo planted >>earlier'
	stop_sandbox
	inside 'echo planted >now'
	owner 'echo text >mine'
	settle
	hold : 'ln -s ../now .vscode/tasks.json; ln -s ../earlier .vscode/settings.json; ln -s ../now .idea/planted'
	local watcher
	watcher=$(pgrep -x warden-watcher)
	kill -STOP "$watcher"
	owner 'mkdir .vscode .idea .zed && ln -s ../mine .zed/tasks.json && ln -s ../later .zed/settings.json'
	as_agent 'echo >/tmp/go'
	wait_for test -L "$APP/.idea/planted"
	sleep 0.3
	kill -CONT "$watcher"
	settle
	inside 'echo planted >later'
	settle
	[[ $(set_aside) == '.idea/planted .vscode/settings.json .vscode/tasks.json later' ]]
	is_read_only mine
	owner 'mv .vscode/tasks.json{.warden-aside,} && mv .vscode/settings.json{.warden-aside,}'
	wait_for is_read_only earlier
	wait_for is_read_only now
}

# link_late SCRIPT: the owner runs it while the watcher is stopped.
link_late() {
	local watcher
	settle
	watcher=$(pgrep -x warden-watcher)
	kill -STOP "$watcher"
	owner "$1"
	sleep 0.3
	kill -CONT "$watcher"
	settle
	settle
}

@test "such a symlink stays if the owner has edited its target, whichever sandbox ran then" {
	owner 'echo text | tee edited its >later'
	inside 'echo planted >>its'
	owner 'echo more >>edited && echo text >made'
	warden reload agent
	stop_sandbox
	link_late 'mkdir -p .vscode .claude/hooks && ln -s ../edited .vscode/tasks.json
		ln -s ../its .vscode/settings.json && ln -s ../../made .claude/hooks/start'
	[[ $(set_aside) == .vscode/settings.json ]]
	is_read_only edited
	is_read_only made
	owner 'echo more >>later'
	hold 'exec 3>>later; echo planted >&3' :
	kill_watcher
	link_late 'mkdir .zed && ln -s ../later .zed/tasks.json'
	[[ $(set_aside) == '.vscode/settings.json .zed/tasks.json' ]]
}

@test "a symlink that the account makes where the owner's leads cannot name what is protected" {
	owner 'mkdir -p tools/deep/bin && ln -s ../../tools/deep/bin/lint .git/hooks/pre-commit'
	inside 'mkdir many own'
	settle
	kill -STOP "$(pgrep -x warden-watcher)"
	inside 'seq -f many/%g "$(</proc/sys/fs/inotify/max_queued_events)" | xargs mkdir
		ln -s ../../../own tools/deep/bin/lint'
	kill -CONT "$(pgrep -x warden-watcher)"
	wait_for test -L "$APP/tools/deep/bin/lint.warden-aside"
	settle
	inside 'touch own/file'
}

@test "hooks that are symlinks come back with git switch, and with a copy of their repository" {
	owner 'git config core.hooksPath .githooks && echo true >lint && git add . && git commit -qm lint
		git switch -qc hooks && mkdir .githooks && ln -s ../lint .githooks/commit-msg
		echo true >.githooks/pre-push && git add . && git commit -qm hooks'
	as_plain 'git init -q lib && echo true >lib/lint && ln -s ../../lint lib/.git/hooks/pre-push'
	inside true
	for round in 1 2 3; do
		owner "git switch -q - && git switch -q hooks && cp -a ~/lib lib$round"
		settle
		run -0 set_aside
		output_is ''
		is_read_only "lib$round/lint"
	done
}

@test "the owner's symlink is known after a reload, and after the account has made many files" {
	inside true
	warden reload agent
	inside 'mkdir many && cd many && for batch in {1..10}; do seq -f $batch-%g 2000 | xargs touch; done'
	settle
	owner 'ln -s file .envrc'
	wait_for is_read_only file
	[[ -z $(set_aside) ]]
}

@test "a flood of symlinks leaves no hook behind when the sandbox stops" {
	inside 'git init -q lib && cd lib/.git/hooks && python3 -c "
import os
for number in range(3000):
    os.symlink(\"x\", f\"hook{number}\")" && echo planted >pre-commit'
	warden stop agent
	[[ -z $(find "$APP/lib/.git/hooks" -mindepth 1 ! -name '*.*') ]]
}
