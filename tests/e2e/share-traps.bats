#!/usr/bin/env bats
# In a share every file is the owner's, whoever makes it. The watcher must still tell them apart.
# shellcheck disable=SC2016

load helpers
load share

setup_file() {
	setup_shares
}

setup() {
	reset_shares
	share_in_policy
	inside true
}

@test "the owner's new settings and hooks stay, and become read-only" {
	owner 'mkdir .vscode .idea && echo {} >.vscode/tasks.json && echo text >.idea/workspace.xml
		touch .envrc && echo {} >draft && mv draft .mcp.json && git config core.editor vim
		git init -q lib && git -C lib config core.pager less && echo true >lib/.git/hooks/pre-push
		echo true >.git/hooks/pre-commit && echo {} >~/moved && mv ~/moved .devcontainer.json'
	settle
	[[ -z $(set_aside) ]]
	for name in .vscode/tasks.json .idea .envrc .mcp.json .git/config lib/.git/config \
		lib/.git/hooks/pre-push .git/hooks/pre-commit .devcontainer.json; do
		wait_for is_read_only "$name"
	done
	owner 'echo more >>.vscode/tasks.json && echo more >>.idea/workspace.xml && echo new >.idea/new'
	settle
	[[ -z $(set_aside) ]]
	inside 'touch .vscode/extensions.json lib/file'
}

@test "the account's are set aside, however it makes them" {
	owner 'echo text >old'
	stop_sandbox
	inside 'mkdir .vscode .idea && echo {} >.vscode/tasks.json && echo text >.idea/workspace.xml
		echo {} >draft && mv draft .mcp.json; ln -s file .envrc; ln old .exrc
		mkdir made && echo {} >made/devcontainer.json && mv made .devcontainer
		git init -q lib && echo true >lib/.git/hooks/pre-push && git -C lib config core.pager less'
	settle
	[[ $(set_aside) == '.devcontainer .envrc .exrc .idea .mcp.json .vscode/tasks.json lib/.git/config lib/.git/hooks/pre-push' ]]
	run -1 owner 'git -C lib config core.pager'
	inside 'git -C lib config user.name Agent'
}

@test "a file that the account fills through a mapping, and keeps open, is set aside" {
	inside 'python3 -c "
import mmap, os, signal
os.mknod(\".mcp.json\")
os.truncate(\".mcp.json\", 2)
mmap.mmap(os.open(\".mcp.json\", os.O_RDWR), 2).write(b\"{}\")
signal.pause()" </dev/null >/dev/null 2>&1 &'
	wait_for test -e "$APP/.mcp.json.warden-aside"
}

@test "saved choices stay writable, until the account or the owner adds more" {
	local file=.claude/settings.local.json
	inside "mkdir .claude && echo '{}' >$file"
	settle
	inside "echo '{\"hooks\": {}}' >$file"
	wait_for rm "$APP/$file.warden-aside"
	owner "echo '{}' >$file"
	settle
	inside "test -w $file"
	owner "echo '{\"hooks\": {}}' >new && mv new $file"
	wait_for is_read_only "$file"
	[[ -z $(set_aside) ]]
}

@test "a hook in a file system that the host has mounted in the share is set aside" {
	stop_sandbox
	mkdir "$APP/mounted"
	mount -t tmpfs -o uid=plain,gid=plain mounted "$APP/mounted"
	inside 'git init -q mounted/lib && echo true >mounted/lib/.git/hooks/pre-push'
	settle
	run -0 set_aside
	umount -l "$APP/mounted"
	output_is mounted/lib/.git/hooks/pre-push
}

@test "an old working directory gets nothing past the owner's new file" {
	hold 'mkdir .idea; cd .idea' 'echo text >planted'
	owner 'echo text >.idea/workspace.xml'
	wait_for is_read_only .idea
	release
	settle
	[[ $(set_aside) == .idea/planted ]]
}

@test "the owner's new file is set aside once the account has it open to write under a protected name" {
	owner 'echo {} >draft'
	hold 'cat draft; exec 3>>draft; mv draft .mcp.json' :
	wait_for test -e "$APP/.mcp.json.warden-aside"
	release

	owner 'echo text >.envrc.new'
	inside 'mkfifo /tmp/later; python3 -c "
import os, signal
handle = os.open(\".envrc.new\", os.O_PATH)
open(\"/tmp/ready\", \"w\")
open(\"/tmp/later\").read()
os.open(f\"/proc/self/fd/{handle}\", os.O_WRONLY)
signal.pause()" </dev/null >/dev/null 2>&1 &'
	wait_for inside 'test -e /tmp/ready && cat .envrc.new'
	owner 'mv .envrc.new ~/draft && mv ~/draft .envrc'
	wait_for is_read_only .envrc
	inside 'echo >/tmp/later'
	wait_for test -e "$APP/.envrc.warden-aside"
}

@test "the owner's git config is kept while the account's git reads it all the time" {
	inside 'while [ ! -e /tmp/enough ]; do git status; echo text >noise$RANDOM; done </dev/null >/dev/null 2>&1 &'
	owner 'for i in $(seq 40); do git config alias.a$i "!true"; done'
	inside 'touch /tmp/enough'
	settle
	[[ -z $(set_aside) && $(owner 'git config --get-regexp alias' | wc -l) == 40 ]]
}

@test "the owner's new secrets are hidden, and the account's own are not" {
	inside 'mkdir own && echo mine >own/.env && echo mine >draft && mv draft own/test.key'
	owner 'echo secret >.env && mkdir sub && echo secret >new && mv new sub/.env.local
		echo secret >real && ln -s real .env.production && echo example >.env.example
		echo secret >prod.env && echo example >sample.env'
	for name in .env sub/.env.local real prod.env; do
		wait_for is_masked "$name"
	done
	run -0 inside 'cat .env sub/.env.local .env.production prod.env .env.example sample.env own/.env own/test.key'
	output_is $'example\nexample\nmine\nmine'
	owner 'echo secret >>own/.env'
	wait_for is_masked own/.env
	[[ -z $(set_aside) ]]
}

@test "the account's directory with a hidden name stays its own, until the owner puts a file in it" {
	inside 'python3 -m venv --without-pip .env
		python3 -c "
import os, pathlib
for name in range(3000):
    pathlib.Path(\".env/lock\").write_text(\"mine\")
    os.rename(\".env/lock\", f\".env/{name}\")"'
	settle
	inside '.env/bin/python -c pass && grep -q mine .env/300'
	owner 'echo secret >.env/token'
	settle
	run -1 inside 'cat .env/token'
	output_has 'No such file or directory'
}

@test "a secret that the owner creates empty is hidden before it is filled, and the account's is not" {
	inside 'mkdir own && touch own/.env .env.test'
	owner 'touch .env && mkdir sub && touch sub/.env && touch blank && mv blank .env.local'
	for name in .env sub/.env .env.local; do
		wait_for is_masked "$name"
	done
	hold 'exec 3<.env' 'cat <&3 >/tmp/read'
	owner 'echo secret >>.env'
	release
	run -0 inside 'echo mine | tee own/.env >.env.test && cat /tmp/read own/.env .env.test'
	output_is $'mine\nmine'
}

@test "a secret behind the owner's new symlink stays hidden, since the account cannot remove that" {
	owner 'mkdir real && echo secret >real/now && ln -s real way && ln -s way/now .env && ln -s real/later .env.local'
	wait_for is_masked real/now
	settle
	owner 'echo secret >real/later'
	wait_for is_masked real/later
	owner 'ln -sfn way/now .env'
	settle
	for name in .env .env.local way; do
		run -1 inside "rm $name"
		output_has 'Device or resource busy'
	done
	stop_sandbox
	run -0 inside 'cat real/*'
	output_is ''
	owner 'ln -sfn way/now .env && ln -sfn real way'
	settle
	run -1 inside 'rm .env way'
	output_matches 'env.*Device or resource busy.*way.*Device or resource busy'
	[[ -L $APP/.env && -L $APP/way ]]
}

@test "the owner's new symlink stays, and what it comes to lead to is hidden" {
	owner 'echo secret | tee one two && ln -s ../diary .env && ln -s one current && ln -s current .env.local
		ln -s vault .env.d && ln -s file plain'
	wait_for is_masked one
	settle
	# So that it hears of the removal and of the new link together.
	local watcher
	watcher=$(pgrep -x warden-watcher)
	kill -STOP "$watcher"
	owner 'rm current && ln -s two current && mkdir vault && echo secret >vault/key'
	kill -CONT "$watcher"
	wait_for is_masked two
	wait_for inside 'test ! -e vault/key'
	settle
	run -1 inside 'rm plain .env current'
	[[ -L $APP/.env && -L $APP/current && ! -L $APP/plain ]]
}

@test "no open reads a secret that the owner makes again and again" {
	inside 'while [ ! -e /tmp/enough ]; do read -r line <.env && echo "$line"; done </dev/null >/tmp/read 2>/dev/null &'
	owner 'for i in $(seq 200); do rm -f .env; echo secret >.env; done'
	wait_for is_masked .env
	run -0 inside 'touch /tmp/enough; cat /tmp/read'
	output_is ''
}

@test "the owner's socket is out of reach" {
	cd "$APP"
	background setpriv --reuid plain --regid plain --init-groups socat UNIX-LISTEN:socket,fork EXEC:'echo reached'
	local server=$!
	wait_for test -S socket
	wait_for is_masked socket
	run -0 socat - UNIX-CONNECT:socket </dev/null
	kill "$server"
	output_is reached
}

@test "the owner's socket is masked even if the account has connected first" {
	settle
	local watcher
	watcher=$(pgrep -x warden-watcher)
	hold : 'socat -u UNIX-CONNECT:socket OPEN:/tmp/got,creat & until [ -s /tmp/got ]; do :; done'
	kill -STOP "$watcher"
	cd "$APP"
	background setpriv --reuid plain --regid plain --init-groups socat UNIX-LISTEN:socket,fork SYSTEM:'echo reached; cat'
	local server=$!
	wait_for grep ' 01 .* socket$' /proc/net/unix
	cd /
	as_agent 'echo >/tmp/go'
	wait_for as_agent 'test -e /tmp/gone'
	kill -CONT "$watcher"
	wait_for is_masked socket
	kill "$server"
}

@test "the account's own sockets work, also after a reload, and do not unmask the owner's" {
	inside 'mkdir run; for name in run/own /tmp/socket; do
		(cd "$(dirname $name)" && exec socat "UNIX-LISTEN:${name##*/},fork" EXEC:"echo own") </dev/null >/dev/null 2>&1 &
	done'
	wait_for inside 'test -S /tmp/socket'
	wait_for test -S "$APP/run/own"
	cd "$APP"
	background setpriv --reuid plain --regid plain --init-groups socat UNIX-LISTEN:socket,fork EXEC:'echo reached'
	local server=$!
	wait_for is_masked socket
	kill "$server"
	settle
	[[ $(inside 'socat - UNIX-CONNECT:run/own </dev/null') == own ]]
	warden reload agent
	settle
	[[ $(inside 'socat - UNIX-CONNECT:run/own </dev/null && rm run/own') == own ]]
}

@test "a socket that the account leaves behind does not keep its server from starting again" {
	local serve='socat UNIX-LISTEN:own,fork EXEC:"echo own" </dev/null >/dev/null 2>&1 &'
	owner 'python3 -c "import socket; socket.socket(socket.AF_UNIX).bind(\"stale\")"'
	inside "$serve"
	wait_for test -S "$APP/own"
	settle
	inside 'pkill -KILL -x socat'
	stop_sandbox
	inside "$serve"
	wait_for inside 'socat - UNIX-CONNECT:own </dev/null | grep own'
	wait_for is_masked stale
	run -0 warden explain --account agent "$APP/stale"
	output_matches 'stale: hidden.*filesystem.sockets'
}

@test "the owner's set-ID program is read-only, and loses the bit if the account can write it" {
	owner 'cp /bin/true early && cp /bin/true late && chmod 4755 early'
	hold 'exec 3<>late' 'exec 3>&-'
	owner 'chmod 4755 late'
	wait_for is_read_only early
	settle
	[[ $(stat -c %a "$APP/early" "$APP/late" | xargs) == '4755 755' ]]
	release
	stop_sandbox
	wait_for is_read_only early
}

# A journal reaches a second ahead.
pass_journal() {
	wait_for eval "((EPOCHSECONDS > $((EPOCHSECONDS + 1))))"
}

@test "after a kill, what the account left is set aside and what the owner has made since is not" {
	settle
	local watcher
	watcher=$(pgrep -x warden-watcher)
	hold 'git init -q lib' 'ln -s planted lib/.git/hooks/pre-push; mv file .mcp.json'
	kill -STOP "$watcher"
	pass_journal
	as_agent 'echo >/tmp/go'
	wait_for test -e "$APP/.mcp.json"
	owner 'echo true >.git/hooks/pre-commit'
	kill_watcher
	pass_journal
	owner 'echo text >.envrc'
	is_read_only .envrc
	[[ $(set_aside) == '.mcp.json lib/.git/hooks/pre-push' ]]
}

# The link stands for one that the account makes before the watcher has come to the program.
@test "a program loses its privileges to a change through a link that is gone by the close" {
	local name
	for name in set capable; do
		owner "cp /bin/true $name"
		inside "ln $name $name-link"
	done
	setcap cap_net_raw+p "$APP/capable"
	owner 'chmod 4755 set'
	inside 'python3 -c "
import mmap, os
for name in (\"set-link\", \"capable-link\"):
    fd = os.open(name, os.O_RDWR)
    os.unlink(name)
    mmap.mmap(fd, 4).write(b\"mine\")"'
	settle
	stop_sandbox
	run -0 sh -c "cd $APP && head -qc 4 set capable && stat -c ' %a' set && getcap capable"
	output_is 'minemine 755'
}
