#!/usr/bin/env bats
# What appears in a project while its sandbox runs: docs/reference.md.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
# shellcheck disable=SC2030,SC2031 # a test may move PROJECT

load helpers
load guard
load traps
load ../host/engines

setup_file() {
	setup_host
}

@test "what editors and agents obey is read-only, and their instructions are not" {
	local obeyed=(.claude/settings.json .mcp.json .vscode/tasks.json .vscode/settings.json
		.codex/config.toml .gemini/settings.json opencode.json .cursor/hooks.json .envrc
		.idea/workspace.xml .zed/tasks.json .nvim.lua .dir-locals.el mise.local.toml
		.devcontainer/devcontainer.json my.code-workspace)
	local free=(CLAUDE.md AGENTS.md .claude/commands/a.md .cursor/rules/a.mdc .vscode/extensions.json)
	outside "for path in ${obeyed[*]} ${free[*]}; do mkdir -p \$(dirname \$path); echo {} >\$path; done"
	run -0 inside "for path in ${obeyed[*]}; do (: >>\$path) || true; done; touch ${free[*]}"
	[[ $(grep -c 'Read-only file system' <<<"$output") == "${#obeyed[@]}" ]]
	nothing_set_aside
	own_policy 'filesystem = { presets = [ "!@editors" ]; };'
	run -0 inside "touch ${obeyed[*]} .exrc"
	nothing_set_aside
}

@test "a name that the sandbox makes is set aside, by whatever means" {
	outside 'echo old >old; mkdir prepared; echo old >prepared/settings.json'
	run -0 inside 'echo made >.mcp.json
		echo made >new; mv new .envrc; mv old .exrc
		echo made >first; ln first .nvim.lua; rm first
		ln -s file opencode.json
		ln -s .vimrc dangling; echo made >dangling
		mv prepared .claude
		mkdir real; echo made >real/tasks.json; ln -s real .vscode
		mkdir -p d/sub; echo made >d/sub/devcontainer.json; mv d .devcontainer
		echo made >a.code-workspace
		python3 -c "import threading as t; t.Thread(target=open, args=(\".lvimrc\", \"w\")).start()"'
	set_aside .mcp.json .envrc .exrc .nvim.lua opencode.json .vimrc .claude/settings.json .vscode \
		.devcontainer a.code-workspace .lvimrc
	[[ $(<.mcp.json"$ASIDE") == made && $(<.exrc"$ASIDE") == old ]]
	output_has "$PROJECT/.mcp.json would be obeyed outside the sandbox, so it was set aside as .mcp.json$ASIDE"
	run -0 outside 'warden log --denied'
	output_has "action=set-aside path=$PROJECT/.envrc kept=.envrc$ASIDE"
}

@test "it is set aside while the command runs, and no earlier one is replaced" {
	run -0 inside "$AWAIT"'; for n in {1..30}; do echo $n >.mcp.json; await test ! -e .mcp.json; done'
	output_has '10 more files'
	[[ $(cat .mcp.json"$ASIDE"* | sort -n | xargs) == "$(echo {1..30})" ]]
}

@test "what the host makes stays, while a program with threads writes without a pause" {
	needs node
	cat >busy.js <<-'EOF'
		const fs = require("fs");
		for (const n of [1, 2, 3]) (async () => {
			for (let i = 0; i < 1e6 && !fs.existsSync("go"); i++) {
				await fs.promises.writeFile(`out/${n}`, "x");
				await fs.promises.link(`out/${n}`, `out/link${n}`);
				await fs.promises.rm(`out/link${n}`);
				if (i == 1000) await fs.promises.writeFile(`out/ready${n}`, "");
			}
		})();
	EOF
	start_inside 'mkdir out; node busy.js; ! echo changed >.mcp.json'
	# Node opens devices as it starts, and that leaves doubt for a moment.
	wait_for test -e out/ready1 -a -e out/ready2 -a -e out/ready3
	outside 'echo {} >.mcp.json; for n in {1..20}; do echo {} >$n.code-workspace; done
		git init -q new; git -C new config core.editor vim; touch new/.git/hooks/pre-commit'
	finish_inside
	grep -q '.mcp.json: Read-only file system' "$LOG"
	nothing_set_aside
	[[ $(<.mcp.json) == '{}' && $(<"$LOG") != *'now copies'* ]]
}

@test "on a terminal the user is told when the command has ended" {
	run -0 outside "script -qec \"warden exec -- sh -c 'touch .envrc other; echo last'\" /dev/null" </dev/null
	output_matches 'last.*set aside as .envrc'
}

@test "a closed directory keeps nothing in place, and keeps its mode" {
	run -0 inside 'mkdir a b; touch a/tasks.json; chmod 500 a; mv a .vscode
		git init -q b/c; mv b/c/.git b/c/x; rm b/c/x/HEAD; touch b/c/x/hooks/pre-commit
		chmod 311 b/c; mv b/c/x b/c/.git; chmod 0 b; mv b d'
	set_aside .vscode/tasks.json d/c/.git/hooks/pre-commit
	[[ $(stat -c %a .vscode d d/c | xargs) == '500 0 311' ]]
}

@test "where a symlink of the host's leads is protected too" {
	outside 'mkdir shared; ln -s shared .claude; ln -s missing .envrc'
	run -0 inside 'echo made >shared/settings.json; echo made >missing; echo made >shared/other'
	set_aside shared/settings.json missing
	[[ -L .claude && -L .envrc && -e shared/other ]]
}

@test "so is where a symlink in a directory of an agent's hooks leads, but not the whole project" {
	outside 'mkdir -p .claude/hooks scripts && touch scripts/{start,later,free} && cd .claude/hooks
		ln -s ../../scripts/{start,missing} . && ln -s ../.. top'
	start_inside 'is_protected() { ! touch "$1"; }
		is_protected scripts/start && touch scripts/{later,free,missing} began
		await test -e go && await is_protected scripts/later && touch scripts/free'
	wait_for test -e began
	outside 'ln -s ../../scripts/later .claude/hooks'
	finish_inside
	[[ $(grep -c 'Read-only file system' "$LOG") == 2 ]]
	set_aside scripts/missing
}

@test "a name that the host makes is only protected" {
	outside 'echo old >old'
	start_inside 'await test -e go
		for path in .mcp.json .envrc .exrc .vscode/tasks.json inner/.git/{config,hooks/post-merge}; do
			(echo changed >>$path) || true
		done'
	outside 'echo mine >.mcp.json; echo mine >new; mv new .envrc; mv old .exrc
		mkdir .vscode; echo mine >.vscode/tasks.json; echo again >new; mv new .mcp.json
		git init -q inner; git -C inner config core.pager mine; touch inner/.git/hooks/pre-commit
		git worktree add -q linked'
	finish_inside
	[[ $(grep -c 'Read-only file system' "$LOG") == 6 ]]
	nothing_set_aside
	[[ $(git config -f inner/.git/config core.pager) == mine ]]
	run -1 grep warden: "$LOG"
}

@test "the host's file stays while the sandbox is busy with others" {
	start_inside 'while [[ ! -e go ]]; do : >busy; : >"busy$((n++ % 99))"; rm busy; done'
	wait_for test -e busy1
	outside 'for n in {1..20}; do echo mine >$n.code-workspace; git config alias.a$n status; done'
	finish_inside
	nothing_set_aside
}

@test "what the host has deleted, the sandbox cannot put back" {
	outside 'echo mine >.mcp.json; mkdir .vscode; echo mine >.vscode/tasks.json'
	start_inside 'touch first; await test -e go; echo made >.mcp.json; mkdir .vscode; echo made >.vscode/tasks.json'
	wait_for test -e first
	outside 'rm -r .mcp.json .vscode'
	finish_inside
	set_aside .mcp.json .vscode/tasks.json
}

@test "a path that policy grants by name is the sandbox's to write" {
	outside 'echo mine >.envrc; mkdir .idea'
	own_policy "filesystem = { write = [ \"$PROJECT/.envrc\", \"$PROJECT/.idea\" ]; };"
	run -0 inside 'echo made >.envrc; touch .idea/made'
	nothing_set_aside
}

@test "a coding agent saves its permission choices, but no hook" {
	local file=.claude/settings.local.json
	local choices='{"permissions": {"allow": ["Bash(ls)"]}}'
	run -0 inside "mkdir .claude; echo '$choices' >$file"
	run -0 inside "echo '$choices' >new; mv new $file; echo >>$file"
	nothing_set_aside
	run -0 inside "$AWAIT; exec 5>$file; echo '{\"hooks\": {}}' >&5; await test ! -e $file"
	set_aside $file
	outside "mv $file$ASIDE $file"
	run -1 inside "echo '$choices' >$file"
	output_has 'Read-only file system'
	nothing_set_aside
}

@test "a new commondir, hooks path or included file is set aside" {
	outside 'git config core.hooksPath tools/hooks; git config include.path ../local.conf'
	run -0 inside 'mkdir evil; cp -r .git/{objects,refs} evil; echo ../evil >.git/commondir
		mkdir -p t/hooks; touch t/hooks/pre-commit; mv t tools; echo "[core] pager = x" >local.conf
		echo "[core] pager = x" >.git/config.worktree'
	set_aside .git/commondir tools/hooks local.conf
	run -1 grep pager .git/config.worktree
}

@test "what a change of the global settings, or of an included file, names is protected in the run" {
	outside 'mkdir first second free && touch team.conf && git config include.path ../team.conf'
	start_inside 'touch first/file second/file began
		await test -e go
		is_protected() { ! touch "$1/file"; }
		await is_protected first && await is_protected second && touch free/file'
	wait_for test -e began
	outside 'git config --global core.hooksPath first && git config -f team.conf core.hooksPath second'
	finish_inside
	outside 'git config --global --unset core.hooksPath'
	[[ $(grep -c 'Read-only file system' "$LOG") == 2 ]]
	nothing_set_aside
}

@test "git init, clone and worktree add work, and nothing is set aside" {
	outside 'git push -q origin main'
	run -0 inside 'git init -q new; git clone -q remote.git copy; git clone -q --bare . bare.git
		git worktree add -q tree; git -C copy worktree add -q ../other
		git init -q --separate-git-dir apart.git apart
		git -C copy remote add second /elsewhere; git -C copy config user.name Other
		git -C copy -c protocol.file.allow=always submodule -q add ../remote.git sub
		git branch hooks/a; git branch config; git branch commondir
		for tree in new copy tree other apart copy/sub; do git -C $tree commit -q --allow-empty -m a; done
		rm -rf new'
	output_is ''
	nothing_set_aside
}

@test "a new repository loses its hooks and the settings that run a program, and no more" {
	run -0 inside 'git clone -q . copy; cd copy
		git config core.fsmonitor "touch /tmp/ran"; git config user.name Other
		git config hook.a.command "touch /tmp/ran"
		printf "#!/bin/sh\ntouch /tmp/ran\n" >hook; chmod +x hook; cp hook .git/hooks/pre-commit
		git commit -q --allow-empty -m a'
	output_has "$PROJECT/copy/.git/config has lost the settings that run a program"
	set_aside copy/.git/hooks/pre-commit
	grep -q fsmonitor copy/.git/config"$ASIDE"
	run -0 outside 'git -C copy config --local --list'
	output_has user.name=Other
	output_has remote.origin.url
	output_lacks /tmp/ran
}

@test "git finds no program in a new repository's settings, however they are spelled" {
	local pieces=('[core]' '[core]' '[Core "a"]' '[user]' $'\n' $'\n' $'\r\n' $'\r' "\\" '"' '#' ';' ' '
		$'\t' '=' 'pager=x' 'Pager = x' 'pager' 'name=a' '[' ']' $'\xef\xbb\xbf') n text
	RANDOM=1
	for n in {1..300}; do
		text='[core]'
		for _ in {1..6}; do text+=${pieces[RANDOM % ${#pieces[@]}]}; done
		printf '%s\npager=x\n' "$text" >"config$n"
	done
	run -0 inside 'for n in {1..300}; do mkdir -p $n/.git; cp config$n $n/.git/config; done'
	local before=0
	for n in {1..300}; do
		! git config -f "config$n" core.pager &>/dev/null || ((++before))
		run git config -f "$n/.git/config" core.pager
		((status == 1)) || output_has 'bad config line'
	done
	((before > 30))
}

@test "a repository is known by what it holds, however it is put together" {
	run -0 inside 'trap="[core] fsmonitor = x"
		mkdir -p late/{hooks,refs} half/.git alias linked pointer; echo "$trap" | tee {late,half/.git}/config >/dev/null
		touch late/hooks/post-merge; echo "ref: refs/heads/a" >late/HEAD; mkdir late/objects
		git init -q alias; ln alias/.git/config second; echo "$trap" >>second; rm second
		git init -q linked; rm -r linked/.git/{hooks,config}; ln -s .. linked/.git/hooks; ln -s ../c linked/.git/config
		echo "gitdir: $HOME/elsewhere" >pointer/.git
		git init -q later; mv later/.git store; echo "gitdir: ../store" >later/.git; rm -r store; ln -s /tmp store
		git worktree add -q tree; echo ../../../late >.git/worktrees/tree/commondir'
	run -1 grep fsmonitor late/config {half,alias}/.git/config
	set_aside late/hooks/post-merge linked/.git/{hooks,config} {pointer,later}/.git \
		.git/worktrees/tree/commondir
}

@test "a symlink among git's own files is set aside, but for the one by which git tests the file system" {
	run -0 inside 'ln -s testing .git/tAbCdEf; ln -s /tmp/message .git/MERGE_MSG; ln -s /tmp .git/logs/linked'
	output_has 'git would follow the symlink /home/plain/project/.git/logs/linked to /tmp, so it was removed'
	set_aside .git/MERGE_MSG
	[[ -L .git/tAbCdEf && ! -L .git/logs/linked ]]
}

@test "a repository that one run prepares and the next completes is the sandbox's" {
	inside 'mkdir -p late/{hooks,objects}; cp .git/HEAD late; echo "[core] pager = x" >late/config; touch late/hooks/update'
	nothing_set_aside
	outside 'git init -q --bare ../project-mine; git -C ../project-mine config core.pager mine'
	start_inside 'mkdir late/refs; await test -e go'
	wait_for test -e late/config"$ASIDE"
	outside 'mv ../project-mine mine'
	finish_inside
	set_aside late/hooks/update
	grep -q pager mine/config
}

@test "the working directory's names are protected as the project's are" {
	outside 'mkdir -p app/src other; echo mine >app/.envrc'
	run -0 inside -C app/src 'touch .mcp.json ../../other/.mcp.json; touch ../.envrc || true'
	output_has 'Read-only file system'
	set_aside app/src/.mcp.json
	[[ -e other/.mcp.json ]]
}

@test "a killed run is cleaned up at the next, and what the host has made since is left" {
	outside 'echo mine >.envrc'
	start_inside 'git init -q new; exec 5>>new/.git/config; touch ready; await test -e go
		echo "[core] pager = x" >&5; echo written; sleep 600'
	wait_for test -e ready
	kill -STOP "$RUN"
	outside 'touch go'
	wait_for grep -q written "$LOG"
	kill -KILL "$RUN"
	wait "$RUN" || true
	grep -q pager new/.git/config
	# A journal claims a little more time than its run has had.
	sleep 0.3
	outside 'git init -q mine; git -C mine config core.pager mine; echo "ref: x/y" >new/.git/ORIG_HEAD'
	# A shell would open its terminal, and so start a watcher.
	run -0 outside 'warden exec -- true'
	output_has 'new/.git/ORIG_HEAD would be obeyed'
	output_has 'new/.git/config has lost'
	run -1 grep pager new/.git/config
	grep -q pager mine/.git/config
	[[ -e .envrc && -z $(ls /home/plain/.local/state/warden/journals) ]]
}

@test "the sandbox can make nothing while its supervisor is stopped or gone" {
	start_inside 'await test -e go; echo trying; echo made >.mcp.json'
	kill -STOP "$RUN"
	outside 'touch go'
	wait_for grep -q trying "$LOG"
	[[ ! -e .mcp.json ]]
	kill -CONT "$RUN"
	wait "$RUN"
	set_aside .mcp.json
}

@test "past the limit on watches the project is scanned, and the user is told" {
	outside 'mkdir -p deep/{1..99}'
	# In a user namespace the limit is that namespace's own.
	run -0 outside "unshare -Uc --keep-caps bash -ec 'echo 40 >/proc/sys/user/max_inotify_watches
		exec setpriv --inh-caps=-all --ambient-caps=-all warden exec -- bash -ec \"\$0\"' '$AWAIT
		git init -q deep/20; touch deep/20/.git/hooks/pre-push; await test ! -e deep/20/.git/hooks/pre-push'"
	output_has 'cannot be watched whole'
	set_aside deep/20/.git/hooks/pre-push
}

@test "without the presets nothing is set aside" {
	own_policy 'filesystem = { presets = [ "!@git", "!@editors" ]; };'
	inside 'touch .mcp.json; sleep 0.2'
	[[ -e .mcp.json ]]
	nothing_set_aside
}

@test "a set-ID program that the sandbox edits through a mapping loses its bits" {
	outside 'cp /bin/true edited; cp /bin/true other; chmod 6755 edited other'
	run -0 inside 'try-set-id mmap edited 0; ./other'
	output_has 'edited was changed, and so has lost its set-ID bits'
	[[ $(stat -c %a edited other | xargs) == '755 6755' ]]
}

@test "an account's traps are set aside in someone else's repository" {
	lend_repository '"@editors"'
	run -0 in_account 'echo made >.mcp.json; echo ../x >.git/commondir; mv file .envrc
		await test ! -e .git/commondir
		git init -q inner; echo "[core] fsmonitor = x" >>inner/.git/config; touch inner/.git/hooks/pre-push
		await test ! -e inner/.git/hooks/pre-push'
	set_aside .mcp.json .git/commondir .envrc inner/.git/hooks/pre-push
	run -1 grep fsmonitor inner/.git/config
	audited '.event == "project" and .action == "set-aside" and .path == "/srv/lent/.mcp.json"'
	logged 'set-aside.*/srv/lent/.mcp.json'
}

@test "an account cannot add a hook to the choices that the owner has just saved" {
	local file=.claude/settings.local.json
	lend_repository '"@editors"'
	outside 'mkdir -m 777 .claude'
	in_account 'touch .exrc; await test ! -e .exrc'
	outside "umask 0; echo {} >$file"
	run -0 in_account "touch .exrc; await test ! -e .exrc; echo '{\"hooks\": {}}' >$file; await test ! -e $file"
	set_aside $file
}

@test "an account's own clone stays its own" {
	lend_repository
	run -0 in_account 'touch .mcp.json; git clone -q . ~/own; cd ~/own
		git config core.pager mine; touch .git/hooks/pre-push'
	stop_sandbox
	nothing_set_aside
	[[ -e /home/agent/own/.git/hooks/pre-push ]]
	grep -q mine /home/agent/own/.git/config
}

@test "what the owner makes while an account works is only protected" {
	lend_repository '"@editors"'
	in_account true
	outside 'umask 0; echo mine >.mcp.json; echo mine >new; mv new .envrc
		git init -q inner; git -C inner config core.pager mine; git config alias.a status'
	run -0 in_account 'for path in .mcp.json .envrc inner/.git/{config,hooks} .git/config; do
		await test ! -w $path; done'
	outside 'mv inner moved'
	warden reload agent
	stop_sandbox
	nothing_set_aside
}

@test "an account's project is watched with its file rights, and not by root" {
	lend_repository
	in_account true
	run -0 cat "/proc/$(watcher_pid)/status"
	output_matches "Uid:.[1-9][0-9]*.[1-9][0-9]*.[1-9][0-9]*.$(id -u agent)"$'\n'
	output_matches 'CapPrm:.0000000000000000'
	warden reload agent
	run -0 in_account 'echo x >.git/commondir; await test ! -e .git/commondir'
}

@test "an account's sandbox ends with its watcher, and the next cleans up" {
	lend_repository '"@editors"'
	in_account 'touch .exrc; await test ! -e .exrc'
	kill -STOP "$(watcher_pid)"
	in_account 'echo made >.mcp.json; echo ../x >.git/commondir'
	kill -KILL "$(watcher_pid)"
	logged "ending the sandbox: the project's watcher has ended"
	outside 'echo mine >.envrc'
	[[ -e .mcp.json ]]
	run -0 in_account 'git status -s'
	set_aside .mcp.json .git/commondir
	[[ -e .envrc ]]
}

@test "an account that floods the watcher's queue hides nothing" {
	lend_repository
	in_account 'touch .git/commondir; await test ! -e .git/commondir; rm .git/commondir*'
	kill -STOP "$(watcher_pid)"
	in_account 'seq "$(</proc/sys/fs/inotify/max_queued_events)" | xargs touch; touch .git/commondir'
	kill -CONT "$(watcher_pid)"
	wait_for test ! -e .git/commondir
	set_aside .git/commondir
}

@test "on each engine, traps are set aside and no set-ID program is left" {
	needs podman dockerd runsc srt
	prepare_podman && start_docker plain || skip "the engines do not run here"
	for backend in podman docker gvisor srt; do
		echo "on $backend"
		outside "rm -rf .envrc* new dir; echo mine >.exrc"
		run -0 inside --backend "$backend" 'echo made >.envrc; git init -q new; touch new/.git/hooks/pre-push
			chmod u+s file || echo refused; mkdir dir; chmod g+s dir || true' </dev/null
		output_has refused
		set_aside .envrc new/.git/hooks/pre-push
		[[ -e .exrc && ! -u file ]]
		[[ -g dir || $backend == gvisor ]]
	done
}
