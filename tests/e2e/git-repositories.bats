#!/usr/bin/env bats
# Which repositories @git protects: nested ones, an account's, and those of a newer git.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell

load helpers
load guard

setup_file() {
	setup_host
}

setup() {
	start_afresh
	make_repository
	rm -rf /srv/work
}

# /srv/work, which the confined account can write, with two repositories of the ordinary account's.
lend_repositories() {
	chmod 700 /home/plain
	install -d -o plain -g agent -m 2775 /srv/work
	as_plain 'umask 002; cd /srv/work; git init -q --shared app; git init -q --bare --shared hub'
	as_agent 'git config --global safe.directory "*"'
	stop_sandbox
}

@test "the hooks and config of nested repositories are read-only, and commits work in them" {
	outside 'git init -q vendor/a/lib; git init -q vendor/a/lib/inner
		git init -q --separate-git-dir "$PWD/store" apart; cd vendor/a/lib
		mkdir own ../../../own; git config core.hooksPath own; rm -r .git/hooks'
	protected vendor/a/lib/{.git/{hooks,config},own,inner/.git/config} {remote.git,store}/{hooks,config} apart/.git
	run ! inside 'mv vendor elsewhere'
	output_has 'Device or resource busy'
	run -0 inside 'touch own/file; git push -q origin main; git -C vendor/a/lib commit -q --allow-empty -m x'
	output_is ''
	own_policy 'filesystem = { presets = [ "!@git" ]; };'
	[[ $(can_change vendor/a/lib/.git/config) == yes && $(can_change remote.git/hooks) == yes ]]
}

@test "a nested repository in a closed directory cannot be opened up" {
	outside 'git init -q closed/lib; chmod 000 closed'
	run ! inside 'chmod 700 closed && echo >>closed/lib/.git/config'
	output_has 'Read-only file system'
}

@test "a nested worktree gains no repository outside the project" {
	outside 'git clone -q . ../project-other; git -C ../project-other worktree add -q "$PWD/nested"'
	protected nested/.git ../project-other/.git/objects
}

@test "too many nested repositories make the project read-only, and the sandbox starts" {
	outside 'mkdir -p many/{1..5001}/.git'
	run -1 inside 'touch file'
	output_has 'too many repositories'
	output_has 'Read-only file system'
	outside 'rm -r many/5???'
	inside 'touch file'
}

@test "an optional hooks path is read-only" {
	use_newer_git
	outside 'mkdir h; printf "#!/bin/sh\necho hook ran\n" >h/pre-commit; chmod +x h/pre-commit
		touch watch; git config core.hooksPath ":(optional)h"'
	run -0 inside 'git commit -q --allow-empty -m x'
	output_is 'hook ran'
	[[ $(can_change watch) == yes ]]
	outside 'git config core.fsmonitor ":(optional)./watch"'
	protected h watch
}

@test "the script of a configured hook is read-only, and what it checks is not" {
	use_newer_git
	outside 'mkdir tools; echo "echo checked \$1" >tools/lint; git config hook.lint.event pre-commit
		git config hook.lint.command "sh tools/lint ./file"'
	run -0 inside 'echo two >file; touch tools/other; git commit -qam x'
	output_is 'checked ./file'
	protected tools/lint
}

@test "an account cannot make the owner's git run a program, with no preset named" {
	lend_repositories
	for grant in '"/srv/work"' '"/srv/work/app", "/srv/work/hub"'; do
		policy "filesystem = { write = [ $grant ]; };"
		run ! as_agent 'git -C /srv/work/app config core.fsmonitor "touch /tmp/ran"'
		output_has '/srv/work/app/.git/config is read-only'
		run ! as_agent 'touch /srv/work/hub/hooks/update'
		output_has 'Read-only file system'
		as_agent 'git -C /srv/work/app commit -q --allow-empty -m x'
		stop_sandbox
	done
	policy 'filesystem = { presets = [ "!@git" ]; write = [ "/srv/work" ]; };'
	as_agent 'git -C /srv/work/app config core.fsmonitor false; touch /srv/work/hub/hooks/update'
}

@test "an account's own git settings are not read, and cannot crowd out the owner's" {
	lend_repositories
	as_plain 'git config --global core.hooksPath .githooks; umask 002; mkdir /srv/work/app/{.githooks,named}'
	printf '[core]\nhooksPath = named\n' | install -m 600 /dev/stdin /root/private
	as_agent '{ echo "[include] path = /root/private"; echo "[core]"; seq -f "hooksPath = h%g" 40000; } >>.gitconfig'
	stop_sandbox
	policy 'filesystem = { write = [ "/srv/work/app" ]; };'
	run ! as_agent 'rm .gitconfig; touch /srv/work/app/.githooks/pre-commit'
	rm /home/plain/.gitconfig
	output_has 'Read-only file system'
	as_agent 'touch /srv/work/app/named/file'
}

@test "an account's own clones are wholly its own, unless policy names @git" {
	lend_repositories
	policy 'filesystem = { write = [ "/srv/work" ]; };'
	as_agent 'git init -q /srv/work/own; git init -q own'
	stop_sandbox
	change='git config core.fsmonitor false && touch .git/hooks/pre-commit'
	as_agent "cd own && $change && cd /srv/work/own && $change && mv ../own ../mine && mv ../mine ../own"
	for preset in @git @git-strict @all; do
		stop_sandbox
		policy "filesystem = { presets = [ \"$preset\" ]; write = [ \"/srv/work\" ]; };"
		run ! as_agent "cd /srv/work/own && $change"
		output_has 'config is read-only'
	done
	stop_sandbox
	policy 'filesystem = { write = [ "/srv/work/own" ]; };'
	as_agent "cd /srv/work/own && $change && ! grep ' /usr/bin/git ' /proc/self/mounts"
}

@test "an account is kept from all that the owner's git obeys in the owner's work tree" {
	lend_repositories
	as_plain 'git config --global core.hooksPath checks; mkdir -m 777 /srv/work/app/checks'
	install -d -o agent /srv/work/app/inner
	setpriv --reuid agent --regid agent --clear-groups env -i git init -q /srv/work/app/inner
	policy 'filesystem = { write = [ "/srv/work/app" ]; };'
	for path in checks/pre-commit inner/.git/config; do
		run ! as_agent "touch /srv/work/app/$path"
		output_has 'Read-only file system'
	done
	as_agent 'touch /srv/work/app/inner/file'
}

@test "a repository is protected behind a directory that only the account can enter, or nobody list" {
	stop_sandbox
	install -d -m 700 -o agent /srv/closed
	install -d -m 777 /srv/open
	install -d -m 711 /srv/open/unlisted
	git init -q --shared=0666 /srv/closed/app
	git init -q --shared=0666 /srv/open/unlisted/app
	chmod 777 /srv/closed/app
	policy 'filesystem = { write = [ "/srv/closed/app", "/srv/open" ]; };'
	as_agent 'touch /srv/closed/app/file /srv/open/file'
	for repository in /srv/closed/app /srv/open/unlisted/app; do
		run ! as_agent "echo '[core]' >>$repository/.git/config"
		output_has 'Read-only file system'
	done
}
